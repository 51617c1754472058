//! Names as Java writes them.

use std::fmt;

/// A method's name. It displays as `com.example.Cache$Entry.get(int,java.lang.String)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodName<'a> {
    /// The class, with its package.
    pub class: &'a str,
    /// The bare name.
    pub name: &'a str,
    /// The parameter types, separated by commas alone.
    pub parameters: &'a str,
}

impl<'a> MethodName<'a> {
    /// Splits a name as it displays. Parts that are missing are empty.
    pub fn parse(text: &'a str) -> Self {
        let (path, parameters) = text.split_once('(').unwrap_or((text, ""));
        let (class, name) = path.rsplit_once('.').unwrap_or(("", path));
        Self { class, name, parameters: parameters.strip_suffix(')').unwrap_or(parameters) }
    }
}

impl fmt::Display for MethodName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        [self.class, ".", self.name, "(", self.parameters, ")"].iter().try_for_each(|part| f.write_str(part))
    }
}

/// A place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The method as the source has it.
    pub method: MethodName<'a>,
    /// The source file's name, if the mapping or the DEX tells it.
    pub file: Option<&'a str>,
    /// The line in that file, if known.
    pub line: Option<u32>,
}

/// A place in the source, with what else is known of its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source<'a> {
    /// The place.
    pub frame: Frame<'a>,
    /// The type that the method returns.
    pub returns: &'a str,
    /// Whether a compiler made the method.
    pub is_generated: bool,
}

const PRIMITIVES: [(&str, &str); 9] = [
    ("V", "void"),
    ("Z", "boolean"),
    ("B", "byte"),
    ("S", "short"),
    ("C", "char"),
    ("I", "int"),
    ("J", "long"),
    ("F", "float"),
    ("D", "double"),
];

/// The descriptor of a type as Java writes it: `byte[]` is `[B`.
pub fn descriptor(java_type: &str) -> String {
    let element = java_type.trim_end_matches("[]");
    let arrays = "[".repeat((java_type.len() - element.len()) / 2);
    match PRIMITIVES.iter().find(|(_, name)| *name == element) {
        Some((letter, _)) => arrays + letter,
        None => format!("{arrays}L{};", element.replace('.', "/")),
    }
}

/// A type as Java writes it: `[B` is `byte[]`.
pub fn java_type(descriptor: &str) -> String {
    let mut name = String::with_capacity(descriptor.len());
    push_java_type(&mut name, descriptor, |_| None);
    name
}

/// Appends the Java form of a type descriptor: `[B` is `byte[]`. `rename` may replace a class's name.
pub fn push_java_type<'a>(out: &mut String, descriptor: &str, rename: impl FnOnce(&str) -> Option<&'a str>) {
    let element = descriptor.trim_start_matches('[');
    if let Some(class) = element.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')) {
        let start = out.len();
        out.push_str(&class.replace('/', "."));
        if let Some(real) = rename(&out[start..]) {
            out.truncate(start);
            out.push_str(real);
        }
    } else {
        out.push_str(
            PRIMITIVES.iter().find(|(letter, _)| *letter == element).map_or(element, |(_, name)| name),
        );
    }
    out.extend(std::iter::repeat_n("[]", descriptor.len() - element.len()));
}
