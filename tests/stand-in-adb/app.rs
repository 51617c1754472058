//! The app's process, and the commands that reach it (`ActivityManagerShellCommand.java`, `Content.java`).

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, fs, thread};

use dexlathe_apk::App;
use dexlathe_apk::manifest::{Element, attr};

use crate::packages::{installed, installed_for, manifest};
use crate::{api, append, path, setting};

const LIBRARY: &str = "libdexlathe.so";

fn package() -> Option<String> {
    installed().map(|app| manifest(&app).package.clone())
}

fn provider(app: &App) -> Option<&Element> {
    app.main_part().manifest_root()?.child("application")?.child("provider")
}

fn is_alive(pid: &str) -> bool {
    fs::exists(format!("/proc/{pid}")).unwrap()
}

fn pid() -> Option<String> {
    Some(setting("process/pid")).filter(|pid| !pid.is_empty() && is_alive(pid))
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(50), "the app does not respond");
        thread::sleep(Duration::from_millis(5));
    }
}

/// The app ends itself when its folder goes.
pub fn stop() {
    let pid = pid();
    _ = fs::remove_dir_all(path("process"));
    wait_until(|| !pid.as_deref().is_some_and(is_alive));
}

/// Starts the app unless it runs, and says whether it came up. A crash is logged as `RuntimeInit.java` does it.
/// There is room for one user's process at a time.
fn start(reason: &str, user: &str) -> bool {
    let Some(app) = installed_for(user) else { return false };
    if pid().is_some() && setting("process/user") == user {
        return true;
    }
    stop();
    fs::create_dir(path("process")).and_then(|()| fs::write(path("process/user"), user)).unwrap();
    fs::create_dir_all(path(&format!("data/user/{user}/{}", manifest(&app).package))).unwrap();
    if let Some(library) = app.main_part().entry(&format!("lib/x86_64/{LIBRARY}")) {
        fs::write(path("process").join(LIBRARY), library.read().unwrap()).unwrap();
    }
    // Like the zygote, the shell reaps the process, whose id would otherwise still take signals.
    let mut child = Command::new("/bin/sh")
        .args(["-c", r#""$@" & printf $! >"$0"; wait"#])
        .args([path("process/pid"), env::var_os("STAND_IN_DALVIKVM").unwrap().into()])
        .args(["-Xcompiler-option", "--debuggable"].iter().filter(|_| manifest(&app).debuggable))
        .args([format!("-Dtest.api={}", api()), format!("-Dtest.uid={user}10123").replace("=0", "=")])
        .arg(format!("-Dtest.data={}", path("data").display()))
        .args(["-cp".into(), env::var_os("STAND_IN_FRAMEWORK").unwrap(), "AppProcess".into()])
        .args([path("process"), path("app/base.apk")])
        .args([
            provider(&app).and_then(|tag| tag.text(attr::NAME)).unwrap_or_default(),
            reason,
            &setting("fault"),
        ])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(path("process/stderr")).unwrap())
        .spawn()
        .unwrap();
    wait_until(|| path("process/ready").exists() && pid().is_some() || child.try_wait().unwrap().is_some());
    let (pid, stderr) = (setting("process/pid"), setting("process/stderr"));
    if let Some((_, trace)) = stderr.split_once("Exception in thread \"main\" ") {
        let report = format!("FATAL EXCEPTION: main\nProcess: {}, PID: {pid}\n{trace}", package().unwrap());
        let milliseconds = UNIX_EPOCH.elapsed().unwrap().subsec_millis();
        for line in report.lines() {
            append(
                "crashes",
                &format!("01-05 12:00:00.{milliseconds:03} {pid:>5} {pid:>5} E AndroidRuntime: {line}"),
            );
        }
    }
    path("process/ready").exists()
}

pub fn am(words: &[&str], user: Option<&str>) -> Result<(), String> {
    match words {
        ["get-current-user"] if api() >= 24 => println!("0"),
        ["force-stop", _] if user.is_none_or(|user| user == setting("process/user")) => stop(),
        ["force-stop", _] => {}
        ["start", "-W", "-a", action, "-c", category, "-n", component] => {
            println!("Starting: Intent {{ act={action} cat=[{category}] cmp={component} }}");
            if package().is_none_or(|package| *component != format!("{package}/.MainActivity")) {
                return Err(format!("Error type 3\nError: Activity class {{{component}}} does not exist."));
            }
            let (state, time) = if start("launch", user.unwrap_or("0")) {
                ("COLD", "TotalTime: 412\n")
            } else {
                ("UNKNOWN (0)", "")
            };
            let state = if api() >= 29 { format!("LaunchState: {state}\n") } else { String::new() };
            println!("Status: ok\n{state}Activity: {component}\n{time}WaitTime: 420\nComplete");
        }
        ["broadcast", "-a", action, "-n", component] => {
            println!("Broadcasting: Intent {{ act={action} flg=0x400000 cmp={component} }}");
            println!("Broadcast completed: result={}", u8::from(start("broadcast", user.unwrap_or("0"))));
        }
        _ => return Err(format!("usage: am [subcommand] [options]\nError: unknown command '{}'", words[0])),
    }
    Ok(())
}

/// Toolbox's `ps` takes `-A` for a name to look for, and toybox's lists only the shell's own without it.
pub fn ps(options: &[&str]) {
    println!("USER           PID  PPID        VSZ    RSS WCHAN            ADDR S NAME");
    if let Some((pid, package)) = pid().zip(package()).filter(|_| (options == ["-A"]) == (api() >= 26)) {
        let user = setting("process/user");
        println!("u{user}_a123      {pid:>5}   812   15204352 161240 0                   0 S {package}");
    }
}

/// Hands a command to the app's provider. Like the real one, it never fails.
pub fn content(words: &[&str], user: &str) {
    let option = |name| words[1..].chunks(2).find(|pair| pair[0] == name).map_or("", |pair| pair[1]);
    let uri = option("--uri").strip_prefix("content://").unwrap();
    let (authority, name) = uri.split_at(uri.find('/').unwrap());
    let fail = |cause: &str| eprintln!("Error while accessing provider:{authority}\n{cause}");
    let is_declared =
        |app: App| provider(&app).and_then(|tag| tag.text(attr::AUTHORITIES)) == Some(authority);
    if !installed().is_some_and(is_declared) || !start("provider", user) {
        return fail(&format!("java.lang.IllegalStateException: Could not find provider: {authority}"));
    }
    fs::write(path("process/draft"), [words[0], name, option("--method"), option("--arg")].join("\0"))
        .unwrap();
    fs::rename(path("process/draft"), path("process/request")).unwrap();
    wait_until(|| !path("process/request").exists());
    match fs::read(path("process/reply")) {
        Ok(reply) => {
            io::stdout().write_all(&reply).and_then(|()| fs::remove_file(path("process/reply"))).unwrap()
        }
        Err(_) => fail(&setting("process/refusal")),
    }
    if words[0] == "query" {
        print!("{}", setting("more-rows"));
    }
}
