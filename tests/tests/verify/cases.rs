//! Small smali files. A line that ends in `# SEVERITY: words` must cause that finding, and nothing else may.

use std::fs;

use dexlathe_dex::Dex;
use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, Tool, dexlathe, fixture};

use crate::{art, faults, severity, subject};

struct Expected<'t> {
    subject: String,
    pc: Option<u32>,
    severity: &'t str,
    words: &'t str,
}

fn pc_of(dex: &Dex<'_>, name: &str, index: usize) -> u32 {
    let mut methods = dex.classes.iter().flat_map(|class| &class.methods);
    let method = methods.find(|method| dex.pools.show_method(method.id).to_string() == name).unwrap();
    method.code.as_ref().unwrap().body(&dex.pools).unwrap().pcs[index].0
}

fn expectations<'t>(text: &'t str, dex: &Dex<'_>) -> Vec<Expected<'t>> {
    let (mut class, mut subject, mut index, mut expected) = ("", String::new(), 0, Vec::new());
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with('#')) {
        let (code, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let last_word = code.split_whitespace().last().unwrap_or_default();
        if code.starts_with(".class") {
            (class, subject) = (last_word, last_word.to_owned());
        } else if code.starts_with(".method") {
            (subject, index) = (format!("{class}->{last_word}"), 0);
        }
        let is_instruction = code.starts_with(char::is_lowercase);
        if let Some((severity, words)) = comment.split_once(": ") {
            let pc = is_instruction.then(|| pc_of(dex, &subject, index));
            expected.push(Expected { subject: subject.clone(), pc, severity, words });
        }
        index += usize::from(is_instruction);
    }
    expected
}

#[test]
fn each_case_gives_its_findings_and_art_agrees() {
    let folder = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(fixture("verify")).unwrap() {
        let (source, path) = (entry.unwrap().path(), folder.path().join("case.dex"));
        let text = fs::read_to_string(&source).unwrap();
        let bytes = assemble(&text).unwrap_or_else(|error| panic!("{source:?}: {error}")).write().unwrap();
        fs::write(&path, &bytes).unwrap();
        let (expected, found) = (expectations(&text, &Dex::read(&bytes).unwrap()), faults(&path));
        for case in &expected {
            let fault = found.iter().find(|fault| subject(fault) == case.subject);
            let is_right = fault.is_some_and(|fault| {
                fault["severity"] == case.severity
                    && fault["pc"].as_u64() == case.pc.map(u64::from)
                    && fault["message"].as_str().unwrap().contains(case.words)
            });
            assert!(is_right, "{source:?}: {}: expected {:?}, found {fault:#?}", case.subject, case.words);
        }
        assert_eq!(found.len(), expected.len(), "{source:?}: {found:#?}");

        let Some(judge) = Tool::art("art-verify") else { continue };
        let mut verdicts = art(&judge, &path);
        for case in &expected {
            assert_eq!(severity(&verdicts, &case.subject), Some(case.severity), "{}", case.subject);
            verdicts.remove(&case.subject);
        }
        assert!(verdicts.values().all(|verdict| verdict.0 == "soft"), "{source:?}: {verdicts:#?}");
    }
}

#[test]
fn a_finding_shows_its_smali_and_only_rejection_fails() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let write = |code: &str| {
        let text = format!(
            ".class LA;\n.super Ljava/lang/Object;\n.method static f(LA;)V\n.locals 0\n{code}\n.end method"
        );
        fs::write(&file, assemble(&text).unwrap().write().unwrap()).unwrap();
    };
    write("neg-int p0, p0\nreturn-void");
    let text = String::from_utf8(dexlathe().arg("verify").arg(file.path()).ends_with(1).stdout).unwrap();
    let words = ["LA;->f(LA;)V at 0x0000", "p0 holds LA;, but an int is needed", "-->", "neg-int p0, p0"];
    assert!(words.iter().all(|word| text.contains(word)), "{text}");

    write("monitor-enter p0\nreturn-void");
    assert!(dexlathe().arg("verify").arg(file.path()).succeeds().starts_with("never compiled"));
    dexlathe().args(["verify", "--strict"]).arg(file.path()).ends_with(1);
}
