//! What `disasm` chooses, and the files that it writes.

use std::collections::HashSet;
use std::fs;

use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, corpus, dexlathe, fixture, need};

use crate::{classes_in, convert, smali_files};

#[test]
fn awkward_names_get_files_of_their_own_inside_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let (long, deep) = ("x".repeat(300), "package/".repeat(900));
    let names = [
        "a/b",
        "a/B",
        "A/b",
        "`..`/`..`/out",
        "con",
        &format!("{long}1"),
        &format!("{long}2"),
        &format!("{deep}A"),
    ];
    let text = names.map(|name| format!(".class L{name};\n.super Ljava/lang/Object;\n")).concat();
    fs::write(at("in.dex"), assemble(&text).unwrap().write().unwrap()).unwrap();
    convert("disasm", &at("in.dex"), &at("one/two")).succeeds();

    let files = smali_files(&at("one/two"));
    assert_eq!(
        files.iter().map(|file| file.to_str().unwrap().to_lowercase()).collect::<HashSet<_>>().len(),
        names.len()
    );
    convert("asm", &at("one/two"), &at("again.dex")).succeeds();
    convert("disasm", &at("again.dex"), &at("again")).succeeds();
    assert_eq!(classes_in(&at("again")), classes_in(&at("one/two")));
}

#[test]
fn an_edit_is_never_overwritten_by_surprise() {
    let folder = tempfile::tempdir().unwrap();
    let disasm = || convert("disasm", &fixture("app/demo.apk"), folder.path());
    disasm().succeeds();
    disasm().succeeds();
    let (original, files) = (classes_in(folder.path()), smali_files(folder.path()));
    fs::write(&files[0], "mine").unwrap();
    fs::remove_file(&files[1]).unwrap();
    disasm().is_refused(&[files[0].to_str().unwrap(), "--force"]);
    assert_eq!(fs::read_to_string(&files[0]).unwrap(), "mine");
    assert!(!files[1].exists());
    disasm().arg("--force").succeeds();
    assert_eq!(classes_in(folder.path()), original);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_link_does_not_lead_out_of_the_folder() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(elsewhere.path(), folder.path().join("com")).unwrap();
    convert("disasm", &fixture("app/demo.apk"), folder.path()).arg("--force").is_refused(&["link"]);
    assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 0);
}

#[test]
fn patterns_and_comments_use_real_names() {
    let corpus = need!(corpus());
    let disasm = |options: &[&str]| {
        let mut command = dexlathe();
        command
            .arg("disasm")
            .arg(corpus.join("r8-baksmali.apk"))
            .option("--mapping", corpus.join("r8-baksmali.mapping.txt"))
            .args(options);
        command
    };
    let text = disasm(&["--class", "DisassembleCommand", "--method", "run"]).succeeds();
    let methods: Vec<_> = text.lines().filter(|line| line.starts_with(".method")).collect();
    assert!(
        matches!(methods[..], [only] if only.contains("# org.jf.baksmali.DisassembleCommand.run()")),
        "{text}"
    );
    assert!(assemble(&text).unwrap_err().to_string().contains("only a part"));
    assemble(&disasm(&["--class", "org.jf.baksmali.**"]).succeeds()).unwrap();
    disasm(&["--class", "no.such.**"]).is_refused(&["no class matches `no.such.**`"]);
}
