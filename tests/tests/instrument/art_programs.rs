//! ART's own test programs print what they should with a probe in every method, in each of the `modes`.
//!
//! `DEXLATHE_PROGRAMS=null,stack` runs only those with such a word in their names.

use std::fs;
use std::path::{Path, PathBuf};

use dexlathe_tests::{Tool, need, path_from};
use rayon::prelude::*;

use crate::modes;
use crate::support::Traced;

/// Of the programs, this fraction also runs interpreted and compiled.
const SAMPLE_EVERY: usize = 8;
/// Many of the programs mostly sleep.
const AT_ONCE: usize = 6;
/// This one checks how long its waits take, so on a busy machine it can fail with or without probes.
const TIMES_ITSELF: &str = "053-wait-some";

fn programs(root: &Path) -> Vec<PathBuf> {
    let files =
        [root, &root.join("release")].map(|folder| fs::read_dir(folder).unwrap()).into_iter().flatten();
    let mut programs: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    programs.retain(|path| path.extension().is_some_and(|extension| extension == "dex"));
    programs.sort();
    programs
}

/// The modes in which the program went wrong.
fn failures(root: &Path, program: &Path, index: usize) -> Vec<String> {
    let expected = fs::read(root.join(program.file_name().unwrap()).with_extension("expected")).unwrap();
    let traced = Traced::new(program, modes::options(index + index / SAMPLE_EVERY));
    let modes =
        if index.is_multiple_of(SAMPLE_EVERY) { &["JIT", "interpreted", "compiled"][..] } else { &["JIT"] };
    let fails = |mode: &&&str| {
        let mut run = traced.dalvikvm();
        match **mode {
            "interpreted" => _ = run.arg("-Xint"),
            "compiled" => traced.compile(),
            _ => {}
        }
        run.arg("Main").current_dir(traced.folder.path());
        let tries = if program.file_stem().unwrap() == TIMES_ITSELF { 4 } else { 1 };
        (0..tries).all(|_| run.output().unwrap().stdout != expected)
    };
    let mut failures: Vec<_> =
        modes.iter().filter(fails).map(|mode| format!("{} ({mode})", program.display())).collect();
    let is_capture =
        |entry: fs::DirEntry| entry.path().extension().is_some_and(|extension| extension == "dlcap");
    if !fs::read_dir(&traced.folder).unwrap().flatten().any(is_capture) {
        failures.push(format!("{} (recorded nothing)", program.display()));
    }
    failures
}

#[test]
fn each_prints_its_expected_text() {
    need!(Tool::art("dalvikvm"));
    let root = need!(path_from("DEXLATHE_ART_TESTS"));
    let mut programs = programs(&root);
    assert!(programs.len() > 700, "found only {} programs", programs.len());
    if let Ok(words) = std::env::var("DEXLATHE_PROGRAMS") {
        programs.retain(|path| {
            words.split(',').any(|word| path.file_name().unwrap().to_string_lossy().contains(word))
        });
    }
    // Each program has a debug and a release build. Unless a mode is asked for, they take turns too.
    if !modes::is_chosen() {
        let twins = |program: &PathBuf| root.join("release").join(program.file_name().unwrap());
        let debug = programs.iter().filter(|program| program.parent() == Some(&root));
        let picks = debug.zip([true, false, false, true, true].into_iter().cycle());
        programs = picks
            .map(|(program, release)| {
                Some(twins(program)).filter(|twin| release && twin.exists()).unwrap_or(program.clone())
            })
            .collect();
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(AT_ONCE).build().unwrap();
    let run = |(index, program): (usize, &PathBuf)| failures(&root, program, index);
    let failed: Vec<_> =
        pool.install(|| programs.par_iter().enumerate().with_max_len(1).flat_map_iter(run).collect());
    assert!(failed.is_empty(), "of {} programs, these failed:\n{}", programs.len(), failed.join("\n"));
}
