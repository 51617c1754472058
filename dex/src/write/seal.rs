//! The header's signature and checksum.

use sha1::{Digest, Sha1};

use crate::format::{CHECKSUMMED_FROM, SIGNED_FROM, adler32, join_adler32};

/// Fills in the signature, and the checksum that covers it.
pub(super) fn seal(bytes: &mut [u8]) {
    let (header, signed) = bytes.split_at_mut(SIGNED_FROM);
    let (signature, of_signed) = rayon::join(|| Sha1::digest(&*signed), || adler32(signed));
    header[CHECKSUMMED_FROM..].copy_from_slice(&signature);
    let checksum = join_adler32(adler32(&signature), of_signed, signed.len());
    header[CHECKSUMMED_FROM - 4..CHECKSUMMED_FROM].copy_from_slice(&checksum.to_le_bytes());
}
