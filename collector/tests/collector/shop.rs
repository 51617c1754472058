//! A made-up app, with the methods and sites of `FieldCapture::example`, and ways to look at the store.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use chrono::{Days, Utc};
use datafusion::arrow::array::RecordBatch;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use dexlathe_capture::field::{FieldCapture, Frame, Incident, Kind, Sample};
use dexlathe_symbols::{self as symbols, Chunk, DexMethod, Mapping, MethodId, MethodName, SiteSymbol, Size};

/// Each version has one build.
pub fn example(version: u8, seed: u64) -> FieldCapture {
    FieldCapture::example([version; 16], version.into(), seed)
}

/// A capture with nothing in it but stalls, each in the method of a class at a line.
pub fn stalls(version: u8, run_id: u64, sequence: u32, places: &[(&str, &str, u32)]) -> FieldCapture {
    let stall = |&(class, method, line): &(&str, &str, u32)| Incident {
        kind: Kind::SlowMessage,
        duration_ms: 200,
        samples: vec![Sample { ms: 200, frames: vec![Frame::new(class, method, line)] }],
        ..Incident::default()
    };
    let (build_id, version_code, incidents) =
        ([version; 16], version.into(), places.iter().map(stall).collect());
    FieldCapture { build_id, version_code, run_id, sequence, incidents, ..FieldCapture::default() }
}

/// The symbol file of a build with the examples' methods and these, each a class and a name.
pub fn symbol_file(version: u8, more: &[(&str, &str)], mapping: &str) -> Vec<u8> {
    let classes: Vec<_> = (0..200).map(|number| format!("com.example.Class{number}")).collect();
    let mut chunk = Chunk::default();
    for ((class, name), id) in
        classes.iter().map(|class| (&**class, "run")).chain(more.iter().copied()).zip(0..)
    {
        let descriptor = format!("L{};", class.replace('.', "/"));
        let file = format!("{}.java", class.rsplit('.').next().unwrap());
        let file = Some(&*file);
        chunk.push_dex_method(DexMethod { class: &descriptor, name, types: "V", file, lines: Some([1, 99]) });
        let frame =
            symbols::Frame { method: MethodName { class, name, parameters: "" }, file, line: Some(12) };
        let (container, size) = (MethodId(id), Size::Exact(24));
        chunk.push_site(SiteSymbol { container, frame, type_name: "com.example.Listener", size });
    }
    let read = || Mapping::from_bytes(mapping.into(), "mapping.txt".as_ref()).unwrap();
    let (mapping, mut bytes) = (if mapping.is_empty() { Mapping::default() } else { read() }, Vec::new());
    symbols::write_symbols(&mut bytes, [version; 16], [&chunk], &mapping).unwrap();
    bytes
}

/// Every file below `folder`, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    paths.sort();
    paths
}

pub fn copy_folder(from: &Path, to: &Path) {
    for file in files(from) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(file, copy)).unwrap();
    }
}

pub fn rows(file: &Path) -> Vec<RecordBatch> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(file).unwrap()).unwrap();
    reader.build().unwrap().map(Result::unwrap).collect()
}

/// Makes it as if what a stopped collector has just taken had come some days ago, and was never summed.
pub fn backdate(data: &Path, days: u64) {
    let today = Utc::now().date_naive();
    let folder = |day| data.join(format!("uploads/day={day}"));
    // Midnight may have passed during the test.
    for recent in [today - Days::new(1), today].map(folder).iter().filter(|folder| folder.exists()) {
        copy_folder(recent, &folder(today - Days::new(days)));
        fs::remove_dir_all(recent).unwrap();
    }
    _ = fs::remove_dir_all(data.join("rollups"));
}
