//! What an app's bytes go to. In each breakdown the parts add up to the whole.

mod code;
mod delivery;
mod download;
mod files;
mod formats;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::path::{Path, PathBuf};

use dexlathe_apk::App;
use dexlathe_apk::inspect::DexSummary;
use dexlathe_symbols::Mapping;
use serde::Serialize;

pub use self::formats::SizeFormat;
use crate::Error;

/// The size of an app. Figures are signed, since [`since`](Self::since) gives a change in the same form.
#[derive(Debug, Default)]
pub struct Size {
    /// The app's file name.
    pub name: String,
    /// Whether it is an APK, a bundle and so on.
    pub form: String,
    /// Its files, by their names in the archive. Those of a split start with the split's name and a slash.
    pub files: BTreeMap<String, File>,
    /// What the DEX files hold.
    pub code: Code,
    /// The permissions that any of its parts asks for.
    pub permissions: BTreeSet<String>,
    /// Whether it is debuggable.
    pub debuggable: bool,
    /// Tells builds apart, as the condition `app` of a capture does.
    pub hash: String,
    /// What a reader of the figures must know.
    pub notes: Vec<String>,
    /// The files that it was read from, which no output may replace.
    pub inputs: Vec<PathBuf>,
}

/// The four sizes of an app or a part of it, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Amounts {
    /// The room that it takes in the app's file.
    pub file: i64,
    /// What a store sends, which compresses the file again.
    pub download: i64,
    /// The room on a device: in the file, and in what Android unpacks from it. Compiled code is not counted.
    pub installed: i64,
    /// Its contents, uncompressed.
    pub unpacked: i64,
}

/// An entry of an archive, or all of an archive that lies outside its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct File {
    /// What it is.
    pub kind: Kind,
    /// Its sizes.
    pub amounts: Amounts,
}

/// What a [`File`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&'static str")]
pub enum Kind {
    /// A DEX file that ART loads.
    Dex,
    /// `res/`, the resource table and the manifest.
    Resources,
    /// `assets/`.
    Assets,
    /// `lib/`.
    Libraries,
    /// Any other entry.
    Other,
    /// ZIP's headers and padding, and the signing block.
    Packaging,
}

/// The uncompressed bytes of an app's DEX files.
#[derive(Debug, Default)]
pub struct Code {
    /// The files.
    pub dex: Vec<DexSummary>,
    /// What belongs to one class, by its real name. Neither names nor the class's DEX file bear on it.
    pub classes: BTreeMap<String, Class>,
    /// All the rest, by what it is.
    pub shared: BTreeMap<&'static str, i64>,
    /// Whether R8 built it, and no mapping gave the real names.
    pub is_obfuscated: bool,
}

/// The bytes of one class.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// Its definition, fields and abstract methods, and the strings that several of its members use.
    pub own: i64,
    /// How many methods it defines.
    pub method_ids: i64,
    /// Its methods with code, as `get(int,java.lang.String)`.
    pub methods: BTreeMap<String, Method>,
}

/// The code of one method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Method {
    /// Its id and code, and the strings that it alone uses.
    pub bytes: i64,
    /// The length of its instructions as they are stored, in units of two bytes.
    pub code_units: i64,
}

impl Size {
    /// Measures anything that [`App::open`] takes. Without `mapping`, a bundle's own is used.
    pub fn of(path: &Path, mapping: Option<&Path>) -> Result<Self, Error> {
        let app = App::open(path)?;
        let read_code = |parts: &[_]| {
            let names = match (mapping, app.mapping()?) {
                (Some(path), _) => Mapping::open(path)?,
                (None, Some(own)) => Mapping::from_bytes(own.into(), path)?,
                (None, None) => Mapping::default(),
            };
            code::measure(parts, &names)
        };
        let (measured, code) = match app.table_of_contents()? {
            // Which variant counts is known only once the files are measured.
            Some(contents) => {
                let measured = files::measure(&app, Some(&contents))?;
                let code = read_code(&measured.variant)?;
                (measured, code)
            }
            None => {
                let parts: Vec<_> = app.parts().iter().collect();
                let (measured, code) = rayon::join(|| files::measure(&app, None), || read_code(&parts));
                (measured?, code?)
            }
        };
        let name = path.file_name().unwrap_or(path.as_os_str()).display().to_string();
        let unnamed = code
            .is_obfuscated
            .then(|| format!("R8 built {name}, so classes have their real names only with --mapping."));
        let manifests = || app.parts().iter().filter_map(|part| part.manifest());
        Ok(Self {
            name,
            form: format!("{:?}", app.form()).to_lowercase(),
            files: measured.files,
            code,
            permissions: manifests().flat_map(|manifest| manifest.permissions.clone()).collect(),
            debuggable: app.main_part().manifest().is_some_and(|manifest| manifest.debuggable),
            hash: hex::encode(app.content_hash()),
            notes: measured.note.map(str::to_owned).into_iter().chain(unnamed).collect(),
            inputs: app.input_paths().into_iter().chain(mapping.map(Path::to_owned)).collect(),
        })
    }

    /// The sum of its files.
    pub fn total(&self) -> Amounts {
        self.files.values().map(|file| file.amounts).sum()
    }

    /// The sum of the files of each kind.
    pub fn kinds(&self) -> BTreeMap<Kind, Amounts> {
        let mut kinds = BTreeMap::<_, Amounts>::new();
        for file in self.files.values() {
            let sum = kinds.entry(file.kind).or_default();
            *sum = *sum + file.amounts;
        }
        kinds
    }

    /// How much each file, class and method has grown since `old`. Those that have not changed are left out.
    pub fn since(&self, old: &Self) -> Self {
        let files = changes(&self.files, &old.files, |new, old| {
            let [after, before] = [new, old].map(|file| file.map_or_default(|file| file.amounts));
            (after != before).then_some(File { kind: new.or(old)?.kind, amounts: after - before })
        });
        let absent = Class::default();
        let classes = changes(&self.code.classes, &old.code.classes, |new, old| {
            Some(new.unwrap_or(&absent).since(old.unwrap_or(&absent))).filter(|change| *change != absent)
        });
        let shared = changes(&self.code.shared, &old.code.shared, |new, old| {
            Some(new.unwrap_or(&0) - old.unwrap_or(&0)).filter(|&change| change != 0)
        });
        Self { files, code: Code { classes, shared, ..Code::default() }, ..Self::default() }
    }
}

/// What `change` makes of the values that either map has for a key.
fn changes<K: Ord + Clone, V>(
    new: &BTreeMap<K, V>,
    old: &BTreeMap<K, V>,
    change: impl Fn(Option<&V>, Option<&V>) -> Option<V>,
) -> BTreeMap<K, V> {
    let keys = new.keys().chain(old.keys().filter(|key| !new.contains_key(key)));
    keys.filter_map(|key| change(new.get(key), old.get(key)).map(|value| (key.clone(), value))).collect()
}

impl Code {
    /// All its bytes.
    pub fn bytes(&self) -> i64 {
        self.classes.values().map(Class::bytes).chain(self.shared.values().copied()).sum()
    }

    /// The method ids of all the files. A method has one in each file that defines or calls it.
    pub fn method_ids(&self) -> i64 {
        let tables = self.dex.iter().flat_map(|dex| &dex.ids);
        tables
            .filter(|ids| ids.kind == dexlathe_dex::PoolKind::Method.name())
            .map(|ids| ids.count as i64)
            .sum()
    }

    /// The classes of each package, without those of the packages inside it.
    pub fn packages(&self) -> BTreeMap<&str, Vec<(&str, &Class)>> {
        let mut packages = BTreeMap::<_, Vec<_>>::new();
        for (name, class) in &self.classes {
            let package = name.rsplit_once('.').map_or("(default)", |(package, _)| package);
            packages.entry(package).or_default().push((name.as_str(), class));
        }
        packages
    }
}

impl Class {
    /// Its own bytes and those of its methods.
    pub fn bytes(&self) -> i64 {
        self.own + self.methods.values().map(|method| method.bytes).sum::<i64>()
    }

    fn since(&self, old: &Self) -> Self {
        let methods = changes(&self.methods, &old.methods, |new, old| {
            let [new, old] = [new, old].map(|method| method.copied().unwrap_or_default());
            let change = Method { bytes: new.bytes - old.bytes, code_units: new.code_units - old.code_units };
            (change.bytes != 0).then_some(change)
        });
        Self { own: self.own - old.own, method_ids: self.method_ids - old.method_ids, methods }
    }
}

impl From<Kind> for &'static str {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Dex => "dex",
            Kind::Resources => "resources",
            Kind::Assets => "assets",
            Kind::Libraries => "libraries",
            Kind::Other => "other",
            Kind::Packaging => "packaging",
        }
    }
}

impl Amounts {
    /// What each figure of [`to_array`](Self::to_array) is called.
    pub const NAMES: [&str; 4] = ["file", "download", "installed", "unpacked"];

    /// The figures, in the order of the fields.
    pub fn to_array(self) -> [i64; 4] {
        [self.file, self.download, self.installed, self.unpacked]
    }

    fn combine(self, other: Self, with: fn(i64, i64) -> i64) -> Self {
        Self {
            file: with(self.file, other.file),
            download: with(self.download, other.download),
            installed: with(self.installed, other.installed),
            unpacked: with(self.unpacked, other.unpacked),
        }
    }
}

impl Add for Amounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, i64::add)
    }
}

impl Sub for Amounts {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, i64::sub)
    }
}

impl Sum for Amounts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
