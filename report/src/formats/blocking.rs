//! The main thread's blocking calls, as a table and as JSON.

use serde::Serialize;
use serde_json::json;

use super::document::Block;
use super::summary::{figure, title};
use crate::units::{count, time};
use crate::{BlockingCall, Profile};

pub fn block(profile: &Profile, most_rows: usize) -> Block {
    let all = &profile.blocking_calls;
    let rows = all.iter().take(most_rows).map(|row| {
        vec![
            figure(&row.total_ns, time),
            figure(&row.calls, count),
            row.kind.name().to_owned(),
            profile[row.name].text.clone(),
            row.caller.map(|caller| profile[caller].text.clone()).unwrap_or_default(),
        ]
    });
    Block::Table {
        title: title("Blocking calls on the main thread", all.len().min(most_rows), all.len()),
        figures: vec!["total", "calls"],
        names: vec!["kind", "call", "from"],
        rows: rows.collect(),
    }
}

pub fn json(profile: &Profile, row: &BlockingCall) -> impl Serialize {
    json!({
        "name": profile[row.name].text,
        "caller": row.caller.map(|caller| &profile[caller].text),
        "kind": row.kind.name(),
        "calls": row.calls.sum(),
        "total_ns": row.total_ns.sum(),
    })
}
