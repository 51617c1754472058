//! What a field build finds.

use std::fs;

use dexlathe_capture::field::{Kind, Trigger};
use dexlathe_tests::{Run, Tool, dexlathe, need};
use serde_json::{Value, json};

use crate::support::{BUILT, Shop, UNUSED_URL, eventually};

fn events<'r>(report: &'r Value, kind: &str) -> impl Iterator<Item = &'r Value> {
    report["events"].as_array().unwrap().iter().filter(move |event| event["kind"] == kind)
}

/// The duration of the event that is blamed on `method`.
#[track_caller]
fn blamed_ms(report: &Value, kind: &str, method: &str) -> u64 {
    let blamed = format!("in com.example.shop.{method}");
    let event = events(report, kind).find(|event| event["text"] == *blamed);
    event.unwrap_or_else(|| panic!("no {kind} {blamed}: {}", report["events"]))["duration_ns"]
        .as_u64()
        .unwrap()
        / 1_000_000
}

#[test]
fn stalls_and_a_leak_are_found_under_their_real_names() {
    let shop = need!(Shop::keeping(&[]));
    shop.run("launch frames stall leak");
    let report = shop.report();
    assert!(blamed_ms(&report, "slow_message", "Checkout.priceBasket(int):12") >= 400);
    assert!(blamed_ms(&report, "slow_frame", "Checkout.drawBasket():16") >= 300);

    // Neither the cache nor the garbage is a suspect.
    let [leak] = &report["field"]["leaks"].as_array().unwrap()[..] else { panic!("{}", report["field"]) };
    assert_eq!(
        (&leak["method"], &leak["line"]),
        (&json!("com.example.shop.Sessions.remember()"), &json!(27))
    );
    assert_eq!(leak["type"], "com.example.shop.Sessions$Session");
    assert_eq!(leak["stack"][1], "com.example.shop.Sessions.visit():18");

    // 24 visits of 300 steps. An estimate lacks at most the countdown that is still running.
    let row = |rows: &Value, name: &str| {
        rows.as_array().unwrap().iter().find(|row| row["type"] == name).unwrap().clone()
    };
    for (name, count, each) in [("com.example.shop.Sessions$Session", 7200, 16), ("byte[]", 144_000, 32)] {
        let row = row(&report["allocations"], name);
        let estimate = row["count"].as_u64().unwrap();
        assert!((count * 9 / 10..=count).contains(&estimate), "{row}");
        assert_eq!(row["bytes"], estimate * each);
    }
    let garbage = row(&report["field"]["sites"], "byte[]");
    assert!(garbage["mean_lifetime_ms"].is_u64() && garbage["live_count"] == 0, "{garbage}");

    let [run] = &report["field"]["runs"].as_array().unwrap()[..] else { panic!("{}", report["field"]) };
    assert_eq!((&run["frames"], &run["api_level"]), (&json!(52), &json!(34)));
    assert!(
        run["startup_ms"].as_u64().unwrap() >= 1000 && run["frame_p99_ms"].as_u64().unwrap() >= 300,
        "{run}"
    );
    assert!(
        run["collections"].as_u64().unwrap() >= 24 && run["peak_heap_bytes"].as_u64().unwrap() > 100_000,
        "{run}"
    );
}

#[test]
fn a_slow_start_a_hang_and_memory_pressure_each_count_once() {
    let shop = need!(Shop::keeping(&[]));
    shop.run("load launch hang queued short-of-memory");
    let captures = shop.queued();
    let incidents = || captures.iter().flat_map(|capture| &capture.incidents);
    let [start] = incidents().filter(|own| own.kind == Kind::SlowStart).collect::<Vec<_>>()[..] else {
        panic!()
    };
    let [hang] = incidents()
        .filter(|own| own.duration_ms >= 3200 && own.kind != Kind::SlowStart)
        .collect::<Vec<_>>()[..]
    else {
        panic!("{captures:?}")
    };
    assert!(hang.kind == Kind::Hang && hang.cause().is_some() && start.duration_ms >= 2200);
    assert_eq!(start.cause().map(|frame| frame.method), hang.cause().map(|frame| frame.method));
    assert_eq!(captures.last().unwrap().trigger, Trigger::MemoryPressure);
    assert!(captures.iter().zip(0..).all(|(capture, sequence)| capture.sequence == sequence));
}

#[test]
fn a_run_that_is_killed_in_a_hang_is_sent_by_the_next() {
    let shop = need!(Shop::keeping(&[]));
    let running = shop.start("launch stuck");
    eventually(|| shop.read("draft").pop().filter(|draft| draft.incidents.iter().any(|own| own.unfinished)));
    drop(running);
    shop.run("");
    let report = shop.report();
    assert_eq!(report["field"]["runs"].as_array().unwrap().len(), 2);
    let hang = events(&report, "hang").next().unwrap();
    assert_eq!(hang["unfinished"], true);
    let stack = hang["stack"].as_array().unwrap();
    assert_eq!(stack[0], "java.lang.Thread.sleep(...)");
    assert!(stack.contains(&json!("com.example.shop.Catalogue.load(long):6")), "{hang}");
}

#[test]
fn a_crash_is_saved_without_its_message_and_handed_on() {
    let shop = need!(Shop::keeping(&[]));
    let printed = shop.command("launch crash").ends_with(1).stdout;
    assert!(printed.starts_with(b"crashed: java.lang.IllegalStateException"));
    let crash = &shop.report()["field"]["crashes"][0];
    assert_eq!(crash["exception"], "com.example.shop.Checkout$Declined");
    assert_eq!(crash["cause"]["method"], "com.example.shop.Checkout.pay(java.lang.String)");

    let mut kept = Vec::new();
    shop.queued().iter().for_each(|capture| capture.encode(&mut |byte| kept.push(byte)));
    kept.extend(fs::read(shop.folder.join("field.state")).unwrap());
    let kept = String::from_utf8_lossy(&kept);
    assert!(["alice", "example", "java", "Stand"].iter().all(|word| !kept.contains(word)));
}

/// The sites take more samples than can be followed, so these are merged.
#[test]
fn survivors_are_counted_right_when_the_table_of_samples_is_full() {
    const SITES: usize = 100;
    const ROUNDS: u64 = 24_000;
    let (work, dalvikvm) = (tempfile::tempdir().unwrap(), need!(BUILT.as_ref().and(Tool::art("dalvikvm"))));
    let site = "new-instance v2, Ljava/lang/Object;
        invoke-direct {v2}, Ljava/lang/Object;-><init>()V
        invoke-virtual {v0, v2}, Ljava/util/ArrayList;->add(Ljava/lang/Object;)Z\n";
    let collection = "invoke-virtual {v1}, Ljava/lang/Runtime;->gc()V
        invoke-static {v2, v3}, Ljava/lang/Thread;->sleep(J)V\n";
    let (sites, collections) = (site.repeat(SITES), collection.repeat(10));
    let smali = format!(
        ".class public LMain;
        .super Ljava/lang/Object;
        .field static kept:Ljava/util/ArrayList;
        .method public static main([Ljava/lang/String;)V
        .locals 4
        new-instance v0, Ljava/util/ArrayList;
        invoke-direct {{v0}}, Ljava/util/ArrayList;-><init>()V
        sput-object v0, LMain;->kept:Ljava/util/ArrayList;
        const v1, {ROUNDS}
        :round
        {sites}
        add-int/lit8 v1, v1, -1
        if-nez v1, :round
        invoke-static {{}}, Ljava/lang/Runtime;->getRuntime()Ljava/lang/Runtime;
        move-result-object v1
        const-wide/16 v2, 150
        {collections}
        return-void
        .end method"
    );
    let (source, dex) = (work.path().join("Main.smali"), work.path().join("keeper.dex"));
    fs::write(&source, smali).unwrap();
    dexlathe().arg("asm").arg(source).option("-o", &dex).succeeds();
    let keeper = Shop::of(&dex, UNUSED_URL, &["--field-no-upload"]);
    let folder = format!("-Ddexlathe.dir={}", keeper.folder.display());
    dalvikvm.command().arg(folder).option("-cp", &keeper.app).arg("Main").succeeds();

    let last = keeper.queued().pop().unwrap();
    assert_eq!(last.sites.len(), SITES);
    for site in last.sites {
        assert!((ROUNDS * 9 / 10..=ROUNDS).contains(&site.live.count), "{site:?}");
    }
}
