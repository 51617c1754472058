//! The command line: arguments, progress and printing. The work is done in the other crates.
//!
//! | in `commands` | holds | calls on |
//! |---|---|---|
//! | `instrument`, `field_args` | `instrument` | `dexlathe_instrument` |
//! | `device` | the commands that drive a phone | `dexlathe_record` |
//! | `reports` | `report`, `diff`, `retrace` | `dexlathe_report`, `dexlathe_symbols` |
//! | `budgets`, `config` | `size`, `baseline`, `gate`, and `dexlathe.toml` | `dexlathe_gate` |
//! | `code` | `disasm`, `asm` | `dexlathe_smali_lite` |
//! | `checks`, `packages` | `verify`, `inspect`, `sign` | `dexlathe_apk` |
//! | `runtime` | `agent` | `dexlathe_runtime` |
//! | `setup` | `doctor`, `completions`, `man` | |
//! | `output` | where a result goes, and in which format | `dexlathe_files` |
//!
//! The whole binary is:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     dexlathe::main()
//! }
//! ```

// These do not panic at a closed pipe, as the standard ones do.
#[macro_use(eprint, eprintln)]
extern crate anstream;

mod commands;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use clap::builder::Styles;
use dexlathe_files::Staging;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command ended, as its exit status.
#[derive(Clone, Copy)]
pub enum Status {
    /// The job is done.
    Done = 0,
    /// A check said no.
    Rejected = 1,
    /// The usage or the input was bad.
    BadInput = 2,
    /// A check could say neither yes nor no.
    Inconclusive = 3,
}

/// The status that shells give a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    // This fails if the signals are ignored, as under `nohup`, and so they stay.
    _ = ctrlc::try_set_handler(|| Staging::discard_all_and_exit(INTERRUPTED));
    let command = commands::config::arguments().map(commands::Command::parse_from);
    let status = command.and_then(commands::Command::run).unwrap_or_else(|error| {
        if commands::output::is_closed_pipe(&error) {
            return Status::Done;
        }
        let style = *Styles::styled().get_error();
        _ = writeln!(anstream::stderr(), "{style}error:{style:#} {error:#}");
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
