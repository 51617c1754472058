//! Android apps as a whole: ZIP, signing, manifests, splits, bundles and baseline profiles.
