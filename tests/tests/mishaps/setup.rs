//! Completions, manual pages and colour.

use std::fs;
use std::process::Command;

use dexlathe_tests::{Run, dexlathe};

#[test]
fn bash_completes_commands_and_options() {
    let script = dexlathe().args(["completions", "bash"]).succeeds();
    let complete = |words: &str| {
        let ask = format!(
            r#"COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
               _dexlathe dexlathe "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, format!("{script}\n{ask}")).unwrap();
        Command::new("bash").arg(file.path()).succeeds()
    };
    assert_eq!(complete("dexlathe instr"), "instrument\n");
    assert_eq!(complete("dexlathe instrument --map"), "--mapping\n");
}

#[test]
fn each_command_has_a_manual_page() {
    assert!(dexlathe().arg("man").succeeds().contains(".TH dexlathe 1"));
    let folder = tempfile::tempdir().unwrap();
    dexlathe().arg("man").option("-o", folder.path().join("man1")).succeeds();
    let page = fs::read_to_string(folder.path().join("man1/dexlathe-instrument.1")).unwrap();
    assert!(page.contains(r"\-\-mapping"));
}

#[test]
fn an_error_has_colour_only_if_that_is_wanted() {
    let has_colour = |variables: &[&str]| {
        let mut run = dexlathe();
        run.env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(variables.iter().map(|name| (name, "1")));
        run.args(["verify", "absent.apk"]).ends_with(2).stderr.contains(&0x1b)
    };
    let settings = [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
    assert_eq!(settings.map(has_colour), [false, true, false]);
}
