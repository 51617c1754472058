//! Instructions on arrays.

use super::step::id;
use super::{Check, Checked};
use crate::Opcode;
use crate::code::{Instruction, Payload, Reg};
use crate::verify::types::Type;

/// What an `aget`, `aput`, `iget`, `iput`, `sget` or `sput` moves. Each has seven forms, in the same order.
#[derive(Clone, Copy)]
pub(super) struct Form(Type);

impl Form {
    #[inline]
    pub fn of(opcode: Opcode) -> Self {
        const FORMS: [Type; 7] =
            [Type::INT, Type::LONG, Type::OBJECT, Type::BOOLEAN, Type::BYTE, Type::CHAR, Type::SHORT];
        Self(FORMS[usize::from(opcode as u8 - Opcode::Aget as u8) % FORMS.len()])
    }

    /// Whether it is the form for a field or an element of this type.
    #[inline]
    pub fn moves(self, ty: Type) -> bool {
        match ty {
            Type::FLOAT => self.0 == Type::INT,
            Type::DOUBLE => self.0 == Type::LONG,
            _ => self.0 == if ty.is_object() { Type::OBJECT } else { ty },
        }
    }
}

impl Check<'_> {
    /// What the elements are of the array in a register; none if it is null.
    pub(super) fn array_in(&self, register: Reg) -> Checked<Option<Type>> {
        self.expect_that(register, |ty| ty.is_null() || ty.component().is_some(), "an array")
            .map(Type::component)
    }

    /// What the element is that an `aget` or `aput` names; none if the array is null.
    fn element(&self, instruction: &Instruction) -> Checked<Option<Type>> {
        let (opcode, array) = (instruction.opcode, instruction.register(1));
        self.expect(instruction.register(2), Type::INT)?;
        match self.array_in(array)? {
            Some(element) if !Form::of(opcode).moves(element) => {
                self.wrong(array, format_args!("an array that suits {}", opcode.mnemonic()))
            }
            element => Ok(element),
        }
    }

    pub(super) fn load_element(&self, instruction: &Instruction) -> Checked<Type> {
        // A load from null throws, so its result may pass as anything of its size.
        Ok(self.element(instruction)?.unwrap_or_else(|| match Form::of(instruction.opcode).0 {
            Type::OBJECT => Type::NULL,
            Type::INT => Type::constant(1),
            Type::LONG => Type::WIDE_CONSTANT,
            narrow => narrow,
        }))
    }

    pub(super) fn store_element(&self, instruction: &Instruction) -> Checked {
        let (value, form) = (instruction.register(0), Form::of(instruction.opcode));
        match self.element(instruction)? {
            // The store itself checks an object's class.
            Some(element) if !element.is_object() => self.expect_loosely(value, element),
            None if form.moves(self.get(value)) => self.expect(value, self.get(value)),
            _ => self.expect(value, form.0),
        }
    }

    pub(super) fn fill_new_array(&mut self, instruction: &Instruction) -> Checked {
        let array = self.accessed(id(instruction));
        let Some(element) = array.component() else {
            return self.require_type(false, id(instruction), "an array type");
        };
        instruction.registers.iter().try_for_each(|register| self.expect(register, element))?;
        self.result = array;
        Ok(())
    }

    pub(super) fn fill_array(&self, instruction: &Instruction) -> Checked {
        let array = instruction.register(0);
        let size = match self.array_in(array)? {
            None => return Ok(()),
            Some(element) if element.is_object() => return self.wrong(array, "an array of primitives"),
            Some(Type::BOOLEAN | Type::BYTE) => 1,
            Some(Type::CHAR | Type::SHORT) => 2,
            Some(Type::INT | Type::FLOAT) => 4,
            Some(_) => 8,
        };
        match instruction.target().and_then(|label| self.body.payload_at(label)) {
            Some(&Payload::Array { width, .. }) if width == size => Ok(()),
            Some(Payload::Array { width, .. }) => {
                self.wrong(array, format_args!("an array of {width}-byte elements"))
            }
            _ => self.reject("fill-array-data does not point to array data"),
        }
    }
}
