//! Scheme v4: an fs-verity hash tree of the finished APK, in a file of its own (apksig's `V4Signature.java`).

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::Key;
use super::key::Hash;
use crate::Result;
use crate::archive::Rope;
use crate::wire::field;

const VERSION: u32 = 2;
const SHA256: u32 = 1;
const BLOCK: usize = 4096;

/// The `.idsig` file of `apk`, whose v2 or v3 signature signs `digest`.
pub fn sign(apk: &Rope, digest: &[u8], key: &Key) -> Result<Vec<u8>> {
    let mut level = hash_blocks(apk);
    let mut tree = level.clone();
    while level.len() > BLOCK {
        level = hash_blocks(&level.into());
        tree.splice(0..0, level.iter().copied());
    }
    let (root, nothing) = (Sha256::digest(&level), field(&[]));
    let hashing = [&SHA256.to_le_bytes()[..], &[BLOCK.ilog2() as u8], &nothing, &field(&[&root])].concat();
    let identity = [field(&[digest]), field(&[&key.chain()[0]]), nothing].concat();

    let size = (4 + 8 + hashing.len() + identity.len()) as u32;
    let signed = [&size.to_le_bytes()[..], &(apk.len() as u64).to_le_bytes(), &hashing, &identity].concat();
    let signature = field(&[&key.sign(Hash::Sha256, &signed)?]);
    let signing =
        field(&[&identity, &field(&[key.public_key()]), &key.apk_algorithm().to_le_bytes(), &signature]);
    Ok([&VERSION.to_le_bytes()[..], &field(&[&hashing]), &signing, &field(&[&tree])].concat())
}

/// The hash of each block. Both the data and the result are padded with zeros to whole blocks.
fn hash_blocks(data: &Rope) -> Vec<u8> {
    let mut level = vec![0; (data.len().div_ceil(BLOCK) * 32).next_multiple_of(BLOCK)];
    level.par_chunks_mut(32).zip((0..data.len()).into_par_iter().step_by(BLOCK)).for_each(|(hash, start)| {
        let range = start..data.len().min(start + BLOCK);
        let padding = &[0; BLOCK][range.len()..];
        hash.copy_from_slice(
            &data.slices(range).chain([padding]).fold(Sha256::new(), Sha256::chain_update).finalize(),
        );
    });
    level
}
