//! `dexlathe verify`, judged by ART's own verifier.

mod cases;
mod files;
mod mutations;
mod real_code;

use std::collections::BTreeMap;
use std::path::Path;

use dexlathe_tests::{Tool, dexlathe};
use serde_json::Value;

/// The gravest verdict on each method, class or file, in our words, with the messages of all.
type Verdicts = BTreeMap<String, (&'static str, String)>;

/// What `art-verify` says.
fn art(judge: &Tool, path: &Path) -> Verdicts {
    let output = judge.command().arg(path).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    let mut verdicts = Verdicts::new();
    // Lines are sorted, so the gravest comes first.
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        let mut columns = line.splitn(3, '\t');
        let severity = match columns.next() {
            Some("HARD") => "rejected",
            Some("LOCK") => "lock",
            _ => "soft",
        };
        let subject = columns.next().unwrap_or_default().to_owned();
        verdicts.entry(subject).or_insert((severity, String::new())).1 += columns.next().unwrap_or_default();
    }
    verdicts
}

/// Our findings and warnings. The exit status must agree with them.
fn faults(path: &Path) -> Vec<Value> {
    let output = dexlathe().args(["verify", "--json"]).arg(path).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let faults = ["warnings", "findings"].map(|key| report[key].as_array().unwrap().clone()).concat();
    let is_rejected = faults.iter().any(|fault| fault["severity"] == "rejected");
    assert_eq!(output.status.code(), Some(is_rejected.into()));
    faults
}

fn subject(fault: &Value) -> String {
    ["method", "class", "file"].iter().find_map(|key| fault[key].as_str()).unwrap().to_owned()
}

/// What we say.
fn ours(path: &Path) -> Verdicts {
    let verdict = |fault: &Value| {
        let severity = ["rejected", "lock", "soft"].into_iter().find(|known| fault["severity"] == *known);
        (subject(fault), (severity.unwrap(), fault["message"].as_str().unwrap().to_owned()))
    };
    faults(path).iter().map(verdict).collect()
}

fn severity(verdicts: &Verdicts, subject: &str) -> Option<&'static str> {
    verdicts.get(subject).map(|verdict| verdict.0)
}
