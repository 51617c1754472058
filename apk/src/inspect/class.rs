//! A class's members, declared as `javap -p` declares them.

use std::fmt;

use dexlathe_dex::{Access, AnnotationItem, Class, Field, Method, Pools, TypeId, Value};
use dexlathe_symbols::{Filter, MethodName, java_type};
use serde::Serialize;

use super::plain;
use crate::{App, Result};

/// A class without its code.
#[derive(Debug, Serialize)]
pub struct ClassOutline {
    /// Its name, as Java writes it.
    pub name: String,
    /// The DEX file that defines it.
    pub file: String,
    /// Its modifiers, name and supertypes.
    pub declaration: String,
    /// The source file that it names.
    pub source_file: Option<String>,
    /// Its generic signature, as stored.
    pub signature: Option<String>,
    /// Its fields.
    pub fields: Vec<MemberOutline>,
    /// Its methods.
    pub methods: Vec<MemberOutline>,
}

/// A field or a method.
#[derive(Debug, Serialize)]
pub struct MemberOutline {
    /// Its bare name.
    pub name: String,
    /// Its modifiers, types and name.
    pub declaration: String,
    /// Its type or prototype, such as `(IJ)V`.
    pub descriptor: String,
    /// Its generic signature, as stored.
    pub signature: Option<String>,
}

impl App {
    /// Outlines the classes whose names `filter` selects.
    pub fn outline_classes(&self, filter: &Filter) -> Result<Vec<ClassOutline>> {
        self.read_each_dex(|file, dex| {
            let (java, mut found) = (Java(&dex.pools), Vec::new());
            for class in dex.classes() {
                let class = class?;
                if filter.selects(MethodName { class: &java.ty(class.ty), ..MethodName::default() }) {
                    found.push(java.class(&file.location, &class.load()?));
                }
            }
            Ok(found)
        })
    }
}

/// Words for flags, in Java's order.
fn modifiers(access: Access, particular: &[(Access, &str)]) -> String {
    let common = [
        (Access::PUBLIC, "public "),
        (Access::PROTECTED, "protected "),
        (Access::PRIVATE, "private "),
        (Access::ABSTRACT, "abstract "),
        (Access::STATIC, "static "),
        (Access::FINAL, "final "),
    ];
    common
        .iter()
        .chain(particular)
        .filter(|(flag, _)| access.intersects(*flag))
        .map(|(_, word)| *word)
        .collect()
}

struct Java<'j>(&'j Pools<'j>);

impl Java<'_> {
    fn ty(&self, id: TypeId) -> String {
        java_type(&self.0.descriptor(id).to_str())
    }

    /// Names each of `types`, after a keyword if there is any.
    fn list(&self, keyword: &str, types: impl IntoIterator<Item = TypeId>) -> String {
        let names: Vec<_> = types.into_iter().map(|ty| self.ty(ty)).collect();
        if names.is_empty() { String::new() } else { format!("{keyword}{}", names.join(", ")) }
    }

    /// The array in a system annotation, such as `Throws`.
    fn annotated<'v>(&self, annotations: &'v [AnnotationItem], descriptor: &str) -> &'v [Value] {
        let item = annotations.iter().find(|item| self.0.descriptor(item.annotation.ty) == descriptor);
        match item.and_then(|item| item.annotation.elements.first()) {
            Some((_, Value::Array(values))) => values,
            _ => &[],
        }
    }

    fn signature(&self, annotations: &[AnnotationItem]) -> Option<String> {
        let pieces = self.annotated(annotations, "Ldalvik/annotation/Signature;").iter();
        let text = |piece: &Value| {
            if let Value::String(id) = piece { self.0.string(*id).to_str() } else { "".into() }
        };
        Some(pieces.map(text).collect()).filter(|signature: &String| !signature.is_empty())
    }

    fn class(&self, file: &str, class: &Class<'_>) -> ClassOutline {
        let (name, interfaces) = (self.ty(class.ty), class.interfaces.iter().copied());
        let declaration = if class.access.contains(Access::INTERFACE) {
            let modifiers = modifiers(class.access - Access::ABSTRACT, &[]);
            format!("{modifiers}interface {name}{}", self.list(" extends ", interfaces))
        } else {
            let superclass = class.superclass.filter(|&ty| self.0.descriptor(ty) != "Ljava/lang/Object;");
            let supertypes = self.list(" extends ", superclass) + &self.list(" implements ", interfaces);
            format!("{}class {name}{supertypes}", modifiers(class.access, &[]))
        };
        ClassOutline {
            file: file.to_owned(),
            declaration,
            source_file: class.source_file.map(|id| self.0.string(id).to_string()),
            signature: self.signature(&class.annotations),
            fields: class.fields.iter().map(|field| self.field(field)).collect(),
            methods: class.methods.iter().map(|method| self.method(class, method)).collect(),
            name,
        }
    }

    fn field(&self, field: &Field) -> MemberOutline {
        let (name, ty) = (self.0.string(self.0[field.id].name).to_string(), self.0[field.id].ty);
        let modifiers =
            modifiers(field.access, &[(Access::VOLATILE, "volatile "), (Access::TRANSIENT, "transient ")]);
        MemberOutline {
            declaration: format!("{modifiers}{} {name}", self.ty(ty)),
            descriptor: self.0.descriptor(ty).to_string(),
            signature: self.signature(&field.annotations),
            name,
        }
    }

    fn method(&self, class: &Class<'_>, method: &Method<'_>) -> MemberOutline {
        let (id, access) = (self.0[method.id], method.access);
        let (name, proto) = (self.0.string(id.name).to_string(), &self.0[id.proto]);
        let synchronized = Access::SYNCHRONIZED | Access::DECLARED_SYNCHRONIZED;
        let mut modifiers =
            modifiers(access, &[(synchronized, "synchronized "), (Access::NATIVE, "native ")]);
        if class.access.contains(Access::INTERFACE) && method.code.is_some() && !method.is_direct(self.0) {
            modifiers += "default ";
        }
        let mut parameters = self.list("", proto.parameters.iter().copied());
        if let Some(rest) = parameters.strip_suffix("[]").filter(|_| access.contains(Access::VARARGS)) {
            parameters = format!("{rest}...");
        }
        let thrown = self.annotated(&method.annotations, "Ldalvik/annotation/Throws;").iter();
        let thrown = thrown.filter_map(|value| if let Value::Type(ty) = value { Some(*ty) } else { None });
        let rest = format!("({parameters}){}", self.list(" throws ", thrown));
        MemberOutline {
            declaration: match name.as_str() {
                "<clinit>" => "static {}".to_owned(),
                "<init>" => format!("{modifiers}{}{rest}", self.ty(class.ty)),
                _ => format!("{modifiers}{} {name}{rest}", self.ty(proto.returns)),
            },
            descriptor: self.0.show_proto(id.proto).to_string(),
            signature: self.signature(&method.annotations),
            name,
        }
    }
}

impl fmt::Display for ClassOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source_file.iter().try_for_each(|name| writeln!(f, "Compiled from \"{}\"", plain(name)))?;
        writeln!(f, "{} {{", plain(&self.declaration))?;
        for member in self.fields.iter().chain(&self.methods) {
            writeln!(f, "  {};\n    descriptor: {}", plain(&member.declaration), plain(&member.descriptor))?;
            member.signature.iter().try_for_each(|text| writeln!(f, "    signature: {}", plain(text)))?;
        }
        writeln!(f, "}}")
    }
}
