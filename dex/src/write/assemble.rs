//! Laying out a body's instructions, and encoding them.

use super::Numbering;
use crate::code::{Body, Instruction, Label, Operand, Payload, Pc};
use crate::format::payload_ident;
use crate::{Error, Flow, Format, Opcode, Reference, Result};

/// The size of an `if` that is out of reach: its opposite, which skips a `goto/32`.
const FAR_BRANCH_UNITS: u32 = 5;

/// Where each instruction goes.
pub(super) struct Layout {
    /// The start of each instruction, and then the end of the code.
    pub pcs: Vec<Pc>,
    sizes: Vec<u32>,
}

impl Layout {
    /// Sizes only grow, so the search for branch widths ends.
    pub fn new(body: &Body, numbering: &Numbering) -> Self {
        let size = |instruction: &Instruction| match instruction.operand {
            Operand::Payload(index) => body.payloads[index as usize].units(),
            Operand::Reference(Reference::String(id)) if numbering.of(id) > 0xffff => Format::F31c.units(),
            _ => instruction.opcode.format().units(),
        };
        let sizes: Vec<u32> = body.instructions.iter().map(|instruction| size(instruction) as u32).collect();
        let mut layout = Self { pcs: Vec::with_capacity(sizes.len() + 1), sizes };
        loop {
            layout.place(body);
            if !layout.widen(body) {
                return layout;
            }
        }
    }

    fn place(&mut self, body: &Body) {
        let mut next = 0;
        self.pcs.clear();
        self.pcs.extend(body.instructions.iter().zip(&self.sizes).map(|(instruction, size)| {
            let pc = next + (next & u32::from(instruction.is_payload()));
            next = pc + size;
            Pc(pc)
        }));
        self.pcs.push(Pc(next));
    }

    fn distance(&self, from: Label, to: Label) -> i32 {
        self.pcs[to.index()].0.wrapping_sub(self.pcs[from.index()].0) as i32
    }

    /// Whether any branch had to grow.
    fn widen(&mut self, body: &Body) -> bool {
        let mut grew = false;
        for (at, instruction) in body.labelled() {
            let Some(target) = instruction.target() else { continue };
            // Only `goto/32` may branch to itself (`CheckBranchTarget` in ART's method_verifier.cc).
            let needed = match (instruction.opcode.flow(), self.distance(at, target)) {
                (Flow::Goto, 0 | ..-0x8000 | 0x8000..) => 3,
                (Flow::Goto, ..-0x80 | 0x80..) => 2,
                (Flow::Branch, 0 | ..-0x8000 | 0x8000..) => FAR_BRANCH_UNITS,
                _ => continue,
            };
            grew |= needed > self.sizes[at.index()];
            self.sizes[at.index()] = needed.max(self.sizes[at.index()]);
        }
        grew
    }

    /// Encodes the instructions into `code`, which is zeroed and as long as the layout.
    pub fn encode(&self, body: &Body, numbering: &Numbering, code: &mut [[u8; 2]]) -> Result<()> {
        for (at, instruction) in body.labelled() {
            let mut units = Units(&mut code[self.pcs[at.index()].0 as usize..]);
            let (mut opcode, size) = (instruction.opcode, self.sizes[at.index()]);
            let mut value = match instruction.operand {
                Operand::None => 0,
                Operand::Payload(_) => continue,
                Operand::Literal(value) => Instruction::literal_bits(opcode, value)
                    .ok_or_else(|| Error::new(format_args!("{value} does not fit {}", opcode.mnemonic())))?,
                Operand::Target(target) => {
                    if opcode.format() == Format::F31t {
                        self.encode_payload(body, at, target, code)?;
                        units = Units(&mut code[self.pcs[at.index()].0 as usize..]);
                    }
                    self.distance(at, target).into()
                }
                Operand::Reference(reference) => numbering.of(reference).into(),
                Operand::Polymorphic(method, proto) => {
                    (numbering.of(method) | numbering.of(proto) << 16).into()
                }
            };
            if !instruction.registers_fit(0) {
                return Err(Error::new(format_args!("a register is too high for {}", opcode.mnemonic())));
            }
            if size as usize != opcode.format().units() {
                if let Some(opposite) = opcode.negated() {
                    units.instruction(opposite, instruction, FAR_BRANCH_UNITS.into());
                    (units, opcode, value) = (Units(&mut units.0[2..]), Opcode::Goto32, value - 2);
                } else if opcode.flow() == Flow::Goto {
                    opcode = if size == 2 { Opcode::Goto16 } else { Opcode::Goto32 };
                } else {
                    opcode = Opcode::ConstStringJumbo;
                }
            }
            units.instruction(opcode, instruction, value);
        }
        self.encode_arrays(body, code);
        Ok(())
    }

    /// Encodes the payload at `place` if it is that of a switch, since its targets count from its `user`.
    fn encode_payload(&self, body: &Body, user: Label, place: Label, code: &mut [[u8; 2]]) -> Result<()> {
        let (ident, keys, targets) = match body.payload_at(place) {
            Some(Payload::PackedSwitch { first_key, targets }) => {
                (payload_ident::PACKED_SWITCH, std::slice::from_ref(first_key), targets)
            }
            Some(Payload::SparseSwitch { keys, targets }) => {
                (payload_ident::SPARSE_SWITCH, &keys[..], targets)
            }
            _ => return Ok(()),
        };
        let count = u16::try_from(targets.len()).map_err(|_| Error::new("a switch has over 65535 cases"))?;
        let mut units = Units(&mut code[self.pcs[place.index()].0 as usize..]);
        if units.0[0] != [0, 0] {
            return Err(Error::new("two switches share a payload"));
        }
        units.set([ident, count]);
        let words = keys.iter().copied().chain(targets.iter().map(|&target| self.distance(user, target)));
        for (place, word) in units.0[2..].as_flattened_mut().as_chunks_mut().0.iter_mut().zip(words) {
            *place = word.to_le_bytes();
        }
        Ok(())
    }

    fn encode_arrays(&self, body: &Body, code: &mut [[u8; 2]]) {
        if body.payloads.is_empty() {
            return;
        }
        for (at, _) in body.labelled() {
            let Some(Payload::Array { width, data }) = body.payload_at(at) else { continue };
            let mut units = Units(&mut code[self.pcs[at.index()].0 as usize..]);
            let count = data.len().checked_div((*width).into()).unwrap_or(0);
            units.set([payload_ident::ARRAY_DATA, *width, count as u16, (count >> 16) as u16]);
            units.0[4..].as_flattened_mut()[..data.len()].copy_from_slice(data);
        }
    }
}

/// The code from one instruction on.
struct Units<'c>(&'c mut [[u8; 2]]);

impl Units<'_> {
    #[inline]
    fn set<const N: usize>(&mut self, units: [u16; N]) {
        self.0[..N].copy_from_slice(&units.map(u16::to_le_bytes));
    }

    /// Packs the registers of `instruction`, and `value` as its literal, offset or index.
    #[inline]
    fn instruction(&mut self, opcode: Opcode, instruction: &Instruction, value: i64) {
        use Format::*;
        let register = |position| instruction.register(position).0;
        let first = |high: u16| opcode as u16 | high << 8;
        let part = |index: u32| (value >> (16 * index)) as u16;
        let (count, pair) = (instruction.registers.len() as u16, register(0) | register(1) << 4);
        let nibbles = || pair | register(2) << 8 | register(3) << 12;
        match opcode.format() {
            F10x => self.set([first(0)]),
            F12x => self.set([first(pair)]),
            F11n => self.set([first(register(0) | part(0) << 4)]),
            F11x => self.set([first(register(0))]),
            F10t => self.set([first(part(0))]),
            F20t => self.set([first(0), part(0)]),
            F22x => self.set([first(register(0)), register(1)]),
            F21t | F21s | F21h | F21c => self.set([first(register(0)), part(0)]),
            F23x => self.set([first(register(0)), register(1) | register(2) << 8]),
            F22b => self.set([first(register(0)), register(1) | part(0) << 8]),
            F22t | F22s | F22c => self.set([first(pair), part(0)]),
            F30t => self.set([first(0), part(0), part(1)]),
            F32x => self.set([first(0), register(0), register(1)]),
            F31i | F31t | F31c => self.set([first(register(0)), part(0), part(1)]),
            F35c => self.set([first(count << 4 | register(4)), part(0), nibbles()]),
            F3rc => self.set([first(count), part(0), register(0)]),
            F45cc => self.set([first(count << 4 | register(4)), part(0), nibbles(), part(1)]),
            F4rcc => self.set([first(count), part(0), register(0), part(1)]),
            F51l => self.set([first(register(0)), part(0), part(1), part(2), part(3)]),
        }
    }
}
