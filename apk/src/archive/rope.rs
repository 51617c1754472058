//! Bytes that are never joined in memory: new headers between slices of the mapped input.

use std::io::{self, Write};
use std::ops::Range;

use bytes::Bytes;

/// A sequence of bytes, held in pieces.
#[derive(Default, Clone)]
pub struct Rope {
    /// Each piece, after the offset at which it ends.
    pieces: Vec<(usize, Bytes)>,
}

impl Rope {
    pub fn len(&self) -> usize {
        self.pieces.last().map_or(0, |(end, _)| *end)
    }

    pub fn push(&mut self, piece: impl Into<Bytes>) {
        let piece = piece.into();
        self.pieces.push((self.len() + piece.len(), piece));
    }

    /// The slices that make up `range`.
    pub fn slices(&self, range: Range<usize>) -> impl Iterator<Item = &[u8]> {
        let first = self.pieces.partition_point(|(end, _)| *end <= range.start);
        self.pieces[first..].iter().map_while(move |(end, piece)| {
            let start = end - piece.len();
            (start < range.end)
                .then(|| &piece[range.start.saturating_sub(start)..range.end.min(*end) - start])
        })
    }

    pub fn write_to(&self, output: &mut impl Write) -> io::Result<()> {
        self.pieces.iter().try_for_each(|(_, piece)| output.write_all(piece))
    }
}

impl From<Vec<u8>> for Rope {
    fn from(bytes: Vec<u8>) -> Self {
        Self { pieces: vec![(bytes.len(), bytes.into())] }
    }
}
