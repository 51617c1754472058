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

/// The most code units in an instruction that is no payload.
const LONGEST: usize = Format::F51l.units();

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
        let mut labels = vec![Label(0); header.insns_size as usize + LONGEST];
        for raw in code.instructions() {
            pcs.push(raw.pc);
            // To fill as many places each time is faster, and the next instruction corrects them.
            let (after, label) = (&mut labels[raw.pc.0 as usize + 1..], Label(pcs.len() as u32));
            after[..LONGEST].fill(label);
            if raw.units.len() > LONGEST {
                after[..raw.units.len()].fill(label);
            }
        }
        labels.truncate(header.insns_size as usize + 1);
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
            let (window, format) = (self.code.window(raw.pc), opcode.format());
            let (fields, word) = (format.fields(), window as u64);
            let (all, count) = (fields.registers.map(|bits| Reg(bits.get(word))), fields.count.get(word));
            let fits = if format.is_range() {
                all[0].0.checked_add(count.saturating_sub(1)).is_some()
            } else {
                count <= 5
            };
            if !fits {
                return Err(self.error(raw.pc, "the arguments do not fit the instruction"));
            }
            let operand = self.operand(opcode, &raw, window)?;
            let registers = Registers::stated(all, fields.fixed_count + count as u8, format.is_range());
            self.body.instructions.push(Instruction { opcode, registers, operand });
        }
        Ok(())
    }

    #[inline]
    fn operand(&mut self, opcode: Opcode, raw: &RawInstruction<'_>, window: u128) -> Result<Operand> {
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
        use Format::*;
        let value = opcode.format().fields().signed(window);
        Ok(Operand::Literal(match opcode.format() {
            F11n | F22b | F21s | F22s | F31i | F51l => value,
            F21h => value << Instruction::high_shift(opcode),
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
