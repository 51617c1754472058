//! What a register holds, in one word: the lattice of ART's reg_type.cc.
//!
//! A primitive is the set of uses that it allows. The constant 0 allows most, and a register that was never
//! written none. So the merge of two primitives is their intersection.

use crate::Kind;
use crate::code::Label;

/// A class of the [`Hierarchy`](super::Hierarchy), or the primitive in an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct ClassId(pub u32);

impl ClassId {
    /// The letters of the primitives, which take the first ids.
    pub const PRIMITIVES: &[u8; 8] = b"ZBSCIFJD";
    /// Stands for any class at all.
    pub const UNKNOWN: Self = Self(8);
    /// Stands for any class of the platform.
    pub const SOME_PLATFORM: Self = Self(9);
    // The first of the core classes.
    pub const OBJECT: Self = Self(10);
    pub const THROWABLE: Self = Self(11);
    pub const STRING: Self = Self(12);
    pub const CLASS: Self = Self(13);
    pub const METHOD_HANDLE: Self = Self(14);
    pub const METHOD_TYPE: Self = Self(15);
    pub const VAR_HANDLE: Self = Self(16);
    /// How many ids a [`Type`] has room for.
    pub const COUNT: u32 = 1 << DIMENSIONS_SHIFT;

    pub fn is_primitive(self) -> bool {
        self.0 < Self::UNKNOWN.0
    }
}

/// What a register holds.
///
/// | bits 31 and 30 | the rest |
/// |---|---|
/// | `00` | the uses of a primitive; for one without uses, perhaps the number of the clash that spoiled it |
/// | `10` | array dimensions and a [`ClassId`] |
/// | `11` | the label of the `new-instance` whose object awaits its constructor |
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Type(u32);

const AS_BOOLEAN: u32 = 1;
const AS_BYTE: u32 = 1 << 1;
const AS_SHORT: u32 = 1 << 2;
const AS_CHAR: u32 = 1 << 3;
const AS_INT: u32 = 1 << 4;
const AS_FLOAT: u32 = 1 << 5;
const AS_LONG: u32 = 1 << 6;
const AS_DOUBLE: u32 = 1 << 7;
/// How far the uses of a wide value's high half lie from those of its low half.
const HIGH_SHIFT: u32 = 2;
const AS_NULL: u32 = 1 << 10;
const WRITTEN: u32 = 1 << 11;
const USES: u32 = WRITTEN - 1;
const CLASH_SHIFT: u32 = 12;
const DIMENSIONS_SHIFT: u32 = 22;
const UNINITIALISED: u32 = 1 << 30;
const REFERENCE: u32 = 1 << 31;

impl Type {
    /// Not written on some path. It also stands for `void`.
    pub const UNDEFINED: Self = Self(0);
    /// Written with unlike things on different paths. It may be copied, but not used.
    pub const CONFLICT: Self = Self(WRITTEN);
    pub const INT: Self = Self(WRITTEN | AS_INT);
    pub const SHORT: Self = Self(Self::INT.0 | AS_SHORT);
    pub const CHAR: Self = Self(Self::INT.0 | AS_CHAR);
    pub const BYTE: Self = Self(Self::SHORT.0 | AS_BYTE);
    pub const BOOLEAN: Self = Self(Self::BYTE.0 | AS_CHAR | AS_BOOLEAN);
    pub const FLOAT: Self = Self(WRITTEN | AS_FLOAT);
    pub const LONG: Self = Self(WRITTEN | AS_LONG);
    pub const DOUBLE: Self = Self(WRITTEN | AS_DOUBLE);
    pub const WIDE_CONSTANT: Self = Self(Self::LONG.0 | AS_DOUBLE);
    pub const NULL: Self = Self(WRITTEN | AS_NULL);
    pub const ZERO: Self = Self(Self::BOOLEAN.0 | AS_FLOAT | AS_NULL);
    pub const OBJECT: Self = Self::class(ClassId::OBJECT);
    pub const THROWABLE: Self = Self::class(ClassId::THROWABLE);
    /// `this`, in a constructor that has yet to call another.
    pub const UNINITIALISED_THIS: Self = Self(u32::MAX);
    /// How many clashes there is room to number.
    pub const CLASHES: usize = (UNINITIALISED >> CLASH_SHIFT) as usize - 1;

    pub const fn class(class: ClassId) -> Self {
        Self(REFERENCE | class.0)
    }

    /// An array of `element`; with no dimensions, the element itself.
    #[inline]
    pub fn array(element: ClassId, dimensions: u8) -> Self {
        use Type as T;
        if dimensions == 0 && element.is_primitive() {
            return [T::BOOLEAN, T::BYTE, T::SHORT, T::CHAR, T::INT, T::FLOAT, T::LONG, T::DOUBLE]
                [element.0 as usize];
        }
        Self(REFERENCE | u32::from(dimensions) << DIMENSIONS_SHIFT | element.0)
    }

    pub fn uninitialised(allocation: Label) -> Self {
        Self(REFERENCE | UNINITIALISED | allocation.0)
    }

    #[inline]
    pub fn constant(value: i32) -> Self {
        let narrowest = match value {
            0 => return Self::ZERO,
            1 => Self::BOOLEAN.0,
            2..0x80 => Self::BYTE.0 | AS_CHAR,
            0x80..0x8000 => Self::SHORT.0 | AS_CHAR,
            0x8000..0x10000 => Self::CHAR.0,
            -0x80..0 => Self::BYTE.0,
            -0x8000..-0x80 => Self::SHORT.0,
            _ => Self::INT.0,
        };
        Self(narrowest | AS_FLOAT)
    }

    /// What arithmetic on this kind takes and gives.
    #[inline]
    pub fn of_number(kind: Kind) -> Self {
        match kind {
            Kind::Float => Self::FLOAT,
            Kind::Long => Self::LONG,
            Kind::Double => Self::DOUBLE,
            _ => Self::INT,
        }
    }

    /// Whether it allows every use of a primitive.
    #[inline]
    pub fn is_a(self, primitive: Self) -> bool {
        self.0 & (REFERENCE | primitive.0) == primitive.0
    }

    #[inline]
    fn allows_any(self, uses: u32) -> bool {
        self.0 & REFERENCE == 0 && self.0 & uses != 0
    }

    /// Whether it is a 32-bit primitive.
    #[inline]
    pub fn is_narrow(self) -> bool {
        self.allows_any(AS_INT | AS_FLOAT)
    }

    /// Whether it is the low half of a wide value.
    #[inline]
    pub fn is_wide(self) -> bool {
        self.allows_any(AS_LONG | AS_DOUBLE)
    }

    /// What the register after a wide value holds.
    #[inline]
    pub fn high_half(self) -> Self {
        Self(WRITTEN | (self.0 & (AS_LONG | AS_DOUBLE)) << HIGH_SHIFT)
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.allows_any(AS_NULL)
    }

    /// Whether it is an object, initialised or not, or null.
    #[inline]
    pub fn is_reference(self) -> bool {
        self.0 & (REFERENCE | AS_NULL) != 0
    }

    /// Whether it is an initialised object or an array.
    #[inline]
    pub fn is_object(self) -> bool {
        self.0 & (REFERENCE | UNINITIALISED) == REFERENCE
    }

    #[inline]
    pub fn is_uninitialised(self) -> bool {
        self.0 & UNINITIALISED != 0
    }

    /// Whether it is undefined or a conflict.
    #[inline]
    pub fn is_spoiled(self) -> bool {
        self.0 & (REFERENCE | USES) == 0
    }

    #[inline]
    pub fn is_conflict(self) -> bool {
        self.0 & (REFERENCE | USES | WRITTEN) == WRITTEN
    }

    /// Of an uninitialised object: its `new-instance`.
    pub fn allocation(self) -> Label {
        Label(self.0 & !(REFERENCE | UNINITIALISED))
    }

    /// Of an object: its class, or that of the innermost elements.
    #[inline]
    pub fn element(self) -> ClassId {
        ClassId(self.0 & (ClassId::COUNT - 1))
    }

    /// Of an object: its array dimensions.
    #[inline]
    pub fn dimensions(self) -> u8 {
        (self.0 >> DIMENSIONS_SHIFT) as u8
    }

    /// What the elements are, if it is an array.
    #[inline]
    pub fn component(self) -> Option<Self> {
        let dimensions = self.dimensions().checked_sub(1).filter(|_| self.is_object())?;
        Some(Self::array(self.element(), dimensions))
    }

    /// Marks a spoiled type with the number of the clash that explains it.
    pub fn with_clash(self, clash: usize) -> Self {
        Self(self.0 & WRITTEN | (clash as u32 + 1) << CLASH_SHIFT)
    }

    /// Of a spoiled type: the clash that explains it.
    pub fn clash(self) -> Option<usize> {
        ((self.0 >> CLASH_SHIFT) as usize).checked_sub(1)
    }

    /// What a register holds where two paths meet. `join` is asked about two initialised objects.
    #[inline]
    pub fn merge(self, other: Self, join: impl FnOnce(Self, Self) -> Self) -> Self {
        match (self.0 & REFERENCE != 0, other.0 & REFERENCE != 0) {
            (true, true) if self.is_object() && other.is_object() => join(self, other),
            (true, false) if self.is_object() && other.is_null() => self,
            (false, true) if self.is_null() && other.is_object() => other,
            // A spoiled type stays as it is, with its mark.
            _ if self.is_spoiled() && (!self.is_conflict() || other.0 & (REFERENCE | WRITTEN) != 0) => self,
            _ if other.is_spoiled() => other,
            (false, false) => {
                let uses = self.0 & other.0;
                // ART has no type for a computed value that is both a `short` and a `char`.
                let is_signed = uses & (AS_BOOLEAN | AS_SHORT | AS_FLOAT) == AS_SHORT;
                Self(if is_signed { uses & !AS_CHAR } else { uses })
            }
            _ => Self::CONFLICT,
        }
    }

    /// Whether it is spoiled so that a merge with `other` leaves it as it is.
    #[inline]
    pub fn absorbs(self, other: Self) -> bool {
        (self == Self::UNDEFINED) | (self == Self::CONFLICT) & (other.0 & (REFERENCE | WRITTEN) != 0)
    }

    /// Names a primitive, with its article.
    pub fn primitive_name(self) -> &'static str {
        match self {
            Self::ZERO => "the constant 0",
            Self::NULL => "null",
            Self::BOOLEAN => "a boolean",
            Self::BYTE => "a byte",
            Self::SHORT => "a short",
            Self::CHAR => "a char",
            Self::INT => "an int",
            Self::FLOAT => "a float",
            Self::LONG => "a long",
            Self::DOUBLE => "a double",
            Self::WIDE_CONSTANT => "a 64-bit constant",
            _ if self.is_narrow() => "a 32-bit constant",
            _ if self.is_spoiled() => "nothing",
            _ => "the second half of a 64-bit value",
        }
    }
}
