//! An R8 or ProGuard mapping.

pub(crate) mod fit;
pub(crate) mod index;
mod lookup;
pub(crate) mod members;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dexlathe_files::Input;
use rayon::prelude::*;

use self::index::Index;
pub use self::lookup::{Class, Method, Position};
use self::members::Members;
use crate::names::push_java_type;
use crate::{Error, MethodName};

/// A mapping's text, and where it came from.
pub(crate) struct Text {
    pub path: PathBuf,
    pub storage: Arc<dyn std::ops::Deref<Target = [u8]> + Send + Sync>,
    pub range: Range<usize>,
}

impl Text {
    pub fn whole(path: &Path, bytes: impl std::ops::Deref<Target = [u8]> + Send + Sync + 'static) -> Self {
        Self { path: path.to_owned(), range: 0..bytes.len(), storage: Arc::new(bytes) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.range.clone()]
    }
}

struct Parsed<'t> {
    index: Index<'t>,
    /// One for each of the index's sections.
    members: Vec<Members<'t>>,
}

self_cell::self_cell! {
    struct Cell {
        owner: Text,
        #[covariant]
        dependent: Parsed,
    }
}

/// The real names of an app. The default is no mapping: it gives the DEX's own names, in Java form.
pub struct Mapping(Cell);

impl Default for Mapping {
    fn default() -> Self {
        Self::parse(Text::whole(Path::new(""), Vec::new())).expect("no text has no faulty line")
    }
}

impl Mapping {
    /// Reads the mapping at `path`, its classes in parallel.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::parse(Text::whole(path, Input::open(path)?))?.with_classes()
    }

    /// Reads a mapping that is already in memory, such as one from a bundle. Errors name `path`.
    pub fn from_bytes(bytes: Vec<u8>, path: &Path) -> Result<Self, Error> {
        Self::parse(Text::whole(path, bytes))?.with_classes()
    }

    pub(crate) fn parse(text: Text) -> Result<Self, Error> {
        let cell = Cell::try_new(text, |text| {
            let index = Index::new(text.bytes(), &text.path)?;
            let members: Vec<_> =
                index.sections.par_iter().map(|class| Members::parse(&index, class)).collect();
            // Collected in two steps, so that the first faulty line is the one reported.
            Ok::<_, Error>(Parsed { members: members.into_iter().collect::<Result<_, _>>()?, index })
        });
        cell.map(Self)
    }

    fn with_classes(self) -> Result<Self, Error> {
        self.index().require_classes()?;
        Ok(self)
    }

    fn index(&self) -> &Index<'_> {
        &self.0.borrow_dependent().index
    }

    fn path(&self) -> &Path {
        &self.0.borrow_owner().path
    }

    pub(crate) fn text(&self) -> &[u8] {
        self.0.borrow_owner().bytes()
    }

    /// Whether it names no class, as the default does not.
    pub fn is_empty(&self) -> bool {
        self.index().sections.is_empty()
    }

    /// The `pg_map_id` that R8 wrote into both the mapping and the app.
    pub fn map_id(&self) -> Option<&str> {
        self.index().map_id
    }

    /// Each method of the source that R8 inlined, once for each method of the app that it went into.
    pub fn inlined(&self) -> impl ParallelIterator<Item = MethodName<'_>> {
        self.0.borrow_dependent().members.par_iter().flat_map_iter(Members::inlined)
    }

    /// The real name of any type: `[La/b;` may be `com.example.Cache[]`.
    pub fn type_name(&self, descriptor: &str) -> String {
        let mut name = String::with_capacity(descriptor.len() + 8);
        self.push_type_name(&mut name, descriptor);
        name
    }

    fn push_type_name(&self, out: &mut String, descriptor: &str) {
        push_java_type(out, descriptor, |class| self.index().real_class(class));
    }
}
