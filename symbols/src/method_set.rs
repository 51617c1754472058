//! Methods that were picked from the captures of one build, to be found again in the next.

use std::collections::BTreeSet;

use crate::{MethodId, MethodName};

/// Some of an app's methods.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MethodSet {
    /// By their real names, which fit any version of the app.
    Named(BTreeSet<String>),
    /// By their numbers, which fit only the same app.
    Numbered {
        /// That app's hash, as a capture's conditions have it.
        app: String,
        /// The numbers.
        ids: BTreeSet<MethodId>,
    },
}

impl MethodSet {
    /// Whether it has the method with this number and name.
    pub fn contains(&self, id: MethodId, name: MethodName<'_>) -> bool {
        match self {
            Self::Named(names) => names.contains(&name.to_string()),
            Self::Numbered { ids, .. } => ids.contains(&id),
        }
    }
}
