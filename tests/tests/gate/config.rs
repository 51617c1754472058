//! `dexlathe.toml`, as people write and save it.

use dexlathe_tests::Run;

use crate::budgets::failing;
use crate::made_up::USUAL;
use crate::support::{Project, number};

#[test]
fn the_verdict_is_the_same_however_the_file_is_saved() {
    let project = failing();
    let text = project.read("dexlathe.toml").replace("# Size.", "# Größe.");
    let expected = project.gate("new.apk new", 1);
    let windows = text.replace('\n', "\r\n");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{windows}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 8] = [
        windows.clone().into(),
        format!("\u{feff}{windows}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        windows.chars().map(|c| c as u8).collect(),
        text.trim_end().into(),
        text.replace('\n', " \t\n\t").into(),
        text.replace('"', "'").replace("0 KiB", "0kib").replace('%', " %").into(),
    ];
    for bytes in saved {
        project.write("dexlathe.toml", bytes);
        assert_eq!(project.gate("new.apk new", 1), expected);
    }
}

#[test]
fn a_fault_shows_its_line_and_the_nearest_match() {
    let project = Project::new();
    project.make_up("run", &[USUAL]);
    project.baseline("demo.apk run");
    for (budget, line, words) in [
        ("metric = 'calls'; max_incraese = 1", 3, "nearest is `max_increase`"),
        ("metric = 'download'; max = 1", 2, "nearest is `download_size`"),
        ("metric = 'calls'; pattern = 'shpo.ui.**'; max = 1", 3, "nearest is `shop.ui.**`"),
        ("metric = 'objects'; pattern = ['json.**', 'Cart.lood']; max = 1", 3, "nearest is `Cart.load`"),
        ("metric = 'code_size'; pattern = 'com.exampel'; max = 1", 3, "nearest is `com.example`"),
        ("metric = 'file_size'; pattern = 'resource.arsc'; max = 1", 3, "nearest is `resources.arsc`"),
        ("metric = 'file_size'; pattern = 'com.example.**'; max = 1", 3, "`code_size`"),
        ("metric = 'calls'; span = 'start-up'; max = 1", 3, "nearest is `startup`"),
        ("metric = 'file_size'; span = 'startup'; max = 1", 3, "takes no span"),
        ("metric = 'file_size'; max = '1,5 MB'", 3, "comma"),
        ("metric = 'file_size'; max = '2%'", 3, "`max_increase`"),
        ("metric = 'file_size'; max = 200KB", 3, "max = 200KB"),
        ("metric = 'time'; max = 20", 3, "20 ms"),
        ("metric = 'calls'", 1, "needs `max`"),
        ("metric = 'calls'; max = 1; [instrumnet]", 4, "nearest is `instrument`"),
        ("metric = 'calls'; max = 1; [instrument]; no_alocs = true", 5, "nearest is `no-allocs`"),
        ("metric = 'calls'; max = 1; [instrument]; all = 'yes'", 5, "yes"),
        ("metric = 'calls'; max = 1; [instrument]; mapping = \"app\\mapping.txt\"", 5, "single quotes"),
    ] {
        project.budgets(&[budget]);
        project
            .run("gate demo.apk run --baseline base.json")
            .is_refused(&[&format!("dexlathe.toml:{line}:"), words]);
    }
}

#[test]
fn the_starting_file_replaces_nothing() {
    let project = Project::new();
    project.run("gate demo.apk").is_refused(&["gate --init"]);
    project.write("dexlathe.toml", "# mine");
    project.run("gate --init").is_refused(&["dexlathe.toml", "exists"]);
    assert_eq!(project.read("dexlathe.toml"), "# mine");
    project.run("gate demo.apk").is_refused(&["no [[budget]]"]);
}

#[test]
fn the_file_holds_the_options_of_instrument() {
    let project = Project::new();
    let timed = |options: &str| {
        let summary = project.run(format!("instrument renamed.jar --json {options}").trim_end()).json();
        number(&summary["methods"], "instrumented")
    };
    let typed = "-o out.jar --all --mapping renamed.txt --include shop.Search";
    let (search, both, usual) =
        (timed(typed), timed(&format!("{typed} --include shop.Catalog")), timed("-o out.jar"));
    assert!(search < both && both != usual);

    let options = "all = true\nno_allocs = false\ninclude = ['shop.Search', 'shop.Catalog']\nv1-signing-enabled = false";
    project.write("dexlathe.toml", format!("[instrument]\nmapping = 'renamed.txt'\n{options}"));
    assert_eq!(timed("-o out.jar"), both);
    assert_eq!(timed("-o out.jar --include shop.Search"), search, "what is typed wins");
    assert_eq!(timed("-o out.jar --no-config"), usual);

    project.write(
        "ci/other.toml",
        format!("[instrument]\noutput = 'ci.jar'\nmapping = '..\\renamed.txt'\n{options}"),
    );
    assert_eq!(timed("--config ci/other.toml"), both);
    assert!(project.path("ci/ci.jar").exists());
    assert!(
        project.run("baseline renamed.jar").succeeds().contains("Catalog"),
        "the mapping serves baselines"
    );
}
