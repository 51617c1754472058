//! A first, read-only look at the whole app, for what depends on classes in other DEX files.

mod callees;
mod classes;
mod layout;
mod outlines;
mod platform;
mod small;

use dexlathe_dex::read::{CodeItem, RawInstruction};
use dexlathe_dex::{Dex, Id, Method, MethodId, Mutf8, Opcode, PoolKind, Pools, Reference, TypeId};
use dexlathe_symbols::{Mapping, Position, Size};
use foldhash::HashMap;
pub use layout::platform_sizes_table;
use rayon::prelude::*;
pub(crate) use small::is_entry_point;

use self::callees::Callees;
pub(crate) use self::callees::Outside;
use self::classes::Classes;
use self::layout::Layouts;
use self::outlines::{Outlined, Outlines};
use crate::Options;
use crate::pass::{CLASSES_PER_TASK, stored_code};

/// What is known of one DEX file before it is rewritten.
pub(crate) struct Survey {
    /// For each class, a plan for each method that has code.
    pub classes: Vec<Vec<Plan>>,
    /// For each type that the file allocates with `new-instance`, the size of an object.
    object_sizes: Vec<Option<Size>>,
    outlines: HashMap<MethodId, Outlined>,
    /// The methods whose calls are to be timed, in the order of their ids.
    pub outside: Vec<Outside>,
}

/// What is known of one method.
pub(crate) struct Plan {
    /// Whether it is too small to time by default. One that needs a frame never is.
    pub is_small: bool,
    /// Whether it must be timed however brief it is: its probes keep the stack right after an `Error`, or it
    /// makes calls that are to be timed.
    pub needs_frame: bool,
    /// The instructions that allocate.
    pub sites: Box<[Site]>,
}

/// An instruction that allocates.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// Its position among the method's instructions.
    pub index: usize,
    pub pc: dexlathe_dex::code::Pc,
    pub kind: SiteKind,
}

#[derive(Clone, Copy)]
pub(crate) enum SiteKind {
    Object(TypeId),
    /// The first object of this outline, which has it at this position.
    Outlined(MethodId, Position),
    /// An array whose length is in a register.
    Array(TypeId),
    /// An array of this many elements.
    FilledArray(TypeId, u32),
}

/// The instructions of a method that allocate. Its file had this many `types`, and names these `outlines`.
fn sites<'a>(
    (method, code): (MethodId, &CodeItem<'a>),
    types: usize,
    outlines: &'a HashMap<MethodId, Outlined>,
) -> impl Iterator<Item = Site> + use<'a> {
    let counted_by_callers = outlines.get(&method).map(|outlined| outlined.index);
    let instructions =
        code.instructions().enumerate().filter(move |&(index, _)| Some(index) != counted_by_callers);
    instructions.filter_map(move |(index, raw): (usize, RawInstruction<'_>)| {
        let ty = || match raw.reference()? {
            Reference::Type(ty) if ty.index() < types => Some(ty),
            _ => None,
        };
        let kind = match raw.opcode? {
            Opcode::NewInstance => SiteKind::Object(ty()?),
            Opcode::NewArray => SiteKind::Array(ty()?),
            Opcode::FilledNewArray => SiteKind::FilledArray(ty()?, (raw.unit(0) >> 12).into()),
            Opcode::FilledNewArrayRange => SiteKind::FilledArray(ty()?, (raw.unit(0) >> 8).into()),
            Opcode::InvokeStatic | Opcode::InvokeStaticRange => match raw.reference()? {
                Reference::Method(callee) => SiteKind::Outlined(callee, outlines.get(&callee)?.position),
                _ => return None,
            },
            _ => return None,
        };
        Some(Site { index, pc: raw.pc, kind })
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
    pub fn of(files: &[&Dex<'_>], options: &Options, mapping: &Mapping) -> Vec<Self> {
        let find_small = options.timing && !options.all;
        let classes = Classes::new(files);
        let layouts = Layouts::new(&classes);
        // A field build's probe needs the object, which only the outline has.
        let outlines = if options.field.is_some() {
            Outlines::default()
        } else {
            Outlines::new(files, mapping, &layouts)
        };
        let survey = |dex: &&Dex<'_>| {
            let outlines = outlines.named_in(&dex.pools);
            let types = dex.pools.counts().of(PoolKind::Type);
            let callees = Callees::new(&dex.pools, &classes);
            let outside = if options.calls { callees.outside() } else { Vec::new() };
            let sizes = vec![std::sync::OnceLock::new(); types];
            let plan = |(method, code): (&Method<'_>, &CodeItem<'_>)| {
                let sized = sites((method.id, code), types, &outlines).inspect(|site| {
                    if let SiteKind::Object(ty) = site.kind {
                        sizes[ty.index()].get_or_init(|| layouts.object_size(dex.pools.descriptor(ty)));
                    }
                });
                let needs_frame = small::stops_errors(method, code, &dex.pools, &classes)
                    || options.calls && outside_calls(code, &outside).next().is_some();
                let is_small =
                    find_small && !needs_frame && small::is_small(method, code, &dex.pools, &callees);
                Plan { sites: sized.collect(), is_small, needs_frame }
            };
            let classes = dex
                .classes
                .par_iter()
                .with_max_len(CLASSES_PER_TASK)
                .map(|class| stored_code(class).map(plan).collect())
                .collect();
            let object_sizes = sizes.into_iter().map(std::sync::OnceLock::into_inner).collect();
            Self { classes, object_sizes, outlines, outside }
        };
        files.par_iter().map(survey).collect()
    }

    /// The descriptor of what a site allocates, and the bytes of each object.
    pub fn allocated<'a>(&'a self, site: &Site, pools: &'a Pools<'_>) -> (Mutf8<'a>, Size) {
        let (ty, size) = match site.kind {
            SiteKind::Object(ty) => {
                (ty, self.object_sizes[ty.index()].expect("the survey has seen each site"))
            }
            SiteKind::Array(ty) => (ty, Size::Array),
            SiteKind::FilledArray(ty, length) => (ty, layout::array_size(element_bytes(ty, pools), length)),
            SiteKind::Outlined(outline, _) => {
                let Outlined { descriptor, size, .. } = &self.outlines[&outline];
                return (Mutf8(descriptor), *size);
            }
        };
        (pools.descriptor(ty), size)
    }
}

/// The bytes of each element of an array of this type.
pub(crate) fn element_bytes(array: TypeId, pools: &Pools<'_>) -> u32 {
    layout::value_bytes(pools.descriptor(array).0.get(1..).unwrap_or_default())
}
