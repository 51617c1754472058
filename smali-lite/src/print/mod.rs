//! Classes to text, laid out byte for byte as baksmali 2.5 does it.

mod accessors;
mod class;
mod code;
mod debug;
mod floats;
mod labels;
mod real_names;
mod reference;
mod text;
mod value;

use accessors::Accessor;
use code::Listing;
use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::{Class, Dex, Method, MethodId, Pools};
use dexlathe_symbols::Mapping;
use foldhash::HashMap;
pub(crate) use real_names::{identity, with_real_method};
use text::Text;

/// The choices in which apktool's text differs from baksmali's. The default is baksmali's.
#[derive(Debug, Clone, Copy, Default)]
pub struct Style {
    /// States a frame by `.locals`, and not by `.registers`.
    pub locals: bool,
    /// Numbers each kind of label from 0, and not by its pc.
    pub sequential_labels: bool,
}

/// Shows what the ids of one [`Pools`] name.
pub struct Printer<'p> {
    pools: &'p Pools<'p>,
    style: Style,
    mapping: Option<&'p Mapping>,
    /// Whether all names are known to need neither quotes nor decoding.
    has_plain_names: bool,
    accessors: HashMap<MethodId, Accessor>,
}

impl<'p> Printer<'p> {
    /// A printer that costs nothing to make.
    pub fn new(pools: &'p Pools<'p>) -> Self {
        Self {
            pools,
            style: Style::default(),
            mapping: None,
            has_plain_names: false,
            accessors: HashMap::default(),
        }
    }

    /// A printer for much of a file. It is faster, and says what each synthetic accessor does.
    pub fn for_dex(dex: &'p Dex<'p>) -> Self {
        let (has_plain_names, accessors) =
            rayon::join(|| reference::has_plain_names(&dex.pools), || accessors::find(dex));
        Self { has_plain_names, accessors, ..Self::new(&dex.pools) }
    }

    /// Prints in this style.
    #[must_use]
    pub fn with_style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Adds real names and lines as comments.
    #[must_use]
    pub fn with_mapping(self, mapping: &'p Mapping) -> Self {
        Self { mapping: Some(mapping).filter(|mapping| !mapping.is_empty()), ..self }
    }

    /// A whole class. Code that cannot be decoded is shown in hex, under a directive that does not assemble.
    pub fn class(&self, class: &Class<'_>) -> String {
        self.print(|writer| writer.class(class))
    }

    /// A method, from `.method` to `.end method`.
    pub fn method(&self, method: &Method<'_>) -> String {
        self.print(|writer| writer.method(method))
    }

    /// A body's frame, instructions, labels, handlers and debug directives.
    pub fn body(&self, body: &Body) -> String {
        self.print(|writer| {
            writer.frame(body.registers, body.ins);
            writer.code(&Listing::new(body, self.style), debug::Entries::Edited, None);
        })
    }

    /// The instruction at `label`, marked by `-->`, with up to `reach` more on each side and their labels.
    pub fn window(&self, body: &Body, label: Label, reach: usize) -> String {
        self.print(|writer| writer.window(&Listing::new(body, self.style), label, reach))
    }

    /// Appends to `bytes`, and gives the reason for each method that could not be decoded.
    pub(crate) fn append(&self, bytes: &mut Vec<u8>, print: impl FnOnce(&mut Writer<'_>)) -> Vec<String> {
        let mut writer =
            Writer { printer: self, pools: self.pools, out: Text::new(bytes), undecodable: Vec::new() };
        print(&mut writer);
        writer.undecodable
    }

    fn print(&self, print: impl FnOnce(&mut Writer<'_>)) -> String {
        let mut bytes = Vec::new();
        self.append(&mut bytes, print);
        String::from_utf8(bytes).expect("names and strings are decoded or escaped")
    }
}

/// One run of a [`Printer`].
pub(crate) struct Writer<'w> {
    printer: &'w Printer<'w>,
    pools: &'w Pools<'w>,
    out: Text<'w>,
    undecodable: Vec<String>,
}
