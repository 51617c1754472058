//! Which pool entries a set of classes uses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::Input;
use crate::code::{Body, Operand};
use crate::read::{CodeItem, DebugEntry, StoredTries};
use crate::{Code, Id, PoolKind, Pools, Reference, Result, Value};

pub(super) struct Usage<'a> {
    used: [Vec<AtomicBool>; 7],
    /// Stored code with readable debug info, by ascending offset of that. Of methods that share it, only one.
    pub stored_debug: Vec<&'a CodeItem<'a>>,
}

/// A pool that is too large.
pub(super) struct Overflow {
    pub kind: PoolKind,
    pub count: usize,
}

impl std::fmt::Display for Overflow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "it needs {} {} ids, and the limit is {}",
            self.count,
            self.kind.name(),
            self.kind.capacity()
        )
    }
}

impl<'a> Usage<'a> {
    /// `classes` are positions in `dex.classes`.
    pub fn of(input: Input<'a>, classes: &[usize]) -> Result<Self> {
        let (pools, counts) = (&input.dex.pools, input.dex.pools.counts());
        let used = PoolKind::ALL.map(|kind| (0..counts.of(kind)).map(|_| AtomicBool::new(false)).collect());
        let mut usage = Self { used, stored_debug: Vec::new() };
        let marked: Vec<_> = classes.par_iter().map(|&position| usage.class(input, position)).collect();
        marked.into_iter().collect::<Result<()>>()?;
        usage.close_members(pools);
        if usage.overflow().is_some() {
            // The caller will try again with fewer classes.
            return Ok(usage);
        }

        let methods = classes.iter().flat_map(|&position| input.methods(position));
        let stored = methods.filter_map(|(method, replacement)| match (&method.code, replacement) {
            (Some(Code::Stored(code)), None) => Some(code),
            _ => None,
        });
        let mut stored: Vec<_> = stored.map(|code| (code.header.debug_info_off, code)).collect();
        stored.sort_unstable_by_key(|&(offset, _)| offset);
        stored.dedup_by_key(|&mut (offset, _)| offset);
        let readable = stored.into_par_iter().filter_map(|(_, code)| usage.debug(code, pools).map(|()| code));
        usage.stored_debug = readable.collect();

        pools.markers().for_each(|id| usage.mark(id));
        usage.ids().for_each(|id: crate::TypeId| usage.mark(pools[id]));
        Ok(usage)
    }

    /// The used entries of one pool, by ascending id.
    pub fn ids<I: Id>(&self) -> impl Iterator<Item = I> {
        self.used[I::KIND as usize]
            .iter()
            .zip(0..)
            .filter(|(used, _)| used.load(Relaxed))
            .map(|(_, i)| I::new(i))
    }

    /// The first pool with more entries than a file can hold.
    pub fn overflow(&self) -> Option<Overflow> {
        let large =
            PoolKind::ALL.into_iter().filter(|&kind| self.used[kind as usize].len() > kind.capacity());
        let count = |kind| self.used[kind as usize].iter().filter(|used| used.load(Relaxed)).count();
        large.map(|kind| Overflow { kind, count: count(kind) }).find(|full| full.count > full.kind.capacity())
    }

    #[inline]
    fn mark(&self, reference: impl Into<Reference>) {
        let reference = reference.into();
        let used = &self.used[reference.kind() as usize][reference.index()];
        // Reading first keeps the cores from taking the cache line from each other.
        if !used.load(Relaxed) {
            used.store(true, Relaxed);
        }
    }

    fn class(&self, input: Input<'_>, position: usize) -> Result<()> {
        let (class, pools) = (&input.dex.classes[position], &input.dex.pools);
        let mark = &mut |reference| self.mark(reference);
        class.interfaces.iter().chain(&class.superclass).chain([&class.ty]).for_each(|&ty| self.mark(ty));
        class.source_file.iter().for_each(|&name| self.mark(name));
        class.annotations.iter().for_each(|item| item.annotation.for_each_reference(mark));
        for field in &class.fields {
            self.mark(field.id);
            field.initial.iter().for_each(|value| value.for_each_reference(mark));
            field.annotations.iter().for_each(|item| item.annotation.for_each_reference(mark));
        }
        for (method, replacement) in input.methods(position) {
            self.mark(method.id);
            let annotations = method.parameter_annotations.iter().flatten().chain(&method.annotations);
            annotations.for_each(|item| item.annotation.for_each_reference(mark));
            match (&method.code, replacement) {
                (None, _) => {}
                (_, Some(body)) => {
                    body.references().for_each(|reference| self.mark(reference));
                    self.tries(&body.tries);
                }
                (Some(Code::Edited(body)), None) => self.body(body),
                (Some(Code::Stored(code)), None) => {
                    self.stored_code(code, pools)
                        .map_err(|error| error.within(pools.show_method(method.id)))?;
                }
            }
        }
        Ok(())
    }

    fn stored_code(&self, code: &CodeItem<'_>, pools: &Pools<'_>) -> Result<()> {
        for raw in code.instructions() {
            let Some(reference) = raw.reference() else { continue };
            for reference in
                [Some(reference), raw.polymorphic_proto().map(Reference::from)].into_iter().flatten()
            {
                if pools.stored.contains(reference) {
                    self.mark(reference);
                }
            }
        }
        code.tries(pools).map(|tries| self.tries(&tries))
    }

    fn tries(&self, tries: &StoredTries) {
        tries.handlers.iter().flat_map(|(_, list)| &list.typed).for_each(|&(ty, _)| self.mark(ty));
    }

    fn debug(&self, code: &CodeItem<'a>, pools: &Pools<'_>) -> Option<()> {
        let item = code.debug_info(pools).ok()??;
        item.parameter_names.iter().flatten().for_each(|&name| self.mark(name));
        for entry in item {
            if let (_, DebugEntry::Event(event)) = entry.ok()? {
                event.references().for_each(|reference| self.mark(reference));
            }
        }
        Some(())
    }

    fn body(&self, body: &Body) {
        for instruction in &body.instructions {
            match instruction.operand {
                Operand::Reference(reference) => self.mark(reference),
                Operand::Polymorphic(method, proto) => {
                    self.mark(method);
                    self.mark(proto);
                }
                _ => {}
            }
        }
        body.handlers.iter().flat_map(|list| &list.typed).for_each(|&(ty, _)| self.mark(ty));
        if let Some(debug) = &body.debug {
            debug.parameter_names.iter().flatten().for_each(|&name| self.mark(name));
            debug.events.iter().flat_map(|(_, event)| event.references()).for_each(|id| self.mark(id));
        }
    }

    /// Marks what the marked entries, other than types, refer to. Each pool refers only to those after it here.
    fn close_members(&self, pools: &Pools<'_>) {
        for values in self.ids().map(|id: crate::CallSiteId| &pools[id]) {
            values.iter().for_each(|value: &Value| value.for_each_reference(&mut |id| self.mark(id)));
        }
        self.ids().for_each(|id: crate::MethodHandleId| self.mark(pools[id].member));
        for method in self.ids().map(|id: crate::MethodId| pools[id]) {
            self.mark(method.class);
            self.mark(method.name);
            self.mark(method.proto);
        }
        for field in self.ids().map(|id: crate::FieldId| pools[id]) {
            self.mark(field.class);
            self.mark(field.name);
            self.mark(field.ty);
        }
        for proto in self.ids().map(|id: crate::ProtoId| &pools[id]) {
            self.mark(proto.shorty);
            proto.parameters.iter().chain([&proto.returns]).for_each(|&ty| self.mark(ty));
        }
    }
}
