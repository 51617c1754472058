//! `dexlathe.toml` on the command line.
//!
//! Each key of its table `[instrument]` is put among the arguments as the option of that name, unless that was
//! typed. So an option is stated once, for clap, and can be set in either place.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, CommandFactory, ValueHint};
use dexlathe_gate::{Config, Setting, SettingValue};

use super::Command;
use super::instrument::{self, ProbeArgs};
use super::packages::SigningArgs;

/// Where a command that instruments gets more options.
#[derive(clap::Args)]
pub struct ConfigArgs {
    /// Take options that are not given here from this file's [instrument] [default: dexlathe.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take no options from dexlathe.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ConfigArgs {
    /// The file, which need not exist.
    pub fn path(&self) -> &Path {
        self.config.as_deref().unwrap_or(Path::new(Config::FILE_NAME))
    }
}

/// Reads the file that was named, or else the one in the working folder if it is there.
pub fn find(named: Option<&Path>) -> anyhow::Result<Option<Config>> {
    let Some(path) = named.or(Some(Path::new(Config::FILE_NAME)).filter(|path| path.exists())) else {
        return Ok(None);
    };
    let config = Config::open(path)?;
    config.instrument().iter().try_for_each(|setting| words(&config, setting).map(drop))?;
    Ok(Some(config))
}

/// The process's arguments, with those that the file adds.
pub fn arguments() -> anyhow::Result<Vec<OsString>> {
    let mut arguments: Vec<_> = env::args_os().collect();
    let Some((command, typed)) = typed().filter(|(_, typed)| !is_typed(typed, "no_config")) else {
        return Ok(arguments);
    };
    let Some(config) = find(typed.get_one::<PathBuf>("config").map(PathBuf::as_path))? else {
        return Ok(arguments);
    };
    // `record` has an output and other options of its own, which only share their names.
    let options = if command == "record" {
        options::<ProbeArgs>().chain(options::<SigningArgs>()).collect()
    } else {
        settable()
    };
    let is_wanted = |setting: &&Setting| {
        options.iter().any(|option| {
            option.get_long() == Some(&setting.name) && !is_typed(&typed, option.get_id().as_str())
        })
    };
    let mut names = Vec::new();
    for setting in config.instrument().iter().filter(is_wanted) {
        arguments.splice(2..2, words(&config, setting)?);
        names.push(setting.name.as_str());
    }
    if !names.is_empty() {
        eprintln!("note: {} sets {}", config.path().display(), names.join(", "));
    }
    Ok(arguments)
}

/// Whether probes were chosen on the command line, and not only in the file.
pub fn has_typed_probes() -> bool {
    typed().is_some_and(|(_, typed)| {
        options::<ProbeArgs>().any(|option| is_typed(&typed, option.get_id().as_str()))
    })
}

/// The subcommand and what was typed after it, if it instruments. That need not be complete without the file.
fn typed() -> Option<(String, ArgMatches)> {
    env::args_os().nth(1).filter(|command| command == "instrument" || command == "record")?;
    Command::command().ignore_errors(true).try_get_matches().ok()?.remove_subcommand()
}

fn is_typed(typed: &ArgMatches, id: &str) -> bool {
    typed.value_source(id) == Some(ValueSource::CommandLine)
}

fn options<A: Args>() -> impl Iterator<Item = Arg> {
    A::augment_args(clap::Command::new("")).get_arguments().cloned().collect::<Vec<_>>().into_iter()
}

fn settable() -> Vec<Arg> {
    options::<instrument::Args>().filter(|option| options::<ConfigArgs>().all(|own| own != *option)).collect()
}

/// A setting as it would be typed.
fn words(config: &Config, setting: &Setting) -> anyhow::Result<Vec<OsString>> {
    let (options, Setting { name, place, value }) = (settable(), setting);
    let Some(option) = options.iter().find(|option| option.get_long() == Some(name)) else {
        return Err(config
            .unknown(place.clone(), "option", name, options.iter().filter_map(Arg::get_long))
            .into());
    };
    let with = |value: OsString| [format!("--{name}=").into(), value].into_iter().collect();
    let is_path = option.get_value_hint() == ValueHint::AnyPath;
    let takes_truth = option.get_action().takes_values()
        && option.get_possible_values().iter().any(|value| value.matches("true", false));
    let words: Vec<OsString> = match value {
        SettingValue::Flag(is_set) if takes_truth => vec![with(is_set.to_string().into())],
        SettingValue::Flag(is_set) => Vec::from_iter(is_set.then(|| format!("--{name}").into())),
        SettingValue::Words(words) => words
            .iter()
            .map(|word| with(if is_path { config.locate(word).into() } else { word.into() }))
            .collect(),
    };
    // Only its value is checked here. What it needs or excludes may yet be typed.
    let checked = instrument::Args::augment_args(clap::Command::new("").no_binary_name(true))
        .try_get_matches_from(&words);
    match checked {
        Err(error) if error.kind() != ErrorKind::MissingRequiredArgument => {
            let message = error.to_string();
            Err(config
                .fault(
                    place.clone(),
                    message.lines().next().unwrap_or_default().trim_start_matches("error: "),
                )
                .into())
        }
        _ => Ok(words),
    }
}
