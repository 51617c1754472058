//! A pass that is written against the library, against the same with dexlib2.

use std::fs;

use super::Bench;
use crate::repository;

impl Bench {
    /// Ours also packs, aligns and signs the app. The peer writes bare DEX files.
    pub fn pass(&self) -> anyhow::Result<()> {
        let example = repository().join("target/release/examples/entry_call");
        fs::copy(example, self.work.path().join("entry_call"))?;

        println!("\n| one call in each method | seconds | peak MiB | dexlib2 seconds | peak MiB | ratio |");
        println!("|---|--:|--:|--:|--:|--:|");
        for app in &self.args.apps {
            fs::write(self.work.path().join("in.apk"), fs::read(app)?)?;
            let scripts = ["./entry_call in.apk out/out.apk", "\"$PEERS/run\" entry in.apk out"];
            // dexlib2 fails if a DEX file has no id to spare.
            let peer_copes = self.shell(scripts[1]).is_ok();
            let figures = self.time(&scripts[..1 + usize::from(peer_copes)])?;
            let (name, ours) = (app.file_name().unwrap_or_default().display(), figures[0]);
            let peer = figures.get(1).map_or("fails | |".into(), |peer| {
                format!("{:.3} | {:.0} | {:.1}x", peer.seconds, peer.peak_mib, peer.seconds / ours.seconds)
            });
            println!("| {name} | {:.3} | {:.0} | {peer} |", ours.seconds, ours.peak_mib);
        }
        Ok(())
    }
}
