//! Instructions and payloads.

use dexlathe_dex::code::{Instruction, Operand, Payload, Reg, Registers};
use dexlathe_dex::{Format, Opcode, Reference};

use super::body::Draft;
use super::{Fault, Parsed, Parser};

impl<'t> Parser<'t, '_> {
    pub(super) fn instruction(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let (start, mnemonic) = (self.text.start(), self.text.word());
        let Some(opcode) = Opcode::from_mnemonic(mnemonic) else {
            let fault = self.text.unexpected(start, "an instruction");
            return Err(fault.suggest(mnemonic, Opcode::all().map(Opcode::mnemonic)));
        };
        self.require(opcode.since());
        let registers = match opcode.format() {
            format if format.is_range() => self.register_range(draft)?,
            format if format.is_list() => self.register_list(opcode, draft)?,
            _ => {
                let mut list = [Reg(0); 3];
                let list = &mut list[..opcode.registers().len()];
                for (position, register) in list.iter_mut().enumerate() {
                    *register = self.fitting_register(opcode, position, draft)?;
                }
                Registers::list(list)
            }
        };
        let operand = self.operand(opcode, draft)?;
        draft.push(start, Instruction { opcode, registers, operand });
        Ok(())
    }

    fn operand(&mut self, opcode: Opcode, draft: &mut Draft<'t>) -> Parsed<Operand> {
        use Format::*;
        match opcode.format() {
            F10x | F11x | F12x | F22x | F23x | F32x => return Ok(Operand::None),
            F10t | F20t | F30t => {}
            _ => self.text.expect(",")?,
        }
        Ok(match (opcode.format(), opcode.pool()) {
            (F10t | F20t | F30t | F21t | F22t | F31t, _) => Operand::Target(self.label(draft)?),
            (format, Some(pool)) => match (format, self.reference(pool)?) {
                (F45cc | F4rcc, Reference::Method(method)) => {
                    self.text.expect(",")?;
                    Operand::Polymorphic(method, self.proto()?)
                }
                (_, reference) => Operand::Reference(reference),
            },
            _ => Operand::Literal(self.literal(opcode)?),
        })
    }

    fn literal(&mut self, opcode: Opcode) -> Parsed<i64> {
        let (start, value) = (self.text.start(), self.text.constant()?);
        // As in smali, hex digits may fill a field up to its sign bit.
        let value = match (opcode.format(), self.text.since(start).starts_with("0x"), value) {
            (Format::F21s | Format::F22s, true, 0x8000..=0xffff) => (value as i16).into(),
            (_, true, 0x8000_0000..=0xffff_ffff) if opcode == Opcode::Const => (value as i32).into(),
            _ => value,
        };
        if Instruction::literal_bits(opcode, value).is_some() {
            return Ok(value);
        }
        let is_wide = opcode.registers()[0].kind.width() == 2;
        let hint = match opcode.format() {
            Format::F22b | Format::F22s => "load it with `const`, and use the form that takes a register",
            _ if is_wide => "use `const-wide`",
            _ if i16::try_from(value).is_ok() => "use `const/16`",
            _ if i32::try_from(value).is_ok() => "use `const`",
            _ => "a float ends in `f`; a long or a double needs `const-wide`",
        };
        let message = format_args!("`{}` cannot hold {}", opcode.mnemonic(), self.text.since(start));
        Err(self.text.fault(start, message).hint(hint))
    }

    /// Reads the register at `position`, after its comma.
    #[inline]
    fn fitting_register(&mut self, opcode: Opcode, position: usize, draft: &mut Draft<'t>) -> Parsed<Reg> {
        if position > 0 {
            self.text.expect(",")?;
        }
        let (start, register) = (self.text.start(), self.register(draft)?);
        let highest = opcode.format().max_register(position);
        if register.0 <= highest {
            return Ok(register);
        }
        let (written, mnemonic) = (self.text.since(start), opcode.mnemonic());
        let alias =
            if written.starts_with('p') { format!(", which is v{}", register.0) } else { String::new() };
        let fault = self
            .text
            .fault(start, format_args!("`{mnemonic}` reaches v{highest} at most, and not {written}{alias}"));
        let wider = ["/range", "/from16", "/16"]
            .map(|suffix| mnemonic.split('/').next().unwrap_or_default().to_owned() + suffix);
        let reaches = |opcode: Opcode| opcode.format().max_register(position) >= register.0;
        Err(match wider.iter().find(|wider| Opcode::from_mnemonic(wider).is_some_and(reaches)) {
            Some(wider) => fault.hint(format_args!("use `{wider}`")),
            None => fault
                .hint("use a lower register, and `move/16`, `move-wide/16` or `move-object/16` to copy it"),
        })
    }

    fn register_list(&mut self, opcode: Opcode, draft: &mut Draft<'t>) -> Parsed<Registers> {
        let use_range = |fault: Box<Fault>| {
            fault.hint(format_args!("`{}/range` takes `{{v0 .. v5}}`", opcode.mnemonic()))
        };
        self.text.expect("{")?;
        let (mut list, mut count) = ([Reg(0); 5], 0);
        while !self.text.eat("}") {
            match self.text.peek() {
                Some(b'.') if count > 0 => return Err(use_range(self.text.expected("`,` or `}`"))),
                Some(b',') if count == list.len() => {
                    return Err(use_range(self.text.expected("`}` after five registers")));
                }
                next if count > 0 && next != Some(b',') => return Err(self.text.expected("`,` or `}`")),
                _ => list[count] = self.fitting_register(opcode, count, draft)?,
            }
            count += 1;
        }
        Ok(Registers::list(&list[..count]))
    }

    fn register_range(&mut self, draft: &mut Draft<'t>) -> Parsed<Registers> {
        let start = self.text.start();
        self.text.expect("{")?;
        if self.text.eat("}") {
            return Ok(Registers::range(Reg(0), 0));
        }
        let first = self.register(draft)?;
        let last = if self.text.eat("..") { self.register(draft)? } else { first };
        self.text.expect("}").map_err(|fault| fault.hint("a range is written `{v0 .. v5}`"))?;
        match u8::try_from(i32::from(last.0) - i32::from(first.0) + 1) {
            Ok(count @ 1..) => Ok(Registers::range(first, count)),
            _ => Err(self.text.fault(start, "a range ascends, over 255 registers at most")),
        }
    }

    /// Whether a payload goes on, or else its `.end` has been read.
    fn payload_continues(&mut self, kind: &str) -> Parsed<bool> {
        let start = self.text.start();
        match self.text.rest() {
            [] | [b'.', b'a'..=b'z', ..] if self.text.eat_directive(".end", kind) => Ok(false),
            [] | [b'.', b'a'..=b'z', ..] => Err(self.text.unexpected(start, format_args!("`.end {kind}`"))),
            _ => Ok(true),
        }
    }

    pub(super) fn array_data(&mut self, start: usize, draft: &mut Draft<'t>) -> Parsed<()> {
        let width @ (1 | 2 | 4 | 8) = self.text.constant()? else {
            return Err(self.text.fault(start, "an element has 1, 2, 4 or 8 bytes"));
        };
        let mut data = Vec::new();
        while self.payload_continues("array-data")? {
            data.extend_from_slice(
                &self.text.constant_within(8 * width as u32)?.to_le_bytes()[..width as usize],
            );
        }
        draft.push_payload(start, Payload::Array { width: width as u16, data })
    }

    pub(super) fn packed_switch(&mut self, start: usize, draft: &mut Draft<'t>) -> Parsed<()> {
        let (first_key, mut targets) = (self.text.constant_within(32)? as i32, Vec::new());
        while self.payload_continues("packed-switch")? {
            targets.push(self.label(draft)?);
        }
        draft.push_payload(start, Payload::PackedSwitch { first_key, targets })
    }

    pub(super) fn sparse_switch(&mut self, start: usize, draft: &mut Draft<'t>) -> Parsed<()> {
        let mut cases = Vec::new();
        while self.payload_continues("sparse-switch")? {
            let key = self.text.constant_within(32)? as i32;
            self.text.expect("->")?;
            cases.push((key, self.label(draft)?));
        }
        cases.sort_by_key(|&(key, _)| key);
        let (keys, targets) = cases.into_iter().unzip();
        draft.push_payload(start, Payload::SparseSwitch { keys, targets })
    }
}
