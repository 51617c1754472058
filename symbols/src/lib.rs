//! Real names: R8 mappings, patterns and the symbol file.
