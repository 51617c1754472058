//! Hooks and the log on a real program from R8, by real names.

use std::fs;
use std::path::Path;

use dexlathe_tests::{Run, corpus, dexlathe, fixture, need};

use crate::log::steady;
use crate::support::programs;
use crate::traced::{Traced, findings};

#[test]
fn each_kind_of_hook_and_the_log_work_on_baksmali() {
    let (corpus, programs) = (need!(corpus()), need!(programs()));
    let (mapping, rules) = (corpus.join("r8-baksmali.mapping.txt"), fixture("hooks/baksmali/hooks.toml"));
    let (mapping, rules) = (mapping.to_str().unwrap(), rules.to_str().unwrap());
    let options = ["--mapping", mapping, "--hooks", rules, "--log", "ClassDefinition.writeTo"];
    let traced = Traced::new(&corpus.join("r8-baksmali.apk"), options);
    assert_eq!(traced.summary["skipped"], serde_json::json!([]));
    assert_eq!(findings(&traced.path), Default::default());
    let disassemble = |input: &Path| {
        let mut run = traced.dalvikvm();
        run.args(["org.jf.baksmali.Main", "d", "-j", "1"]).arg(input).option("-o", traced.folder.path());
        run.output().unwrap()
    };

    let output = disassemble(&programs.join("android.dex"));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "Landroid/util/Log;\nLog.smali\n", "{output:?}");
    let text = fs::read_to_string(traced.folder.path().join("android/util/Log.smali")).unwrap();
    assert!(text.contains(".super Ljava/lang/Thing;\n.source \"LOG.JAVA\"\n"), "{text}");
    let writer = "org.jf.baksmali.formatter.BaksmaliWriter";
    let method = format!("org.jf.baksmali.Adaptors.ClassDefinition.writeTo({writer})");
    let expected = [
        format!("[pool-1-thread-1] -> {method} with {writer}@"),
        format!("[pool-1-thread-1] <- {method} returned"),
    ];
    assert_eq!(steady(&output.stderr), expected);
    assert_eq!(traced.report().figure(&method, "calls"), 1);

    let failed = disassemble(Path::new(rules));
    assert_eq!(String::from_utf8_lossy(&failed.stdout), "org.jf.baksmali.Main.main(java.lang.String[])\n");
}

#[test]
fn the_output_does_not_depend_on_the_thread_count() {
    let (corpus, folder) = (need!(corpus()), tempfile::tempdir().unwrap());
    let [one, five] = ["1", "5"].map(|threads| {
        let (mut command, out) = (dexlathe(), folder.path().join(threads).with_extension("apk"));
        command.env("RAYON_NUM_THREADS", threads).args(["instrument", "--log", "org.**"]).option("-o", &out);
        command
            .arg(corpus.join("r8-baksmali.apk"))
            .option("--hooks", fixture("hooks/no-op/hooks.toml"))
            .succeeds();
        fs::read(out).unwrap()
    });
    assert!(one == five);
}
