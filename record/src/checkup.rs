//! Whether this computer and its phone are fit to record with.

use crate::Result;
use crate::adb::{self, Adb};
use crate::error::refuse;
use crate::phone::Phone;

/// The oldest Android that runs an instrumented app.
const OLDEST_API: u32 = 21;

/// Which `adb` would be used.
pub fn describe_adb() -> Result<String> {
    Ok(adb::find()?.display().to_string())
}

/// Which phone would be used, if it can be.
pub fn describe_phone(serial: Option<&str>) -> Result<String> {
    let Phone { adb: Adb { serial, .. }, api, .. } = Phone::connect(serial)?;
    if api < OLDEST_API {
        refuse!("{serial} has API level {api}, and an instrumented app needs {OLDEST_API} (Android 5)");
    }
    Ok(format!("{serial}, API level {api}"))
}
