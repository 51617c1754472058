//! A first, read-only look at the whole app, for what depends on classes in other DEX files.

mod callees;
mod classes;
mod layout;
mod platform;
mod small;

use dexlathe_dex::read::{CodeItem, RawInstruction};
use dexlathe_dex::{Dex, Id, Method, Opcode, PoolKind, Pools, Reference, TypeId};
use dexlathe_symbols::Size;
pub use layout::platform_sizes_table;
use rayon::prelude::*;
pub(crate) use small::is_entry_point;

use self::callees::Callees;
pub(crate) use self::callees::Outside;
use self::classes::Classes;
use self::layout::Layouts;
use crate::Options;
use crate::pass::stored_code;

/// What is known of one DEX file before it is rewritten.
pub(crate) struct Survey {
    /// For each class, a plan for each method that has code.
    pub classes: Vec<Vec<Plan>>,
    /// For each type that the file allocates with `new-instance`, the size of an object.
    object_sizes: Vec<Option<Size>>,
    /// The methods whose calls are to be timed, in the order of their ids.
    pub outside: Vec<Outside>,
}

/// What is known of one method.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    /// Whether it is too small to time by default.
    pub is_small: bool,
    /// Whether it must be timed however brief it is: its probes keep the stack right after an `Error`, or it
    /// makes calls that are to be timed.
    pub needs_frame: bool,
    /// How many of its instructions allocate.
    pub sites: u32,
}

/// An instruction that allocates.
pub(crate) struct Site {
    /// Its position among the method's instructions.
    pub index: usize,
    pub pc: dexlathe_dex::code::Pc,
    pub ty: TypeId,
    pub kind: SiteKind,
}

#[derive(Clone, Copy)]
pub(crate) enum SiteKind {
    Object,
    /// An array whose length is in a register.
    Array,
    /// An array of this many elements.
    FilledArray(u32),
}

/// The instructions of a method that allocate.
pub(crate) fn sites<'a>(code: &CodeItem<'a>, types: usize) -> impl Iterator<Item = Site> + use<'a> {
    code.instructions().enumerate().filter_map(move |(index, raw): (usize, RawInstruction<'_>)| {
        let kind = match raw.opcode? {
            Opcode::NewInstance => SiteKind::Object,
            Opcode::NewArray => SiteKind::Array,
            Opcode::FilledNewArray => SiteKind::FilledArray((raw.unit(0) >> 12).into()),
            Opcode::FilledNewArrayRange => SiteKind::FilledArray((raw.unit(0) >> 8).into()),
            _ => return None,
        };
        let Reference::Type(ty) = raw.reference()? else { return None };
        (ty.index() < types).then_some(Site { index, pc: raw.pc, ty, kind })
    })
}

/// The position of each instruction that enters a lock or calls one of `outside`, and which that is.
pub(crate) fn outside_calls<'o>(
    code: &CodeItem<'o>,
    outside: &'o [Outside],
) -> impl Iterator<Item = (usize, Option<usize>)> + use<'o> {
    code.instructions().enumerate().filter_map(|(index, raw)| match raw.reference() {
        Some(Reference::Method(callee)) => {
            Some((index, Some(outside.binary_search_by_key(&callee, |known| known.method).ok()?)))
        }
        _ => (raw.opcode == Some(Opcode::MonitorEnter)).then_some((index, None)),
    })
}

impl Survey {
    /// Surveys each file, for as much as the options need.
    pub fn of(files: &[&Dex<'_>], options: &Options) -> Vec<Self> {
        let find_small = options.timing && !options.all;
        let classes = Classes::new(files);
        let layouts = Layouts::new(&classes);
        let survey = |dex: &&Dex<'_>| {
            let types = dex.pools.counts().of(PoolKind::Type);
            let callees = Callees::new(&dex.pools, &classes);
            let outside = if options.calls { callees.outside() } else { Vec::new() };
            let sizes = vec![std::sync::OnceLock::new(); types];
            let plan = |(method, code): (&Method<'_>, &CodeItem<'_>)| {
                let sized = sites(code, types).inspect(|site| {
                    if let SiteKind::Object = site.kind {
                        sizes[site.ty.index()]
                            .get_or_init(|| layouts.object_size(dex.pools.descriptor(site.ty)));
                    }
                });
                Plan {
                    sites: sized.count() as u32,
                    is_small: find_small && small::is_small(method, code, &dex.pools, &callees),
                    needs_frame: small::stops_errors(method, code, &dex.pools, &classes)
                        || options.calls && outside_calls(code, &outside).next().is_some(),
                }
            };
            let classes =
                dex.classes.par_iter().map(|class| stored_code(class).map(plan).collect()).collect();
            let object_sizes = sizes.into_iter().map(std::sync::OnceLock::into_inner).collect();
            Self { classes, object_sizes, outside }
        };
        files.par_iter().map(survey).collect()
    }

    /// How many types the file had. An index past them names nothing, whatever has been added since.
    pub fn types(&self) -> usize {
        self.object_sizes.len()
    }

    /// The bytes of each object from a site.
    pub fn size(&self, site: &Site, pools: &Pools<'_>) -> Size {
        match site.kind {
            SiteKind::Object => self.object_sizes[site.ty.index()].expect("the survey has seen each site"),
            SiteKind::Array => Size::Array,
            SiteKind::FilledArray(length) => layout::array_size(element_bytes(site, pools), length),
        }
    }
}

/// The bytes of each element of the array that a site makes.
pub(crate) fn element_bytes(site: &Site, pools: &Pools<'_>) -> u32 {
    layout::value_bytes(pools.descriptor(site.ty).0.get(1..).unwrap_or_default())
}
