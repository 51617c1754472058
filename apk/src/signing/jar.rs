//! Scheme v1, which is JAR signing (apksig's `V1SchemeSigner.java`).

use base64::prelude::*;
use cms::cert::{CertificateChoices, IssuerAndSerialNumber};
use cms::content_info::{CmsVersion, ContentInfo};
use cms::signed_data::{EncapsulatedContentInfo, SignedData, SignerIdentifier, SignerInfo};
use rayon::prelude::*;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use x509_cert::Certificate;
use x509_cert::der::asn1::OctetString;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc5911, rfc5912};
use x509_cert::der::{self, Any, Decode, Encode};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::key::{Hash, Kind};
use super::{Key, Schemes};
use crate::Result;
use crate::archive::Entry;
use crate::error::{Within, fail};
use crate::manifest::Manifest;

const LINE_LENGTH: usize = 70;

/// The name of a file directly under `META-INF/`, in capitals.
fn meta_inf_name(name: &str) -> Option<String> {
    name.strip_prefix("META-INF/").filter(|file| !file.contains('/')).map(str::to_ascii_uppercase)
}

/// Whether an entry holds a signer's certificate and signature.
pub fn is_signature_block(name: &str) -> bool {
    meta_inf_name(name).is_some_and(|file| [".RSA", ".DSA", ".EC"].iter().any(|end| file.ends_with(end)))
}

/// Whether an entry is a part of a JAR signature.
pub fn is_signature_file(name: &str) -> bool {
    let is_text = |file: String| file == "MANIFEST.MF" || file.ends_with(".SF") || file.starts_with("SIG-");
    is_signature_block(name) || meta_inf_name(name).is_some_and(is_text)
}

/// The entries that sign those of an APK.
pub fn sign_apk(entries: &[Entry], key: &Key, manifest: &Manifest, schemes: Schemes) -> Result<[Entry; 3]> {
    let sha256_sdk = if key.kind() == Kind::Dsa { 21 } else { 18 };
    let hash = match key.kind() {
        _ if manifest.min_sdk >= sha256_sdk => Hash::Sha256,
        Kind::Rsa => Hash::Sha1,
        // A split may state no minSdk, but it takes API level 21 to install one.
        _ if manifest.split.is_some() => Hash::Sha256,
        kind => fail!(
            "its minSdk is {}, and {} keys need {sha256_sdk} or more: sign it with an RSA key",
            manifest.min_sdk,
            kind.extension()
        ),
    };
    let later: Vec<_> =
        [(schemes.v2, "2"), (schemes.v3, "3")].iter().filter(|(on, _)| *on).map(|s| s.1).collect();
    sign(entries, key, hash, &later.join(", "))
}

/// The entries that sign those of a bundle.
pub fn sign_bundle(entries: &[Entry], key: &Key) -> Result<[Entry; 3]> {
    sign(entries, key, Hash::Sha256, "")
}

fn sign(entries: &[Entry], key: &Key, hash: Hash, later_schemes: &str) -> Result<[Entry; 3]> {
    let label = if hash == Hash::Sha1 { "SHA1-Digest" } else { "SHA-256-Digest" };
    let files = entries.par_iter().with_max_len(16).filter(|entry| !entry.name.ends_with('/'));
    let sections: Vec<_> = files
        .map(|entry| {
            if entry.name.contains(['\r', '\n']) {
                fail!("a v1 signature cannot hold the entry name {:?}, which has a line break", entry.name);
            }
            let of =
                |digest: Vec<u8>| section(&[("Name", &entry.name), (label, &BASE64_STANDARD.encode(digest))]);
            let in_manifest = of(match (hash, entry.sha256) {
                (Hash::Sha256, Some(known)) => known.to_vec(),
                (Hash::Sha256, None) => hash_entry::<Sha256>(entry)?,
                (Hash::Sha1, _) => hash_entry::<Sha1>(entry)?,
            });
            Ok((of(hash.of(&in_manifest)), in_manifest))
        })
        .collect();
    let (signed, listed): (Vec<_>, Vec<_>) = sections.into_iter().collect::<Result<_>>()?;

    let manifest = [section(&[("Manifest-Version", "1.0")]), listed.concat()].concat();
    let (whole_label, whole) = (format!("{label}-Manifest"), BASE64_STANDARD.encode(hash.of(&manifest)));
    let mut header = vec![("Signature-Version", "1.0"), (&whole_label, &whole)];
    if !later_schemes.is_empty() {
        header.push(("X-Android-APK-Signed", later_schemes));
    }
    let signature_file = [section(&header), signed.concat()].concat();
    let (block, [manifest, signature_entry]) = rayon::join(
        || signed_data(key, hash, key.sign(hash, &signature_file)?).within("the signer's certificate"),
        || {
            [("META-INF/MANIFEST.MF", manifest), ("META-INF/CERT.SF", signature_file.clone())]
                .map(|(name, text)| Entry::new(name, text, false))
        },
    );
    Ok([
        manifest,
        signature_entry,
        Entry::new(format!("META-INF/CERT.{}", key.kind().extension()), block?, false),
    ])
}

fn hash_entry<D: Digest>(entry: &Entry) -> Result<Vec<u8>> {
    let mut hasher = D::new();
    entry.stream(|piece| {
        hasher.update(piece);
        Ok(())
    })?;
    Ok(hasher.finalize().to_vec())
}

/// Attributes and the blank line after them. A long line goes on after a space on the next.
fn section(attributes: &[(&str, &str)]) -> Vec<u8> {
    let mut text = Vec::with_capacity(160);
    for (name, value) in attributes {
        let line = [name, ": ", value].concat();
        let (first, rest) = line.as_bytes().split_at(line.len().min(LINE_LENGTH));
        text.extend(first);
        for continued in rest.chunks(LINE_LENGTH - 1) {
            text.extend(b"\r\n ");
            text.extend(continued);
        }
        text.extend(b"\r\n");
    }
    text.extend(b"\r\n");
    text
}

/// PKCS#7 around a signature, with no signed attributes: old devices misread them.
fn signed_data(key: &Key, hash: Hash, signature: Vec<u8>) -> der::Result<Vec<u8>> {
    let algorithm = |oid| AlgorithmIdentifierOwned { oid, parameters: Some(Any::null()) };
    let digest = algorithm(if hash == Hash::Sha1 { Sha1::OID } else { Sha256::OID });
    let chain = key.chain().iter().map(|der| Certificate::from_der(der)).collect::<der::Result<Vec<_>>>()?;
    let own = chain[0].tbs_certificate();
    let signer = SignerInfo {
        version: CmsVersion::V1,
        sid: SignerIdentifier::IssuerAndSerialNumber(IssuerAndSerialNumber {
            issuer: own.issuer().clone(),
            serial_number: own.serial_number().clone(),
        }),
        digest_alg: digest.clone(),
        signed_attrs: None,
        signature_algorithm: algorithm(match key.kind() {
            Kind::Rsa => rfc5912::RSA_ENCRYPTION,
            Kind::Ec => rfc5912::ID_EC_PUBLIC_KEY,
            Kind::Dsa => rfc5912::DSA_WITH_SHA_256,
        }),
        signature: OctetString::new(signature)?,
        unsigned_attrs: None,
    };
    let certificates: Vec<_> = chain.into_iter().map(CertificateChoices::Certificate).collect();
    let content = SignedData {
        version: CmsVersion::V1,
        digest_algorithms: vec![digest].try_into()?,
        encap_content_info: EncapsulatedContentInfo { econtent_type: rfc5911::ID_DATA, econtent: None },
        certificates: Some(certificates.try_into()?),
        crls: None,
        signer_infos: vec![signer].try_into()?,
    };
    ContentInfo { content_type: rfc5911::ID_SIGNED_DATA, content: Any::encode_from(&content)? }.to_der()
}

/// The certificate of each signer in a signature block.
pub fn certificates(block: &[u8]) -> der::Result<Vec<Vec<u8>>> {
    let content: SignedData = ContentInfo::from_der(block)?.content.decode_as()?;
    let signs = |certificate: &Certificate| {
        content.signer_infos.0.iter().any(|signer| match &signer.sid {
            SignerIdentifier::IssuerAndSerialNumber(id) => {
                id.serial_number == *certificate.tbs_certificate().serial_number()
            }
            SignerIdentifier::SubjectKeyIdentifier(_) => false,
        })
    };
    let listed = content.certificates.iter().flat_map(|set| set.0.iter());
    listed
        .filter_map(|choice| match choice {
            CertificateChoices::Certificate(certificate) if signs(certificate) => Some(certificate.to_der()),
            _ => None,
        })
        .collect()
}
