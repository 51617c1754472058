//! What was probably meant.

use std::collections::BTreeSet;

use crate::limits;

/// The word that `typed` is closest to.
pub fn word<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |text: &str| text.chars().take(limits::SUGGESTED_CHARS).collect::<String>().to_lowercase();
    let typed = plain(typed);
    let scored = known.into_iter().map(|word| {
        let own = plain(word);
        // Someone who leaves out a part, as in `download`, is nearer than the count of letters says.
        (!own.contains(&typed), strsim::osa_distance(&typed, &own), word)
    });
    scored.min().map(|(.., word)| word)
}

/// `pattern`, with its longest plain part replaced by the closest run of as many segments in any of `names`.
pub fn pattern<'a>(pattern: &str, separator: char, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let path = pattern.split('(').next()?;
    let stem = path
        .split(['*', '?'])
        .map(|part| part.trim_matches([separator, ' ']))
        .max_by_key(|part| part.len())?;
    let segments = stem.split(separator).count();
    let mut runs = BTreeSet::new();
    for name in names.filter_map(|name| name.split('(').next()) {
        let cuts = name.match_indices(separator).map(|(at, _)| at + 1);
        let starts: Vec<_> = [0].into_iter().chain(cuts).chain([name.len() + 1]).collect();
        let length = segments.min(starts.len() - 1);
        runs.extend(starts.windows(length + 1).map(|run| &name[run[0]..run[length] - 1]));
    }
    let nearest = word(stem, runs.into_iter().filter(|run| !run.is_empty()))?;
    // If the plain part is right, the fault is in the rest.
    Some(if nearest == stem { stem.to_owned() } else { pattern.replacen(stem, nearest, 1) })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_keeps_its_wildcards() {
        let names = ["com.example.feed.Feed.load(int)", "org.json.Parser.next()"];
        let nearest = |typed| super::pattern(typed, '.', names.into_iter()).unwrap();
        assert_eq!(nearest("com.exmaple.**"), "com.example.**");
        assert_eq!(nearest("Feed.lod"), "Feed.load");
        assert_eq!(nearest("Feed.load(long)"), "Feed.load");
    }
}
