//! The package manager (`PackageManagerShellCommand.java`), and adb's way to it (`adb_install.cpp`).

use std::fs;
use std::path::Path;

use dexlathe_apk::manifest::attr;
use dexlathe_apk::{App, Manifest};

use crate::{api, app, append, files_in, path, setting};

const CODE_FOLDER: &str = "/data/app/~~Qm4xZA==/app-c2Vj==/";

pub fn installed() -> Option<App> {
    App::open(&path("app")).ok()
}

pub fn manifest(app: &App) -> &Manifest {
    app.main_part().manifest().unwrap()
}

/// The app, if `user` has it.
pub fn installed_for(user: &str) -> Option<App> {
    installed().filter(|_| setting("users").lines().any(|line| line == user))
}

pub fn read(file: &str) -> Option<Vec<u8>> {
    fs::read(path("app").join(file.strip_prefix(CODE_FOLDER)?)).ok()
}

/// Android 7.0 keeps adb's daemon from the apps' code (sepolicy's `adbd.te`).
pub fn pull(from: &str, to: &str) -> Result<(), String> {
    let bytes = read(from).filter(|_| api() != 24);
    let bytes = bytes.ok_or(format!("adb: error: remote object '{from}' does not exist"))?;
    println!("{from}: 1 file pulled, 0 skipped. 31.2 MB/s ({} bytes in 0.001s)", bytes.len());
    fs::write(to, bytes).map_err(|error| error.to_string())
}

pub fn install(verb: &str, apks: &[&str], user: Option<&str>) -> Result<(), String> {
    if verb == "install" {
        println!("Performing {} Install", if api() < 24 { "Push" } else { "Streamed" });
    }
    match (commit(apks, user), verb) {
        (Ok(()), _) => println!("Success"),
        // An old phone cannot pass on an exit status.
        (Err(failure), "install") if api() < 24 => println!("\tpkg: /data/local/tmp/0.apk\r\n{failure}\r"),
        (Err(failure), "install") => return Err(format!("adb: failed to install {}: {failure}", apks[0])),
        (Err(failure), _) => return Err(format!("adb: failed to finalize session\n{failure}")),
    }
    Ok(())
}

/// Follows `PackageManagerService.installPackageLI`.
fn other_key(app: &App) -> String {
    let package = &manifest(app).package;
    let permission = app.main_part().manifest_root().unwrap().child("permission");
    match (api(), permission.and_then(|permission| permission.text(attr::NAME))) {
        (21, Some(name)) => format!("INSTALL_FAILED_DUPLICATE_PERMISSION perm={name} pkg={package}"),
        (21, None) => "INSTALL_PARSE_FAILED_INCONSISTENT_CERTIFICATES".into(),
        _ => format!(
            "INSTALL_FAILED_UPDATE_INCOMPATIBLE: Package {package} signatures do not match previously \
             installed version; ignoring!"
        ),
    }
}

/// Without a `user`, every user gets the app.
fn commit(apks: &[&str], user: Option<&str>) -> Result<(), String> {
    let apps: Vec<_> = apks.iter().map(|apk| App::open(Path::new(apk)).unwrap()).collect();
    let signers = |app: &App| app.main_part().signatures().unwrap().certificates;
    let new = &apps[0];
    if let Some(old) = installed() {
        if manifest(new).version_code < manifest(&old).version_code {
            return Err("Failure [INSTALL_FAILED_VERSION_DOWNGRADE]".into());
        }
        if signers(new) != signers(&old) {
            return Err(format!("Failure [{}]", other_key(new)));
        }
    }
    let failure = setting("install-failure");
    if fs::remove_file(path("install-failure")).is_ok() {
        return Err(failure);
    }
    app::stop();
    _ = fs::remove_dir_all(path("app"));
    fs::create_dir(path("app")).and_then(|()| fs::create_dir_all(path("data"))).unwrap();
    append("users", user.unwrap_or(if path("work-profile").exists() { "0\n10" } else { "0" }));
    for (apk, app) in apks.iter().zip(&apps) {
        let name =
            manifest(app).split.as_ref().map_or("base.apk".to_owned(), |split| format!("split_{split}.apk"));
        fs::copy(apk, path("app").join(name)).unwrap();
    }
    Ok(())
}

pub fn pm(words: &[&str], user: &str) -> Result<(), String> {
    let is_installed = |package: &str| installed().is_some_and(|app| manifest(&app).package == package);
    match words {
        ["list", "users"] => {
            println!("Users:\n\tUserInfo{{0:Owner:c13}} running");
            if path("work-profile").exists() {
                println!("\tUserInfo{{10:Work profile:1030}} running");
            }
        }
        ["path", package] if is_installed(package) && installed_for(user).is_some() => {
            for apk in files_in("app") {
                println!("package:{CODE_FOLDER}{}", apk.file_name().unwrap().display());
            }
        }
        ["list", "packages", "-s", package] if path("system").exists() => println!("package:{package}"),
        ["path", _] | ["list", "packages", "-s", _] => {}
        ["uninstall", package] if is_installed(package) => {
            app::stop();
            fs::remove_dir_all(path("app")).and_then(|()| fs::remove_dir_all(path("data"))).unwrap();
            fs::remove_file(path("users")).unwrap();
            println!("Success");
        }
        ["uninstall", _] => println!("Failure [DELETE_FAILED_INTERNAL_ERROR]"),
        ["compile", "-f", "-m", "speed-profile", package] if is_installed(package) => println!("Success"),
        _ => return Err(format!("Unknown command: {}", words.join(" "))),
    }
    Ok(())
}
