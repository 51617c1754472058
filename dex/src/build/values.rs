//! Constants, objects, fields and boxes.

use super::{CodeBuilder, Named, Var};
use crate::code::Operand;
use crate::{FieldId, Kind, MethodId, Opcode};

/// Each primitive's descriptor, its wrapper's, and the method that unwraps it.
const WRAPPERS: [(&str, &str, &str); 8] = [
    ("Z", "Ljava/lang/Boolean;", "booleanValue"),
    ("B", "Ljava/lang/Byte;", "byteValue"),
    ("S", "Ljava/lang/Short;", "shortValue"),
    ("C", "Ljava/lang/Character;", "charValue"),
    ("I", "Ljava/lang/Integer;", "intValue"),
    ("J", "Ljava/lang/Long;", "longValue"),
    ("F", "Ljava/lang/Float;", "floatValue"),
    ("D", "Ljava/lang/Double;", "doubleValue"),
];

/// The class that boxes a primitive type. Both are descriptors.
pub fn wrapper_of(primitive: &str) -> Option<&'static str> {
    WRAPPERS.iter().find(|row| row.0 == primitive).map(|row| row.1)
}

/// Values.
impl CodeBuilder<'_, '_> {
    /// An `int`, or anything narrower.
    pub fn int(&mut self, value: i32) -> Var {
        self.compute(Opcode::Const, &[], Operand::Literal(value.into()))
    }

    /// A `long`.
    pub fn long(&mut self, value: i64) -> Var {
        self.compute(Opcode::ConstWide, &[], Operand::Literal(value))
    }

    /// A `float`.
    pub fn float(&mut self, value: f32) -> Var {
        self.int(value.to_bits().cast_signed())
    }

    /// A `double`.
    pub fn double(&mut self, value: f64) -> Var {
        self.long(value.to_bits().cast_signed())
    }

    /// `null`.
    pub fn null(&mut self) -> Var {
        let null = self.variable(Kind::Reference);
        self.op(Opcode::Const16, &[null], Operand::Literal(0));
        null
    }

    /// A string.
    pub fn string(&mut self, text: &str) -> Var {
        let text = self.pools.add_string(text);
        self.compute(Opcode::ConstString, &[], text)
    }

    /// A new object, from its constructor.
    pub fn new_object(&mut self, constructor: impl Named<MethodId>, arguments: &[Var]) -> Var {
        let Some(constructor) = self.resolve(constructor) else { return self.null() };
        let object = self.compute(Opcode::NewInstance, &[], self.pools[constructor].class);
        self.invoke(Opcode::InvokeDirect, constructor, &[&[object], arguments].concat());
        object
    }

    /// A new `Object[]` with these elements.
    pub fn objects(&mut self, elements: &[Var]) -> Var {
        let (index, ty) = (self.int(elements.len() as i32), self.pools.add_type("[Ljava/lang/Object;"));
        let array = self.compute(Opcode::NewArray, &[index], ty);
        for (&element, position) in elements.iter().zip(0..) {
            self.op(Opcode::Const16, &[index], Operand::Literal(position));
            self.op(Opcode::AputObject, &[element, array, index], Operand::None);
        }
        array
    }

    /// Reads a field of an object, or else a static one.
    pub fn get(&mut self, object: Option<Var>, field: impl Named<FieldId>) -> Var {
        let Some(field) = self.resolve(field) else { return self.null() };
        let opcode = self.access_of(field, if object.is_some() { Opcode::Iget } else { Opcode::Sget });
        self.compute(opcode, object.as_slice(), field)
    }

    /// Writes a field of an object, or else a static one.
    pub fn put(&mut self, object: Option<Var>, field: impl Named<FieldId>, value: Var) {
        let Some(field) = self.resolve(field) else { return };
        let opcode = self.access_of(field, if object.is_some() { Opcode::Iput } else { Opcode::Sput });
        self.op(opcode, &[&[value], object.as_slice()].concat(), field);
    }

    /// The same object in a new variable, cast to a type.
    pub fn cast(&mut self, object: Var, descriptor: &str) -> Var {
        let (cast, ty) = (self.variable(Kind::Reference), self.pools.add_type(descriptor));
        self.assign(cast, object);
        self.op(Opcode::CheckCast, &[cast], ty);
        cast
    }

    /// A value of the type `descriptor` as an object: a primitive is boxed.
    pub fn to_object(&mut self, value: Var, descriptor: &str) -> Var {
        let Some(wrapper) = wrapper_of(descriptor) else { return value };
        let value_of = self.pools.add_method(wrapper, "valueOf", &[descriptor], wrapper);
        self.call(Opcode::InvokeStatic, value_of, &[value])
    }

    /// An object as a value of the type `descriptor`: it is cast, and for a primitive unboxed.
    pub fn to_type(&mut self, object: Var, descriptor: &str) -> Var {
        match WRAPPERS.iter().find(|row| row.0 == descriptor) {
            None if descriptor == "Ljava/lang/Object;" => object,
            None => self.cast(object, descriptor),
            Some(&(_, wrapper, unwrap)) => {
                let (boxed, unwrap) =
                    (self.cast(object, wrapper), self.pools.add_method(wrapper, unwrap, &[], descriptor));
                self.call(Opcode::InvokeVirtual, unwrap, &[boxed])
            }
        }
    }

    /// Each family of field instructions has its types in the same order, from `first` on.
    fn access_of(&self, field: FieldId, first: Opcode) -> Opcode {
        let distance = match self.pools.descriptor(self.pools[field].ty).0 {
            b"I" | b"F" => 0,
            b"J" | b"D" => 1,
            b"Z" => 3,
            b"B" => 4,
            b"C" => 5,
            b"S" => 6,
            _ => 2,
        };
        Opcode::from_byte(first as u8 + distance).expect("a family has seven opcodes")
    }
}
