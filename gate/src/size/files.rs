//! The sizes of each entry of each package.

use std::collections::BTreeMap;

use dexlathe_apk::{App, Entry, Form, Part, Role};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::download::{self, Download};
use super::{Amounts, File, Kind, delivery};
use crate::Error;

/// Stands for all of an archive that is no entry's data.
const PACKAGING: &str = "(packaging)";

const BUNDLE_NOTE: &str = "A bundle's download and installed sizes count every module, language and density. \
                           For what one device gets, measure the .apks that `bundletool build-apks` makes of it.";
const APK_SET_NOTE: &str = "Download and installed sizes are for the device that downloads most.";

pub struct Measured<'a> {
    pub files: BTreeMap<String, File>,
    /// The parts that have the app's code once.
    pub variant: Vec<&'a Part>,
    pub note: Option<&'static str>,
}

pub fn measure<'a>(app: &'a App, table_of_contents: Option<&[u8]>) -> Result<Measured<'a>, Error> {
    if app.form() == Form::Dex {
        return measure_dex(app.main_part());
    }
    let is_bundle = app.form() == Form::Bundle;
    // A bundle's parts share one package.
    let packages = if is_bundle { &app.parts()[..1] } else { app.parts() };
    let download = |part: &Part| download::measure(part.package_bytes(), part.package_entries());
    let downloads: Vec<Download> = packages.par_iter().map(download).collect();

    let members: HashMap<_, _> = packages.iter().map(Part::member).zip(&downloads).collect();
    let choose =
        |contents| delivery::largest(contents, |member| members.get(member).map_or(0, |own| own.whole));
    let delivery = table_of_contents.map(choose).transpose();
    let delivery = delivery.map_err(|cause| Error::unfit(app.path(), format_args!("toc.pb: {cause}")))?;
    // A tool that renames the APKs leaves a table that says nothing of them.
    let delivery =
        delivery.filter(|chosen| chosen.installed.iter().any(|member| members.contains_key(&**member)));
    let is_installed =
        |part: &Part| delivery.as_ref().is_none_or(|chosen| chosen.installed.contains(part.member()));

    let device = Device::new(app, is_installed);
    let mut files = BTreeMap::new();
    for (part, download) in packages.iter().zip(&downloads) {
        let prefix = match part.manifest().and_then(|manifest| manifest.split.as_deref()) {
            _ if table_of_contents.is_some() => format!("{}/", part.member()),
            Some(split) if packages.len() > 1 => format!("{split}/"),
            None if packages.len() > 1 && part.role() == Role::Test => format!("{}/", part.member()),
            _ => String::new(),
        };
        for (name, mut file) in device.files(part, download) {
            if !is_installed(part) {
                (file.amounts.download, file.amounts.installed) = (0, 0);
            }
            add(&mut files, format!("{prefix}{name}"), file);
        }
    }
    if app.form() == Form::SplitArchive {
        let whole = app.path().metadata().map_err(dexlathe_files::Error::at(app.path()))?.len() as i64;
        let file = whole - files.values().map(|file| file.amounts.file).sum::<i64>();
        let amounts = Amounts { file, ..Amounts::default() };
        add(&mut files, PACKAGING.to_owned(), File { kind: Kind::Packaging, amounts });
    }
    let in_variant =
        |part: &&Part| delivery.as_ref().is_none_or(|chosen| chosen.variant.contains(part.member()));
    Ok(Measured {
        files,
        variant: app.parts().iter().filter(in_variant).collect(),
        note: is_bundle.then_some(BUNDLE_NOTE).or(delivery.is_some().then_some(APK_SET_NOTE)),
    })
}

fn measure_dex(part: &Part) -> Result<Measured<'_>, Error> {
    let dex = part.dex_file(0)?;
    let (size, download) = (dex.bytes.len() as i64, download::deflated_size(&dex.bytes) as i64);
    let amounts = Amounts { file: size, download, installed: size, unpacked: size };
    Ok(Measured {
        files: [(dex.name, File { kind: Kind::Dex, amounts })].into(),
        variant: vec![part],
        note: None,
    })
}

fn add(files: &mut BTreeMap<String, File>, name: String, file: File) {
    files.entry(name).and_modify(|twin| twin.amounts = twin.amounts + file.amounts).or_insert(file);
}

/// What a device does with the entries that it gets.
struct Device<'a> {
    form: Form,
    /// A bundle's modules, as its entries' names begin.
    modules: HashSet<&'a str>,
    dex: HashSet<&'a str>,
    /// The ABI with the largest libraries.
    abi: Option<&'a str>,
    unpacks_libraries: bool,
}

impl<'a> Device<'a> {
    fn new(app: &'a App, is_installed: impl Fn(&Part) -> bool) -> Self {
        let entries = || app.parts().iter().filter(|part| is_installed(part)).flat_map(Part::entries);
        let mut device = Self {
            form: app.form(),
            modules: entries().filter_map(|entry| Some(entry.name().split_once('/')?.0)).collect(),
            dex: app.parts().iter().flat_map(Part::dex_entries).map(Entry::name).collect(),
            abi: None,
            unpacks_libraries: (app.parts().iter().find(|part| is_installed(part)).and_then(Part::manifest))
                .is_some_and(|manifest| manifest.extract_native_libs),
        };
        let mut abis = BTreeMap::<_, u64>::new();
        for (entry, abi) in entries().filter_map(|entry| Some((entry, abi_of(device.path(entry)?)?))) {
            *abis.entry(abi).or_default() += entry.size();
        }
        device.abi = abis.into_iter().max_by_key(|&(_, bytes)| bytes).map(|(abi, _)| abi);
        device
    }

    /// An entry's path in its APK or module. A bundle's metadata has none, and reaches no device.
    fn path<'e>(&self, entry: &'e Entry) -> Option<&'e str> {
        if self.form != Form::Bundle {
            return Some(entry.name());
        }
        entry.name().split_once('/').filter(|(module, _)| self.modules.contains(module)).map(|(_, path)| path)
    }

    fn kind(&self, entry: &Entry) -> Kind {
        match self.path(entry).and_then(|path| path.split('/').next()) {
            _ if self.dex.contains(entry.name()) => Kind::Dex,
            Some("res" | "resources.arsc" | "resources.pb" | "AndroidManifest.xml") => Kind::Resources,
            Some("manifest") if self.form == Form::Bundle => Kind::Resources,
            Some("assets") => Kind::Assets,
            Some("lib") => Kind::Libraries,
            _ => Kind::Other,
        }
    }

    /// The entries of a part's package, and what is left of it.
    fn files<'p>(&self, part: &'p Part, download: &Download) -> Vec<(&'p str, File)> {
        let whole = part.package_bytes().len() as i64;
        let mut rest = Amounts { file: whole, download: download.whole, installed: whole, unpacked: 0 };
        let mut files = Vec::new();
        for (entry, &download) in part.package_entries().iter().zip(&download.entries) {
            let (kind, file, unpacked) =
                (self.kind(entry), entry.compressed_size() as i64, entry.size() as i64);
            let packed = Amounts { file, download, installed: file, unpacked: 0 };
            rest = rest - packed;
            let path = self.path(entry);
            let abi = path.and_then(abi_of);
            let is_withheld =
                self.form == Form::Bundle && (path.is_none() || abi.is_some() && abi != self.abi);
            // ART keeps a copy of a DEX file that it cannot map in place (`dex2oat --copy-dex-files`).
            let is_copied = kind == Kind::Dex && !entry.is_stored()
                || self.unpacks_libraries && abi.is_some() && abi == self.abi;
            let amounts = match (is_withheld, is_copied) {
                (true, _) => Amounts { file, unpacked, ..Amounts::default() },
                (false, true) => Amounts { installed: file + unpacked, unpacked, ..packed },
                (false, false) => Amounts { unpacked, ..packed },
            };
            files.push((entry.name(), File { kind, amounts }));
        }
        files.push((PACKAGING, File { kind: Kind::Packaging, amounts: rest }));
        files
    }
}

/// The ABI of a native library.
fn abi_of(path: &str) -> Option<&str> {
    path.strip_prefix("lib/")?.strip_suffix(".so")?.split_once('/').map(|(abi, _)| abi)
}
