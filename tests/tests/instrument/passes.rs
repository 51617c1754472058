//! What the passes make of small methods. Each file in `fixtures/instrument/passes` is a case.

use std::fs;
use std::path::Path;

use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, dexlathe, fixture};
use serde_json::json;

use crate::support::Traced;

fn traced(source: &str) -> Traced {
    let input = tempfile::Builder::new().suffix(".dex").tempfile().unwrap();
    fs::write(&input, assemble(source).unwrap().write().unwrap()).unwrap();
    Traced::new(input.path(), ["--all"])
}

fn text(file: &Path) -> String {
    dexlathe().arg("disasm").arg(file).args(["--class", "Case"]).succeeds()
}

#[test]
fn each_case_matches_its_snapshot() {
    for entry in fs::read_dir(fixture("instrument/passes")).unwrap() {
        let path = entry.unwrap().path();
        let listing = text(&traced(&fs::read_to_string(&path).unwrap()).path);
        let dense: Vec<&str> = listing.lines().filter(|line| !line.is_empty()).collect();
        insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), dense.join("\n"));
    }
}

#[test]
fn a_method_that_cannot_be_rewritten_keeps_its_body_and_is_listed() {
    let traced = traced(
        ".class public LCase;
         .super Ljava/lang/Object;
         .method static fine()V
             .registers 0
             return-void
         .end method
         .method static vast()V
             .registers 65535
             return-void
         .end method",
    );
    assert_eq!(
        traced.summary["methods"],
        json!({"total": 2, "instrumented": 1, "filtered": 0, "skipped": 1})
    );
    let reason = "the frame would pass 65535 registers";
    assert_eq!(traced.summary["skipped"], json!([{"method": "Case.vast()", "reason": reason}]));
    assert!(text(&traced.path).contains("vast()V\n    .registers 65535\n\n    return-void\n.end method"));
}
