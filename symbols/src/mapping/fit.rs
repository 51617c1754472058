//! Whether a mapping belongs to an app.

use super::Mapping;
use crate::Error;
use crate::names::push_java_type;

/// R8 keeps a line for a class that it removed, under a name that starts so.
const REMOVED: &str = "R8$$REMOVED$$CLASS$$";

/// How many of the classes must be on both sides. Either side may have more: a mapping covers every
/// split of a bundle, and an app may hold code that R8 never saw.
const LEAST_SHARED_PERCENT: usize = 75;

impl Mapping {
    /// Refuses a mapping from another build.
    ///
    /// `strings` are the app's markers (`~~R8{...}`) and source file names; other strings are ignored.
    /// `classes` are the descriptors of the classes that it defines, read only if no id settles the matter.
    pub fn check(
        &self,
        strings: impl IntoIterator<Item: AsRef<str>>,
        classes: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<(), Error> {
        let refuse = |evidence| Err(Error::OtherBuild { path: self.path().to_owned(), evidence });
        if let Some(own) = self.map_id() {
            let mut other = None;
            for string in strings {
                match map_id_in(string.as_ref()) {
                    Some(id) if same_id(id, own) => return Ok(()),
                    Some(id) => other = other.or_else(|| Some(id.to_owned())),
                    None => {}
                }
            }
            if let Some(other) = other {
                return refuse(format!("its pg_map_id is {own}, and the app's is {other}"));
            }
        }
        let index = self.index();
        let mapped = index.sections.iter().filter(|class| !class.obfuscated.starts_with(REMOVED)).count();
        if mapped == 0 {
            return Ok(());
        }
        let renamed_away: foldhash::HashSet<&str> =
            index.sections.iter().map(|class| class.real).filter(|real| index.find(real).is_none()).collect();
        let (mut defined, mut shared, mut unrenamed) = (0, 0, None);
        let mut name = String::new();
        for class in classes {
            name.clear();
            push_java_type(&mut name, class.as_ref(), |_| None);
            defined += 1;
            shared += usize::from(index.find(&name).is_some());
            unrenamed = unrenamed.or(renamed_away.get(name.as_str()));
        }
        if let Some(class) = unrenamed {
            return refuse(format!("it renames {class}, which the app has under that name"));
        }
        if shared * 100 < mapped.min(defined) * LEAST_SHARED_PERCENT {
            return refuse(format!("only {shared} of its {mapped} classes are among the app's {defined}"));
        }
        Ok(())
    }
}

/// One side may have the whole hash and the other its first digits.
pub fn same_id(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

/// The mapping id in a marker or a source file name (R8's `dex/Marker.java`, `SourceFileRewriter.java`).
pub fn map_id_in(string: &str) -> Option<&str> {
    #[derive(serde::Deserialize)]
    struct Marker<'a> {
        backend: Option<&'a str>,
        #[serde(rename = "pg-map-id")]
        id: &'a str,
    }

    let id = string.strip_prefix("r8-map-id-").or_else(|| {
        let marker: Marker = serde_json::from_str(string.strip_prefix("~~R8")?).ok()?;
        // A library that R8 built as class files brings a marker of its own.
        (marker.backend != Some("cf")).then_some(marker.id)
    });
    id.filter(|id| !id.is_empty())
}
