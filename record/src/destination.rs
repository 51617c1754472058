//! The folder of captures. It appears whole or not at all, and never mixes two recordings.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use dexlathe_capture::EXTENSION;
use dexlathe_files::Staging;

use crate::Result;
use crate::error::{At, refuse};

/// A place for captures that has been checked, so that no recording is made in vain.
pub struct Destination {
    folder: PathBuf,
}

/// A folder of captures that has been written.
#[derive(Debug, Default)]
pub struct Delivery {
    /// The folder, which is left as it was if there are no captures.
    pub folder: PathBuf,
    /// How many captures it holds.
    pub captures: usize,
    /// Their symbol file, if this computer has it.
    pub symbols: Option<PathBuf>,
    /// Where the folder's earlier contents went.
    pub earlier: Option<PathBuf>,
}

impl Destination {
    /// Accepts a folder that is new, is empty, or holds an earlier recording, which will be moved aside.
    pub fn new(folder: &Path) -> Result<Self> {
        let destination = Self { folder: folder.components().collect() };
        if folder.file_name().is_none() {
            refuse!("{}: captures need a folder of their own; name one with -o", folder.display());
        }
        destination.holds_recording()?;
        destination.scratch()?;
        Ok(destination)
    }

    fn holds_recording(&self) -> Result<bool> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            entries => entries.at(&self.folder)?,
        };
        let paths: Vec<_> =
            entries.map(|entry| Ok(entry?.path())).collect::<Result<_, _>>().at(&self.folder)?;
        let has_capture = paths.iter().any(|path| path.extension().is_some_and(|own| own == EXTENSION));
        if !paths.is_empty() && (!has_capture || paths.iter().any(|path| path.is_dir())) {
            refuse!(
                "{}: holds other things than a recording; name another folder with -o",
                self.folder.display()
            );
        }
        Ok(has_capture)
    }

    /// A temporary folder on the same disk.
    pub(crate) fn scratch(&self) -> Result<Staging> {
        let parent = self.folder.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
        Ok(Staging::inside(parent)?)
    }

    pub(crate) fn nothing(&self) -> Delivery {
        Delivery { folder: self.folder.clone(), ..Delivery::default() }
    }

    /// Moves `captures` into place from a [`scratch`](Self::scratch) folder, with a copy of `symbols` if that file exists.
    pub(crate) fn deliver(&self, captures: &[PathBuf], symbols: &Path) -> Result<Delivery> {
        const SYMBOLS: &str = "app.symbols";
        let mut delivery = Delivery { captures: captures.len(), ..self.nothing() };
        let scratch = self.scratch()?;
        let whole = scratch.path().join("whole");
        fs::create_dir(&whole).at(&whole)?;
        for capture in captures {
            fs::rename(capture, whole.join(capture.file_name().unwrap_or_default())).at(capture)?;
        }
        if symbols.exists() {
            fs::copy(symbols, whole.join(SYMBOLS)).at(symbols)?;
            delivery.symbols = Some(self.folder.join(SYMBOLS));
        }
        if self.holds_recording()? {
            let mut numbered = (1u32..).map(|number| self.folder.with_added_extension(number.to_string()));
            let aside = numbered.find(|path| !path.exists()).expect("some number is free");
            fs::rename(&self.folder, &aside).at(&self.folder)?;
            delivery.earlier = Some(aside);
        } else if self.folder.exists() {
            fs::remove_dir(&self.folder).at(&self.folder)?;
        }
        fs::rename(&whole, &self.folder).at(&self.folder)?;
        Ok(delivery)
    }
}
