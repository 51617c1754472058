//! One `[[budget]]`.

use dexlathe_symbols::{Filter, MethodName};
use toml::Spanned;
use toml::de::DeValue;

use super::{Amount, Config, Metric, Nature, Rows};
use crate::Error;

/// Joins a caller and a callee in the name of a row.
pub const CALLS: &str = " calls ";

const KEYS: [&str; 6] = ["metric", "pattern", "span", "max", "max_increase", "tolerance"];

/// A limit on one figure.
#[derive(Debug)]
pub struct Budget {
    pub metric: Metric,
    /// Where its metric is named, from 1.
    pub line: usize,
    /// It covers what any of these matches, or everything if there are none.
    pub patterns: Vec<Spanned<Pattern>>,
    pub span: Option<Spanned<String>>,
    pub max: Option<f64>,
    pub max_increase: Option<Amount>,
    /// Growth up to this never fails.
    pub tolerance: Amount,
}

/// A glob over the names of files, or of classes and methods.
#[derive(Debug)]
pub struct Pattern {
    pub text: String,
    matcher: Matcher,
}

#[derive(Debug)]
enum Matcher {
    /// It may start in any folder, and a folder stands for all that is in it.
    Files([glob::Pattern; 2]),
    Classes(Filter),
    Methods(Filter),
}

impl Pattern {
    fn new(text: &str, rows: Rows) -> Result<Self, String> {
        let filter = || Filter::new([text], [""; 0]).map_err(|error| error.to_string());
        // The library takes `**` only as a whole segment.
        let segments =
            text.trim().split(['/', '\\']).filter(|segment| !segment.is_empty()).map(|segment| match segment
                .strip_prefix("**")
            {
                Some("") => segment.to_owned(),
                Some(rest) => format!("**/*{rest}"),
                None => segment.replace("**", "*"),
            });
        let path = segments.collect::<Vec<_>>().join("/");
        let glob = |end| glob::Pattern::new(&format!("**/{path}{end}")).map_err(|error| error.msg.to_owned());
        let matcher = match rows {
            Rows::Files => Matcher::Files([glob("")?, glob("/**")?]),
            Rows::Classes => Matcher::Classes(filter()?),
            Rows::Methods => Matcher::Methods(filter()?),
        };
        Ok(Self { text: text.to_owned(), matcher })
    }

    /// Whether it matches a row: for an allocation its method, and for a call either end.
    pub fn matches(&self, name: &str) -> bool {
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        match &self.matcher {
            Matcher::Files(globs) => globs.iter().any(|glob| glob.matches_with(name, options)),
            Matcher::Classes(filter) => filter.selects(MethodName { class: name, ..MethodName::default() }),
            Matcher::Methods(filter) => {
                let mut methods = name.split(CALLS).filter_map(|method| method.split(')').next());
                methods.any(|method| filter.selects(MethodName::parse(method)))
            }
        }
    }
}

impl Budget {
    pub(super) fn parse(config: &Config, table: &Spanned<DeValue>) -> Result<Self, Error> {
        let fields = config.table(table, "a budget")?;
        config.check_keys(fields, &KEYS)?;
        let named = fields
            .get("metric")
            .ok_or_else(|| config.fault(table.span(), "this budget names no `metric`"))?;
        let name = config.text(named)?;
        let known = || Metric::ALL.iter().copied();
        let metric = known().find(|metric| metric.name() == name);
        let metric =
            metric.ok_or_else(|| config.unknown(named.span(), "metric", &name, known().map(Metric::name)))?;
        let unfit =
            |value: &Spanned<DeValue>, key| config.fault(value.span(), format!("`{name}` takes no {key}"));

        let pattern = |value: &Spanned<DeValue>| {
            let rows = metric.rows().ok_or_else(|| unfit(value, "pattern"))?;
            let pattern = Pattern::new(&config.text(value)?, rows)
                .map_err(|cause| config.fault(value.span(), cause))?;
            Ok::<_, Error>(Spanned::new(value.span(), pattern))
        };
        let span = |value: &Spanned<DeValue>| match config.text(value)? {
            _ if !metric.takes_span() => Err(unfit(value, "span")),
            text if text.is_empty() => Err(config.fault(value.span(), "a span needs a name")),
            text => Ok(Spanned::new(value.span(), text)),
        };
        let amount = |key| {
            let parse = |value: &Spanned<DeValue>| match Amount::parse(&config.text(value)?, metric.unit()) {
                Ok(Amount::Percent(_)) if key == "max" => Err(config.fault(
                    value.span(),
                    "`max` is a ceiling; for a share of the baseline, use `max_increase`",
                )),
                parsed => parsed.map_err(|cause| config.fault(value.span(), cause)),
            };
            fields.get(key).map(parse).transpose()
        };
        let budget =
            Self {
                metric,
                line: config.line(named.span()),
                patterns: fields
                    .get("pattern")
                    .map_or_default(super::items)
                    .iter()
                    .map(pattern)
                    .collect::<Result<_, _>>()?,
                span: fields.get("span").map(span).transpose()?,
                max: amount("max")?.map(|max| max.of(0.0)),
                max_increase: amount("max_increase")?,
                tolerance: amount("tolerance")?
                    .unwrap_or(Amount::Percent(if metric.nature() == Nature::Count { 0.1 } else { 0.0 })),
            };
        if budget.max.is_none() && budget.max_increase.is_none() {
            return Err(config.fault(table.span(), "this budget needs `max`, `max_increase` or both"));
        }
        Ok(budget)
    }

    /// Whether it covers a row.
    pub fn covers(&self, name: &str) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.get_ref().matches(name))
    }

    /// Its patterns, as one text.
    pub fn pattern_text(&self) -> String {
        self.patterns.iter().map(|pattern| pattern.get_ref().text.trim()).collect::<Vec<_>>().join(" or ")
    }

    /// Its span, or nothing for the whole run.
    pub fn span_name(&self) -> &str {
        self.span.as_ref().map_or("", |span| span.get_ref())
    }

    /// As in `calls of com.example.** in startup`.
    pub fn name(&self) -> String {
        let part = |word, text: &str| if text.is_empty() { String::new() } else { format!(" {word} {text}") };
        format!("{}{}{}", self.metric.name(), part("of", &self.pattern_text()), part("in", self.span_name()))
    }
}
