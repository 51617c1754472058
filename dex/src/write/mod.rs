//! From the model to a file's bytes.
//!
//! The writer finds which pool entries are used (`usage`), sorts and numbers them (`numbering`), encodes each
//! class on its own core (`class`), and then lays the pieces out (`file`). Edited code is encoded with holes for
//! its indices (`body`), which a caller may do early. The same model always gives the same bytes.

mod assemble;
mod body;
mod buffer;
mod class;
mod code;
mod debug;
mod file;
mod numbering;
mod order;
mod seal;
mod sections;
mod usage;
mod value;

pub use body::EncodedBody;
pub use numbering::Numbering;
use usage::Usage;

use crate::{Class, Dex, Error, Method, Result};

/// One file that was written, and where everything went.
#[derive(Debug)]
pub struct Written {
    /// The file.
    pub bytes: Vec<u8>,
    /// The file's index for each of the model's ids.
    pub numbering: Numbering,
    /// For each of the file's classes, its position in [`Dex::classes`].
    pub classes: Vec<usize>,
}

/// Bodies to write in place of one class's code, by the position of the method. The list may end early, and a
/// method without code stays so.
pub type Replacements = Vec<Option<Box<EncodedBody>>>;

/// The model, and the bodies that replace some of its code.
#[derive(Clone, Copy)]
struct Input<'i> {
    dex: &'i Dex<'i>,
    replacements: &'i [Replacements],
}

impl<'i> Input<'i> {
    /// Each method of the class at `position`, with its replacement.
    fn methods(self, position: usize) -> impl Iterator<Item = (&'i Method<'i>, Option<&'i EncodedBody>)> {
        let bodies = self.replacements.get(position).map_or(&[][..], Vec::as_slice);
        let methods = self.dex.classes[position].methods.iter().enumerate();
        methods.map(|(at, method)| (method, bodies.get(at).and_then(Option::as_deref)))
    }
}

impl Dex<'_> {
    /// Writes one file, or fails if the classes need more ids than a file has.
    pub fn write(&self) -> Result<Vec<u8>> {
        let all: Vec<usize> = (0..self.classes.len()).collect();
        let input = Input { dex: self, replacements: &[] };
        let usage = Usage::of(input, &all)?;
        match usage.overflow() {
            None => Ok(file::write(input, all, &usage)?.bytes),
            Some(full) => {
                Err(Error::new(format_args!("this DEX is full: {full}; spread its classes over several")))
            }
        }
    }

    /// Writes as many files as the ids need: nearly always one. Classes leave the first file from its end,
    /// and those that should `stay` leave last.
    pub fn write_split(&self, stays: impl Fn(&Class<'_>) -> bool) -> Result<Vec<Written>> {
        self.write_split_with(&[], stays)
    }

    /// As [`write_split`](Self::write_split), with other code for some methods, by the position of their class.
    pub fn write_split_with(
        &self,
        replacements: &[Replacements],
        stays: impl Fn(&Class<'_>) -> bool,
    ) -> Result<Vec<Written>> {
        let input = Input { dex: self, replacements };
        let mut waiting: Vec<usize> = (0..self.classes.len()).collect();
        let mut files = Vec::new();
        loop {
            let mut usage = Usage::of(input, &waiting)?;
            if usage.overflow().is_some() {
                waiting.sort_by_cached_key(|&index| !stays(&self.classes[index]));
            }
            // Probes overflow a file by a few ids, so a small first step usually does it.
            let (mut kept, mut step) = (waiting.len(), waiting.len().div_ceil(256));
            while let Some(full) = usage.overflow() {
                if kept == 1 {
                    let name = self.pools.descriptor(self.classes[waiting[0]].ty);
                    return Err(Error::new(format_args!("the class alone is too large for a DEX: {full}"))
                        .within(name));
                }
                // Classes that fill several files leave in proportion at once.
                kept -= step.min(kept / 2).max(kept * (full.count - full.kind.capacity()) / full.count);
                step *= 2;
                usage = Usage::of(input, &waiting[..kept])?;
            }
            let mut classes: Vec<usize> = waiting.drain(..kept).collect();
            classes.sort_unstable();
            files.push(file::write(input, classes, &usage)?);
            if waiting.is_empty() {
                return Ok(files);
            }
        }
    }
}
