//! The largest rows, for people. The others are summed in a last row, so that each table still adds up.

use std::cmp::Reverse;
use std::fmt::Display;
use std::iter::Sum;

use dexlathe_apk::inspect::{DexSummary, IdCount};
use dexlathe_report::units::{count, share};
use dexlathe_report::{Block, Document};
use dexlathe_symbols::MethodName;

use super::View;
use crate::Unit;
use crate::size::{Amounts, Size};

/// The tables of ids that fill up in real apps.
const LIMITED_IDS: [&str; 4] = ["method", "field", "type", "prototype"];

pub fn document(view: &View, top: usize) -> Document {
    let Size { files, code, .. } = view.rows;
    let amounts = |title: &str, name, rows: Vec<(String, Amounts)>| {
        let row = |(name, own): (_, Amounts)| {
            own.to_array().map(|n| view.bytes(n)).into_iter().chain([name]).collect()
        };
        table(title, Amounts::NAMES.into(), name, rows.into_iter().map(row).collect())
    };
    let bytes = |title: &str, name, rows: Vec<(String, i64)>| {
        table(
            title,
            vec!["bytes"],
            name,
            rows.into_iter().map(|(name, own)| vec![view.bytes(own), name]).collect(),
        )
    };
    let size = |bytes: &i64| bytes.abs();

    let kinds = view.rows.kinds().into_iter().map(|(kind, amounts)| (<&str>::from(kind).to_owned(), amounts));
    let files = files.iter().map(|(name, file)| (name, file.amounts));
    let classes = || code.classes.iter().map(|(name, class)| (name, class.bytes()));
    let in_classes = ("classes".to_owned(), classes().map(|(_, bytes)| bytes).sum());
    let shared = code.shared.iter().map(|(&name, &bytes)| (name.to_owned(), bytes));
    let packages = code.packages().into_iter();
    let packages =
        packages.map(|(name, classes)| (name, classes.iter().map(|(_, class)| class.bytes()).sum()));
    let methods = code.classes.iter().flat_map(|(class, own)| {
        own.methods
            .iter()
            .map(move |(name, method)| (MethodName { class, ..MethodName::parse(name) }, method.bytes))
    });
    let code_title = format!("Code, uncompressed: {}", view.bytes(code.bytes()));
    Document(vec![
        totals(view),
        Block::Lines(view.notes()),
        amounts("By kind", "kind", kinds.collect()),
        amounts("Files", "name", largest(files, top, |own| (own.file.abs(), own.unpacked.abs()))),
        ids(view.app, top),
        bytes(&code_title, "part", [in_classes].into_iter().chain(shared).collect()),
        bytes("Packages", "package", largest(packages, top, size)),
        bytes("Classes", "class", largest(classes(), top, size)),
        bytes("Methods", "method", largest(methods, top, size)),
    ])
}

fn table(title: &str, figures: Vec<&'static str>, name: &'static str, rows: Vec<Vec<String>>) -> Block {
    Block::Table { title: title.to_owned(), figures, names: vec![name], rows }
}

/// The `top` heaviest rows, and one for all the others.
fn largest<V: Copy + Sum, W: Ord>(
    rows: impl Iterator<Item = (impl Display, V)>,
    top: usize,
    weight: impl Fn(&V) -> W,
) -> Vec<(String, V)> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(_, value)| Reverse(weight(value)));
    let (shown, others) = rows.split_at(top.min(rows.len()));
    let rest =
        (format!("({} more)", count(others.len() as u64)), others.iter().map(|&(_, value)| value).sum());
    shown
        .iter()
        .map(|(name, value)| (name.to_string(), *value))
        .chain((!others.is_empty()).then_some(rest))
        .collect()
}

fn totals(view: &View) -> Block {
    let figures =
        |app: &Size| app.total().to_array().into_iter().chain([app.code.method_ids()]).collect::<Vec<_>>();
    let names =
        Amounts::NAMES.map(|name| (name, Unit::Bytes)).into_iter().chain([("method ids", Unit::Count)]);
    let (after, before) = (figures(view.app), view.old.map(figures));
    let rows = names.enumerate().map(|(at, (name, unit))| match &before {
        None => vec![unit.show(after[at]), name.to_owned()],
        Some(before) => {
            let change = unit.show_growth(after[at] - before[at], before[at]);
            vec![unit.show(before[at]), unit.show(after[at]), change, name.to_owned()]
        }
    });
    let headings = if before.is_some() { vec!["before", "after", "change"] } else { vec!["size"] };
    table(&view.title(), headings, "measure", rows.collect())
}

/// The fullest DEX files.
fn ids(app: &Size, top: usize) -> Block {
    let limited = |dex: &DexSummary| {
        LIMITED_IDS.map(|kind| match dex.ids.iter().find(|ids| ids.kind == kind) {
            Some(&IdCount { count, limit: Some(limit), .. }) => (count as u64, limit as u64),
            _ => (0, 0),
        })
    };
    let mut files: Vec<_> = app.code.dex.iter().collect();
    let has_splits = files.iter().skip(1).any(|dex| dex.name == files[0].name);
    files.sort_by_key(|dex| Reverse(limited(dex).into_iter().max()));
    let rows = files.into_iter().take(top).map(|dex| {
        let cells = limited(dex).map(|(used, limit)| format!("{} ({})", count(used), share(used, limit)));
        cells.into_iter().chain([if has_splits { dex.file.clone() } else { dex.name.clone() }]).collect()
    });
    table("Ids, and their share of the limit", LIMITED_IDS.into(), "DEX", rows.collect())
}
