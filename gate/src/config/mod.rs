//! `dexlathe.toml`. It is read as a tree that knows its places, so that any fault can show its line.

mod amount;
mod budget;
mod metric;
pub(crate) mod nearest;

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use dexlathe_report::printable;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub(crate) use self::amount::Amount;
pub(crate) use self::budget::{Budget, CALLS};
pub(crate) use self::metric::{Metric, Nature, Rows};
use crate::{Error, limits};

const STARTER: &str = include_str!("starter.toml");

/// A project's budgets, and its options for `instrument`. The default has none of either.
#[derive(Debug, Default)]
pub struct Config {
    path: PathBuf,
    source: String,
    pub(crate) budgets: Vec<Budget>,
    instrument: Vec<Setting>,
}

/// An entry of the table `[instrument]`. The command line knows which there may be.
#[derive(Debug)]
pub struct Setting {
    /// The option's name, with hyphens where the key has underscores.
    pub name: String,
    /// Where the key lies in the file.
    pub place: Range<usize>,
    /// What it is set to.
    pub value: SettingValue,
}

/// What an option is set to.
#[derive(Debug)]
pub enum SettingValue {
    /// `true` or `false`.
    Flag(bool),
    /// A text or number, or a list of them.
    Words(Vec<String>),
}

impl Config {
    /// What the file is called, unless the user names another.
    pub const FILE_NAME: &str = "dexlathe.toml";

    /// Writes a commented starting file. It never replaces one.
    pub fn write_starter(path: &Path) -> Result<(), Error> {
        if path.exists() {
            return Err(Error::unfit(path, "exists already, and is left as it is"));
        }
        let written = File::create_new(path).and_then(|mut file| file.write_all(STARTER.as_bytes()));
        Ok(written.map_err(dexlathe_files::Error::at(path))?)
    }

    /// Reads the file at `path`.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::parse(dexlathe_files::read_text(path, limits::CONFIG_BYTES)?, path)
    }

    /// Reads text that is already in memory. Errors name `path`, and the files in it lie beside that.
    pub fn parse(source: String, path: &Path) -> Result<Self, Error> {
        let config = Self { path: path.to_owned(), source, ..Self::default() };
        let (budgets, instrument) = config.contents()?;
        Ok(Self { budgets, instrument, ..config })
    }

    fn contents(&self) -> Result<(Vec<Budget>, Vec<Setting>), Error> {
        let root = DeTable::parse(&self.source).map_err(|error| {
            let place = error.span().unwrap_or_default();
            let is_escape =
                self.source[..place.start].trim_end_matches(char::is_alphanumeric).ends_with('\\');
            let help = is_escape.then(|| "write a path with `/`, or in single quotes".to_owned());
            self.fault_with_help(place, error.message(), help)
        })?;
        let root = root.get_ref();
        self.check_keys(root, &["budget", "instrument"])?;
        let budgets = root.get("budget").map_or_default(items).iter().map(|table| Budget::parse(self, table));
        let options = root.get("instrument").map(|table| self.table(table, "`instrument`")).transpose()?;
        let settings = options.into_iter().flatten().map(|(key, value)| {
            let value = match value.get_ref() {
                &DeValue::Boolean(is_set) => SettingValue::Flag(is_set),
                _ => SettingValue::Words(
                    items(value).iter().map(|item| self.text(item)).collect::<Result<_, _>>()?,
                ),
            };
            Ok(Setting { name: key.get_ref().replace('_', "-"), place: key.span(), value })
        });
        Ok((budgets.collect::<Result<_, _>>()?, settings.collect::<Result<_, Error>>()?))
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its options for `instrument`.
    pub fn instrument(&self) -> &[Setting] {
        &self.instrument
    }

    /// Where a file lies that it names. Either slash parts folders, so that one file serves every system.
    pub fn locate(&self, name: &str) -> PathBuf {
        self.path.with_file_name("").join(name.replace('\\', "/"))
    }

    /// The mapping among its options, which also names the classes of the app as shipped.
    pub fn mapping(&self) -> Option<PathBuf> {
        match &self.instrument.iter().find(|setting| setting.name == "mapping")?.value {
            SettingValue::Words(names) => Some(self.locate(names.first()?)),
            SettingValue::Flag(_) => None,
        }
    }

    /// An error that shows the line at `place`.
    pub fn fault(&self, place: Range<usize>, message: impl Display) -> Error {
        self.fault_with_help(place, message, None)
    }

    /// An error for a word at `place` that is not among those `known`. It shows the nearest of them.
    pub fn unknown<'a>(
        &self,
        place: Range<usize>,
        what: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Error {
        let help = nearest::word(word, known).map(|nearest| format!("the nearest is `{nearest}`"));
        self.fault_with_help(place, format_args!("there is no {what} `{word}`"), help)
    }

    pub(crate) fn fault_with_help(
        &self,
        place: Range<usize>,
        message: impl Display,
        help: Option<String>,
    ) -> Error {
        let (path, message) = (self.path.display().to_string(), message.to_string());
        let snippet =
            Snippet::source(&self.source).path(&path).annotation(AnnotationKind::Primary.span(place));
        let help = help.iter().map(|help| Level::HELP.message(printable(help)));
        let report =
            [Level::ERROR.no_name().primary_title(printable(&message)).element(snippet).elements(help)];
        Error::Unfit(Renderer::plain().render(&report))
    }

    fn line(&self, place: Range<usize>) -> usize {
        1 + self.source[..place.start].matches('\n').count()
    }

    fn table<'v, 't>(&self, value: &'v Spanned<DeValue<'t>>, what: &str) -> Result<&'v DeTable<'t>, Error> {
        value
            .get_ref()
            .as_table()
            .ok_or_else(|| self.fault(value.span(), format_args!("{what} must be a table")))
    }

    fn check_keys(&self, table: &DeTable, known: &[&str]) -> Result<(), Error> {
        match table.keys().filter(|key| !known.contains(&&**key.get_ref())).min_by_key(|key| key.span().start)
        {
            Some(key) => Err(self.unknown(key.span(), "key", key.get_ref(), known.iter().copied())),
            None => Ok(()),
        }
    }

    /// A string, or a number as it was typed.
    fn text(&self, value: &Spanned<DeValue>) -> Result<String, Error> {
        match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Integer(_) | DeValue::Float(_) => Ok(self.source[value.span()].to_owned()),
            _ => Err(self.fault(value.span(), "expected a number, or text in quotes")),
        }
    }
}

/// The items of a list. Anything else is a list of one.
fn items<'v, 't>(value: &'v Spanned<DeValue<'t>>) -> &'v [Spanned<DeValue<'t>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items)
}
