//! Bounds on input, each well above what real apps reach.

const MIB: u64 = 1 << 20;

/// What all the entries of one archive may inflate to.
pub const ARCHIVE_SIZE: u64 = 32 * 1024 * MIB;
/// What one entry may inflate to, if it is to be held in memory.
pub const ENTRY_IN_MEMORY: u64 = 1024 * MIB;
/// The size of one DEX file. The largest real ones have about 20 MiB.
pub const DEX_SIZE: u64 = 256 * MIB;
/// The size of all the DEX files of one part.
pub const ALL_DEX_SIZE: u64 = 2048 * MIB;
/// How many DEX files one part may have.
pub const DEX_FILES: usize = 2000;
/// How many DEX files a profile may list, which is all that version 010 can.
pub const PROFILED_DEX_FILES: usize = 255;
/// How many elements and attributes a binary manifest may have. Many can share one long string.
pub const MANIFEST_ITEMS: usize = 200_000;
/// The size of a manifest, and of a profile or one of its sections.
pub const METADATA_SIZE: u64 = 64 * MIB;
/// How deep a manifest's elements may nest.
pub const MANIFEST_DEPTH: usize = 200;
/// How much of a manifest string is decoded. Longer ones are still written back whole.
pub const MANIFEST_STRING_UNITS: usize = 1024;
/// How much of a split archive's APKs is inflated into memory. The rest goes to temporary files.
pub const MEMBERS_IN_MEMORY: u64 = 128 * MIB;
/// How many times its compressed size something large may inflate to, unless it is only copied or hashed.
pub const INFLATION: u64 = 100;
/// The size from which an entry is held to [`INFLATION`].
pub const LARGE_ENTRY: u64 = 16 * MIB;
/// The work of trying a PKCS#8 key's password: PBKDF2's iterations, or scrypt's N × r × p.
pub const PASSWORD_ROUNDS: u64 = 4_000_000;
