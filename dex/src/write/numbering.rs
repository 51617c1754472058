//! The index in the file of each id in use.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::Usage;
use crate::format::NO_INDEX;
use crate::{
    CallSiteId, FieldId, Id, MethodHandleId, MethodId, PoolKind, Pools, ProtoId, Reference, StringId, TypeId,
};

/// How the writer numbered a model's ids in one file.
#[derive(Debug, Default)]
pub struct Numbering {
    /// For each pool, the index of each id.
    indices: [Vec<u32>; 7],
    /// For each pool, the id at each index.
    ids: [Vec<u32>; 7],
}

impl Numbering {
    /// Sorts each pool as `CheckInter*Item` in ART's dex_file_verifier.cc demands.
    pub(super) fn new(pools: &Pools<'_>, usage: &Usage<'_>) -> Self {
        let mut n = Self::default();
        n.sort(pools, usage, |_, a: StringId, b| pools.string(a).cmp(&pools.string(b)));
        n.sort(pools, usage, |n, a: TypeId, b| n.of(pools[a]).cmp(&n.of(pools[b])));
        n.sort(pools, usage, |n, a: ProtoId, b| {
            let key = |id: ProtoId| std::iter::once(&pools[id].returns).chain(&pools[id].parameters);
            key(a).map(|&ty| n.of(ty)).cmp(key(b).map(|&ty| n.of(ty)))
        });
        n.sort(pools, usage, |n, a: FieldId, b| {
            let key = |id: FieldId| (n.of(pools[id].class), n.of(pools[id].name), n.of(pools[id].ty));
            key(a).cmp(&key(b))
        });
        n.sort(pools, usage, |n, a: MethodId, b| {
            let key = |id: MethodId| (n.of(pools[id].class), n.of(pools[id].name), n.of(pools[id].proto));
            key(a).cmp(&key(b))
        });
        n.sort(pools, usage, |_, a: CallSiteId, b| a.cmp(&b));
        n.sort(pools, usage, |_, a: MethodHandleId, b| a.cmp(&b));
        n
    }

    fn sort<I: Id + Send>(
        &mut self,
        pools: &Pools<'_>,
        usage: &Usage<'_>,
        compare: impl Fn(&Self, I, I) -> Ordering + Sync,
    ) {
        // Those that came from the file are in order, and the others are merged into them.
        let mut stored: Vec<I> = usage.ids().collect();
        let mut added = stored.split_off(stored.partition_point(|id| id.index() < pools.stored.of(I::KIND)));
        added.par_sort_unstable_by(|&a, &b| compare(self, a, b));
        let (mut ids, mut rest) = (Vec::with_capacity(stored.len() + added.len()), &stored[..]);
        for id in added {
            let before;
            (before, rest) = rest.split_at(rest.partition_point(|&other| compare(self, other, id).is_lt()));
            ids.extend(before.iter().copied().chain([id]));
        }
        ids.extend(rest);
        let mut indices = vec![NO_INDEX; pools.counts().of(I::KIND)];
        for (id, index) in ids.iter().zip(0..) {
            indices[id.index()] = index;
        }
        self.indices[I::KIND as usize] = indices;
        self.ids[I::KIND as usize] = ids.into_iter().map(|id| id.index() as u32).collect();
    }

    /// The index of an id, unless the file has no use for it.
    pub fn get(&self, id: impl Into<Reference>) -> Option<u32> {
        let id = id.into();
        self.indices[id.kind() as usize].get(id.index()).copied().filter(|&index| index != NO_INDEX)
    }

    /// How many entries one of the file's pools has.
    pub fn count(&self, kind: PoolKind) -> usize {
        self.ids[kind as usize].len()
    }

    /// The index of an id that is in use.
    #[inline]
    pub(super) fn of(&self, id: impl Into<Reference>) -> u32 {
        let id = id.into();
        self.indices[id.kind() as usize][id.index()]
    }

    #[inline]
    pub(super) fn of_optional(&self, id: Option<impl Into<Reference>>) -> u32 {
        id.map_or(NO_INDEX, |id| self.of(id))
    }

    /// The ids of one pool, in the file's order.
    pub(super) fn ids<I: Id>(&self) -> impl Iterator<Item = I> {
        self.ids[I::KIND as usize].iter().map(|&id| I::new(id))
    }
}
