//! Consent, the first rate, and crashes at start-up.

use std::fs;

use dexlathe_capture::field::Trigger;
use dexlathe_tests::{Run, need};

use crate::support::{HOUR, Shop};

#[test]
fn nothing_is_recorded_without_consent() {
    let shop = need!(Shop::keeping(&["--field-consent"]));
    assert!(!shop.run("launch visit threads").contains("clerk"));
    assert_eq!((shop.queued(), shop.read("draft")), (vec![], vec![]));

    // Recording begins at once, but has missed the start.
    assert_eq!(shop.run("agree launch visit"), "agree true\n");
    assert!(shop.queued().iter().all(|capture| capture.startup_ms.is_none() && !capture.sites.is_empty()));
    assert!(shop.records());
    assert_eq!(shop.queued().len(), 2);

    assert_eq!(shop.run("launch refuse visit stall"), "refuse true\n");
    assert!(!shop.records());
    assert_eq!((shop.queued(), shop.read("draft")), (vec![], vec![]));
}

#[test]
fn a_run_that_is_not_drawn_loads_nothing() {
    let shop = need!(Shop::keeping(&["--field-rate", "0"]));
    assert!(!shop.records());
    let changed = || fs::metadata(&shop.folder).unwrap().modified().unwrap();
    // Outside an installed app, the library is unpacked into the folder.
    let before = changed();
    assert_eq!(shop.run("launch visit threads"), "[]\n");
    assert_eq!((changed(), shop.queued()), (before, vec![]));
}

#[test]
fn repeated_crashes_at_the_start_switch_it_off_for_a_week() {
    let mut shop = need!(Shop::keeping(&[]));
    // A slow machine may take so long to crash that the start counts as survived.
    let crashes =
        (1..20).find(|_| !shop.command("threads crash").ends_with(1).stdout.starts_with(b"[dexlathe"));
    assert!(crashes.is_some_and(|run| run > 3), "{crashes:?}");
    assert!(!shop.records());
    assert!(shop.queued().iter().filter(|capture| capture.trigger == Trigger::Crash).count() >= 3);
    shop.clock = 8 * 24 * HOUR;
    assert!(shop.records() && shop.records());
}

#[test]
fn a_damaged_state_or_a_folder_that_cannot_be_written_leaves_the_app_running() {
    let shop = need!(Shop::keeping(&[]));
    shop.run("");
    let path = shop.folder.join("field.state");
    let state = fs::read(&path).unwrap();
    for damaged in [&[][..], &state[..20], &[&state[..16], &[0xff; 120]].concat()] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(shop.run("launch visit agree"), "agree true\n");
    }
    fs::remove_dir_all(&shop.folder).unwrap();
    fs::write(&shop.folder, "").unwrap();
    assert_eq!(shop.command("launch visit agree take").succeeds(), "agree false\ntook 0\n");
}
