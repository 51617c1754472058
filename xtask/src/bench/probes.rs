//! What probes cost a program that is compiled ahead of time, on the host ART.

use anyhow::Context;

use super::Bench;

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
pub const SHRINK: &str = r#"shrink() {
    rm -rf classes
    javac --release 8 -cp "/usr/share/java/$1.jar" -d classes "$FIXTURES/$1"/*.java
    r8 --release --min-api 26 --pg-conf "$FIXTURES/keep.pro" --output app.jar "/usr/share/java/$1.jar" classes/*.class
}"#;

/// A label, and the options of `instrument`.
const PROBES: [(&str, &str); 3] = [("default", ""), ("`--all`", "--all"), ("`--no-timing`", "--no-timing")];

impl Bench {
    pub fn calls(&self) -> anyhow::Result<()> {
        self.shell(
            r#"java2dex calls.dex --release "$FIXTURES/calls"
               dexlathe instrument calls.dex -o calls.jar --all --include 'Calls.probed*'
               art-compile calls.jar"#,
        )?;
        println!("\n| a probed call | ns | two `System.nanoTime` calls, ns | ratio |\n|---|--:|--:|--:|");
        for (label, estimates) in [("timed", "off"), ("hot and brief, so mostly only counted", "on")] {
            let run = "dalvikvm -Ddexlathe.dir=calls -cp calls.jar";
            let printed = self.shell(&format!("{run} -Ddexlathe.estimates={estimates} Calls"))?;
            let (probed, clock) = printed.trim().split_once(' ').context("two figures")?;
            let (probed, clock): (f64, f64) = (probed.parse()?, clock.parse()?);
            println!("| {label} | {probed:.1} | {clock:.1} | {:.2} |", probed / clock);
        }
        Ok(())
    }

    pub fn workloads(&self) -> anyhow::Result<()> {
        println!(
            "\n| workload | seconds | {} |\n|---|--:|--:|--:|--:|",
            PROBES.map(|(label, _)| label).join(" | ")
        );
        let percent = |ratio: f64| format!("{:+.0}%", 100.0 * (ratio - 1.0));
        let mut products = [1.0; PROBES.len()];
        for (name, build, main) in WORKLOADS {
            self.shell(&format!("{SHRINK}; rm -f app.jar; {build}; art-compile app.jar"))?;
            let mut scripts = vec![format!("dalvikvm -cp app.jar {main}")];
            for (index, (_, options)) in PROBES.iter().enumerate() {
                self.shell(&format!(
                    "dexlathe instrument app.jar -o {index}.jar --no-sign {options}; art-compile {index}.jar"
                ))?;
                scripts.push(format!("dalvikvm -Ddexlathe.dir=out -cp {index}.jar {main}; ls out/*.dlcap"));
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
