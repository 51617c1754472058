//! A JKS or PKCS#12 keystore, or a file with a key and its certificate.
#![no_main]

use dexlathe_apk::{Key, Keystore};
use dexlathe_fuzz::{Outcome, PASSWORD, Scratch};
use sha1::{Digest, Sha1};

dexlathe_fuzz::target!(try_input);

/// Mends the hash that ends a JKS keystore.
fn mended(bytes: &[u8]) -> Vec<u8> {
    let Some((covered @ [0xfe, 0xed, ..], _)) = bytes.split_last_chunk::<20>() else { return bytes.to_vec() };
    let password: Vec<_> = PASSWORD.encode_utf16().flat_map(u16::to_be_bytes).collect();
    [covered, &Sha1::digest([&password, &b"Mighty Aphrodite"[..], covered].concat())].concat()
}

fn try_input(bytes: &[u8]) -> Outcome {
    let scratch = Scratch::default();
    let (path, password) = (scratch.file("given", &mended(bytes)), || Ok(PASSWORD.to_owned()));
    let key = match Keystore::open(&path, PASSWORD) {
        Ok(keystore) => keystore.key(None, password).or_else(|_| keystore.key(Some("other"), password))?,
        Err(_) => Key::from_files(&path, &path, password)?,
    };
    key.certificate();
    Ok(())
}
