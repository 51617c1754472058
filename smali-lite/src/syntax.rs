//! The words of the language, stated once for the parser and the printer.

use dexlathe_dex::Access;

/// What access flags stand on. Some bits have a different name on each.
#[derive(Clone, Copy)]
pub enum Holder {
    Class = 1,
    Field = 2,
    Method = 4,
}

/// Each flag in the order in which it is printed, with the sum of its [`Holder`]s.
const FLAGS: [(&str, Access, u8); 19] = [
    ("public", Access::PUBLIC, 7),
    ("private", Access::PRIVATE, 7),
    ("protected", Access::PROTECTED, 7),
    ("static", Access::STATIC, 7),
    ("final", Access::FINAL, 7),
    ("synchronized", Access::SYNCHRONIZED, 4),
    ("volatile", Access::VOLATILE, 2),
    ("bridge", Access::BRIDGE, 4),
    ("transient", Access::TRANSIENT, 2),
    ("varargs", Access::VARARGS, 4),
    ("native", Access::NATIVE, 4),
    ("interface", Access::INTERFACE, 1),
    ("abstract", Access::ABSTRACT, 5),
    ("strictfp", Access::STRICT, 4),
    ("synthetic", Access::SYNTHETIC, 7),
    ("annotation", Access::ANNOTATION, 1),
    ("enum", Access::ENUM, 3),
    ("constructor", Access::CONSTRUCTOR, 4),
    ("declared-synchronized", Access::DECLARED_SYNCHRONIZED, 4),
];

/// The names of the flags that are set.
pub fn flag_names(access: Access, holder: Holder) -> impl Iterator<Item = &'static str> {
    let is_set =
        move |&&(_, flag, holders): &&(_, _, u8)| access.contains(flag) && holders & holder as u8 != 0;
    FLAGS.iter().filter(is_set).map(|&(name, ..)| name)
}

/// The flag with this name. Hidden-API restrictions, which count only on the boot class path, set none.
pub fn flag_named(name: &str) -> Option<Access> {
    let is_restriction = || {
        name.starts_with("greylist")
            || ["whitelist", "blacklist", "core-platform-api", "test-api"].contains(&name)
    };
    FLAGS
        .iter()
        .find(|flag| flag.0 == name)
        .map(|flag| flag.1)
        .or_else(|| is_restriction().then(Access::empty))
}

/// The kinds of method handle, by number.
pub const HANDLE_KINDS: [&str; 9] = [
    "static-put",
    "static-get",
    "instance-put",
    "instance-get",
    "invoke-static",
    "invoke-instance",
    "invoke-constructor",
    "invoke-direct",
    "invoke-interface",
];

/// The kind of a call site's bootstrap handle, unless the text names another.
pub const BOOTSTRAP_KIND: dexlathe_dex::HandleKind = dexlathe_dex::HandleKind(4);

/// The visibilities of annotations, by number.
pub const VISIBILITIES: [&str; 3] = ["build", "runtime", "system"];

/// What stands in place of code that could not be decoded. The parser refuses it, so that none is lost.
pub const UNDECODABLE: &str = ".undecodable";

/// What marks a class of which only some methods are shown. The parser refuses it too.
pub const EXCERPT: &str = ".excerpt";

/// Whether a byte of UTF-8 can be part of a name without backquotes.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte < 0x80 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'-' | b'_');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Whether a name can have this character only from DEX 040 on, and then inside backquotes.
pub fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}')
}
