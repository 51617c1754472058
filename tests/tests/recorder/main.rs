//! The recorder and its shim, driven by programs that call the probes by hand.
//!
//! The scenarios run on the host ART, and on each shipped library under `qemu-user`. What happens in an
//! installed app runs on the host ART, against stand-ins for the framework.

mod art;
mod binaries;
mod emulated;
mod manifests;
mod phone;
mod samples;
mod scenarios;
mod script;
mod startup;

use std::fs;
use std::path::{Path, PathBuf};

use dexlathe_capture::{Capture, MethodId};

fn shared_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("recorder").join(name)
}

/// An empty folder that lasts until the next run of the tests.
fn shared_folder(name: &str) -> PathBuf {
    let folder = shared_path(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Everything in a folder, which must all be sound captures, with their sizes.
fn captures(folder: &Path) -> Vec<(Capture, usize)> {
    let read = |path: PathBuf| {
        assert_eq!(path.extension().unwrap(), dexlathe_capture::EXTENSION);
        let bytes = fs::read(path).unwrap();
        let capture = Capture::read(&bytes).unwrap();
        assert_eq!(capture.damage, [""; 0]);
        (capture, bytes.len())
    };
    fs::read_dir(folder).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

fn only_capture(folder: &Path) -> (Capture, usize) {
    let [capture] = captures(folder).try_into().expect("one capture");
    capture
}

fn calls(capture: &Capture, method: u32) -> u64 {
    let nodes = capture.trees.iter().flat_map(|tree| &tree.nodes).map(|node| (node.method, node.calls));
    let flat = capture.trees.iter().flat_map(|tree| &tree.flat).map(|flat| (flat.method, flat.calls));
    nodes.chain(flat).filter(|&(id, _)| id == MethodId(method)).map(|(_, calls)| calls).sum()
}
