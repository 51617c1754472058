//! What one instruction needs of the registers, and what it leaves in them (`CodeFlowVerifyInstruction`).

use super::{Check, Checked};
use crate::code::{Instruction, Label, Operand, Reg};
use crate::verify::Severity;
use crate::verify::hierarchy::{Fit, Origin};
use crate::verify::types::{ClassId, Type};
use crate::{Access, Id, Kind, Opcode, TypeId};

/// The id that an instruction names. `shape` has checked its kind.
#[inline]
pub(super) fn id<I: Id>(instruction: &Instruction) -> I {
    I::new(instruction.reference().map_or(0, |reference| reference.index() as u32))
}

pub(super) fn copies_object(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::MoveObject | Opcode::MoveObjectFrom16 | Opcode::MoveObject16)
}

/// The registers.
impl Check<'_> {
    #[inline]
    pub(super) fn get(&self, register: Reg) -> Type {
        self.memory.types[usize::from(register.0)]
    }

    /// Gives a register's object another type. It goes on naming its locks.
    #[inline]
    pub(super) fn retype(&mut self, register: Reg, ty: Type) {
        self.memory.types[usize::from(register.0)] = ty;
        match 1u64.checked_shl(register.0.into()) {
            Some(bit) => self.written |= bit,
            None => self.caught_by = None,
        }
    }

    #[inline]
    pub(super) fn set(&mut self, register: Reg, ty: Type) {
        let mut put = |register: Reg, ty| {
            self.retype(register, ty);
            if let Some(locks) = self.memory.aliases.get_mut(usize::from(register.0)) {
                *locks = 0;
            }
        };
        put(register, ty);
        if ty.is_wide() {
            put(Reg(register.0 + 1), ty.high_half());
        }
    }

    /// Checks that a register may be used as a value of the declared type `needed`.
    #[inline]
    pub(super) fn expect(&self, register: Reg, needed: Type) -> Checked {
        let held = self.get(register);
        if needed.is_object() {
            return match held {
                _ if held == needed || held.is_null() => Ok(()),
                _ if !held.is_object() => self.wrong(register, self.describe(needed)),
                _ if self.scope.hierarchy.fit(held, needed) == Fit::No => self.wrong_class(register, needed),
                _ => Ok(()),
            };
        }
        if !held.is_a(needed) {
            return self.wrong(register, needed.primitive_name());
        }
        if needed.is_wide() { self.expect_pair(register) } else { Ok(()) }
    }

    /// As [`expect`](Self::expect), for arguments and stores, where any integer passes as any other.
    #[inline]
    pub(super) fn expect_loosely(&self, register: Reg, needed: Type) -> Checked {
        self.expect(register, if needed.is_a(Type::INT) { Type::INT } else { needed })
    }

    fn expect_pair(&self, low: Reg) -> Checked {
        match self.memory.types.get(usize::from(low.0) + 1) {
            Some(&high) if high == self.get(low).high_half() => Ok(()),
            Some(_) => self.wrong(Reg(low.0 + 1), format_args!("the second half of {}", self.name(low))),
            None => self.reject(format_args!("the second half of {} lies outside the frame", self.name(low))),
        }
    }

    #[inline]
    pub(super) fn expect_that(&self, register: Reg, test: fn(Type) -> bool, needed: &str) -> Checked<Type> {
        let held = self.get(register);
        if test(held) { Ok(held) } else { self.wrong(register, needed) }
    }

    /// What an object will be when its constructor has run.
    pub(super) fn initialised(&self, ty: Type) -> Type {
        match ty {
            Type::UNINITIALISED_THIS => Type::class(self.class),
            _ if ty.is_uninitialised() => self.scope.ty(id(&self.body.instructions[ty.allocation().index()])),
            _ => ty,
        }
    }

    /// The instruction before `label`, if no other path leads there.
    pub(super) fn only_predecessor(&self, label: Label) -> Option<(Label, &Instruction)> {
        let before = Label(label.0.checked_sub(1).filter(|_| !self.is_junction(label))?);
        Some((before, &self.body.instructions[before.index()]))
    }
}

/// The instructions.
impl Check<'_> {
    #[inline]
    pub(super) fn step(&mut self, instruction: &Instruction) -> Checked {
        use Opcode::*;
        let (opcode, a) = (instruction.opcode, instruction.register(0));
        let b = || instruction.register(1);
        let result = std::mem::replace(&mut self.result, Type::UNDEFINED);
        let written = match opcode {
            Nop if instruction.is_payload() => return self.reject("execution runs into a payload"),
            Nop | Goto | Goto16 | Goto32 => return Ok(()),
            Move | MoveFrom16 | Move16 => {
                self.expect_that(b(), |ty| ty.is_narrow() || ty.is_conflict(), "a 32-bit primitive")?
            }
            MoveWide | MoveWideFrom16 | MoveWide16 => {
                let ty = self.expect_that(b(), Type::is_wide, "a long or a double")?;
                self.expect_pair(b()).map(|()| ty)?
            }
            MoveObject | MoveObjectFrom16 | MoveObject16 => {
                self.expect_that(b(), |ty| ty.is_reference() || ty.is_conflict(), "a reference")?;
                self.copy_object(a, b());
                return Ok(());
            }
            MoveResult if result.is_narrow() => result,
            MoveResultWide if result.is_wide() => result,
            MoveResultObject if result.is_object() => result,
            MoveResult | MoveResultWide | MoveResultObject => {
                let (name, given) = (opcode.mnemonic(), self.describe(result));
                return self.reject(format_args!("{name} follows an instruction whose result is {given}"));
            }
            MoveException => self.caught()?,
            ReturnVoid | Return | ReturnWide | ReturnObject => return self.leave(opcode, a),
            Const4 | Const16 | Const | ConstHigh16 => Type::constant(literal(instruction) as i32),
            ConstWide16 | ConstWide32 | ConstWide | ConstWideHigh16 => Type::WIDE_CONSTANT,
            ConstString | ConstStringJumbo => Type::class(ClassId::STRING),
            ConstMethodHandle => Type::class(ClassId::METHOD_HANDLE),
            ConstMethodType => Type::class(ClassId::METHOD_TYPE),
            ConstClass => {
                self.accessed(id(instruction));
                Type::class(ClassId::CLASS)
            }
            MonitorEnter => return self.lock(a),
            MonitorExit => return self.unlock(a),
            CheckCast => return self.cast(instruction, a).map(|ty| self.retype(a, ty)),
            InstanceOf => self.cast(instruction, b()).map(|_| Type::BOOLEAN)?,
            NewInstance => self.allocate(id(instruction)),
            Throw => return self.expect(a, Type::THROWABLE),
            IfEq | IfNe => return self.compare(a, b()),
            IfEqz | IfNez => return self.comparable(a).map(drop),
            ArrayLength => self.array_in(b()).map(|_| Type::INT)?,
            NewArray => self.expect(b(), Type::INT).map(|()| self.accessed(id(instruction)))?,
            FilledNewArray | FilledNewArrayRange => return self.fill_new_array(instruction),
            FillArrayData => return self.fill_array(instruction),
            Aget | AgetWide | AgetObject | AgetBoolean | AgetByte | AgetChar | AgetShort => {
                self.load_element(instruction)?
            }
            Aput | AputWide | AputObject | AputBoolean | AputByte | AputChar | AputShort => {
                return self.store_element(instruction);
            }
            _ if (Iget..=SputShort).contains(&opcode) => return self.access_field(instruction),
            _ if opcode.is_invoke() => return self.invoke(instruction),
            _ => return self.compute(instruction),
        };
        self.set(a, written);
        Ok(())
    }

    /// Arithmetic, conversions, ordered comparisons and switches, as the opcode table describes them.
    fn compute(&mut self, instruction: &Instruction) -> Checked {
        use Opcode::*;
        let uses = instruction.opcode.registers();
        let mut on_booleans = matches!(literal(instruction), 0 | 1);
        for (used, register) in uses.iter().zip(instruction.registers.iter()).filter(|(used, _)| used.reads) {
            self.expect(register, Type::of_number(used.kind))?;
            on_booleans &= self.get(register).is_a(Type::BOOLEAN);
        }
        let written = match instruction.opcode {
            _ if !uses[0].writes => return Ok(()),
            IntToByte => Type::BYTE,
            IntToChar => Type::CHAR,
            IntToShort => Type::SHORT,
            AndInt | OrInt | XorInt | AndInt2addr | OrInt2addr | XorInt2addr | AndIntLit16 | OrIntLit16
            | XorIntLit16 | AndIntLit8 | OrIntLit8 | XorIntLit8
                if on_booleans =>
            {
                Type::BOOLEAN
            }
            _ => Type::of_number(uses[0].kind),
        };
        self.set(instruction.register(0), written);
        Ok(())
    }

    fn comparable(&self, register: Reg) -> Checked<Type> {
        self.expect_that(register, |ty| ty.is_reference() || ty.is_a(Type::INT), "an int or a reference")
    }

    fn compare(&self, a: Reg, b: Reg) -> Checked {
        match self.comparable(a)? {
            first if first.is_null() => self.comparable(b).map(drop),
            first if first.is_reference() => self.expect_that(b, Type::is_reference, "a reference").map(drop),
            _ => self.expect(b, Type::INT),
        }
    }

    fn caught(&self) -> Checked<Type> {
        match self.junction_at(self.at).and_then(|junction| junction.caught) {
            _ if self.at.0 == 0 => self.reject("a method cannot start with move-exception"),
            Some(ty) if ty.is_object() && self.scope.hierarchy.fit(ty, Type::THROWABLE) != Fit::No => Ok(ty),
            _ => self.reject("the handler catches something that is not a Throwable"),
        }
    }

    fn leave(&mut self, opcode: Opcode, register: Reg) -> Checked {
        let returns = self.returns;
        if self.status.owes_constructor {
            return self
                .reject("the constructor can return without having called another constructor on `this`");
        }
        let suits = match opcode.registers().first().map(|used| used.kind) {
            None => returns == Type::UNDEFINED,
            Some(Kind::Narrow) => returns.is_narrow(),
            Some(Kind::Wide) => returns.is_wide(),
            Some(_) => returns.is_object(),
        };
        if !suits {
            let (name, returns) = (opcode.mnemonic(), self.describe(returns));
            return self.reject(format_args!("{name} in a method that returns {returns}"));
        }
        if opcode != Opcode::ReturnVoid {
            // Compilers return an int as anything narrower, and a byte as a boolean.
            let held = self.get(register);
            if !(held == Type::INT && returns.is_a(Type::INT)
                || (held, returns) == (Type::BYTE, Type::BOOLEAN))
            {
                self.expect(register, returns)?;
            }
        }
        if self.status.locks != 0 {
            self.note(Severity::Lock, |_| "the method returns with a lock held".into());
        }
        Ok(())
    }

    /// The type that an instruction names, which the method's class must be able to see.
    #[inline]
    pub(super) fn accessed(&mut self, id: TypeId) -> Type {
        let ty = self.scope.ty(id);
        if ty.is_object() {
            self.access_class(ty.element());
        }
        ty
    }

    #[inline]
    pub(super) fn access_class(&mut self, id: ClassId) {
        let hierarchy = self.scope.hierarchy;
        let class = hierarchy.class(id);
        if class.origin == Origin::App && !hierarchy.may_access(self.class, id, class.access & Access::PUBLIC)
        {
            self.note(Severity::Soft, |_| {
                format!(
                    "throws IllegalAccessError: {} is not public, and in another package",
                    hierarchy.name(id)
                )
            });
        }
    }

    fn allocate(&mut self, id: TypeId) -> Type {
        let (hierarchy, id) = (self.scope.hierarchy, self.accessed(id).element());
        let class = hierarchy.class(id);
        if class.origin != Origin::Unknown && class.access.intersects(Access::ABSTRACT | Access::INTERFACE) {
            self.note(Severity::Soft, |_| {
                format!("throws InstantiationError: {} is abstract", hierarchy.name(id))
            });
        }
        Type::uninitialised(self.at)
    }

    fn cast(&mut self, instruction: &Instruction, object: Reg) -> Checked<Type> {
        let ty = self.accessed(id(instruction));
        self.require_type(ty.is_object(), id(instruction), "a class or an array type")?;
        self.expect_that(object, |ty| ty.is_object() || ty.is_null(), "an initialised object")?;
        Ok(ty)
    }

    /// For an `if` that tests the `instance-of` before it: the object's register, the one that it was just
    /// copied from, and what they hold where the test succeeded.
    pub(super) fn narrowing(&self, branch: &Instruction) -> Option<([Reg; 2], Type)> {
        let (at, test) = self.only_predecessor(self.at)?;
        if test.opcode != Opcode::InstanceOf || !matches!(branch.opcode, Opcode::IfEqz | Opcode::IfNez) {
            return None;
        }
        let (answer, object, hierarchy) = (test.register(0), test.register(1), self.scope.hierarchy);
        let (held, tested) = (self.get(object), self.scope.ty(id(test)));
        let is_interface =
            tested.dimensions() == 0 && hierarchy.class(tested.element()).access.contains(Access::INTERFACE);
        if answer != branch.register(0) || !held.is_object() || is_interface {
            return None;
        }
        let narrowed = match hierarchy.fit(tested, held) {
            Fit::No => return None,
            // ART may narrow or not, so what is left must pass as either.
            Fit::Maybe if !tested.element().is_primitive() => {
                Type::array(ClassId::UNKNOWN, tested.dimensions())
            }
            _ => tested,
        };
        let copy = self.only_predecessor(at).map(|(_, copy)| copy);
        let copy = copy.filter(|copy| copies_object(copy.opcode) && copy.register(0) == object);
        let source = copy.map(|copy| copy.register(1)).filter(|&source| source != answer);
        Some(([object, source.unwrap_or(object)], narrowed))
    }
}

fn literal(instruction: &Instruction) -> i64 {
    if let Operand::Literal(value) = instruction.operand { value } else { 0 }
}
