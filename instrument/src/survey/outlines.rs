//! R8's outlines that allocate an object before they call anything, as those for building a string do.
//!
//! An outline serves many lines of the source. Each call of such a one allocates that object once, so its probe
//! goes before the call, where the mapping knows the line.

use dexlathe_dex::code::Label;
use dexlathe_dex::read::RawInstruction;
use dexlathe_dex::{Access, Dex, Flow, Id, MethodId, Mutf8, Opcode, PoolKind, Pools, Reference};
use dexlathe_symbols::{Mapping, Position, Size};
use foldhash::{HashMap, HashSet};

use super::layout::Layouts;
use crate::pass::{stored_code, with_class_names, with_method_names};

/// What an outline allocates first.
#[derive(Clone)]
pub(crate) struct Outlined {
    pub descriptor: Vec<u8>,
    pub size: Size,
    /// The position of its `new-instance` among the outline's instructions, and as the mapping counts.
    pub index: usize,
    pub position: Position,
}

/// Those of the whole app.
#[derive(Default)]
pub(super) struct Outlines<'o> {
    classes: HashSet<Mutf8<'o>>,
    /// By the method as smali writes it.
    methods: HashMap<String, Outlined>,
}

impl<'o> Outlines<'o> {
    pub fn new(files: &[&'o Dex<'o>], mapping: &Mapping, layouts: &Layouts<'o>) -> Self {
        let mut outlines = Self::default();
        for &Dex { pools, classes, .. } in files.iter().filter(|_| !mapping.is_empty()) {
            for (class, (method, code)) in
                classes.iter().flat_map(|own| stored_code(own).map(move |it| (own, it)))
            {
                if method.access.contains(Access::STATIC)
                    && let Some((index, first)) =
                        code.instructions().enumerate().find(|(_, raw)| !leads_on(raw, pools))
                    && first.opcode == Some(Opcode::NewInstance)
                    && let Some(Reference::Type(ty)) = first.reference()
                    && ty.index() < pools.counts().of(PoolKind::Type)
                    && with_class_names(mapping, pools, (class.ty, None), |names| {
                        with_method_names(names, pools, method.id, code.lines(pools).next(), |own| {
                            own.is_outline()
                        })
                    })
                {
                    let descriptor = pools.descriptor(ty);
                    let body = code.decode(pools).ok().filter(|body| !body.lines().is_empty());
                    let line = body.and_then(|body| body.line_at(Label(index as u32)));
                    let position = line.map_or(Position::Pc(first.pc.0), Position::Line);
                    let size = layouts.object_size(descriptor);
                    let outlined = Outlined { descriptor: descriptor.0.into(), size, index, position };
                    outlines.classes.insert(pools.descriptor(class.ty));
                    outlines.methods.insert(pools.show_method(method.id).to_string(), outlined);
                }
            }
        }
        outlines
    }

    /// Those that one file defines or calls, by their ids in it.
    pub fn named_in(&self, pools: &Pools<'_>) -> HashMap<MethodId, Outlined> {
        let count = if self.methods.is_empty() { 0 } else { pools.counts().of(PoolKind::Method) };
        let ids = (0..count as u32)
            .map(MethodId)
            .filter(|&id| self.classes.contains(&pools.descriptor(pools[id].class)));
        ids.filter_map(|id| Some((id, self.methods.get(&pools.show_method(id).to_string())?.clone())))
            .collect()
    }
}

/// Whether an instruction allocates no object, and fails only on a value that the app never meant to have.
fn leads_on(raw: &RawInstruction<'_>, pools: &Pools<'_>) -> bool {
    match (raw.opcode, raw.reference()) {
        // R8 checks for null with these.
        (_, Some(Reference::Method(callee))) => {
            callee.index() < pools.counts().of(PoolKind::Method)
                && matches!(pools.string(pools[callee].name).0, b"getClass" | b"requireNonNull")
        }
        (opcode, _) => opcode
            .is_some_and(|own| own != Opcode::NewInstance && !own.is_invoke() && own.flow() == Flow::Next),
    }
}
