//! Commands on what runs inside an app.

use std::path::PathBuf;

use dexlathe_runtime::Abi;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the JVMTI agent, which records allocations, frees, GC, locks and the heap
    ///
    /// Its options are comma-separated: dir=DIR, sample=BYTES (0 for every allocation), depth=FRAMES,
    /// heap=exit|now|off, exceptions=on, methods=on, limit=BYTES
    Agent {
        /// The process's ABI: arm64-v8a, armeabi-v7a, x86 or x86_64
        #[arg(long)]
        abi: Abi,
        /// Where to write the library
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        let Self::Agent { abi, output } = self;
        dexlathe_files::write(&output, abi.library())?;
        Ok(Status::Done)
    }
}
