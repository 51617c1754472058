//! Real names from a mapping, and their way through a symbol file.

use std::path::{Path, PathBuf};

use dexlathe_symbols::Position::{Line, Pc};
use dexlathe_symbols::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/symbols").join(name)
}

fn shop() -> Mapping {
    Mapping::open(&fixture("mapping.txt")).unwrap()
}

fn parse(text: impl Into<Vec<u8>>) -> Result<Mapping, String> {
    Mapping::from_bytes(text.into(), "m.txt".as_ref()).map_err(|error| error.to_string())
}

fn show(frame: Frame) -> String {
    format!("{} {}:{}", frame.method, frame.file.unwrap_or("?"), frame.line.unwrap_or(0))
}

#[test]
fn methods_get_their_real_names() {
    let text = std::fs::read_to_string(fixture("mapping.txt")).unwrap();
    for mapping in [shop(), parse(format!("\u{feff}{}", text.replace('\n', " \r\n"))).unwrap()] {
        for (class, name, parameters, returns, first, expected) in [
            ("La/a;", "a", &["I"][..], "V", Line(1), "shop.Cart.add(int) Cart.kt:10"),
            ("La/a;", "a", &["La/b;"], "V", Line(4), "shop.Cart.add(shop.Item) Cart.kt:20"),
            ("La/a;", "a", &["La/b;"], "V", Pc(0), "shop.Cart.add(shop.Item) Cart.kt:20"),
            ("La/a;", "a", &["J"], "V", Pc(0), "shop.Cart.resize(shop.Size,boolean) Cart.kt:30"),
            ("La/a;", "b", &["[La/b;"], "[B", Pc(0), "shop.Item.encode(shop.Item[]) Item.kt:50"),
            ("La/a;", "c", &[], "Z", Pc(0), "shop.Cart.isEmpty() Cart.kt:0"),
            ("La/a;", "clear", &["La/b;"], "V", Pc(0), "shop.Cart.clear(shop.Item) Cart.kt:0"),
            ("La/c;", "run", &[], "V", Line(1), "shop.Cart.lambda$add$0() Cart.kt:23"),
            (
                "La/c;",
                "<init>",
                &[],
                "V",
                Line(1),
                "shop.Cart$$ExternalSyntheticLambda0.<init>() R8$$SyntheticClass:0",
            ),
            ("Lx/Y$Z;", "m", &["[[J", "La/a;"], "V", Line(7), "x.Y$Z.m(long[][],shop.Cart) ?:7"),
        ] {
            let class = mapping.class(class, Some("SourceFile"));
            assert_eq!(show(class.method(name, parameters, returns, first).start()), expected);
        }
    }
}

#[test]
fn an_old_mapping_tells_changed_signatures_apart_by_line() {
    let mapping = parse("A -> a:\n 1:2:void on(E):5:6 -> a\n 3:4:void off(int):8:9 -> a\n").unwrap();
    let class = mapping.class("La;", None);
    assert_eq!(class.method("a", ["I"], "V", Line(1)).name().to_string(), "A.on(E)");
    assert_eq!(class.method("a", ["J"], "V", Line(3)).name().to_string(), "A.off(int)");
}

#[test]
fn an_outline_has_a_stable_name_and_no_line() {
    let mapping = parse("A -> a:\n 0:4:void B$$InternalSyntheticOutline$93$8cb9$0.m():1:1 -> a\n").unwrap();
    let class = mapping.class("La;", None);
    let method = class.method("a", [""; 0], "V", Pc(0));
    assert_eq!(show(method.innermost(Pc(2))), "B$$InternalSyntheticOutline.m() ?:0");
}

#[test]
fn a_line_gives_its_inline_stack() {
    let mapping = shop();
    let class = mapping.class("La/a;", None);
    let method = class.method("a", ["La/b;"], "V", Line(4));
    let stack = |line| method.stack(Line(line)).map(show).collect::<Vec<_>>();
    assert_eq!(stack(5), ["shop.Item.price() Item.kt:41", "shop.Cart.add(shop.Item) Cart.kt:20"]);
    assert_eq!(stack(6), ["shop.Cart.add(shop.Item) Cart.kt:21"]);
    assert_eq!(stack(99), ["shop.Cart.add(shop.Item) Cart.kt:0"]);
    assert_eq!(["I", "La/b;", "J"].map(|descriptor| class.field("a", descriptor)), ["count", "last", "size"]);
}

#[test]
fn without_a_mapping_names_are_the_dex_s_own() {
    let mapping = Mapping::default();
    let class = mapping.class("La/B;", Some("B.java"));
    let method = class.method("c", ["[B"], "V", Line(3));
    assert_eq!(show(method.innermost(Line(9))), "a.B.c(byte[]) B.java:9");
    assert_eq!(method.innermost(Pc(9)).line, None);
}

#[test]
fn faults_name_their_line() {
    for (text, expected) in [
        (&b""[..], "m.txt: names no class"),
        (b"# rules\n-keep class a\n", "m.txt:2: expected `real.Class"),
        (b"  <xml/>", "m.txt:1: expected `real.Class"),
        (b"A -> a:\n    int x -> a\n    1:2:void f(\n", "m.txt:3: expected a field or a method"),
        (b"A -> a:\nB -> a:\n", "m.txt:2: `a` already stands for `A`"),
        (b"A -> a:\n\xff", "m.txt:2: not UTF-8"),
    ] {
        let error = parse(text).err().unwrap();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_mapping_from_another_build_is_refused() {
    let fits = |strings: &[&str], classes: &[&str]| shop().check(strings, classes).is_ok();
    let own = ["La/a;", "La/b;", "La/c;"];
    assert!(fits(&[r#"~~R8{"backend":"dex","pg-map-id":"1a2b3c4"}"#], &[]));
    assert!(fits(&["r8-map-id-1a2b3c4d5e6f"], &[]));
    assert!(!fits(&[r#"~~R8{"backend":"dex","pg-map-id":"7777777"}"#], &own));
    assert!(fits(&[r#"~~R8{"backend":"cf","pg-map-id":"7777777"}"#], &own));
    assert!(fits(&[], &["La/a;"]));
    assert!(!fits(&[], &["La/a;", "Lb/a;", "Lb/b;"]));
    assert!(!fits(&[], &["Lshop/Cart;"]));
}

const ADD: Frame = Frame {
    method: MethodName { class: "shop.Cart", name: "add", parameters: "int" },
    file: Some("Cart.kt"),
    line: Some(10),
};
const PRICE: Frame = Frame {
    method: MethodName { class: "shop.Item", name: "price", parameters: "" },
    file: None,
    line: None,
};
const METHODS: [MethodSymbol; 3] = [
    MethodSymbol { start: ADD, probing: Probing::Timed },
    MethodSymbol { start: PRICE, probing: Probing::Filtered },
    MethodSymbol { start: ADD, probing: Probing::Skipped },
];
const SITES: [SiteSymbol; 3] = [
    SiteSymbol { container: MethodId(0), frame: PRICE, type_name: "byte[]", size: Size::Array },
    SiteSymbol { container: MethodId(1), frame: ADD, type_name: "shop.Item", size: Size::Exact(16) },
    SiteSymbol { container: MethodId(2), frame: ADD, type_name: "shop.View", size: Size::AtLeast(24) },
];

fn assert_whole(path: &Path) {
    let symbols = Symbols::open(path).unwrap();
    assert_eq!(symbols.build_id(), [7; 16]);
    assert_eq!((0..).map_while(|id| symbols.method(MethodId(id))).collect::<Vec<_>>(), METHODS);
    assert_eq!((0..).map_while(|id| symbols.site(SiteId(id))).collect::<Vec<_>>(), SITES);
    assert_eq!(symbols.mapping().unwrap().type_name("[La/b;"), "shop.Item[]");
}

#[test]
fn a_symbol_file_reads_back_and_a_cut_one_is_refused() {
    let mut chunks = [Chunk::default(), Chunk::default()];
    for id in 0..3 {
        chunks[id.min(1)].push_method(METHODS[id]);
        chunks[id / 2].push_site(SITES[id]);
    }
    let mut bytes = Vec::new();
    write_symbols(&mut bytes, [7; 16], &chunks, &shop()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.symbols");
    std::fs::write(&path, &bytes).unwrap();
    assert_whole(&path);
    for length in 0..bytes.len() {
        std::fs::write(&path, &bytes[..length]).unwrap();
        assert!(Symbols::open(&path).is_err(), "{length}");
    }
}

#[test]
fn a_version_1_symbol_file_opens_whole() {
    assert_whole(&fixture("version-1.symbols"));
}
