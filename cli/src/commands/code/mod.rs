//! Commands that turn bytecode into text and back.

mod asm;
mod disasm;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show an app's code as smali, or write a file for each class
    Disasm(disasm::Args),
    /// Assemble smali into a DEX file, or into an app
    Asm(Box<asm::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Disasm(args) => args.run(),
            Self::Asm(args) => args.run(),
        }
    }
}

/// Shows `1 class` or `2 classes`.
fn classes(count: usize) -> String {
    format!("{count} {}", if count == 1 { "class" } else { "classes" })
}
