//! `dexlathe doctor`.

use std::io::{self, Write};

use dexlathe_apk::Key;

use crate::Status;
use crate::commands::device::{DeviceArgs, for_terminal};
use crate::commands::output::allow_closed_pipe;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    device: DeviceArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let key = Key::load_default()
            .map_err(anyhow::Error::from)
            .map(|key| format!("{key}, SHA-256 {}", key.certificate().sha256));
        let adb = dexlathe_record::describe_adb().map_err(anyhow::Error::from);
        // Without adb, the phone's check would only say the same again.
        let phone = adb.is_ok().then(|| Ok(dexlathe_record::describe_phone(self.device.serial())?));

        let mut status = Status::Done;
        for (name, outcome) in
            [("key", key), ("adb", adb)].into_iter().chain(phone.map(|phone| ("phone", phone)))
        {
            let (verdict, text) = match outcome {
                Ok(text) => ("ok", text),
                Err(error) => {
                    status = Status::Rejected;
                    ("FAILED", format!("{error:#}"))
                }
            };
            allow_closed_pipe(writeln!(io::stdout(), "{verdict:6} {name}: {}", for_terminal(&text)))?;
        }
        Ok(status)
    }
}
