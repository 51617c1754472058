//! Where each format keeps its operands, as a table for both reading and writing.
//!
//! A table, because a `match` on the format is mispredicted for nearly every other instruction.

use super::Format;

/// A run of bits, counted from the low end of an instruction's first code unit.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    shift: u8,
    /// The highest value that fits.
    pub max: u16,
}

impl Bits {
    const NONE: Self = Self::at(0, 0);

    const fn at(shift: u8, width: u32) -> Self {
        Self { shift, max: ((1u32 << width) - 1) as u16 }
    }

    #[inline]
    pub fn get(self, word: u64) -> u16 {
        (word >> self.shift) as u16 & self.max
    }

    #[inline]
    pub fn put(self, value: u16) -> u64 {
        u64::from(value & self.max) << self.shift
    }
}

/// The operands of one format.
pub(crate) struct Fields {
    pub registers: [Bits; 5],
    /// The number of registers is this, plus what `count` holds.
    pub fixed_count: u8,
    pub count: Bits,
    /// Of the literal, offset or index.
    value_shift: u8,
    value_width: u8,
}

impl Fields {
    const fn of(format: Format) -> Self {
        use Format::*;
        const A: Bits = Bits::at(8, 4);
        const B: Bits = Bits::at(12, 4);
        const AA: Bits = Bits::at(8, 8);
        let (used, count): (&[Bits], _) = match format {
            F10x | F10t | F20t | F30t => (&[], Bits::NONE),
            F11n => (&[A], Bits::NONE),
            F12x | F22t | F22s | F22c => (&[A, B], Bits::NONE),
            F11x | F21t | F21s | F21h | F21c | F31i | F31t | F31c | F51l => (&[AA], Bits::NONE),
            F22x => (&[AA, Bits::at(16, 16)], Bits::NONE),
            F22b => (&[AA, Bits::at(16, 8)], Bits::NONE),
            F23x => (&[AA, Bits::at(16, 8), Bits::at(24, 8)], Bits::NONE),
            F32x => (&[Bits::at(16, 16), Bits::at(32, 16)], Bits::NONE),
            F35c | F45cc => (&[Bits::at(32, 4), Bits::at(36, 4), Bits::at(40, 4), Bits::at(44, 4), A], B),
            F3rc | F4rcc => (&[Bits::at(32, 16)], AA),
        };
        let (value_shift, value_width) = match format {
            F11n => (12, 4),
            F10t => (8, 8),
            F22b => (24, 8),
            F30t | F31i | F31t | F31c => (16, 32),
            F51l => (16, 64),
            F10x | F12x | F11x | F22x | F23x | F32x => (0, 0),
            _ => (16, 16),
        };
        let mut registers = [Bits::NONE; 5];
        registers.split_at_mut(used.len()).0.copy_from_slice(used);
        let fixed_count = if count.max == 0 { used.len() as u8 } else { 0 };
        Self { registers, fixed_count, count, value_shift, value_width }
    }

    /// The literal or offset of the instruction that starts `window`, with its sign.
    #[inline]
    pub fn signed(&self, window: u128) -> i64 {
        let unused = 64 - u32::from(self.value_width);
        ((window >> (self.value_shift & 63)) as i64).wrapping_shl(unused).wrapping_shr(unused)
    }

    /// The bits of an instruction that hold `value`.
    #[inline]
    pub fn put_value(&self, value: i64) -> u128 {
        let mask = u64::MAX.unbounded_shr(64 - u32::from(self.value_width));
        u128::from(value as u64 & mask) << (self.value_shift & 63)
    }
}

impl Format {
    #[inline]
    pub(crate) const fn fields(self) -> &'static Fields {
        use Format::*;
        macro_rules! table {
            ($($format:ident)*) => {{
                let mut table = [const { Fields::of(F10x) }; F51l as usize + 1];
                $(table[$format as usize] = Fields::of($format);)*
                table
            }};
        }
        static TABLE: [Fields; F51l as usize + 1] = table! {
            F12x F11n F11x F10t F20t F22x F21t F21s F21h F21c F23x F22b F22t F22s F22c F30t F32x F31i F31t F31c
            F35c F3rc F45cc F4rcc F51l
        };
        &TABLE[self as usize]
    }
}
