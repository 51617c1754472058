//! Compression.

use std::io::{Read, Write};

use rayon::prelude::*;
use sirocco::Format;
use sirocco::deflate::{Level, Writer};

use crate::error::fail;
use crate::{Error, Result, limits};

/// On DEX, level 6 takes three times as long, for a tenth less output.
const LEVEL: Level = Level::new(1);

/// Each piece is deflated alone. Its size is fixed, so that the output is the same on any number of cores.
const PIECE: usize = 256 << 10;

/// Deflates `input` on all cores.
pub fn deflate(input: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = input.as_ref();
    let count = bytes.len().div_ceil(PIECE).max(1);
    let pieces = (0..count).into_par_iter().map(|index| {
        let piece = &bytes[index * PIECE..bytes.len().min((index + 1) * PIECE)];
        let mut writer = Writer::new(Format::Deflate, LEVEL, Vec::with_capacity(piece.len() / 8 * 5));
        writer.write_all(piece)?;
        if index + 1 == count {
            return writer.finish();
        }
        // A flush ends on a byte boundary without ending the stream, so the next piece can follow.
        writer.flush().map(|()| std::mem::take(writer.get_mut()))
    });
    let pieces = pieces.collect::<Result<Vec<_>, _>>().expect("writing to memory succeeds");
    // Its memory can then hold the result.
    drop(input);
    pieces.concat()
}

/// Inflates a stream that should give `size` bytes.
pub fn inflate(deflated: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    let mut decoder = sirocco::inflate::Decoder::new(Format::Deflate);
    let progress = decoder.decompress(deflated, &mut bytes, true).map_err(damaged)?;
    if !progress.done {
        return Err(too_long(size as u64));
    }
    check_length(decoder.total_out(), size as u64).map(|()| bytes)
}

/// Inflates a stream that should give `size` bytes, in bounded memory.
pub fn inflate_into(deflated: &[u8], size: u64, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut reader = sirocco::inflate::Reader::new(Format::Deflate, deflated);
    let mut buffer = vec![0; 128 << 10];
    let mut total = 0;
    loop {
        let length = reader.read(&mut buffer).map_err(damaged)?;
        total += length as u64;
        if length == 0 || total > size {
            return check_length(total, size);
        }
        sink(&buffer[..length])?;
    }
}

fn check_length(actual: u64, stated: u64) -> Result<()> {
    if actual < stated {
        fail!("inflates to {actual} bytes instead of the stated {stated}");
    }
    if actual > stated { Err(too_long(stated)) } else { Ok(()) }
}

fn too_long(stated: u64) -> Error {
    Error::new(format_args!("inflates past its stated {stated} bytes: it is damaged, or a ZIP bomb"))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format_args!("the compressed data is damaged ({cause})"))
}

/// Compresses a part of a profile.
pub fn deflate_zlib(bytes: &[u8]) -> Vec<u8> {
    sirocco::compress(Format::Zlib, Level::DEFAULT, bytes)
}

/// Inflates a part of a profile.
pub fn inflate_zlib(bytes: &[u8]) -> Result<Vec<u8>> {
    sirocco::decompress(Format::Zlib, bytes, limits::METADATA_SIZE as usize).map_err(damaged)
}
