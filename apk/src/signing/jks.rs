//! Java's own keystore format (OpenJDK's `JavaKeyStore.java` and `KeyProtector.java`).

use sha1::{Digest, Sha1};
use x509_cert::der::asn1::{AnyRef, OctetStringRef};
use x509_cert::der::{self, Decode, Reader as _};

use super::key_files::{Secret, StoredKey, WRONG_STORE_PASSWORD};
use crate::Result;
use crate::error::{Within, fail};
use crate::wire::Reader;

pub const MAGIC: [u8; 4] = [0xfe, 0xed, 0xfe, 0xed];
const PRIVATE_KEY: u32 = 1;
const HASH_SIZE: usize = 20;

fn keyed(password: &str) -> Sha1 {
    Sha1::new_with_prefix(password.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>())
}

/// The keys of a keystore, still encrypted.
pub fn read(bytes: &[u8], password: &str) -> Result<Vec<StoredKey>> {
    let mut reader = Reader::big_endian(bytes);
    let [_magic, version, count] = reader.read::<[u32; 3]>()?;
    let certificate = |reader: &mut Reader| {
        if version > 1 {
            let _type = reader.short_field()?;
        }
        reader.field().map(<[u8]>::to_vec)
    };
    let mut keys = Vec::new();
    for _ in 0..count {
        let (kind, alias, _time) = (reader.u32()?, reader.short_field()?, reader.u64()?);
        if kind == PRIVATE_KEY {
            let secret = Secret::Jks(reader.field()?.to_vec());
            let chain = (0..reader.u32()?).map(|_| certificate(&mut reader)).collect::<Result<_>>()?;
            keys.push(StoredKey { alias: String::from_utf8_lossy(alias).into(), secret, chain });
        } else {
            certificate(&mut reader)?;
        }
    }
    let covered = &bytes[..bytes.len() - reader.rest().len()];
    if keyed(password).chain_update("Mighty Aphrodite").chain_update(covered).finalize()[..]
        != *reader.take(HASH_SIZE)?
    {
        fail!("{WRONG_STORE_PASSWORD}");
    }
    Ok(keys)
}

/// The PKCS#8 inside an `EncryptedPrivateKeyInfo`, unless the password is wrong.
pub fn decrypt(encrypted: &[u8], password: &str) -> Result<Option<Vec<u8>>> {
    let data = AnyRef::from_der(encrypted).and_then(|info| {
        info.sequence(|fields| {
            let _algorithm: AnyRef = fields.decode()?;
            Ok::<_, der::Error>(fields.decode::<&OctetStringRef>()?.as_bytes())
        })
    });
    let mut reader = Reader::new(data.within("the key is damaged")?);
    let mut pad = reader.take(HASH_SIZE)?.to_vec();
    let mut plain = reader.take(reader.rest().len().saturating_sub(HASH_SIZE))?.to_vec();
    for block in plain.chunks_mut(HASH_SIZE) {
        pad = keyed(password).chain_update(&pad).finalize().to_vec();
        block.iter_mut().zip(&pad).for_each(|(byte, mask)| *byte ^= mask);
    }
    Ok((keyed(password).chain_update(&plain).finalize()[..] == *reader.rest()).then_some(plain))
}
