//! What a check finds.

use std::fmt;

use crate::code::Label;

/// What ART does about a fault, from the mildest to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// It accepts the class, and the instruction throws when it runs.
    Soft,
    /// It cannot prove that locks balance, and so leaves the method in its slowest interpreter.
    Lock,
    /// Unknown: the method is past [`limits::VERIFIER_STATE`](crate::limits::VERIFIER_STATE) or
    /// [`limits::VERIFIER_WORK`](crate::limits::VERIFIER_WORK).
    Unchecked,
    /// It rejects the class, or the file.
    Rejected,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["soft", "lock", "unchecked", "rejected"][*self as usize])
    }
}

/// A fault in a method.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What ART does about it.
    pub severity: Severity,
    /// The instruction at which it shows.
    pub at: Label,
    /// What is wrong, in plain words. Registers are named as smali names them.
    pub message: String,
}
