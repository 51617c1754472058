//! `--coverage`, judged by JaCoCo, `lcov` and `profman`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use dexlathe_tests::{Run, Tool, compile_java, dexlathe, fixture, need};
use serde_json::{Value, json};

use crate::support::Traced;

/// Whether each line ran, by file and number.
type Lines = BTreeMap<(String, usize), bool>;

fn work(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("coverage-{name}"))
}

/// The program, from D8 without optimisation.
static DEX: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| compile_java("coverage/program", &work("debug.dex"), &[]).map(|()| work("debug.dex")));

/// The same as class files.
static CLASSES: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let sources = ["Main.java", "stock/Shelf.java"].map(|name| fixture("coverage/program/shop").join(name));
    let mut javac = Tool::find("javac")?.command();
    javac.args(["--release", "8", "-g"]).option("-d", work("classes")).args(sources).succeeds();
    Some(work("classes"))
});

fn lines(lcov: &str) -> Lines {
    let (mut file, mut lines) = ("", Lines::new());
    for record in lcov.lines() {
        file = record.strip_prefix("SF:").unwrap_or(file);
        if let Some((line, count)) = record.strip_prefix("DA:").and_then(|rest| rest.split_once(',')) {
            lines.insert((file.to_owned(), line.parse().unwrap()), count != "0");
        }
    }
    lines
}

fn report(folder: &Path, options: &[&str]) -> Command {
    let mut command = dexlathe();
    command.arg("report").arg(folder).args(options);
    command
}

/// Runs `shop.Main` with coverage.
fn covered(program: &Path, options: &[&str]) -> (Traced, Lines) {
    let traced = Traced::new(program, [&["--coverage"], options].concat());
    assert!(traced.dalvikvm().arg("shop.Main").succeeds().ends_with("caught, empty, twice, 2, 1]\n"));
    let lines = lines(&report(traced.folder.path(), &["--format", "lcov"]).succeeds());
    (traced, lines)
}

fn source_line((file, line): &(String, usize)) -> String {
    let text = fs::read_to_string(fixture("coverage/program").join(file)).unwrap();
    text.lines().nth(line - 1).unwrap().trim().to_owned()
}

/// Each line on which the two differ, with what each says of it.
fn differences(left: &Lines, right: &Lines) -> Vec<(String, Option<bool>, Option<bool>)> {
    let all: Lines = left.clone().into_iter().chain(right.clone()).collect();
    let sides = all.keys().map(|line| (source_line(line), left.get(line).copied(), right.get(line).copied()));
    sides.filter(|(_, left, right)| left != right).collect()
}

#[test]
fn lines_agree_with_jacoco() {
    let (dex, classes, java) = (need!(DEX.as_ref()), need!(CLASSES.as_ref()), need!(Tool::find("java")));
    let jars = ["org.jacoco.core", "asm-all"].map(|name| format!("/usr/share/java/{name}.jar"));
    need!(dexlathe_tests::existing(&jars[0]));
    let judge = fixture("coverage/judge/Judge.java");
    let theirs = lines(&java.command().option("-cp", jars.join(":")).args([&judge, classes]).succeeds());
    assert!(theirs.len() > 90);

    let (traced, ours) = covered(dex, &["--exclude", "shop.Steps"]);
    // The manual explains each.
    let (ran, missed, no_code) = (Some(true), Some(false), None);
    let expected = [
        ("}", ran, no_code),
        ("fail(n);", ran, missed),
        ("SEEN.add(\"\" + first(new int[n - 1]));", ran, missed),
        ("int first = numbers[0];", ran, missed),
        ("return first + 1;", ran, missed),
    ];
    assert_eq!(differences(&ours, &theirs), expected.map(|(line, ours, theirs)| (line.into(), ours, theirs)));

    let file = traced.folder.path().join("coverage.info");
    report(traced.folder.path(), &[]).option("-o", &file).succeeds();
    let summary = need!(Tool::find("lcov")).command().option("--summary", &file).ends_with(0);
    let summary = String::from_utf8_lossy(&[summary.stdout, summary.stderr].concat()).into_owned();
    let totals = &traced.report().0["coverage"];
    for (key, word) in [("lines", "lines"), ("methods", "functions")] {
        assert!(
            summary.contains(&format!("({} of {} {word})", totals[key]["ran"], totals[key]["total"])),
            "{summary}"
        );
    }
    assert_eq!(
        report(traced.folder.path(), &["--format", "never-ran"]).succeeds(),
        "shop.Main.<init>()\nshop.Main.lambda$main$1(int)\nshop.Main.unused()\nshop.stock.Shelf$Order\n"
    );
}

#[test]
fn an_r8_build_has_the_lines_of_the_source() {
    let (dex, classes) = (need!(DEX.as_ref()), need!(CLASSES.as_ref()));
    let (jar, mapping) = (work("r8.jar"), work("mapping.txt"));
    let files = ["shop", "shop/stock"].iter().flat_map(|folder| fs::read_dir(classes.join(folder)).unwrap());
    let mut r8 = Tool::art("r8").unwrap().command();
    r8.args(["--release", "--min-api", "26"]).option("--pg-conf", fixture("coverage/keep.pro"));
    r8.option("--pg-map-output", &mapping).option("--output", &jar);
    r8.args(files.map(|entry| entry.unwrap().path()).filter(|path| path.is_file())).succeeds();
    let text = fs::read_to_string(&mapping).unwrap();
    assert!(text.contains("shop.stock.Shelf.describe(int)"), "it must be inlined: {text}");

    // R8 keeps a line only for what can throw, so it has fewer.
    let (plain, mapping) = (covered(dex, &[]).1, mapping.to_str().unwrap());
    let (traced, shrunk) = covered(&jar, &["--mapping", mapping]);
    assert!(shrunk.len() > 40, "{shrunk:?}");
    let mut wrong = differences(&shrunk, &plain);
    wrong.retain(|(_, shrunk, _)| shrunk.is_some());
    // Of these it has kept only a part that did not run: a division in `loop`, and the `throw` after `finally`.
    assert_eq!(wrong, ["loop(one + 2);", "}"].map(|line| (line.into(), Some(false), Some(true))));
    let never_ran = report(traced.folder.path(), &["--format", "never-ran"]).succeeds();
    assert!(!never_ran.contains("loop"), "{never_ran}");

    let (_, inlined) = covered(&jar, &["--mapping", mapping, "--include", "shop.stock.**"]);
    assert!(inlined.keys().all(|(file, _)| file == "shop/stock/Shelf.java"), "{inlined:?}");
    assert_eq!([13, 15].map(|line| inlined[&("shop/stock/Shelf.java".to_owned(), line)]), [false, true]);
}

/// The methods of `shop.Steps` that ran.
fn steps(folder: &Path, options: &[&str]) -> Vec<String> {
    let json = report(folder, options).args(["--include", "shop.Steps", "--format", "json"]).json();
    let methods = json["coverage"]["packages"][0]["members"][0]["members"].as_array().unwrap().iter();
    let name = |method: &Value| method["name"].as_str().unwrap().split(['.', '(']).nth(2).unwrap().to_owned();
    methods.filter(|method| method["ran"] == true).map(name).collect()
}

#[test]
fn it_survives_a_kill_is_split_by_span_and_merges_over_runs() {
    let dex = need!(DEX.as_ref());
    let traced = Traced::new(dex, ["--coverage"]);
    let folder = traced.folder.path();
    let mut child = traced.dalvikvm().args(["shop.Steps", "hang"]).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "waiting");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(steps(folder, &[]), ["always", "before", "during", "hang", "main"]);
    assert_eq!(steps(folder, &["--span", "startup"]), ["always", "during", "main"]);

    traced.compile();
    traced.dalvikvm().arg("shop.Steps").succeeds();
    assert_eq!(steps(folder, &[]), ["after", "always", "before", "during", "hang", "main"]);
    let json = traced.report().0;
    assert_eq!([&json["methods"], &json["allocations"], &json["damage"], &json["notes"]], [&json!([]); 4]);

    let rules = folder.join("baseline-prof.txt");
    report(folder, &["--span", "startup"]).option("-o", &rules).succeeds();
    let methods = ["always()V", "during([JLjava/lang/String;)[I", "main([Ljava/lang/String;)V"];
    let expected = methods.map(|method| format!("HSPLshop/Steps;->{method}\n")).concat();
    assert_eq!(fs::read_to_string(&rules).unwrap(), format!("Lshop/Steps;\n{expected}"));
    let profman = |options: [String; 2]| {
        let mut command = Tool::art("profman").unwrap().command();
        command
            .args(options)
            .arg(format!("--apk={}", dex.display()))
            .arg("--dex-location=classes.dex")
            .succeeds()
    };
    let binary = folder.join("baseline.prof");
    let (rules, binary) = (rules.display(), binary.display());
    profman([format!("--create-profile-from={rules}"), format!("--reference-profile-file={binary}")]);
    let read_back = profman(["--dump-classes-and-methods".into(), format!("--profile-file={binary}")]);
    assert_eq!(read_back, format!("{expected}Lshop/Steps;\n"));
}

#[test]
fn it_combines_with_the_other_probes() {
    let dex = need!(DEX.as_ref());
    let (alone, expected) = covered(dex, &[]);
    let (traced, lines) = covered(dex, &["--all", "--allocs", "--calls"]);
    assert_eq!(lines, expected);
    assert_eq!(traced.report().figure("shop.Main.recover(int)", "calls"), 2);
    assert!(!traced.report().rows("allocations").is_empty());
    report(alone.folder.path(), &["--format", "lcov", "--thread", "main"]).is_refused(&["no thread"]);
    report(&fixture("reports/sample"), &["--format", "lcov"]).is_refused(&["instrument --coverage"]);
}

#[test]
fn code_that_is_first_reached_with_a_full_heap_runs_and_is_covered() {
    need!(compile_java("coverage/late", &work("late.dex"), &[]));
    let traced = Traced::new(&work("late.dex"), ["--coverage", "--include", "Late.twice"]);
    assert_eq!(traced.dalvikvm().args(["-Xmx16m", "Late"]).succeeds(), "42\n");
    assert_eq!(traced.report().0["coverage"]["methods"], json!({"ran": 1, "total": 1}));
}

#[test]
fn the_stored_sample_opens_whole() {
    insta::assert_snapshot!(report(&fixture("coverage/sample"), &["--top", "4"]).succeeds());
}
