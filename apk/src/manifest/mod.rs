//! `AndroidManifest.xml`: the facts that it states, and an editor for both of its encodings.
//!
//! ```no_run
//! use dexlathe_apk::manifest::{Element, attr};
//!
//! # let app = dexlathe_apk::App::open("app.apk".as_ref())?;
//! let mut edit = app.edit();
//! if let Some(manifest) = edit.manifest(app.main_part().id()) {
//!     manifest.child_or_insert("application").push(Element::new("profileable").with(attr::SHELL, true));
//! }
//! # Ok::<(), dexlathe_apk::Error>(())
//! ```

pub mod attr;
mod binary;
mod facts;
mod pool;
mod proto;
mod tree;

use bytes::Bytes;
pub use facts::Manifest;
pub use tree::{Element, Value};

use crate::Result;

const ANDROID_NAMESPACE: &str = "http://schemas.android.com/apk/res/android";

/// A manifest, with what it takes to write it back in the encoding that it came in.
#[derive(Clone)]
pub(crate) struct Document {
    pub root: Element,
    encoding: Encoding,
}

#[derive(Clone)]
enum Encoding {
    /// In an APK.
    Binary(binary::Surroundings),
    /// In a bundle.
    Protobuf,
}

impl Document {
    pub fn from_binary(bytes: &Bytes) -> Result<Self> {
        binary::read(bytes)
            .map(|(root, surroundings)| Self { root, encoding: Encoding::Binary(surroundings) })
    }

    pub fn from_protobuf(bytes: &Bytes) -> Result<Self> {
        proto::read(bytes).map(|root| Self { root, encoding: Encoding::Protobuf })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.encoding {
            Encoding::Binary(surroundings) => binary::write(&self.root, surroundings),
            Encoding::Protobuf => proto::write(&self.root),
        }
    }
}
