//! Times agree with the program's own clock, whatever came before.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use dexlathe_tests::{Run, need};

use crate::support::{Report, Traced, programs};

const NAP: &str = "timing.Main.nap()";

/// A busy machine can only lengthen the sleep, and the program has measured by how much.
#[track_caller]
fn assert_nap_is_right(report: &Report, printed: &str) {
    let (total, measured) = (report.figure(NAP, "total_ns"), printed.trim().parse::<u64>().unwrap());
    assert!((99_500_000..=measured + 500_000).contains(&total), "reported {total}, measured {measured}");
    assert_eq!((report.figure(NAP, "calls"), report.figure(NAP, "self_ns")), (1, total));
}

#[test]
fn a_sleep_of_100_ms_reports_100_ms() {
    let traced = Traced::new(need!(programs()), [""; 0]);
    let printed = traced.dalvikvm().args(["timing.Main", "nap"]).succeeds();
    let report = traced.report();
    assert_nap_is_right(&report, &printed);
    assert_eq!(report.method("timing.Main.twice(int)"), None, "it is too small to time");
}

#[test]
fn a_brief_method_keeps_the_time_of_slow_calls_that_recur() {
    let traced = Traced::new(need!(programs()), [""; 0]);
    traced.compile();
    traced.dalvikvm().args(["timing.Main", "uneven"]).succeeds();
    let report = traced.report();
    let [own, caller] = ["timing.Main.uneven(int)", "timing.Main.repeatUneven()"]
        .map(|method| report.figure(method, "total_ns"));
    assert_eq!(report.figure("timing.Main.uneven(int)", "calls"), 1_500_000);
    assert!(own >= caller / 4 * 3, "{own} of {caller} ns");
}

#[test]
fn a_caught_stack_overflow_leaves_later_figures_right() {
    for compiled in [false, true] {
        let traced = Traced::new(need!(programs()), ["--all"]);
        if compiled {
            traced.compile();
        }
        let output = traced.dalvikvm().args(["timing.Main", "overflow"]).ends_with(0);
        let report = traced.report();
        assert_nap_is_right(&report, str::from_utf8(&output.stdout).unwrap());
        let depth: u64 = str::from_utf8(&output.stderr).unwrap().lines().last().unwrap().parse().unwrap();
        assert_eq!(report.figure("timing.Main.descend()", "calls"), depth);
        // Had the overflowed frames stayed open, the nap would lie inside them and count twice here.
        let total = |method| report.figure(method, "total_ns");
        assert!(total("timing.Main.descend()") + total(NAP) <= total("timing.Main.main(java.lang.String[])"));
    }
}

#[test]
fn an_error_that_an_executor_swallows_leaves_no_frame_open() {
    let traced = Traced::new(need!(programs()), [""; 0]);
    let printed = traced.dalvikvm().args(["timing.Main", "pool"]).succeeds();
    let report = traced.report();
    assert_nap_is_right(&report, &printed);
    let failed = |column| report.figure("timing.Main.fail()", column);
    assert_eq!(failed("total_ns"), failed("self_ns"), "the next task must not count as its callee");
}

#[test]
fn what_was_recorded_survives_kill_9() {
    let traced = Traced::new(need!(programs()), [""; 0]);
    let mut process = traced.dalvikvm().args(["timing.Main", "hang"]).stdout(Stdio::piped()).spawn().unwrap();
    let printed = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    process.kill().unwrap();
    process.wait().unwrap();
    let report = traced.report();
    assert_nap_is_right(&report, &printed);
    assert!(
        report.figure("timing.Main.main(java.lang.String[])", "total_ns") >= report.figure(NAP, "total_ns")
    );
}

#[test]
fn an_exception_leaves_a_method_that_was_compiled_in_mid_loop() {
    let traced = Traced::new(need!(programs()), [""; 0]);
    let printed = traced.dalvikvm().args(["timing.Main", "spin"]).succeeds();
    let report = traced.report();
    assert_nap_is_right(&report, &printed);
    let spin = |column| report.figure("timing.Main.spin(int[])", column);
    assert_eq!(spin("total_ns"), spin("self_ns"));
}
