//! Where a result goes: a file, whole or not at all, or standard output.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use anyhow::Context;
use dexlathe_files::{Output, refuse_overwriting};

/// The format that was chosen, or else the one that the output's extension stands for.
pub fn format_of<F>(chosen: Option<F>, output: &Path, of_file: fn(&Path) -> Option<F>) -> anyhow::Result<F> {
    chosen.or_else(|| of_file(output)).with_context(|| {
        format!("{}: its extension stands for no format; choose one with `--format`", output.display())
    })
}

/// Prints a result as JSON, or else as `text` writes it.
pub fn print<T: serde::Serialize>(
    result: &T,
    json: bool,
    text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        serde_json::to_writer_pretty(&mut out, result)?;
        writeln!(out)?;
    } else {
        text(&mut out)?;
    }
    out.flush()
}

/// Whether a reader such as `head` has seen all that it wants.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// For printing a verdict: a reader that stops early must not turn a failure into a pass.
pub fn allow_closed_pipe(printed: Result<(), impl Into<anyhow::Error>>) -> anyhow::Result<()> {
    printed.map_err(Into::into).or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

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
    let (sender, pieces) = mpsc::sync_channel(64);
    let (result, stored) = thread::scope(|scope| {
        let storing = scope.spawn(|| store(pieces, &mut output));
        let result = buffered(&mut Pieces(sender));
        (result, storing.join().expect("storing does not panic"))
    });
    stored.with_context(|| path.display().to_string())?;
    let result = result?;
    output.commit()?;
    Ok(result)
}

/// Hands what is written to another thread, which waits for the disk meanwhile.
struct Pieces(SyncSender<Vec<u8>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Keeps a large file out of the system's cache. Folded stacks can take a gigabyte, and finding that much
/// fresh memory takes several times as long as writing it.
fn store(pieces: Receiver<Vec<u8>>, output: &mut Output) -> io::Result<()> {
    let mut cached = 0;
    for piece in pieces {
        output.write_all(&piece)?;
        cached += piece.len();
        if cached >= 16 << 20 {
            output.as_file().sync_data()?;
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(output.as_file(), 0, None, rustix::fs::Advice::DontNeed);
            cached = 0;
        }
    }
    Ok(())
}
