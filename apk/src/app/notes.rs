//! What a user should be told about an app.

use std::collections::BTreeSet;

use super::{App, Form, Part, Role};
use crate::manifest::{Element, attr};

/// Packers, by how the name of a file that they add starts.
const PACKERS: &[(&str, &[&str])] = &[
    ("360 Jiagu", &["libjiagu", "libprotectClass.so"]),
    ("Alibaba's packer", &["libmobisec.so"]),
    ("AppGuard", &["libAppGuard", "appguard."]),
    ("AppSealing", &["libcovault"]),
    ("Baidu's packer", &["libbaiduprotect", "baiduprotect"]),
    ("Bangcle", &["libsecexe.", "libsecmain.", "libSecShell", "libDexHelper", "bangcle_classes"]),
    ("DexProtector", &["libdexprotector", "dp.arm"]),
    ("Google Play's automatic protection", &["libpairipcore.so"]),
    ("Ijiami", &["ijiami.", "libexecmain.so"]),
    ("Naga", &["libddog.so", "libchaosvmp.so"]),
    ("NetEase Yidun", &["libnesec"]),
    ("Tencent Legu", &["libshella-", "libshellx-", "libshell-super", "0OO00l111l1l"]),
];

/// Frameworks whose apps keep their logic outside DEX, by how the path or name of a file starts.
const FRAMEWORKS: &[(&str, &[&str])] = &[
    ("Dart (Flutter)", &["libflutter.so", "assets/flutter_assets/"]),
    ("JavaScript (React Native)", &["libreactnative", "libhermes", "assets/index.android.bundle"]),
    ("JavaScript (Cordova or Capacitor)", &["assets/www/cordova.js", "assets/capacitor.config.json"]),
    ("JavaScript (NativeScript)", &["libNativeScript.so"]),
    ("C# (Unity)", &["libunity.so", "libil2cpp.so"]),
    (".NET (Xamarin or MAUI)", &["libmonodroid.so", "libmonosgen"]),
    ("C++ (Unreal Engine)", &["libUE4.so", "libUnreal.so"]),
    ("GDScript or C# (Godot)", &["libgodot_android.so"]),
    ("C++ or QML (Qt)", &["libQt5Core", "libQt6Core"]),
];

impl App {
    /// Sentences on code in the app that probes in its DEX files cannot reach.
    pub fn coverage_notes(&self) -> Vec<String> {
        let paths = self.parts.iter().flat_map(Part::paths);
        let names: BTreeSet<_> = paths
            .filter(|path| path.starts_with("lib/") || path.starts_with("assets/"))
            .flat_map(|path| [path, path.rsplit('/').next().unwrap_or(path)])
            .collect();
        let has = |start: &&str| names.range(*start..).next().is_some_and(|name| name.starts_with(start));
        let found = |table: &'static [(&str, &[&str])]| {
            table.iter().filter(|row| row.1.iter().any(has)).map(|row| row.0)
        };
        let packed = found(PACKERS).map(|packer| {
            format!(
                "the app is packed with {packer}: code that it unpacks as it runs is not covered, \
                 and it may refuse to start once it is changed or signed anew"
            )
        });
        let foreign = found(FRAMEWORKS).map(|language| {
            format!("the app has logic in {language}, which is not covered: only its DEX code is")
        });
        packed.chain(foreign).collect()
    }

    /// Sentences on what will go wrong with the app as it was given: missing splits, and a baseline
    /// profile that cannot be carried through a rewrite.
    pub fn warnings(&self) -> Vec<String> {
        let packages = self.sources.iter().flat_map(|source| &source.packages);
        let unreadable = packages.flat_map(|package| {
            package.profiles().iter().filter_map(|files| {
                let (name, cause) = (&package.name, files.profile.as_ref().err()?);
                Some(format!("{name}: {}: {cause}; ART will ignore it once the code changes", files.name))
            })
        });
        self.missing_parts().into_iter().chain(unreadable).collect()
    }

    /// What else must be installed with the app, as a sentence, if it cannot install as it is.
    pub fn missing_parts(&self) -> Option<String> {
        let main = self.main_part();
        let (name, root) = (main.name(), main.manifest_root().filter(|_| self.form() != Form::Bundle)?);
        let missing = match main.role() {
            Role::Feature | Role::Config => "it is a split, and its base APK is missing".to_owned(),
            Role::Test => return None,
            Role::Base => self.missing_splits(root)?,
        };
        Some(format!(
            "{name} will not install alone: {missing}. Give all the app's APKs, in a folder or an .apks \
             file, so that one key signs them; `adb shell pm path PACKAGE` lists those on a device"
        ))
    }

    fn missing_splits(&self, base: &Element) -> Option<String> {
        let listed = |attr| -> BTreeSet<&str> {
            let lists = self.parts.iter().filter_map(|part| part.manifest_root()?.text(attr));
            lists.flat_map(|list| list.split(',')).map(str::trim).filter(|kind| !kind.is_empty()).collect()
        };
        let kinds: Vec<_> =
            (&listed(attr::REQUIRED_SPLIT_TYPES) - &listed(attr::SPLIT_TYPES)).into_iter().collect();
        if !kinds.is_empty() {
            return Some(format!("its splits of the types {kinds:?} are missing"));
        }
        let application = base.child("application")?;
        let by_play = application.children_named("meta-data").any(|data| {
            data.text(attr::NAME) == Some("com.android.vending.splits.required")
                && data.flag(attr::VALUE) == Some(true)
        });
        let required =
            by_play || [base, application].iter().any(|tag| tag.flag(attr::IS_SPLIT_REQUIRED) == Some(true));
        let has_splits = self.parts.iter().any(|part| matches!(part.role(), Role::Feature | Role::Config));
        (required && !has_splits)
            .then(|| "its splits for the device's ABI, density or language are missing".to_owned())
    }
}
