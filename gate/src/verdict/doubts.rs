//! What, besides the code, may have changed a figure.

use std::collections::BTreeSet;

use super::figures::Figures;
use crate::Baseline;
use crate::baseline::{Recording, Runs, STARTUP};
use crate::config::{Budget, Metric, Nature, Rows};

/// A method with less self time says too little of the machine's speed.
const TELLING_NS: i64 = 100_000;
const LEAST_TELLING_METHODS: usize = 5;
/// Machines whose speeds differ by less than this count as alike.
const LIKE_SPEED: f64 = 0.05;

/// Why a budget's figure for this build cannot be trusted, even against a ceiling.
pub fn of_build(budget: &Budget, before: Option<&Baseline>, after: &Baseline) -> Option<String> {
    let captures = after.captures.as_ref().filter(|_| budget.metric.nature() != Nature::Fixed)?;
    let is_of_its_app =
        |build: &Baseline| Some(build.captures.as_ref()?.condition("app") == build.app.as_ref()?.hash);
    // A team may well ship a bundle and record an APK. One that has recorded what it ships will go on doing so.
    if before.and_then(is_of_its_app) == Some(true) && is_of_its_app(after) == Some(false) {
        return Some("the captures are of another build than the app".to_owned());
    }
    if !budget.patterns.is_empty() && is_unwatched(budget, captures) {
        return Some("each method that matches is inlined, or has no probes".to_owned());
    }
    after.doubts().next().map(|doubt| format!("the captures {doubt}"))
}

/// Whether a pattern's figure would be zero, whatever its methods did.
fn is_unwatched(budget: &Budget, captures: &Recording) -> bool {
    let mut covered = captures.probes.methods.iter().filter(|(name, _)| budget.covers(name)).peekable();
    let is_untimed = covered.peek().is_some() && covered.all(|&(_, is_timed)| !is_timed);
    if matches!(budget.metric, Metric::Calls | Metric::Time) {
        return is_untimed;
    }
    // A method that is only small or inlined still has its other probes.
    let mut allocations = captures.spans.values().flat_map(|stretch| stretch.allocations.keys());
    let is_narrowed = captures.has_option("--include") || captures.has_option("--exclude");
    is_untimed && is_narrowed && !allocations.any(|name| budget.covers(name))
}

/// Why a budget's figures for two builds cannot be compared.
pub fn of_comparison(budget: &Budget, before: &Baseline, after: &Baseline) -> Option<String> {
    if budget.metric.nature() == Nature::Fixed {
        let (before, after) = (before.app.as_ref()?, after.app.as_ref()?);
        let needs_names = budget.metric.rows() == Some(Rows::Classes) && !budget.patterns.is_empty();
        let is_size = budget.metric.rows() == Some(Rows::Files);
        return match () {
            () if is_size && before.form != after.form => {
                Some(format!("the app's form is {} in the baseline, and {} now", before.form, after.form))
            }
            () if needs_names && before.obfuscated != after.obfuscated => {
                Some("only one build has its mapping".into())
            }
            () => None,
        };
    }
    let own = before.doubts().next().map(|doubt| format!("the baseline's captures {doubt}"));
    let sides = [before.captures.as_ref()?, after.captures.as_ref()?];
    let names: BTreeSet<_> =
        sides.iter().flat_map(|side| side.comparable_conditions()).map(|(name, _)| name).collect();
    let unlike = names.into_iter().find_map(|name| {
        let [old, new] = sides.map(|side| side.condition(name));
        (old != new).then(|| format!("the conditions differ: {name} is {old} in the baseline, and {new} now"))
    });
    let [had_frame, has_frame] = sides.map(|side| side.spans.contains_key(STARTUP));
    let lacks_frame = budget.metric == Metric::StartupClasses && had_frame != has_frame;
    own.or(unlike).or(lacks_frame.then(|| "only one side drew a first frame".to_owned()))
}

/// The methods whose figure moved as it would if only the builds' probes differed, each with its change.
pub fn of_probes<'a>(
    recordings: [&Recording; 2],
    before: &Figures<'a>,
    after: &Figures<'a>,
) -> Vec<(&'a str, i64)> {
    let names: BTreeSet<_> = before.rows.keys().chain(after.rows.keys()).copied().collect();
    let changes = names.into_iter().filter_map(|name| {
        let [old, new] = [before, after].map(|side| side.rows.get(name).map_or(0, Runs::median));
        let [was_hidden, is_hidden] = recordings.map(|side| side.probes.hidden(name));
        // A lambda's calls may have passed to its neighbour, as an edit shifts their numbers.
        let has_moved = new > old || new < old && !is_numbered(name);
        (has_moved && new.cmp(&old) == was_hidden.cmp(&is_hidden)).then_some((name, new.saturating_sub(old)))
    });
    changes.collect()
}

/// Whether a compiler made up the name, as `lambda$load$0`, `Cart$1.run` or `Cart$$ExternalSyntheticLambda0`.
fn is_numbered(method: &str) -> bool {
    let path = method.split('(').next().unwrap_or(method);
    path.split('$').skip(1).any(|part| part.contains(|c: char| c.is_ascii_digit()))
}

/// By what share the typical method has slowed. A change slows a few methods, and a busy machine all of them.
pub fn of_speed(recordings: [&Recording; 2]) -> Option<f64> {
    let [before, after] = recordings.map(|side| Some(&side.spans.get("")?.times.get("")?.heaviest));
    let (telling, after) = (before?.iter().filter(|&(_, &old)| old >= TELLING_NS), after?);
    let mut slowed: Vec<_> =
        telling.filter_map(|(name, &old)| Some(*after.get(name)? as f64 / old as f64 - 1.0)).collect();
    slowed.sort_by(f64::total_cmp);
    let typical = *slowed.get(slowed.len() / 2)?;
    (slowed.len() >= LEAST_TELLING_METHODS && typical.abs() > LIKE_SPEED).then_some(typical)
}

#[cfg(test)]
mod tests {
    #[test]
    fn made_up_names_are_known_by_their_numbers() {
        let names =
            ["a.Cart.lambda$load$0()", "a.Cart$$ExternalSyntheticLambda2.run()", "a.Sha256$Sum.add(a.B$1)"];
        assert_eq!(names.map(super::is_numbered), [true, true, false]);
    }
}
