//! Android apps as a whole: ZIP, signing, manifests, splits, bundles and baseline profiles.
//!
//! An [`App`] is a list of [`Part`]s, whatever its [`Form`]: a DEX file, a jar, an APK, a split set or a
//! bundle. An [`Edit`] collects changes, and writes the app in the same form, aligned and signed.
//!
//! ```
//! use dexlathe_apk::{App, KeyChoice, Signing};
//!
//! # let folder = tempfile::tempdir()?;
//! # let input = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/app/demo.apk");
//! # let output = folder.path().join("out.apk");
//! let app = App::open(&input)?;
//! let mut edit = app.edit();
//! for part in app.parts() {
//!     // A rewriter would change each file's bytes here.
//!     let packed = part.dex_files()?.into_iter().map(|dex| part.pack_dex(dex.bytes)).collect();
//!     edit.set_dex(part.id(), packed);
//! }
//! edit.set_debuggable();
//! edit.write(&output, &Signing { key: KeyChoice::Unsigned, ..Signing::default() })?.commit()?;
//!
//! assert!(App::open(&output)?.main_part().manifest().is_some_and(|manifest| manifest.debuggable));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | folder | job | uses |
//! |---|---|---|
//! | `archive` | ZIP as Android reads it, and aligned as it wants it | |
//! | [`manifest`] | binary and protobuf XML, and the facts in them | |
//! | `profile` | baseline profiles, by index | `archive` |
//! | `signing` | keys, and the schemes v1 to v4 | `archive`, `manifest` |
//! | `app` | opening each form as a list of parts | the above |
//! | `edit` | changing the parts, and writing them | the above |
//! | [`inspect`], [`verify`] | describing an app, and checking it as Android would | `app` |
//! | `code` | the DEX files as models, and packing them again with their profiles | the above |

mod app;
mod archive;
mod code;
mod edit;
mod error;
pub mod inspect;
mod limits;
pub mod manifest;
mod profile;
mod signing;
pub mod verify;
mod wire;

pub use app::{App, DexFile, Form, Part, PartId, Role};
pub use archive::Entry;
pub use bytes::Bytes;
pub use code::{AppDex, Code, PackedCode};
pub use edit::{Edit, PackedDex, Staged};
pub use error::{Error, Result};
pub use manifest::Manifest;
pub use profile::{DexProfile, MethodFlags};
pub use signing::{Certificate, Key, KeyChoice, Keystore, Scheme, Schemes, Signatures, Signing};
