//! JSON that is small, and whose changes read well in a commit.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::ser::{Formatter, PrettyFormatter};

/// Gives each member of an object a line, and keeps each array on one.
pub struct RowPerLine(PrettyFormatter<'static>);

impl Default for RowPerLine {
    fn default() -> Self {
        Self(PrettyFormatter::with_indent(b" "))
    }
}

macro_rules! pretty {
    ($($method:ident($($flag:ident)?))*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $flag: bool)?) -> io::Result<()> {
            self.0.$method(out $(, $flag)?)
        }
    )*};
}

impl Formatter for RowPerLine {
    pretty! { begin_object() end_object() begin_object_key(first) begin_object_value() end_object_value() }
}

/// Stores a map by the beginnings that its keys share, which `cut` gives the lengths of.
fn write_groups<S: Serializer>(
    rows: &BTreeMap<String, impl Serialize>,
    cut: fn(&str) -> Option<usize>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (name, value) in rows {
        let (group, rest) = name.split_at(cut(name).unwrap_or(0));
        groups.entry(group).or_default().insert(rest, value);
    }
    groups.serialize(to)
}

/// Stores files by their folders. [`grouped`] reads them.
pub fn by_folder<S: Serializer>(rows: &BTreeMap<String, impl Serialize>, to: S) -> Result<S::Ok, S::Error> {
    write_groups(rows, |name| Some(name.rfind('/')? + 1), to)
}

/// Stores classes by their packages, and methods by their classes.
pub mod grouped {
    use super::*;

    pub fn serialize<S: Serializer>(
        rows: &BTreeMap<String, impl Serialize>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        write_groups(rows, |name| Some(name.split('(').next()?.rfind('.')? + 1), to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, V: Deserialize<'de>>(
        from: D,
    ) -> Result<BTreeMap<String, V>, D::Error> {
        let groups = BTreeMap::<String, BTreeMap<String, V>>::deserialize(from)?;
        let rows = |(group, rows): (String, BTreeMap<String, V>)| {
            rows.into_iter().map(move |(rest, value)| (format!("{group}{rest}"), value))
        };
        Ok(groups.into_iter().flat_map(rows).collect())
    }
}
