//! The capture format, for its writer and its readers.
