//! The two small files: the secrets, and the version of the layout with the sampling rate.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, random_hex};

pub const KEYS_FOLDER: &str = "access";
pub const KEYS_FILE: &str = "access/keys.json";
const SETTINGS_FILE: &str = "store.json";
const VERSION: u32 = 1;

/// What callers must know.
#[derive(Serialize, Deserialize)]
pub struct Keys {
    /// It ships in the app, and can only upload.
    pub upload_key: String,
    /// It reads, adds symbol files and sets the sampling rate.
    pub token: String,
}

/// The share of app runs to record, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct SamplingRate(f64);

impl TryFrom<f64> for SamplingRate {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        // `abs` keeps "-0" out of replies.
        (0.0..=1.0).contains(&share).then_some(Self(share.abs())).ok_or("the rate is a number from 0 to 1")
    }
}

impl FromStr for SamplingRate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse().unwrap_or(f64::NAN).try_into()
    }
}

impl fmt::Display for SamplingRate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[derive(Serialize, Deserialize)]
struct Settings {
    rate: SamplingRate,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    contents: T,
}

impl Store {
    /// The secrets, and whether this call made them.
    pub(crate) async fn keys(&self) -> Result<(Keys, bool)> {
        let fresh = Keys { upload_key: random_hex::<16>(), token: random_hex::<24>() };
        let (keys, created) = self.load(KEYS_FILE, fresh).await?;
        let is_sound = |secret: &str| secret.len() >= 16 && secret.bytes().all(|c| c.is_ascii_alphanumeric());
        ensure!(
            is_sound(&keys.upload_key) && is_sound(&keys.token) && keys.upload_key != keys.token,
            "{}: the key and the token must differ, and each have 16 or more letters and digits",
            self.name(KEYS_FILE)
        );
        Ok((keys, created))
    }

    pub(crate) async fn sampling_rate(&self) -> Result<SamplingRate> {
        Ok(self.load(SETTINGS_FILE, Settings { rate: SamplingRate(1.0) }).await?.0.rate)
    }

    pub(crate) async fn set_sampling_rate(&self, rate: SamplingRate) -> Result<()> {
        self.write(&SETTINGS_FILE.into(), encode(Settings { rate })?).await
    }

    async fn load<T: Serialize + DeserializeOwned>(&self, file: &str, fresh: T) -> Result<(T, bool)> {
        let (bytes, created) = self.read_or_create(&file.into(), encode(fresh)?).await?;
        Ok((decode(&bytes).with_context(|| self.name(file))?, created))
    }
}

fn encode(contents: impl Serialize) -> Result<bytes::Bytes> {
    Ok((serde_json::to_string_pretty(&Versioned { version: VERSION, contents })? + "\n").into())
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let Versioned { version, contents: () } = serde_json::from_slice(json)?;
    ensure!(version == VERSION, "this file has version {version}, and needs a newer dexlathe-collector");
    Ok(serde_json::from_slice(json)?)
}
