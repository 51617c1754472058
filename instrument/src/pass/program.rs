//! The whole app, as a pass surveys it.

use dexlathe_dex::read::CodeItem;
use dexlathe_dex::verify::Hierarchy;
use dexlathe_dex::{self as dex, Class, Code, Dex, MethodId, Mutf8, Pools, StringId, TypeId};
use dexlathe_symbols::{self as symbols, Mapping, Position};

/// All of an app's code, before any change.
pub struct Program<'p> {
    pub(crate) files: &'p [&'p Dex<'p>],
    pub(crate) hierarchy: &'p Hierarchy,
    pub(crate) mapping: &'p Mapping,
    pub(crate) additions: Additions,
}

/// What the passes' surveys leave for the pipeline.
#[derive(Default)]
pub(crate) struct Additions {
    pub files: Vec<Dex<'static>>,
    pub notes: Vec<String>,
}

/// A class, with the pools that its ids belong to.
#[derive(Clone, Copy)]
pub struct Defined<'c> {
    /// The class.
    pub class: &'c Class<'c>,
    /// Its file's pools.
    pub pools: &'c Pools<'c>,
}

impl<'c> Defined<'c> {
    /// The descriptor of its superclass.
    pub fn superclass(&self) -> Option<Mutf8<'c>> {
        self.class.superclass.map(|ty| self.pools.descriptor(ty))
    }

    /// Its own method with the name and types of `method`, an id of any file's `pools`.
    pub fn find(&self, pools: &Pools<'_>, method: MethodId) -> Option<&'c dex::Method<'c>> {
        fn key<'k>(pools: &'k Pools<'k>, id: MethodId) -> impl Iterator<Item = &'k [u8]> {
            let proto = &pools[pools[id].proto];
            let types = proto.parameters.iter().chain([&proto.returns]).map(|&ty| pools.descriptor(ty).0);
            [pools.string(pools[id].name).0].into_iter().chain(types)
        }
        if std::ptr::eq(pools, self.pools) {
            // Within a file, equal names and prototypes have equal ids.
            let key = |id: MethodId| (pools[id].name, pools[id].proto);
            return self.class.methods.iter().find(|own| key(own.id) == key(method));
        }
        self.class.methods.iter().find(|own| key(self.pools, own.id).eq(key(pools, method)))
    }
}

/// Each method of a class that has stored code: those that passes see.
pub fn stored_code<'c, 'a>(
    class: &'c Class<'a>,
) -> impl Iterator<Item = (&'c dex::Method<'a>, &'c CodeItem<'a>)> {
    class.methods.iter().filter_map(|method| match &method.code {
        Some(Code::Stored(code)) => Some((method, code)),
        _ => None,
    })
}

impl<'p> Program<'p> {
    /// The DEX files, in the order in which they are loaded.
    pub fn files(&self) -> &'p [&'p Dex<'p>] {
        self.files
    }

    /// How the classes are related.
    pub fn hierarchy(&self) -> &'p Hierarchy {
        self.hierarchy
    }

    /// The real names. Without a mapping file they are the DEX's own.
    pub fn mapping(&self) -> &'p Mapping {
        self.mapping
    }

    /// The class with this descriptor, if the app defines it.
    pub fn class(&self, descriptor: Mutf8<'_>) -> Option<Defined<'p>> {
        let (file, class) = self.hierarchy.definition(descriptor)?;
        Some(Defined { class: &self.files[file].classes[class], pools: &self.files[file].pools })
    }

    /// Visits each method of a class, with its real names.
    pub fn each_method<'c>(
        &self,
        Defined { class, pools }: Defined<'c>,
        mut visit: impl FnMut(&'c dex::Method<'c>, &symbols::Method<'_>),
    ) {
        with_class_names(self.mapping, pools, (class.ty, class.source_file), |names| {
            class
                .methods
                .iter()
                .for_each(|method| with_declared_names(names, pools, method, |names| visit(method, names)));
        });
    }

    /// Visits the real names of one method of a class.
    pub fn with_names<T>(
        &self,
        Defined { class, pools }: Defined<'_>,
        method: &dex::Method<'_>,
        visit: impl FnOnce(&symbols::Method<'_>) -> T,
    ) -> T {
        with_class_names(self.mapping, pools, (class.ty, class.source_file), |names| {
            with_declared_names(names, pools, method, visit)
        })
    }

    /// Gives the app classes that all its code can call, in a DEX file of their own. They are verified, and no
    /// pass sees their methods.
    pub fn add_classes(&mut self, classes: Dex<'static>) {
        self.additions.files.push(classes);
    }

    /// Tells the user something, in the summary.
    pub fn note(&mut self, note: impl Into<String>) {
        self.additions.notes.push(note.into());
    }
}

pub(crate) fn with_class_names<T>(
    mapping: &Mapping,
    pools: &Pools<'_>,
    (ty, source_file): (TypeId, Option<StringId>),
    visit: impl FnOnce(&symbols::Class<'_>) -> T,
) -> T {
    let source_file = source_file.map(|name| pools.string(name).to_str());
    visit(&mapping.class(&pools.descriptor(ty).to_str(), source_file.as_deref()))
}

pub(crate) fn with_method_names<T>(
    class: &symbols::Class<'_>,
    pools: &Pools<'_>,
    method: MethodId,
    first_line: Option<u32>,
    visit: impl FnOnce(&symbols::Method<'_>) -> T,
) -> T {
    let (name, proto) = (pools.string(pools[method].name).to_str(), &pools[pools[method].proto]);
    let parameters = proto.parameters.iter().map(|&ty| pools.descriptor(ty).to_str());
    let returns = pools.descriptor(proto.returns).to_str();
    visit(&class.method(&name, parameters, &returns, first_line.map_or(Position::Pc(0), Position::Line)))
}

fn with_declared_names<T>(
    class: &symbols::Class<'_>,
    pools: &Pools<'_>,
    method: &dex::Method<'_>,
    visit: impl FnOnce(&symbols::Method<'_>) -> T,
) -> T {
    let line = if let Some(Code::Stored(code)) = &method.code { code.lines(pools).next() } else { None };
    with_method_names(class, pools, method.id, line, visit)
}
