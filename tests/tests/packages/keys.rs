//! Every kind of key and password source, judged by apksigner.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use dexlathe_apk::App;
use dexlathe_tests::{Run, Tool, corpus, fixture, need};
use rayon::prelude::*;

use crate::support::{Judges, Scratch, demo, payload, sign, signer};

const PASSWORD: &str = "open-sesame";
const PASS: &str = "pass:open-sesame";

/// Adds a key to a keystore. `options` are split at spaces.
fn add_key(keytool: &Tool, keystore: &Path, alias: &str, options: &str) {
    let mut command = keytool.command();
    command.args([
        "-J-XX:TieredStopAtLevel=1",
        "-genkeypair",
        "-dname",
        "CN=Test,O=Example",
        "-alias",
        alias,
    ]);
    command.option("-keystore", keystore).args(["-storepass", PASSWORD, "-keypass", PASSWORD]);
    command.args(options.split(' ')).succeeds();
}

fn signer_of(apk: &Path) -> String {
    App::open(apk).unwrap().main_part().signatures().unwrap().certificates.remove(0).sha256
}

fn verify_all_schemes(judges: &Judges, apk: &Path) -> String {
    let verdict =
        judges.verify(apk, &["--v4-signature-file", apk.with_added_extension("idsig").to_str().unwrap()]);
    for scheme in 1..=4 {
        let start = format!("Verified using v{scheme} scheme");
        assert!(verdict.lines().any(|line| line.starts_with(&start) && line.ends_with("true")), "{verdict}");
    }
    verdict
}

#[test]
fn every_scheme_verifies_with_every_kind_of_key() {
    let (judges, keytool) = (need!(Judges::find()), need!(Tool::find("keytool")));
    let kinds = [
        "-keyalg RSA -keysize 2048 -storetype JKS",
        "-keyalg RSA -keysize 1024 -storetype PKCS12 -J-Dkeystore.pkcs12.legacy",
        "-keyalg RSA -keysize 3072 -storetype PKCS12",
        "-keyalg EC -groupname secp256r1 -storetype JKS",
        "-keyalg EC -groupname secp384r1 -storetype PKCS12",
        "-keyalg EC -groupname secp521r1 -storetype PKCS12",
        "-keyalg DSA -keysize 1024 -storetype JKS",
        "-keyalg DSA -keysize 2048 -storetype PKCS12",
    ];
    kinds.par_iter().for_each(|kind| {
        let scratch = Scratch::new();
        let (keystore, output) = (scratch.path("keystore"), scratch.path("out.apk"));
        add_key(&keytool, &keystore, "key", kind);
        sign(&demo(), &output)
            .option("--ks", &keystore)
            .args(["--ks-pass", PASS, "--v4-signing-enabled"])
            .succeeds();
        assert!(verify_all_schemes(&judges, &output).contains("CN=Test, O=Example"), "{kind}");

        let wrong =
            sign(&demo(), &output).option("--ks", &keystore).args(["--ks-pass", "pass:hunter2"]).ends_with(2);
        let message = String::from_utf8(wrong.stderr).unwrap();
        assert!(message.contains("password is wrong") && !message.contains("hunter2"), "{kind}: {message}");
    });
}

#[test]
fn keys_that_android_does_not_accept_are_refused() {
    let (keytool, corpus, scratch) = (need!(Tool::find("keytool")), need!(corpus()), Scratch::new());
    let keystore = scratch.path("keystore");
    add_key(&keytool, &keystore, "edwards", "-keyalg Ed25519");
    add_key(&keytool, &keystore, "curve", "-keyalg EC");
    for (app, alias, words) in
        [(demo(), "edwards", "kind of key"), (corpus.join("jamendo.apk"), "curve", "minSdk is 4")]
    {
        let mut command = sign(&app, &scratch.path("out.apk"));
        command
            .option("--ks", &keystore)
            .args(["--ks-pass", PASS, "--ks-key-alias", alias])
            .is_refused(&[words]);
    }
}

#[test]
fn aliases_and_password_sources() {
    let (keytool, scratch) = (need!(Tool::find("keytool")), Scratch::new());
    let (keystore, output) = (scratch.path("two.jks"), scratch.path("out.apk"));
    add_key(&keytool, &keystore, "first", "-keyalg EC -storetype JKS");
    add_key(&keytool, &keystore, "second", "-keyalg EC -storetype JKS -keypass its-own");
    let with = |options: &[&str]| -> Command {
        let mut command = sign(&demo(), &output);
        command.option("--ks", &keystore).args(options).env("STORE_PASSWORD", PASSWORD);
        command
    };
    with(&["--ks-pass", PASS]).is_refused(&["first", "second", "--ks-key-alias"]);
    with(&["--ks-pass", PASS, "--ks-key-alias", "third"]).is_refused(&["third", "first"]);
    with(&["--ks-pass", PASS, "--ks-key-alias", "second", "--key-pass", "pass:no"])
        .is_refused(&["key's password is wrong"]);
    with(&["--ks-pass", "env:UNSET_PASSWORD"]).is_refused(&["UNSET_PASSWORD"]);
    with(&[]).is_refused(&["--ks-pass", "a password is needed"]);
    let bare = with(&["--ks-pass", PASSWORD]).ends_with(2);
    assert!(!String::from_utf8(bare.stderr).unwrap().contains(PASSWORD));
    assert!(!output.exists());

    with(&["--ks-pass", "env:STORE_PASSWORD", "--ks-key-alias", "FIRST"]).succeeds();
    let first = signer_of(&output);
    let lines = scratch.file("passwords", format!("\u{feff}{PASSWORD}\r\nits-own\r\n"));
    let from_file = format!("file:{}", lines.display());
    with(&["--ks-pass", &from_file, "--key-pass", &from_file, "--ks-key-alias", "second"]).succeeds();
    assert_ne!(signer_of(&output), first);
    let typed = fs::File::open(scratch.file("typed", format!("{PASSWORD}\r\nits-own\n"))).unwrap();
    with(&["--ks-key-alias", "second"]).stdin(typed).succeeds();
}

#[test]
fn pkcs8_keys_in_pem_and_der() {
    let (judges, openssl, scratch) = (need!(Judges::find()), need!(Tool::find("openssl")), Scratch::new());
    let run = |line: &str| openssl.command().current_dir(scratch.path("")).args(line.split(' ')).succeeds();
    run("req -x509 -newkey rsa:2048 -nodes -subj /CN=Test -keyout key.pem -out cert.pem");
    run(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=Test -keyout ec.pem -out ec-cert.pem",
    );
    run("pkcs8 -topk8 -in key.pem -outform DER -nocrypt -out key.pk8");
    run(&format!("pkcs8 -topk8 -in key.pem -passout {PASS} -out locked.pem"));
    run("x509 -in cert.pem -outform DER -out cert.der");
    let as_notepad_saves = fs::read_to_string(scratch.path("cert.pem")).unwrap().replace('\n', "\r\n");
    scratch.file("notepad.pem", format!("\u{feff}{as_notepad_saves}\r\n"));

    let output = scratch.path("out.apk");
    let with = |key: &str, cert: &str| {
        let mut command = sign(&demo(), &output);
        command.option("--key", scratch.path(key)).option("--cert", scratch.path(cert));
        command
    };
    with("ec.pem", "ec-cert.pem").succeeds();
    judges.verify(&output, &[]);
    with("key.pk8", "cert.der").succeeds();
    judges.verify(&output, &[]);
    let from_der = fs::read(&output).unwrap();
    with("locked.pem", "notepad.pem").args(["--key-pass", PASS]).succeeds();
    assert!(fs::read(&output).unwrap() == from_der);

    with("locked.pem", "cert.pem")
        .args(["--key-pass", "pass:no"])
        .is_refused(&["locked.pem", "password is wrong"]);
    with("key.pem", "ec-cert.pem").is_refused(&["not that of the private key"]);
    with("cert.pem", "cert.pem").is_refused(&["cert.pem", "no private key"]);
}

fn sign_at_home(home: &Path, output: &Path) -> Command {
    let mut command = sign(&demo(), output);
    command.env("HOME", home).env_remove("XDG_CONFIG_HOME");
    command
}

#[test]
fn racing_runs_make_one_private_default_key() {
    let scratch = Scratch::new();
    let outputs: [PathBuf; 3] = ["a", "b", "c"].map(|name| scratch.path(name));
    let runs = outputs
        .each_ref()
        .map(|output| sign_at_home(&scratch.path("home"), output).stderr(Stdio::null()).spawn());
    assert!(runs.into_iter().all(|run| run.unwrap().wait().unwrap().success()));
    assert!(outputs.iter().all(|output| signer_of(output) == signer_of(&outputs[0])));

    let made: Vec<_> =
        fs::read_dir(scratch.path("home/.config/dexlathe")).unwrap().map(Result::unwrap).collect();
    assert_eq!(made.len(), 1);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&made[0].metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn the_debug_key_goes_before_a_key_that_an_earlier_release_made() {
    let (judges, keytool, scratch) = (need!(Judges::find()), need!(Tool::find("keytool")), Scratch::new());
    let (home, output, sample) =
        (scratch.path("home"), scratch.path("out.apk"), fixture("packages/default-key.p12"));
    scratch.file("home/.config/dexlathe/signing.p12", fs::read(&sample).unwrap());
    sign_at_home(&home, &output).succeeds();
    let listing =
        keytool.command().args(["-list", "-storepass", "android"]).option("-keystore", sample).succeeds();
    assert!(listing.replace(':', "").to_lowercase().contains(signer(&judges.verify(&output, &[]))));

    let debug = scratch.file("home/.android/debug.keystore", "damaged");
    sign_at_home(&home, &output).is_refused(&["debug.keystore", "--ks"]);
    fs::remove_file(&debug).unwrap();
    add_key(&keytool, &debug, "androiddebugkey", "-keyalg RSA -storepass android -keypass android");
    sign_at_home(&home, &output).succeeds();
    assert!(judges.verify(&output, &[]).contains("CN=Test"));
}

#[test]
fn v4_covers_a_tree_of_several_levels_and_a_stale_one_goes() {
    let (judges, corpus, scratch) = (need!(Judges::find()), need!(corpus()), Scratch::new());
    let output = scratch.path("out.apk");
    sign(&corpus.join("a2dp-volume.apk"), &output).args(["--v4-signing-enabled", "true"]).succeeds();
    verify_all_schemes(&judges, &output);
    sign(&demo(), &output).succeeds();
    assert!(!scratch.path("out.apk.idsig").exists());
}

#[test]
fn schemes_can_be_chosen() {
    let (judges, scratch) = (need!(Judges::find()), Scratch::new());
    let output = scratch.path("out.apk");
    for (off, left) in [("--v2-signing-enabled", "[V1, V3]"), ("--v3-signing-enabled", "[V1, V2]")] {
        sign(&demo(), &output).args([off, "false"]).succeeds();
        judges.verify(&output, &[]);
        assert_eq!(
            format!("{:?}", App::open(&output).unwrap().main_part().signatures().unwrap().schemes),
            left
        );
    }
    let v1_alone = ["--v2-signing-enabled=false", "--v3-signing-enabled=false"];
    sign(&demo(), &output).args(v1_alone).is_refused(&["targets API level 34"]);

    let unsigned = scratch.path("unsigned.apk");
    sign(&output, &unsigned).arg("--no-sign").succeeds();
    judges.check_alignment(&unsigned);
    assert_eq!(crate::support::unzip(&unsigned), payload(&demo()));
    assert_eq!(App::open(&unsigned).unwrap().main_part().signatures().unwrap().schemes, []);
}
