//! The package manager (`PackageManagerShellCommand.java`), and adb's way to it (`adb_install.cpp`).

use std::fs;
use std::path::Path;

use dexlathe_apk::{App, Manifest};

use crate::{api, app, files_in, path, setting};

const CODE_FOLDER: &str = "/data/app/~~Qm4xZA==/app-c2Vj==/";

pub fn installed() -> Option<App> {
    App::open(&path("app")).ok()
}

pub fn manifest(app: &App) -> &Manifest {
    app.main_part().manifest().unwrap()
}

pub fn pull(from: &str, to: &str) -> Result<(), String> {
    let source = from.strip_prefix(CODE_FOLDER).map(|name| path("app").join(name));
    match source.and_then(|source| fs::copy(source, to).ok()) {
        Some(bytes) => println!("{from}: 1 file pulled, 0 skipped. 31.2 MB/s ({bytes} bytes in 0.001s)"),
        None => {
            return Err(format!(
                "adb: error: failed to stat remote object '{from}': No such file or directory"
            ));
        }
    }
    Ok(())
}

pub fn install(verb: &str, apks: &[&str]) -> Result<(), String> {
    match (commit(apks), verb) {
        (Ok(()), _) => println!("Success"),
        // An old phone cannot pass on an exit status.
        (Err(failure), "install") if api() < 24 => println!("\tpkg: /data/local/tmp/0.apk\r\n{failure}\r"),
        (Err(failure), "install") => return Err(format!("adb: failed to install {}: {failure}", apks[0])),
        (Err(failure), _) => return Err(format!("adb: failed to finalize session\n{failure}")),
    }
    Ok(())
}

fn commit(apks: &[&str]) -> Result<(), String> {
    let apps: Vec<_> = apks.iter().map(|apk| App::open(Path::new(apk)).unwrap()).collect();
    let signers = |app: &App| app.main_part().signatures().unwrap().certificates;
    let (new, package) = (&apps[0], &manifest(&apps[0]).package);
    if let Some(old) = installed() {
        if manifest(new).version_code < manifest(&old).version_code {
            return Err("Failure [INSTALL_FAILED_VERSION_DOWNGRADE]".into());
        }
        if signers(new) != signers(&old) {
            return Err(format!(
                "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE: Existing package {package} signatures do not match \
                 newer version; ignoring!]"
            ));
        }
    }
    let failure = setting("install-failure");
    if fs::remove_file(path("install-failure")).is_ok() {
        return Err(failure);
    }
    app::stop();
    _ = fs::remove_dir_all(path("app"));
    fs::create_dir(path("app")).and_then(|()| fs::create_dir_all(path("data"))).unwrap();
    for (apk, app) in apks.iter().zip(&apps) {
        let name =
            manifest(app).split.as_ref().map_or("base.apk".to_owned(), |split| format!("split_{split}.apk"));
        fs::copy(apk, path("app").join(name)).unwrap();
    }
    Ok(())
}

pub fn pm(words: &[&str]) -> Result<(), String> {
    let is_installed = |package: &str| installed().is_some_and(|app| manifest(&app).package == package);
    match words {
        ["path", package] if is_installed(package) => {
            for apk in files_in("app") {
                println!("package:{CODE_FOLDER}{}", apk.file_name().unwrap().display());
            }
        }
        ["list", "packages", "-s", package] if path("system").exists() => println!("package:{package}"),
        ["path", _] | ["list", "packages", "-s", _] => {}
        ["uninstall", package] if is_installed(package) => {
            app::stop();
            fs::remove_dir_all(path("app")).and_then(|()| fs::remove_dir_all(path("data"))).unwrap();
            println!("Success");
        }
        ["uninstall", _] => println!("Failure [DELETE_FAILED_INTERNAL_ERROR]"),
        ["compile", "-f", "-m", "speed-profile", package] if is_installed(package) => println!("Success"),
        _ => return Err(format!("Unknown command: {}", words.join(" "))),
    }
    Ok(())
}
