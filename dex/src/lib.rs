//! Read, edit, write and verify DEX files.
