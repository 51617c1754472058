//! Reading and writing a real DEX changes nothing that `dexdump` can see.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use dexlathe_dex::Dex;
use dexlathe_tests::{Run, Tool, corpus, need};

/// Each compiler and each rare opcode of the corpus.
const SAMPLES: [&str; 9] = [
    "art-bytecodes.dex",
    "art-const-method-handle.dex",
    "art-invoke-custom.dex",
    "art-invoke-polymorphic.dex",
    "jamendo.apk",
    "okhttp-d8-039.dex",
    "okhttp-dx-038.dex",
    "r8-baksmali.apk",
    "scrcpy-server.apk",
];

fn first_dex(path: &Path) -> Vec<u8> {
    let Ok(mut archive) = zip::ZipArchive::new(File::open(path).unwrap()) else {
        return fs::read(path).unwrap();
    };
    let mut bytes = Vec::new();
    archive.by_name("classes.dex").unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// The listing, without file offsets, raw code units and pool indices.
fn listing(dexdump: &Tool, bytes: &[u8]) -> Vec<String> {
    let file = tempfile::Builder::new().suffix(".dex").tempfile().unwrap();
    fs::write(&file, bytes).unwrap();
    let text = dexdump.command().args(["-d", "-a"]).arg(file.path()).succeeds();
    let places = ["Call site #", "source_file_idx", "Annotations on", "|["];
    let stable =
        text.lines().skip(2).filter(|line| !places.iter().any(|word| line.contains(word))).map(|line| {
            let line = line.split_once('|').map_or(line, |(_, instruction)| instruction);
            line.rsplit_once(" // ").map_or(line, |(before, _)| before).to_owned()
        });
    stable.collect()
}

#[test]
fn copied_code_reads_as_before() {
    let (corpus, dexdump) = (need!(corpus()), need!(Tool::find("dexdump")));
    for name in SAMPLES {
        let original = first_dex(&corpus.join(name));
        let written = Dex::read(&original).unwrap().write().unwrap();
        let (before, after) = (listing(&dexdump, &original), listing(&dexdump, &written));
        assert_eq!(before.iter().zip(&after).find(|(a, b)| a != b), None, "{name}");
        assert_eq!(before.len(), after.len(), "{name}");
    }
}

#[test]
fn decoded_code_is_encoded_to_the_same_instructions_and_lines() {
    for name in SAMPLES {
        let original = first_dex(&need!(corpus()).join(name));
        let mut dex = Dex::read(&original).unwrap();
        let copied = dex.write().unwrap();
        for code in
            dex.classes.iter_mut().flat_map(|class| &mut class.methods).filter_map(|m| m.code.as_mut())
        {
            *code = code.body(&dex.pools).unwrap().into_owned().into();
        }
        let assembled = dex.write().unwrap();
        let bodies = |bytes: &[u8]| {
            let dex = Dex::read(bytes).unwrap();
            let code =
                dex.classes.iter().flat_map(|class| &class.methods).filter_map(|method| method.code.as_ref());
            code.map(|code| code.body(&dex.pools).unwrap().into_owned()).collect::<Vec<_>>()
        };
        assert_eq!(bodies(&copied).iter().zip(&bodies(&assembled)).find(|(a, b)| a != b), None, "{name}");
    }
}
