//! The one table of instructions.
//!
//! See <https://source.android.com/docs/core/runtime/dalvik-bytecode>.

use super::Version;
use crate::PoolKind;

/// How an instruction's operands are packed. The first digit is its size in code units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in the specification")]
#[rustfmt::skip]
pub enum Format {
    F10x, F12x, F11n, F11x, F10t,
    F20t, F22x, F21t, F21s, F21h, F21c, F23x, F22b, F22t, F22s, F22c,
    F30t, F32x, F31i, F31t, F31c, F35c, F3rc,
    F45cc, F4rcc,
    F51l,
}

impl Format {
    /// The size in code units.
    pub const fn units(self) -> usize {
        use Format::*;
        match self {
            F10x | F12x | F11n | F11x | F10t => 1,
            F20t | F22x | F21t | F21s | F21h | F21c | F23x | F22b | F22t | F22s | F22c => 2,
            F30t | F32x | F31i | F31t | F31c | F35c | F3rc => 3,
            F45cc | F4rcc => 4,
            F51l => 5,
        }
    }

    /// The highest register that the operand at `position` can name.
    #[inline]
    pub const fn max_register(self, position: usize) -> u16 {
        // A place that the format lacks, such as the second of a range, sets no limit.
        match self.fields().registers[if position < 4 { position } else { 4 }].max {
            0 => u16::MAX,
            max => max,
        }
    }

    /// Whether the registers are a run of arguments, `{vA .. vB}`.
    pub const fn is_range(self) -> bool {
        matches!(self, Self::F3rc | Self::F4rcc)
    }

    /// Whether the registers are a list of up to five arguments, `{vA, vB}`.
    pub const fn is_list(self) -> bool {
        matches!(self, Self::F35c | Self::F45cc)
    }
}

/// Where control goes after an instruction, exceptions aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction.
    Next,
    /// To the target or the next instruction.
    Branch,
    /// To one of the payload's targets or the next instruction.
    Switch,
    /// To the target.
    Goto,
    /// To the caller.
    Return,
    /// To a handler.
    Throw,
}

impl Flow {
    /// Whether the next instruction can follow.
    pub const fn continues(self) -> bool {
        matches!(self, Self::Next | Self::Branch | Self::Switch)
    }
}

/// What a register holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `int`, or anything narrower.
    Int,
    /// `float`.
    Float,
    /// `long`, in two registers.
    Long,
    /// `double`, in two registers.
    Double,
    /// An object, an array or null.
    Reference,
    /// Any 32-bit primitive.
    Narrow,
    /// `long` or `double`.
    Wide,
    /// What `if-eq` compares.
    IntOrReference,
}

impl Kind {
    /// The kind of a type's values; none for `void`.
    pub fn of(descriptor: &[u8]) -> Option<Self> {
        match descriptor.first()? {
            b'V' => None,
            b'F' => Some(Self::Float),
            b'J' => Some(Self::Long),
            b'D' => Some(Self::Double),
            b'L' | b'[' => Some(Self::Reference),
            _ => Some(Self::Int),
        }
    }

    /// How many registers a value takes.
    pub const fn width(self) -> u16 {
        if matches!(self, Self::Long | Self::Double | Self::Wide) { 2 } else { 1 }
    }
}

/// What an instruction does with one of its register operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RegisterUse {
    /// What the register holds.
    pub kind: Kind,
    /// Whether its value is used.
    pub reads: bool,
    /// Whether it gets a new value, or with `check-cast` a new type.
    pub writes: bool,
}

#[derive(Clone, Copy)]
struct Row {
    opcode: Opcode,
    mnemonic: &'static str,
    format: Format,
    /// That of the format, which a walk over code then has one load sooner.
    units: u8,
    flow: Flow,
    throws: bool,
    pool: Option<PoolKind>,
    registers: [RegisterUse; 3],
    register_count: u8,
}

/// Reads the table's register column: a letter for each operand, upper case if it is written, and a leading
/// `=` if the first is both read and written.
const fn register_uses(column: &str) -> ([RegisterUse; 3], u8) {
    let (updates, letters) = match column.as_bytes() {
        [b'=', letters @ ..] => (true, letters),
        letters => (false, letters),
    };
    let mut uses = [RegisterUse { kind: Kind::Int, reads: false, writes: false }; 3];
    let mut position = 0;
    while position < letters.len() {
        let letter = letters[position];
        let kind = match letter.to_ascii_lowercase() {
            b'i' => Kind::Int,
            b'f' => Kind::Float,
            b'j' => Kind::Long,
            b'd' => Kind::Double,
            b'l' => Kind::Reference,
            b'n' => Kind::Narrow,
            b'w' => Kind::Wide,
            b'u' => Kind::IntOrReference,
            _ => panic!("unknown register kind"),
        };
        let reads = letter.is_ascii_lowercase();
        uses[position] = RegisterUse { kind, reads, writes: !reads || (updates && position == 0) };
        position += 1;
    }
    (uses, letters.len() as u8)
}

macro_rules! opcodes {
    (@throws throws) => { true };
    (@throws safe) => { false };
    (@pool) => { None };
    (@pool $pool:ident) => { Some(PoolKind::$pool) };
    ($($byte:literal $name:ident $mnemonic:literal $format:ident $registers:literal $flow:ident $throws:ident $($pool:ident)?;)*) => {
        /// An instruction's operation. Its discriminant is its byte.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $name = $byte,)*
        }

        static ROWS: [Row; 256] = {
            // Unused bytes get the row of `nop`, whose opcode then differs from the byte.
            let rows = [$({
                let (registers, register_count) = register_uses($registers);
                Row {
                    opcode: Opcode::$name,
                    mnemonic: $mnemonic,
                    format: Format::$format,
                    units: Format::$format.units() as u8,
                    flow: Flow::$flow,
                    throws: opcodes!(@throws $throws),
                    pool: opcodes!(@pool $($pool)?),
                    registers,
                    register_count,
                }
            }),*];
            let mut by_byte = [rows[0]; 256];
            let mut index = 0;
            while index < rows.len() {
                by_byte[rows[index].opcode as usize] = rows[index];
                index += 1;
            }
            by_byte
        };

        impl Opcode {
            /// The opcode that smali writes as `mnemonic`.
            pub fn from_mnemonic(mnemonic: &str) -> Option<Self> {
                match mnemonic { $($mnemonic => Some(Self::$name),)* _ => None }
            }
        }
    };
}

impl Opcode {
    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The opcode with this byte, unless it is unused.
    #[inline]
    pub fn from_byte(byte: u8) -> Option<Self> {
        Some(ROWS[usize::from(byte)].opcode).filter(|&opcode| opcode as u8 == byte)
    }

    /// The code units of an instruction that starts with this byte, unless it is a payload. One if it is unused.
    #[inline]
    pub(crate) fn units_of(byte: u8) -> usize {
        ROWS[usize::from(byte)].units.into()
    }

    /// Every opcode, by ascending byte.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..=u8::MAX).filter_map(Self::from_byte)
    }

    /// The name in smali.
    #[inline]
    pub fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// How the operands are packed.
    #[inline]
    pub fn format(self) -> Format {
        self.row().format
    }

    /// Where control goes next.
    #[inline]
    pub fn flow(self) -> Flow {
        self.row().flow
    }

    /// Whether it can throw (`kThrow` in ART's dex_instruction_list.h).
    #[inline]
    pub fn can_throw(self) -> bool {
        self.row().throws
    }

    /// The pool that its index refers to.
    #[inline]
    pub fn pool(self) -> Option<PoolKind> {
        self.row().pool
    }

    /// Its register operands, in order. A list or range of arguments is not among them.
    #[inline]
    pub fn registers(self) -> &'static [RegisterUse] {
        let row = self.row();
        &row.registers[..usize::from(row.register_count)]
    }

    /// Whether it calls a method.
    #[inline]
    pub fn is_invoke(self) -> bool {
        matches!(self.pool(), Some(PoolKind::Method | PoolKind::CallSite))
    }

    /// The first version of the format that has it.
    pub fn since(self) -> Version {
        match self {
            Self::ConstMethodHandle | Self::ConstMethodType => Version::V039,
            _ if self >= Self::InvokePolymorphic => Version::V038,
            _ => Version::V035,
        }
    }

    /// The `if` with the opposite condition.
    pub fn negated(self) -> Option<Self> {
        // Opposites are neighbours, from an even byte on.
        Self::from_byte(self as u8 ^ 1).filter(|_| self.flow() == Flow::Branch)
    }
}

// byte, name, mnemonic, format, registers, flow, whether it throws, pool
opcodes! {
    0x00 Nop "nop" F10x "" Next safe;
    0x01 Move "move" F12x "Nn" Next safe;
    0x02 MoveFrom16 "move/from16" F22x "Nn" Next safe;
    0x03 Move16 "move/16" F32x "Nn" Next safe;
    0x04 MoveWide "move-wide" F12x "Ww" Next safe;
    0x05 MoveWideFrom16 "move-wide/from16" F22x "Ww" Next safe;
    0x06 MoveWide16 "move-wide/16" F32x "Ww" Next safe;
    0x07 MoveObject "move-object" F12x "Ll" Next safe;
    0x08 MoveObjectFrom16 "move-object/from16" F22x "Ll" Next safe;
    0x09 MoveObject16 "move-object/16" F32x "Ll" Next safe;
    0x0a MoveResult "move-result" F11x "N" Next safe;
    0x0b MoveResultWide "move-result-wide" F11x "W" Next safe;
    0x0c MoveResultObject "move-result-object" F11x "L" Next safe;
    0x0d MoveException "move-exception" F11x "L" Next safe;
    0x0e ReturnVoid "return-void" F10x "" Return safe;
    0x0f Return "return" F11x "n" Return safe;
    0x10 ReturnWide "return-wide" F11x "w" Return safe;
    0x11 ReturnObject "return-object" F11x "l" Return safe;
    0x12 Const4 "const/4" F11n "N" Next safe;
    0x13 Const16 "const/16" F21s "N" Next safe;
    0x14 Const "const" F31i "N" Next safe;
    0x15 ConstHigh16 "const/high16" F21h "N" Next safe;
    0x16 ConstWide16 "const-wide/16" F21s "W" Next safe;
    0x17 ConstWide32 "const-wide/32" F31i "W" Next safe;
    0x18 ConstWide "const-wide" F51l "W" Next safe;
    0x19 ConstWideHigh16 "const-wide/high16" F21h "W" Next safe;
    0x1a ConstString "const-string" F21c "L" Next throws String;
    0x1b ConstStringJumbo "const-string/jumbo" F31c "L" Next throws String;
    0x1c ConstClass "const-class" F21c "L" Next throws Type;
    0x1d MonitorEnter "monitor-enter" F11x "l" Next throws;
    0x1e MonitorExit "monitor-exit" F11x "l" Next throws;
    0x1f CheckCast "check-cast" F21c "=l" Next throws Type;
    0x20 InstanceOf "instance-of" F22c "Il" Next throws Type;
    0x21 ArrayLength "array-length" F12x "Il" Next throws;
    0x22 NewInstance "new-instance" F21c "L" Next throws Type;
    0x23 NewArray "new-array" F22c "Li" Next throws Type;
    0x24 FilledNewArray "filled-new-array" F35c "" Next throws Type;
    0x25 FilledNewArrayRange "filled-new-array/range" F3rc "" Next throws Type;
    0x26 FillArrayData "fill-array-data" F31t "l" Next throws;
    0x27 Throw "throw" F11x "l" Throw throws;
    0x28 Goto "goto" F10t "" Goto safe;
    0x29 Goto16 "goto/16" F20t "" Goto safe;
    0x2a Goto32 "goto/32" F30t "" Goto safe;
    0x2b PackedSwitch "packed-switch" F31t "i" Switch safe;
    0x2c SparseSwitch "sparse-switch" F31t "i" Switch safe;
    0x2d CmplFloat "cmpl-float" F23x "Iff" Next safe;
    0x2e CmpgFloat "cmpg-float" F23x "Iff" Next safe;
    0x2f CmplDouble "cmpl-double" F23x "Idd" Next safe;
    0x30 CmpgDouble "cmpg-double" F23x "Idd" Next safe;
    0x31 CmpLong "cmp-long" F23x "Ijj" Next safe;
    0x32 IfEq "if-eq" F22t "uu" Branch safe;
    0x33 IfNe "if-ne" F22t "uu" Branch safe;
    0x34 IfLt "if-lt" F22t "ii" Branch safe;
    0x35 IfGe "if-ge" F22t "ii" Branch safe;
    0x36 IfGt "if-gt" F22t "ii" Branch safe;
    0x37 IfLe "if-le" F22t "ii" Branch safe;
    0x38 IfEqz "if-eqz" F21t "u" Branch safe;
    0x39 IfNez "if-nez" F21t "u" Branch safe;
    0x3a IfLtz "if-ltz" F21t "i" Branch safe;
    0x3b IfGez "if-gez" F21t "i" Branch safe;
    0x3c IfGtz "if-gtz" F21t "i" Branch safe;
    0x3d IfLez "if-lez" F21t "i" Branch safe;
    0x44 Aget "aget" F23x "Nli" Next throws;
    0x45 AgetWide "aget-wide" F23x "Wli" Next throws;
    0x46 AgetObject "aget-object" F23x "Lli" Next throws;
    0x47 AgetBoolean "aget-boolean" F23x "Ili" Next throws;
    0x48 AgetByte "aget-byte" F23x "Ili" Next throws;
    0x49 AgetChar "aget-char" F23x "Ili" Next throws;
    0x4a AgetShort "aget-short" F23x "Ili" Next throws;
    0x4b Aput "aput" F23x "nli" Next throws;
    0x4c AputWide "aput-wide" F23x "wli" Next throws;
    0x4d AputObject "aput-object" F23x "lli" Next throws;
    0x4e AputBoolean "aput-boolean" F23x "ili" Next throws;
    0x4f AputByte "aput-byte" F23x "ili" Next throws;
    0x50 AputChar "aput-char" F23x "ili" Next throws;
    0x51 AputShort "aput-short" F23x "ili" Next throws;
    0x52 Iget "iget" F22c "Nl" Next throws Field;
    0x53 IgetWide "iget-wide" F22c "Wl" Next throws Field;
    0x54 IgetObject "iget-object" F22c "Ll" Next throws Field;
    0x55 IgetBoolean "iget-boolean" F22c "Il" Next throws Field;
    0x56 IgetByte "iget-byte" F22c "Il" Next throws Field;
    0x57 IgetChar "iget-char" F22c "Il" Next throws Field;
    0x58 IgetShort "iget-short" F22c "Il" Next throws Field;
    0x59 Iput "iput" F22c "nl" Next throws Field;
    0x5a IputWide "iput-wide" F22c "wl" Next throws Field;
    0x5b IputObject "iput-object" F22c "ll" Next throws Field;
    0x5c IputBoolean "iput-boolean" F22c "il" Next throws Field;
    0x5d IputByte "iput-byte" F22c "il" Next throws Field;
    0x5e IputChar "iput-char" F22c "il" Next throws Field;
    0x5f IputShort "iput-short" F22c "il" Next throws Field;
    0x60 Sget "sget" F21c "N" Next throws Field;
    0x61 SgetWide "sget-wide" F21c "W" Next throws Field;
    0x62 SgetObject "sget-object" F21c "L" Next throws Field;
    0x63 SgetBoolean "sget-boolean" F21c "I" Next throws Field;
    0x64 SgetByte "sget-byte" F21c "I" Next throws Field;
    0x65 SgetChar "sget-char" F21c "I" Next throws Field;
    0x66 SgetShort "sget-short" F21c "I" Next throws Field;
    0x67 Sput "sput" F21c "n" Next throws Field;
    0x68 SputWide "sput-wide" F21c "w" Next throws Field;
    0x69 SputObject "sput-object" F21c "l" Next throws Field;
    0x6a SputBoolean "sput-boolean" F21c "i" Next throws Field;
    0x6b SputByte "sput-byte" F21c "i" Next throws Field;
    0x6c SputChar "sput-char" F21c "i" Next throws Field;
    0x6d SputShort "sput-short" F21c "i" Next throws Field;
    0x6e InvokeVirtual "invoke-virtual" F35c "" Next throws Method;
    0x6f InvokeSuper "invoke-super" F35c "" Next throws Method;
    0x70 InvokeDirect "invoke-direct" F35c "" Next throws Method;
    0x71 InvokeStatic "invoke-static" F35c "" Next throws Method;
    0x72 InvokeInterface "invoke-interface" F35c "" Next throws Method;
    0x74 InvokeVirtualRange "invoke-virtual/range" F3rc "" Next throws Method;
    0x75 InvokeSuperRange "invoke-super/range" F3rc "" Next throws Method;
    0x76 InvokeDirectRange "invoke-direct/range" F3rc "" Next throws Method;
    0x77 InvokeStaticRange "invoke-static/range" F3rc "" Next throws Method;
    0x78 InvokeInterfaceRange "invoke-interface/range" F3rc "" Next throws Method;
    0x7b NegInt "neg-int" F12x "Ii" Next safe;
    0x7c NotInt "not-int" F12x "Ii" Next safe;
    0x7d NegLong "neg-long" F12x "Jj" Next safe;
    0x7e NotLong "not-long" F12x "Jj" Next safe;
    0x7f NegFloat "neg-float" F12x "Ff" Next safe;
    0x80 NegDouble "neg-double" F12x "Dd" Next safe;
    0x81 IntToLong "int-to-long" F12x "Ji" Next safe;
    0x82 IntToFloat "int-to-float" F12x "Fi" Next safe;
    0x83 IntToDouble "int-to-double" F12x "Di" Next safe;
    0x84 LongToInt "long-to-int" F12x "Ij" Next safe;
    0x85 LongToFloat "long-to-float" F12x "Fj" Next safe;
    0x86 LongToDouble "long-to-double" F12x "Dj" Next safe;
    0x87 FloatToInt "float-to-int" F12x "If" Next safe;
    0x88 FloatToLong "float-to-long" F12x "Jf" Next safe;
    0x89 FloatToDouble "float-to-double" F12x "Df" Next safe;
    0x8a DoubleToInt "double-to-int" F12x "Id" Next safe;
    0x8b DoubleToLong "double-to-long" F12x "Jd" Next safe;
    0x8c DoubleToFloat "double-to-float" F12x "Fd" Next safe;
    0x8d IntToByte "int-to-byte" F12x "Ii" Next safe;
    0x8e IntToChar "int-to-char" F12x "Ii" Next safe;
    0x8f IntToShort "int-to-short" F12x "Ii" Next safe;
    0x90 AddInt "add-int" F23x "Iii" Next safe;
    0x91 SubInt "sub-int" F23x "Iii" Next safe;
    0x92 MulInt "mul-int" F23x "Iii" Next safe;
    0x93 DivInt "div-int" F23x "Iii" Next throws;
    0x94 RemInt "rem-int" F23x "Iii" Next throws;
    0x95 AndInt "and-int" F23x "Iii" Next safe;
    0x96 OrInt "or-int" F23x "Iii" Next safe;
    0x97 XorInt "xor-int" F23x "Iii" Next safe;
    0x98 ShlInt "shl-int" F23x "Iii" Next safe;
    0x99 ShrInt "shr-int" F23x "Iii" Next safe;
    0x9a UshrInt "ushr-int" F23x "Iii" Next safe;
    0x9b AddLong "add-long" F23x "Jjj" Next safe;
    0x9c SubLong "sub-long" F23x "Jjj" Next safe;
    0x9d MulLong "mul-long" F23x "Jjj" Next safe;
    0x9e DivLong "div-long" F23x "Jjj" Next throws;
    0x9f RemLong "rem-long" F23x "Jjj" Next throws;
    0xa0 AndLong "and-long" F23x "Jjj" Next safe;
    0xa1 OrLong "or-long" F23x "Jjj" Next safe;
    0xa2 XorLong "xor-long" F23x "Jjj" Next safe;
    0xa3 ShlLong "shl-long" F23x "Jji" Next safe;
    0xa4 ShrLong "shr-long" F23x "Jji" Next safe;
    0xa5 UshrLong "ushr-long" F23x "Jji" Next safe;
    0xa6 AddFloat "add-float" F23x "Fff" Next safe;
    0xa7 SubFloat "sub-float" F23x "Fff" Next safe;
    0xa8 MulFloat "mul-float" F23x "Fff" Next safe;
    0xa9 DivFloat "div-float" F23x "Fff" Next safe;
    0xaa RemFloat "rem-float" F23x "Fff" Next safe;
    0xab AddDouble "add-double" F23x "Ddd" Next safe;
    0xac SubDouble "sub-double" F23x "Ddd" Next safe;
    0xad MulDouble "mul-double" F23x "Ddd" Next safe;
    0xae DivDouble "div-double" F23x "Ddd" Next safe;
    0xaf RemDouble "rem-double" F23x "Ddd" Next safe;
    0xb0 AddInt2addr "add-int/2addr" F12x "=ii" Next safe;
    0xb1 SubInt2addr "sub-int/2addr" F12x "=ii" Next safe;
    0xb2 MulInt2addr "mul-int/2addr" F12x "=ii" Next safe;
    0xb3 DivInt2addr "div-int/2addr" F12x "=ii" Next throws;
    0xb4 RemInt2addr "rem-int/2addr" F12x "=ii" Next throws;
    0xb5 AndInt2addr "and-int/2addr" F12x "=ii" Next safe;
    0xb6 OrInt2addr "or-int/2addr" F12x "=ii" Next safe;
    0xb7 XorInt2addr "xor-int/2addr" F12x "=ii" Next safe;
    0xb8 ShlInt2addr "shl-int/2addr" F12x "=ii" Next safe;
    0xb9 ShrInt2addr "shr-int/2addr" F12x "=ii" Next safe;
    0xba UshrInt2addr "ushr-int/2addr" F12x "=ii" Next safe;
    0xbb AddLong2addr "add-long/2addr" F12x "=jj" Next safe;
    0xbc SubLong2addr "sub-long/2addr" F12x "=jj" Next safe;
    0xbd MulLong2addr "mul-long/2addr" F12x "=jj" Next safe;
    0xbe DivLong2addr "div-long/2addr" F12x "=jj" Next throws;
    0xbf RemLong2addr "rem-long/2addr" F12x "=jj" Next throws;
    0xc0 AndLong2addr "and-long/2addr" F12x "=jj" Next safe;
    0xc1 OrLong2addr "or-long/2addr" F12x "=jj" Next safe;
    0xc2 XorLong2addr "xor-long/2addr" F12x "=jj" Next safe;
    0xc3 ShlLong2addr "shl-long/2addr" F12x "=ji" Next safe;
    0xc4 ShrLong2addr "shr-long/2addr" F12x "=ji" Next safe;
    0xc5 UshrLong2addr "ushr-long/2addr" F12x "=ji" Next safe;
    0xc6 AddFloat2addr "add-float/2addr" F12x "=ff" Next safe;
    0xc7 SubFloat2addr "sub-float/2addr" F12x "=ff" Next safe;
    0xc8 MulFloat2addr "mul-float/2addr" F12x "=ff" Next safe;
    0xc9 DivFloat2addr "div-float/2addr" F12x "=ff" Next safe;
    0xca RemFloat2addr "rem-float/2addr" F12x "=ff" Next safe;
    0xcb AddDouble2addr "add-double/2addr" F12x "=dd" Next safe;
    0xcc SubDouble2addr "sub-double/2addr" F12x "=dd" Next safe;
    0xcd MulDouble2addr "mul-double/2addr" F12x "=dd" Next safe;
    0xce DivDouble2addr "div-double/2addr" F12x "=dd" Next safe;
    0xcf RemDouble2addr "rem-double/2addr" F12x "=dd" Next safe;
    0xd0 AddIntLit16 "add-int/lit16" F22s "Ii" Next safe;
    0xd1 RsubInt "rsub-int" F22s "Ii" Next safe;
    0xd2 MulIntLit16 "mul-int/lit16" F22s "Ii" Next safe;
    0xd3 DivIntLit16 "div-int/lit16" F22s "Ii" Next throws;
    0xd4 RemIntLit16 "rem-int/lit16" F22s "Ii" Next throws;
    0xd5 AndIntLit16 "and-int/lit16" F22s "Ii" Next safe;
    0xd6 OrIntLit16 "or-int/lit16" F22s "Ii" Next safe;
    0xd7 XorIntLit16 "xor-int/lit16" F22s "Ii" Next safe;
    0xd8 AddIntLit8 "add-int/lit8" F22b "Ii" Next safe;
    0xd9 RsubIntLit8 "rsub-int/lit8" F22b "Ii" Next safe;
    0xda MulIntLit8 "mul-int/lit8" F22b "Ii" Next safe;
    0xdb DivIntLit8 "div-int/lit8" F22b "Ii" Next throws;
    0xdc RemIntLit8 "rem-int/lit8" F22b "Ii" Next throws;
    0xdd AndIntLit8 "and-int/lit8" F22b "Ii" Next safe;
    0xde OrIntLit8 "or-int/lit8" F22b "Ii" Next safe;
    0xdf XorIntLit8 "xor-int/lit8" F22b "Ii" Next safe;
    0xe0 ShlIntLit8 "shl-int/lit8" F22b "Ii" Next safe;
    0xe1 ShrIntLit8 "shr-int/lit8" F22b "Ii" Next safe;
    0xe2 UshrIntLit8 "ushr-int/lit8" F22b "Ii" Next safe;
    0xfa InvokePolymorphic "invoke-polymorphic" F45cc "" Next throws Method;
    0xfb InvokePolymorphicRange "invoke-polymorphic/range" F4rcc "" Next throws Method;
    0xfc InvokeCustom "invoke-custom" F35c "" Next throws CallSite;
    0xfd InvokeCustomRange "invoke-custom/range" F3rc "" Next throws CallSite;
    0xfe ConstMethodHandle "const-method-handle" F21c "L" Next throws MethodHandle;
    0xff ConstMethodType "const-method-type" F21c "L" Next throws Proto;
}
