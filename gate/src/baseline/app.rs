//! What a baseline keeps of an app's size.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::layout::{by_folder, grouped};
use crate::Size;
use crate::size::{Amounts, Kind};

/// The app as it is shipped.
#[derive(Debug, Serialize, Deserialize)]
pub struct Shipped {
    pub hash: String,
    pub form: String,
    pub obfuscated: bool,
    pub debuggable: bool,
    pub permissions: BTreeSet<String>,
    /// Bytes and method ids of all DEX files.
    pub code: [i64; 2],
    /// The figures of [`Amounts`]. The DEX files of a folder are one row, as classes move freely among them.
    #[serde(serialize_with = "by_folder", deserialize_with = "grouped::deserialize")]
    pub files: BTreeMap<String, [i64; 4]>,
    /// Bytes and method ids of each outermost class, with those in it, whose numbers shift with any edit.
    #[serde(with = "grouped")]
    pub classes: BTreeMap<String, [i64; 2]>,
}

impl Shipped {
    /// How the name of a row of DEX files ends.
    pub const DEX_FILES: &str = "classes*.dex";

    pub fn new(size: &Size) -> Self {
        let mut files = BTreeMap::<_, Amounts>::new();
        for (name, file) in &size.files {
            let folder = &name[..name.rfind('/').map_or(0, |at| at + 1)];
            let name = if file.kind == Kind::Dex { [folder, Self::DEX_FILES].concat() } else { name.clone() };
            let sum = files.entry(name).or_default();
            *sum = *sum + file.amounts;
        }
        let mut classes = BTreeMap::<_, [i64; 2]>::new();
        for (name, class) in &size.code.classes {
            let [bytes, method_ids] = classes.entry(outermost(name).to_owned()).or_default();
            *bytes += class.bytes();
            *method_ids += class.method_ids;
        }
        Self {
            hash: size.hash.clone(),
            form: size.form.clone(),
            obfuscated: size.code.is_obfuscated,
            debuggable: size.debuggable,
            permissions: size.permissions.clone(),
            code: [size.code.bytes(), size.code.method_ids()],
            files: files.into_iter().map(|(name, amounts)| (name, amounts.to_array())).collect(),
            classes,
        }
    }
}

/// A dollar sign parts classes unless it starts the name, as in `com.google.gson.internal.$Gson$Types`.
fn outermost(class: &str) -> &str {
    let simple = class.rfind('.').map_or(0, |at| at + 1);
    let mut signs = class.match_indices('$').map(|(at, _)| at);
    &class[..signs.find(|&at| at > simple).unwrap_or(class.len())]
}
