//! A generated class that gives the names that hooks take.
//!
//! Woven code passes a number. Loading a string there could run out of memory where the method could not before.

use std::ops::Range;

use dexlathe_dex::build::{ClassBuilder, CodeBuilder, Var};
use dexlathe_dex::code::Operand;
use dexlathe_dex::{self as dex, Kind, MethodId, Opcode};

use super::bridge::FLAGS;

/// It keeps each method short enough for ART to compile.
const NAMES_PER_METHOD: usize = 512;

/// Adds a method that gives each of `names` for its position. There must be one at least.
pub(super) fn add_lookup(class: &mut ClassBuilder<'_, '_>, names: &[&str]) -> dex::Result<MethodId> {
    let signature = |suffix: &dyn std::fmt::Display| format!("get{suffix}(I)Ljava/lang/String;");
    let parts = names.chunks(NAMES_PER_METHOD).enumerate().map(|(part, chunk)| {
        class.method(FLAGS, &signature(&part), |code| {
            let (first, bound, name) =
                (part * NAMES_PER_METHOD, code.variable(Kind::Int), code.variable(Kind::Reference));
            bisect(code, bound, first..first + chunk.len(), 1, &|code, position| {
                let text = code.pools.add_string(names[position]);
                code.op(Opcode::ConstString, &[name], text);
                code.return_value(name);
            });
        })
    });
    let parts: Vec<MethodId> = parts.collect::<dex::Result<_>>()?;
    class.method(FLAGS, &signature(&""), |code| {
        let (position, bound, name) =
            (code.parameter(0), code.variable(Kind::Int), code.variable(Kind::Reference));
        bisect(code, bound, 0..parts.len(), NAMES_PER_METHOD, &|code, part| {
            code.invoke(Opcode::InvokeStatic, parts[part], &[position]);
            code.op(Opcode::MoveResultObject, &[name], Operand::None);
            code.return_value(name);
        });
    })
}

/// Branches to the case that the first parameter, divided by `step`, comes to.
fn bisect(
    code: &mut CodeBuilder<'_, '_>,
    bound: Var,
    cases: Range<usize>,
    step: usize,
    case: &dyn Fn(&mut CodeBuilder<'_, '_>, usize),
) {
    if cases.len() == 1 {
        return case(code, cases.start);
    }
    let (middle, position, upper) = (cases.start.midpoint(cases.end), code.parameter(0), code.mark());
    code.op(Opcode::Const, &[bound], Operand::Literal((middle * step) as i64));
    code.branch(Opcode::IfGe, &[position, bound], upper);
    bisect(code, bound, cases.start..middle, step, case);
    code.place(upper);
    bisect(code, bound, middle..cases.end, step, case);
}
