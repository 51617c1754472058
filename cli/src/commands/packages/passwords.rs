//! Passwords from the sources that apksigner takes. No message here shows one.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, bail};

/// The file that a source names.
pub fn file_of(source: &str) -> Option<&Path> {
    source.strip_prefix("file:").map(Path::new)
}

/// Reads passwords in turn. As in apksigner, a file that is named twice gives its next line.
#[derive(Default)]
pub struct Passwords {
    files_read: Vec<PathBuf>,
}

impl Passwords {
    /// The password for `option`, from `source` or else from standard input.
    pub fn read(&mut self, option: &str, source: Option<&str>) -> dexlathe_apk::Result<String> {
        self.read_from(option, source.unwrap_or("stdin"))
            .map_err(|cause| dexlathe_apk::Error::new(format_args!("{option}: {cause:#}")))
    }

    fn read_from(&mut self, option: &str, source: &str) -> anyhow::Result<String> {
        if let Some(path) = file_of(source) {
            let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
            let line = self.files_read.iter().filter(|read| *read == path).count();
            self.files_read.push(path.to_owned());
            let password = text.trim_start_matches('\u{feff}').lines().nth(line);
            return Ok(password
                .with_context(|| format!("{} has no line {}", path.display(), line + 1))?
                .to_owned());
        }
        match source.split_once(':') {
            Some(("pass", password)) => Ok(password.to_owned()),
            // The error is left out, because it may show the value.
            Some(("env", name)) => {
                env::var(name).ok().with_context(|| format!("the variable {name} is not set"))
            }
            None if source == "stdin" && io::stdin().is_terminal() => {
                Ok(rpassword::prompt_password(format!("Password for {option}: "))?)
            }
            None if source == "stdin" => Ok(io::stdin().lines().next().context(
                "a password is needed, and standard input has none: give pass:TEXT, env:NAME or file:PATH",
            )??),
            _ => bail!("expected pass:TEXT, env:NAME, file:PATH or stdin"),
        }
    }
}
