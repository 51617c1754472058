//! Running shell text, and timing it.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::ensure;

use super::{Bench, repository};

/// The medians of a command's runs.
#[derive(Clone, Copy)]
pub struct Figures {
    pub seconds: f64,
    pub peak_mib: f64,
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

impl Bench {
    fn output(&self, mut command: Command, script: &str) -> anyhow::Result<String> {
        let search = std::env::var_os("PATH").unwrap_or_default();
        let ours = [repository().join("target/release"), self.args.art.join("bin")];
        command.env("PATH", std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&search)))?);
        command.env("PEERS", self.args.shared.join("peers")).env("CORPUS", &self.args.corpus);
        command.env("FIXTURES", repository().join("fixtures/bench")).env("ART", &self.args.art);
        let output = command.args(["-ec", script]).current_dir(&self.work).output()?;
        ensure!(output.status.success(), "`{script}` failed:\n{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs shell text in the work folder, and gives its output.
    pub fn shell(&self, script: &str) -> anyhow::Result<String> {
        self.output(Command::new("sh"), script)
    }

    /// Times the scripts in turns, so that a change in the machine's speed meets them all. Each run starts
    /// with an empty `out/`.
    pub fn time(&self, scripts: &[&str]) -> anyhow::Result<Vec<Figures>> {
        let mut runs = vec![Vec::new(); scripts.len()];
        for _ in 0..self.args.runs {
            for (script, runs) in scripts.iter().zip(&mut runs) {
                self.shell("rm -rf out; mkdir out; sync")?;
                let mut timed = Command::new("time");
                timed.args(["-o", "peak", "-f", "%M", "sh"]);
                let start = Instant::now();
                self.output(timed, script)?;
                let seconds = start.elapsed().as_secs_f64();
                let peak_kib: f64 = fs::read_to_string(self.work.path().join("peak"))?.trim().parse()?;
                runs.push(Figures { seconds, peak_mib: peak_kib / 1024.0 });
            }
        }
        let medians = runs.iter().map(|runs| Figures {
            seconds: median(runs.iter().map(|run| run.seconds)),
            peak_mib: median(runs.iter().map(|run| run.peak_mib)),
        });
        Ok(medians.collect())
    }
}
