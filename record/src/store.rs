//! What this computer keeps between commands, under the user's data folder.
//!
//! | path | holds |
//! |---|---|
//! | `symbols/BUILD.symbols` | the names of each build that was recorded |
//! | `phones/PHONE/journal.json` | a [`Journal`] |
//! | `phones/PHONE/PACKAGE/originals.json` | an [`Originals`], which names a folder of APKs beside it |
//!
//! Each JSON file has a `version`. New fields are optional, so it changes only if old ones change their meaning.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use dexlathe_files::Input;
use dexlathe_symbols::Symbols;
use etcetera::BaseStrategy;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Result;
use crate::apks::Apks;
use crate::error::{At, refuse};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

/// What we have done on one phone.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Journal {
    /// The package that commands act on when none is named.
    pub last_package: Option<String>,
    pub apps: BTreeMap<String, AppJournal>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AppJournal {
    /// The process that holds the provider, if known.
    pub main_process: Option<String>,
    /// The Android user that it was last recorded for, if one was named.
    pub user: Option<u32>,
    /// The fingerprint of a copy with no probes that we signed and installed. It is no original.
    pub resigned: Option<String>,
    /// The fingerprint of the build that was last recorded, and its symbol file.
    pub symbols: Option<(String, PathBuf)>,
    /// The captures on the phone that a finished recording has delivered.
    pub recorded: BTreeSet<String>,
    /// When the app ran only because we had started it for a chore, in nanoseconds on the phone's clock.
    pub chores: Vec<(u64, u64)>,
}

/// An app as it was before we replaced it.
#[derive(Serialize, Deserialize)]
struct Originals {
    /// The name of the folder with its APKs.
    folder: String,
    /// The SHA-256 of each, by name.
    apks: BTreeMap<String, String>,
}

/// The store, as one phone sees it.
pub struct Store {
    root: PathBuf,
    phone: PathBuf,
}

impl Store {
    pub fn open(phone: &str) -> Result<Self> {
        let Ok(folders) = etcetera::choose_base_strategy() else {
            refuse!("there is no home folder to keep the original APKs in: set HOME")
        };
        let root = folders.data_dir().join("dexlathe");
        let phone =
            root.join("phones").join(phone.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"));
        Ok(Self { root, phone })
    }

    pub fn journal(&self) -> Result<Journal> {
        Ok(read(&self.phone.join("journal.json"))?.unwrap_or_default())
    }

    pub fn app_journal(&self, package: &str) -> Result<AppJournal> {
        Ok(self.journal()?.apps.remove(package).unwrap_or_default())
    }

    pub fn update(&self, change: impl FnOnce(&mut Journal)) -> Result<()> {
        let mut journal = self.journal()?;
        change(&mut journal);
        write(&self.phone.join("journal.json"), journal)
    }

    pub fn update_app(&self, package: &str, change: impl FnOnce(&mut AppJournal)) -> Result<()> {
        self.update(|journal| change(journal.apps.entry(package.to_owned()).or_default()))
    }

    /// Keeps a copy of a symbol file, and gives its path.
    pub fn keep_symbols(&self, file: &Path) -> Result<PathBuf> {
        let copy = self.symbols(Symbols::open(file)?.build_id());
        create(&copy, &Input::open(file)?)?;
        Ok(copy)
    }

    /// Where the names of a build are, if they were kept.
    pub fn symbols(&self, build: [u8; 16]) -> PathBuf {
        self.root.join(format!("symbols/{}.symbols", hex::encode(build)))
    }

    /// Saves an app for `restore`, and gives the folder. The one saved before stays until this one is whole.
    pub fn save_originals(&self, app: &Apks) -> Result<PathBuf> {
        let index = self.originals_index(app.package());
        let name = format!("apks-{:.16}", app.fingerprint());
        let (folder, earlier) = (index.with_file_name(&name), read::<Originals>(&index)?);
        let mut apks = BTreeMap::new();
        for (number, part) in app.app.parts().iter().enumerate() {
            let name = format!("{number}.apk");
            create(&folder.join(&name), part.package_bytes())?;
            apks.insert(name, digest(part.package_bytes()));
        }
        write(&index, Originals { folder: name.clone(), apks })?;
        if let Some(earlier) = earlier.filter(|earlier| earlier.folder != name) {
            earlier.remove(&index);
        }
        Ok(folder)
    }

    /// The saved APKs of a package, each checked against its hash.
    pub fn originals(&self, package: &str) -> Result<Option<Vec<PathBuf>>> {
        let index = self.originals_index(package);
        let Some(saved) = read::<Originals>(&index)? else { return Ok(None) };
        let check = |(name, hash): (&String, &String)| {
            let path = index.with_file_name(&saved.folder).join(name);
            if digest(&Input::open(&path)?) != *hash {
                refuse!(
                    "{}: has changed since it was saved; install {package} from its store",
                    path.display()
                );
            }
            Ok(path)
        };
        saved.apks.iter().map(check).collect::<Result<_>>().map(Some)
    }

    fn originals_index(&self, package: &str) -> PathBuf {
        self.phone.join(package).join("originals.json")
    }
}

impl Originals {
    /// Frees the space of APKs that later ones have replaced. A failure costs only that space.
    fn remove(&self, index: &Path) {
        let folder = index.with_file_name(&self.folder);
        for name in self.apks.keys() {
            _ = fs::remove_file(folder.join(name));
        }
        _ = fs::remove_dir(folder);
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        text => text.at(path)?,
    };
    let Versioned::<serde_json::Value> { version, contents } =
        serde_json::from_slice(&text).map_err(Into::into).at(path)?;
    if version != VERSION {
        refuse!("{}: has format version {version}, which needs a later release of dexlathe", path.display());
    }
    serde_json::from_value(contents).map_err(Into::into).at(path).map(Some)
}

fn write(path: &Path, contents: impl Serialize) -> Result<()> {
    let text = serde_json::to_vec_pretty(&Versioned { version: VERSION, contents });
    create(path, &text.map_err(Into::into).at(path)?)
}

fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().expect("the store's files are in folders");
    fs::create_dir_all(folder).at(folder)?;
    Ok(dexlathe_files::write(path, bytes)?)
}

pub fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
