//! Each format of `report`, and the page in Chromium, at two sizes of capture.

use super::Bench;
use crate::repository;

const PATHS: [u32; 2] = [100_000, 1_000_000];
const FORMATS: [&str; 8] = ["table", "markdown", "json", "csv", "html", "perfetto", "pprof", "folded"];

impl Bench {
    pub fn reports(&self) -> anyhow::Result<()> {
        let root = repository();
        let root = root.display();
        for paths in PATHS {
            // The test of large captures leaves its input where it is told to.
            self.shell(&format!(
                r#"mkdir -p {paths}; export DEXLATHE_KEEP="$PWD/{paths}" DEXLATHE_PATHS={paths}
                   cd "{root}"; cargo test --quiet --package dexlathe-tests --test report scale::"#
            ))?;
        }
        let [few, many] = PATHS;
        println!(
            "\n| `report` | {few} paths, seconds | {many} paths | ratio | peak MiB |\n|---|--:|--:|--:|--:|"
        );
        // `@` stands for the captures.
        let reports = FORMATS.map(|format| (format, format!("report @ --format {format} -o out/report")));
        let others = [("`diff`", "diff @ @ -o out/diff.json"), ("`baseline`", "baseline @ -o out/base.json")];
        for (format, command) in reports.into_iter().chain(others.map(|(label, line)| (label, line.into()))) {
            let scripts = PATHS.map(|paths| format!("dexlathe {}", command.replace('@', &paths.to_string())));
            let figures = self.time(&scripts.each_ref().map(String::as_str))?;
            let (few, many, peak) = (figures[0].seconds, figures[1].seconds, figures[1].peak_mib);
            println!("| {format} | {few:.2} | {many:.2} | {:.1}x | {peak:.0} |", many / few);
        }
        let pages = PATHS.map(|paths| format!("dexlathe report {paths} -o {paths}.html"));
        print!(
            "{}",
            self.shell(&format!(
                r#"{}; here=$PWD; cd "{root}/report/page"; npm ci --silent --ignore-scripts
                   CHROMIUM=${{CHROMIUM:-$(command -v chromium)}} node bench.ts "$here/{few}.html" "$here/{many}.html""#,
                pages.join("; ")
            ))?
        );
        Ok(())
    }
}
