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
    let mut file = Uncached { output: Output::create(path)?, cached: 0 };
    let result = match buffered(&mut file) {
        Err(error) if error.is::<io::Error>() => Err(error).context(path.display().to_string()),
        result => result,
    }?;
    file.output.commit()?;
    Ok(result)
}

/// Sends a large file to the disk piece by piece. Folded stacks can take a gigabyte, and finding that much
/// fresh memory for the system's cache takes several times as long as writing it.
struct Uncached {
    output: Output,
    cached: usize,
}

impl Write for Uncached {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.cached >= 16 << 20 {
            self.output.as_file().sync_data()?;
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(self.output.as_file(), 0, None, rustix::fs::Advice::DontNeed);
            self.cached = 0;
        }
        self.output.write(bytes).inspect(|written| self.cached += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
