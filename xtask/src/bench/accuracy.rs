//! Whether the default filter misses a method that matters, and whether the probes distort the times.

use anyhow::Context;

use super::Bench;
use super::probes::WORKLOADS;

/// A method matters if it has this share of the self time, and calls of this mean self time.
const MATTERS: (f64, f64) = (0.01, 5_000.0);
const HEAVIEST: usize = 10;

struct Row {
    name: String,
    calls: f64,
    total_ns: f64,
    self_ns: f64,
}

impl Bench {
    /// Each run's methods, the most self time first.
    fn profiles(&self, options: &str, main: &str, runs: u32) -> anyhow::Result<Vec<Vec<Row>>> {
        let run = self.probe_workload("probed", options, main, "run")?;
        let row = |row: &serde_json::Value| {
            let [calls, total_ns, self_ns] = ["calls", "total_ns", "self_ns"].map(|key| row[key].as_f64());
            Some(Row {
                name: row["name"].as_str()?.into(),
                calls: calls?,
                total_ns: total_ns?,
                self_ns: self_ns?,
            })
        };
        let profile = |_| {
            self.shell(&run)?;
            let report = self.shell("dexlathe report run --symbols probed.jar.symbols --format json")?;
            let report: serde_json::Value = serde_json::from_str(&report)?;
            report["methods"]
                .as_array()
                .and_then(|rows| rows.iter().map(row).collect())
                .context("rows of methods")
        };
        (0..runs).map(profile).collect()
    }

    pub fn accuracy(&self) -> anyhow::Result<()> {
        println!(
            "\n| workload | methods that matter | filtered | the ten heaviest, against each probed alone |"
        );
        println!("|---|--:|--:|---|");
        for (name, build, main) in WORKLOADS {
            self.build_workload(build)?;
            let default = self.profiles("", main, self.args.runs)?;
            let all = self.profiles("--all", main, 1)?.remove(0);
            let whole: f64 = all.iter().map(|row| row.self_ns).sum();
            let matters =
                |row: &&Row| row.self_ns >= MATTERS.0 * whole && row.self_ns >= MATTERS.1 * row.calls;
            let is_filtered = |row: &&Row| default[0].iter().all(|timed| timed.name != row.name);
            let (matter, filtered) =
                (all.iter().filter(matters).count(), all.iter().filter(matters).filter(is_filtered).count());

            let mut errors = Vec::new();
            for Row { name, .. } in default[0].iter().take(HEAVIEST) {
                // The least of the runs, since the machine's noise only adds time.
                let total = |runs: &[Vec<Row>]| {
                    let rows = runs.iter().flatten().filter(|row| row.name == *name);
                    rows.map(|row| row.total_ns).fold(f64::INFINITY, f64::min)
                };
                let alone =
                    self.profiles(&format!("--no-allocs --include '{name}'"), main, self.args.runs)?;
                errors.push(format!("{:+.0}%", 100.0 * (total(&default) / total(&alone) - 1.0)));
            }
            println!("| {name} | {matter} | {filtered} | {} |", errors.join(" "));
        }
        Ok(())
    }
}
