//! Which methods are timed: by default, and after pruning.

use std::fs;

use dexlathe_tests::{Run, dexlathe, fixture, need};

use crate::support::{Traced, programs};

fn timed_methods(options: &[&str]) -> Option<(Vec<String>, Traced)> {
    let traced = Traced::new(programs()?, options);
    traced.dalvikvm().arg("filter.Main").succeeds();
    let report = traced.report();
    let names =
        report.rows("methods").iter().filter_map(|row| row["name"].as_str()?.strip_prefix("filter.Main."));
    let mut names: Vec<_> = names.map(|name| name[..name.find('(').unwrap()].to_owned()).collect();
    names.sort();
    Some((names, traced))
}

#[test]
fn only_methods_that_could_hide_time_are_timed_and_pruning_drops_the_hot_brief_one() {
    let (mut names, traced) = need!(timed_methods(&[]));
    let timed =
        ["<clinit>", "main", "timedErrorCatcher", "timedFormat", "timedLoop", "timedSleep", "timedThrower"];
    assert_eq!(names, timed);
    names.retain(|name| name != "timedLoop");
    let captures = traced.folder.path().to_str().unwrap();
    assert_eq!(need!(timed_methods(&["--prune", captures])).0, names);

    // Without names, the captures still fit the same app, and only that.
    fs::remove_file(traced.path.with_added_extension("symbols")).unwrap();
    assert_eq!(need!(timed_methods(&["--prune", captures])).0, names);
    let mut other = dexlathe();
    other.arg("instrument").arg(fixture("app/demo.apk")).option("-o", traced.folder.path().join("other.apk"));
    other.option("--prune", captures).is_refused(&["demo.apk", "another app", "symbol file"]);
}
