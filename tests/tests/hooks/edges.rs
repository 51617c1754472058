//! Each kind of hook in frames around 16 and 256 registers, with wide arguments.

use std::fs;

use dexlathe_smali_lite::assemble;
use dexlathe_tests::{Run, Tool, fixture, need};

use crate::support::{assert_prints, programs};
use crate::traced::Traced;

/// Each class should print `expected`.
#[track_caller]
fn check(rules: &str, expected: &str) {
    let (programs, folder) = (need!(programs()), tempfile::tempdir().unwrap());
    let frames: Vec<String> = (9..=18).chain(240..=260).chain([1000]).map(|size| size.to_string()).collect();
    let template = fs::read_to_string(fixture("hooks/Edge.smali")).unwrap();
    let source: String = frames.iter().map(|frame| template.replace("FRAME", frame)).collect();
    let input = folder.path().join("edges.dex");
    fs::write(&input, assemble(&source).unwrap().write().unwrap()).unwrap();
    let classes: Vec<String> = frames.iter().map(|frame| format!("edge.Edge{frame}")).collect();
    let arguments: Vec<&str> = ["edges"].into_iter().chain(classes.iter().map(String::as_str)).collect();
    assert_prints(programs, &input, rules, &arguments, &expected.repeat(frames.len()));
}

#[test]
fn before_after_and_redirect() {
    let rules = "[[hook]]
        methods = ['*.add', '*.echo']
        after_returning = 'hooks.Spy.changed(result)'
        [[hook]]
        methods = 'edge.**'
        exclude = '*.make'
        before = 'hooks.Spy.enter(name, this, args)'
        after_returning = 'hooks.Spy.leave(name, args, result)'
        after_throwing = 'hooks.Spy.fail(name, this, args, exception)'
        [[hook]]
        calls = 'Math.max'
        redirect = 'hooks.Spy.max'
        [[hook]]
        calls = 'new java.lang.Thread(String)'
        redirect = 'hooks.Spy.thread()'";
    let expected = "
        enter <init> edge [1099511627776, 2]
        leave <init> [1099511627776, 2] null
        enter add null [2199023255552, 3, 0.5]
        leave add [2199023255552, 3, 0.5] 2199023255555
        -2199023255555
        enter echo edge [text, 4]
        leave echo [text, 4] text
        text!
        max 4398046511104 6
        made
        enter fail edge [8796093022208, 5]
        fail fail edge [8796093022208, 5] edge
        java.lang.IllegalStateException: edge, locked: false";
    check(rules, expected);
}

/// More names than one method of their table holds.
#[test]
fn each_of_many_methods_gets_its_own_name() {
    let (programs, folder) = (need!(programs()), tempfile::tempdir().unwrap());
    let method = |number| {
        let call = if number < 1100 {
            format!("invoke-static {{p0}}, Lapp/Main;->m{}([Ljava/lang/String;)V", number + 1)
        } else {
            String::new()
        };
        format!(
            ".method public static m{number}([Ljava/lang/String;)V\n.locals 0\n{call}\nreturn-void\n.end method\n"
        )
    };
    let main = method(0).replace("m0(", "main(");
    let source = format!(
        ".class public Lapp/Main;\n.super Ljava/lang/Object;\n{main}{}",
        (1..=1100).map(method).collect::<String>()
    );
    let input = folder.path().join("many.dex");
    fs::write(&input, assemble(&source).unwrap().write().unwrap()).unwrap();
    let expected: String =
        (1..=1100).map(|number| format!("app.Main.m{number}(java.lang.String[])\n")).collect();
    let rules = "[[hook]]\nmethods = '**'\nexclude = '*.main'\nbefore = 'hooks.Spy.failed(name)'";
    assert_prints(programs, &input, rules, &[], &expected);
}

#[test]
fn replace() {
    let rules = "[[hook]]
        methods = ['*.add', '*.echo', '*.fail']
        after_returning = 'hooks.Spy.changed(result)'
        [[hook]]
        methods = ['*.<init>', '*.add', '*.fail']
        replace = 'hooks.Spy.instead(name, this, args)'
        [[hook]]
        methods = '*.echo'
        replace = 'hooks.Spy.otherText'";
    let expected = "
        <init> [1099511627776, 2] locked: false
        add [2199023255552, 3, 0.5] locked: false
        -17179869184
        other, locked: false!
        own
        fail [8796093022208, 5] locked: true
        -17179869184";
    check(rules, expected);
}

#[test]
fn a_redirected_call_can_take_and_give_a_class_that_is_not_public() {
    need!(Tool::art("dalvikvm"));
    let folder = tempfile::tempdir().unwrap();
    let (source, input) =
        (fs::read_to_string(fixture("hooks/hidden/App.smali")).unwrap(), folder.path().join("app.dex"));
    fs::write(&input, assemble(&source).unwrap().write().unwrap()).unwrap();
    let traced = Traced::new(&input, ["--hooks", fixture("hooks/hidden/hooks.toml").to_str().unwrap()]);
    assert_eq!(traced.dalvikvm().arg("app.Main").succeeds(), "secret\n");
}
