//! The HTML page. `report/page/check` drives it in a browser, on the pages that this leaves in `DEXLATHE_PAGES`.

#[expect(dead_code, reason = "the tests of the other formats use the rest")]
#[path = "report/shop.rs"]
mod shop;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use dexlathe_capture::Builder;
use dexlathe_tests::{Run, dexlathe, fixture};

use crate::shop::{BUILD, Captures, janky, remote, run};

fn write_page(command: &mut Command, name: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let file = env::var_os("DEXLATHE_PAGES").map_or(scratch.path().into(), PathBuf::from).join(name);
    command.option("-o", &file).succeeds();
    let page = fs::read_to_string(file).unwrap();
    assert!(page.starts_with("<!doctype html>") && page.ends_with("</html>\n"));
    assert!(!page.contains("</script><b>"), "a thread's name is in the markup");
    page
}

#[test]
fn the_extension_and_the_option_give_the_same_page() {
    let captures = Captures::of([run(10, 100), remote(20)]);
    let page = write_page(&mut captures.report(&[]), "report.html");
    assert!(page == captures.report(&["--format", "html"]).env("RAYON_NUM_THREADS", "1").succeeds());
}

#[test]
fn several_runs_make_a_page() {
    write_page(&mut Captures::of([run(10, 100), run(20, 110), run(30, 150)]).report(&[]), "runs.html");
}

#[test]
fn a_janky_run_makes_a_page() {
    write_page(&mut Captures::of([janky(10)]).report(&[]), "jank.html");
}

#[test]
fn an_empty_capture_makes_a_page() {
    write_page(&mut Captures::of([Builder::new(BUILD, 1, "shop")]).report(&[]), "empty.html");
}

#[test]
fn a_capture_of_the_agent_makes_a_page() {
    write_page(dexlathe().arg("report").arg(fixture("agent/listener.dlcap")), "agent.html");
}

#[test]
fn coverage_makes_a_page() {
    write_page(dexlathe().arg("report").arg(fixture("coverage/sample")), "coverage.html");
}

#[test]
fn a_diff_makes_a_page() {
    let [before, after] = [Captures::of([run(10, 100), remote(20)]), Captures::of([run(10, 160)])];
    write_page(dexlathe().arg("diff").args([before.0.path(), after.0.path()]), "diff.html");
}
