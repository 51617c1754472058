//! Where a result goes: a file, whole or not at all, or standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use dexlathe_files::{Output, refuse_overwriting};

/// Runs `write` on the file at `path`, which must not be one of `inputs`, or else on standard output.
pub fn write_to<T>(
    path: Option<&Path>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
    write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        let result = write(&mut out)?;
        out.flush()?;
        anyhow::Ok(result)
    };
    let Some(path) = path else { return buffered(&mut io::stdout().lock()) };
    refuse_overwriting(path, inputs)?;
    let mut output = Output::create(path)?;
    let result = match buffered(&mut output) {
        Err(error) if error.is::<io::Error>() => Err(error).context(path.display().to_string()),
        result => result,
    }?;
    output.commit()?;
    Ok(result)
}
