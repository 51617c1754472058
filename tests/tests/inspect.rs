//! `dexlathe inspect`, judged by aapt2, apksigner, dexdump and javap.

use std::collections::BTreeSet;
use std::fs;

use dexlathe_tests::{Run, Tool, corpus, dexlathe, fixture, need};

#[test]
fn an_app_is_described_as_the_sdk_describes_it() {
    let app = need!(corpus()).join("hackernews.apk");
    let summary = dexlathe().args(["inspect", "--json"]).arg(&app).json();
    let says = |text: &str, words: String| assert!(text.contains(&words), "{words} is not in {text:.2000}");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();

    let badging = need!(Tool::find("aapt2")).command().args(["dump", "badging"]).arg(&app).succeeds();
    says(&badging, format!("name='{}' versionCode='{}'", text(&summary["package"]), summary["version_code"]));
    says(
        &badging,
        format!("dkVersion:'{}'\ntargetSdkVersion:'{}'", summary["min_sdk"], summary["target_sdk"]),
    );
    summary["abis"].as_array().unwrap().iter().for_each(|abi| says(&badging, format!("'{}'", text(abi))));

    let signers =
        need!(Tool::find("apksigner")).command().args(["verify", "--print-certs"]).arg(&app).succeeds();
    says(&signers, format!("SHA-256 digest: {}", text(&summary["signers"][0]["sha256"])));

    let (dex, header) =
        (&summary["dex"][0], need!(Tool::find("dexdump")).command().arg("-f").arg(&app).succeeds());
    says(&header, format!("checksum            : {}\n", text(&dex["checksum"])));
    says(&header, format!("method_ids_size     : {}\n", dex["ids"][4]["count"]));
    says(&header, format!("class_defs_size     : {}\n", dex["classes"]));
    let sections = dex["sections"].as_array().unwrap().iter();
    assert_eq!(sections.map(|section| section["size"].as_u64().unwrap()).sum::<u64>(), dex["size"]);
    assert!(text(&dex["compilers"][0]).starts_with("R8 "));
    says(&dexlathe().arg("inspect").arg(&app).succeeds(), text(&summary["package"]));
}

#[test]
fn a_class_is_declared_as_javap_declares_it() {
    let folder = tempfile::tempdir().unwrap();
    let [source, class, dex] =
        ["Shape.java", "Shape.class", "shape.dex"].map(|name| folder.path().join(name));
    let text = "public abstract class Shape extends Exception implements Runnable {
        static final int[][] GRID = new int[1][];
        private transient volatile long size;
        protected Shape(String name, int... sides) throws java.io.IOException {}
        public abstract double area();
        static synchronized void reset(byte[] bytes, char mark) {}
        private native Object peer();
    }";
    fs::write(&source, text).unwrap();
    need!(Tool::find("javac")).command().arg(&source).succeeds();
    need!(Tool::art("java2dex")).command().arg(&dex).arg(&source).succeeds();
    let theirs = need!(Tool::find("javap")).command().args(["-p", "-s"]).arg(class).succeeds();
    let ours = dexlathe().args(["inspect", "--class", "Shape"]).arg(&dex).succeeds();
    let lines =
        |text: &str| text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect::<BTreeSet<_>>();
    assert_eq!(lines(&ours), lines(&theirs));
}

#[test]
fn a_class_that_is_not_there_is_refused() {
    let mut command = dexlathe();
    command.args(["inspect", "--class", "com.example.Absent"]).arg(fixture("app/demo.apk"));
    command.is_refused(&["demo.apk", "no class matches com.example.Absent"]);
}
