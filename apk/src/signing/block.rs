//! The APK Signing Block, with schemes v2 and v3 (apksig's `ApkSigningBlockUtils.java`,
//! `V2SchemeSigner.java` and `V3SchemeSigner.java`).

use bytes::BufMut;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::key::Hash;
use super::{Key, Schemes, V2_SDK};
use crate::Result;
use crate::archive::{Rope, Sections};
use crate::wire::{Reader, field};

pub const V2: u32 = 0x7109_871a;
pub const V3: u32 = 0xf053_68c0;
pub const V3_1: u32 = 0x1b93_ad61;
const MAGIC: &[u8; 16] = b"APK Sig Block 42";
/// The v2 attribute that names a later scheme, so that stripping that scheme is noticed.
const STRIPPING_PROTECTION: u32 = 0xbeef_f00d;
const CHUNK: usize = 1 << 20;

/// The hash that v2, v3 and v4 sign.
pub fn content_digest(sections: &Sections) -> [u8; 32] {
    let [directory, end] = [sections.directory.clone(), sections.end_record(0)].map(Rope::from);
    let chunks: Vec<_> = [&sections.body, &directory, &end]
        .into_iter()
        .flat_map(|rope| (0..rope.len()).step_by(CHUNK).map(move |at| (rope, at..rope.len().min(at + CHUNK))))
        .collect();
    let start =
        |tag: u8, count: usize| Sha256::new_with_prefix([tag]).chain_update((count as u32).to_le_bytes());
    let hashes: Vec<_> = chunks
        .into_par_iter()
        .with_max_len(1)
        .map(|(rope, range)| {
            rope.slices(range.clone()).fold(start(0xa5, range.len()), Sha256::chain_update).finalize()
        })
        .collect();
    hashes.iter().fold(start(0x5a, hashes.len()), Sha256::chain_update).finalize().into()
}

/// The block that signs `digest`.
pub fn sign(digest: &[u8], key: &Key, schemes: Schemes) -> Result<Vec<u8>> {
    let protection = field(&[&STRIPPING_PROTECTION.to_le_bytes(), &3u32.to_le_bytes()]);
    let levels = [V2_SDK.to_le_bytes(), i32::MAX.to_le_bytes()].concat();
    let (v2, v3) = rayon::join(
        || schemes.v2.then(|| signers(digest, key, &[], if schemes.v3 { &protection } else { &[] })),
        || schemes.v3.then(|| signers(digest, key, &levels, &[])),
    );
    let mut pairs = Vec::new();
    for (id, value) in [(V2, v2), (V3, v3)] {
        if let Some(value) = value.transpose()? {
            pairs.put_u64_le(4 + value.len() as u64);
            pairs.put_u32_le(id);
            pairs.extend(value);
        }
    }
    let size = ((pairs.len() + 8 + MAGIC.len()) as u64).to_le_bytes();
    Ok([&size, &pairs[..], &size, MAGIC].concat())
}

/// A list of one signer. The schemes differ only in that v3 states a range of API `levels`.
fn signers(digest: &[u8], key: &Key, levels: &[u8], attributes: &[u8]) -> Result<Vec<u8>> {
    let by_algorithm =
        |value: &[u8]| field(&[&field(&[&key.apk_algorithm().to_le_bytes(), &field(&[value])])]);
    let certificates: Vec<u8> = key.chain().iter().flat_map(|certificate| field(&[certificate])).collect();
    let signed = [&by_algorithm(digest), &field(&[&certificates]), levels, &field(&[attributes])].concat();
    let signatures = by_algorithm(&key.sign(Hash::Sha256, &signed)?);
    Ok(field(&[&field(&[&field(&[&signed]), levels, &signatures, &field(&[key.public_key()])])]))
}

/// The ids and values in the block that ends `bytes`, if one does.
pub fn pairs(bytes: &[u8]) -> Result<Vec<(u32, &[u8])>> {
    let Some((rest, size)) = bytes.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk) else {
        return Ok(Vec::new());
    };
    let mut reader = Reader::at(rest, (bytes.len() as u64).wrapping_sub(u64::from_le_bytes(*size)))?;
    let mut pairs = Vec::new();
    while !reader.is_empty() {
        let length = reader.u64()?;
        let mut pair = Reader::new(reader.take(length)?);
        pairs.push((pair.u32()?, pair.rest()));
    }
    Ok(pairs)
}

/// The first certificate of each signer in a v2 or v3 value.
pub fn certificates(value: &[u8]) -> Result<Vec<&[u8]>> {
    let mut signers = Reader::new(value).nested()?;
    let mut certificates = Vec::new();
    while !signers.is_empty() {
        let mut signed = signers.nested()?.nested()?;
        let _digests = signed.field()?;
        certificates.push(signed.nested()?.field()?);
    }
    Ok(certificates)
}
