//! Apps as packages, judged by apksigner, zipalign, aapt2, bundletool, profman and the `zip` crate.

mod bundles;
mod corpus;
mod dex_files;
mod keys;
mod manifests;
mod odd;
mod profiles;
mod refusals;
mod splits;
mod support;
