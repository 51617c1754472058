//! Each common failure gets a plain message with the way out.

use std::fs;

use dexlathe_tests::{Run, fixture, need};

use crate::support::Phone;

#[test]
fn without_adb_it_says_how_to_get_it() {
    let phone = need!(Phone::new());
    phone
        .dexlathe("record app.apk")
        .env("PATH", phone.work(""))
        .is_refused(&["adb is not", "platform-tools"]);
}

#[test]
fn a_device_must_be_chosen_and_ready() {
    let phone = need!(Phone::new());
    let two = "A1\tdevice\nemulator-5554\tdevice\n";
    for (devices, words) in [
        ("", ["no device", "USB debugging"]),
        (two, ["A1, emulator-5554", "--serial"]),
        ("A1\tunauthorized\r\n", ["A1", "Allow USB debugging"]),
        ("A1\toffline\n", ["offline", "plug it in again"]),
        (
            "A1\tno permissions (missing udev rules? user is in the plugdev group)\n",
            ["A1", "add a udev rule"],
        ),
    ] {
        phone.set("devices", devices);
        phone.dexlathe("record app.apk").is_refused(&words);
    }
    phone.set("devices", two);
    phone.dexlathe("pull --serial B2").is_refused(&["B2 is not connected"]);
    phone.dexlathe("pull").env("ANDROID_SERIAL", "A1").is_refused(&["recorded on A1"]);
    phone.dexlathe("pull -s emulator-5554").env("ANDROID_SERIAL", "A1").is_refused(&["on emulator-5554"]);
}

#[test]
fn a_failed_installation_says_the_way_out() {
    let phone = need!(Phone::new());
    let no_space = "Exception occurred while executing 'install':\nandroid.os.ParcelableException: \
                    java.io.IOException: Requested internal only, but not enough space\n\tat android.util.X.wrap";
    for (api, reply, words) in [
        (
            "34",
            "Failure [INSTALL_FAILED_NO_MATCHING_ABIS: Failed to extract native libraries]",
            "for its ABI",
        ),
        ("34", "Failure [INSTALL_FAILED_MISSING_SPLIT: Missing split for com.example.demo]", "all its APKs"),
        ("34", no_space, "free some storage"),
        ("23", "Failure [INSTALL_FAILED_OLDER_SDK]", "a newer phone"),
        ("34", "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE: signatures do not match]", "work profile"),
        ("23", "Failure [INSTALL_PARSE_FAILED_INCONSISTENT_CERTIFICATES]", "signatures disagree"),
        (
            "21",
            "Failure [INSTALL_FAILED_DUPLICATE_PERMISSION perm=a.B pkg=com.example.demo2]",
            "use that key",
        ),
        ("23", "Failure [INSTALL_FAILED_PERMISSION_MODEL_DOWNGRADE]", "targets a later Android"),
        ("34", "Failure [-26: Package a.b new target SDK 22 doesn't support runtime permissions]", "a later"),
        ("34", "Failure [INSTALL_FAILED_INTERNAL_ERROR]", "INSTALL_FAILED_INTERNAL_ERROR"),
    ] {
        phone.set("api", api);
        phone.set("install-failure", reply);
        phone.dexlathe("record app.apk --replace").is_refused(&[words]);
    }
    assert_eq!(phone.commands(&["pm", "uninstall"]).len(), 0);
}

#[test]
fn bad_input_is_refused_before_anything_is_installed() {
    let phone = need!(Phone::new());
    fs::create_dir(phone.work("notes")).and_then(|()| fs::write(phone.work("notes/todo"), "")).unwrap();
    phone.dexlathe("record app.apk -o notes").is_refused(&["notes", "other things"]);
    phone.dexlathe("record app.apk -o .").is_refused(&["a folder of their own"]);
    phone.dexlathe("record app.apk --duration soon").is_refused(&["such as 30"]);
    phone.dexlathe("record missing.apk").is_refused(&["missing.apk", "no such file"]);
    phone.dexlathe("record org.example.absent").is_refused(&["nor an installed app"]);
    phone.dexlathe("record").arg(fixture("record/config.de.apk")).is_refused(&["only a split"]);
    phone.dexlathe("pull a.b;c").is_refused(&["not a package name"]);
    phone.dexlathe("restore a.b").is_refused(&["nothing to restore"]);
    assert!(!phone.path("app").exists());
}

#[test]
fn doctor_checks_the_key_adb_and_the_phone() {
    let phone = need!(Phone::new());
    let verdicts = |command: &mut std::process::Command, code| -> Vec<String> {
        let printed = String::from_utf8(command.ends_with(code).stdout).unwrap();
        printed
            .lines()
            .map(|line| line.split(':').next().unwrap().split_whitespace().collect::<Vec<_>>().join(" "))
            .collect()
    };
    assert_eq!(verdicts(&mut phone.dexlathe("doctor"), 0), ["ok key", "ok adb", "ok phone"]);
    assert_eq!(verdicts(phone.dexlathe("doctor").env("PATH", phone.work("")), 1), ["ok key", "FAILED adb"]);
    phone.set("api", "19");
    assert_eq!(verdicts(&mut phone.dexlathe("doctor"), 1), ["ok key", "ok adb", "FAILED phone"]);
}

#[test]
fn a_closed_pipe_does_not_hide_a_failed_check() {
    let (phone, (reader, writer)) = (need!(Phone::new()), std::io::pipe().unwrap());
    drop(reader);
    phone.set("api", "19");
    phone.dexlathe("doctor").stdout(writer).ends_with(1);
}
