//! What runs inside an instrumented app, as bytes to add to it.
//!
//! An app gets the classes of [`SHIM_DEX`], with [`SETTINGS_PLACEHOLDER`] replaced by its encoded
//! [`Settings`], and a [library](Abi::library) at `lib/<abi>/`[`LIBRARY_FILE`]. Its code then calls these
//! public static methods of [`PROBES_CLASS`]:
//!
//! | method | when |
//! |---|---|
//! | `enter(I)I` | on entry, with the method's id; gives a token |
//! | `exit(I)V` | before each return, with the token |
//! | `thrown(I)V` | when an exception leaves the method, with its id |
//! | `caught(I)V` | at the start of the app's own handlers, with the token |
//! | `allocate(I)V` | before `new-instance` and `filled-new-array`, with the site's id |
//! | `allocateArray(II)V` | before `new-array`, with an [`array_site`] and the length |
//!
//! The shim's annotations have build visibility and must be kept: they make probes several times faster.
//! The sources are in `recorder/` and `shim/`, and `cargo xtask prebuilt` builds them.
//!
//! ```
//! use dexlathe_runtime::{Abi, LIBRARY_FILE, Settings};
//!
//! let abi: Abi = "arm64-v8a".parse()?;
//! assert_eq!(format!("lib/{}/{LIBRARY_FILE}", abi.name()), "lib/arm64-v8a/libdexlathe.so");
//! assert!(abi.library().starts_with(b"\x7fELF"));
//!
//! let settings = Settings { package: Some("com.example".into()), ..Default::default() };
//! assert!(settings.encode().contains("com.example"));
//! # Ok::<(), dexlathe_runtime::UnknownAbi>(())
//! ```

mod abi;
mod settings;

pub use abi::{Abi, UnknownAbi};
pub use dexlathe_capture::coverage::FIRST_FLAG;
pub use settings::{SETTINGS_PLACEHOLDER, Settings, check_agent_options};

/// The Java shim: DEX 035 for API 21, with every class under `dexlathe/`.
pub const SHIM_DEX: &[u8] = include_bytes!("../prebuilt/shim.dex");
/// What hooks and the call log need, apart from the shim: DEX 035 for API 21, from the sources in `hooks/`.
pub const HOOKS_DEX: &[u8] = include_bytes!("../prebuilt/hooks.dex");
/// The descriptor of the class that rewritten code calls.
pub const PROBES_CLASS: &str = "Ldexlathe/Probes;";
/// The class with the same probes for the system's trace, which take names.
pub const SECTIONS_CLASS: &str = "Ldexlathe/Sections;";
/// The class that starts a field build's runtime with `start()V`, and that its app can call.
pub const FIELD_BUILD_CLASS: &str = "Ldexlathe/FieldBuild;";
/// The class whose `allocated(Object, int)` a field build calls with each new object and its site, unless the
/// static boolean `isOff` is set.
pub const SAMPLER_CLASS: &str = "Ldexlathe/ObjectSampler;";
/// The descriptor of the class with `static byte[] FLAGS` and `static void set(int)`, for coverage. A build that
/// uses it needs the condition `coverage.flags`: how many there are, from [`FIRST_FLAG`] on.
pub const COVERAGE_CLASS: &str = "Ldexlathe/Coverage;";
/// The content provider through which captures leave a phone.
pub const PROVIDER_CLASS: &str = "dexlathe.Provider";
/// The name under which the shim looks for the recorder.
pub const LIBRARY_FILE: &str = "libdexlathe.so";

/// The first argument of `allocateArray`, for a site below 2<sup>30</sup> whose elements have 1, 2, 4 or
/// 8 bytes. A reference has 4.
pub fn array_site(site: u32, element_bytes: u32) -> i32 {
    debug_assert!(site < 1 << 30 && matches!(element_bytes, 1 | 2 | 4 | 8));
    (site << 2 | element_bytes.trailing_zeros()).cast_signed()
}
