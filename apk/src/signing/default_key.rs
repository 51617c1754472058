//! The key that signs when the user names none.

use std::error::Error as AnyError;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use etcetera::BaseStrategy;
use p12_keystore::{KeyStoreEntry, PrivateKeyChain};
use pkcs8::EncodePrivateKey;
use sha2::Sha256;
use x509_cert::TbsCertificate;
use x509_cert::builder::profile::BuilderProfile;
use x509_cert::builder::{self, Builder, CertificateBuilder};
use x509_cert::der::Encode;
use x509_cert::ext::Extension;
use x509_cert::name::Name;
use x509_cert::spki::{SubjectPublicKeyInfoOwned, SubjectPublicKeyInfoRef};
use x509_cert::time::Validity;

use super::{Key, Keystore};
use crate::Result;
use crate::error::Within;

/// Both keystores use the alias and password that Android's tools give a debug key.
const ALIAS: &str = "androiddebugkey";
const PASSWORD: &str = "android";
const LIFETIME: Duration = Duration::from_hours(24 * 365 * 50);

impl Key {
    /// The Android SDK's debug key if there is one, or else our own, which the first use makes.
    pub fn load_default() -> Result<Self> {
        let folders = etcetera::choose_base_strategy().within("finding the default key")?;
        let sdk_home = env::var_os("ANDROID_USER_HOME").filter(|home| !home.is_empty());
        let debug = sdk_home
            .map_or_else(|| folders.home_dir().join(".android"), PathBuf::from)
            .join("debug.keystore");
        let path = if debug.exists() { debug } else { folders.config_dir().join("dexlathe/signing.p12") };
        if !path.exists() {
            create(&path).within(format_args!("{}: making a signing key", path.display()))?;
        }
        Keystore::open(&path, PASSWORD)
            .and_then(|keystore| keystore.key(Some(ALIAS), || Ok(PASSWORD.to_owned())))
            .within("the default key does not load; name another with --ks")
    }
}

/// Makes a keystore at `path` that only its owner can read. If two runs race, the first one's stays.
fn create(path: &Path) -> Result<(), Box<dyn AnyError>> {
    let folder = path.parent().expect("the path has a folder");
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&generate()?)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(()),
    }
}

/// A PKCS#12 keystore with a new RSA key, which is the kind that every Android version accepts.
fn generate() -> Result<Vec<u8>, Box<dyn AnyError>> {
    let key = rsa::PrivateKey::new(&mut rand::rng(), 2048)?;
    let public_key = SubjectPublicKeyInfoOwned::from_key(&key.to_public_key())?;
    let profile = SelfSigned("CN=dexlathe".parse()?);
    let certificate =
        CertificateBuilder::new(profile, 1u32.into(), Validity::from_now(LIFETIME)?, public_key)?
            .build::<_, rsa::pkcs1v15::Signature>(&rsa::pkcs1v15::SigningKey::<Sha256>::new(key.clone()))?;

    let private = p12_keystore::PrivateKey::from_der(key.to_pkcs8_der()?.as_bytes())?;
    let chain = [p12_keystore::Certificate::from_der(&certificate.to_der()?)?];
    let mut store = p12_keystore::KeyStore::new();
    store.add_entry(ALIAS, KeyStoreEntry::PrivateKeyChain(PrivateKeyChain::new(ALIAS, private, chain)));
    // The password is no secret, so stretching it would only slow each run.
    Ok(store.writer(PASSWORD).encryption_iterations(2).mac_iterations(2).write()?)
}

/// A certificate that is its own issuer, with no extensions.
struct SelfSigned(Name);

impl BuilderProfile for SelfSigned {
    fn get_issuer(&self, subject: &Name) -> Name {
        subject.clone()
    }

    fn get_subject(&self) -> Name {
        self.0.clone()
    }

    fn build_extensions(
        &self,
        _key: SubjectPublicKeyInfoRef,
        _issuer_key: SubjectPublicKeyInfoRef,
        _certificate: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        Ok(Vec::new())
    }
}
