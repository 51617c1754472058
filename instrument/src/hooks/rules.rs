//! The rule file. `docs/hooks.md` has its syntax.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use dexlathe_files::read_text;
use dexlathe_smali_lite::Diagnostic;
use dexlathe_symbols::Filter;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::{Error, limits};

/// The kinds of hook, by their keys in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// Before a method's code.
    Before,
    /// When it returns.
    AfterReturning,
    /// When an exception leaves it.
    AfterThrowing,
    /// In place of its code.
    Replace,
    /// In place of a call.
    Redirect,
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["before", "after_returning", "after_throwing", "replace", "redirect"][*self as usize])
    }
}

/// Something that a hook takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Word {
    This,
    /// All the arguments, in one array.
    Args,
    /// Each argument in turn.
    EachArg,
    Arg(usize),
    Result,
    Exception,
    Name,
    Caller,
}

const WORDS: [(&str, Word); 7] = [
    ("this", Word::This),
    ("args", Word::Args),
    ("args...", Word::EachArg),
    ("result", Word::Result),
    ("exception", Word::Exception),
    ("name", Word::Name),
    ("caller", Word::Caller),
];

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Arg(position) => write!(f, "arg{position}"),
            _ => f.write_str(WORDS.iter().find(|(_, word)| word == self).map_or("", |(text, _)| text)),
        }
    }
}

/// A hook as a rule names it: `before = "com.example.Hooks.enter(name, args)"`.
pub(super) struct Advice {
    pub when: When,
    /// With dots.
    pub class: String,
    pub name: String,
    pub words: Option<Vec<Word>>,
    pub span: Range<usize>,
}

impl Advice {
    pub fn parse(when: When, text: &str, span: Range<usize>) -> Result<Self, String> {
        let (path, list) = match text.trim().split_once('(') {
            None => (text.trim(), None),
            Some((path, rest)) => (path.trim(), Some(rest.strip_suffix(')').ok_or("its `)` is missing")?)),
        };
        let (class, name) = (path.rsplit_once('.').filter(|_| !path.contains([' ', ';', '/'])))
            .ok_or("a hook is a class and a method, like `com.example.Hooks.enter(name, args)`")?;
        let word = |text: &str| {
            let named = WORDS.iter().find(|(known, _)| *known == text).map(|&(_, word)| word);
            match named.or_else(|| text.strip_prefix("arg")?.parse().ok().map(Word::Arg)) {
                Some(Word::Result) if when != When::AfterReturning => {
                    Err("only `after_returning` has a `result`".into())
                }
                Some(Word::Exception) if when != When::AfterThrowing => {
                    Err("only `after_throwing` has an `exception`".into())
                }
                Some(Word::Caller) if when != When::Redirect => Err("only `redirect` has a `caller`".into()),
                Some(word) => Ok(word),
                None => Err(format!(
                    "a hook cannot take `{text}`; it can take this, args, args..., arg0, arg1 and so on, result, \
                     exception, name and caller"
                )),
            }
        };
        let words = list.map(|list| list.trim().split_terminator(',').map(|one| word(one.trim())).collect());
        Ok(Self { when, class: class.into(), name: name.into(), words: words.transpose()?, span })
    }
}

/// Which methods get which hooks.
#[derive(Default)]
pub(super) struct Rule {
    pub methods: Filter,
    pub not_excluded: Filter,
    /// These two select a class as that of a method named [`ANY_METHOD`].
    pub annotation: Option<Filter>,
    pub supertype: Option<Filter>,
    /// For a redirect, the methods whose calls it takes over. The other filters then select the callers.
    pub calls: Option<Filter>,
    pub advice: Vec<Advice>,
    /// The place of its first selector. The rule behind `--log` has none.
    pub span: Option<Range<usize>>,
}

/// A name that no method has. As a pattern's method, it keeps the pattern to the class itself.
pub(super) const ANY_METHOD: &str = "<any>";

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Strings {
    fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    code: Spanned<Strings>,
    hook: Vec<Spanned<StoredRule>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRule {
    methods: Option<Spanned<Strings>>,
    exclude: Option<Spanned<Strings>>,
    annotation: Option<Spanned<Strings>>,
    supertype: Option<Spanned<Strings>>,
    calls: Option<Spanned<Strings>>,
    before: Option<Spanned<String>>,
    after_returning: Option<Spanned<String>>,
    after_throwing: Option<Spanned<String>>,
    replace: Option<Spanned<String>>,
    redirect: Option<Spanned<String>>,
}

/// The text of a rule file, to show places in.
#[derive(Default)]
pub(super) struct RuleFile {
    pub path: PathBuf,
    text: String,
}

impl RuleFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self { path: path.to_owned(), text: read_text(path, limits::RULE_FILE_BYTES)? })
    }

    /// The files of the hooks' code, and the rules.
    pub fn parse(&self) -> Result<(Vec<PathBuf>, Vec<Rule>), Error> {
        let stored: Stored = toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message(), None))?;
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let code = self.listed(&stored.code)?.iter().map(|name| folder.join(name)).collect();
        Ok((code, stored.hook.iter().map(|rule| self.rule(rule)).collect::<Result<_, _>>()?))
    }

    pub fn diagnose(&self, span: Range<usize>, message: impl ToString, hint: Option<String>) -> Diagnostic {
        Diagnostic::new(self.path.display().to_string(), &self.text, span, message.to_string(), hint)
    }

    pub fn error(&self, span: Range<usize>, message: impl ToString, hint: Option<String>) -> Error {
        Error::pass(self.diagnose(span, message, hint).to_string())
    }

    fn listed<'s>(&self, strings: &'s Spanned<Strings>) -> Result<&'s [String], Error> {
        Some(strings.get_ref().all())
            .filter(|all| !all.is_empty())
            .ok_or_else(|| self.error(strings.span(), "this list is empty", None))
    }

    /// The patterns of a key, each of which is known to be sound.
    fn patterns(
        &self,
        key: &Option<Spanned<Strings>>,
        form: fn(&str) -> String,
    ) -> Result<Vec<String>, Error> {
        let Some(key) = key else { return Ok(Vec::new()) };
        let patterns: Vec<String> = self.listed(key)?.iter().map(|pattern| form(pattern.trim())).collect();
        Filter::new(&patterns, [""; 0]).map_err(|error| self.error(key.span(), error, None))?;
        Ok(patterns)
    }

    fn rule(&self, spanned: &Spanned<StoredRule>) -> Result<Rule, Error> {
        let (stored, refuse) = (spanned.get_ref(), |message| Err(self.error(spanned.span(), message, None)));
        let hooks = [
            (When::Before, &stored.before),
            (When::AfterReturning, &stored.after_returning),
            (When::AfterThrowing, &stored.after_throwing),
            (When::Replace, &stored.replace),
            (When::Redirect, &stored.redirect),
        ];
        let advice =
            hooks.into_iter().filter_map(|(when, hook)| Some((when, hook.as_ref()?))).map(|(when, hook)| {
                Advice::parse(when, hook.get_ref(), hook.span())
                    .map_err(|cause| self.error(hook.span(), cause, None))
            });
        let advice: Vec<Advice> = advice.collect::<Result<_, _>>()?;
        let selector = [&stored.calls, &stored.methods, &stored.annotation, &stored.supertype]
            .into_iter()
            .flatten()
            .next();
        if advice.is_empty() {
            return refuse(
                "a rule needs `before`, `after_returning`, `after_throwing`, `replace` or `redirect`",
            );
        } else if stored.calls.is_some() != stored.redirect.is_some() {
            return refuse("`calls` and `redirect` go together");
        } else if stored.redirect.is_some() && advice.len() > 1 {
            return refuse("a redirect needs a rule of its own");
        } else if selector.is_none() {
            return refuse(
                "a rule needs `methods`, `annotation` or `supertype`; `methods = \"**\"` selects all",
            );
        }

        let filter = |key: &Option<_>, form| -> Result<_, Error> {
            Ok(key.is_some().then_some(Filter::new(self.patterns(key, form)?, [""; 0])?))
        };
        let class = |name: &str| format!("{}.{ANY_METHOD}()", name.trim_start_matches('@'));
        let call = |pattern: &str| match pattern.strip_prefix("new ").map(str::trim) {
            Some(new) => {
                let (class, parameters) = new.split_once('(').unwrap_or((new, "..)"));
                format!("{}.<init>({parameters}", class.trim())
            }
            None => pattern.to_owned(),
        };
        Ok(Rule {
            methods: Filter::new(self.patterns(&stored.methods, str::to_owned)?, [""; 0])?,
            not_excluded: Filter::new([""; 0], self.patterns(&stored.exclude, str::to_owned)?)?,
            annotation: filter(&stored.annotation, class)?,
            supertype: filter(&stored.supertype, class)?,
            calls: filter(&stored.calls, call)?,
            advice,
            span: selector.map(Spanned::span),
        })
    }
}
