//! `disasm`, `asm` and `asm --into`, judged by baksmali, smali and ART.

mod folders;
mod into;
mod peers;
mod text;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use dexlathe_smali_lite::Source;
use dexlathe_tests::{Run, dexlathe};

/// A run of `disasm` or `asm`.
fn convert(verb: &str, input: &Path, output: &Path) -> Command {
    let mut command = dexlathe();
    command.arg(verb).arg(input).option("-o", output);
    command
}

fn smali_files(folder: &Path) -> Vec<PathBuf> {
    Source::find(&[folder]).unwrap().iter().filter_map(Source::path).map(Path::to_owned).collect()
}

/// The text of each class in a folder, by its first line.
fn classes_in(folder: &Path) -> BTreeMap<String, String> {
    let texts = smali_files(folder).into_iter().map(|file| fs::read_to_string(file).unwrap());
    texts.map(|text| (text.lines().next().unwrap().to_owned(), text)).collect()
}

/// A class with one static method, whose code starts on line 5.
fn class_with(code: &str) -> String {
    format!(".class LA;\n.super Ljava/lang/Object;\n.method static f(I)V\n.locals 16\n{code}\n.end method\n")
}
