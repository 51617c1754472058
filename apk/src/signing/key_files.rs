//! Keys from keystores, and from PKCS#8 and certificate files.

use std::path::Path;

use dexlathe_files::Input;
use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy, Pkcs12Limits};
use pkcs8::EncryptedPrivateKeyInfoRef;
use pkcs8::pkcs5::pbes2::Kdf;
use x509_cert::der::{Decode, Reader, SliceReader};

use super::{Key, jks};
use crate::error::{Within, fail};
use crate::{Error, Result, limits};

pub(super) const WRONG_STORE_PASSWORD: &str = "the keystore's password is wrong";
const WRONG_KEY_PASSWORD: &str = "the key's password is wrong";
const DER_SEQUENCE: u8 = 0x30;

/// A JKS or PKCS#12 keystore, opened with its password.
pub struct Keystore {
    name: String,
    password: String,
    keys: Vec<StoredKey>,
}

pub(super) struct StoredKey {
    pub alias: String,
    pub secret: Secret,
    pub chain: Vec<Vec<u8>>,
}

pub(super) enum Secret {
    Pkcs8(Vec<u8>),
    /// Encrypted, with a password that may be its own.
    Jks(Vec<u8>),
}

impl Keystore {
    /// Opens a keystore, whose kind is told from its content.
    pub fn open(path: &Path, password: &str) -> Result<Self> {
        let (bytes, name) = (Input::open(path)?, path.display().to_string());
        let keys = match bytes.first() {
            _ if bytes.starts_with(&jks::MAGIC) => jks::read(&bytes, password),
            Some(&DER_SEQUENCE) => read_pkcs12(&bytes, password),
            _ => Err(Error::new("not a JKS or PKCS#12 keystore")),
        };
        Ok(Self { keys: keys.within(&name)?, name, password: password.to_owned() })
    }

    /// The key called `alias`, or else the only one. `password` is asked only if the keystore's
    /// password does not open the key.
    pub fn key(&self, alias: Option<&str>, password: impl FnOnce() -> Result<String>) -> Result<Key> {
        let unlock = || {
            let stored = self.find(alias)?;
            let pkcs8 = match &stored.secret {
                Secret::Pkcs8(plain) => plain.clone(),
                Secret::Jks(encrypted) => match jks::decrypt(encrypted, &self.password)? {
                    Some(plain) => plain,
                    None => jks::decrypt(encrypted, &password()?)?.ok_or(Error::new(WRONG_KEY_PASSWORD))?,
                },
            };
            Key::new(&pkcs8, stored.chain.clone(), self.name.clone())
        };
        unlock().within(&self.name)
    }

    fn find(&self, alias: Option<&str>) -> Result<&StoredKey> {
        let aliases: Vec<_> = self.keys.iter().map(|key| &key.alias).collect();
        match (alias, &self.keys[..]) {
            (_, []) => fail!("it holds no private key"),
            (None, [only]) => Ok(only),
            (None, _) => fail!("it holds several keys, {aliases:?}: choose one with --ks-key-alias"),
            // Java's keystores ignore the case of an alias.
            (Some(alias), keys) => {
                match keys.iter().find(|key| key.alias.to_lowercase() == alias.to_lowercase()) {
                    Some(key) => Ok(key),
                    None => fail!("no key has the alias {alias:?}; it holds {aliases:?}"),
                }
            }
        }
    }
}

fn read_pkcs12(bytes: &[u8], password: &str) -> Result<Vec<StoredKey>> {
    use p12_keystore::error::Error::{MacError, UnpadError};
    // Java reads no keystore that uses scrypt, and the library panics on a cost of zero.
    let limits = Pkcs12Limits::default().allow_scrypt(false);
    let store = match KeyStore::from_pkcs12_with_limits(bytes, password, Pkcs12ImportPolicy::Strict, &limits)
    {
        Err(MacError(_) | UnpadError) => fail!("{WRONG_STORE_PASSWORD}"),
        other => other.within("not a readable PKCS#12 keystore")?,
    };
    let keys = store.entries().filter_map(|(alias, entry)| {
        let KeyStoreEntry::PrivateKeyChain(entry) = entry else { return None };
        let chain = entry.certs().iter().map(|certificate| certificate.as_der().to_vec()).collect();
        Some(StoredKey { alias: alias.clone(), secret: Secret::Pkcs8(entry.key().as_der().to_vec()), chain })
    });
    Ok(keys.collect())
}

impl Key {
    /// Reads a PKCS#8 key and its X.509 certificates, each in DER or PEM. `password` is asked only if
    /// the key is encrypted.
    pub fn from_files(
        key: &Path,
        certificates: &Path,
        password: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let chain = read_documents(certificates, "CERTIFICATE")?;
        let mut pkcs8 = read_documents(key, "PRIVATE KEY")?.swap_remove(0);
        if let Ok(encrypted) = EncryptedPrivateKeyInfoRef::from_der(&pkcs8) {
            check_rounds(&encrypted).within(key.display())?;
            let plain =
                encrypted.decrypt(password()?).map_err(|_| WRONG_KEY_PASSWORD).within(key.display())?;
            pkcs8 = plain.as_bytes().to_vec();
        }
        let origin = key.display().to_string();
        Self::new(&pkcs8, chain, origin).within(format_args!(
            "{} with {}",
            key.display(),
            certificates.display()
        ))
    }
}

/// The file says how much time and memory its password takes to try.
fn check_rounds(key: &EncryptedPrivateKeyInfoRef) -> Result<()> {
    let rounds = match key.encryption_algorithm.pbes2().map(|scheme| &scheme.kdf) {
        Some(Kdf::Pbkdf2(kdf)) => kdf.iteration_count.into(),
        Some(Kdf::Scrypt(kdf)) => {
            kdf.cost_parameter.saturating_mul(u64::from(kdf.block_size) * u64::from(kdf.parallelization))
        }
        _ => return Ok(()),
    };
    if !(1..=limits::PASSWORD_ROUNDS).contains(&rounds) {
        fail!("its password takes {rounds} rounds to try, not from 1 to {}", limits::PASSWORD_ROUNDS);
    }
    Ok(())
}

/// The documents in a DER file, or those of a PEM file whose label ends in `label`. There is at least one.
fn read_documents(path: &Path, label: &str) -> Result<Vec<Vec<u8>>> {
    let bytes = Input::open(path)?;
    let mut documents = Vec::new();
    if bytes.first() == Some(&DER_SEQUENCE) {
        let mut reader = SliceReader::new(&bytes).within(path.display())?;
        while !reader.is_finished() {
            documents.push(reader.tlv_bytes().within(path.display())?.to_vec());
        }
    } else {
        let blocks = pem::parse_many(&bytes[..]).within(path.display())?.into_iter();
        documents.extend(blocks.filter(|block| block.tag().ends_with(label)).map(pem::Pem::into_contents));
    }
    if documents.is_empty() {
        fail!("{}: holds no {}, in DER or in PEM", path.display(), label.to_lowercase());
    }
    Ok(documents)
}
