//! Files as people save and name them. Each gives the clean file's result, or a message that names the cause.

use std::fs;

use dexlathe_tests::{Run, fixture};

use crate::folder::{Folder, copy};

const RULES: &str = "code = 'hooks.jar'
[[hook]]
methods = [
    'com.example.Account.deposit',
    'com.example.demo.Main.*',
]
before = 'com.example.Hooks.enter(name, args)'
";

const CONFIG: &str = "[instrument]
mapping = 'mapping.txt'
include = ['Account', 'com.example.demo.Main']
all = true
[[budget]]
metric = 'code_size'
pattern = ['com.example.demo.**']
max_increase = 0
";

/// Each text file, a command that reads it from `@`, and whether it may be UTF-16.
const READERS: [(&str, &str, bool); 6] = [
    ("mapping.txt", "dexlathe retrace @ crash.txt", false),
    ("crash.txt", "dexlathe retrace mapping.txt @", true),
    ("hooks.toml", "dexlathe instrument app.apk --hooks @ --dry-run", true),
    ("budgets.toml", "dexlathe instrument app.apk --config @ -o out.apk --json", true),
    ("base.json", "dexlathe gate app.apk --config budgets.toml --baseline @", true),
    ("App.smali", "dexlathe asm @ -o out.dex && dexlathe disasm out.dex", false),
];

fn stocked() -> Folder {
    let folder = Folder::new();
    fs::write(folder.path("hooks.toml"), RULES).unwrap();
    fs::write(folder.path("budgets.toml"), CONFIG).unwrap();
    copy(&fixture("manual/App.smali"), &folder.path("App.smali"));
    folder.shell("dexlathe baseline app.apk -o base.json").succeeds();
    folder
}

#[test]
fn text_reads_the_same_as_windows_saves_and_names_it() {
    let folder = stocked();
    for (name, line, takes_utf16) in READERS {
        let expected = folder.shell(&line.replace('@', name)).succeeds();
        let text =
            format!("\u{feff}{}", fs::read_to_string(folder.path(name)).unwrap().replace('\n', "\r\n"));
        let renamed = format!("Мой 写し (2) {}", name.to_uppercase());
        let mut command = folder.shell(&line.replace('@', &format!("'{renamed}'")));

        fs::write(folder.path(&renamed), &text).unwrap();
        assert_eq!(command.succeeds().replace('\r', ""), expected, "{name}");

        fs::write(folder.path(&renamed), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)))
            .unwrap();
        if takes_utf16 {
            assert_eq!(command.succeeds().replace('\r', ""), expected, "{name}");
        } else {
            command.is_refused(&[&renamed, "not UTF-8"]);
        }
    }
}

#[test]
fn a_trace_from_a_web_page_may_have_no_break_spaces() {
    let folder = Folder::new();
    let trace = "Caused by: a.b: sold out\n  at a.a.a (SourceFile:1)\n  - locked <0x0f> (a a.a)\n";
    let retraced = |trace: &str| {
        fs::write(folder.path("crash.txt"), trace).unwrap();
        folder
            .shell("dexlathe retrace fixtures/symbols/mapping.txt crash.txt")
            .succeeds()
            .replace('\u{a0}', " ")
    };
    let expected =
        "Caused by: shop.Item: sold out\n  at shop.Cart.add(Cart.kt:10)\n  - locked <0x0f> (a shop.Cart)\n";
    assert_eq!([retraced(trace), retraced(&trace.replace(' ', "\u{a0}"))], [expected; 2]);
}

#[test]
fn a_path_may_have_spaces_other_scripts_and_capitals() {
    let folder = Folder::new();
    fs::create_dir(folder.path("Мои 写し")).unwrap();
    for file in fs::read_dir(folder.path("captures")).unwrap().map(Result::unwrap) {
        copy(&file.path(), &folder.path("Мои 写し").join(file.file_name().to_ascii_uppercase()));
    }
    for (line, input, output) in [
        ("instrument", "app.apk", "out.apk"),
        ("sign", "app.apk", "out.apk"),
        ("instrument", "app.dex", "out.jar"),
        ("report", "captures", "out.html"),
        ("report", "captures", "out.pb.gz"),
        ("report", "captures", "out-prof.txt"),
        ("baseline", "captures", "out.json"),
    ] {
        let odd = |name: &str| format!("Мои 写し/é {}", name.to_uppercase());
        let odd_input = if input == "captures" { "Мои 写し".to_owned() } else { odd(input) };
        if input != "captures" {
            copy(&folder.path(input), &folder.path(&odd_input));
        }
        let written = |input: &str, output: &str| {
            folder.shell(&format!("dexlathe {line} '{input}' -o '{output}'")).succeeds();
            fs::read(folder.path(output)).unwrap()
        };
        assert!(written(input, output) == written(&odd_input, &odd(output)), "{line} {input} -o {output}");
    }
}

#[test]
fn one_line_of_the_starting_budgets_can_be_uncommented_to_name_a_mapping() {
    let folder = Folder::new();
    folder.shell("dexlathe gate --init").succeeds();
    let starter = fs::read_to_string(folder.path("dexlathe.toml")).unwrap();
    let edited = starter.replace("# mapping = \"app/build/outputs/mapping/release/", "mapping = \"");
    fs::write(folder.path("dexlathe.toml"), edited).unwrap();
    let listed = folder.shell("dexlathe instrument app.apk --log Account.close --dry-run").succeeds();
    assert_eq!(listed, "com.example.Account.close(): log\n");
}
