//! A path for each class, which is legal and its own on Linux, macOS and Windows alike.

use std::fmt::Write;
use std::path::PathBuf;

use dexlathe_dex::Mutf8;
use foldhash::HashMap;

/// File systems allow 255 bytes in a name, and the suffixes need some.
const NAME_BYTES: usize = 220;

/// macOS allows 1024 bytes in a path, and the user's folder needs some.
const PACKAGE_BYTES: usize = 512;

/// Gives a relative path for each descriptor. One that is marked as shadowed does not end in `.smali`, so
/// that the folder assembles to what ART would load.
pub fn paths(classes: &[(&[u8], bool)]) -> Vec<PathBuf> {
    // In the order of their names, so that a class has the same path whichever file holds it.
    let mut order: Vec<usize> = (0..classes.len()).collect();
    order.sort_by_key(|&position| classes[position]);
    let (mut namer, mut paths) = (Namer::default(), vec![PathBuf::new(); classes.len()]);
    for position in order {
        let (descriptor, is_shadowed) = classes[position];
        let name =
            descriptor.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";")).unwrap_or(descriptor);
        let (package, simple) = name.split_at(memchr::memrchr(b'/', name).map_or(0, |slash| slash + 1));
        let folder = namer.folder(package);
        paths[position] = namer
            .unique(folder + &legal(simple), if is_shadowed { ".smali.shadowed" } else { ".smali" })
            .into();
    }
    paths
}

#[derive(Default)]
struct Namer<'n> {
    /// The folder of each package. Both end in a slash.
    folders: HashMap<&'n [u8], String>,
    /// How often each path has been asked for, in lower case.
    uses: HashMap<String, usize>,
}

impl<'n> Namer<'n> {
    fn folder(&mut self, package: &'n [u8]) -> String {
        if let Some(known) = self.folders.get(package) {
            return known.clone();
        }
        let (mut folder, mut start) = (String::new(), 0);
        for slash in memchr::memchr_iter(b'/', package) {
            if folder.len() > PACKAGE_BYTES {
                break;
            }
            folder = match self.folders.get(&package[..=slash]) {
                Some(known) => known.clone(),
                None => self.unique(folder + &legal(&package[start..slash]), "/"),
            };
            self.folders.insert(&package[..=slash], folder.clone());
            start = slash + 1;
        }
        folder
    }

    /// Numbers all but the first of the paths that differ only in case. No legal name has a dot of its own.
    fn unique(&mut self, stem: String, suffix: &str) -> String {
        let uses = self.uses.entry(stem.to_uppercase().to_lowercase() + suffix).or_default();
        *uses += 1;
        if *uses == 1 { stem + suffix } else { format!("{stem}.{}{suffix}", *uses - 1) }
    }
}

/// One part of a path. What could mean something to a file system is written as `%` and hex digits.
fn legal(name: &[u8]) -> String {
    let mut legal = String::with_capacity(name.len());
    for character in Mutf8(name).to_str().chars() {
        if legal.len() > NAME_BYTES {
            break;
        }
        // macOS takes a letter with a combining accent for the accented letter.
        if character.is_control()
            || character.is_whitespace()
            || "./\\<>:\"|?*%".contains(character)
            || ('\u{300}'..'\u{370}').contains(&character)
        {
            _ = write!(legal, "%{:02X}", u32::from(character));
        } else {
            legal.push(character);
        }
    }
    if legal.is_empty() || is_windows_device(&legal) {
        legal.push('#');
    }
    legal
}

fn is_windows_device(name: &str) -> bool {
    let is_among = |stem: &[u8], devices: &[&str]| {
        devices.iter().any(|device| stem.eq_ignore_ascii_case(device.as_bytes()))
    };
    match name.as_bytes() {
        [stem @ .., b'1'..=b'9'] => is_among(stem, &["com", "lpt"]),
        stem => is_among(stem, &["con", "prn", "aux", "nul"]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_class_gets_a_legal_path_of_its_own() {
        let cases = [
            ("La/b;", false, "a.1/b.smali"),
            ("LA/b;", false, "A/b.1.smali"),
            ("LA/B;", false, "A/B.smali"),
            ("LA/B;", true, "A/B.smali.shadowed"),
            ("L../../x;", false, "%2E%2E/%2E%2E/x.smali"),
            ("L/etc/x\\y;", false, "#/etc/x%5Cy.smali"),
            ("Laux/COM1;", false, "aux#/COM1#.smali"),
            ("LÉ;", false, "É.smali"),
            ("Lé;", false, "é.1.smali"),
        ];
        let paths = paths(&cases.map(|(descriptor, is_shadowed, _)| (descriptor.as_bytes(), is_shadowed)));
        assert_eq!(paths, cases.map(|(.., path)| PathBuf::from(path)));
    }
}
