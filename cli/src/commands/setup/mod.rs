//! Commands for setting dexlathe up on a computer.

mod doctor;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;

use crate::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check adb, the phone and the signing key
    Doctor(doctor::Args),
    /// Print a script with which a shell completes these commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write one for each command
    Man {
        /// The folder for all the pages
        #[arg(short, long, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        let mut command = super::Command::command();
        match self {
            Self::Doctor(args) => return args.run(),
            Self::Completions { shell } => {
                // The generator panics if it cannot write.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command, "dexlathe", &mut script);
                io::stdout().write_all(&script)?;
            }
            Self::Man { output: None } => clap_mangen::Man::new(command).render(&mut io::stdout().lock())?,
            Self::Man { output: Some(folder) } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .map_err(dexlathe_files::Error::at(&folder))?,
        }
        Ok(Status::Done)
    }
}
