//! Large captures. `DEXLATHE_PATHS` sets how many call paths, and `DEXLATHE_KEEP` a folder to leave them in.

use std::collections::{HashMap, HashSet};
use std::{env, fs};

use dexlathe_capture::{Builder, MethodId, SiteId};
use dexlathe_symbols::Size;
use dexlathe_tests::Run;
use rand::prelude::*;

use crate::shop::*;

#[test]
fn paths_add_up_to_the_rows_in_a_large_capture() {
    let paths: usize = env::var("DEXLATHE_PATHS").map_or(20_000, |paths| paths.parse().unwrap());
    let names: Vec<_> = (0..paths.min(1_000_000) / 20)
        .map(|n| format!("com.example.feature{}.Class{}.method{n}(int,java.lang.String)", n / 500, n / 10))
        .collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let sites: Vec<_> = names.iter().map(|&name| (name, 9, "java.util.ArrayList", Size::Exact(24))).collect();

    // Each node hangs under a random earlier one of its thread, so depth grows as the logarithm of size.
    let mut random = StdRng::seed_from_u64(1);
    let mut capture = Builder::new(BUILD, 1, "com.example");
    for tid in 1..=4 {
        let parents: Vec<_> = (0..paths / 4).map(|at| random.random_range(0..=at)).collect();
        let mut times = vec![0; parents.len() + 1];
        for (at, &parent) in parents.iter().enumerate().rev() {
            times[at + 1] += random.random_range(1..10_000);
            times[parent] += times[at + 1];
        }
        let thread = capture.thread(tid, &format!("worker-{tid}"));
        let mut nodes = vec![capture.tree(thread, None)];
        for (at, &parent) in parents.iter().enumerate() {
            let method = random.random_range(0..names.len() as u32);
            nodes.push(capture.calls(nodes[parent], MethodId(method), 3, times[at + 1]));
            if at % 5 == 0 {
                capture.allocations(nodes[at + 1], SiteId(method), 2, 0, 0);
                capture.long_call(nodes[0], MethodId(method), 0, at as u64 * MS..at as u64 * MS + MS);
            }
        }
    }
    let captures = Captures::of([capture]);
    write_symbols(&captures.file("app.symbols"), BUILD, &names, &sites);
    if let Some(folder) = env::var_os("DEXLATHE_KEEP").map(std::path::PathBuf::from) {
        for name in ["0.dlcap", "app.symbols"] {
            fs::copy(captures.file(name), folder.join(name)).unwrap();
        }
        return;
    }

    let json = captures.json(&[]);
    let folded = captures.report(&["--format", "folded"]).succeeds();
    let (mut own, mut total) = (HashMap::new(), HashMap::new());
    for (stack, value) in folded.lines().map(|line| line.rsplit_once(' ').unwrap()) {
        let value: u64 = value.parse().unwrap();
        *own.entry(stack.rsplit(';').next().unwrap()).or_insert(0) += value;
        for name in stack.split(';').collect::<HashSet<_>>() {
            *total.entry(name).or_insert(0) += value;
        }
    }
    assert_eq!(own.len(), rows(&json, "methods").len());
    for row in rows(&json, "methods") {
        let name = row["name"].as_str().unwrap();
        assert_eq!([own[name], total[name]], ["self_ns", "total_ns"].map(|key| number(row, key)), "{name}");
    }
}
