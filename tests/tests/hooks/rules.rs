//! What rules select, and how those at fault are refused.

use std::fs;
use std::path::Path;
use std::process::Command;

use dexlathe_tests::{Run, dexlathe, fixture, need};

use crate::support::{lines, programs, rule_file};

fn instrument(input: &Path, rules: &Path) -> Command {
    let mut command = dexlathe();
    command.arg("instrument").arg(input).option("--hooks", rules);
    command
}

#[test]
fn a_dry_run_lists_what_patterns_annotations_and_supertypes_select() {
    let programs = need!(programs());
    let rules = "[[hook]]
        annotation = 'app.Audited'
        exclude = '*.<init>'
        before = 'hooks.Spy.nothing'
        [[hook]]
        supertype = 'Comparable'
        methods = '*.compareTo'
        after_returning = 'hooks.Spy.nothing'
        [[hook]]
        calls = 'Log.d(String,String)'
        methods = 'Main.note'
        redirect = 'hooks.Spy.debug'";
    let (file, app) = (rule_file(programs, rules), programs.join("app.dex"));
    // As an editor on Windows saves it.
    fs::write(&file, format!("\u{feff}{}", fs::read_to_string(&file).unwrap().replace('\n', "\r\n")))
        .unwrap();
    let printed = instrument(&app, file.path()).args(["--dry-run", "--log", "Account.bank"]).succeeds();
    let mut listed = lines(&printed);
    listed.sort_unstable();
    let expected = "
        app.Account.bank(): log
        app.Account.compareTo(app.Account): after_returning hooks.Spy.nothing (line 9)
        app.Account.deposit(long): before hooks.Spy.nothing (line 5)
        app.Main$Job.run(): before hooks.Spy.nothing (line 5)
        app.Main.note(java.lang.String): redirect android.util.Log.d(java.lang.String,java.lang.String) to hooks.Spy.debug (line 13)";
    assert_eq!(listed, lines(expected));
    let json = instrument(&app, file.path()).args(["--dry-run", "--json"]).json();
    assert_eq!(json["matches"].as_array().unwrap().len(), 4);
}

#[test]
fn a_rule_at_fault_is_shown_with_its_line_and_nothing_is_written() {
    let (programs, folder) = (need!(programs()), tempfile::tempdir().unwrap());
    let cases: [(&str, &[&str]); 14] = [
        (
            "methods = 'app.Nope'\nbefore = 'hooks.Spy.nothing'",
            &[":3:", "methods = 'app.Nope'", "matches no method"],
        ),
        ("calls = 'Log.wtf'\nredirect = 'hooks.Spy.debug'", &[":3:", "matches no call"]),
        (
            "methods = 'Account.interest'\nafter_returning = 'hooks.Spy.bonus'",
            &[
                ":4:",
                "does not fit app.Account.interest(long,double,int)",
                "expected: public static void or double bonus(long arg0, double arg1, int arg2, double result)",
                "found: public static long bonus(app.Account, long, long)",
            ],
        ),
        (
            "methods = 'Account.bank'\nreplace = 'hooks.Spy.nothing'",
            &["expected: public static java.lang.String nothing()"],
        ),
        ("methods = 'Account.bank'\nreplace = 'hooks.Spy.noInterest'", &["does not fit"]),
        (
            "methods = 'Account.bank'\nbefore = 'hooks.Spy.illegalState(name)'",
            &["illegalState(java.lang.String name)"],
        ),
        ("methods = 'Account.bank'\nbefore = 'hooks.Spy.failed(arg0)'", &["has no arg0"]),
        ("methods = '**'\nbefore = 'hooks.Spy.hidden'", &[":4:", "public static"]),
        ("methods = '**'\nbefore = 'hooks.Spy.absent'", &["has no method `absent`"]),
        ("methods = '**'\nbefore = 'hooks.Nope.enter'", &["no class hooks.Nope"]),
        ("methods = '**'\nbefore = 'hooks.Spy.changed(result)'", &["only `after_returning`"]),
        ("methods = '**'\nafter = 'hooks.Spy.nothing'", &[":4:", "after_returning"]),
        ("methods = 'a.b('\nbefore = 'hooks.Spy.nothing'", &[":3:", "`)`"]),
        ("before = 'hooks.Spy.nothing'", &[":2:", "needs `methods`"]),
    ];
    for (rule, words) in cases {
        let file = rule_file(programs, &format!("[[hook]]\n{rule}"));
        instrument(&programs.join("app.dex"), file.path())
            .option("-o", folder.path().join("out.jar"))
            .is_refused(words);
    }
    let demo = |options: &[&str], words: &[&str]| {
        let mut command = dexlathe();
        command.arg("instrument").arg(fixture("app/demo.apk")).option("-o", folder.path().join("out.apk"));
        command.args(options).is_refused(words);
    };
    demo(&["--log", "com.nope.**"], &["no method matches `com.nope.**`"]);
    demo(&["--no-timing", "--no-allocs"], &["nothing to add"]);
    demo(&["--hooks", "absent.toml"], &["absent.toml"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn the_hooks_own_files_are_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let [rules, code] = ["hooks.toml", "NoOp.smali"].map(|name| {
        fs::copy(fixture("hooks/no-op").join(name), folder.path().join(name)).unwrap();
        folder.path().join(name)
    });
    for output in [&rules, &code] {
        let before = fs::read(output).unwrap();
        instrument(&fixture("app/demo.apk"), &rules).option("-o", output).is_refused(&[]);
        assert_eq!(fs::read(output).unwrap(), before);
    }
}
