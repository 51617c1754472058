//! Fixed-size items and constants, with the specification's names.
#![expect(missing_docs, reason = "fields and constants are named as in the specification")]

use scroll::{Pread, Pwrite, SizeWith};

use crate::PoolKind;

/// Stands for an absent index.
pub const NO_INDEX: u32 = u32::MAX;
pub const ENDIAN_TAG: u32 = 0x1234_5678;
pub const HEADER_SIZE: usize = 0x70;
/// Version 041 adds `container_size` and `header_offset`.
pub const CONTAINER_HEADER_SIZE: usize = 0x78;
/// Where the bytes start that the Adler-32 covers. The SHA-1 lies here.
pub const CHECKSUMMED_FROM: usize = 12;
/// Where the bytes start that the SHA-1 covers.
pub const SIGNED_FROM: usize = 32;

/// The number in a file's magic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u8);

impl Version {
    /// Every Android.
    pub const V035: Self = Self(35);
    /// API 24: default and static interface methods.
    pub const V037: Self = Self(37);
    /// API 26: `invoke-polymorphic` and `invoke-custom`.
    pub const V038: Self = Self(38);
    /// API 28: `const-method-handle` and `const-method-type`.
    pub const V039: Self = Self(39);
    /// API 30: more characters in names.
    pub const V040: Self = Self(40);
    /// API 35: several files in one container. Read only; its members are written as 039.
    pub const V041: Self = Self(41);

    pub fn magic(self) -> [u8; 8] {
        [b'd', b'e', b'x', b'\n', b'0', b'0' + self.0 / 10, b'0' + self.0 % 10, 0]
    }

    /// The first API level that reads it.
    pub fn min_api(self) -> u32 {
        match self {
            Self::V037 => 24,
            Self::V038 => 26,
            Self::V039 => 28,
            Self::V040 => 30,
            Self::V041 => 35,
            _ => 1,
        }
    }

    /// The version that compilers write for an app of this `minSdk`.
    pub fn for_api(level: u32) -> Self {
        [Self::V039, Self::V038, Self::V037]
            .into_iter()
            .find(|version| version.min_api() <= level)
            .unwrap_or(Self::V035)
    }

    /// The version that `magic` names, if Android knows it.
    pub fn from_magic(magic: [u8; 8]) -> Option<Self> {
        let known = [Self::V035, Self::V037, Self::V038, Self::V039, Self::V040, Self::V041];
        known.into_iter().find(|version| version.magic() == magic)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:03}", self.0)
    }
}

macro_rules! items {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Pread, Pwrite, SizeWith)]
        pub struct $name { $(pub $field: $type),* }
    )*};
}

items! {
    /// A count, and where the first item lies.
    Span { size: u32, offset: u32 }
    Header {
        magic: [u8; 8],
        checksum: u32,
        signature: [u8; 20],
        file_size: u32,
        header_size: u32,
        endian_tag: u32,
        link: Span,
        map_off: u32,
        string_ids: Span,
        type_ids: Span,
        proto_ids: Span,
        field_ids: Span,
        method_ids: Span,
        class_defs: Span,
        data: Span,
    }
    MapItem { kind: u16, unused: u16, size: u32, offset: u32 }
    ProtoIdItem { shorty_idx: u32, return_type_idx: u32, parameters_off: u32 }
    /// `field_id_item` and `method_id_item`. The descriptor is a type or a prototype.
    MemberIdItem { class_idx: u16, descriptor_idx: u16, name_idx: u32 }
    MethodHandleItem { kind: u16, unused: u16, member_idx: u16, unused_too: u16 }
    ClassDefItem {
        class_idx: u32,
        access_flags: u32,
        superclass_idx: u32,
        interfaces_off: u32,
        source_file_idx: u32,
        annotations_off: u32,
        class_data_off: u32,
        static_values_off: u32,
    }
    /// The start of a `code_item`.
    CodeHeader {
        registers_size: u16,
        ins_size: u16,
        outs_size: u16,
        tries_size: u16,
        debug_info_off: u32,
        insns_size: u32,
    }
    TryItem { start_addr: u32, insn_count: u16, handler_off: u16 }
}

/// The type of a [`MapItem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Section(pub u16);

macro_rules! sections {
    ($($constant:ident $code:literal $name:literal $alignment:literal;)*) => {
        impl Section {
            $(pub const $constant: Self = Self($code);)*

            /// The specification's name for one item, if it knows the type.
            pub fn name(self) -> Option<&'static str> {
                match self.0 { $($code => Some($name),)* _ => None }
            }

            /// What each item's offset is a multiple of.
            pub fn alignment(self) -> usize {
                match self.0 { $($code => $alignment,)* _ => 4 }
            }
        }
    };
}

sections! {
    HEADER 0x0000 "header_item" 4;
    STRING_IDS 0x0001 "string_id_item" 4;
    TYPE_IDS 0x0002 "type_id_item" 4;
    PROTO_IDS 0x0003 "proto_id_item" 4;
    FIELD_IDS 0x0004 "field_id_item" 4;
    METHOD_IDS 0x0005 "method_id_item" 4;
    CLASS_DEFS 0x0006 "class_def_item" 4;
    CALL_SITE_IDS 0x0007 "call_site_id_item" 4;
    METHOD_HANDLES 0x0008 "method_handle_item" 4;
    MAP_LIST 0x1000 "map_list" 4;
    TYPE_LISTS 0x1001 "type_list" 4;
    ANNOTATION_SET_REF_LISTS 0x1002 "annotation_set_ref_list" 4;
    ANNOTATION_SETS 0x1003 "annotation_set_item" 4;
    CLASS_DATA 0x2000 "class_data_item" 1;
    CODE 0x2001 "code_item" 4;
    STRING_DATA 0x2002 "string_data_item" 1;
    DEBUG_INFO 0x2003 "debug_info_item" 1;
    ANNOTATIONS 0x2004 "annotation_item" 1;
    ENCODED_ARRAYS 0x2005 "encoded_array_item" 1;
    ANNOTATION_DIRECTORIES 0x2006 "annotations_directory_item" 4;
    HIDDENAPI 0xf000 "hiddenapi_class_data_item" 4;
}

impl PoolKind {
    /// The section that holds this pool, and the bytes of one entry.
    pub fn section(self) -> (Section, usize) {
        match self {
            Self::String => (Section::STRING_IDS, 4),
            Self::Type => (Section::TYPE_IDS, 4),
            Self::Proto => (Section::PROTO_IDS, 12),
            Self::Field => (Section::FIELD_IDS, 8),
            Self::Method => (Section::METHOD_IDS, 8),
            Self::CallSite => (Section::CALL_SITE_IDS, 4),
            Self::MethodHandle => (Section::METHOD_HANDLES, 8),
        }
    }
}

/// The low five bits of an `encoded_value`'s first byte.
pub mod value_type {
    pub const BYTE: u8 = 0x00;
    pub const SHORT: u8 = 0x02;
    pub const CHAR: u8 = 0x03;
    pub const INT: u8 = 0x04;
    pub const LONG: u8 = 0x06;
    pub const FLOAT: u8 = 0x10;
    pub const DOUBLE: u8 = 0x11;
    pub const METHOD_TYPE: u8 = 0x15;
    pub const METHOD_HANDLE: u8 = 0x16;
    pub const STRING: u8 = 0x17;
    pub const TYPE: u8 = 0x18;
    pub const FIELD: u8 = 0x19;
    pub const METHOD: u8 = 0x1a;
    pub const ENUM: u8 = 0x1b;
    pub const ARRAY: u8 = 0x1c;
    pub const ANNOTATION: u8 = 0x1d;
    pub const NULL: u8 = 0x1e;
    pub const BOOLEAN: u8 = 0x1f;
}

/// The opcodes of a `debug_info_item`.
pub mod debug_op {
    pub const END_SEQUENCE: u8 = 0x00;
    pub const ADVANCE_PC: u8 = 0x01;
    pub const ADVANCE_LINE: u8 = 0x02;
    pub const START_LOCAL: u8 = 0x03;
    pub const START_LOCAL_EXTENDED: u8 = 0x04;
    pub const END_LOCAL: u8 = 0x05;
    pub const RESTART_LOCAL: u8 = 0x06;
    pub const SET_PROLOGUE_END: u8 = 0x07;
    pub const SET_EPILOGUE_BEGIN: u8 = 0x08;
    pub const SET_FILE: u8 = 0x09;
    pub const FIRST_SPECIAL: u8 = 0x0a;
    pub const LINE_BASE: i32 = -4;
    pub const LINE_RANGE: u8 = 15;
}

/// The first code unit of each payload.
pub mod payload_ident {
    pub const PACKED_SWITCH: u16 = 0x0100;
    pub const SPARSE_SWITCH: u16 = 0x0200;
    pub const ARRAY_DATA: u16 = 0x0300;
}
