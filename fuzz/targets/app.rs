//! An archive in any form, with its signing block: opened, described and written again.
#![no_main]

use dexlathe_apk::App;
use dexlathe_fuzz::{Outcome, Scratch};

dexlathe_fuzz::target!(try_input, in_place);

fn try_input(bytes: &[u8]) -> Outcome {
    let scratch = Scratch::default();
    let app = App::open(&scratch.file("given.zip", bytes))?;
    std::hint::black_box((app.warnings(), app.coverage_notes(), app.content_hash(), app.inspect().ok()));
    let mut edit = app.edit();
    for part in app.parts() {
        std::hint::black_box((part.signatures().ok(), part.alignment_faults()));
        part.entries().for_each(|entry| _ = entry.read());
        edit.set_dex(part.id(), part.dex_files()?.into_iter().map(|dex| part.pack_dex(dex.bytes)).collect());
    }
    edit.add_library("libadded.so", |abi| (abi == "x86").then_some("library"))?;
    // Signing takes far longer than all the rest.
    let is_signed = adler32::RollingAdler32::from_buffer(bytes).hash().is_multiple_of(256);
    App::open(&scratch.write(edit, is_signed)?).expect("what we write opens");
    Ok(())
}
