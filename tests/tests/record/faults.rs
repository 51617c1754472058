//! Crashes, and the search for their cause.

use dexlathe_tests::{Run, fixture, need};

use crate::support::{Phone, said};

#[test]
fn a_crash_is_retraced_and_its_capture_kept() {
    let phone = need!(Phone::new());
    phone.set("fault", "launch");
    let mut record = phone.dexlathe("record app.apk --cold-starts 3 --duration 1m");
    let text = said(record.option("--mapping", fixture("record/mapping.txt")), 1);
    assert!(text.contains("the books do not balance") && text.contains("demo.Accounts.add("), "{text}");
    assert!(!text.contains("demo.Ledger.add("), "{text}");
    assert_eq!(phone.processes_and_sales("captures"), (1, 0));

    // That crash is still in the log, but belongs to no later run.
    phone.set("fault", "");
    phone.dexlathe("record app.apk").succeeds();
}

#[test]
fn an_app_that_cannot_start_still_shows_its_crash() {
    let phone = need!(Phone::new());
    phone.set("fault", "always");
    let text = said(&mut phone.dexlathe("record app.apk"), 1);
    assert!(text.contains("the books do not balance") && text.contains("serves no captures"), "{text}");
    assert!(!phone.work("captures").exists());
}

#[test]
fn bisecting_tries_the_original_and_then_finds_the_class() {
    let phone = need!(Phone::new());
    phone.install_from_store(&["app.apk"]);
    let original = phone.apks();
    let bisect = |fault, code| {
        phone.set("fault", fault);
        said(&mut phone.dexlathe("record app.apk --bisect --replace --duration 0"), code)
    };
    assert!(bisect("launch", 1).contains("only signed anew"));
    assert_eq!(phone.commands(&["am", "start"]).len(), 1);
    assert!(bisect("", 0).contains("runs well with all its probes"));
    let text = bisect("sandbox", 1);
    assert!(text.contains("use --exclude 'com.example.demo.Ledger'"), "{text}");

    phone.dexlathe("record app.apk --exclude com.example.demo.Ledger").succeeds();
    phone.dexlathe("restore --replace").succeeds();
    assert!(phone.apks() == original, "the re-signed copy was not taken for the original");
}
