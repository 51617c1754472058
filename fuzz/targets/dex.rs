//! A DEX file: read, verified, disassembled and written again.
#![no_main]

use dexlathe_apk::App;
use dexlathe_dex::Code;
use dexlathe_dex::read::DexFile;
use dexlathe_dex::verify::check_structure;
use dexlathe_fuzz::{Outcome, Scratch};
use dexlathe_smali_lite::{Choices, Disassembly, Printer};
use dexlathe_symbols::Filter;

dexlathe_fuzz::target!(try_input, in_place);

/// Mends the checksum, and the size unless the file is a container of several.
fn mended(bytes: &[u8]) -> Vec<u8> {
    let (mut bytes, size) = (bytes.to_vec(), bytes.len() as u32);
    if size >= 36 {
        if !bytes.starts_with(b"dex\n041") {
            bytes[32..36].copy_from_slice(&size.to_le_bytes());
        }
        let checksum = adler32::RollingAdler32::from_buffer(&bytes[12..]).hash();
        bytes[8..12].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

fn try_input(bytes: &[u8]) -> Outcome {
    let (scratch, bytes) = (Scratch::default(), mended(bytes));
    let app = App::open(&scratch.file("given.dex", &bytes))?;
    app.inspect().ok();
    app.outline_classes(&Filter::default()).ok();
    let verdict = app.verify(|pools, body, at| Printer::new(pools).window(body, at, 2));
    let is_sound = verdict.is_ok_and(|verdict| verdict.findings.is_empty());
    match rewrite(&app) {
        Err(error) if is_sound => panic!("a sound file is not written soundly: {error}"),
        outcome => outcome,
    }
}

fn rewrite(app: &App) -> Outcome {
    let code = app.code()?;
    for mut dex in code.models()?.into_iter().map(|model| model.dex) {
        Disassembly::new(&[&dex], &Choices::default())?.print(&mut std::io::sink())?;
        let copied = dex.write()?;
        // Code that was edited takes another way through the writer.
        for code in dex.classes.iter_mut().flat_map(|class| &mut class.methods).flat_map(|m| &mut m.code) {
            *code = Code::from(code.body(&dex.pools)?.into_owned());
        }
        for written in [copied, dex.write()?] {
            check_structure(&DexFile::parse_all(&written)?)?;
        }
    }
    Ok(())
}
