//! The GitHub Action's scripts, with stand-ins for the runner and for `gh`.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_tests::{Run, Tool, dexlathe, need};

use crate::budgets::failing;
use crate::support::Project;

/// Logs its arguments. It knows a comment once one has been posted.
const GH: &str = "#!/bin/sh\n! grep -qs POST gh.log || echo 77\necho \"$@\" >>gh.log\n";

fn action() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../action")
}

/// One of the Action's scripts, as the runner would start it.
fn step(project: &Project, script: &str) -> Command {
    let search = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([project.path("bin")].into_iter().chain(std::env::split_paths(&search)));
    let mut command = Command::new(action().join(script));
    command.current_dir(project.path("")).env("PATH", path.unwrap()).env("RUNNER_TEMP", project.path(""));
    command.env("GITHUB_OUTPUT", project.path("outputs")).env("GITHUB_STEP_SUMMARY", project.path("summary"));
    command.envs([("GITHUB_REPOSITORY", "owner/app"), ("PULL_REQUEST", "12"), ("INPUT_COMMENT", "true")]);
    command.envs([("INPUT_BASELINE", "base.json"), ("INPUT_CONFIG", "dexlathe.toml")]);
    command
}

#[test]
fn the_script_gates_summarises_and_keeps_one_comment() {
    let project = failing();
    project.write("bin/gh", GH);
    fs::set_permissions(project.path("bin/gh"), fs::Permissions::from_mode(0o755)).unwrap();
    symlink(dexlathe().get_program(), project.path("bin/dexlathe")).unwrap();
    step(&project, "install").arg("key").succeeds();
    assert!(!project.path("outputs").exists(), "with the command on the path, there is nothing to build");
    fs::rename(project.path("new"), project.path("new run")).unwrap();

    step(&project, "gate").envs([("INPUT_APP", "new.apk"), ("INPUT_CAPTURES", "new run\n")]).ends_with(1);
    let outputs = project.read("outputs");
    let reports = Path::new(outputs.strip_prefix("outcome=failed\nreports=").unwrap().trim_end());
    assert!(reports.join("gate.xml").exists());
    assert!(fs::read_to_string(reports.join("comment.md")).unwrap().ends_with(&project.read("summary")));

    step(&project, "gate").env("INPUT_APP", "demo.apk").succeeds();
    let requests = project.read("gh.log");
    assert_eq!(requests.matches("POST repos/owner/app/issues/12/comments").count(), 1, "{requests}");
    assert_eq!(requests.matches("PATCH repos/owner/app/issues/comments/77").count(), 1, "{requests}");

    project.baseline("demo.apk");
    step(&project, "gate").env("INPUT_CAPTURES", "old").ends_with(3);
    step(&project, "gate").envs([("INPUT_CAPTURES", "old"), ("INPUT_INCONCLUSIVE", "warn")]).succeeds();
    step(&project, "gate").envs([("INPUT_APP", "missing.apk"), ("INPUT_INCONCLUSIVE", "warn")]).ends_with(2);
}

#[test]
fn a_copy_within_another_repository_has_a_key_that_follows_its_sources() {
    let (git, project) = (need!(Tool::find("git")), Project::new());
    git.command().args(["init", "--quiet"]).current_dir(project.path("")).succeeds();
    project.write("tools/dexlathe/action/install", fs::read(action().join("install")).unwrap());
    let key = |source: &str| {
        project.write("tools/dexlathe/a file.rs", source);
        project.write("outputs", "");
        // `dexlathe` may be installed elsewhere on the path.
        let mut install = Command::new("bash");
        install.args(["tools/dexlathe/action/install", "key"]).current_dir(project.path(""));
        install.envs([("PATH", "/usr/bin:/bin"), ("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        install.env("RUNNER_TEMP", project.path("")).env("GITHUB_OUTPUT", project.path("outputs")).succeeds();
        project.read("outputs")
    };
    assert!(key("one").starts_with("key=dexlathe-Linux-X64-"));
    assert_ne!(key("one"), key("two"));
}

#[test]
fn actionlint_accepts_the_example_with_our_inputs() {
    let (actionlint, project) = (need!(Tool::find("actionlint")), Project::new());
    let example = fs::read_to_string(action().join("example-workflow.yml")).unwrap();
    project.write("tools/dexlathe/action/action.yml", fs::read(action().join("action.yml")).unwrap());
    project.write(".git/HEAD", "");
    for (workflow, code) in [(example.replace(" baseline:", " base:"), 1), (example, 0)] {
        project.write(".github/workflows/gate.yml", workflow);
        actionlint.command().current_dir(project.path("")).ends_with(code);
    }
}
