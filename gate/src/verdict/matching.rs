//! A budget whose pattern or span names nothing would always pass, so it is an error.

use std::collections::BTreeMap;

use crate::config::{Budget, Rows, nearest};
use crate::{Baseline, Config, Error};

fn keys<V>(map: &BTreeMap<String, V>) -> impl Iterator<Item = &str> {
    map.keys().map(String::as_str)
}

/// Everything that a pattern could match in a build, whether it ran or not.
fn names(build: &Baseline, rows: Rows) -> Vec<&str> {
    match (rows, &build.app, &build.captures) {
        (Rows::Files, Some(app), _) => keys(&app.files).collect(),
        (Rows::Classes, Some(app), _) => keys(&app.classes).collect(),
        (Rows::Methods, _, Some(captures)) => {
            let ran = captures
                .spans
                .get("")
                .into_iter()
                .flat_map(|whole| keys(&whole.calls).chain(keys(&whole.allocations)));
            ran.chain(captures.probes.methods.iter().map(|(name, _)| name.as_str())).collect()
        }
        _ => Vec::new(),
    }
}

/// It is enough that either build has a match, as a change may add or remove the code in question.
pub fn check(config: &Config, budget: &Budget, builds: &[&Baseline]) -> Result<(), Error> {
    let recordings = || builds.iter().filter_map(|build| build.captures.as_ref());
    if let Some(span) = &budget.span
        && !recordings().any(|captures| captures.spans.contains_key(span.get_ref()))
    {
        let known = recordings().flat_map(|captures| &captures.span_names).map(String::as_str);
        return Err(config.unknown(span.span(), "span", span.get_ref(), known));
    }
    let Some(rows) = budget.metric.rows().filter(|_| !budget.patterns.is_empty()) else { return Ok(()) };
    let names: Vec<_> = builds.iter().flat_map(|build| names(build, rows)).collect();
    let mut patterns = budget.patterns.iter();
    let Some(idle) = patterns.find(|pattern| !names.iter().any(|name| pattern.get_ref().matches(name)))
    else {
        return Ok(());
    };
    let (what, separator) = match rows {
        Rows::Files => ("file", '/'),
        Rows::Classes => ("outermost class", '.'),
        Rows::Methods => ("method", '.'),
    };
    let text = &idle.get_ref().text;
    let mut classes = builds.iter().filter_map(|build| build.app.as_ref()).flat_map(|app| keys(&app.classes));
    let stem = text.trim_end_matches(['*', '.']);
    let help = if rows == Rows::Files && !stem.is_empty() && classes.any(|class| class.starts_with(stem)) {
        Some("the size of classes is the metric `code_size`".to_owned())
    } else {
        nearest::pattern(text, separator, names.into_iter())
            .map(|nearest| format!("the nearest is `{nearest}`"))
    };
    Err(config.fault_with_help(idle.span(), format_args!("no {what} matches `{text}`"), help))
}
