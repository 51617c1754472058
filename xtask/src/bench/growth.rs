//! How each command's time and memory grow with ten times the code.

use super::Bench;

/// Makes `N.jar`, whose N files are copies of one app's code in as many packages, and its text in `N.smali`.
const COPIES: &str = r##"rm -rf original; dexlathe disasm "$CORPUS/hackernews.apk" -o original
    rm -r original/android
    copies() {
        rm -rf $1.jar $1.smali dex; mkdir $1.smali dex
        for n in $(seq $1); do
            cp -r original $1.smali/$n
            find $1.smali/$n -name '*.smali' -exec perl -pi -e \
                's#L((?:[\w\$-]+/)*[\w\$-]+;)#my $c = $1; $c =~ m,^(java|javax|android|dalvik)/, ? "L$c" : "Lc'$n'/$c"#ge' {} +
            dexlathe asm $1.smali/$n -o dex/classes$([ $n = 1 ] || echo $n).dex
        done
        jar --create --no-manifest --file $1.jar -C dex .
    }
    copies 1; copies 10"##;

/// `@` stands for the number of copies.
const COMMANDS: [&str; 9] = [
    "instrument @.jar -o out/out.jar",
    "instrument @.jar -o out/out.jar --coverage",
    "disasm @.jar -o out/smali",
    "asm @.smali --into @.jar -o out/out.jar",
    "verify @.jar",
    "inspect @.jar",
    "size @.jar",
    "baseline @.jar -o out/base.json",
    "--help",
];

impl Bench {
    pub fn growth(&self) -> anyhow::Result<()> {
        self.shell(COPIES)?;
        println!(
            "\n| command | seconds | peak MiB | ten times the code: time | memory |\n|---|--:|--:|--:|--:|"
        );
        for command in COMMANDS {
            let scripts =
                ["1", "10"].map(|copies| format!("dexlathe {} >/dev/null", command.replace('@', copies)));
            let figures = self.time(&scripts.each_ref().map(String::as_str))?;
            let (one, ten) = (figures[0], figures[1]);
            let label: Vec<_> = command
                .split(' ')
                .filter(|word| word.starts_with("--") || word.bytes().all(|byte| byte.is_ascii_lowercase()))
                .collect();
            println!(
                "| `{}` | {:.3} | {:.0} | {:.1}x | {:.1}x |",
                label.join(" "),
                one.seconds,
                one.peak_mib,
                ten.seconds / one.seconds,
                ten.peak_mib / one.peak_mib
            );
        }
        Ok(())
    }
}
