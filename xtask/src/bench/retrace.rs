//! `retrace` against R8's own, with the mapping of a real program.

use super::Bench;

/// Makes `all.txt`, with a frame for each range of the mapping, and `crash.txt`, with a few of them.
const TRACES: &str = r#"cp "$CORPUS/r8-baksmali.mapping.txt" mapping.txt
    awk '/^[^ #].*:$/ { class = substr($NF, 1, length($NF) - 1) }
         /^ +[0-9]+:[0-9]+:/ { print "java.lang.Error\n\tat " class "." $NF "(SourceFile:" $1 + 0 ")" }' mapping.txt >all.txt
    head -n 40 all.txt >crash.txt"#;

impl Bench {
    pub fn retrace(&self) -> anyhow::Result<()> {
        self.shell(TRACES)?;
        println!("\n| `retrace` | seconds | peak MiB | R8's seconds | peak MiB | ratio |");
        println!("|---|--:|--:|--:|--:|--:|");
        for (label, trace) in [("20 frames", "crash.txt"), ("every range", "all.txt")] {
            let tools =
                ["dexlathe retrace", r#"java -cp "$ART/share/r8.jar" com.android.tools.r8.retrace.Retrace"#];
            let scripts = tools.map(|tool| format!("{tool} mapping.txt {trace} >out/retraced"));
            let figures = self.time(&scripts.each_ref().map(String::as_str))?;
            let cells = figures.iter().map(|own| format!("{:.3} | {:.0}", own.seconds, own.peak_mib));
            let ratio = figures[1].seconds / figures[0].seconds;
            println!("| {label} | {} | {ratio:.1}x |", cells.collect::<Vec<_>>().join(" | "));
        }
        Ok(())
    }
}
