//! Real names: R8 mappings, patterns and the symbol file.
//!
//! | to | use |
//! |---|---|
//! | turn a DEX's descriptors into real names, with or without a mapping | [`Mapping`] |
//! | choose methods by real name | [`Filter`] |
//! | store the names behind the numbers that probes carry | [`Chunk`], [`write_symbols`] |
//! | read them back | [`Symbols`] |
//! | put real names into a stack trace or a logcat dump | [`retrace`] |
//!
//! ```
//! use dexlathe_symbols::{Filter, Mapping, Position};
//!
//! let text = "com.example.Cache -> a.b:
//!     1:4:byte[] com.example.Pool.take():70:73 -> a
//!     1:4:byte[] get(int,com.example.Cache):12 -> a
//! ";
//! let mapping = Mapping::from_bytes(text.into(), "mapping.txt".as_ref())?;
//! let class = mapping.class("La/b;", None);
//! let method = class.method("a", ["I", "La/b;"], "[B", Position::Line(1));
//! assert_eq!(method.name().to_string(), "com.example.Cache.get(int,com.example.Cache)");
//!
//! let innermost = method.innermost(Position::Line(2));
//! assert_eq!((innermost.method.name, innermost.line), ("take", Some(71)));
//!
//! assert!(Filter::new(["com.example.**"], ["*.put"])?.selects(method.name()));
//! # Ok::<(), dexlathe_symbols::Error>(())
//! ```

mod error;
mod file;
mod limits;
mod mapping;
mod method_set;
mod names;
mod patterns;
mod retrace;

pub use error::Error;
pub use file::{
    BlockSymbol, CallKind, Chunk, DexMethod, MethodId, MethodSymbol, Probing, SiteId, SiteSymbol, Size,
    Symbols, write_symbols,
};
pub use mapping::{Class, Mapping, Method, Position};
pub use method_set::MethodSet;
pub use names::{Frame, MethodName, Source, descriptor, java_type, push_java_type};
pub use patterns::Filter;
pub use retrace::{Retraced, retrace};
