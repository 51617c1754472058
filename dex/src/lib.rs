//! Reads, edits and writes DEX files, versions 035 to 041.
//!
//! | to | use |
//! |---|---|
//! | look at a file | [`read::DexFile`], which borrows from the bytes and parses only what is asked for |
//! | change or make classes | [`Dex`], [`Class`] and [`Pools`] |
//! | read or build a method's instructions | [`code::Body`] |
//! | add calls to a method | [`edit::Editor`], which finds the registers |
//! | write a file | [`Dex::write`], or [`Dex::write_split`] if the ids may not fit in one |
//! | see raw items and the opcode table | [`mod@format`] |
//!
//! Everything is named by id, and positions by label. Sorting the pools, widening strings and branches,
//! and the checksums are the writer's business.
//!
//! ```
//! use dexlathe_dex::code::{Body, Instruction, Operand, Reg};
//! use dexlathe_dex::{Access, Class, Dex, Method, Opcode, Version};
//!
//! let mut dex = Dex::new(Version::V035);
//! let (ty, object) = (dex.pools.add_type("LAnswer;"), dex.pools.add_type("Ljava/lang/Object;"));
//! let get = dex.pools.add_method("LAnswer;", "get", &[], "I");
//! let instructions =
//!     vec![Instruction::constant(Reg(0), 42), Instruction::new(Opcode::Return, &[Reg(0)], Operand::None)];
//! let body = Body { registers: 1, instructions, ..Body::default() };
//! let mut class = Class::new(ty, Access::PUBLIC, Some(object));
//! class.methods.push(Method::new(get, Access::PUBLIC | Access::STATIC, Some(body.into())));
//! dex.classes.push(class);
//!
//! let bytes = dex.write()?;
//! let dex = Dex::read(&bytes)?;
//! assert_eq!(dex.pools.show_method(dex.classes[0].methods[0].id).to_string(), "LAnswer;->get()I");
//! # Ok::<(), dexlathe_dex::Error>(())
//! ```

pub mod code;
pub mod edit;
mod error;
pub mod format;
mod ids;
pub mod limits;
mod model;
mod mutf8;
pub mod read;
pub mod verify;
mod write;

pub use error::{Error, Result};
pub use format::{Access, Flow, Format, Kind, Opcode, RegisterUse, Version};
pub use ids::*;
pub use model::*;
pub use mutf8::Mutf8;
pub use write::{Numbering, Written};
