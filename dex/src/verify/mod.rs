//! Checks code by the rules of ART's verifier, without the Android framework.
//!
//! Build one [`Hierarchy`] from all of an app's files, and give each thread a [`Verifier`]. The framework's
//! classes are unknown, so a finding is raised only if it holds whatever they look like.
//!
//! | to check | use |
//! |---|---|
//! | a file's layout, names and flags | [`check_structure`] |
//! | a class against its supertypes | [`Scope::check_class`] |
//! | a method's code | [`Verifier::check`], or [`Verifier::check_stored`] for code that came from a file |
//!
//! ```
//! use dexlathe_dex::code::{Body, Instruction, Operand, Reg};
//! use dexlathe_dex::verify::{Hierarchy, Severity, Verifier};
//! use dexlathe_dex::{Access, Dex, Opcode, Version};
//!
//! let mut dex = Dex::new(Version::V035);
//! let hierarchy = Hierarchy::new([&dex]);
//!
//! let get = dex.pools.add_method("LAnswer;", "get", &["F"], "I");
//! let instructions = vec![Instruction::new(Opcode::Return, &[Reg(0)], Operand::None)];
//! let body = Body { registers: 1, ins: 1, instructions, ..Body::default() };
//! let finding = Verifier::default().check(hierarchy.scope(0, &dex.pools), get, Access::STATIC, &body).unwrap();
//! assert_eq!(finding.severity, Severity::Rejected);
//! assert_eq!(finding.message, "p0 holds a float, but an int is needed");
//! ```

mod finding;
mod hierarchy;
mod method;
mod structure;
mod types;

pub use finding::{Finding, Severity};
pub use hierarchy::{Fit, Hierarchy, Scope};
pub use method::Verifier;
pub use structure::check_structure;
