//! From stored code to a [`Body`].

use super::{Body, DebugInfo, Instruction, Label, Line, Operand, Payload, Pc, Reg, Registers, Try};
use crate::format::payload_ident;
use crate::read::{CodeItem, DebugEntry, DebugItem, RawInstruction};
use crate::{Error, Flow, Format, Opcode, Pools, Reference, Result, limits};

impl CodeItem<'_> {
    /// Takes the code apart. `pools` must be those of its file.
    ///
    /// It fails on an unused opcode, an index that names nothing, a label inside an instruction and the like.
    /// It does not check registers or types. Switches that share a payload each get a copy, at the end, and a
    /// switch payload that nothing uses becomes a `nop`.
    pub fn decode(&self, pools: &Pools<'_>) -> Result<Body> {
        // ART runs a method whose debug info is junk, and protectors rely on that.
        self.decode_with(pools, self.debug_info(pools).ok().flatten())
    }

    /// As [`decode`](Self::decode), but faster, for a reader that has no use for lines and local variables.
    pub fn decode_without_debug(&self, pools: &Pools<'_>) -> Result<Body> {
        self.decode_with(pools, None)
    }

    fn decode_with(&self, pools: &Pools<'_>, debug: Option<DebugItem<'_>>) -> Result<Body> {
        let mut decoder = Decoder::new(self, pools)?;
        decoder.instructions()?;
        decoder.tries()?;
        decoder.body.debug = debug.and_then(|item| decoder.debug_info(item).ok());
        decoder.switches()?;
        Ok(decoder.body)
    }
}

struct Decoder<'d> {
    code: &'d CodeItem<'d>,
    pools: &'d Pools<'d>,
    body: Body,
    /// For each pc, the first instruction at or after it.
    labels: Vec<Label>,
    /// Each switch instruction.
    switches: Vec<Label>,
}

impl<'d> Decoder<'d> {
    fn new(code: &'d CodeItem<'d>, pools: &'d Pools<'d>) -> Result<Self> {
        let header = code.header;
        let mut pcs = Vec::with_capacity(header.insns_size as usize + 1);
        let mut labels = vec![Label(0); header.insns_size as usize + 1];
        for raw in code.instructions() {
            pcs.push(raw.pc);
            labels[raw.pc.0 as usize + 1..][..raw.units.len()].fill(Label(pcs.len() as u32));
        }
        let instructions = Vec::with_capacity(pcs.len());
        pcs.push(Pc(header.insns_size));
        let body = Body {
            registers: header.registers_size,
            ins: header.ins_size,
            instructions,
            pcs,
            ..Body::default()
        };
        let decoder = Self { code, pools, body, labels, switches: Vec::new() };
        if header.ins_size > header.registers_size {
            return Err(decoder.error(Pc(0), "the frame is smaller than the arguments"));
        }
        Ok(decoder)
    }

    #[cold]
    fn error(&self, pc: Pc, message: impl std::fmt::Display) -> Error {
        Error::at(self.code.offset_of(pc), format_args!("pc {:#x}: {message}", pc.0))
    }

    /// The instruction that starts `offset` units from `pc`.
    #[inline]
    fn label(&self, pc: Pc, offset: i32) -> Result<Label> {
        let target = pc.0.checked_add_signed(offset).filter(|&target| target < self.code.header.insns_size);
        let label = target.map(|target| self.labels[target as usize]);
        label
            .filter(|label| Some(self.body.pcs[label.index()].0) == target)
            .ok_or_else(|| self.error(pc, format_args!("no instruction starts {offset} units from here")))
    }

    fn instructions(&mut self) -> Result<()> {
        for raw in self.code.instructions() {
            let Some(opcode) = raw.opcode else {
                let byte = raw.units[0][0];
                return Err(match Opcode::from_byte(byte) {
                    Some(_) => self.error(raw.pc, "the code ends inside an instruction"),
                    None => self.error(raw.pc, format_args!("opcode {byte:#04x} is unused")),
                });
            };
            if opcode.flow() == Flow::Switch {
                self.switches.push(Label(self.body.instructions.len() as u32));
            }
            let instruction = Instruction {
                opcode,
                registers: registers(opcode.format(), &raw)
                    .ok_or_else(|| self.error(raw.pc, "the arguments do not fit the instruction"))?,
                operand: self.operand(opcode, &raw)?,
            };
            self.body.instructions.push(instruction);
        }
        Ok(())
    }

    #[inline]
    fn operand(&mut self, opcode: Opcode, raw: &RawInstruction<'_>) -> Result<Operand> {
        if let Some(reference) = raw.reference() {
            self.check(raw.pc, reference)?;
            return Ok(match (reference, raw.polymorphic_proto()) {
                (Reference::Method(method), Some(proto)) => {
                    self.check(raw.pc, proto.into())?;
                    Operand::Polymorphic(method, proto)
                }
                _ => Operand::Reference(reference),
            });
        }
        if let Some(offset) = raw.branch_offset() {
            return self.label(raw.pc, offset).map(Operand::Target);
        }
        Ok(Operand::Literal(match opcode.format() {
            Format::F11n => (raw.unit(0) as i16 >> 12).into(),
            Format::F22b => (raw.unit(1) as i16 >> 8).into(),
            Format::F21s | Format::F22s => (raw.unit(1) as i16).into(),
            Format::F21h => i64::from(raw.unit(1) as i16) << Instruction::high_shift(opcode),
            Format::F31i => (raw.word(1) as i32).into(),
            Format::F51l => i64::from(raw.word(1)) | i64::from(raw.word(3)) << 32,
            _ if raw.unit(0) == payload_ident::ARRAY_DATA => {
                let (width, count) = (raw.unit(1), raw.word(2) as usize);
                let data = raw.units[4..].as_flattened()[..count * usize::from(width)].to_vec();
                return Ok(self.add_payload(Payload::Array { width, data }));
            }
            _ => return Ok(Operand::None),
        }))
    }

    #[inline]
    fn check(&self, pc: Pc, reference: Reference) -> Result<()> {
        if self.pools.stored.contains(reference) {
            return Ok(());
        }
        Err(self.error(pc, format_args!("{} {} does not exist", reference.kind().name(), reference.index())))
    }

    fn add_payload(&mut self, payload: Payload) -> Operand {
        self.body.payloads.push(payload);
        Operand::Payload(self.body.payloads.len() as u32 - 1)
    }

    /// Decodes the payloads of switches, whose targets count from the switch.
    fn switches(&mut self) -> Result<()> {
        let mut allowance = self.code.units().len() * limits::EXPANSION_FACTOR + 1024;
        for switch in std::mem::take(&mut self.switches) {
            let instruction = self.body.instructions[switch.index()];
            let Some(mut place) = instruction.target() else { continue };
            let (pc, start, end) = (
                self.body.pcs[switch.index()],
                self.body.pcs[place.index()],
                self.body.pcs[place.index() + 1],
            );
            let raw = RawInstruction {
                pc: start,
                opcode: None,
                units: &self.code.units()[start.0 as usize..end.0 as usize],
            };
            allowance = allowance
                .checked_sub(raw.units.len())
                .ok_or_else(|| self.error(pc, "too many switches share a payload"))?;
            let words = |from: usize| {
                (0..raw.unit(1).into()).map(move |index: usize| raw.word(from + 2 * index) as i32)
            };
            let targets = |from| words(from).map(|offset| self.label(pc, offset)).collect::<Result<_>>();
            let payload = match (instruction.opcode, raw.unit(0)) {
                (Opcode::PackedSwitch, payload_ident::PACKED_SWITCH) => {
                    Payload::PackedSwitch { first_key: raw.word(2) as i32, targets: targets(4)? }
                }
                (Opcode::SparseSwitch, payload_ident::SPARSE_SWITCH) => Payload::SparseSwitch {
                    keys: words(2).collect(),
                    targets: targets(2 + 2 * usize::from(raw.unit(1)))?,
                },
                _ => return Err(self.error(pc, "the switch does not point to a payload of its kind")),
            };
            if self.body.instructions[place.index()].is_payload() {
                place = Label(self.body.instructions.len() as u32);
                self.body.instructions.push(Instruction::NOP);
                self.body.pcs.push(Pc(self.code.header.insns_size));
                self.body.instructions[switch.index()].operand = Operand::Target(place);
            }
            self.body.instructions[place.index()].operand = self.add_payload(payload);
        }
        Ok(())
    }

    fn tries(&mut self) -> Result<()> {
        let stored = self.code.tries(self.pools)?;
        for (_, list) in &stored.handlers {
            list.targets().try_for_each(|pc| self.label(Pc(0), pc.0 as i32).map(drop))?;
            self.body.handlers.push(list.map(|pc| self.labels[pc.0 as usize]));
        }
        for item in &stored.items {
            let pc = Pc(item.start_addr);
            let start = self.label(pc, 0)?;
            let end = self.labels.get(pc.0 as usize + usize::from(item.insn_count)).copied();
            let end =
                end.filter(|&end| start < end && self.body.tries.last().is_none_or(|last| last.end <= start));
            let end = end
                .ok_or_else(|| self.error(pc, "a try is empty, overlaps another or passes the code's end"))?;
            let handlers = stored
                .handlers_of(item)
                .ok_or_else(|| self.error(pc, "a try points to no list of handlers"))?;
            self.body.tries.push(Try { start, end, handlers });
        }
        Ok(())
    }

    /// Keeps what each instruction would report, and drops the rest of a shared item.
    fn debug_info(&self, mut item: DebugItem<'_>) -> Result<DebugInfo> {
        let mut debug =
            DebugInfo { parameter_names: std::mem::take(&mut item.parameter_names), ..DebugInfo::default() };
        // A line from inside an instruction counts for the next one only if that has none of its own.
        let mut provisional = None;
        for entry in item {
            let (pc, entry) = entry?;
            let Some(&at) = self.labels.get(pc.0 as usize) else { break };
            match entry {
                DebugEntry::Line(_) if at.index() == self.body.instructions.len() => {}
                DebugEntry::Line(number) => {
                    if provisional == Some(at) {
                        debug.lines.pop();
                    }
                    provisional = (self.body.pcs[at.index()] != pc).then_some(at);
                    debug.lines.push(Line { at, number });
                }
                DebugEntry::Event(event) => debug.events.push((at, event)),
            }
        }
        Ok(debug)
    }
}

/// The registers, unless an invoke has too many or runs past the last register.
#[inline]
fn registers(format: Format, raw: &RawInstruction<'_>) -> Option<Registers> {
    use Format::*;
    let high = raw.unit(0) >> 8;
    let (byte, low_nibble, high_nibble) = (Reg(high), Reg(high & 0xf), Reg(high >> 4));
    Some(match format {
        F10x | F10t | F20t | F30t => Registers::default(),
        F11n => Registers::list(&[low_nibble]),
        F12x | F22t | F22s | F22c => Registers::list(&[low_nibble, high_nibble]),
        F11x | F21t | F21s | F21h | F21c | F31i | F31t | F31c | F51l => Registers::list(&[byte]),
        F22x => Registers::list(&[byte, Reg(raw.unit(1))]),
        F22b => Registers::list(&[byte, Reg(raw.unit(1) & 0xff)]),
        F23x => Registers::list(&[byte, Reg(raw.unit(1) & 0xff), Reg(raw.unit(1) >> 8)]),
        F32x => Registers::list(&[Reg(raw.unit(1)), Reg(raw.unit(2))]),
        F35c | F45cc => {
            let nibble = |position: u16| Reg(raw.unit(2) >> (4 * position) & 0xf);
            Registers::first_of(
                [nibble(0), nibble(1), nibble(2), nibble(3), low_nibble],
                high_nibble.0 as u8,
            )?
        }
        F3rc | F4rcc => {
            raw.unit(2).checked_add(high.saturating_sub(1))?;
            Registers::range(Reg(raw.unit(2)), high as u8)
        }
    })
}
