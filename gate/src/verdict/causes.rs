//! Who is to blame for a figure.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Cause;
use super::figures::SHARED;
use crate::Unit;
use crate::baseline::Shipped;

const MOST: usize = 8;

/// The rows that grew most. If none did, or nothing is known of before, those that are largest.
pub fn rank(before: Option<&BTreeMap<&str, i64>>, after: &BTreeMap<&str, i64>, unit: Unit) -> Vec<Cause> {
    let rows = after.iter().filter(|&(_, &value)| value > 0).map(|(&name, &after)| {
        let before = before.map(|rows| rows.get(name).copied().unwrap_or(0));
        Cause {
            name: name.to_owned(),
            unit,
            before,
            after,
            change: before.map(|before| after.saturating_sub(before)),
        }
    });
    let mut rows: Vec<_> = rows.collect();
    if rows.iter().any(has_grown) {
        rows.retain(has_grown);
    }
    // What is shared grows along with the class that brought it.
    rows.sort_by_key(|row| {
        (row.name == SHARED, Reverse(row.change.filter(|_| has_grown(row)).unwrap_or(row.after)))
    });
    rows.truncate(MOST);
    rows
}

fn has_grown(cause: &Cause) -> bool {
    cause.change > Some(0)
}

/// Puts the classes that grew in front of the DEX files that they made grow.
pub fn explain_dex(causes: &mut Vec<Cause>, before: &Shipped, after: &Shipped) {
    fn bytes(app: &Shipped) -> BTreeMap<&str, i64> {
        app.classes.iter().map(|(name, &[bytes, _])| (name.as_str(), bytes)).collect()
    }

    let is_dex = |cause: &Cause| cause.name.ends_with(Shipped::DEX_FILES) && has_grown(cause);
    if let Some(at) = causes.iter().position(is_dex).filter(|_| !before.obfuscated && !after.obfuscated) {
        let classes = rank(Some(&bytes(before)), &bytes(after), Unit::Bytes).into_iter().filter(has_grown);
        causes.splice(
            at..at,
            classes.map(|class| Cause { name: format!("{} (uncompressed)", class.name), ..class }),
        );
    }
}
