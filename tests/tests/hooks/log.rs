//! `--log`.

use dexlathe_tests::{Run, dexlathe, fixture, need};

use crate::support::{NO_PROBES, lines, programs, scenario};
use crate::traced::{Traced, dalvikvm};

/// The log's lines, without what changes from run to run: durations and identity hashes.
pub fn steady(log: &[u8]) -> Vec<String> {
    let line = |line: &str| {
        let (line, duration) =
            line.strip_suffix(" ms").and_then(|it| it.rsplit_once(" in ")).unwrap_or((line, ""));
        assert_eq!(duration.parse::<f64>().is_ok(), line.contains("<- "), "{line}");
        let pieces = line.split('@').enumerate();
        let pieces =
            pieces.map(|(at, piece)| piece.trim_start_matches(|it: char| at > 0 && it.is_ascii_hexdigit()));
        pieces.collect::<Vec<_>>().join("@")
    };
    String::from_utf8_lossy(log).lines().filter_map(|it| it.strip_prefix("dexlathe: ")).map(line).collect()
}

#[test]
fn each_call_has_two_lines_and_no_method_of_the_app_runs_for_them() {
    let programs = need!(programs());
    let traced = Traced::new(&programs.join("app.dex"), ["--log", "Main.take", "--log", "app.Account"]);
    let output = scenario(programs, &traced.path).arg("values").ends_with(0);
    assert_eq!(output.stdout, b"done\n");
    let take =
        "app.Main.take(java.lang.String,char,app.Main$Colour,java.lang.Class,java.lang.Object,app.Main$Nosy)";
    let expected = format!(
        r#"[main] -> app.Account.<init>(long) with 1
        [main] <- app.Account.<init>(long) returned
        [main] -> {take} with "two\n\"lines\"", 'x', app.Main$Colour.RED, app.Account.class, app.Account@, app.Main$Nosy
        [main]   -> app.Main.take(java.lang.Object[]) with java.lang.Object[3]{{1.5, null, int[20]}}
        [main]   <- app.Main.take(java.lang.Object[]) returned
        [main] <- {take} threw app.Main$Nosy
        [worker] -> app.Main.take(java.lang.Object[]) with java.lang.Object[0]
        [worker] <- app.Main.take(java.lang.Object[]) returned"#
    );
    assert_eq!(steady(&output.stderr), lines(&expected));
    assert_eq!(traced.report().figure("app.Main.values(java.lang.String[])", "calls"), 1);

    let log = steady(&scenario(programs, &traced.path).arg("account").ends_with(0).stderr);
    for line in [
        "[main] <- app.Account.interest(long,double,int) returned 50.0",
        r#"[main] <- app.Account.withdraw(long) threw java.lang.IllegalStateException "empty""#,
    ] {
        assert!(log.iter().any(|logged| logged == line), "{log:#?}");
    }
}

#[test]
fn an_app_logs_to_logcat_where_there_is_one() {
    let programs = need!(programs());
    let traced = Traced::new(&fixture("app/demo.apk"), [&["--log", "Main.main"], &NO_PROBES[..]].concat());
    let with_log = std::env::join_paths([&traced.path, &programs.join("android.dex")]).unwrap();
    let printed = dalvikvm(with_log.as_ref()).arg("com.example.demo.Main").succeeds();
    assert!(printed.starts_with("I/dexlathe: [main] -> com.example.demo.Main.main("), "{printed}");
    assert_eq!(steady(&dalvikvm(&traced.path).arg("com.example.demo.Main").ends_with(0).stderr).len(), 2);

    // With no probes, the app gets no recorder.
    let archive = zip::ZipArchive::new(std::fs::File::open(&traced.path).unwrap()).unwrap();
    assert!(archive.index_for_name("lib/x86_64/libdexlathe.so").is_none());
    assert_eq!(
        std::fs::read_dir(&traced.folder).unwrap().flatten().filter(|it| it.path() != traced.path).count(),
        0
    );
    let mut again = dexlathe();
    again
        .args(["instrument", "--log", "Main", "--dry-run"])
        .arg(&traced.path)
        .is_refused(&["already has hooks"]);
}
