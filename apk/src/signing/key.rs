//! A private key with its certificates.

use pkcs8::{DecodePrivateKey, DecodePublicKey, PrivateKeyInfoRef};
use rsa::Pkcs1v15Sign;
use rsa::signature::SignatureEncoding;
use rsa::signature::hazmat::PrehashSigner;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use x509_cert::der::oid::db::rfc5912;
use x509_cert::der::{Decode, Encode};

use super::Certificate;
use crate::error::{Within, fail};
use crate::{Error, Result};

/// A key that signs apps: RSA, EC or DSA. Signing with it is deterministic.
pub struct Key {
    private: Private,
    /// In DER, the key's own first.
    chain: Vec<Vec<u8>>,
    /// The first certificate's `SubjectPublicKeyInfo`.
    public_key: Vec<u8>,
    origin: String,
}

enum Private {
    Rsa(rsa::PrivateKey),
    P256(p256::ecdsa::SigningKey),
    P384(p384::ecdsa::SigningKey),
    P521(p521::ecdsa::SigningKey),
    Dsa(dsa::SigningKey),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Rsa,
    Ec,
    Dsa,
}

impl Kind {
    /// How the name of a JAR signature block ends.
    pub fn extension(self) -> &'static str {
        ["RSA", "EC", "DSA"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hash {
    Sha1,
    Sha256,
}

impl Hash {
    pub fn of(self, bytes: &[u8]) -> Vec<u8> {
        match self {
            Self::Sha1 => Sha1::digest(bytes).to_vec(),
            Self::Sha256 => Sha256::digest(bytes).to_vec(),
        }
    }
}

impl Private {
    fn parse(pkcs8: &[u8]) -> Result<Self> {
        let algorithm = PrivateKeyInfoRef::from_der(pkcs8).within("not a PKCS#8 private key")?.algorithm;
        match (algorithm.oid, algorithm.parameters_oid()) {
            (rfc5912::RSA_ENCRYPTION, _) => DecodePrivateKey::from_pkcs8_der(pkcs8).map(Self::Rsa),
            (rfc5912::ID_DSA, _) => DecodePrivateKey::from_pkcs8_der(pkcs8).map(Self::Dsa),
            (_, Ok(rfc5912::SECP_256_R_1)) => DecodePrivateKey::from_pkcs8_der(pkcs8).map(Self::P256),
            (_, Ok(rfc5912::SECP_384_R_1)) => DecodePrivateKey::from_pkcs8_der(pkcs8).map(Self::P384),
            (_, Ok(rfc5912::SECP_521_R_1)) => DecodePrivateKey::from_pkcs8_der(pkcs8).map(Self::P521),
            (oid, _) => fail!(
                "Android does not accept this kind of key ({oid}): use RSA, DSA, or EC on P-256, P-384 or P-521"
            ),
        }
        .within("the private key is not usable")
    }

    fn belongs_to(&self, public_key: &[u8]) -> bool {
        fn same<K: DecodePublicKey + PartialEq>(ours: &K, der: &[u8]) -> bool {
            K::from_public_key_der(der).is_ok_and(|theirs| theirs == *ours)
        }
        match self {
            Self::Rsa(key) => same(&key.to_public_key(), public_key),
            Self::P256(key) => same(key.verifying_key(), public_key),
            Self::P384(key) => same(key.verifying_key(), public_key),
            Self::P521(key) => same(key.verifying_key(), public_key),
            Self::Dsa(key) => same(key.verifying_key(), public_key),
        }
    }
}

/// Whose it is, and the file that it came from.
impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}", self.certificate().subject, self.origin)
    }
}

impl Key {
    pub(super) fn new(pkcs8: &[u8], chain: Vec<Vec<u8>>, origin: String) -> Result<Self> {
        let private = Private::parse(pkcs8)?;
        let Some(first) = chain.first() else { fail!("the key has no certificate") };
        let public_key = x509_cert::Certificate::from_der(first)
            .and_then(|certificate| certificate.tbs_certificate().subject_public_key_info().to_der())
            .within("not an X.509 certificate")?;
        if !private.belongs_to(&public_key) {
            fail!("the certificate is not that of the private key");
        }
        Ok(Self { private, chain, public_key, origin })
    }

    /// Its certificate.
    pub fn certificate(&self) -> Certificate {
        Certificate::of(&self.chain[0])
    }

    pub(super) fn chain(&self) -> &[Vec<u8>] {
        &self.chain
    }

    pub(super) fn public_key(&self) -> &[u8] {
        &self.public_key
    }

    pub(super) fn kind(&self) -> Kind {
        match self.private {
            Private::Rsa(_) => Kind::Rsa,
            Private::P256(_) | Private::P384(_) | Private::P521(_) => Kind::Ec,
            Private::Dsa(_) => Kind::Dsa,
        }
    }

    /// The id of its algorithm with SHA-256, in apksig's `SignatureAlgorithm.java`.
    pub(super) fn apk_algorithm(&self) -> u32 {
        match self.kind() {
            Kind::Rsa => 0x0103,
            Kind::Ec => 0x0201,
            Kind::Dsa => 0x0301,
        }
    }

    pub(super) fn sign(&self, hash: Hash, message: &[u8]) -> Result<Vec<u8>> {
        fn der<S: SignatureEncoding>(key: &impl PrehashSigner<S>, digest: &[u8]) -> Result<Vec<u8>> {
            key.sign_prehash(digest).map(|signature| signature.to_vec()).map_err(Error::new)
        }
        let digest = hash.of(message);
        match &self.private {
            Private::Rsa(key) if hash == Hash::Sha1 => {
                key.sign(Pkcs1v15Sign::new::<Sha1>(), &digest).map_err(Error::new)
            }
            Private::Rsa(key) => key.sign(Pkcs1v15Sign::new::<Sha256>(), &digest).map_err(Error::new),
            Private::P256(key) => der::<p256::ecdsa::DerSignature>(key, &digest),
            Private::P384(key) => der::<p384::ecdsa::DerSignature>(key, &digest),
            // The library wants half the curve's bits or more. Leading zeros leave the number as it is.
            Private::P521(key) => der::<p521::ecdsa::DerSignature>(key, &[&[0; 16], &digest[..]].concat()),
            Private::Dsa(key) => der::<dsa::Signature>(key, &digest),
        }
        .within(format_args!("signing with {}", self.origin))
    }
}
