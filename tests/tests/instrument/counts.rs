//! Calls, objects and bytes equal what an independent JVMTI agent sees in the original program.

use std::collections::BTreeMap;

use dexlathe_symbols::Mapping;
use dexlathe_tests::{Run, Tool, fixture, need, path_from};

use crate::support::{Report, Traced, dalvikvm, programs};

#[derive(Debug, Default, PartialEq)]
struct Census {
    calls: BTreeMap<String, u64>,
    /// Objects and bytes, by method, line and type.
    allocations: BTreeMap<(String, u64, String), (u64, u64)>,
}

fn java_method(class: &str, name: &str, signature: &str) -> String {
    let mut rest = &signature[1..signature.find(')').unwrap()];
    let parameters = std::iter::from_fn(|| {
        let element = rest.find(|letter| letter != '[')?;
        let end = if rest[element..].starts_with('L') { rest.find(';')? } else { element };
        let parameter;
        (parameter, rest) = rest.split_at(end + 1);
        Some(java_type(parameter))
    });
    format!("{}.{name}({})", java_type(class), parameters.collect::<Vec<_>>().join(","))
}

fn java_type(descriptor: &str) -> String {
    Mapping::default().type_name(descriptor)
}

fn by_agent() -> Option<Census> {
    let folder = tempfile::tempdir().unwrap();
    let (agent, include) = (folder.path().join("libcensus.so"), path_from("DEXLATHE_ART")?.join("include"));
    let source = fixture("instrument/census.c");
    Tool::find("cc")?
        .command()
        .args(["-O2", "-shared", "-fPIC"])
        .option("-I", include)
        .arg(source)
        .option("-o", &agent)
        .succeeds();
    let load = ["-Xplugin:libopenjdkjvmti.so".to_owned(), format!("-agentpath:{}", agent.display())];
    let mut census = Census::default();
    for line in dalvikvm(programs()?).args(load).args(["-Xint", "counts.Main"]).succeeds().lines() {
        let number = |text: &str| text.parse::<u64>().unwrap();
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["call", class, name, signature, count] => {
                _ = census.calls.insert(java_method(class, name, signature), number(count))
            }
            ["alloc", class, name, signature, line, ty, count, bytes] => {
                let site = (java_method(class, name, signature), number(line), java_type(ty));
                census.allocations.insert(site, (number(count), number(bytes)));
            }
            _ => panic!("the agent printed {line}"),
        }
    }
    Some(census)
}

fn by_report(report: &Report) -> Census {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let number = |value: &serde_json::Value| value.as_u64().unwrap();
    let calls = report.rows("methods").iter().map(|row| (text(&row["name"]), number(&row["calls"])));
    let allocations = report.rows("allocations").iter().map(|row| {
        (
            (text(&row["method"]), number(&row["line"]), text(&row["type"])),
            (number(&row["count"]), number(&row["bytes"])),
        )
    });
    Census { calls: calls.collect(), allocations: allocations.collect() }
}

#[test]
fn counts_equal_an_independent_agents_in_each_mode() {
    let mut expected = need!(by_agent());
    for mode in ["-Xint", "-Xusejit:true", "compiled"] {
        let traced = Traced::new(programs().unwrap(), ["--all"]);
        let mut run = traced.dalvikvm();
        if mode == "compiled" {
            traced.compile()
        } else {
            _ = run.arg(mode)
        }
        run.arg("counts.Main").succeeds();
        let ours = by_report(&traced.report());

        // As it loads a class or resolves a string, the runtime allocates under the app's frame.
        let is_the_runtimes = |ty: &str| {
            ty.ends_with("[]")
                || ["java.lang.Class", "java.lang.String", "dalvik.system.ClassExt"].contains(&ty)
        };
        expected
            .allocations
            .retain(|site, _| ours.allocations.contains_key(site) || !is_the_runtimes(&site.2));
        assert!(expected.calls.len() > 20 && expected.allocations.len() > 15, "{expected:?}");
        assert_eq!(ours, expected, "{mode}");
    }
}

#[test]
fn the_default_filter_leaves_allocation_counts_whole() {
    let run = |options: &[&str]| {
        let traced = Traced::new(programs()?, options);
        traced.dalvikvm().arg("counts.Main").succeeds();
        Some(by_report(&traced.report()))
    };
    let (all, default, untimed) = (need!(run(&["--all"])), need!(run(&[])), need!(run(&["--no-timing"])));
    assert!(
        default.calls.len() < all.calls.len()
            && default.calls.iter().all(|(name, calls)| all.calls[name] == *calls)
    );
    assert!(default.calls.contains_key("counts.Main.fibonacci(int)"));
    assert_eq!(default.allocations, all.allocations);
    assert_eq!(untimed, Census { calls: BTreeMap::new(), allocations: all.allocations });
    assert_eq!(
        need!(run(&["--all", "--no-allocs"])),
        Census { allocations: BTreeMap::new(), calls: all.calls }
    );
}
