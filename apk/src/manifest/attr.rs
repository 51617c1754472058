//! Attributes of the `android` namespace, with their ids from the framework's `public-final.xml`.

/// An attribute of the `android` namespace. Android finds most by id and some by name, so both are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attr {
    /// Its resource id.
    pub id: u32,
    /// Its name, without the namespace.
    pub name: &'static str,
}

macro_rules! attributes {
    ($($constant:ident = $id:literal $name:literal,)*) => {$(
        #[doc = concat!("`android:", $name, "`")]
        pub const $constant: Attr = Attr { id: $id, name: $name };
    )*};
}

attributes! {
    NAME = 0x0101_0003 "name",
    PERMISSION = 0x0101_0006 "permission",
    HAS_CODE = 0x0101_000c "hasCode",
    ENABLED = 0x0101_000e "enabled",
    DEBUGGABLE = 0x0101_000f "debuggable",
    EXPORTED = 0x0101_0010 "exported",
    PROCESS = 0x0101_0011 "process",
    AUTHORITIES = 0x0101_0018 "authorities",
    INIT_ORDER = 0x0101_001a "initOrder",
    TARGET_PACKAGE = 0x0101_0021 "targetPackage",
    VALUE = 0x0101_0024 "value",
    MIN_SDK_VERSION = 0x0101_020c "minSdkVersion",
    VERSION_CODE = 0x0101_021b "versionCode",
    VERSION_NAME = 0x0101_021c "versionName",
    TARGET_SDK_VERSION = 0x0101_0270 "targetSdkVersion",
    TEST_ONLY = 0x0101_0272 "testOnly",
    EXTRACT_NATIVE_LIBS = 0x0101_04ea "extractNativeLibs",
    IS_SPLIT_REQUIRED = 0x0101_0591 "isSplitRequired",
    SHELL = 0x0101_0594 "shell",
    USE_EMBEDDED_DEX = 0x0101_059e "useEmbeddedDex",
    REQUIRED_SPLIT_TYPES = 0x0101_064e "requiredSplitTypes",
    SPLIT_TYPES = 0x0101_064f "splitTypes",
}
