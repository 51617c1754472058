//! What the `access$000` methods that javac generates do, for a comment at each call.

use dexlathe_dex::code::{Instruction, Operand};
use dexlathe_dex::{Access, Dex, Flow, Kind, MethodId, Opcode, Reference};
use foldhash::HashMap;

pub(super) struct Accessor {
    /// The comment, up to the member.
    pub description: &'static str,
    pub member: Reference,
}

/// The operators in the order of their opcodes. `float` and `double` have the first five.
const ASSIGNMENTS: [&str; 11] = [
    "+= operator for: ",
    "-= operator for: ",
    "*= operator for: ",
    "/= operator for: ",
    "%= operator for: ",
    "&= operator for: ",
    "|= operator for: ",
    "^= operator for: ",
    "<<= operator for: ",
    ">>= operator for: ",
    ">>>= operator for: ",
];

/// The part that an instruction can play in an accessor.
#[derive(Clone, Copy)]
enum Step {
    Get,
    Put,
    Invoke,
    TakeResult,
    Return,
    ReturnVoid,
    Convert,
    Constant(i64),
    AddConstant(i64),
    /// With its position in [`ASSIGNMENTS`].
    Arithmetic(usize, Kind),
    Other,
}

pub(super) fn find(dex: &Dex<'_>) -> HashMap<MethodId, Accessor> {
    let pools = &dex.pools;
    let methods = dex.classes.iter().flat_map(|class| &class.methods).filter(|method| {
        method.access.contains(Access::SYNTHETIC)
            && pools.string(pools[method.id].name).0.starts_with(b"access$")
    });
    let accessors = methods.filter_map(|method| {
        let code = &method.code.as_ref()?.body(pools).ok()?.instructions;
        Some((method.id, Accessor { description: describe(code)?, member: code[0].reference()? }))
    });
    accessors.collect()
}

fn describe(code: &[Instruction]) -> Option<&'static str> {
    use Step::*;
    let code = &code[..=code.iter().position(|instruction| instruction.opcode.flow() == Flow::Return)?];
    let increment = |by: f64| {
        let [.., put, result] = code else { return None };
        match (by, put.register(0) == result.register(0)) {
            (1.0, true) => Some("++operator for: "),
            (1.0, false) => Some("operator++ for: "),
            (-1.0, true) => Some("--operator for: "),
            (-1.0, false) => Some("operator-- for: "),
            _ => None,
        }
    };
    match code.iter().map(step).collect::<Vec<_>>()[..] {
        [Get, Return] => Some("getter for: "),
        [Put, Return] => Some("setter for: "),
        [Invoke, ReturnVoid] | [Invoke, TakeResult, Return] => Some("invokes: "),
        [Get, AddConstant(by), Put, Return] | [Get, AddConstant(by), Convert, Put, Return] => {
            increment(by as f64)
        }
        [Get, Constant(bits), Arithmetic(operator @ (0 | 1), kind), Put, Return] => {
            let by = match kind {
                Kind::Float => f32::from_bits(bits as u32).into(),
                Kind::Double => f64::from_bits(bits as u64),
                _ => bits as f64,
            };
            increment(if operator == 0 { by } else { -by })
        }
        [Get, Arithmetic(operator, _), ref after @ .., Put, Return]
        | [Get, Convert, Arithmetic(operator, _), ref after @ .., Put, Return] => {
            matches!(after, [] | [Convert] | [Convert, Convert]).then_some(ASSIGNMENTS[operator])
        }
        _ => None,
    }
}

fn step(instruction: &Instruction) -> Step {
    use Opcode::*;
    let opcode = instruction.opcode;
    let is_in = |first, last| (first..=last).contains(&opcode);
    match (opcode, instruction.operand) {
        (ReturnVoid, _) => Step::ReturnVoid,
        (Return | ReturnWide | ReturnObject, _) => Step::Return,
        (MoveResult | MoveResultWide | MoveResultObject, _) => Step::TakeResult,
        (AddIntLit8 | AddIntLit16, Operand::Literal(value)) => Step::AddConstant(value),
        (_, Operand::Literal(value)) if is_in(Const4, ConstWideHigh16) => Step::Constant(value),
        _ if is_in(Iget, IgetShort) || is_in(Sget, SgetShort) => Step::Get,
        _ if is_in(Iput, SputShort) => Step::Put,
        _ if is_in(InvokeVirtual, InvokeInterfaceRange) => Step::Invoke,
        _ if is_in(IntToLong, IntToShort) => Step::Convert,
        _ if is_in(AddInt, RemDouble2addr) => {
            let position = usize::from(opcode as u8 - AddInt as u8) % 32;
            let operator = if position < 22 { position % 11 } else { (position - 22) % 5 };
            Step::Arithmetic(operator, opcode.registers()[0].kind)
        }
        _ => Step::Other,
    }
}
