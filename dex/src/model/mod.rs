//! The editable model: pools, classes and their members.

mod class;
mod import;
mod parse;
mod pools;
mod table;
mod value;

pub use class::{Class, Code, Dex, Field, Method};
pub use import::Importer;
pub(crate) use pools::Text;
pub use pools::{FieldRef, HandleKind, MethodHandle, MethodRef, Pools, Proto};
pub(crate) use table::Table;
pub use value::{Annotation, AnnotationItem, Value, Visibility};
