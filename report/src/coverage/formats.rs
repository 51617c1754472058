//! Coverage as tables, as LCOV, as a list of what never ran, and as the rules of a baseline profile.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use dexlathe_symbols::{MethodName, descriptor};

use super::{Counts, Coverage, Method, Ratio, by_file, lines};
use crate::formats::summary::title;
use crate::units::count;
use crate::{Block, printable};

impl Ratio {
    /// As in `66.6%`. It is rounded down, so that only all of them make 100%.
    pub fn percent(self) -> String {
        let tenths = (self.ran * 1000).checked_div(self.total);
        tenths.map(|tenths| format!("{}.{}%", tenths / 10, tenths % 10)).unwrap_or_default()
    }

    /// As in `2 of 3`.
    pub fn in_words(self) -> String {
        format!("{} of {}", count(self.ran), count(self.total))
    }
}

impl Counts {
    /// How much did not run: lines, or blocks where there is no line.
    pub fn missed(&self) -> u64 {
        let Ratio { ran, total } = if self.lines.total > 0 { self.lines } else { self.blocks };
        total - ran
    }
}

impl Coverage {
    /// Each class that surely never ran, and each such method of the other classes.
    pub fn never_ran(&self) -> impl Iterator<Item = (&str, Counts)> {
        self.classes().flat_map(|class| {
            let whole = class
                .members
                .iter()
                .all(|method| !method.may_have_run)
                .then_some((class.name.as_str(), class.counts));
            let methods = class.members.iter().filter(move |method| !method.may_have_run && whole.is_none());
            whole.into_iter().chain(methods.map(|method| (method.name.as_str(), Counts::of([method]))))
        })
    }
}

/// Names with their counts, those that miss the most first.
pub fn most_missed<'a>(rows: impl Iterator<Item = (&'a str, Counts)>) -> Vec<(&'a str, Counts)> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(_, counts)| Reverse(counts.missed()));
    rows
}

pub fn package_name(name: &str) -> &str {
    if name.is_empty() { "[default package]" } else { name }
}

pub fn blocks(coverage: &Coverage, most_rows: usize) -> Vec<Block> {
    let ratios = |counts: Counts| [counts.lines, counts.blocks, counts.methods];
    let table = |what, name, rows: &mut dyn Iterator<Item = (&str, Counts)>| {
        let rows = most_missed(rows);
        let cell = |ratio: Ratio| format!("{}/{} {:>6}", ratio.ran, ratio.total, ratio.percent());
        let cells = |&(name, counts): &(&str, _)| {
            ratios(counts).map(cell).into_iter().chain([name.to_owned()]).collect()
        };
        Block::Table {
            title: title(what, rows.len().min(most_rows), rows.len()),
            figures: vec!["lines", "blocks", "methods"],
            names: vec![name],
            rows: rows.iter().take(most_rows).map(cells).collect(),
        }
    };
    let kinds = ratios(coverage.counts)
        .into_iter()
        .zip(["lines", "blocks", "methods"])
        .filter(|(own, _)| own.total > 0);
    let totals: Vec<_> =
        kinds.map(|(ratio, kind)| format!("{} {kind} ({})", ratio.in_words(), ratio.percent())).collect();
    let mut packages = coverage.packages.iter().map(|package| (package_name(&package.name), package.counts));
    let classes = coverage.classes().map(|class| (class.name.as_str(), class.counts));
    let methods = coverage.methods().map(|method| (method.name.as_str(), Counts::of([method])));
    let is_partial = |(_, counts): &(&str, Counts)| counts.methods.ran > 0 && counts.missed() > 0;
    vec![
        Block::Lines(Vec::from_iter((!totals.is_empty()).then(|| format!("Ran: {}", totals.join(", "))))),
        table("Packages by code that did not run", "package", &mut packages),
        table("Classes that ran in part", "class", &mut classes.filter(is_partial)),
        table("Methods that ran in part", "method", &mut methods.filter(is_partial)),
        table("Never ran", "class or method", &mut coverage.never_ran()),
    ]
}

pub fn write_never_ran(coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    coverage.never_ran().try_for_each(|(name, _)| writeln!(out, "{}", printable(name)))
}

/// A tracefile, as `man geninfo` describes it.
pub fn write_lcov(coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    for (file, methods) in by_file(coverage.methods().filter(|method| !method.lines.is_empty())) {
        writeln!(out, "TN:\nSF:{}", printable(file))?;
        // A comma would end the name, so parameters are written as in a descriptor.
        let name = |method: &Method| {
            let (class, member) = signature(method);
            printable(&format!("{}.{member}", class.rsplit('.').next().unwrap_or(class))).replace(',', "_")
        };
        for method in &methods {
            writeln!(out, "FN:{},{}", method.lines.keys().next().unwrap_or(&0), name(method))?;
        }
        methods
            .iter()
            .try_for_each(|method| writeln!(out, "FNDA:{},{}", u8::from(method.ran), name(method)))?;
        let counts = Counts::of(methods.iter().copied());
        writeln!(out, "FNF:{}\nFNH:{}", counts.methods.total, counts.methods.ran)?;
        lines(&methods)
            .into_iter()
            .try_for_each(|(line, ran)| writeln!(out, "DA:{line},{}", u8::from(ran)))?;
        writeln!(out, "LF:{}\nLH:{}\nend_of_record", counts.lines.total, counts.lines.ran)?;
    }
    Ok(())
}

/// ART's human-readable profile, as in `baseline-prof.txt`: each method that ran is hot, and needed both during
/// start-up and after it.
pub fn write_baseline_profile(coverage: &Coverage, out: &mut dyn Write) -> io::Result<()> {
    let mut rules = BTreeSet::new();
    for method in coverage.methods().chain(&coverage.generated).filter(|method| method.ran) {
        let (class, member) = signature(method);
        // The rules are applied before R8 runs, when what it makes does not exist yet.
        let marks = ["$$InternalSynthetic", "$EnumUnboxing", "$r8$", "$bridge("];
        if !marks.iter().any(|mark| method.name.contains(mark)) {
            let class = descriptor(class);
            rules.extend([(class.clone(), Some(member)), (class, None)]);
        }
    }
    rules.iter().try_for_each(|(class, member)| match member {
        Some(member) => writeln!(out, "HSP{}->{}", printable(class), printable(member)),
        None => writeln!(out, "{}", printable(class)),
    })
}

/// A method's class, and the rest as in `get(ILjava/lang/String;)[B`.
fn signature(method: &Method) -> (&str, String) {
    let MethodName { class, name, parameters } = MethodName::parse(&method.name);
    let parameters: String = parameters.split_terminator(',').map(descriptor).collect();
    (class, format!("{name}({parameters}){}", descriptor(&method.returns)))
}
