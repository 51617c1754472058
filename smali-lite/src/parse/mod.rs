//! Text to classes, in one pass and without a stream of tokens: what a word is depends on where it stands.
//! As in smali, the end of a line matters only to a comment.

mod body;
mod class;
mod instruction;
mod literal;
mod method;
mod reference;
mod scanner;
mod tries;
mod value;

use dexlathe_dex::{Dex, Pools, Reference, TypeId, Version};
use foldhash::HashMap;
use scanner::{Fault, Parsed, Scanner};

/// The classes of a run of sources.
pub struct Unit {
    pub dex: Dex<'static>,
    /// For each class.
    pub offsets: Vec<ClassOffsets>,
    /// For each call site. Every use adds one.
    pub call_site_names: Vec<Vec<u8>>,
    /// Fields and methods by their whole text. Most are named many times.
    pub members: HashMap<Box<[u8]>, Reference>,
}

/// Where a class stands in the text, in bytes, and what it needs.
pub struct ClassOffsets {
    pub source: usize,
    /// The lowest that can hold it.
    pub version: Version,
    pub header: u32,
    pub methods: Vec<MethodOffsets>,
}

/// Where a method stands in the text, in bytes.
pub struct MethodOffsets {
    pub header: u32,
    pub instructions: Vec<u32>,
}

impl Unit {
    pub fn new() -> Self {
        Self {
            dex: Dex::new(Version::V035),
            offsets: Vec::new(),
            call_site_names: Vec::new(),
            members: HashMap::default(),
        }
    }

    /// Adds the classes of the source with this number.
    pub fn parse(&mut self, bytes: &[u8], source: usize) -> Parsed<()> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let at = error.valid_up_to();
            Fault::new(at..at + 1, "this is not UTF-8 text").hint("smali is read as UTF-8: save the file so")
        })?;
        let mut parser = Parser {
            text: Scanner::new(text),
            unit: self,
            class: TypeId(0),
            version: Version::V035,
            depth: 0,
        };
        loop {
            parser.class(source)?;
            if parser.text.peek().is_none() {
                return Ok(());
            }
        }
    }
}

struct Parser<'t, 'u> {
    text: Scanner<'t>,
    unit: &'u mut Unit,
    /// The class being parsed, which a field or method without one belongs to.
    class: TypeId,
    /// What that class needs so far.
    version: Version,
    /// How many values the current one is inside.
    depth: usize,
}

impl Parser<'_, '_> {
    fn pools(&mut self) -> &mut Pools<'static> {
        &mut self.unit.dex.pools
    }

    fn require(&mut self, version: Version) {
        self.version = self.version.max(version);
    }
}
