//! Which pool entries a set of classes uses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::code::{Body, Operand};
use crate::read::{CodeItem, DebugEntry, DebugItem};
use crate::{Class, Code, Dex, Id, PoolKind, Pools, Reference, Result, Value};

pub(super) struct Usage<'a> {
    used: [Vec<AtomicBool>; 7],
    /// The readable debug info of stored code, by ascending offset. Many methods may share one item.
    pub stored_debug: Vec<(u32, DebugItem<'a>)>,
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
    pub fn of(dex: &Dex<'a>, classes: &[usize]) -> Result<Self> {
        let (pools, counts) = (&dex.pools, dex.pools.counts());
        let used = PoolKind::ALL.map(|kind| (0..counts.of(kind)).map(|_| AtomicBool::new(false)).collect());
        let mut usage = Self { used, stored_debug: Vec::new() };
        let marked: Vec<_> =
            classes.par_iter().map(|&index| usage.class(&dex.classes[index], pools)).collect();
        marked.into_iter().collect::<Result<()>>()?;

        let methods = classes.iter().flat_map(|&index| &dex.classes[index].methods);
        let stored = methods.filter_map(|method| match &method.code {
            Some(Code::Stored(code)) => Some(code),
            _ => None,
        });
        let mut stored: Vec<_> = stored.map(|code| (code.header.debug_info_off, code)).collect();
        stored.sort_unstable_by_key(|&(offset, _)| offset);
        stored.dedup_by_key(|&mut (offset, _)| offset);
        let readable =
            stored.into_par_iter().filter_map(|(offset, code)| Some((offset, usage.debug(code, pools)?)));
        usage.stored_debug = readable.collect();

        pools.markers().for_each(|id| usage.mark(id));
        usage.close(pools);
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

    fn class(&self, class: &Class<'_>, pools: &Pools<'_>) -> Result<()> {
        let mark = &mut |reference| self.mark(reference);
        class.interfaces.iter().chain(&class.superclass).chain([&class.ty]).for_each(|&ty| self.mark(ty));
        class.source_file.iter().for_each(|&name| self.mark(name));
        class.annotations.iter().for_each(|item| item.annotation.for_each_reference(mark));
        for field in &class.fields {
            self.mark(field.id);
            field.initial.iter().for_each(|value| value.for_each_reference(mark));
            field.annotations.iter().for_each(|item| item.annotation.for_each_reference(mark));
        }
        for method in &class.methods {
            self.mark(method.id);
            let annotations = method.parameter_annotations.iter().flatten().chain(&method.annotations);
            annotations.for_each(|item| item.annotation.for_each_reference(mark));
            match &method.code {
                None => {}
                Some(Code::Edited(body)) => self.body(body),
                Some(Code::Stored(code)) => {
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
        let lists = code.tries(pools)?.handlers;
        lists.iter().flat_map(|(_, list)| &list.typed).for_each(|&(ty, _)| self.mark(ty));
        Ok(())
    }

    fn debug(&self, code: &CodeItem<'a>, pools: &Pools<'_>) -> Option<DebugItem<'a>> {
        let item = code.debug_info(pools).ok()??;
        item.parameter_names.iter().flatten().for_each(|&name| self.mark(name));
        for entry in item.clone() {
            if let (_, DebugEntry::Event(event)) = entry.ok()? {
                event.references().for_each(|reference| self.mark(reference));
            }
        }
        Some(item)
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

    /// Marks what the marked entries refer to. Each pool refers only to those after it here.
    fn close(&self, pools: &Pools<'_>) {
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
        self.ids().for_each(|id: crate::TypeId| self.mark(pools[id]));
    }
}
