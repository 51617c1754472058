//! The options that choose a key and signature schemes, named as apksigner names them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dexlathe_apk::{Key, KeyChoice, Keystore, Schemes, Signing};

use super::passwords::{self, Passwords};

/// How to sign the app that a command writes.
#[derive(clap::Args)]
#[command(next_help_heading = "Signing")]
#[command(group = clap::ArgGroup::new("given_key").args(["ks", "key"]))]
pub struct SigningArgs {
    /// A JKS or PKCS#12 keystore [default: ~/.android/debug.keystore, or else a key made on first use]
    #[arg(long, value_name = "FILE")]
    ks: Option<PathBuf>,
    /// The key to use, if the keystore holds several
    #[arg(long, value_name = "ALIAS", requires = "ks")]
    ks_key_alias: Option<String>,
    /// The keystore's password: pass:TEXT, env:NAME, file:PATH or stdin [default: stdin]
    #[arg(long, value_name = "SOURCE", requires = "ks", allow_hyphen_values = true)]
    ks_pass: Option<String>,
    /// The key's own password, if it has one, from the same sources
    #[arg(long, value_name = "SOURCE", requires = "given_key", allow_hyphen_values = true)]
    key_pass: Option<String>,
    /// A PKCS#8 private key, in DER or PEM
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// The X.509 certificate chain of --key, in DER or PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// Add a JAR signature [default: if minSdk is below 24]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    v1_signing_enabled: Option<bool>,
    /// Add a v2 signature [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    v2_signing_enabled: Option<bool>,
    /// Add a v3 signature [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    v3_signing_enabled: Option<bool>,
    /// Write OUT.idsig, for `adb install --incremental` [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    v4_signing_enabled: Option<bool>,
    /// Only align, and leave the app for a signer of your own
    #[arg(long, conflicts_with_all = [
        "given_key", "v1_signing_enabled", "v2_signing_enabled", "v3_signing_enabled", "v4_signing_enabled"
    ])]
    no_sign: bool,
}

impl SigningArgs {
    /// The files that these options name, which no output may replace.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let password_files = [&self.ks_pass, &self.key_pass]
            .into_iter()
            .flatten()
            .filter_map(|source| passwords::file_of(source));
        [&self.ks, &self.key, &self.cert].into_iter().flatten().map(PathBuf::as_path).chain(password_files)
    }

    /// Loads the key that the options name. This may prompt for passwords, so call it before long work.
    pub fn resolve(&self) -> dexlathe_apk::Result<Signing> {
        let mut passwords = Passwords::default();
        let key_pass = self.key_pass.as_deref();
        let key = match (&self.ks, self.key.as_ref().zip(self.cert.as_ref())) {
            (Some(path), _) => {
                // A missing file is reported before its password is asked for.
                dexlathe_files::Input::open(path)?;
                let keystore = Keystore::open(path, &passwords.read("--ks-pass", self.ks_pass.as_deref())?)?;
                let key =
                    keystore.key(self.ks_key_alias.as_deref(), || passwords.read("--key-pass", key_pass))?;
                KeyChoice::Given(Arc::new(key))
            }
            (_, Some((key, cert))) => KeyChoice::Given(Arc::new(Key::from_files(key, cert, || {
                passwords.read("--key-pass", key_pass)
            })?)),
            _ if self.no_sign => KeyChoice::Unsigned,
            _ => KeyChoice::Default,
        };
        let default = Schemes::default();
        let schemes = Schemes {
            v1: self.v1_signing_enabled,
            v2: self.v2_signing_enabled.unwrap_or(default.v2),
            v3: self.v3_signing_enabled.unwrap_or(default.v3),
            v4: self.v4_signing_enabled.unwrap_or(default.v4),
        };
        Ok(Signing { key, schemes })
    }
}
