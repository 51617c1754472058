//! A stand-in for `adb` and one phone, which runs apps on the host ART. It opens no socket.
//!
//! Like BusyBox, it is whichever command it was called as. `exec-out` hands its line to a real shell,
//! whose path holds only these commands. Replies follow the AOSP file that is named beside each.
//!
//! The phone is the folder that `STAND_IN_PHONE` names:
//!
//! | file | holds |
//! |---|---|
//! | `devices` | the lines of `adb devices` |
//! | `api` | the API level |
//! | `fault` | how the app crashes, as `fixtures/record/app/Main.java` reads it |
//! | `install-failure` | the reply to the next installation that passes the other checks |
//! | `cut` | the connection is cut half way through the reply to any line with this text |
//! | `more-rows` | what the provider lists after its captures |
//! | `work-profile` | if it exists, there is a user 10. `managed` there forbids debugging |
//! | `users` | the users who have the app, a line for each |
//! | `system` | if it exists, the app came with the phone |
//! | `log` | each command so far, as a JSON array, without its `--user` |
//! | `app/`, `data/`, `process/`, `crashes` | the app's APKs, its data, its running process, the crash log |

mod app;
mod packages;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::UNIX_EPOCH;
use std::{env, fs};

/// A path in the phone's folder.
fn path(name: &str) -> PathBuf {
    Path::new(&env::var_os("STAND_IN_PHONE").expect("STAND_IN_PHONE is set")).join(name)
}

/// A file of the phone, which is empty if it is missing.
fn setting(name: &str) -> String {
    fs::read_to_string(path(name)).unwrap_or_default()
}

fn append(name: &str, line: &str) {
    let mut file = fs::File::options().create(true).append(true).open(path(name)).unwrap();
    file.write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn api() -> u32 {
    setting("api").parse().unwrap()
}

fn files_in(name: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(path(name)).into_iter().flatten().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().collect();
    let mut words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    words[0] = words[0].rsplit('/').next().unwrap();
    let user = words
        .iter()
        .position(|word| *word == "--user")
        .map(|at| words.drain(at..at + 2).next_back().unwrap());
    append("log", &serde_json::to_string(&words).unwrap());
    match run(&words, user) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
    }
}

fn run(words: &[&str], user: Option<&str>) -> Result<(), String> {
    if api() < 23 && ["am", "pm", "content"].contains(&words[0]) {
        eprintln!("WARNING: linker: libvendor.so has text relocations. Please fix.");
    }
    if user == Some("10") && setting("work-profile") == "managed" {
        return Err("java.lang.SecurityException: Shell does not have permission to access user 10".into());
    }
    match words {
        ["adb", "devices"] => println!("List of devices attached\n{}", setting("devices")),
        ["adb", "-s", serial, ..] if !setting("devices").contains(&format!("{serial}\tdevice")) => {
            return Err(format!("adb: device '{serial}' not found"));
        }
        ["adb", "-s", _, "exec-out", line] => exec_out(line),
        ["adb", "-s", _, "pull", from, to] => packages::pull(from, to)?,
        ["adb", "-s", _, verb @ ("install" | "install-multiple"), "-r", "-t", apks @ ..] => {
            packages::install(verb, apks, user)?
        }
        ["cat", file] => io::stdout().write_all(&packages::read(file).ok_or("No such file")?).unwrap(),
        ["getprop", "ro.build.version.sdk"] => println!("{}", api()),
        ["settings", "get", "secure", "android_id"] => println!("5f1d3c9a7b2e4d60"),
        ["date", "+%s.%N"] => {
            let now = UNIX_EPOCH.elapsed().unwrap();
            let fraction = if api() < 28 { "N".to_owned() } else { format!("{:09}", now.subsec_nanos()) };
            println!("{}.{fraction}", now.as_secs());
        }
        ["logcat", "-d", "-b", "crash", "-v", "threadtime"] => print!("{}", setting("crashes")),
        ["pm", rest @ ..] | ["cmd", "package", rest @ ..] => packages::pm(rest, user.unwrap_or("0"))?,
        ["am", rest @ ..] => app::am(rest, user)?,
        ["ps", rest @ ..] => app::ps(rest),
        ["content", rest @ ..] => app::content(rest, user.unwrap_or("0")),
        _ => return Err(format!("the stand-in does not know {words:?}")),
    }
    Ok(())
}

/// Succeeds whatever happens, as in `client/commandline.cpp`.
fn exec_out(line: &str) {
    let output =
        Command::new("/bin/sh").args(["-c", line]).env("PATH", path("bin")).current_dir(path("")).output();
    let (reply, cut) = (output.unwrap().stdout, setting("cut"));
    let sent = if !cut.is_empty() && line.contains(&cut) { reply.len() / 2 } else { reply.len() };
    io::stdout().write_all(&reply[..sent]).unwrap();
}
