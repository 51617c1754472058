//! The most that an input may hold. Each is far above what users bring.

/// The bytes of a rule file.
pub(crate) const RULE_FILE_BYTES: usize = 1 << 20;
/// The rules in it.
pub(crate) const RULES: usize = 10_000;
