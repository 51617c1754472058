//! Which APKs of an `.apks` file go to the device that downloads most: the `MAX` of `bundletool get-size`.
//!
//! The messages are those of bundletool's `commands.proto` and `targeting.proto`, with only the fields needed.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;

const INSTALL_TIME: i32 = 1;

#[derive(Message)]
struct BuildApksResult {
    #[prost(message, repeated, tag = "1")]
    variants: Vec<Variant>,
    #[prost(message, repeated, tag = "3")]
    asset_packs: Vec<AssetSliceSet>,
}

#[derive(Message)]
struct Variant {
    #[prost(message, repeated, tag = "2")]
    modules: Vec<ApkSet>,
}

#[derive(Message)]
struct ApkSet {
    #[prost(message, required, tag = "1")]
    metadata: ModuleMetadata,
    #[prost(message, repeated, tag = "2")]
    apks: Vec<ApkDescription>,
}

#[derive(Message)]
struct ModuleMetadata {
    #[prost(bool, tag = "2")]
    on_demand: bool,
    #[prost(int32, tag = "6")]
    delivery: i32,
}

#[derive(Message)]
struct AssetSliceSet {
    #[prost(message, required, tag = "1")]
    metadata: AssetModuleMetadata,
    #[prost(message, repeated, tag = "2")]
    apks: Vec<ApkDescription>,
}

#[derive(Message)]
struct AssetModuleMetadata {
    #[prost(int32, tag = "4")]
    delivery: i32,
}

#[derive(Message)]
struct ApkDescription {
    #[prost(message, required, tag = "1")]
    targeting: ApkTargeting,
    #[prost(string, tag = "2")]
    path: String,
    #[prost(bytes = "vec", optional, tag = "5")]
    instant: Option<Vec<u8>>,
}

#[derive(Message)]
struct ApkTargeting {
    #[prost(message, optional, tag = "1")]
    abi: Option<Targeting>,
    #[prost(message, optional, tag = "3")]
    language: Option<Targeting>,
    #[prost(message, optional, tag = "4")]
    density: Option<Targeting>,
    #[prost(message, optional, tag = "6")]
    texture_format: Option<Targeting>,
    #[prost(message, optional, tag = "9")]
    device_tier: Option<Targeting>,
    #[prost(message, optional, tag = "10")]
    countries: Option<Targeting>,
    #[prost(message, optional, tag = "11")]
    device_group: Option<Targeting>,
}

/// The devices that an APK is for, along one dimension. With no values, it is for all that no other APK suits.
#[derive(Message)]
struct Targeting {
    #[prost(bytes = "vec", repeated, tag = "1")]
    values: Vec<Vec<u8>>,
}

impl ApkTargeting {
    /// The dimension that a split is for, and its values there. A master split has none.
    fn split(&self) -> Option<(usize, &[Vec<u8>])> {
        let Self { abi, language, density, texture_format, device_tier, countries, device_group } = self;
        let dimensions = [abi, language, density, texture_format, device_tier, countries, device_group];
        dimensions.into_iter().enumerate().find_map(|(at, own)| Some((at, &own.as_ref()?.values[..])))
    }
}

/// APKs, by their names in the archive.
#[derive(Default)]
pub struct Delivery {
    /// Those that the device gets at installation.
    pub installed: BTreeSet<String>,
    /// Those of its variant, which has each module's code once.
    pub variant: BTreeSet<String>,
}

pub fn largest(table_of_contents: &[u8], size: impl Fn(&str) -> i64) -> Result<Delivery, prost::DecodeError> {
    let BuildApksResult { variants, asset_packs } = Message::decode(table_of_contents)?;
    let total = |apks: &Vec<&ApkDescription>| apks.iter().map(|apk| size(&apk.path)).sum::<i64>();
    let packs = asset_packs.iter().filter(|pack| pack.metadata.delivery == INSTALL_TIME);
    let choices = variants.iter().map(|variant| {
        let all = || variant.modules.iter().flat_map(|module| &module.apks);
        let at_installation = variant.modules.iter().filter(|ApkSet { metadata, .. }| {
            metadata.delivery == INSTALL_TIME || metadata.delivery == 0 && !metadata.on_demand
        });
        let apks =
            at_installation.flat_map(|module| &module.apks).chain(packs.clone().flat_map(|pack| &pack.apks));
        let mut dimensions = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for apk in apks {
            let (dimension, values) = apk.targeting.split().unzip();
            dimensions.entry(dimension).or_default().entry(values).or_default().push(apk);
        }
        let chosen = dimensions.into_values().filter_map(|choices| choices.into_values().max_by_key(total));
        let is_installable = all().all(|apk| apk.instant.is_none());
        (is_installable, chosen.flatten().collect::<Vec<_>>(), all())
    });
    let largest = choices.max_by_key(|(is_installable, chosen, _)| (*is_installable, total(chosen)));
    Ok(largest.map_or_default(|(_, chosen, all)| Delivery {
        installed: chosen.into_iter().map(|apk| apk.path.clone()).collect(),
        variant: all.map(|apk| apk.path.clone()).collect(),
    }))
}
