//! `dexlathe size`, against unzip, dexdump, gzip and bundletool.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dexlathe_tests::{Run, Tool, corpus, dexlathe, need, path_from};
use serde_json::{Value, json};

use crate::support::{Project, number, rows, text};

const SIZES: [&str; 4] = ["file", "download", "installed", "unpacked"];

fn size(app: &Path) -> Value {
    dexlathe().args(["size", "--format", "json"]).arg(app).json()
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Value>, key: &str) -> i64 {
    rows.into_iter().map(|row| number(row, key)).sum()
}

fn classes(size: &Value) -> impl Iterator<Item = &Value> {
    rows(&size["code"], "packages").iter().flat_map(|package| rows(package, "classes"))
}

#[track_caller]
fn assert_parts_add_up(size: &Value) {
    for key in SIZES {
        let whole = number(&size["total"], key);
        assert_eq!(sum(rows(size, "files"), key), whole);
        assert_eq!(sum(size["kinds"].as_object().unwrap().values(), key), whole);
    }
    let (code, packages) = (&size["code"], rows(&size["code"], "packages"));
    let shared: i64 = code["shared"].as_object().unwrap().values().filter_map(Value::as_i64).sum();
    assert_eq!(shared + sum(packages, "bytes"), number(code, "bytes"));
    assert!(
        packages.iter().all(|package| sum(rows(package, "classes"), "bytes") == number(package, "bytes"))
    );
    assert!(
        classes(size)
            .all(|own| number(own, "own") + sum(rows(own, "methods"), "bytes") == number(own, "bytes"))
    );
}

#[track_caller]
fn assert_within_two_percent(size: &Value, judged: i64) {
    let download = number(&size["total"], "download");
    assert!(download.abs_diff(judged) * 50 <= judged as u64, "{download} against {judged}");
    println!("download: {download} against {judged}");
}

#[test]
fn two_versions_give_a_diff_whose_parts_add_up() {
    let corpus = need!(corpus());
    let [old, new] =
        ["7.1.11", "8.0.10"].map(|version| corpus.join(format!("appium-settings-{version}.apk")));
    let diff = dexlathe().args(["size", "--format", "json"]).arg(&new).option("--against", &old).json();
    assert_parts_add_up(&diff);
    let [old, new] = [old, new].map(|app| app.metadata().unwrap().len() as i64);
    assert_eq!(number(&diff["total"], "file"), new - old);
    for key in SIZES {
        assert_eq!(number(&diff["total"], key), number(&diff["after"], key) - number(&diff["before"], key));
    }
    assert_eq!(number(&diff["code"], "bytes"), number(&diff["kinds"]["dex"], "unpacked"));
    assert!(classes(&diff).all(|class| text(class, "name").starts_with("io.appium.settings.")));
    assert!(classes(&diff).any(|class| class["name"] == "io.appium.settings.LocationTracker"));
}

#[test]
fn other_names_and_another_split_change_no_class() {
    let project = Project::new();
    let compare =
        |options| project.run(&format!("size split.jar --against renamed.jar --format json{options}")).json();
    let diff = compare(" --mapping split.txt --against-mapping renamed.txt");
    assert_eq!(rows(&diff, "dex").len(), 2);
    assert_eq!(diff["code"]["packages"], json!([]));
    assert_parts_add_up(&diff);

    let unnamed = compare("");
    assert!(classes(&unnamed).count() > 0 && unnamed["notes"].to_string().contains("--mapping"));
    project.run("size split.jar --mapping renamed.txt").is_refused(&["renamed.txt"]);
}

#[test]
fn a_string_counts_for_the_method_that_alone_uses_it() {
    let size = Project::new().run("size plain.dex --format json").json();
    let receipt = classes(&size).find(|class| class["name"] == "shop.Receipt").unwrap();
    let print = rows(receipt, "methods").iter().find(|method| method["name"] == "print(long,int)").unwrap();
    let strings =
        ["Thank you for shopping with us! ", " found, ", " cents"].map(|text| 4 + 1 + text.len() as i64 + 1);
    assert_eq!(
        number(print, "bytes"),
        8 + 16 + 2 * number(print, "code_units") + strings.iter().sum::<i64>()
    );
}

#[test]
fn sizes_agree_with_unzip_and_dexdump() {
    let (unzip, dexdump) = (need!(Tool::find("unzip")), need!(Tool::find("dexdump")));
    let app = need!(corpus()).join("uiautomator2-server-androidTest.apk");
    let size = size(&app);
    assert_parts_add_up(&size);
    assert_eq!(number(&size["total"], "file") as u64, app.metadata().unwrap().len());

    let listing = unzip.command().arg("-v").arg(&app).succeeds();
    let entries = listing.lines().filter_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [unpacked, _, file, _, _, _, _, name] => Some((name, (file.parse().ok()?, unpacked.parse().ok()?))),
        _ => None,
    });
    let ours = rows(&size, "files").iter().filter(|file| file["kind"] != "packaging");
    let ours = ours.map(|file| (text(file, "name"), (number(file, "file"), number(file, "unpacked"))));
    assert_eq!(ours.collect::<BTreeMap<_, _>>(), entries.collect());

    let dump = dexdump.command().arg("-f").arg(&app).succeeds();
    let (mut headers, mut units, mut class) =
        (BTreeMap::<_, Vec<i64>>::new(), BTreeMap::new(), String::new());
    for (key, value) in dump.lines().filter_map(|line| line.split_once(": ")) {
        let figure = value.split(' ').next().unwrap().parse::<i64>();
        match key.trim() {
            "Class descriptor" => class = value[2..value.len() - 2].replace('/', "."),
            "insns size" => *units.entry(class.clone()).or_insert(0) += figure.unwrap(),
            key => headers.entry(key).or_default().extend(figure),
        }
    }
    let ours = classes(&size)
        .map(|class| (text(class, "name").to_owned(), sum(rows(class, "methods"), "code_units")));
    assert_eq!(ours.filter(|&(_, units)| units > 0).collect::<BTreeMap<_, _>>(), units);
    let of_each = |figure: &dyn Fn(&Value) -> i64| rows(&size, "dex").iter().map(figure).collect::<Vec<_>>();
    assert_eq!(of_each(&|dex| number(dex, "bytes")), headers["file_size"]);
    assert_eq!(number(&size["code"], "bytes"), headers["file_size"].iter().sum::<i64>());
    for (at, table) in ["string", "type", "proto", "field", "method"].into_iter().enumerate() {
        assert_eq!(of_each(&|dex| number(&dex["ids"][at], "count")), headers[&*format!("{table}_ids_size")]);
    }
}

#[test]
fn a_download_agrees_with_bundletool() {
    let (java, jar) = (need!(Tool::find("java")), need!(path_from("DEXLATHE_BUNDLETOOL")));
    let (bundle, project) = (need!(corpus()).join("modules.aab"), Project::new());
    let apks = project.path("app.apks");
    let bundletool = |words: &[&str]| {
        let mut command = java.command();
        command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar"]).arg(&jar).args(words);
        command
    };
    bundletool(&["build-apks"]).option("--bundle", &bundle).option("--output", &apks).succeeds();
    let range = bundletool(&["get-size", "total"]).option("--apks", &apks).succeeds();
    let (set, bundle) = (size(&apks), size(&bundle));
    assert_within_two_percent(&set, range.trim().rsplit(',').next().unwrap().parse().unwrap());
    assert_eq!(number(&set["total"], "file") as u64, apks.metadata().unwrap().len());
    assert_eq!(set["code"], bundle["code"], "each module's code counts once");
    assert_parts_add_up(&bundle);
    let mut metadata =
        rows(&bundle, "files").iter().filter(|file| text(file, "name").starts_with("BUNDLE-METADATA"));
    assert!(metadata.all(|file| file["download"] == 0 && file["file"] != 0));
}

/// bundletool takes no single APK. It counts the gzip of each one in a set.
#[test]
fn the_download_of_a_stored_dex_agrees_with_gzip() {
    let (gzip, app) = (need!(Tool::find("gzip")), need!(corpus()).join("hackernews.apk"));
    assert_within_two_percent(
        &size(&app),
        gzip.command().arg("-c").arg(&app).ends_with(0).stdout.len() as i64,
    );
}

#[test]
fn a_folder_of_splits_is_the_sum_of_its_files() {
    let (corpus, project) = (need!(corpus()), Project::new());
    let splits = ["base", "feature", "de"]
        .map(|split| fs::read(corpus.join(format!("modules-split-{split}.apk"))).unwrap());
    splits.iter().zip(1..).for_each(|(apk, number)| project.write(&format!("set/{number}.APK"), apk));
    let size = size(&project.path("set"));
    assert_parts_add_up(&size);
    assert_eq!(number(&size["total"], "file") as usize, splits.concat().len());
    assert!(rows(&size, "files").iter().any(|file| file["name"] == "config.de/resources.arsc"));
    assert!(project.run("baseline set").succeeds().contains(r#""form": "folder""#));
}

#[test]
fn names_stay_text_and_bad_input_is_refused() {
    let project = Project::new();
    project.add_entry("demo.apk", "odd.apk", "assets/\"><img src=x>", true);
    project.run("size odd.apk -o size.html").succeeds();
    let page = project.read("size.html");
    assert!(
        page.contains("&quot;&gt;&lt;img src=x&gt;")
            && !page.contains("<img")
            && page.contains("MainActivity")
    );
    let markdown = project.run("size odd.apk --against demo.apk --format markdown").succeeds();
    assert!(markdown.contains("| +195 KiB | `assets/\"><img src=x>` |"), "{markdown}");

    let mut dex = fs::read(project.path("plain.dex")).unwrap();
    dex[3000] ^= 1;
    project.write("damaged.dex", dex);
    project.run("size damaged.dex -o out.json").is_refused(&["damaged.dex"]);
    assert!(!project.path("out.json").exists());
    project.run("size demo.apk --format json -o demo.apk").is_refused(&["also an input"]);
}
