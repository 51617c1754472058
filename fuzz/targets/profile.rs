//! A baseline profile, followed by its metadata: read, carried through a rewrite and written again.
//!
//! The input has its bodies inflated, and without their sizes.
#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use dexlathe_apk::{App, Bytes};
use dexlathe_fuzz::{Outcome, Scratch, fixture};
use flate2::Compression;
use flate2::read::ZlibEncoder;

dexlathe_fuzz::target!(try_input);

static DEX: LazyLock<Bytes> =
    LazyLock::new(|| App::open(&fixture("app/demo.apk")).unwrap().main_part().dex_file(0).unwrap().bytes);

/// Compresses the body of each version that has to have that.
fn packed(file: &[u8]) -> Vec<u8> {
    let header = match file.get(..8) {
        Some(b"pro\x00010\0" | b"prm\x00001\0") => 9,
        Some(b"prm\x00002\0") => 10,
        _ => usize::MAX,
    };
    let Some((header, body)) = file.split_at_checked(header) else { return file.to_vec() };
    let mut deflated = Vec::new();
    ZlibEncoder::new(body, Compression::none()).read_to_end(&mut deflated).unwrap();
    let sizes = [body.len(), deflated.len()].map(|size| (size as u32).to_le_bytes());
    [header, sizes.as_flattened(), &deflated].concat()
}

fn try_input(bytes: &[u8]) -> Outcome {
    let (prof, profm) = bytes.split_at(memchr::memmem::find(bytes, b"prm\0").unwrap_or(bytes.len()));
    let (scratch, prof, profm) = (Scratch::default(), packed(prof), packed(profm));
    let mut entries = vec![("classes.dex", &DEX[..]), ("assets/dexopt/baseline.prof", &prof)];
    entries.extend((!profm.is_empty()).then_some(("assets/dexopt/baseline.profm", &profm[..])));
    let app = scratch.app(&entries)?;
    if let Some(warning) = app.warnings().pop() {
        return Err(warning.into());
    }
    let (code, mut edit) = (app.code()?, app.edit());
    edit.set_code(code.models()?.into_iter().map(|model| model.pack().expect("the demo is sound")));
    let written = App::open(&scratch.write(edit, false)?).expect("what we write opens");
    assert_eq!(written.warnings(), [""; 0]);
    Ok(())
}
