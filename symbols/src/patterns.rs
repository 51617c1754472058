//! Globs over real names. `docs/names.md` has the rules.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::{Error, MethodName, limits};

/// Include and exclude patterns. The default selects every method.
#[derive(Debug, Default)]
pub struct Filter {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
}

impl Filter {
    /// Selects what any of `include` matches, or everything if there are none, less what `exclude` matches.
    pub fn new(
        include: impl IntoIterator<Item: AsRef<str>>,
        exclude: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, Error> {
        Ok(Self {
            include: include.into_iter().map(|text| Pattern::new(text.as_ref())).collect::<Result<_, _>>()?,
            exclude: exclude.into_iter().map(|text| Pattern::new(text.as_ref())).collect::<Result<_, _>>()?,
        })
    }

    /// Whether it has no patterns.
    pub fn is_empty(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    /// Whether `method` is selected.
    pub fn selects(&self, method: MethodName) -> bool {
        (self.include.is_empty() | any_matches(&self.include, method)) & !self.excludes(method)
    }

    /// Whether a pattern to exclude matches the method.
    pub fn excludes(&self, method: MethodName) -> bool {
        any_matches(&self.exclude, method)
    }

    /// The patterns, as they were typed, that have matched no method given to [`selects`](Self::selects).
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        let patterns = self.include.iter().chain(&self.exclude);
        patterns.filter(|pattern| !pattern.matched.load(Relaxed)).map(|pattern| pattern.text.as_str())
    }
}

/// Every pattern is tried, so that [`Filter::unmatched`] does not depend on their order.
fn any_matches(patterns: &[Pattern], method: MethodName) -> bool {
    patterns.iter().filter(|pattern| pattern.try_on(method)).count() > 0
}

#[derive(Debug)]
struct Pattern {
    text: String,
    /// Globs of which one must match a class, for all its methods to match.
    classes: Vec<String>,
    /// The pattern read as a class and a method name.
    method: Option<(String, String)>,
    /// A glob for each parameter, unless any will do.
    parameters: Option<Vec<String>>,
    matched: AtomicBool,
}

impl Pattern {
    fn new(text: &str) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::Pattern { pattern: text.to_owned(), cause: cause.to_owned() });
        if text.len() > limits::PATTERN_BYTES {
            return refuse(&format!("is over {} bytes long", limits::PATTERN_BYTES));
        }
        let (path, list) = match text.trim().split_once('(') {
            None => (text.trim(), None),
            Some((path, rest)) => match rest.strip_suffix(')') {
                Some(list) if !list.contains(['(', ')']) => (path.trim_end(), Some(list.trim())),
                _ => return refuse("must end with the `)` of its parameters"),
            },
        };
        if path.is_empty() {
            return refuse("names nothing; try one like `com.example.**`");
        }
        if path.contains([',', ' ', ';', ')']) {
            return refuse(
                "must be one Java name, like `com.example.Cache.get(int)`; repeat the option for more",
            );
        }
        let path = path.replace("::", ".").replace(['/', '#'], ".");
        let path = path.trim_end_matches('.');

        let mut classes = Vec::new();
        if list.is_none() {
            let glob = in_any_package(path);
            let stem = glob.strip_suffix(".**").unwrap_or(&glob);
            classes.push(format!("{stem}$**"));
            if !path.contains(['*', '?']) {
                classes.push(format!("{path}.**"));
            }
            classes.push(glob);
        }
        let method = match path.rsplit_once('.') {
            Some((class, name)) => Some((in_any_package(class), name.to_owned())),
            None => list.map(|_| ("**".to_owned(), path.to_owned())),
        };
        let parameters = list.filter(|list| !matches!(*list, ".." | "..." | "**")).map(|list| {
            list.split_terminator(',').map(|one| in_any_package(&one.trim().replace("...", "[]"))).collect()
        });
        Ok(Self { text: text.to_owned(), classes, method, parameters, matched: AtomicBool::new(false) })
    }

    fn try_on(&self, method: MethodName) -> bool {
        let names_method =
            |(class, name): &(String, String)| glob(name, method.name) && glob(class, method.class);
        let takes_parameters = |globs: &Vec<String>| {
            let mut own = method.parameters.split_terminator(',');
            globs.iter().all(|one| own.next().is_some_and(|own| glob(one, own))) && own.next().is_none()
        };
        let matches = self.classes.iter().any(|class| glob(class, method.class))
            || self.method.as_ref().is_some_and(names_method)
                && self.parameters.as_ref().is_none_or(takes_parameters);
        if matches && !self.matched.load(Relaxed) {
            self.matched.store(true, Relaxed);
        }
        matches
    }
}

/// A glob that starts with `*` or a capital letter names no package, so any will do.
fn in_any_package(glob: &str) -> String {
    match glob.chars().next() {
        Some('*') => format!("**{}", glob.trim_start_matches('*')),
        Some(first) if first.is_uppercase() => format!("**.{glob}"),
        _ => glob.to_owned(),
    }
}

fn glob(pattern: &str, text: &str) -> bool {
    attempt(pattern, text) == Outcome::Match
}

/// A failure also says which earlier wildcards could still help, which keeps matching from being exponential.
#[derive(PartialEq)]
enum Outcome {
    Match,
    Mismatch,
    OnlyDoubleStarHelps,
    NothingHelps,
}

fn attempt(pattern: &str, text: &str) -> Outcome {
    let (mut wanted, mut given) = (pattern.chars(), text.chars());
    loop {
        let Some(want) = wanted.next() else {
            return if given.as_str().is_empty() { Outcome::Match } else { Outcome::Mismatch };
        };
        if want == '*' {
            return attempt_after_star(wanted.as_str(), given.as_str());
        }
        let fits = given.next().is_some_and(|give| match (want, give) {
            ('?', _) => give != '.',
            // Source code writes a nested class as `Cache.Entry`.
            ('.', '$') => wanted.as_str().starts_with(char::is_uppercase),
            _ => want == give,
        });
        if !fits {
            return Outcome::Mismatch;
        }
    }
}

fn attempt_after_star(pattern: &str, text: &str) -> Outcome {
    let rest = pattern.trim_start_matches('*');
    let crosses_dots = rest.len() < pattern.len();
    if crosses_dots && (rest.is_empty() || rest.strip_prefix('.').is_some_and(|rest| glob(rest, text))) {
        return Outcome::Match;
    }
    let mut given = text.chars();
    loop {
        match attempt(rest, given.as_str()) {
            Outcome::Mismatch => {}
            Outcome::OnlyDoubleStarHelps if crosses_dots => {}
            settled => return settled,
        }
        match given.next() {
            None => return Outcome::NothingHelps,
            Some('.') if !crosses_dots => return Outcome::OnlyDoubleStarHelps,
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: [&str; 0] = [];
    const METHODS: [&str; 8] = [
        "com.example.Foo.bar(int)",
        "com.example.Foo.bar(java.lang.String,byte[])",
        "com.example.Foo.<init>()",
        "com.example.Foo$Inner.onCreate()",
        "com.example.FooBar.startActivity()",
        "com.example.ui.MainActivity.onCreate(android.os.Bundle)",
        "com.examples.Other.bar()",
        "Main.main(java.lang.String[])",
    ];

    fn selected(filter: &Filter) -> String {
        let numbers = (0..METHODS.len()).filter(|&n| filter.selects(MethodName::parse(METHODS[n])));
        numbers.map(|n| n.to_string()).collect()
    }

    #[test]
    fn patterns_select_what_they_name() {
        for (pattern, expected) in [
            ("**", "01234567"),
            ("*", "01234567"),
            ("com.example.**", "012345"),
            ("com.example", "012345"),
            ("com/example/", "012345"),
            ("com.example.*", "01234"),
            ("com.example.Foo", "0123"),
            ("com.example.Foo.**", "0123"),
            ("com.example.Foo.*", "012"),
            ("com.example.Foo*", "01234"),
            ("com.example.Fo?", "0123"),
            ("com.example.Foo$Inner", "3"),
            ("com.example.Foo.Inner.onCreate", "3"),
            ("com.example.Foo.bar", "01"),
            ("com.example.Foo#bar", "01"),
            ("com.example.Foo.bar(int)", "0"),
            ("com.example.Foo.bar(*)", "0"),
            ("com.example.Foo.bar(..)", "01"),
            ("com.example.Foo.bar()", ""),
            ("com.example.Foo.bar(java.lang.String,byte[])", "1"),
            (" Foo.bar(String, byte[]) ", "1"),
            ("com.example.Foo.<init>", "2"),
            ("*.onCreate", "35"),
            ("onCreate()", "3"),
            ("*Activity", "5"),
            ("MainActivity", "5"),
            ("com.**.bar", "016"),
            ("com.example.**.Foo", "0123"),
            ("com.*.ui.**", "5"),
            ("Main.main(String...)", "7"),
            ("example.**", ""),
        ] {
            assert_eq!(selected(&Filter::new([pattern], NONE).unwrap()), expected, "{pattern}");
        }
    }

    #[test]
    fn exclusion_wins_and_idle_patterns_are_known() {
        let filter = Filter::new(["com.**", "com.example.Foo", "org.**"], ["*.bar", "Main", "Nope"]).unwrap();
        assert_eq!(selected(&filter), "2345");
        assert_eq!(filter.unmatched().collect::<Vec<_>>(), ["org.**", "Nope"]);
    }

    #[test]
    fn malformed_patterns_are_refused() {
        for pattern in ["", "a.b(", "a.b(int)V", "a.**,b.**", "La/b;"] {
            assert!(Filter::new([pattern], NONE).is_err(), "{pattern}");
        }
    }
}
