//! What the JVMTI agent costs beside the usual hand-written one, and what a large snapshot costs the host.

use super::Bench;
use super::probes::WORKLOADS;

const ART: &str = "dalvikvm -Xplugin:libopenjdkjvmti.so -agentpath:./";
/// What ART itself charges, the peer, and then ours. The snapshot at exit is a fixed cost, and is timed apart.
const AGENTS: [&str; 6] = [
    "plain.so=empty",
    "plain.so=full",
    "ours.so=dir=out,heap=off",
    "ours.so=dir=out,heap=off,sample=0",
    "ours.so=dir=out,heap=off,sample=0,depth=1",
    "ours.so=dir=out",
];
/// A short run of each workload, since the peer slows it many times over.
const SHORT_RUNS: [&str; WORKLOADS.len()] =
    ["org.jf.baksmali.Main d -j 1 \"$CORPUS/okhttp-d8-039.dex\" -o out", "Orders 8", "Pages 8"];

impl Bench {
    pub fn agent(&self) -> anyhow::Result<()> {
        self.shell(
            r#"cc -O2 -shared -fPIC -I "$ART/include" "$PEERS/plain_agent.c" -o plain.so
               dexlathe agent --abi x86_64 -o ours.so"#,
        )?;
        println!(
            "\n| workload | empty agent, s | plain agent, s more | ours, share of that | `sample=0` \
             | `sample=0,depth=1` | snapshot at exit, s |\n|---|--:|--:|--:|--:|--:|--:|"
        );
        for ((name, build, _), main) in WORKLOADS.into_iter().zip(SHORT_RUNS) {
            self.build_workload(build)?;
            let scripts = AGENTS.map(|agent| format!("{ART}{agent} -cp app.jar {main}"));
            let figures = self.time(&scripts.each_ref().map(String::as_str))?;
            let empty = figures[0].seconds;
            let [plain, sampled, exact, shallow, whole] =
                [1, 2, 3, 4, 5].map(|at| figures[at].seconds - empty);
            let shares = [sampled, exact, shallow].map(|ours| format!("{:.2}", ours / plain)).join(" | ");
            println!("| {name} | {empty:.2} | {plain:.2} | {shares} | {:.2} |", whole - sampled);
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
