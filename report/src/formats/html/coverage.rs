//! Coverage, as tiles, a finding and a tree.

use super::data::{Covered, Finding, Item, Labels, Tile};
use super::findings::finding;
use crate::Profile;
use crate::coverage::formats::{most_missed, package_name};
use crate::coverage::{Counts, Coverage, Group, Method};
use crate::units::counted;

pub fn tiles(coverage: &Coverage) -> impl Iterator<Item = Tile> {
    let Counts { lines, blocks, methods } = coverage.counts;
    let ratios = [("Lines that ran", lines), ("Blocks that ran", blocks), ("Methods that ran", methods)];
    let known = ratios.into_iter().filter(|(_, ratio)| ratio.total > 0);
    known.map(|(title, ratio)| Tile { title, figure: ratio.percent(), detail: ratio.in_words() })
}

pub fn never_ran(profile: &Profile) -> Option<Finding<'_>> {
    let coverage = profile.coverage.as_ref()?;
    let items = most_missed(coverage.never_ran()).into_iter().map(|(name, counts)| {
        let (one, many) = if counts.lines.total > 0 { ("line", "lines") } else { ("block", "blocks") };
        let methods = counted(counts.methods.total as usize, "method", "methods");
        Item {
            name,
            detail: if name.ends_with(')') { String::new() } else { methods },
            figure: counted(counts.missed() as usize, one, many),
            weight: counts.missed(),
            ..Item::default()
        }
    });
    let missed =
        counted(coverage.methods().filter(|method| !method.may_have_run).count(), "method", "methods");
    finding("Never ran", items, |_| format!("{missed} did not run. These are the largest parts."))
}

pub fn tree<'a>(coverage: &'a Coverage, labels: &mut Labels<'a>) -> Vec<Covered> {
    let mut node = |name, Counts { lines, blocks, methods }, missed, members| Covered {
        label: labels.id(name),
        counts: [lines, blocks, methods].map(|ratio| [ratio.ran, ratio.total]),
        missed,
        members,
    };
    let packages = coverage.packages.iter().map(|package| {
        let classes = package.members.iter().map(|Group { name, counts, members }| {
            let methods =
                members.iter().map(|own| node(&own.name, Counts::of([own]), missed(own), Vec::new()));
            let methods = methods.collect();
            node(name, *counts, String::new(), methods)
        });
        let classes = classes.collect();
        node(package_name(&package.name), package.counts, String::new(), classes)
    });
    packages.collect()
}

/// The lines of a method that did not run, as in `Cart.kt: 3, 7–12`.
fn missed(method: &Method) -> String {
    let lines: Vec<_> = method.lines.iter().collect();
    let runs = lines.chunk_by(|a, b| a.1 == b.1).filter(|run| !run[0].1).map(|run| match run {
        [(first, _), .., (last, _)] => format!("{first}–{last}"),
        _ => run[0].0.to_string(),
    });
    let (runs, file) = (runs.collect::<Vec<_>>(), method.file.rsplit('/').next().unwrap_or_default());
    let doubt =
        if method.may_have_run && !method.ran { " (inlined, so other parts may have run)" } else { "" };
    if runs.is_empty() { doubt.trim().to_owned() } else { format!("{file}: {}{doubt}", runs.join(", ")) }
}
