//! One instruction.

use super::Label;
use crate::{Format, Kind, MethodId, Opcode, ProtoId, Reference};

/// A register of a method's frame. A wide value also takes the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

/// An instruction's registers: up to five listed ones, or a run of up to 255.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Registers {
    list: [Reg; 5],
    count: u8,
    is_range: bool,
}

impl Registers {
    /// These registers, of which there may be five at most.
    #[inline]
    pub fn list(registers: &[Reg]) -> Self {
        let mut list = [Reg(0); 5];
        list[..registers.len()].copy_from_slice(registers);
        Self { list, count: registers.len() as u8, is_range: false }
    }

    /// `count` registers from `first` on.
    #[inline]
    pub fn range(first: Reg, count: u8) -> Self {
        Self { list: [first, Reg(0), Reg(0), Reg(0), Reg(0)], count, is_range: true }
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.count.into()
    }

    /// Whether there is none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether they are a run.
    pub fn is_range(&self) -> bool {
        self.is_range
    }

    /// The register at `position`, which must be below [`len`](Self::len). An empty run still has a first.
    #[inline]
    pub fn get(&self, position: usize) -> Reg {
        if self.is_range { Reg(self.list[0].0.wrapping_add(position as u16)) } else { self.list[position] }
    }

    /// The registers, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Reg> + DoubleEndedIterator + Clone + use<> {
        let registers = *self;
        (0..self.len()).map(move |position| registers.get(position))
    }

    // What follows runs for every instruction. It works on all five places, since a loop over a count that
    // keeps changing is mispredicted.

    /// The first `count` of these, or a run from the first.
    #[inline]
    pub(crate) fn stated(all: [Reg; 5], count: u8, is_range: bool) -> Self {
        let shape = Self { list: all, count, is_range };
        Self { list: std::array::from_fn(|at| Reg(all[at].0 * u16::from(shape.states(at)))), ..shape }
    }

    /// Whether the encoding states the register at `position`: any of a list, or the first of a run.
    #[inline]
    fn states(&self, position: usize) -> bool {
        position < if self.is_range { 1 } else { self.len() }
    }

    /// The same with `shift` added to each.
    #[inline]
    pub(crate) fn shifted(self, shift: u16) -> Self {
        Self {
            list: std::array::from_fn(|at| Reg(self.list[at].0 + shift * u16::from(self.states(at)))),
            ..self
        }
    }

    /// A number above every one of them.
    #[inline]
    pub(crate) fn bound(&self) -> u32 {
        let highest = self.list.iter().fold(0, |highest, register| register.0.max(highest));
        u32::from(highest) + if self.is_range { self.count.into() } else { 1 }
    }
}

/// What an instruction has besides registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Nothing.
    None,
    /// A constant, as its whole value: that of `const/high16` is already shifted.
    Literal(i64),
    /// Where a branch goes; or where the payload of a switch or of `fill-array-data` stands.
    Target(Label),
    /// A pool entry.
    Reference(Reference),
    /// What `invoke-polymorphic` calls, and the prototype of this call.
    Polymorphic(MethodId, ProtoId),
    /// Makes a `nop` stand for the payload with this index in [`Body::payloads`](super::Body::payloads).
    Payload(u32),
}

impl<I: Into<Reference>> From<I> for Operand {
    fn from(id: I) -> Self {
        Self::Reference(id.into())
    }
}

/// An instruction, or the place of a payload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation. The writer widens `goto`, `if-*` and `const-string` when it must.
    pub opcode: Opcode,
    /// Registers, in the order in which smali writes them.
    pub registers: Registers,
    /// The other operand.
    pub operand: Operand,
}

impl Instruction {
    /// `nop`.
    pub const NOP: Self = Self {
        opcode: Opcode::Nop,
        registers: Registers { list: [Reg(0); 5], count: 0, is_range: false },
        operand: Operand::None,
    };

    /// An instruction with listed registers.
    #[inline]
    pub fn new(opcode: Opcode, registers: &[Reg], operand: impl Into<Operand>) -> Self {
        Self { opcode, registers: Registers::list(registers), operand: operand.into() }
    }

    /// The shortest `const` that loads `value`.
    pub fn constant(to: Reg, value: i32) -> Self {
        let opcode = match value {
            -8..8 if to.0 < 16 => Opcode::Const4,
            -0x8000..0x8000 => Opcode::Const16,
            _ => Opcode::Const,
        };
        Self::new(opcode, &[to], Operand::Literal(value.into()))
    }

    /// The shortest `move` that copies a value of this kind.
    pub fn copy(kind: Kind, to: Reg, from: Reg) -> Self {
        use Opcode::*;
        let [short, from16, full] = match kind {
            Kind::Reference => [MoveObject, MoveObjectFrom16, MoveObject16],
            _ if kind.width() == 2 => [MoveWide, MoveWideFrom16, MoveWide16],
            _ => [Move, MoveFrom16, Move16],
        };
        let opcode = match (to.0, from.0) {
            (..16, ..16) => short,
            (..256, _) => from16,
            _ => full,
        };
        Self::new(opcode, &[to, from], Operand::None)
    }

    /// The `move-result` that takes a value of this kind.
    pub fn take_result(kind: Kind, to: Reg) -> Self {
        let opcode = match kind {
            Kind::Reference => Opcode::MoveResultObject,
            _ if kind.width() == 2 => Opcode::MoveResultWide,
            _ => Opcode::MoveResult,
        };
        Self::new(opcode, &[to], Operand::None)
    }

    /// The `return` of a value of this kind in this register, or else `return-void`.
    pub fn give_back(result: Option<(Kind, Reg)>) -> Self {
        let Some((kind, from)) = result else { return Self::new(Opcode::ReturnVoid, &[], Operand::None) };
        let opcode = match kind {
            Kind::Reference => Opcode::ReturnObject,
            _ if kind.width() == 2 => Opcode::ReturnWide,
            _ => Opcode::Return,
        };
        Self::new(opcode, &[from], Operand::None)
    }

    /// Whether it is a `move-result` of any kind.
    #[inline]
    pub fn takes_result(&self) -> bool {
        matches!(self.opcode, Opcode::MoveResult | Opcode::MoveResultWide | Opcode::MoveResultObject)
    }

    /// Whether it gives `register` a new value or type.
    #[inline]
    pub fn writes(&self, register: Reg) -> bool {
        let first = self.opcode.registers().first().filter(|first| first.writes);
        first.is_some_and(|first| register.0.wrapping_sub(self.register(0).0) < first.kind.width())
    }

    /// The method that it calls, unless it is no call, or a polymorphic or custom one.
    #[inline]
    pub fn callee(&self) -> Option<MethodId> {
        if let Operand::Reference(Reference::Method(callee)) = self.operand { Some(callee) } else { None }
    }

    /// The register at `position`.
    #[inline]
    pub fn register(&self, position: usize) -> Reg {
        self.registers.get(position)
    }

    /// The label, if it has one.
    #[inline]
    pub fn target(&self) -> Option<Label> {
        if let Operand::Target(label) = self.operand { Some(label) } else { None }
    }

    /// The pool entry, if it names one. That of `invoke-polymorphic` is its method.
    #[inline]
    pub fn reference(&self) -> Option<Reference> {
        match self.operand {
            Operand::Reference(reference) => Some(reference),
            Operand::Polymorphic(method, _) => Some(method.into()),
            _ => None,
        }
    }

    /// Whether it stands for a payload.
    #[inline]
    pub fn is_payload(&self) -> bool {
        matches!(self.operand, Operand::Payload(_))
    }

    /// Whether the format can state each register, after `shift` is added to it.
    #[inline]
    pub fn registers_fit(&self, shift: u16) -> bool {
        let (format, registers) = (self.opcode.format(), &self.registers);
        let fits =
            |at: usize| u32::from(registers.list[at].0) + u32::from(shift) <= format.max_register(at).into();
        (0..5).fold(true, |all, at| all & (fits(at) | !registers.states(at)))
    }

    /// The bits that the format stores for `value`, if it can hold it.
    pub fn literal_bits(opcode: Opcode, value: i64) -> Option<i64> {
        let (bits, shift) = match opcode.format() {
            Format::F11n => (4, 0),
            Format::F22b => (8, 0),
            Format::F21s | Format::F22s => (16, 0),
            Format::F21h => (16, Self::high_shift(opcode)),
            Format::F31i => (32, 0),
            Format::F51l => (64, 0),
            _ => return None,
        };
        let stored = (value >> shift) << (64 - bits) >> (64 - bits);
        (stored << shift == value).then_some(stored)
    }

    /// How far a `/high16` constant is shifted.
    pub(super) fn high_shift(opcode: Opcode) -> u32 {
        if opcode == Opcode::ConstHigh16 { 16 } else { 48 }
    }
}
