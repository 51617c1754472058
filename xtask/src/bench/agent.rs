//! What the JVMTI agent costs beside the usual hand-written one, and what a large snapshot costs the host.

use super::Bench;
use super::probes::{SHRINK, WORKLOADS};

const ART: &str = "dalvikvm -Xplugin:libopenjdkjvmti.so -agentpath:./";
/// What ART itself charges, the peer, and then ours.
const AGENTS: [&str; 4] = ["plain.so=empty", "plain.so=full", "ours.so=dir=out", "ours.so=dir=out,sample=0"];

impl Bench {
    pub fn agent(&self) -> anyhow::Result<()> {
        self.shell(
            r#"cc -O2 -shared -fPIC -I "$ART/include" "$PEERS/plain_agent.c" -o plain.so
               dexlathe agent --abi x86_64 -o ours.so"#,
        )?;
        println!("\n| workload | empty agent, s | plain agent, s more | ours, share of that | `sample=0` |");
        println!("|---|--:|--:|--:|--:|");
        for (name, build, main) in WORKLOADS {
            self.shell(&format!("{SHRINK}; rm -f app.jar; {build}; art-compile app.jar"))?;
            let scripts = AGENTS.map(|agent| format!("{ART}{agent} -cp app.jar {main}"));
            let figures = self.time(&scripts.each_ref().map(String::as_str))?;
            let empty = figures[0].seconds;
            let [plain, sampled, exact] = [1, 2, 3].map(|at| figures[at].seconds - empty);
            println!("| {name} | {empty:.2} | {plain:.2} | {:.2} | {:.2} |", sampled / plain, exact / plain);
        }

        self.shell(&format!(
            r#"java2dex heap.dex --release "$FIXTURES/../agent/programs"
               {ART}ours.so=dir=heap -cp heap.dex Large 5000000"#
        ))?;
        let report = self.time(&["dexlathe report heap | grep 'Heap snapshot: .* in 5,'"])?[0];
        println!("\n| snapshot | seconds | peak MiB |\n|---|--:|--:|");
        println!("| five million objects | {:.2} | {:.0} |", report.seconds, report.peak_mib);
        Ok(())
    }
}
