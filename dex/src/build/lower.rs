//! From variables and marks to registers and labels.
//!
//! ```text
//! | staging | variables | arguments of range calls | the method's arguments |
//! ```
//!
//! Each variable has a register of its own. One that is too high for an instruction is moved through the
//! staging registers, which a frame of up to 16 does without.

use super::code::{Caught, Step};
use super::{CodeBuilder, Var};
use crate::code::{Body, Handlers, Instruction, Label, Operand, Reg, Registers, Try};
use crate::{Error, Kind, Opcode, Result};

/// Room for three wide operands.
const STAGING: usize = 6;
/// The most registers that every instruction can name.
const SMALL_FRAME: usize = 16;
/// The most registers that a call can list.
const LONGEST_LIST: usize = 5;

struct Lowering<'l> {
    kinds: &'l [Kind],
    homes: Vec<Reg>,
    outgoing: Reg,
    out: Vec<Instruction>,
}

pub(super) fn lower(code: &CodeBuilder<'_, '_>) -> Result<Body> {
    let width = |kinds: &[Kind]| kinds.iter().map(|kind| usize::from(kind.width())).sum::<usize>();
    let (arguments, variables) = code.kinds.split_at(code.arguments);
    let call_widths = code.steps.iter().filter_map(|step| match step {
        Step::Op(opcode, passed, _) if takes_arguments(*opcode) => {
            Some(passed.iter().map(|var| usize::from(code.kinds[var.0].width())).sum::<usize>())
        }
        _ => None,
    });
    let widest = call_widths.max().unwrap_or(0);
    let small_outgoing = if widest > LONGEST_LIST { widest } else { 0 };
    let is_small = width(&code.kinds) + small_outgoing <= SMALL_FRAME;
    let (staging, outgoing) = if is_small { (0, small_outgoing) } else { (STAGING, widest) };
    let registers = u16::try_from(staging + width(&code.kinds) + outgoing)
        .map_err(|_| Error::new("the frame would pass 65535 registers"))?;
    if widest.max(width(arguments)) > u8::MAX.into() {
        return Err(Error::new("a method cannot take over 255 argument registers"));
    }

    let ins = width(arguments) as u16;
    let mut homes: Vec<Reg> = in_turn(Reg(registers - ins), arguments.iter().copied()).collect();
    homes.extend(in_turn(Reg(staging as u16), variables.iter().copied()));
    let outgoing = Reg(registers - ins - outgoing as u16);
    let mut lowering = Lowering { kinds: &code.kinds, homes, outgoing, out: Vec::new() };
    let mut labels = vec![None; code.marks];
    for step in &code.steps {
        match *step {
            Step::Place(mark) => labels[mark.0] = Some(Label(lowering.out.len() as u32)),
            Step::Assign(to, from) => lowering.copy(from, lowering.homes[to.0]),
            Step::Op(opcode, ref passed, operand) if takes_arguments(opcode) => {
                lowering.call(opcode, passed, operand)
            }
            Step::Op(opcode, ref operands, operand) => lowering.op(opcode, operands, operand),
        }
    }

    let labels: Option<Vec<Label>> = labels.into_iter().collect();
    let labels = labels.ok_or_else(|| Error::new("a mark is never placed"))?;
    let mut body = Body { registers, ins, instructions: lowering.out, ..Body::default() };
    for instruction in &mut body.instructions {
        if let Operand::Target(mark) = &mut instruction.operand {
            *mark = labels[mark.index()];
        }
    }
    add_tries(&mut body, &code.caught, &labels);
    Ok(body)
}

fn takes_arguments(opcode: Opcode) -> bool {
    opcode.format().is_list() || opcode.format().is_range()
}

/// The registers of values that lie one after the other from `first` on.
fn in_turn(first: Reg, kinds: impl Iterator<Item = Kind>) -> impl Iterator<Item = Reg> {
    kinds.scan(first.0, |next, kind| Some(Reg(std::mem::replace(next, *next + kind.width()))))
}

impl Lowering<'_> {
    fn copy(&mut self, from: Var, to: Reg) {
        self.out.push(Instruction::copy(self.kinds[from.0], to, self.homes[from.0]));
    }

    fn op(&mut self, opcode: Opcode, operands: &[Var], operand: Operand) {
        let (mut registers, mut afterwards) = ([Reg(0); 3], None);
        for (position, (&var, used)) in operands.iter().zip(opcode.registers()).enumerate() {
            let home = self.homes[var.0];
            registers[position] = home;
            if home.0 > opcode.format().max_register(position) {
                let staged = Reg(2 * position as u16);
                registers[position] = staged;
                if used.reads {
                    self.copy(var, staged);
                }
                if used.writes {
                    afterwards = Some(Instruction::copy(self.kinds[var.0], home, staged));
                }
            }
        }
        self.out.push(match (opcode, operand) {
            (Opcode::Const | Opcode::Const16, Operand::Literal(value)) => {
                Instruction::constant(registers[0], value as i32)
            }
            _ => Instruction::new(opcode, &registers[..operands.len()], operand),
        });
        self.out.extend(afterwards);
    }

    fn call(&mut self, opcode: Opcode, passed: &[Var], operand: Operand) {
        let halves = |var: &Var| (self.homes[var.0].0..).take(self.kinds[var.0].width().into()).map(Reg);
        let list: Vec<Reg> = passed.iter().flat_map(halves).collect();
        let fits =
            list.len() <= LONGEST_LIST && list.iter().all(|register| usize::from(register.0) < SMALL_FRAME);
        let named = |suffix| {
            Opcode::from_mnemonic(&format!("{}{suffix}", opcode.mnemonic().trim_end_matches("/range")))
        };
        let opcode = named(if fits { "" } else { "/range" }).expect("each call has both forms");
        let registers = if fits {
            Registers::list(&list)
        } else if list.array_windows().all(|[a, b]| a.0 + 1 == b.0) {
            Registers::range(list[0], list.len() as u8)
        } else {
            let places = in_turn(self.outgoing, passed.iter().map(|var| self.kinds[var.0]));
            places.collect::<Vec<_>>().into_iter().zip(passed).for_each(|(to, &var)| self.copy(var, to));
            Registers::range(self.outgoing, list.len() as u8)
        };
        self.out.push(Instruction { opcode, registers, operand });
    }
}

/// Flattens stretches that may nest into tries that do not overlap.
fn add_tries(body: &mut Body, caught: &[Caught], labels: &[Label]) {
    let stretch = |caught: &Caught| caught.stretch.map(|mark| labels[mark.0]);
    let mut bounds: Vec<Label> = caught.iter().flat_map(stretch).collect();
    bounds.sort_unstable();
    bounds.dedup();
    for &[start, end] in bounds.array_windows() {
        let mut list = Handlers::default();
        for caught in caught.iter().filter(|caught| stretch(caught)[0] <= start && end <= stretch(caught)[1])
        {
            let handler = labels[caught.handler.0];
            let Some(class) = caught.class else {
                list.catch_all = Some(handler);
                break;
            };
            list.typed.push((class, handler));
        }
        if list != Handlers::default() {
            body.tries.push(Try { start, end, handlers: body.handlers.len() });
            body.handlers.push(list);
        }
    }
}
