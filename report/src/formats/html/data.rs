//! What the viewer is given. `report/page/src/data.ts` states the same shapes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use foldhash::HashMap;
use serde::Serialize;

use crate::{Amounts, LabelId};

#[derive(Serialize)]
pub struct Page<'a> {
    pub title: String,
    /// What was recorded: a line for a profile, and two for a diff.
    pub extents: Vec<String>,
    pub tiles: Vec<Tile>,
    pub findings: Vec<Finding<'a>>,
    pub labels: Labels<'a>,
    /// How many runs the tracks' amounts are summed over.
    pub runs: usize,
    pub tracks: Vec<Track>,
    pub methods: Table,
    pub sites: Table,
    pub timelines: Vec<Timeline<'a>>,
    /// The packages, in a build with coverage.
    pub coverage: Option<Vec<Covered>>,
    pub facts: Vec<Facts>,
    pub remarks: Vec<String>,
}

/// The texts that frames, rows and slices refer to.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Labels<'a> {
    texts: Vec<&'a str>,
    #[serde(skip)]
    ids: HashMap<&'a str, LabelId>,
}

impl<'a> Labels<'a> {
    pub fn new(texts: Vec<&'a str>) -> Self {
        Self { ids: texts.iter().copied().zip((0..).map(LabelId)).collect(), texts }
    }

    pub fn id(&mut self, text: &'a str) -> LabelId {
        *self.ids.entry(text).or_insert_with(|| {
            self.texts.push(text);
            LabelId(self.texts.len() as u32 - 1)
        })
    }
}

/// A headline figure.
#[derive(Serialize)]
pub struct Tile {
    pub title: &'static str,
    pub figure: String,
    pub detail: String,
}

/// A sentence, and the items that bear it out, heaviest first.
#[derive(Serialize)]
pub struct Finding<'a> {
    pub title: &'static str,
    pub sentence: String,
    pub items: Vec<Item<'a>>,
}

#[derive(Default, Serialize)]
pub struct Item<'a> {
    /// A method, a type or any other name.
    pub name: &'a str,
    pub detail: String,
    pub figure: String,
    /// Sets the length of its bar.
    pub weight: u64,
    /// A line of its own below it.
    pub note: Option<String>,
    /// The row that it leads to.
    pub link: Option<Link>,
    /// The calls within it, or its stack.
    pub inside: Vec<Step<'a>>,
}

/// A line within an item.
#[derive(Default, Serialize)]
pub struct Step<'a> {
    pub name: &'a str,
    /// How many of the lines before it enclose it.
    pub depth: usize,
    pub detail: String,
    pub figure: String,
}

#[derive(Serialize)]
#[serde(tag = "table", content = "row", rename_all = "lowercase")]
pub enum Link {
    Methods(usize),
    Sites(usize),
}

/// A tree as columns, depth first.
#[derive(Serialize)]
pub struct Track {
    process: String,
    thread: String,
    spans: Vec<String>,
    length: usize,
    depths: Packed,
    frames: Packed,
    /// One for a profile; before and after for a diff.
    sides: Vec<Side>,
}

#[derive(Serialize)]
struct Side {
    time: Packed,
    calls: Packed,
    objects: Packed,
    bytes: Packed,
}

/// Numbers as LEB128 in Base64. The viewer opens without reading them, which it could not in a JSON array.
#[derive(Serialize)]
struct Packed(String);

impl FromIterator<u64> for Packed {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| prost::encoding::encode_varint(number, &mut bytes));
        Self(STANDARD.encode(bytes))
    }
}

impl Track {
    pub fn new<F: Copy, V, const N: usize>(
        crate::Track { process, thread, spans, tree }: &crate::Track<F, V>,
        label: impl Fn(F) -> LabelId,
        sides: impl Fn(&V) -> [&Amounts; N],
    ) -> Self {
        let nodes = || tree.nodes.iter();
        let side = |side: usize| {
            let column =
                |pick: fn(&Amounts) -> u64| nodes().map(|node| pick(sides(&node.own)[side])).collect();
            Side {
                time: column(|own| own.self_ns),
                calls: column(|own| own.calls),
                objects: column(|own| own.objects),
                bytes: column(|own| own.bytes),
            }
        };
        Self {
            process: process.clone(),
            thread: thread.clone(),
            spans: spans.clone(),
            length: tree.nodes.len(),
            depths: nodes().map(|node| node.depth.into()).collect(),
            frames: nodes().map(|node| label(node.frame).0.into()).collect(),
            sides: (0..N).map(side).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Table {
    pub columns: &'static [Column],
    /// In the order of the first column.
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Column(pub &'static str, pub Metric, pub Role);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    Time,
    Calls,
    Objects,
    Bytes,
}

/// What a column says of its metric.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    /// The row's own amount.
    Own,
    /// That with its callees'.
    Total,
    /// In a diff, its own amount before.
    Before,
    /// Its own amount after, less that before.
    Change,
    /// The same for its total.
    TotalChange,
}

#[derive(Serialize)]
pub struct Row {
    pub method: LabelId,
    /// The frame of an allocation, directly below `method`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<LabelId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// Goes before the figures in the first column's metric: `~` or `≥`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<char>,
    /// In a diff, `new` or `gone`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<&'static str>,
    pub figures: Vec<i128>,
    /// What follows each figure, such as its spread. Empty after a single run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suffixes: Vec<String>,
}

/// One process over time, in nanoseconds since it began to record.
#[derive(Serialize)]
pub struct Timeline<'a> {
    pub title: String,
    pub process: &'a str,
    pub duration: u64,
    /// Moments, each with the bytes that were live. Empty without the agent.
    pub heap: Vec<[u64; 2]>,
    pub lanes: Vec<Lane<'a>>,
}

#[derive(Serialize)]
pub struct Lane<'a> {
    pub title: &'a str,
    /// The thread's id, if it is a thread's.
    pub tid: Option<u32>,
    /// In the order of their starts.
    pub slices: Vec<Slice>,
}

/// Its label, start, duration and depth, and whether it is unfinished.
#[derive(Serialize)]
pub struct Slice(pub LabelId, pub u64, pub u64, pub u32, pub bool);

/// A package, a class or a method, with how much of it ran.
#[derive(Serialize)]
pub struct Covered {
    pub label: LabelId,
    /// For lines, blocks and methods: how many ran, and how many there are.
    pub counts: [[u64; 2]; 3],
    /// A method's lines that did not run.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub missed: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Covered>,
}

/// Names with their values, under a title.
#[derive(Serialize)]
pub struct Facts {
    pub title: String,
    pub rows: Vec<(String, String)>,
}
