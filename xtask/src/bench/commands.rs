//! Each command against the peers that do its job.

use std::fs;

use super::Bench;

/// Ways to do one job on `in.apk`, each with its label. Ours comes first.
pub struct Job {
    pub name: &'static str,
    pub prepare: &'static str,
    pub ways: &'static [(&'static str, &'static str)],
}

// `zipalign` can fail its own last check, having written the file.
macro_rules! peer_signing {
    () => {
        "zipalign -p 4 in.apk out/out.apk || true; apksigner sign --ks key.p12 --ks-pass pass:android out/out.apk"
    };
}

const MAKE_KEY: &str = "[ -f key.p12 ] ||
    keytool -genkeypair -keystore key.p12 -storepass android -alias key -keyalg RSA -keysize 2048 -dname CN=bench";

pub const INSTRUMENT: Job = Job {
    name: "instrument",
    prepare: MAKE_KEY,
    ways: &[
        (
            "`dexlathe instrument`",
            "dexlathe instrument in.apk -o out/out.apk --ks key.p12 --ks-pass pass:android",
        ),
        (
            "the same with `--all`",
            "dexlathe instrument in.apk -o out/out.apk --ks key.p12 --ks-pass pass:android --all",
        ),
        (
            "dexlib2 round trip, zipalign, apksigner",
            concat!("\"$PEERS/run\" roundtrip in.apk out; ", peer_signing!()),
        ),
        ("floor: `unzip` and `sha1sum` of the DEX", "unzip -p in.apk '*.dex' | sha1sum"),
    ],
};

pub const SIGN: Job = Job {
    name: "sign",
    prepare: MAKE_KEY,
    ways: &[
        ("`dexlathe sign`", "dexlathe sign in.apk -o out/out.apk --ks key.p12 --ks-pass pass:android"),
        ("zipalign, apksigner", peer_signing!()),
    ],
};

pub const DISASM: Job = Job {
    name: "disasm",
    prepare: "rm -rf dex; unzip -q in.apk 'classes*.dex' -d dex",
    ways: &[
        ("`dexlathe disasm -o`", "dexlathe disasm in.apk -o out/smali"),
        ("`baksmali d`", "for d in dex/*; do baksmali d $d -o out/$d; done"),
        ("`dexlathe disasm`, printing", "dexlathe disasm in.apk >/dev/null"),
        ("`dexdump -d`", "dexdump -d in.apk >/dev/null"),
    ],
};

pub const ASM: Job = Job {
    name: "asm",
    prepare: "rm -rf dex smali; unzip -q in.apk 'classes*.dex' -d dex
              for d in dex/*; do baksmali d $d -o smali/${d#dex/}; done",
    ways: &[
        ("`dexlathe asm`", "for d in smali/*; do dexlathe asm $d -o out/${d#smali/}; done"),
        ("`smali a`", "for d in smali/*; do smali a --api 28 $d -o out/${d#smali/}; done"),
    ],
};

pub const VERIFY: Job = Job {
    name: "verify",
    prepare: "",
    ways: &[
        ("`dexlathe verify`", "dexlathe verify in.apk"),
        ("`art-verify`", "art-verify in.apk >/dev/null"),
    ],
};

impl Bench {
    pub fn compare(&self, job: &Job) -> anyhow::Result<()> {
        println!("\n| {} | app | seconds | peak MiB | against the first |\n|---|---|--:|--:|--:|", job.name);
        for app in &self.args.apps {
            fs::write(self.work.path().join("in.apk"), fs::read(app)?)?;
            self.shell(job.prepare)?;
            let figures = self.time(&job.ways.iter().map(|&(_, script)| script).collect::<Vec<_>>())?;
            for ((label, _), way) in job.ways.iter().zip(&figures) {
                let (app, ratio) =
                    (app.file_name().unwrap_or_default().display(), way.seconds / figures[0].seconds);
                println!("| {label} | {app} | {:.3} | {:.0} | {ratio:.1}x |", way.seconds, way.peak_mib);
            }
        }
        Ok(())
    }
}
