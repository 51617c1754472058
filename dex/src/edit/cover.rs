//! Which handlers each instruction of the new code has.
//!
//! ART's verifier draws an edge from each throwing instruction to each of its handlers, with the registers as
//! they were before it. A new edge can merge two types in a register that a handler reads, or two lock depths,
//! and either fails the method. So an added call has one of three covers:
//!
//! - that of the throwing instruction that it stands before, whose edges it repeats exactly;
//! - none;
//! - a catch-all of its own, which leads to a `nop` right behind it.
//!
//! The added handler reads only fresh registers, and covers only what runs with no lock held.

use foldhash::HashMap;

use super::Catch;
use crate::code::{Handlers, Label, Try};
use crate::{Error, Pools, Result, TypeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cover {
    None,
    /// This list of the original code.
    Original(usize),
    /// Such a list, if there is one, and then the added handler.
    Extended(Option<usize>),
    /// A catch-all at this label of the new code.
    Guard(Label),
}

/// The runs of new instructions with one cover. Instructions that cannot throw do not end a run.
#[derive(Default)]
pub(super) struct Coverage {
    runs: Vec<(Label, Label, Cover)>,
}

impl Coverage {
    /// Sets the cover of the instructions in `start..end`, which lie after all that were set before.
    #[inline]
    pub fn set(&mut self, start: Label, end: Label, cover: Cover) {
        match self.runs.last_mut() {
            Some((_, last_end, last)) if *last == cover => *last_end = end,
            _ => self.runs.push((start, end, cover)),
        }
    }

    pub fn uses_added_handler(&self) -> bool {
        self.runs.iter().any(|(.., cover)| matches!(cover, Cover::Extended(_)))
    }

    /// Makes the tries and their lists. `original` holds the old lists at their new labels.
    pub fn finish(
        self,
        original: &[Handlers],
        added: Option<(Catch<'_>, Label)>,
    ) -> Result<(Vec<Try>, Vec<Handlers>)> {
        let (mut tries, mut lists, mut known) = (Vec::new(), Vec::new(), HashMap::default());
        for (start, end, cover) in self.runs.into_iter().filter(|&(.., cover)| cover != Cover::None) {
            let handlers = *known.entry(cover).or_insert_with(|| {
                let mut list = match cover {
                    Cover::Original(index) | Cover::Extended(Some(index)) => original[index].clone(),
                    _ => Handlers::default(),
                };
                match (cover, added) {
                    (Cover::Guard(at), _) | (Cover::Extended(_), Some((Catch::All, at))) => {
                        list.catch_all = Some(at)
                    }
                    (Cover::Extended(_), Some((Catch::Classes(classes), at))) => {
                        for &class in classes {
                            if !names(&list, class) {
                                list.typed.push((class, at));
                            }
                        }
                    }
                    _ => {}
                }
                lists.push(list);
                lists.len() - 1
            });
            tries.push(Try { start, end, handlers });
        }
        // The writer could only fail the whole file for this. An index or an address takes three bytes at most.
        let most_bytes: usize = lists
            .iter()
            .map(|list| 1 + 6 * list.typed.len() + 3 * usize::from(list.catch_all.is_some()))
            .sum();
        if tries.len().max(most_bytes) > 0xff00 {
            return Err(Error::new("the method would have more tries or handlers than the format holds"));
        }
        Ok((tries, lists))
    }
}

/// Whether a list leaves nothing for the added handler.
pub(super) fn catches_already(list: &Handlers, catch: Catch<'_>, pools: &Pools<'_>) -> bool {
    list.catch_all.is_some()
        || list.typed.iter().any(|&(ty, _)| pools.descriptor(ty) == "Ljava/lang/Throwable;")
        || matches!(catch, Catch::Classes(classes) if classes.iter().all(|&class| names(list, class)))
}

fn names(list: &Handlers, class: TypeId) -> bool {
    list.typed.iter().any(|&(ty, _)| ty == class)
}
