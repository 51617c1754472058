//! The app's process, and the commands that reach it (`ActivityManagerShellCommand.java`, `Content.java`).

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{env, fs, thread};

use crate::packages::{installed, manifest};
use crate::{api, append, files_in, path, setting};

fn package() -> Option<String> {
    installed().map(|app| manifest(&app).package.clone())
}

fn is_alive(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|status| !status.contains(") Z "))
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
fn start(reason: &str) -> bool {
    if pid().is_some() {
        return true;
    }
    stop();
    fs::create_dir(path("process")).unwrap();
    let mut child = Command::new(env::var_os("STAND_IN_DALVIKVM").unwrap())
        .arg(format!("-Ddexlathe.dir={}", path("data/captures").display()))
        .args(["-cp".as_ref(), path("app/base.apk").as_os_str(), "com.example.demo.Main".as_ref()])
        .arg(path("process"))
        .args([reason, &setting("fault")])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(path("process/stderr")).unwrap())
        .spawn()
        .unwrap();
    let pid = child.id();
    fs::write(path("process/pid"), pid.to_string()).unwrap();
    wait_until(|| path("process/ready").exists() || child.try_wait().unwrap().is_some());
    let stderr = setting("process/stderr");
    if let Some((_, trace)) = stderr.split_once("Exception in thread \"main\" ") {
        let report = format!("FATAL EXCEPTION: main\nProcess: {}, PID: {pid}\n{trace}", package().unwrap());
        let milliseconds = UNIX_EPOCH.elapsed().unwrap().subsec_millis();
        for line in report.lines() {
            append(
                "crashes",
                &format!("01-05 12:00:00.{milliseconds:03} {pid:5} {pid:5} E AndroidRuntime: {line}"),
            );
        }
    }
    path("process/ready").exists()
}

pub fn am(words: &[&str]) -> Result<(), String> {
    match words {
        ["get-current-user"] if api() >= 24 => println!("0"),
        ["force-stop", _] => stop(),
        ["start", "-W", "-a", action, "-c", category, "-n", component] => {
            println!("Starting: Intent {{ act={action} cat=[{category}] cmp={component} }}");
            if package().is_none_or(|package| *component != format!("{package}/.MainActivity")) {
                return Err(format!("Error type 3\nError: Activity class {{{component}}} does not exist."));
            }
            let (state, time) =
                if start("launch") { ("COLD", "TotalTime: 412\n") } else { ("UNKNOWN (0)", "") };
            println!(
                "Status: ok\nLaunchState: {state}\nActivity: {component}\n{time}WaitTime: 420\nComplete"
            );
        }
        ["broadcast", "-a", action, "-n", component] => {
            println!("Broadcasting: Intent {{ act={action} flg=0x400000 cmp={component} }}");
            println!("Broadcast completed: result={}", u8::from(start("broadcast")));
        }
        _ => return Err(format!("usage: am [subcommand] [options]\nError: unknown command '{}'", words[0])),
    }
    Ok(())
}

/// Toolbox's `ps` takes `-A` for a name to look for, and toybox's lists only the shell's own without it.
pub fn ps(options: &[&str]) {
    println!("USER           PID  PPID        VSZ    RSS WCHAN            ADDR S NAME");
    if let Some((pid, package)) = pid().zip(package()).filter(|_| (options == ["-A"]) == (api() >= 26)) {
        println!("u0_a123      {pid:>5}   812   15204352 161240 0                   0 S {package}");
    }
}

/// Answers for the provider that `instrument` adds. Like the real command, it never fails.
pub fn content(words: &[&str]) {
    let option = |name| words[1..].chunks(2).find(|pair| pair[0] == name).map(|pair| pair[1]);
    let (authority, name) =
        option("--uri").unwrap().strip_prefix("content://").unwrap().split_once('/').unwrap();
    let has_provider = installed().is_some_and(|app| {
        let is_instrumented = app.main_part().entry("lib/x86_64/libdexlathe.so").is_some();
        is_instrumented && authority == format!("{}.dexlathe", manifest(&app).package)
    });
    if !has_provider || !start("provider") {
        eprintln!("Error while accessing provider:{authority}");
        return eprintln!("java.lang.IllegalStateException: Could not find provider: {authority}");
    }
    let captures = files_in("data/captures");
    let reply = |entry| println!("Result: Bundle[{{{entry}}}]");
    match (words[0], option("--method")) {
        ("query", _) if captures.is_empty() => println!("No result found."),
        ("query", _) => {
            for (row, file) in captures.iter().enumerate() {
                let (name, size) = (file.file_name().unwrap().display(), file.metadata().unwrap().len());
                // A capture may grow before it is read.
                println!("Row: {row} name={name}, size={}", size / 2);
            }
            print!("{}", setting("more-rows"));
        }
        ("read", _) => io::stdout().write_all(&fs::read(path("data/captures").join(name)).unwrap()).unwrap(),
        ("call", Some("mark")) => {
            fs::write(path("process/draft"), option("--arg").unwrap()).unwrap();
            fs::rename(path("process/draft"), path("process/mark")).unwrap();
            wait_until(|| !path("process/mark").exists());
            reply("result=ok");
        }
        ("call", Some("clear")) => {
            let live = format!("-{}-", pid().unwrap());
            let ended =
                captures.iter().filter(|file| !file.file_name().unwrap().to_string_lossy().contains(&live));
            ended.for_each(|file| fs::remove_file(file).unwrap());
            reply("result=ok");
        }
        ("call", Some("heap")) if manifest(&installed().unwrap()).debuggable => reply("result=ok"),
        ("call", Some("heap")) => reply("error=the agent is not running"),
        _ => reply("error=unknown method"),
    }
}
