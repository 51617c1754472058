//! What a call leads to: the app's own code, or which method of the platform.

use std::sync::OnceLock;

use dexlathe_dex::{Access, Id, Method, MethodId, Mutf8, PoolKind, Pools};
use dexlathe_symbols::CallKind;

use super::classes::Classes;
use super::platform;
use crate::pass::Defined;

/// How much time a call can hide in a method that is not timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Speed {
    /// None: it takes nanoseconds, or it is the app's code, which is judged in its turn.
    Brief,
    /// Microseconds, to make an exception or its message.
    Describing,
    Unknown,
}

/// A method that `--calls` times from outside, since it has no code of the app's.
pub(crate) struct Outside {
    pub method: MethodId,
    /// The descriptor of the class that it was found in, or of the platform's class that the search ended at.
    pub class: String,
    pub kind: CallKind,
}

enum Target<'c> {
    App(Defined<'c>, &'c Method<'c>),
    /// This class of the platform declares or inherits it.
    Platform(Mutf8<'c>),
}

/// The methods that one DEX file names.
pub(super) struct Callees<'c> {
    pools: &'c Pools<'c>,
    classes: &'c Classes<'c>,
    speeds: Vec<OnceLock<Speed>>,
}

impl<'c> Callees<'c> {
    pub fn new(pools: &'c Pools<'c>, classes: &'c Classes<'c>) -> Self {
        Self { pools, classes, speeds: vec![OnceLock::new(); pools.counts().of(PoolKind::Method)] }
    }

    pub fn speed(&self, callee: MethodId) -> Speed {
        let judge = || {
            let (target, callee) = (self.resolve(callee), self.pools[callee]);
            let name = self.pools.string(callee.name);
            match target {
                Some(Target::App(_, method)) if !method.access.contains(Access::NATIVE) => Speed::Brief,
                // What a class that extends only `Object` does not declare comes from one of its interfaces.
                Some(Target::Platform(class))
                    if class == OBJECT && self.pools.descriptor(callee.class) != OBJECT && name != "wait" =>
                {
                    Speed::Brief
                }
                Some(Target::Platform(class)) => {
                    let takes_one_character = || {
                        matches!(*self.pools[callee.proto].parameters, [only]
                            if matches!(self.pools.descriptor(only).0, b"I" | b"C"))
                    };
                    platform::speed(&class.to_str(), &name.to_str(), takes_one_character)
                }
                _ => Speed::Unknown,
            }
        };
        self.speeds.get(callee.index()).map_or(Speed::Unknown, |known| *known.get_or_init(judge))
    }

    /// Those that may block, in the order of their ids.
    pub fn outside(&self) -> Vec<Outside> {
        let classify = |method: MethodId| {
            let callee = self.pools[method];
            let (class, kind) = match self.resolve(method)? {
                Target::App(Defined { class, pools }, found) => found
                    .access
                    .contains(Access::NATIVE)
                    .then(|| (pools.descriptor(class.ty), CallKind::Native))?,
                Target::Platform(_) if self.pools.string(callee.name) == "wait" => {
                    (Mutf8(OBJECT.as_bytes()), CallKind::Wait)
                }
                Target::Platform(class) => {
                    (class, platform::kind(&class.to_str(), &self.pools.string(callee.name).to_str())?)
                }
            };
            Some(Outside { method, class: class.to_str().into_owned(), kind })
        };
        (0..self.speeds.len() as u32).map(MethodId).filter_map(classify).collect()
    }

    fn resolve(&self, callee: MethodId) -> Option<Target<'c>> {
        let class = self.pools.descriptor(self.pools[callee].class);
        let declared = |defined: Defined<'c>| Some(Target::App(defined, defined.find(self.pools, callee)?));
        (self.classes.lineage(class).find_map(declared))
            .or_else(|| self.classes.outside_ancestor(class).map(Target::Platform))
    }
}

const OBJECT: &str = "Ljava/lang/Object;";
