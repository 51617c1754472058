//! Real apps and ART's test programs: we reject what ART rejects, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use dexlathe_tests::{Run, Tool, corpus, dexlathe, need, path_from};

use crate::{art, ours, severity};

fn inputs(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| {
            path.extension().is_some_and(|end| ["apk", "dex", "jar"].iter().any(|known| end == *known))
        })
        .collect()
}

/// ART must hold at least as much against whatever we name. It is slow, so it sees only files with findings.
#[track_caller]
fn assert_confirmed(judge: &Tool, path: &Path) -> usize {
    let mut found = ours(path);
    // ART knows nothing of alignment.
    found.retain(|subject, (severity, _)| *severity != "soft" || Path::new(subject) != path);
    if !found.is_empty() {
        let verdicts = art(judge, path);
        for (subject, verdict) in &found {
            assert_eq!(severity(&verdicts, subject), Some(verdict.0), "{path:?}: {subject}: {}", verdict.1);
        }
    }
    found.values().filter(|verdict| verdict.0 != "soft").count()
}

#[test]
fn the_corpus_has_no_finding_that_art_lacks() {
    let judge = need!(Tool::art("art-verify"));
    for path in inputs(&need!(corpus())) {
        // One hand-made file states too small an `outs_size`.
        let expected = usize::from(path.ends_with("art-invoke-polymorphic.dex"));
        assert_eq!(assert_confirmed(&judge, &path), expected, "{path:?}");
    }
}

#[test]
fn test_programs_have_the_findings_that_art_has() {
    let (judge, folder) = (need!(Tool::art("art-verify")), need!(path_from("DEXLATHE_ART_TESTS")));
    for row in fs::read_to_string(folder.join("MANIFEST.tsv")).unwrap().lines().skip(1) {
        let columns: Vec<&str> = row.split('\t').collect();
        let expected: usize = columns[5..].iter().map(|count| count.parse::<usize>().unwrap()).sum();
        assert_eq!(assert_confirmed(&judge, &folder.join(format!("{}.dex", columns[0]))), expected, "{row}");
    }
    for path in inputs(&folder.join("release")) {
        assert_confirmed(&judge, &path);
    }
}

#[test]
fn alignment_is_judged_as_zipalign_judges_it() {
    let (zipalign, corpus) = (need!(Tool::find("zipalign")), need!(corpus()));
    for (name, status) in [("apksig-unaligned.apk", 1), ("apksig-v31.apk", 0)] {
        zipalign.command().args(["-c", "4"]).arg(corpus.join(name)).ends_with(status);
        dexlathe().args(["verify", "--strict"]).arg(corpus.join(name)).ends_with(status);
    }
}
