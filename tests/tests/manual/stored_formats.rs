//! The table of stored formats. Each sample but a field build's state is opened whole by its own suite.

#[expect(dead_code)]
#[path = "../../../runtime/recorder/src/field/state.rs"]
mod state;

use std::fs;

use dexlathe_tests::fixture;
use state::{CONSENT_GIVEN, State};

use crate::pages::{Page, checkout};

#[test]
fn each_sample_is_where_the_manual_says() {
    let mut samples = Page::read("docs/installing.md").spans;
    samples.retain(|span| span.starts_with("fixtures/") || span.starts_with("collector/"));
    assert!(samples.len() >= 10, "{samples:?}");
    samples.iter().for_each(|sample| assert!(checkout().join(sample).exists(), "{sample}"));
}

#[test]
fn version_1_of_a_field_build_s_state_opens_whole() {
    let stored = fs::read(fixture("field/version-1/field.state")).unwrap();
    let state = State::decode(&stored).unwrap();
    assert_eq!((state.consent, state.rate, state.chance), (CONSENT_GIVEN, 1_000_000, 1_000_000));
    assert_eq!((state.head, state.tail, state.contact_at), (0, 1, 1_799_216_354_217));
    assert!(state.encode().as_ref().as_flattened().starts_with(&stored));
}
