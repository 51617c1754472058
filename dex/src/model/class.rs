//! Classes and their members.

use std::borrow::Cow;

use super::{AnnotationItem, Pools, Value};
use crate::code::Body;
use crate::read::CodeItem;
use crate::{Access, FieldId, MethodId, Result, StringId, TypeId, Version};

/// A DEX file to edit. It borrows strings and untouched code from the bytes that it was read from.
#[derive(Debug, Clone)]
pub struct Dex<'a> {
    /// The version to write.
    pub version: Version,
    /// What the classes' ids name.
    pub pools: Pools<'a>,
    /// The classes. The writer keeps their order, except that supertypes go first.
    pub classes: Vec<Class<'a>>,
}

impl Dex<'_> {
    /// The descriptor of each class.
    pub fn descriptors(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.classes.iter().map(|class| self.pools.descriptor(class.ty).to_str())
    }

    /// The strings in which a compiler says what it built: its markers, and each class's source file.
    pub fn origins(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let sources = self.classes.iter().filter_map(|class| class.source_file);
        self.pools.markers().chain(sources).map(|name| self.pools.string(name).to_str())
    }

    /// A file without classes.
    pub fn new(version: Version) -> Self {
        Self { version, pools: Pools::default(), classes: Vec::new() }
    }
}

/// A class or an interface.
#[derive(Debug, Clone)]
pub struct Class<'a> {
    /// The type that it defines.
    pub ty: TypeId,
    /// Its flags.
    pub access: Access,
    /// None only for `java.lang.Object`.
    pub superclass: Option<TypeId>,
    /// The interfaces that it implements directly.
    pub interfaces: Vec<TypeId>,
    /// The file name that stack traces show.
    pub source_file: Option<StringId>,
    /// Its own annotations.
    pub annotations: Vec<AnnotationItem>,
    /// Static and instance fields, in any order.
    pub fields: Vec<Field>,
    /// Direct and virtual methods, in any order.
    pub methods: Vec<Method<'a>>,
}

impl Class<'_> {
    /// A class without members.
    pub fn new(ty: TypeId, access: Access, superclass: Option<TypeId>) -> Self {
        Self {
            ty,
            access,
            superclass,
            interfaces: Vec::new(),
            source_file: None,
            annotations: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
        }
    }
}

/// A field that a class defines.
#[derive(Debug, Clone)]
pub struct Field {
    /// Its class, name and type.
    pub id: FieldId,
    /// Its flags.
    pub access: Access,
    /// A static field's value before `<clinit>` runs.
    pub initial: Option<Value>,
    /// Its annotations.
    pub annotations: Vec<AnnotationItem>,
}

impl Field {
    /// A field without a value or annotations.
    pub fn new(id: FieldId, access: Access) -> Self {
        Self { id, access, initial: None, annotations: Vec::new() }
    }
}

/// A method that a class defines.
#[derive(Debug, Clone)]
pub struct Method<'a> {
    /// Its class, name and prototype.
    pub id: MethodId,
    /// Its flags.
    pub access: Access,
    /// None if it is abstract or native.
    pub code: Option<Code<'a>>,
    /// Its annotations.
    pub annotations: Vec<AnnotationItem>,
    /// Annotations for each parameter. Compilers leave out some synthetic parameters, and reflection sees
    /// the length.
    pub parameter_annotations: Vec<Vec<AnnotationItem>>,
}

impl<'a> Method<'a> {
    /// A method without annotations.
    pub fn new(id: MethodId, access: Access, code: Option<Code<'a>>) -> Self {
        Self { id, access, code, annotations: Vec::new(), parameter_annotations: Vec::new() }
    }

    /// Whether it is called without virtual dispatch.
    pub fn is_direct(&self, pools: &Pools<'_>) -> bool {
        // Version 035 tolerates a constructor without its flag.
        self.access.intersects(Access::STATIC | Access::PRIVATE | Access::CONSTRUCTOR)
            || pools.string(pools[self.id].name) == "<init>"
    }
}

/// A method's code.
#[derive(Debug, Clone)]
pub enum Code<'a> {
    /// As it lies in the file that the pools came from. The writer copies it and remaps its indices.
    Stored(CodeItem<'a>),
    /// Decoded, or made from nothing.
    Edited(Box<Body>),
}

impl Code<'_> {
    /// The instructions, decoded if need be.
    pub fn body(&self, pools: &Pools<'_>) -> Result<Cow<'_, Body>> {
        match self {
            Self::Stored(item) => item.decode(pools).map(Cow::Owned),
            Self::Edited(body) => Ok(Cow::Borrowed(body)),
        }
    }
}

impl From<Body> for Code<'_> {
    fn from(body: Body) -> Self {
        Self::Edited(Box::new(body))
    }
}
