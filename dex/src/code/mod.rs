//! A method's code in the form that passes, printers and the verifier work on.
//!
//! Positions are [`Label`]s and operands are ids. Branch widths, jumbo strings and payload alignment are left
//! to the writer.

mod body;
mod debug;
mod decode;
mod instruction;

pub use body::{Body, Handlers, Label, Payload, Pc, Try};
pub use debug::{DebugEvent, DebugInfo, Line};
pub use instruction::{Instruction, Operand, Reg, Registers};
