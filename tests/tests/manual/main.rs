//! The manual, taken at its word: its commands run, its links lead somewhere, and files work as people save them.

mod commands;
mod folder;
mod links;
mod pages;
mod saved_files;
mod stored_formats;
