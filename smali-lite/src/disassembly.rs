//! Whole files to text, on all cores.

use std::io::{self, Write};
use std::path::Path;

use dexlathe_dex::{Class, Dex, Method, Pools};
use dexlathe_symbols::{Filter, Mapping, MethodName};
use foldhash::HashSet;
use rayon::prelude::*;

use crate::folder::{self, Folder};
use crate::print::{identity, with_real_method};
use crate::{Error, Printer, Result, Style};

/// What to show of an app, and how.
#[derive(Default)]
pub struct Choices {
    /// Patterns, of which a class must match one if there are any.
    pub classes: Vec<String>,
    /// Patterns, of which a method must match one if there are any. A bare name matches in any class.
    pub methods: Vec<String>,
    /// The real names, for patterns and comments.
    pub mapping: Mapping,
    /// The layout.
    pub style: Style,
}

/// The chosen classes of an app's DEX files, ready to be written.
pub struct Disassembly<'d> {
    printers: Vec<Printer<'d>>,
    classes: Vec<Chosen<'d>>,
}

struct Chosen<'d> {
    /// The position of its file.
    file: usize,
    class: &'d Class<'d>,
    descriptor: &'d [u8],
    /// Its methods that match, if there are patterns for them.
    methods: Option<Vec<&'d Method<'d>>>,
}

/// What a [`Disassembly`] wrote.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How many classes.
    pub classes: usize,
    /// How many of them an earlier file also defines. Their file names do not end in `.smali`.
    pub shadowed: usize,
    /// Each method whose code is shown in hex, and why.
    pub undecodable: Vec<String>,
}

impl<'d> Disassembly<'d> {
    /// Chooses from `files`, which are in the order in which they load. A pattern without a match is an error.
    pub fn new(files: &[&'d Dex<'d>], choices: &'d Choices) -> Result<Self> {
        let mapping = &choices.mapping;
        if !mapping.is_empty() {
            mapping.check(
                files.iter().flat_map(|dex| dex.origins()),
                files.iter().flat_map(|dex| dex.descriptors()),
            )?;
        }

        let selector = Selector::new(choices)?;
        let classes = files.par_iter().enumerate().flat_map(|(file, dex)| {
            let selector = &selector;
            dex.classes.par_iter().filter_map(move |class| selector.choose(file, class, &dex.pools))
        });
        let classes = classes.collect();
        for (kind, filter) in [("class", &selector.classes), ("method", &selector.methods)] {
            if let Some(pattern) = filter.unmatched().next() {
                return Err(Error::NoMatch { kind, pattern: pattern.to_owned() });
            }
        }
        let printer =
            |dex: &&'d Dex<'d>| Printer::for_dex(dex).with_style(choices.style).with_mapping(mapping);
        Ok(Self { printers: files.par_iter().map(printer).collect(), classes })
    }

    /// Writes one class after another. With patterns for methods, only those that match are shown.
    pub fn print(&self, out: &mut (impl Write + Send)) -> io::Result<Outcome> {
        const RUN: usize = 16;
        let render = |run: &[Chosen<'_>]| {
            let (mut bytes, mut undecodable) = (Vec::with_capacity(1 << 18), Vec::new());
            for Chosen { file, class, methods, .. } in run {
                undecodable.extend(self.printers[*file].append(&mut bytes, |writer| match methods {
                    None => writer.class(class),
                    Some(methods) => writer.excerpt(class, methods.iter().copied()),
                }));
                bytes.push(b'\n');
            }
            (bytes, undecodable)
        };
        let mut outcome = Outcome { classes: self.classes.len(), ..Outcome::default() };
        let mut ready: Vec<Vec<u8>> = Vec::new();
        // Each batch is written while the next is made. The empty one at the end writes the last.
        for batch in self.classes.chunks(8 * RUN * rayon::current_num_threads()).chain([&[][..]]) {
            let (written, (next, undecodable)): (_, (_, Vec<_>)) = rayon::join(
                || ready.iter().try_for_each(|bytes| out.write_all(bytes)),
                || batch.par_chunks(RUN).map(render).unzip(),
            );
            written?;
            ready = next;
            outcome.undecodable.extend(undecodable.into_iter().flatten());
        }
        out.flush().map(|()| outcome)
    }

    /// Writes each class, whole, to a file of its own inside `root`.
    ///
    /// A file there that says something else is an error, unless it may be `replaced`. On an error nothing
    /// has changed.
    pub fn write_folder(&self, root: &Path, replaced: bool) -> Result<Outcome> {
        let mut seen = HashSet::default();
        let names: Vec<_> =
            self.classes.iter().map(|chosen| (chosen.descriptor, !seen.insert(chosen.descriptor))).collect();
        let paths = folder::paths(&names);
        let folder = Folder::create(root, &paths, replaced)?;
        let written = self.classes.par_iter().zip(&paths).map_init(Vec::new, |bytes, (chosen, path)| {
            bytes.clear();
            let undecodable = self.printers[chosen.file].append(bytes, |writer| writer.class(chosen.class));
            folder.add(path, bytes).map(|()| undecodable)
        });
        let undecodable = written.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        folder.commit()?;
        Ok(Outcome { classes: names.len(), shadowed: names.len() - seen.len(), undecodable })
    }
}

struct Selector<'s> {
    classes: Filter,
    methods: Filter,
    mapping: &'s Mapping,
    no_mapping: Mapping,
}

impl<'s> Selector<'s> {
    fn new(choices: &'s Choices) -> Result<Self> {
        // A descriptor, as the text has it, is taken for its class.
        let classes = choices.classes.iter().map(|pattern| {
            pattern.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(pattern)
        });
        let methods = choices.methods.iter().map(|pattern| {
            let is_bare = !pattern.contains(['.', '/', '#', ':', '(']);
            format!("{pattern}{}", if is_bare { "(..)" } else { "" })
        });
        let (classes, methods) = (Filter::new(classes, [""; 0])?, Filter::new(methods, [""; 0])?);
        Ok(Self { classes, methods, mapping: &choices.mapping, no_mapping: Mapping::default() })
    }

    /// A pattern may give either the real name or the one in the file, since the text shows both.
    fn by_either_name(&self, matches: impl Fn(&Mapping) -> bool) -> bool {
        matches(self.mapping) | (!self.mapping.is_empty() && matches(&self.no_mapping))
    }

    fn choose<'d>(&self, file: usize, class: &'d Class<'d>, pools: &'d Pools<'d>) -> Option<Chosen<'d>> {
        let descriptor = pools.descriptor(class.ty);
        let has_class = |mapping: &Mapping| {
            self.classes.selects(MethodName {
                class: &mapping.type_name(&descriptor.to_str()),
                ..MethodName::default()
            })
        };
        if !self.classes.is_empty() && !self.by_either_name(has_class) {
            return None;
        }
        let has_method = |method: &&Method<'_>| {
            let identity = identity(method, pools);
            self.by_either_name(|mapping| {
                with_real_method(mapping, pools, identity, |real| self.methods.selects(real.name()))
            })
        };
        let methods: Option<Vec<_>> =
            (!self.methods.is_empty()).then(|| class.methods.iter().filter(has_method).collect());
        methods.as_ref().is_none_or(|methods| !methods.is_empty()).then_some(Chosen {
            file,
            class,
            descriptor: descriptor.0,
            methods,
        })
    }
}
