//! Follows each page from top to bottom, in a folder of its own.

use std::{env, fs};

use dexlathe_tests::{Run, Tool, dexlathe};
use rayon::prelude::*;

use crate::folder::Folder;
use crate::pages::{self, Page, Step, checkout};

/// Commands that build, serve, or reach another machine.
const NOT_RUN: [&str; 5] = ["adb", "cargo", "curl", "dexlathe-collector", "spark-submit"];

/// Runs a command as far as this machine allows. Gives what it printed, if it ran to its end.
fn follow(folder: &Folder, line: &str) -> Option<String> {
    let words: Vec<&str> = line.split_whitespace().skip_while(|word| word.contains('=')).collect();
    let after_dashes = line.split_once(" -- ").unwrap_or_default().1;
    match words[..] {
        // A phone's commands get as far as looking for `adb`, which is after their arguments are accepted.
        ["dexlathe", "record" | "pull" | "mark" | "heap" | "restore", ..] => {
            folder.shell(line).is_refused(&["adb is not on the PATH"]);
            None
        }
        ["dexlathe", "doctor"] => {
            assert!(folder.shell(line).ends_with(1).stdout.starts_with(b"ok     key"));
            None
        }
        ["dexlathe", "report", "host-run", ..] if Tool::art("dalvikvm").is_none() => {
            assert_is_parsed(line);
            None
        }
        ["adb", "logcat", "|", ..] => follow(folder, &format!("{} <crash.txt", words[3..].join(" "))),
        ["cargo", "run", "--release", "-p", "dexlathe", "--", ..] => {
            follow(folder, &format!("dexlathe {after_dashes}"))
        }
        ["cargo", "run", "--release", "-p", "dexlathe-instrument", "--example", name, "--", ..] => {
            follow(folder, &format!("EXAMPLE={name} example {after_dashes}"))
        }
        ["cargo", "install", "--locked", "--path", path] => {
            assert!(checkout().join(path).join("src/main.rs").exists(), "{line}");
            None
        }
        [name @ ("dalvikvm" | "d8" | "javac"), ..] => with_judge(folder, name, line),
        ["cargo", "run", ..] => panic!("teach this test to run `{line}`"),
        // A script of the checkout is one of its own checks.
        [name, ..] if NOT_RUN.contains(&name) || checkout().join(name).is_file() => None,
        _ => Some(folder.shell(line).succeeds()),
    }
}

/// Runs a tool of the host ART or of the JDK that comes with it. Without them, the folder has a `hooks.jar` already.
fn with_judge(folder: &Folder, name: &str, line: &str) -> Option<String> {
    let art = Tool::art(name)?.0;
    let path = format!("{}:{}", art.parent().unwrap().display(), env::var("PATH").unwrap());
    Some(folder.shell(line).env("PATH", path).succeeds())
}

fn follow_page(page: &Page) {
    let (folder, mut printed) = (Folder::new(), None);
    for step in &page.steps {
        match step {
            Step::Save { name, text } => fs::write(folder.path(name), text).unwrap(),
            Step::Run(line) => {
                println!("{}: {line}", page.name);
                printed = follow(&folder, line);
            }
            Step::See(text) => printed.iter().for_each(|printed| assert_eq!(printed, text, "{}", page.name)),
        }
    }
}

#[test]
fn each_page_can_be_followed() {
    let mut pages = pages::all();
    pages.retain(|page| !page.steps.is_empty());
    assert!(pages.iter().filter(|page| page.name.starts_with("docs/guides/")).count() >= 5);
    pages.par_iter().for_each(follow_page);
}

/// The parser refuses what it does not know before it comes to `--help`, and then misses nothing that is left out.
fn assert_is_parsed(line: &str) {
    let help = dexlathe().args(line.split(' ').skip(1)).arg("--help").succeeds();
    assert!(help.contains("Usage:"), "{line}");
}

#[test]
fn commands_that_are_only_mentioned_exist() {
    let mentions: Vec<_> = pages::all().into_iter().flat_map(|page| page.mentions).collect();
    assert!(mentions.iter().any(|mention| mention == "dexlathe pull --all"));
    mentions.iter().for_each(|mention| assert_is_parsed(mention));
}
