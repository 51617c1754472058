//! Where the fresh registers go.
//!
//! Neither layout needs liveness or types, so neither can misjudge them:
//!
//! ```text
//! below:  | locals | scratch | original registers, renumbered, ending in the arguments |
//! above:  | original registers | locals | scratch | constants | arguments as they arrive |
//! ```
//!
//! *Below* costs no instruction, and is used whenever each renumbered register still fits its instruction.
//! Pairs and ranges stay together, and the arguments stay on top. It does not do if a call needs an argument
//! whose register is written meanwhile.
//!
//! *Above* leaves every original instruction as it is, and copies the arguments to their old registers on
//! entry. The register that `this` arrives in is never written, which old verifiers and debuggers need.
//! Past register 255 only `move/16` and range calls can reach the fresh ones. Constants are then loaded once,
//! on entry, through `v0`, which holds nothing yet.

use super::call::{Constant, Keep};
use super::emit::Site;
use super::{Argument, Call, Editor, Local};
use crate::code::{DebugEvent, DebugInfo, Instruction, Label, Reg};
use crate::{Access, Error, Flow, Kind, Result, TypeId};

/// The first register that `const`, `move-result` and `throw` cannot name.
pub(super) const BYTE_LIMIT: u16 = 256;
/// The first register that a call cannot list.
pub(super) const NIBBLE_LIMIT: u16 = 16;
/// In the layout *above*, how many of the lowest registers added code may use on its way to a return.
const SPARE_AT_RETURN: u16 = 3;

pub(super) struct Frame {
    /// The new frame's size.
    pub registers: u16,
    /// What is added to each original register.
    pub shift: u16,
    first_local: u16,
    pub scratch: std::ops::Range<u16>,
    /// The values of the registers after the scratch ones, in ascending order.
    pub constants: Vec<Constant>,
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
        let in_handler = editor.on_throw.calls.iter().map(|call| need(call) + exception);
        editor.calls().map(&need).chain(in_handler).max().unwrap_or(0)
    }

    fn below(editor: &Editor<'_>) -> Option<Self> {
        let need =
            |call: &Call| call.constants().count().max(if call.keep == Keep::AsResult { 2 } else { 0 });
        let scratch_width = Self::scratch_width(editor, need);
        let shift = editor.local_width.checked_add(scratch_width.try_into().ok()?)?;
        let frame = Self {
            registers: editor.body.registers.checked_add(shift)?,
            shift,
            first_local: 0,
            scratch: editor.local_width..shift,
            constants: Vec::new(),
            arguments: Vec::new(),
        };
        if shift > NIBBLE_LIMIT || !editor.keeps_its_arguments() {
            return None;
        }
        let is_listed = |call: &Call| {
            let site = if call.arguments.contains(&Argument::Exception) {
                Site::Handler(frame.exception(editor))
            } else if call.arguments.iter().any(|argument| matches!(argument, Argument::Result(_))) {
                Site::Return(frame.shifted(editor.returned_registers().max().unwrap_or_default()))
            } else {
                Site::Body
            };
            frame.listed(call, site).is_some()
        };
        let fits = editor.calls().all(is_listed)
            && editor.body.instructions.iter().all(|instruction| instruction.registers_fit(shift));
        fits.then_some(frame)
    }

    fn above(editor: &Editor<'_>) -> Result<Self> {
        let Editor { body, pools, .. } = editor;
        let needs_spares = editor.changes_result() || !editor.shortcuts.is_empty();
        let first_local = body.registers.max(if needs_spares { SPARE_AT_RETURN } else { 0 });
        let scratch_start = usize::from(first_local) + usize::from(editor.local_width);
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
            first_local,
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

    pub fn local(&self, local: Local) -> Reg {
        Reg(self.first_local + local.offset)
    }

    /// Where an original register is now.
    pub fn shifted(&self, old: Reg) -> Reg {
        Reg(old.0.saturating_add(self.shift))
    }

    /// The register in which an argument arrives.
    pub fn arrival(&self, old: Reg) -> Reg {
        self.arguments
            .iter()
            .find(|argument| argument.2 == old)
            .map_or(self.shifted(old), |argument| argument.3)
    }

    /// Two registers that any instruction can name, and that are free just before `result` is returned.
    pub fn spare_at_return(&self, result: Reg) -> [Reg; 2] {
        let mut spare = if self.shift > 0 { self.scratch.clone() } else { 0..SPARE_AT_RETURN }.map(Reg);
        [(); 2].map(|()| spare.find(|&register| register != result).expect("both layouts leave room"))
    }

    /// Appends the first instructions of the method.
    pub fn load_constants(&self, out: &mut Vec<Instruction>) {
        for (&value, to) in self.constants.iter().zip(self.scratch.end..) {
            out.extend([value.load(Reg(0)), Instruction::copy(value.kind(), Reg(to), Reg(0))]);
        }
    }

    /// Appends the last instructions before the original ones.
    pub fn copy_arguments(&self, out: &mut Vec<Instruction>) {
        out.extend(self.arguments.iter().map(|&(kind, _, old, new)| Instruction::copy(kind, old, new)));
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
            call.keep != Keep::Nothing
                || call.arguments.iter().any(|argument| matches!(argument, Argument::Local(_)))
        };
        self.local_width > 0 && !self.on_throw.calls.iter().any(uses_local)
    }

    fn changes_result(&self) -> bool {
        self.on_return.calls.iter().any(|call| call.keep == Keep::AsResult)
    }

    fn returned_registers(&self) -> impl Iterator<Item = Reg> {
        let returns =
            self.body.instructions.iter().filter(|instruction| instruction.opcode.flow() == Flow::Return);
        returns.flat_map(|instruction| instruction.registers.iter())
    }

    /// Whether each argument that a later call takes stays in its register, and no changed result lands on one.
    fn keeps_its_arguments(&self) -> bool {
        let is_written =
            |register| self.body.instructions.iter().any(|instruction| instruction.writes(register));
        let is_lost = |argument: &Argument| {
            matches!(*argument, Argument::Parameter(first, kind)
                if (0..kind.width()).any(|half| is_written(Reg(first.0.saturating_add(half)))))
        };
        let reaches_arguments = |first: Reg| {
            let width = self.result().map_or(0, |result| result.kind().width());
            first.0.saturating_add(width) > self.first_argument().0
        };
        let is_overwritten = self.changes_result() && self.returned_registers().any(reaches_arguments);
        !is_overwritten && !self.later_calls().any(|call| call.arguments.iter().any(is_lost))
    }
}
