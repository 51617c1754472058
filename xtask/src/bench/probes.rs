//! What probes cost a program that is compiled ahead of time, on the host ART.

use anyhow::Context;

use super::Bench;
use super::measure::median;

/// A name, how to make `app.jar`, and the class and arguments that run it.
pub const WORKLOADS: [(&str, &str, &str); 3] = [
    (
        "baksmali",
        "cp \"$CORPUS/r8-baksmali.apk\" app.jar",
        "org.jf.baksmali.Main d -j 1 \"$CORPUS/andstatus.dex\" -o out",
    ),
    ("Gson", "shrink gson", "Orders"),
    ("jsoup", "shrink jsoup", "Pages"),
];

/// Builds the program in a fixture folder with R8, against the system's library of the same name.
const SHRINK: &str = r#"shrink() {
    rm -rf classes
    javac --release 8 -cp "/usr/share/java/$1.jar" -d classes "$FIXTURES/$1"/*.java
    r8 --release --min-api 26 --pg-conf "$FIXTURES/keep.pro" --output app.jar "/usr/share/java/$1.jar" classes/*.class
}"#;

const TRACED: &str =
    "-Xmethod-trace -Xmethod-trace-file:trace -Xmethod-trace-file-size:100000000 -cp plain.dex Calls 1 20000";

/// A label, and the options of `instrument`. The captures to prune by are those of the default build.
const PROBES: [(&str, &str); 5] = [
    ("default", ""),
    ("`--prune`", "--prune first"),
    ("`--all`", "--all"),
    ("`--no-timing`", "--no-timing"),
    ("`--coverage`", "--coverage"),
];

impl Bench {
    /// Makes `app.jar`, compiled ahead of time.
    pub fn build_workload(&self, build: &str) -> anyhow::Result<String> {
        self.shell(&format!("{SHRINK}; rm -f app.jar; {build}; art-compile app.jar"))
    }

    /// Makes `NAME.jar` from `app.jar`, and gives the script that runs it and records into `folder`.
    pub fn probe_workload(
        &self,
        name: &str,
        options: &str,
        main: &str,
        folder: &str,
    ) -> anyhow::Result<String> {
        self.shell(&format!(
            "dexlathe instrument app.jar -o {name}.jar --no-sign {options}; art-compile {name}.jar"
        ))?;
        Ok(format!(
            "rm -f {folder}/*.dlcap; dalvikvm -Ddexlathe.dir={folder} -cp {name}.jar {main}; ls {folder}/*.dlcap"
        ))
    }

    pub fn calls(&self) -> anyhow::Result<()> {
        self.shell(
            r#"java2dex plain.dex --release "$FIXTURES/calls"
               dexlathe instrument plain.dex -o calls.jar --all --include 'Calls.probed*'
               art-compile calls.jar"#,
        )?;
        // A call without probes, one with, and two clock reads.
        let run = |options: &str| -> anyhow::Result<[f64; 3]> {
            let printed = self.shell(&format!("dalvikvm -Ddexlathe.dir=calls {options}"))?;
            let figures = printed.split_whitespace().map(str::parse).collect::<Result<Vec<_>, _>>()?;
            figures.try_into().ok().context("three figures")
        };
        println!("\n| a call | ns | of two `System.nanoTime` calls |\n|---|--:|--:|");
        let [plain, _, clock] = run("-cp calls.jar Calls 1 1000000")?;
        for (label, options) in [
            ("hot and brief, so mostly only counted", "-cp calls.jar Calls 1 1000000"),
            ("the same in each of eight threads", "-cp calls.jar Calls 8 1000000"),
            ("timed", "-Ddexlathe.estimates=off -cp calls.jar Calls 1 1000000"),
            ("under ART's method tracing", TRACED),
        ] {
            let runs = (0..self.args.runs).map(|_| Ok(run(options)?[1] - plain));
            let added = median(runs.collect::<anyhow::Result<Vec<_>>>()?.into_iter());
            println!("| {label} | {added:.1} | {:.3} |", added / clock);
        }
        Ok(())
    }

    pub fn workloads(&self) -> anyhow::Result<()> {
        let labels = PROBES.map(|(label, _)| label).join(" | ");
        println!("\n| workload | seconds | {labels} |\n|---|--:|--:|--:|--:|--:|--:|");
        let percent = |ratio: f64| format!("{:+.0}%", 100.0 * (ratio - 1.0));
        let mut products = [1.0; PROBES.len()];
        for (name, build, main) in WORKLOADS {
            self.build_workload(build)?;
            self.shell(&self.probe_workload("first", "", main, "first")?)?;
            let mut scripts = vec![format!("dalvikvm -cp app.jar {main}")];
            for (index, (_, options)) in PROBES.iter().enumerate() {
                scripts.push(self.probe_workload(&index.to_string(), options, main, "out")?);
            }
            let figures = self.time(&scripts.iter().map(String::as_str).collect::<Vec<_>>())?;
            let ratios: Vec<f64> =
                figures[1..].iter().map(|probed| probed.seconds / figures[0].seconds).collect();
            products.iter_mut().zip(&ratios).for_each(|(product, ratio)| *product *= ratio);
            let cells: Vec<String> = ratios.into_iter().map(percent).collect();
            println!("| {name} | {:.2} | {} |", figures[0].seconds, cells.join(" | "));
        }
        let means = products.map(|product| percent(product.powf(1.0 / WORKLOADS.len() as f64)));
        println!("| geometric mean | | {} |", means.join(" | "));
        Ok(())
    }
}
