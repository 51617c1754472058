//! Keys, and the signature schemes v1 to v4.

mod block;
mod default_key;
mod existing;
mod jar;
mod jks;
mod key;
mod key_files;
mod verity;

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
pub use existing::{Certificate, Scheme, Signatures};
pub(crate) use jar::{is_signature_block, is_signature_file};
pub use key::Key;
pub use key_files::Keystore;

use crate::archive::{Entry, Rope, Sections};
use crate::error::fail;
use crate::manifest::Manifest;
use crate::{App, Error, Form, Result};

/// The first API level that reads v2 signatures.
pub(crate) const V2_SDK: u32 = 24;
/// An app that targets this API level or a later one needs v2 or v3.
const V2_REQUIRED_SDK: u32 = 30;

/// How to sign an app. The default is the default key, with the schemes that the app needs.
#[derive(Clone, Default)]
pub struct Signing {
    /// The key.
    pub key: KeyChoice,
    /// The schemes for APKs. A bundle always gets a JAR signature alone, and a jar gets none.
    pub schemes: Schemes,
}

impl Signing {
    /// The key that signs `app`, if one does.
    pub fn key_for(&self, app: &App) -> Result<Option<Arc<Key>>> {
        Ok(match &self.key {
            _ if matches!(app.form(), Form::Dex | Form::Jar) => None,
            KeyChoice::Unsigned => None,
            KeyChoice::Given(key) => Some(key.clone()),
            KeyChoice::Default => Some(Arc::new(Key::load_default()?)),
        })
    }
}

/// Which key signs.
#[derive(Clone, Default)]
pub enum KeyChoice {
    /// That of [`Key::load_default`], which is loaded only if there is something to sign.
    #[default]
    Default,
    /// This one.
    Given(Arc<Key>),
    /// None: the app is aligned, and ready for another signer.
    Unsigned,
}

/// Which signature schemes an APK gets.
#[derive(Debug, Clone, Copy)]
pub struct Schemes {
    /// JAR signing. Unless chosen, it is used when the app runs on devices that read nothing else.
    pub v1: Option<bool>,
    /// APK Signature Scheme v2.
    pub v2: bool,
    /// APK Signature Scheme v3.
    pub v3: bool,
    /// The `.idsig` file beside the APK, for `adb install --incremental`.
    pub v4: bool,
}

impl Default for Schemes {
    fn default() -> Self {
        Self { v1: None, v2: true, v3: true, v4: false }
    }
}

impl Schemes {
    /// Whether an APK gets a v1 signature. Fails for schemes that would leave it unable to install.
    fn wants_v1(self, manifest: &Manifest) -> Result<bool> {
        let oldest_reader = if self.v2 {
            V2_SDK
        } else if self.v3 {
            28
        } else {
            u32::MAX
        };
        let v1 = self.v1.unwrap_or(manifest.min_sdk < oldest_reader);
        if !(self.v2 || self.v3) {
            if !v1 {
                fail!("every signature scheme is turned off");
            } else if self.v4 {
                fail!("a v4 signature needs v2 or v3 too");
            } else if manifest.target_sdk >= V2_REQUIRED_SDK {
                fail!("it targets API level {}, so it needs a v2 or v3 signature", manifest.target_sdk);
            }
        }
        Ok(v1)
    }
}

/// An archive that is laid out, with its JAR signature. Its other signatures are made as it is written.
pub(crate) struct Sealed<'a> {
    sections: Sections,
    signer: Option<(&'a Key, Schemes)>,
}

impl<'a> Sealed<'a> {
    pub fn unsigned(entries: &[Entry], comment: Bytes) -> Result<Self> {
        Ok(Self { sections: Sections::lay_out(entries, comment, true)?, signer: None })
    }

    pub fn apk(
        mut entries: Vec<Entry>,
        comment: Bytes,
        manifest: &Manifest,
        key: &'a Key,
        schemes: Schemes,
    ) -> Result<Self> {
        if schemes.wants_v1(manifest)? {
            entries.extend(jar::sign_apk(&entries, key, manifest, schemes)?);
        }
        let signer = (schemes.v2 || schemes.v3).then_some((key, schemes));
        Ok(Self { sections: Sections::lay_out(&entries, comment, true)?, signer })
    }

    pub fn bundle(mut entries: Vec<Entry>, comment: Bytes, key: Option<&Key>) -> Result<Self> {
        if let Some(key) = key {
            // Java's stream readers look for the signature at the start.
            entries.splice(0..0, jar::sign_bundle(&entries, key)?);
        }
        Ok(Self { sections: Sections::lay_out(&entries, comment, false)?, signer: None })
    }

    /// Writes the archive, and returns its `.idsig` file if it gets one. `after_body` runs while it is being signed.
    pub fn write_to<W: Write + Send>(
        &self,
        output: &mut W,
        after_body: fn(&mut W) -> io::Result<()>,
    ) -> Result<Option<Vec<u8>>> {
        let write_body = || {
            let mut buffered = io::BufWriter::with_capacity(256 << 10, &mut *output);
            self.sections.body.write_to(&mut buffered)?;
            after_body(buffered.into_inner()?)
        };
        let (written, signed) = rayon::join(write_body, || self.sign());
        let (tail, idsig) = signed?;
        written.and_then(|()| output.write_all(&tail)).map_err(Error::new)?;
        Ok(idsig)
    }

    /// All that follows the body, and the `.idsig` file.
    fn sign(&self) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        let sections = &self.sections;
        let tail = |block: &[u8]| [block, &sections.directory, &sections.end_record(block.len())].concat();
        let Some((key, schemes)) = self.signer else { return Ok((tail(&[]), None)) };
        let digest = block::content_digest(sections);
        let tail = tail(&block::sign(&digest, key, schemes)?);
        let idsig = schemes.v4.then(|| {
            let mut whole: Rope = sections.body.clone();
            whole.push(tail.clone());
            verity::sign(&whole, &digest, key)
        });
        Ok((tail, idsig.transpose()?))
    }
}
