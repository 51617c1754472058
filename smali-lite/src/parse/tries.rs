//! From `.catch` ranges, which may nest and overlap, to runs that do not.

use std::ops::Range;

use dexlathe_dex::TypeId;
use dexlathe_dex::code::{Body, Handlers, Label, Try};

use super::{Fault, Parsed};
use crate::limits;

/// A `.catch`, or without a type a `.catchall`.
pub(super) struct Catch {
    pub span: Range<usize>,
    pub ty: Option<TypeId>,
    pub start: Label,
    pub end: Label,
    pub handler: Label,
}

/// Cuts the code wherever a range starts or ends. Handlers are tried in the order of the text.
pub(super) fn flatten(catches: &[Catch], body: &mut Body) -> Parsed<()> {
    let mut cuts: Vec<Label> = catches.iter().flat_map(|catch| [catch.start, catch.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut runs = vec![(Handlers::default(), None); cuts.len()];
    let mut total = 0;
    for catch in catches {
        let fail = |message| Err(Fault::new(catch.span.clone(), message));
        let [first, last] = [catch.start, catch.end].map(|label| cuts.partition_point(|&cut| cut < label));
        if first > last {
            return fail("this range ends before it starts");
        }
        total += last - first;
        if total > limits::HANDLERS {
            return fail("the method's ranges overlap too often");
        }
        for (handlers, catch_all_range) in &mut runs[first..last] {
            match (catch.ty, *catch_all_range) {
                (None, None) => {
                    (handlers.catch_all, *catch_all_range) = (Some(catch.handler), Some((first, last)))
                }
                // Nothing gets past an inner `.catchall`, but one beside a `.catch` is meant to come after it.
                (Some(ty), range) if range.is_none_or(|range| range == (first, last)) => {
                    handlers.typed.push((ty, catch.handler))
                }
                _ => {}
            }
        }
    }
    for (&[start, end], (handlers, _)) in cuts.array_windows().zip(runs) {
        if handlers != Handlers::default() {
            body.tries.push(Try { start, end, handlers: body.handlers.len() });
            body.handlers.push(handlers);
        }
    }
    Ok(())
}
