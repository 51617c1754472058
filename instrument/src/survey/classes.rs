//! The app's classes by name, across its DEX files.

use dexlathe_dex::limits::CLASS_DEPTH;
use dexlathe_dex::{Dex, Mutf8};
use foldhash::HashMap;

use crate::pass::Defined;

pub(super) struct Classes<'c>(HashMap<Mutf8<'c>, Defined<'c>>);

impl<'c> Classes<'c> {
    /// The first definition wins, as it does in a class loader.
    pub fn new(files: &[&'c Dex<'c>]) -> Self {
        let defined = files.iter().rev().flat_map(|&Dex { pools, classes, .. }| {
            classes.iter().map(move |class| (pools.descriptor(class.ty), Defined { class, pools }))
        });
        let mut classes = HashMap::default();
        classes.reserve(files.iter().map(|dex| dex.classes.len()).sum());
        classes.extend(defined);
        Self(classes)
    }

    pub fn get(&self, descriptor: Mutf8<'c>) -> Option<Defined<'c>> {
        self.0.get(&descriptor).copied()
    }

    /// A class and its superclasses, for as long as the app defines them.
    pub fn lineage(&self, descriptor: Mutf8<'c>) -> impl Iterator<Item = Defined<'c>> {
        std::iter::successors(self.get(descriptor), |defined| self.get(defined.superclass()?))
            .take(CLASS_DEPTH.into())
    }

    /// The class itself or its nearest superclass that the app does not define.
    pub fn outside_ancestor(&self, descriptor: Mutf8<'c>) -> Option<Mutf8<'c>> {
        self.lineage(descriptor).last().map_or(Some(descriptor), |top| top.superclass())
    }
}
