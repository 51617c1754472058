//! What a manifest says about its package.

use super::{Element, attr};

/// The level that Android gives a preview, which a manifest names by its code name.
const PREVIEW_SDK: u32 = 10_000;

/// The facts in a manifest. A value that refers to a resource counts as absent.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Manifest {
    /// The application id.
    pub package: String,
    /// The name of the split. A base has none.
    pub split: Option<String>,
    /// The feature that a configuration split belongs to, unless that is the base.
    pub config_for_split: Option<String>,
    /// `versionCode`.
    pub version_code: Option<u32>,
    /// `versionName`.
    pub version_name: Option<String>,
    /// `minSdkVersion`, which is 1 unless stated.
    pub min_sdk: u32,
    /// `targetSdkVersion`, which is `min_sdk` unless stated.
    pub target_sdk: u32,
    /// Whether the app is debuggable.
    pub debuggable: bool,
    /// Whether the shell may profile the app.
    pub profileable: bool,
    /// Whether native libraries are unpacked at installation, rather than mapped from the APK.
    pub extract_native_libs: bool,
    /// The permissions that the app asks for.
    pub permissions: Vec<String>,
    /// The package that its `<instrumentation>` tests.
    pub instrumentation_target: Option<String>,
    /// The full name of its `Application` class.
    pub application_class: Option<String>,
}

impl Manifest {
    pub(crate) fn of(root: &Element) -> Self {
        let absent = Element::new("");
        let [sdk, application] = ["uses-sdk", "application"].map(|name| root.child(name).unwrap_or(&absent));
        let level =
            |attr| sdk.int(attr).map(|level| level.max(1) as u32).or(sdk.text(attr).map(|_| PREVIEW_SDK));
        let plain = |name| root.plain_text(name).filter(|text| !text.is_empty()).map(str::to_owned);
        let package = plain("package").unwrap_or_default();
        let min_sdk = level(attr::MIN_SDK_VERSION).unwrap_or(1);
        let permissions = root.children().filter(|child| child.name().starts_with("uses-permission"));
        let target = root.child("instrumentation").and_then(|element| element.text(attr::TARGET_PACKAGE));
        Self {
            split: plain("split"),
            config_for_split: plain("configForSplit"),
            version_code: root.int(attr::VERSION_CODE).map(i32::cast_unsigned),
            version_name: root.text(attr::VERSION_NAME).map(str::to_owned),
            min_sdk,
            target_sdk: level(attr::TARGET_SDK_VERSION).unwrap_or(min_sdk),
            debuggable: application.flag(attr::DEBUGGABLE) == Some(true),
            profileable: application.child("profileable").and_then(|tag| tag.flag(attr::SHELL)) == Some(true),
            extract_native_libs: application.flag(attr::EXTRACT_NATIVE_LIBS) != Some(false),
            permissions: permissions.filter_map(|child| child.text(attr::NAME)).map(str::to_owned).collect(),
            instrumentation_target: target.map(str::to_owned),
            application_class: application.text(attr::NAME).map(|name| full_class_name(&package, name)),
            package,
        }
    }

    /// Whether the installer refuses the APK when its entry `name` is compressed.
    pub(crate) fn needs_stored(&self, name: &str) -> bool {
        match name {
            "resources.arsc" => self.target_sdk >= 30,
            _ => !self.extract_native_libs && name.starts_with("lib/") && name.ends_with(".so"),
        }
    }
}

/// Follows `ParsingUtils.buildClassName`.
fn full_class_name(package: &str, name: &str) -> String {
    match name.find('.') {
        Some(0) => format!("{package}{name}"),
        None => format!("{package}.{name}"),
        Some(_) => name.to_owned(),
    }
}
