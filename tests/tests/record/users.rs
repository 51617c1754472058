//! Work profiles, which share an app's code with the phone's owner, and nothing else.

use std::fs;

use dexlathe_tests::{Run, names_in, need};

use crate::support::{PACKAGE, Phone};

#[test]
fn a_new_app_stays_out_of_the_work_profile() {
    let phone = need!(Phone::new());
    phone.set("work-profile", "");
    phone.dexlathe("record app.apk").succeeds();
    assert_eq!(fs::read_to_string(phone.path("users")).unwrap(), "0\n");

    phone.dexlathe("record app.apk --user 11").is_refused(&["no user 11", "0 (Owner), 10 (Work profile)"]);
    phone.set("work-profile", "managed");
    phone.dexlathe("record app.apk --user 10").is_refused(&["forbids debugging"]);
    phone.set("api", "23");
    phone.dexlathe("record app.apk --user 10").is_refused(&["API 24"]);
}

#[test]
fn a_work_profile_s_app_is_saved_recorded_and_restored() {
    let phone = need!(Phone::new());
    phone.install_from_store(&["app.apk"]);
    phone.set("work-profile", "");
    phone.set("users", "10\n");
    let original = phone.apks();
    phone.dexlathe(&format!("record {PACKAGE}")).is_refused(&["--user 10"]);
    phone.dexlathe("record app.apk").is_refused(&["saved the installed APKs", "every user", "--replace"]);

    phone.dexlathe(&format!("record {PACKAGE} --user 10 --replace")).succeeds();
    phone.dexlathe("mark tap").succeeds();
    phone.dexlathe("mark tap --user 0").is_refused(&["is not running"]);
    phone.dexlathe("pull").succeeds();
    assert_eq!(phone.processes_and_sales("captures"), (1, 8));
    assert_eq!([0, 10].map(|user| names_in(&phone.captures(user)).len()), [0, 1]);

    phone.dexlathe("restore --replace").succeeds();
    assert!(phone.apks() == original);
    assert_eq!(fs::read_to_string(phone.path("users")).unwrap(), "10\n");
}
