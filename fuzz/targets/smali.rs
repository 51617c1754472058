//! Smali text: assembled, verified, written and printed.
#![no_main]

use dexlathe_fuzz::{Outcome, Scratch};
use dexlathe_smali_lite::{Assembly, Choices, Disassembly, Source};

dexlathe_fuzz::target!(try_input);

fn try_input(bytes: &[u8]) -> Outcome {
    let scratch = Scratch::default();
    let sources = [Source::File(scratch.file("given.smali", bytes))];
    let assembly = Assembly::new(&sources)?;
    let rejections = assembly.rejections(&[], |_| true)?;
    let files = assembly.dex.write_split(|_| false)?;
    for diagnostic in rejections.and(assembly.file_rejections(&files)?).shown {
        std::hint::black_box(diagnostic.to_string());
    }
    for file in &files {
        let dex = dexlathe_dex::Dex::read(&file.bytes)?;
        Disassembly::new(&[&dex], &Choices::default())?.print(&mut std::io::sink())?;
    }
    Ok(())
}
