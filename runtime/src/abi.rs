//! The recorder, for each of Android's ABIs.

use std::fmt;
use std::str::FromStr;

/// An ABI that there is a recorder for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Abi {
    /// 64-bit ARM.
    Arm64V8a,
    /// 32-bit ARM.
    ArmeabiV7a,
    /// 32-bit x86.
    X86,
    /// 64-bit x86.
    X86_64,
}

/// A name that is none of [`Abi::ALL`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no recorder for the ABI `{0}`; there is for {all}", all = Abi::ALL.map(Abi::name).join(", "))]
pub struct UnknownAbi(pub String);

impl Abi {
    /// All of them, in the order of their names.
    pub const ALL: [Self; 4] = [Self::Arm64V8a, Self::ArmeabiV7a, Self::X86, Self::X86_64];

    /// Its folder under `lib/` in an APK.
    pub fn name(self) -> &'static str {
        match self {
            Self::Arm64V8a => "arm64-v8a",
            Self::ArmeabiV7a => "armeabi-v7a",
            Self::X86 => "x86",
            Self::X86_64 => "x86_64",
        }
    }

    /// The recorder's library.
    pub fn library(self) -> &'static [u8] {
        match self {
            Self::Arm64V8a => include_bytes!("../prebuilt/arm64-v8a/libdexlathe.so"),
            Self::ArmeabiV7a => include_bytes!("../prebuilt/armeabi-v7a/libdexlathe.so"),
            Self::X86 => include_bytes!("../prebuilt/x86/libdexlathe.so"),
            Self::X86_64 => include_bytes!("../prebuilt/x86_64/libdexlathe.so"),
        }
    }
}

impl FromStr for Abi {
    type Err = UnknownAbi;

    fn from_str(name: &str) -> Result<Self, UnknownAbi> {
        Self::ALL.into_iter().find(|abi| abi.name() == name).ok_or_else(|| UnknownAbi(name.into()))
    }
}

impl fmt::Display for Abi {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}
