//! Laying out a body's instructions, and encoding them.

use super::body::Hole;
use crate::code::{Body, Instruction, Label, Operand, Payload, Pc};
use crate::format::payload_ident;
use crate::{Error, Flow, Format, Opcode, Reference, Result, StringId};

/// The size of an `if` that is out of reach: its opposite, which skips a `goto/32`.
const FAR_BRANCH_UNITS: u32 = 5;

/// Each instruction is written as this many bytes, which the next ones overwrite in part.
const WINDOW: usize = size_of::<u128>();

/// Where each instruction goes.
pub(super) struct Layout {
    /// The start of each instruction, and then the end of the code.
    pub pcs: Vec<Pc>,
    sizes: Vec<u32>,
    /// The most registers that a call passes.
    pub outs: u16,
}

impl Layout {
    /// Sizes only grow, so the search for branch widths ends.
    pub fn new(body: &Body, is_far: impl Fn(StringId) -> bool) -> Self {
        let (mut outs, mut branches) = (0, Vec::with_capacity(body.instructions.len()));
        let size = |(at, instruction): (Label, &Instruction)| {
            let opcode = instruction.opcode;
            outs = outs.max(instruction.registers.len() as u16 * u16::from(opcode.is_invoke()));
            branches.extend(instruction.target().map(|target| (at, opcode.flow(), target)));
            match instruction.operand {
                Operand::Payload(index) => body.payloads[index as usize].units() as u32,
                Operand::Reference(Reference::String(id)) if is_far(id) => Format::F31c.units() as u32,
                _ => opcode.format().units() as u32,
            }
        };
        let sizes: Vec<u32> = body.labelled().map(size).collect();
        let mut layout = Self { pcs: Vec::with_capacity(sizes.len() + 1), sizes, outs };
        loop {
            layout.place(body);
            if !layout.widen(&branches) {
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
    fn widen(&mut self, branches: &[(Label, Flow, Label)]) -> bool {
        let mut grew = false;
        for &(at, flow, target) in branches {
            // Only `goto/32` may branch to itself (`CheckBranchTarget` in ART's method_verifier.cc).
            let needed = match (flow, self.distance(at, target)) {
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

    /// Encodes the instructions, and notes the `holes` that it leaves for their indices.
    pub fn encode(&self, body: &Body, holes: &mut Vec<Hole>) -> Result<Vec<u8>> {
        let size = 2 * self.pcs[body.instructions.len()].0 as usize;
        // With room for the debug info that follows.
        let mut bytes = Vec::with_capacity(size + WINDOW + 2 * body.lines().len());
        bytes.resize(size + WINDOW, 0);
        let mut switches = Vec::new();
        for (at, instruction) in body.labelled() {
            let mut start = 2 * self.pcs[at.index()].0;
            let (mut opcode, size) = (instruction.opcode, self.sizes[at.index()]);
            let mut value = match instruction.operand {
                Operand::None => 0,
                Operand::Payload(_) => continue,
                Operand::Literal(value) => Instruction::literal_bits(opcode, value)
                    .ok_or_else(|| Error::new(format_args!("{value} does not fit {}", opcode.mnemonic())))?,
                Operand::Target(target) => {
                    switches.extend((opcode.format() == Format::F31t).then_some((at, target)));
                    self.distance(at, target).into()
                }
                _ if opcode.pool().is_none() => {
                    return Err(Error::new(format_args!("{} takes no index", opcode.mnemonic())));
                }
                Operand::Reference(reference) => {
                    holes.push(Hole { at: start + 2, reference });
                    0
                }
                Operand::Polymorphic(method, proto) => {
                    holes.push(Hole { at: start + 2, reference: method.into() });
                    holes.extend((size > 3).then_some(Hole { at: start + 6, reference: proto.into() }));
                    0
                }
            };
            if !instruction.registers_fit(0) {
                return Err(Error::new(format_args!("a register is too high for {}", opcode.mnemonic())));
            }
            if size as usize != opcode.format().units() {
                if let Some(opposite) = opcode.negated() {
                    put(&mut bytes[start as usize..], opposite, instruction, FAR_BRANCH_UNITS.into());
                    (start, opcode, value) = (start + 4, Opcode::Goto32, value - 2);
                } else if opcode.flow() == Flow::Goto {
                    opcode = if size == 2 { Opcode::Goto16 } else { Opcode::Goto32 };
                } else {
                    opcode = Opcode::ConstStringJumbo;
                }
            }
            put(&mut bytes[start as usize..], opcode, instruction, value);
        }
        bytes.truncate(size);
        let code = bytes.as_chunks_mut().0;
        switches.into_iter().try_for_each(|(user, place)| self.encode_payload(body, user, place, code))?;
        self.encode_arrays(body, code);
        Ok(bytes)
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
}

/// Packs the registers of `instruction`, and `value` as its literal or offset. It clears the rest of a [`WINDOW`].
#[inline]
fn put(out: &mut [u8], opcode: Opcode, instruction: &Instruction, value: i64) {
    let fields = opcode.format().fields();
    let first = opcode as u64 | fields.count.put(instruction.registers.len() as u16);
    let word = (0..5).fold(first, |word, at| word | fields.registers[at].put(instruction.register(at).0));
    out[..WINDOW].copy_from_slice(&(u128::from(word) | fields.put_value(value)).to_le_bytes());
}
