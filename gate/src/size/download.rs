//! What a package takes to download: its size under gzip, as bundletool's `ApkSizeUtils.java` has it.

use std::io;
use std::ops::Range;

use dexlathe_apk::Entry;
use flate2::Compression;
use flate2::bufread::DeflateEncoder;
use rayon::prelude::*;
use sirocco::Format;
use sirocco::deflate::Level;

/// An entry of this size fills deflate's window, so it compresses alone as it does in its package.
const LARGE_ENTRY: usize = 32 << 10;

/// Pieces are compressed apart, on all cores. Each loses a few hundred bytes by that.
const PIECE: usize = 1 << 20;

/// Data that keeps this much of its size is taken as compressed already.
const INCOMPRESSIBLE_PERCENT: usize = 90;

/// On compressed data, level 6 takes five times as long to save 0.6% more.
const QUICK: Level = Level::new(4);

/// gzip's header and trailer.
const GZIP_FRAME: usize = 18;

/// The download size of a package.
pub struct Download {
    pub whole: i64,
    /// What each entry would take alone, which depends on nothing else in the package.
    pub entries: Vec<i64>,
}

pub fn deflated_size(bytes: &[u8]) -> usize {
    bytes.par_chunks(PIECE).map(deflated_piece).sum::<usize>().min(bytes.len())
}

/// bundletool uses zlib's level 6. The quicker compressors skip its shortest matches, and make 3% more of a DEX
/// file; zlib-rs has them only at level 9. Most of a package is compressed already, and there any will do.
fn deflated_piece(piece: &[u8]) -> usize {
    let quick = sirocco::compress(Format::Deflate, QUICK, piece).len();
    if quick * 100 > piece.len() * INCOMPRESSIBLE_PERCENT {
        return quick;
    }
    let size = io::copy(&mut DeflateEncoder::new(piece, Compression::best()), &mut io::sink());
    size.expect("compressing from memory succeeds") as usize
}

pub fn measure(package: &[u8], entries: &[Entry]) -> Download {
    let place = |entry: &Entry| entry.offset() as usize..(entry.offset() + entry.compressed_size()) as usize;
    let is_large = |place: &Range<usize>| place.len() >= LARGE_ENTRY;
    let alone = |entry: &Entry| match place(entry) {
        place if entry.is_stored() || is_large(&place) => deflated_size(&package[place]),
        place => place.len(),
    };
    // Small entries have much in common with their neighbours and their headers, so they go together.
    let around_large_entries = || {
        let mut large: Vec<_> = entries.iter().map(place).filter(is_large).collect();
        large.sort_unstable_by_key(|place| place.start);
        let (mut rest, mut at) = (Vec::new(), 0);
        for place in large {
            rest.extend_from_slice(&package[at.min(place.start)..place.start]);
            at = at.max(place.end);
        }
        rest.extend_from_slice(&package[at..]);
        deflated_size(&rest)
    };
    let (sizes, rest) =
        rayon::join(|| entries.par_iter().map(alone).collect::<Vec<_>>(), around_large_entries);
    let large: usize =
        entries.iter().zip(&sizes).filter(|(entry, _)| is_large(&place(entry))).map(|(_, size)| size).sum();
    Download {
        whole: (large + rest + GZIP_FRAME).min(package.len()) as i64,
        entries: sizes.into_iter().map(|size| size as i64).collect(),
    }
}
