//! The symbol file: the names behind the numbers that probes carry.
//!
//! All numbers are little-endian.
//!
//! | part | layout |
//! |---|---|
//! | header | [`MAGIC`], `u32` version, 16-byte build id |
//! | each section | 4-byte tag, `u32` bytes per record, `u64` length, contents |
//! | `METH` | a record for each method id: frame, probing |
//! | `SITE` | a record for each site id: frame, method id, type, kind of size, bytes |
//! | `DEXM` | only for a field build, a record for each [`DexMethod`]: class, name, types, file, two lines |
//! | `BLCK` | only with coverage, a record for each [`BlockSymbol`]: method id, flag, what it implies, lines |
//! | `LINE` | the lines of each block in turn: frame, the type that the method returns, whether it is generated |
//! | `STRS` | strings, each a `u32` length and UTF-8 |
//! | `MAPP` | the mapping's text, empty if there was none |
//!
//! A record is a row of `u32`, and a string in it is an offset into `STRS`. A frame is four strings (class,
//! name, parameters, file) and a line, 0 if unknown. A reader skips unknown sections and the unknown end of a
//! record, so the version changes only if old fields change their meaning.

mod blocks;
mod read;
mod write;

pub use self::blocks::BlockSymbol;
pub use self::read::Symbols;
pub use self::write::{Chunk, write_symbols};
use crate::Frame;

const MAGIC: &[u8; 12] = b"dexlathe.sym";
const VERSION: u32 = 1;

const METHODS: [u8; 4] = *b"METH";
const SITES: [u8; 4] = *b"SITE";
const DEX_METHODS: [u8; 4] = *b"DEXM";
const BLOCKS: [u8; 4] = *b"BLCK";
const LINES: [u8; 4] = *b"LINE";
const STRINGS: [u8; 4] = *b"STRS";
const MAPPING: [u8; 4] = *b"MAPP";

const METHOD_WORDS: usize = 6;
const SITE_WORDS: usize = 9;
const BLOCK_WORDS: usize = 4;
const LINE_WORDS: usize = 7;
const DEX_METHOD_WORDS: usize = 6;

/// The number that a method's probes carry: its position among the methods of the symbol file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodId(pub u32);

/// The number that an allocation probe carries: its position among the sites of the symbol file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SiteId(pub u32);

/// What became of a method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probing {
    /// It has timing probes.
    Timed,
    /// It has none by choice, so its time counts as its caller's.
    Filtered,
    /// It could not be rewritten.
    Skipped,
    /// It has no code in the app, and is timed where the app calls it.
    Called(CallKind),
}

impl Probing {
    /// In the order of their numbers in the file.
    const ALL: [Self; 12] = {
        use CallKind::*;
        use Probing::*;
        [
            Timed,
            Filtered,
            Skipped,
            Called(Binder),
            Called(File),
            Called(Network),
            Called(Database),
            Called(Wait),
            Called(Stream),
            Called(Inflation),
            Called(Lock),
            Called(Native),
        ]
    };

    /// Its number in the file.
    pub fn number(self) -> u8 {
        Self::ALL.iter().position(|&known| known == self).expect("each is listed") as u8
    }
}

/// What a call out of the app does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CallKind {
    /// It asks another process.
    Binder,
    /// It uses the file system.
    File,
    /// It uses the network.
    Network,
    /// It runs SQLite.
    Database,
    /// It sleeps, or waits for another thread.
    Wait,
    /// It reads or writes a stream, which may be a file, a socket or only memory.
    Stream,
    /// It builds views from a layout.
    Inflation,
    /// It takes a lock, which is mostly free.
    Lock,
    /// It runs the app's native code.
    Native,
}

impl CallKind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Binder => "binder",
            Self::File => "file",
            Self::Network => "network",
            Self::Database => "database",
            Self::Wait => "wait",
            Self::Stream => "stream",
            Self::Inflation => "inflation",
            Self::Lock => "lock",
            Self::Native => "native",
        }
    }

    /// Whether any such call puts the thread at the mercy of something else, however quick it was this time.
    pub fn always_blocks(self) -> bool {
        self <= Self::Wait
    }
}

/// A method of the app, or one that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MethodSymbol<'a> {
    /// Its real name, file and first line.
    pub start: Frame<'a>,
    /// Whether it is timed.
    pub probing: Probing,
}

/// A method that the app defines or calls, under the names that a stack trace would give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DexMethod<'a> {
    /// Its class's descriptor.
    pub class: &'a str,
    /// Its name.
    pub name: &'a str,
    /// The descriptors of its result and parameters, with commas between. Empty if the app only calls it.
    pub types: &'a str,
    /// Its class's source file.
    pub file: Option<&'a str>,
    /// Its lowest and highest line, if it has any.
    pub lines: Option<[u32; 2]>,
}

/// How many bytes each object from a site takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// This many.
    Exact(u32),
    /// This many and the fields of a framework class, which are not in the app.
    AtLeast(u32),
    /// It is an array, sized by the recorder.
    Array,
}

/// An instruction that allocates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteSymbol<'a> {
    /// The method of the app that holds it.
    pub container: MethodId,
    /// Where it was written, which is another method if R8 inlined it.
    pub frame: Frame<'a>,
    /// The real name of the type that it allocates.
    pub type_name: &'a str,
    /// The size of each object.
    pub size: Size,
}
