//! Every original instruction reports the line that it reported before, as `dexdump` reads them.

use std::collections::BTreeMap;
use std::path::Path;

use dexlathe_tests::{Run, Tool, corpus, need};

use crate::support::Traced;

/// What probes are made of, and what may change its form. The rest appears in the same order before and after.
const ADDED: [&str; 7] = ["const", "move", "nop", "goto", "if-", "throw", "Ldexlathe/"];

/// For each method, its instructions with the line that ART would show.
fn lines(dexdump: &Tool, file: &Path) -> BTreeMap<String, Vec<(String, u32)>> {
    let listing = dexdump.command().arg("-d").arg(file).succeeds();
    let methods = listing.split("|[").skip(1).map(|method| {
        let name = method.lines().next().unwrap().split_once("] ").unwrap().1;
        let pc = |text: &str| u32::from_str_radix(text, 16).ok();
        let positions =
            method.lines().filter_map(|line| line.trim().strip_prefix("0x")?.split_once(" line="));
        let positions: Vec<(u32, u32)> =
            positions.filter_map(|(at, line)| Some((pc(at)?, line.parse().ok()?))).collect();
        let instructions = method.lines().filter_map(|line| line.split_once('|')?.1.split_once(": "));
        let kept = instructions
            .filter(|(_, text)| !ADDED.iter().any(|word| text.starts_with(word) || text.contains(ADDED[6])));
        let with_lines = kept.filter(|(_, text)| !text.contains("-data (")).filter_map(|(at, text)| {
            let at = pc(at)?;
            let exact = positions.iter().find(|position| position.0 == at);
            let position = exact.or_else(|| positions.iter().rfind(|position| position.0 < at));
            Some((text.split(' ').next()?.to_owned(), position.map_or(at, |position| position.1)))
        });
        (name.to_owned(), with_lines.collect())
    });
    methods.filter(|(name, _)| !name.starts_with("dexlathe.")).collect()
}

#[test]
fn lines_stay_with_their_instructions() {
    let (corpus, dexdump) = (need!(corpus()), need!(Tool::find("dexdump")));
    // Lines from dx; pcs in place of lines; and R8's shared tables with a line for each pc.
    for name in ["okhttp-dx-038.dex", "r8-baksmali.apk", "hackernews.apk"] {
        let original = corpus.join(name);
        let (before, after) =
            (lines(&dexdump, &original), lines(&dexdump, &Traced::new(&original, ["--all"]).path));
        assert!(before.values().map(Vec::len).sum::<usize>() > 10_000, "{name}");
        assert_eq!(before.iter().zip(&after).find(|(before, after)| before != after), None, "{name}");
        assert_eq!(before.len(), after.len(), "{name}");
    }
}
