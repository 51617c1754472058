//! Reading the files that people edit and commit.

use std::path::Path;

use dexlathe_files::Input;
use dexlathe_report::units::size;

use crate::Error;

/// The text of a file of at most `limit` bytes. It is UTF-8, unless a byte-order mark says otherwise.
pub fn read(path: &Path, limit: usize) -> Result<String, Error> {
    let input = Input::open(path)?;
    if input.len() > limit {
        return Err(Error::unfit(path, format_args!("is larger than the limit of {}", size(limit as u64))));
    }
    Ok(encoding_rs::UTF_8.decode(&input).0.into_owned())
}
