//! Instructions, payloads and handlers.

use std::borrow::Cow;

use dexlathe_dex::code::{Body, Instruction, Label, Operand, Payload, Pc, Reg, Try};
use dexlathe_dex::{Format, Method, Reference};

use super::debug::{DebugListing, Entries};
use super::labels::{self, Role};
use super::{Style, Writer, floats};

/// A body, with what it takes to name its positions.
pub(super) struct Listing<'b> {
    pub body: &'b Body,
    pub pcs: Cow<'b, [Pc]>,
    labels: Vec<(Label, Role)>,
    /// The labels by role, if they are numbered in sequence.
    sequence: Option<Vec<(Role, Label)>>,
}

impl<'b> Listing<'b> {
    pub fn new(body: &'b Body, style: Style) -> Self {
        // Copies of a shared payload have no pc of their own.
        let has_pcs =
            body.pcs.len() == body.instructions.len() + 1 && !matches!(body.pcs[..], [.., a, b] if a == b);
        let pcs = if has_pcs { Cow::Borrowed(&body.pcs[..]) } else { body.natural_pcs().into() };
        let labels = labels::collect(body);
        let sequence = style.sequential_labels.then(|| {
            let mut by_role: Vec<_> = labels.iter().map(|&(label, role)| (role, label)).collect();
            by_role.sort_unstable();
            by_role
        });
        Self { body, pcs, labels, sequence }
    }

    fn number(&self, role: Role, label: Label) -> u32 {
        let Some(sequence) = &self.sequence else { return self.pcs[label.index()].0 };
        let position = |label| sequence.partition_point(|&other| other < (role, label));
        (position(label) - position(Label(0))) as u32
    }

    /// The first register that is named `pN`.
    pub fn first_parameter(&self) -> u16 {
        self.body.registers.saturating_sub(self.body.ins)
    }
}

impl Writer<'_> {
    /// Writes everything after a method's annotations.
    pub(super) fn code(&mut self, listing: &Listing<'_>, entries: Entries<'_>, method: Option<&Method<'_>>) {
        let mut debug = DebugListing::new(entries, listing, method);
        let mut labels = listing.labels.iter().filter(|&&(_, role)| role != Role::TryEnd).peekable();
        let mut tries = listing.body.tries.iter().peekable();
        for (at, instruction) in listing.body.labelled() {
            self.out.end();
            self.debug_entries(&mut debug, listing, listing.pcs[at.index()]);
            while let Some(&(_, role)) = labels.next_if(|&&(label, _)| label == at) {
                self.label_line(listing, role, at);
            }
            if let Operand::Reference(Reference::Method(callee)) = instruction.operand
                && let Some(accessor) = self.printer.accessors.get(&callee)
            {
                self.out.line("# ").put(accessor.description);
                self.reference(accessor.member);
                self.out.end();
            }
            self.out.line("");
            self.instruction(listing, at);
            self.out.end();
            while let Some(run) = tries.next_if(|run| run.end <= at.next()) {
                self.catches(listing, run);
            }
        }
        self.debug_entries(&mut debug, listing, Pc(u32::MAX));
        labels.for_each(|&(label, role)| self.label_line(listing, role, label));
    }

    pub(super) fn window(&mut self, listing: &Listing<'_>, marked: Label, reach: usize) {
        let shown = listing.body.labelled().skip(marked.index().saturating_sub(reach));
        self.out.depth += 1;
        for (at, instruction) in
            shown.take_while(|(at, _)| at.index() <= marked.index().saturating_add(reach))
        {
            let labels = &listing.labels[listing.labels.partition_point(|&(label, _)| label < at)..];
            labels
                .iter()
                .take_while(|&&(label, _)| label == at)
                .for_each(|&(_, role)| self.label_line(listing, role, at));
            self.out.put(if at == marked { "--> " } else { "    " });
            match listing.body.payload_at(at) {
                Some(payload) => _ = self.out.put(".").put(payload_name(payload)).put(" ..."),
                None => self.operation(listing, instruction),
            }
            self.out.end();
        }
        self.out.depth -= 1;
    }

    fn label(&mut self, listing: &Listing<'_>, role: Role, label: Label) {
        self.out.put(role.prefix()).hex(listing.number(role, label));
    }

    fn label_line(&mut self, listing: &Listing<'_>, role: Role, label: Label) {
        self.out.line("");
        self.label(listing, role, label);
        self.out.end();
    }

    fn catches(&mut self, listing: &Listing<'_>, run: &Try) {
        self.label_line(listing, Role::TryEnd, run.end);
        let handlers = &listing.body.handlers[run.handlers];
        let typed = handlers.typed.iter().map(|&(ty, target)| (Some(ty), target));
        for (ty, target) in typed.chain(handlers.catch_all.map(|target| (None, target))) {
            self.out.line(if ty.is_some() { ".catch " } else { ".catchall" });
            ty.iter().for_each(|&ty| self.ty(ty));
            let handler = if ty.is_some() { Role::Catch } else { Role::CatchAll };
            for (before, role, label) in
                [(" {", Role::TryStart, run.start), (" .. ", Role::TryEnd, run.end), ("} ", handler, target)]
            {
                self.out.put(before);
                self.label(listing, role, label);
            }
            ty.iter().for_each(|&ty| self.real_name(ty.into()));
            self.out.end();
        }
    }

    fn instruction(&mut self, listing: &Listing<'_>, at: Label) {
        match listing.body.payload_at(at) {
            Some(payload) => self.payload(listing, payload),
            None => self.operation(listing, &listing.body.instructions[at.index()]),
        }
    }

    #[inline]
    pub(super) fn register(&mut self, register: Reg, first_parameter: u16) {
        let (bank, number) =
            register.0.checked_sub(first_parameter).map_or((b'v', register.0), |number| (b'p', number));
        self.out.put([bank]).decimal(number.into());
    }

    fn registers(&mut self, instruction: &Instruction, first_parameter: u16) {
        let (format, registers) = (instruction.opcode.format(), instruction.registers);
        let has_braces = format.is_range() || format.is_list();
        if has_braces {
            self.out.put("{");
        }
        if format.is_range() && !registers.is_empty() {
            // Both ends are named in the same way.
            let first_parameter =
                if registers.get(0).0 < first_parameter { u16::MAX } else { first_parameter };
            self.register(registers.get(0), first_parameter);
            self.out.put(" .. ");
            self.register(registers.get(registers.len() - 1), first_parameter);
        } else {
            for (position, register) in registers.iter().enumerate() {
                if position > 0 {
                    self.out.put(", ");
                }
                self.register(register, first_parameter);
            }
        }
        if has_braces {
            self.out.put("}");
        }
    }

    fn operation(&mut self, listing: &Listing<'_>, instruction: &Instruction) {
        let (opcode, format) = (instruction.opcode, instruction.opcode.format());
        self.out.put(opcode.mnemonic());
        if format == Format::F10x {
            return;
        }
        self.out.put(" ");
        if !matches!(format, Format::F10t | Format::F20t | Format::F30t) {
            self.registers(instruction, listing.first_parameter());
            if instruction.operand != Operand::None {
                self.out.put(", ");
            }
        }
        match instruction.operand {
            Operand::None | Operand::Payload(_) => {}
            Operand::Target(label) => self.label(listing, Role::of_target(opcode), label),
            Operand::Reference(reference) => self.named_reference(reference),
            Operand::Polymorphic(method, proto) => {
                self.reference(method.into());
                self.out.put(", ");
                self.proto(proto);
            }
            Operand::Literal(value) if matches!(format, Format::F11n | Format::F22b | Format::F22s) => {
                _ = self.out.signed(value)
            }
            Operand::Literal(value) => self.constant(value, 4 * opcode.registers()[0].kind.width()),
        }
    }

    /// Writes a constant of `width` bytes, and what it would be as a float if that seems meant.
    fn constant(&mut self, value: i64, width: u16) {
        let (suffix, comment) = match width {
            1 => ("t", None),
            2 => ("s", None),
            4 => ("", floats::float_comment(value as i32)),
            _ => (if i32::try_from(value).is_ok() { "" } else { "L" }, floats::double_comment(value)),
        };
        self.out.signed(value).put(suffix);
        comment.iter().for_each(|comment| self.out.comment(comment));
    }

    fn payload(&mut self, listing: &Listing<'_>, payload: &Payload) {
        self.out.put(".").put(payload_name(payload));
        self.out.depth += 1;
        match payload {
            Payload::PackedSwitch { first_key, targets } => {
                self.out.put(" ").signed((*first_key).into()).end();
                targets.iter().for_each(|&target| self.label_line(listing, Role::PackedCase, target));
            }
            Payload::SparseSwitch { keys, targets } => {
                self.out.end();
                for (&key, &target) in keys.iter().zip(targets) {
                    self.out.line("").signed(key.into()).put(" -> ");
                    self.label(listing, Role::SparseCase, target);
                    self.out.end();
                }
            }
            Payload::Array { width, data } => {
                self.out.put(" ").decimal((*width).into()).end();
                for element in data.chunks((*width).clamp(1, 8).into()) {
                    let mut top = [0; 8];
                    top[8 - element.len()..].copy_from_slice(element);
                    self.out.line("");
                    self.constant(i64::from_le_bytes(top) >> (64 - 8 * element.len()), *width);
                    self.out.end();
                }
            }
        }
        self.out.depth -= 1;
        self.out.line(".end ").put(payload_name(payload));
    }
}

fn payload_name(payload: &Payload) -> &'static str {
    match payload {
        Payload::PackedSwitch { .. } => "packed-switch",
        Payload::SparseSwitch { .. } => "sparse-switch",
        Payload::Array { .. } => "array-data",
    }
}
