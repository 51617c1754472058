//! One file of an archive, held as the archive holds it.

use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::deflate;
use crate::error::{Within, fail};
use crate::{Result, limits};

/// A file in an app. Cloning it copies no data.
#[derive(Clone)]
pub struct Entry {
    pub(crate) name: String,
    /// The contents, deflated unless `stored`.
    pub(crate) data: Bytes,
    pub(crate) stored: bool,
    pub(crate) size: u64,
    pub(crate) crc32: u32,
    /// Where `data` starts in the archive that it was read from.
    pub(crate) offset: u64,
    /// The encryption flag, which Android ignores.
    pub(crate) flagged_encrypted: bool,
    /// The hash of the contents, if it was taken before they were deflated.
    pub(crate) sha256: Option<[u8; 32]>,
}

impl Entry {
    /// A new entry, which is deflated unless `stored`.
    pub(crate) fn new(name: impl Into<String>, contents: impl Into<Bytes>, stored: bool) -> Self {
        let contents: Bytes = contents.into();
        Self {
            name: name.into(),
            size: contents.len() as u64,
            crc32: crc32fast::hash(&contents),
            data: if stored { contents } else { deflate::deflate(contents).into() },
            stored,
            offset: 0,
            flagged_encrypted: false,
            sha256: None,
        }
    }

    /// A new entry whose hash is taken now, so that a JAR signature need not inflate it again.
    pub(crate) fn hashed(name: &str, contents: Bytes, stored: bool) -> Self {
        let (entry, hash) =
            rayon::join(|| Self::new(name, contents.clone(), stored), || Sha256::digest(&contents));
        Self { sha256: Some(hash.into()), ..entry }
    }

    /// Its path in the archive. In a bundle, that starts with the module's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its size when inflated.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The room that its data takes in the archive.
    pub fn compressed_size(&self) -> u64 {
        self.data.len() as u64
    }

    /// Where its data starts in the archive that it was read from.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether it is held without compression.
    pub fn is_stored(&self) -> bool {
        self.stored
    }

    /// Its contents, which are borrowed from the archive if it is stored.
    pub fn read(&self) -> Result<Bytes> {
        if self.stored {
            return Ok(self.data.clone());
        }
        self.refuse_over(limits::ENTRY_IN_MEMORY)?;
        deflate::inflate(&self.data, self.size as usize).map(Bytes::from).within(self.name.escape_debug())
    }

    /// Hands its contents to `sink` piece by piece, in bounded memory.
    pub(crate) fn stream(&self, mut sink: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if self.stored || self.size <= 1 << 20 {
            return sink(&self.read()?);
        }
        deflate::inflate_into(&self.data, self.size, sink).within(self.name.escape_debug())
    }

    /// Refuses contents that are past `limit`, or far larger than any real file's compressed data gives.
    pub(crate) fn refuse_over(&self, limit: u64) -> Result<()> {
        let (name, size, compressed) = (self.name.escape_debug(), self.size, self.compressed_size());
        if size > limit {
            fail!("{name}: has {size} bytes, past the limit of {} MiB: is this a ZIP bomb?", limit >> 20);
        } else if size > limits::LARGE_ENTRY && size / limits::INFLATION > compressed {
            fail!("{name}: inflates from {compressed} to {size} bytes: is this a ZIP bomb?");
        }
        Ok(())
    }

    /// What the offset of its data must be a multiple of, in an APK.
    pub(crate) fn alignment(&self) -> u16 {
        match self.stored {
            false => 1,
            // Libraries are mapped in place, and pages have up to 16 KB.
            true if self.name.ends_with(".so") => 16384,
            true => 4,
        }
    }
}
