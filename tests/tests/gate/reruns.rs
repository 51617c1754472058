//! Real runs on the host ART: an unchanged program passes, and each planted regression fails.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use dexlathe_tests::{Tool, need};

use crate::support::{Project, rows, text};

/// Keeps a core busy while `work` runs.
fn beside_a_busy_core(work: impl FnOnce() + Send) {
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                std::hint::spin_loop()
            }
        });
        let result = scope.spawn(work).join();
        is_done.store(true, Relaxed);
        result.unwrap();
    });
}

/// A project with the starting budgets, and a baseline of one run of a program, which is instrumented in `base`.
fn with_baseline(dalvikvm: &Tool, program: &str) -> Project {
    let project = Project::initialised();
    project.instrument(program, "base");
    project.record(dalvikvm, "base", "base");
    project.baseline(&format!("{program} base"));
    project
}

fn rerun(project: &Project, dalvikvm: &Tool, reruns: usize) {
    for run in 0..reruns {
        project.record(dalvikvm, "base", &format!("run{run}"));
        project.gate(&format!("plain.dex run{run} --symbols base/traced.jar.symbols"), 0);
    }
}

#[test]
fn reruns_pass_and_planted_counts_fail_with_the_culprit_first() {
    let dalvikvm = need!(Tool::art("dalvikvm"));
    let project = with_baseline(&dalvikvm, "plain.dex");
    rerun(&project, &dalvikvm, 3);

    let array = "shop.Checkout.total() new long[]";
    let calls = "shop.Search.count(java.util.List,java.lang.String)";
    let words = "shop.Main.main(java.lang.String[]) new java.lang.StringBuilder";
    for (name, culprits) in [
        ("allocating", &[("objects", array), ("allocated_bytes", array)][..]),
        ("calling", &[("calls", calls), ("objects", words)]),
    ] {
        project.instrument(&format!("{name}.dex"), name);
        project.record(&dalvikvm, name, name);
        assert_eq!(project.gate(&format!("{name}.dex {name}"), 1).culprits(), culprits);
        assert_eq!(project.gate(name, 1).culprits(), culprits, "captures alone will do");
    }
    project.gate("calling.dex base", 3).assert_unsure_because("of another build than the app");
}

#[test]
fn a_method_that_only_one_build_inlined_is_no_regression() {
    let dalvikvm = need!(Tool::art("dalvikvm"));
    let project = with_baseline(&dalvikvm, "inlined.jar --mapping inlined.txt");
    project.instrument("renamed.jar --mapping renamed.txt", "new");
    project.record(&dalvikvm, "new", "new");
    project.budgets(&["metric = 'calls'; max_increase = '2%'; tolerance = 10"]);
    let verdict = project.gate("new", 0);
    let note = rows(&verdict.0, "notes")[0].as_str().unwrap();
    assert!(note.contains("inlined or filtered") && note.contains("shop.Catalog.parse"), "{note}");
}

#[test]
fn a_new_blocking_call_on_the_main_thread_fails() {
    let dalvikvm = need!(Tool::art("dalvikvm"));
    let project = Project::new();
    // How often the program polls differs from run to run.
    project.write(
        "dexlathe.toml",
        "[instrument]\ncalls = true\nexclude = 'shop.Main.pause'\n[[budget]]\nmetric = 'blocking_calls'\nmax_increase = 0",
    );
    for (program, folder) in
        [("plain.dex", "base"), ("sleeping.dex", "new"), ("plain.dex --no-config", "blind")]
    {
        project.instrument(program, folder);
        project.record(&dalvikvm, folder, folder);
    }
    project.baseline("base");
    project.gate("base", 0);
    let sleep = "shop.Receipt.print(long,int) calls java.lang.Thread.sleep(long)";
    assert_eq!(project.gate("new", 1).culprits(), [("blocking_calls", sleep)]);
    project.gate("blind", 3).assert_unsure_because("without --calls");
    project.budgets(&["metric = 'objects'; pattern = 'Main.pause'; max = 0"]);
    project.gate("base", 3).assert_unsure_because("has no probes");
}

#[test]
#[ignore = "takes a minute"]
fn a_hundred_reruns_beside_a_busy_core_pass() {
    let dalvikvm = need!(Tool::art("dalvikvm"));
    let project = with_baseline(&dalvikvm, "plain.dex");
    beside_a_busy_core(|| rerun(&project, &dalvikvm, 100));
}

#[test]
#[ignore = "depends on the machine's load"]
fn a_planted_sleep_fails_with_enough_runs() {
    let dalvikvm = need!(Tool::art("dalvikvm"));
    let project = Project::initialised();
    let starter = project.read("dexlathe.toml");
    let timed =
        starter.split("\n\n").find(|part| part.starts_with("# [[budget]]\n# metric = \"time\"")).unwrap();
    project.write("dexlathe.toml", starter.replace(timed, &timed.replace("# ", "")));
    let programs = ["plain", "sleeping"];
    programs.iter().for_each(|name| project.instrument(&format!("{name}.dex"), name));
    (0..20).flat_map(|_| programs).for_each(|name| project.record(&dalvikvm, name, name));

    project.baseline("plain.dex plain");
    let verdict = project.gate("sleeping.dex sleeping", 1);
    assert_eq!(verdict.culprits(), [("time", "shop.Receipt.print(long,int)")]);
    println!("{}", text(rows(&verdict.0, "checks").last().unwrap(), "reason"));
}
