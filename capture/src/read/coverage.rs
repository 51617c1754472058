//! The flags that were set, by span.

use scroll::{LE, Pread};

use crate::coverage::{FIRST_FLAG, FLAGS_PER_RECORD, Flags, SpanFlags};
use crate::{FlagId, SpanId};

#[derive(Default)]
pub struct Covered {
    /// Those that are still in the array, if the capture holds that.
    live: Option<Vec<FlagId>>,
    moved: Vec<(Option<SpanId>, FlagId)>,
}

fn flag(first: u32, at: u32) -> Option<FlagId> {
    first.checked_add(at)?.checked_sub(FIRST_FLAG).map(FlagId)
}

impl Covered {
    pub fn add_live(&mut self, record: &[u8]) -> Option<()> {
        let Flags { first, offset, count, .. } = record.pread_with(0, LE).ok()?;
        let bytes = record.get(offset as usize..)?.get(..count as usize)?;
        let set = (0..).zip(bytes).filter(|&(_, &byte)| byte != 0);
        self.live.get_or_insert_default().extend(set.filter_map(|(at, _)| flag(first, at)));
        Some(())
    }

    pub fn add_moved(&mut self, span: Option<SpanId>, SpanFlags { link, bits, .. }: SpanFlags) {
        let set = (0..FLAGS_PER_RECORD).filter(|at| (bits[*at as usize / 32] >> (at % 32)) & 1 != 0);
        self.moved.extend(set.filter_map(|at| Some((span, flag(link.key, at)?))));
    }

    /// `last` is the span that was the innermost at the end.
    pub fn finish(mut self, last: Option<SpanId>) -> Option<Vec<(Option<SpanId>, FlagId)>> {
        self.moved.extend(self.live?.into_iter().map(|flag| (last, flag)));
        Some(self.moved)
    }
}
