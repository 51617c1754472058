//! Every row, for scripts. `docs/size.md` lists the keys.

use std::collections::BTreeMap;
use std::io::{self, Write};

use dexlathe_apk::inspect::IdCount;
use serde::Serialize;

use super::View;
use crate::size::{self, Amounts, Kind, Size};

#[derive(Serialize)]
struct Document<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Amounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Amounts>,
    total: Amounts,
    kinds: BTreeMap<Kind, Amounts>,
    files: Vec<File<'a>>,
    dex: Vec<Dex<'a>>,
    code: Code<'a>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    kind: Kind,
    #[serde(flatten)]
    amounts: Amounts,
}

#[derive(Serialize)]
struct Dex<'a> {
    name: &'a str,
    file: &'a str,
    bytes: u32,
    classes: usize,
    ids: &'a [IdCount],
}

#[derive(Serialize)]
struct Code<'a> {
    bytes: i64,
    shared: &'a BTreeMap<&'static str, i64>,
    packages: Vec<Package<'a>>,
}

#[derive(Serialize)]
struct Package<'a> {
    name: &'a str,
    bytes: i64,
    classes: Vec<Class<'a>>,
}

#[derive(Serialize)]
struct Class<'a> {
    name: &'a str,
    bytes: i64,
    own: i64,
    method_ids: i64,
    methods: Vec<Method<'a>>,
}

#[derive(Serialize)]
struct Method<'a> {
    name: &'a str,
    bytes: i64,
    code_units: i64,
}

fn class<'a>((name, class): (&'a str, &'a size::Class)) -> Class<'a> {
    let methods = class.methods.iter();
    let methods =
        methods.map(|(name, &size::Method { bytes, code_units })| Method { name, bytes, code_units });
    Class {
        name,
        bytes: class.bytes(),
        own: class.own,
        method_ids: class.method_ids,
        methods: methods.collect(),
    }
}

pub fn write(view: &View, out: &mut dyn Write) -> io::Result<()> {
    let Size { files, code, .. } = view.rows;
    let packages = code.packages().into_iter().map(|(name, classes)| {
        let classes: Vec<_> = classes.into_iter().map(class).collect();
        Package { name, bytes: classes.iter().map(|class| class.bytes).sum(), classes }
    });
    let dex = view.app.code.dex.iter();
    let document = Document {
        before: view.old.map(Size::total),
        after: view.old.map(|_| view.app.total()),
        total: view.rows.total(),
        kinds: view.rows.kinds(),
        files: files
            .iter()
            .map(|(name, file)| File { name, kind: file.kind, amounts: file.amounts })
            .collect(),
        dex: dex
            .map(|dex| Dex {
                name: &dex.name,
                file: &dex.file,
                bytes: dex.size,
                classes: dex.classes,
                ids: &dex.ids,
            })
            .collect(),
        code: Code { bytes: code.bytes(), shared: &code.shared, packages: packages.collect() },
        notes: view.notes(),
    };
    // One large write costs far less than many small ones through `dyn Write`.
    out.write_all(&serde_json::to_vec(&document)?)?;
    writeln!(out)
}
