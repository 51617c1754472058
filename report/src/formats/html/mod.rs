//! One page that needs nothing else: the viewer built from `report/page/`, and what it shows.
//!
//! The data goes in as gzipped JSON in Base64, so no name from an app is ever part of the markup.

mod agent;
mod compared;
mod coverage;
mod data;
mod field;
mod findings;
mod jank;
mod single;
mod timeline;

use std::io::{self, BufWriter, Write};

use base64::engine::general_purpose::STANDARD;
use base64::write::EncoderWriter;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Diff, Profile};

const VIEWER: &str = include_str!("../../../page/dist/page.html");

pub fn write_profile(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    write(&single::page(profile), out)
}

pub fn write_diff(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    write(&compared::page(diff), out)
}

fn write(page: &data::Page, out: &mut dyn Write) -> io::Result<()> {
    let (head, tail) = VIEWER.split_once("@DATA@").expect("the viewer has a place for its data");
    out.write_all(head.as_bytes())?;
    let mut json = BufWriter::new(GzEncoder::new(EncoderWriter::new(out, &STANDARD), Compression::fast()));
    serde_json::to_writer(&mut json, page)?;
    json.into_inner()?.finish()?.finish()?.write_all(tail.as_bytes())
}
