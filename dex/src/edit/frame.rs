//! Where the fresh registers go, and the instructions that a call then takes.
//!
//! Neither layout needs liveness or types, so neither can misjudge them:
//!
//! ```text
//! below:  | locals | scratch | original registers, renumbered, ending in the arguments |
//! above:  | original registers | locals | scratch | constants | arguments as they arrive |
//! ```
//!
//! *Below* costs no instruction, and is used whenever each renumbered register still fits its instruction.
//! Pairs and ranges stay together, and the arguments stay on top.
//!
//! *Above* leaves every original instruction as it is, and copies the arguments to their old registers on
//! entry. The register that `this` arrives in is never written, which old verifiers and debuggers need.
//! Past register 255 only `move/16` and range calls can reach the fresh ones. Constants are then loaded once,
//! on entry, through `v0`, which holds nothing yet.

use smallvec::SmallVec;

use super::{Argument, Call, Editor};
use crate::code::{DebugEvent, DebugInfo, Instruction, Label, Operand, Reg, Registers};
use crate::{Access, Error, Kind, Opcode, Result, TypeId};

/// The first register that `const`, `move-result` and `throw` cannot name.
const BYTE_LIMIT: u16 = 256;
/// The first register that a call cannot list.
const NIBBLE_LIMIT: u16 = 16;

pub(super) struct Frame {
    /// The new frame's size.
    pub registers: u16,
    /// What is added to each original register.
    pub shift: u16,
    first_local: u16,
    scratch: std::ops::Range<u16>,
    /// The values of the registers after the scratch ones, in ascending order.
    constants: Vec<i32>,
    /// In the layout *above*: each argument's kind and type (none for `this`), old register and new one.
    arguments: Vec<(Kind, Option<TypeId>, Reg, Reg)>,
}

impl Frame {
    pub fn new(editor: &Editor<'_>) -> Result<Self> {
        Self::below(editor).map_or_else(|| Self::above(editor), Ok)
    }

    /// How many scratch registers the calls need, at `need` each. A handler may need one more, for the
    /// exception.
    fn scratch_width(editor: &Editor<'_>, need: impl Fn(&Call) -> usize) -> usize {
        let exception = usize::from(!editor.handler_can_reuse_a_local());
        let in_handler =
            editor.on_throw.iter().flat_map(|(_, calls)| calls).map(|call| need(call) + exception);
        editor.calls().map(&need).chain(in_handler).max().unwrap_or(0)
    }

    fn below(editor: &Editor<'_>) -> Option<Self> {
        let scratch_width = Self::scratch_width(editor, |call| call.constants().count());
        let shift = editor.local_width.checked_add(scratch_width.try_into().ok()?)?;
        let frame = Self {
            registers: editor.body.registers.checked_add(shift)?,
            shift,
            first_local: 0,
            scratch: editor.local_width..shift,
            constants: Vec::new(),
            arguments: Vec::new(),
        };
        let fits = shift <= NIBBLE_LIMIT
            && editor.calls().all(|call| frame.listed(call, false).is_some())
            && editor.body.instructions.iter().all(|instruction| instruction.registers_fit(shift));
        fits.then_some(frame)
    }

    fn above(editor: &Editor<'_>) -> Result<Self> {
        let Editor { body, pools, .. } = editor;
        let scratch_start = usize::from(body.registers) + usize::from(editor.local_width);
        let scratch_end = scratch_start + Self::scratch_width(editor, Call::width);
        let mut constants = Vec::new();
        if scratch_end > BYTE_LIMIT.into() {
            constants.extend(editor.calls().flat_map(Call::constants));
            constants.sort_unstable();
            constants.dedup();
        }
        let registers = u16::try_from(scratch_end + constants.len() + usize::from(body.ins));
        let registers = registers.map_err(|_| Error::new("the frame would pass 65535 registers"))?;

        // Such a register would name a fresh one, and code that ART had refused would run.
        if body
            .instructions
            .iter()
            .flat_map(|instruction| instruction.registers.iter())
            .any(|reg| reg.0 >= body.registers)
        {
            return Err(Error::new("an instruction names a register outside the frame"));
        }
        let proto = pools[editor.method].proto;
        let has_this = !editor.access.contains(Access::STATIC);
        if pools.parameter_width(proto) + usize::from(has_this) != body.ins.into() {
            return Err(Error::new("the argument registers do not match the parameters"));
        }
        let parameters =
            pools[proto].parameters.iter().map(|&ty| (pools.kind(ty).unwrap_or(Kind::Int), Some(ty)));
        let mut from_top = body.ins;
        let arguments =
            has_this.then_some((Kind::Reference, None)).into_iter().chain(parameters).map(|(kind, ty)| {
                let (old, new) = (Reg(body.registers - from_top), Reg(registers - from_top));
                from_top -= kind.width();
                (kind, ty, old, new)
            });
        Ok(Self {
            registers,
            shift: 0,
            first_local: body.registers,
            scratch: scratch_start as u16..scratch_end as u16,
            constants,
            arguments: arguments.collect(),
        })
    }

    /// Where the added handler keeps the exception. It never returns to the original code, so `v0` is free.
    pub fn exception(&self, editor: &Editor<'_>) -> Reg {
        let fresh = if editor.handler_can_reuse_a_local() { self.first_local } else { self.scratch.end - 1 };
        Reg(if fresh < BYTE_LIMIT { fresh } else { 0 })
    }

    /// The register that holds an argument already.
    fn home(&self, argument: Argument, on_entry: bool) -> Option<Reg> {
        match argument {
            Argument::Int(value) => {
                self.constants.binary_search(&value).ok().map(|at| Reg(self.scratch.end + at as u16))
            }
            Argument::Local(local) => Some(Reg(self.first_local + local.offset)),
            Argument::Register(old, _) => {
                let arrived = self.arguments.iter().find(|argument| on_entry && argument.2 == old);
                Some(arrived.map_or(Reg(old.0.saturating_add(self.shift)), |argument| argument.3))
            }
        }
    }

    /// The registers of a call, with its constants in the scratch ones, if one list can name them all.
    fn listed(&self, call: &Call, on_entry: bool) -> Option<SmallVec<Reg, 5>> {
        let mut scratch = self.scratch.clone().map(Reg);
        let mut list = SmallVec::new();
        for &argument in &call.arguments {
            let first = self.home(argument, on_entry).or_else(|| scratch.next())?;
            list.extend((0..argument.kind().width()).map(|half| Reg(first.0.saturating_add(half))));
        }
        (list.len() <= 5 && list.iter().all(|register| register.0 < NIBBLE_LIMIT)).then_some(list)
    }

    /// Appends the instructions of a call.
    pub fn call(&self, call: &Call, on_entry: bool, out: &mut Vec<Instruction>) -> Result<()> {
        let width =
            u8::try_from(call.width()).map_err(|_| Error::new("a call has over 255 argument registers"))?;
        let invoke =
            |opcode, registers| Instruction { opcode, registers, operand: Operand::from(call.method) };
        if let Some(list) = self.listed(call, on_entry) {
            out.extend(
                call.constants()
                    .zip(self.scratch.clone())
                    .map(|(value, to)| Instruction::constant(Reg(to), value)),
            );
            out.push(invoke(Opcode::InvokeStatic, Registers::list(&list)));
        } else if let [only] = call.arguments[..]
            && let Some(home) = self.home(only, on_entry)
        {
            out.push(invoke(Opcode::InvokeStaticRange, Registers::range(home, width)));
        } else {
            let mut to = Reg(self.scratch.start);
            for &argument in &call.arguments {
                out.extend(match (self.home(argument, on_entry), argument) {
                    (Some(home), _) => Some(Instruction::copy(argument.kind(), to, home)),
                    (None, Argument::Int(value)) => Some(Instruction::constant(to, value)),
                    (None, _) => None,
                });
                to.0 += argument.kind().width();
            }
            out.push(invoke(Opcode::InvokeStaticRange, Registers::range(Reg(self.scratch.start), width)));
        }

        let Some(local) = call.result else { return Ok(()) };
        let to = Reg(self.first_local + local.offset);
        if to.0 < BYTE_LIMIT {
            out.push(Instruction::take_result(local.kind, to));
        } else if on_entry {
            out.extend([
                Instruction::take_result(local.kind, Reg(0)),
                Instruction::copy(local.kind, to, Reg(0)),
            ]);
        } else {
            return Err(Error::new(
                "in a frame of over 255 registers, only a call on entry can keep its result",
            ));
        }
        Ok(())
    }

    /// Appends all that comes before the first original instruction.
    pub fn prologue(&self, calls: &[Call], out: &mut Vec<Instruction>) -> Result<()> {
        for (&value, to) in self.constants.iter().zip(self.scratch.end..) {
            out.extend([Instruction::constant(Reg(0), value), Instruction::copy(Kind::Int, Reg(to), Reg(0))]);
        }
        calls.iter().try_for_each(|call| self.call(call, true, out))?;
        out.extend(self.arguments.iter().map(|&(kind, _, old, new)| Instruction::copy(kind, old, new)));
        Ok(())
    }

    /// Tells debuggers where the variables live now. The original code starts at `start`.
    pub fn move_locals(&self, debug: &mut DebugInfo, start: Label) {
        for register in debug.events.iter_mut().filter_map(|(_, event)| event.register_mut()) {
            register.0 = register.0.saturating_add(self.shift);
        }
        // A parameter's name stands for the register that it arrives in, so it passes to the copy.
        let parameters =
            self.arguments.iter().filter(|(_, ty, ..)| ty.is_some()).zip(&mut debug.parameter_names);
        let copies = parameters.filter_map(|(&(_, ty, register, _), name)| {
            Some((start, DebugEvent::StartLocal { register, name: Some(name.take()?), ty, signature: None }))
        });
        debug.events.splice(0..0, copies);
    }
}

impl Editor<'_> {
    fn handler_can_reuse_a_local(&self) -> bool {
        let uses_local = |call: &Call| {
            call.result.is_some()
                || call.arguments.iter().any(|argument| matches!(argument, Argument::Local(_)))
        };
        self.local_width > 0 && !self.on_throw.iter().flat_map(|(_, calls)| calls).any(uses_local)
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        let on_throw = self.on_throw.iter().flat_map(|(_, calls)| calls);
        let before = self.before.iter().map(|(_, call)| call);
        self.on_entry.iter().chain(before).chain(&self.on_return).chain(&self.on_catch).chain(on_throw)
    }
}
