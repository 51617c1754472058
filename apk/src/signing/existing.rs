//! Who has signed a package, and with which schemes.

use std::fmt;

use sha2::{Digest, Sha256};
use x509_cert::der::Decode;

use super::{block, jar};
use crate::archive::Archive;
use crate::error::Within;
use crate::{Result, limits};

/// The signatures that a package carries. They are read, not verified.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Signatures {
    /// The schemes present, oldest first.
    pub schemes: Vec<Scheme>,
    /// The signers of the newest scheme, whom the newest devices take to be the app's.
    pub certificates: Vec<Certificate>,
}

/// A signature scheme inside a package. It displays as `v1`, `v2`, `v3` or `v3.1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scheme {
    /// JAR signing.
    V1,
    /// From API level 24.
    V2,
    /// From API level 28.
    V3,
    /// From API level 33.
    V3_1,
}

impl fmt::Display for Scheme {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["v1", "v2", "v3", "v3.1"][*self as usize])
    }
}

/// A signer's certificate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certificate {
    /// Whom it names, such as `CN=Android Debug,O=Android,C=US`. Empty if it is not strict DER.
    pub subject: String,
    /// Its SHA-256 in lower-case hexadecimal, as `apksigner verify --print-certs` prints it.
    pub sha256: String,
}

impl Certificate {
    pub(super) fn of(der: &[u8]) -> Self {
        let parsed = x509_cert::Certificate::from_der(der);
        Self {
            subject: parsed.map(|parsed| parsed.tbs_certificate().subject().to_string()).unwrap_or_default(),
            sha256: hex::encode(Sha256::digest(der)),
        }
    }
}

impl Signatures {
    pub(crate) fn of(archive: &Archive) -> Result<Self> {
        const BLOCK: &str = "APK Signing Block";
        let mut found = Self::default();
        let jar_blocks: Vec<_> =
            archive.entries.iter().filter(|entry| jar::is_signature_block(&entry.name)).collect();
        if !jar_blocks.is_empty() {
            found.schemes.push(Scheme::V1);
        }
        let pairs = block::pairs(&archive.bytes[..archive.directory_offset]).within(BLOCK)?;
        for (id, scheme) in [(block::V2, Scheme::V2), (block::V3, Scheme::V3), (block::V3_1, Scheme::V3_1)] {
            if let Some((_, value)) = pairs.iter().find(|(other, _)| *other == id) {
                found.schemes.push(scheme);
                found.certificates =
                    block::certificates(value).within(BLOCK)?.into_iter().map(Certificate::of).collect();
            }
        }
        if found.schemes == [Scheme::V1] {
            for entry in jar_blocks {
                entry.refuse_over(limits::METADATA_SIZE)?;
                let certificates = jar::certificates(&entry.read()?).within(entry.name.escape_debug())?;
                found.certificates.extend(certificates.iter().map(|der| Certificate::of(der)));
            }
        }
        Ok(found)
    }
}
