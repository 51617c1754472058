//! The library's examples, a pass that goes wrong, and the builder in large frames.

use std::fs;
use std::process::Command;

use dexlathe_dex::build::ClassBuilder;
use dexlathe_dex::code::Operand;
use dexlathe_dex::edit::{Argument, Call};
use dexlathe_dex::{self as dex, Access, Dex, MethodId, Opcode, Version};
use dexlathe_instrument::pass::{File, Method, Pass};
use dexlathe_instrument::{Job, Options, Result};
use dexlathe_tests::{Run, Tool, need};

use crate::support::{lines, programs, scenario};
use crate::traced::{dalvikvm, findings};

fn example(name: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_examples-runner"));
    command.env("EXAMPLE", name);
    command
}

#[test]
fn the_examples_do_what_they_say() {
    let (programs, folder) = (need!(programs()), tempfile::tempdir().unwrap());
    let (app, out) = (programs.join("app.dex"), folder.path().join("out.jar"));

    let counted = example("count_calls").arg(&app).arg("Landroid/util/Log;").succeeds();
    let expected = "
        2 Landroid/util/Log;->d(Ljava/lang/String;Ljava/lang/String;)I
        1 Landroid/util/Log;->d(Ljava/lang/String;Ljava/lang/String;Ljava/lang/Throwable;)I
        1 Landroid/util/Log;->i(Ljava/lang/String;Ljava/lang/String;)I";
    assert_eq!(lines(&counted), lines(expected));

    let countdown = folder.path().join("countdown.dex");
    example("generate_class").arg(&countdown).succeeds();
    assert_eq!(dalvikvm(&countdown).arg("Countdown").succeeds(), "3\n2\n1\nlift-off\n");

    assert_eq!(example("strip_logging").args([&app, &out]).succeeds(), "changed 2 methods\n");
    assert_eq!(scenario(programs, &out).arg("calls").succeeds(), "0\nI/tag: kept\nown\njob\njob runs\n");

    let expected = scenario(programs, &app).arg("account").succeeds();
    example("entry_call").args([&app, &out]).succeeds();
    assert_eq!(scenario(programs, &out).arg("account").succeeds(), expected);

    example("timer").args([&app, &out]).succeeds();
    let timed = scenario(programs, &out).arg("account").ends_with(0);
    assert_eq!(timed.stdout, expected.as_bytes());
    let nanoseconds = |method: &str| -> u64 {
        let times = String::from_utf8_lossy(&timed.stderr);
        times
            .lines()
            .find_map(|line| line.strip_prefix(method)?.strip_prefix(" took ")?.strip_suffix(" ns"))
            .unwrap()
            .parse()
            .unwrap()
    };
    assert!(nanoseconds("app.Account.deposit(long)") < nanoseconds("app.Main.main(java.lang.String[])"));
}

/// Calls a method of `this` on entry, which a constructor may not.
struct Careless;

impl Pass for Careless {
    type Prepared = MethodId;

    fn prepare(&self, file: &mut File) -> Result<MethodId> {
        Ok(file.pools().parse_method("Lapp/Main;->say(Ljava/lang/Object;)V")?)
    }

    fn method(&self, &say: &MethodId, method: &mut Method) -> dex::Result<()> {
        if method.name().class == "app.Account" && matches!(method.name().name, "<init>" | "deposit") {
            let editor = method.editor()?;
            editor.on_entry(Call::new(say, [editor.this().unwrap_or(Argument::Null)]));
        }
        Ok(())
    }
}

#[test]
fn a_method_that_a_pass_would_break_keeps_its_body_and_the_rest_get_probes_too() {
    let (programs, folder) = (need!(programs()), tempfile::tempdir().unwrap());
    let out = folder.path().join("out.jar");
    let options = Options { all: true, ..Options::default() };
    let summary = Job::new(&programs.join("app.dex"), &out).with(Careless).run(&options).unwrap();
    let [skipped] = &summary.skipped[..] else { panic!("{summary:?}") };
    assert_eq!(skipped.method, "app.Account.<init>(long)");
    assert!(skipped.reason.starts_with("it would no longer verify: "), "{skipped:?}");
    assert_eq!(summary.methods.instrumented, summary.methods.total - 1);
    assert!(scenario(programs, &out).arg("account").succeeds().starts_with("Account(5)\n8589934597\n"));
}

#[test]
fn built_code_runs_in_a_frame_of_any_size() {
    need!(Tool::art("dalvikvm"));
    let (mut dex, folder) = (Dex::new(Version::V035), tempfile::tempdir().unwrap());
    let (mut class, public_static) =
        (ClassBuilder::new(&mut dex.pools, "LBuilt;"), Access::PUBLIC | Access::STATIC);
    let total = class.field(Access::PRIVATE, "total:J").unwrap();
    let new = class.method(Access::PUBLIC, "<init>()V", |code| {
        let this = code.this();
        code.invoke(Opcode::InvokeDirect, "Ljava/lang/Object;-><init>()V", &[this]);
    });
    let new = new.unwrap();
    // Each gives a * b / c, or -1 for a division by zero.
    let methods = [0, 3, 10, 240, 250, 300].map(|padding| {
        let method = class.method(public_static, &format!("scale{padding}(JJJ)Ljava/lang/Object;"), |code| {
            (0..padding).for_each(|value| _ = code.int(value));
            let ([a, b, c], object) = ([0, 1, 2].map(|at| code.parameter(at)), code.new_object(new, &[]));
            let (product, start) = (code.compute(Opcode::MulLong, &[a, b], Operand::None), code.here());
            let quotient = code.compute(Opcode::DivLong, &[product, c], Operand::None);
            let (end, done) = (code.here(), code.mark());
            code.goto(done);
            code.catch(start, end, Some("Ljava/lang/ArithmeticException;"));
            let failed = code.long(-1);
            code.assign(quotient, failed);
            code.place(done);
            code.put(Some(object), total, quotient);
            let stored = code.get(Some(object), total);
            let boxed = code.to_object(stored, "J");
            code.return_value(boxed);
        });
        method.unwrap()
    });
    let main = class.method(public_static, "main([Ljava/lang/String;)V", |code| {
        for (method, divisor) in methods.into_iter().flat_map(|method| [(method, 4), (method, 0)]) {
            let [c, b, a] = [divisor, 6, 1 << 40].map(|value| code.long(value));
            let (result, out) = (
                code.call(Opcode::InvokeStatic, method, &[a, b, c]),
                code.get(None, "Ljava/lang/System;->out:Ljava/io/PrintStream;"),
            );
            code.invoke(
                Opcode::InvokeVirtual,
                "Ljava/io/PrintStream;->println(Ljava/lang/Object;)V",
                &[out, result],
            );
        }
    });
    main.unwrap();
    let mistake =
        class.method(public_static, "wrong()V", |code| code.invoke(Opcode::InvokeStatic, "Math.max", &[]));
    assert!(mistake.unwrap_err().to_string().starts_with("LBuilt;->wrong()V: `Math.max` is not a method"));
    dex.classes.push(class.finish());

    let path = folder.path().join("built.dex");
    fs::write(&path, dex.write().unwrap()).unwrap();
    assert_eq!(findings(&path), Default::default());
    assert_eq!(dalvikvm(&path).arg("Built").succeeds(), "1649267441664\n-1\n".repeat(methods.len()));
}
