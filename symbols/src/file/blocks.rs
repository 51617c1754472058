//! The blocks of a build with coverage.

use super::read::Symbols;
use super::write::Chunk;
use super::{BLOCK_WORDS, LINE_WORDS, MethodId};
use crate::Source;

/// A run of instructions that is entered only at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockSymbol {
    /// The method of the app that holds it.
    pub container: MethodId,
    /// Whether it sets a flag. Flags are numbered from the last block to the first.
    pub has_flag: bool,
    /// How many blocks back one lies that has no flag, and that ran if this one did.
    pub implies: Option<u32>,
}

impl Chunk {
    /// Adds the next block, with the lines that it stands for.
    pub fn push_block<'a>(&mut self, block: BlockSymbol, sources: impl IntoIterator<Item = Source<'a>>) {
        let before = self.lines.len();
        for Source { frame, returns, is_generated } in sources {
            let [class, name, parameters, file, line] = self.frame(frame);
            let returns = self.intern(returns);
            self.lines.push([class, name, parameters, file, line, returns, is_generated.into()]);
        }
        let lines = (self.lines.len() - before) as u32;
        self.blocks.push([block.container.0, block.has_flag.into(), block.implies.unwrap_or(0), lines]);
    }
}

impl Symbols {
    /// Each block, with its lines. A line that is damaged is `None`.
    pub fn blocks(&self) -> impl Iterator<Item = (BlockSymbol, impl Iterator<Item = Option<Source<'_>>>)> {
        let mut next_line = 0u32;
        (0..).map_while(move |id| {
            let (blocks, lines) = self.coverage.as_ref()?;
            let [container, has_flag, implies, count] = self.record::<BLOCK_WORDS>(blocks, id)?;
            let (container, implies) = (MethodId(container), (implies > 0).then_some(implies));
            let own = next_line..next_line.saturating_add(count);
            next_line = own.end;
            let records = own.map_while(move |id| self.record::<LINE_WORDS>(lines, id));
            let sources = records.map(|[frame @ .., returns, is_generated]| {
                Some(Source {
                    frame: self.frame(frame)?,
                    returns: self.string(returns)?,
                    is_generated: is_generated != 0,
                })
            });
            Some((BlockSymbol { container, has_flag: has_flag != 0, implies }, sources))
        })
    }
}
