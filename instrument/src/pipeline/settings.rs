//! What the runtime is told about its build.

use dexlathe_apk::App;
use dexlathe_runtime::Settings;
use sha2::{Digest, Sha256};

use crate::rewrite::Outcome;
use crate::{Options, Summary, coverage};

pub(super) fn settings(
    app: &App,
    options: &Options,
    outcomes: &[Outcome],
    summary: &Summary,
    (sites, coverage): (u32, Option<&coverage::Plan>),
) -> Settings {
    // The app's code fixes the ids, so this changes whenever a capture would mean something else.
    let app_hash = app.content_hash();
    let mut build = Sha256::new_with_prefix(app_hash);
    outcomes.iter().for_each(|outcome| build.update(&outcome.catalogue.decisions));
    let field = options.field.as_ref().map(|field| field.conditions(app, options));
    field.iter().flatten().for_each(|(_, value)| build.update(value));
    coverage.iter().flat_map(|plan| &plan.places).for_each(|place| build.update(place.0.to_le_bytes()));
    coverage.iter().flat_map(|plan| &plan.ends).for_each(|end| build.update(end.to_le_bytes()));
    let flags = coverage.map(|plan| ("coverage.flags", plan.places.len().to_string()));
    let manifest = app.main_part().manifest();
    let conditions = [
        ("app", hex::encode(app_hash)),
        ("filters", options.filters()),
        (
            "debuggable",
            manifest.is_some_and(|manifest| manifest.debuggable || options.agent.is_some()).to_string(),
        ),
    ];
    let agent = options.agent.iter().flat_map(|own| [("agent", "on".into()), ("agent.options", own.clone())]);
    let messages = (!options.jank).then(|| ("messages", "off".into()));
    Settings {
        // A test runs in its target's process, and can write only there.
        package: manifest.map(|manifest| {
            manifest
                .instrumentation_target
                .as_ref()
                .filter(|_| app.main_part().role() == dexlathe_apk::Role::Test)
                .unwrap_or(&manifest.package)
                .clone()
        }),
        build_id: *build.finalize().first_chunk().expect("SHA-256 has 32 bytes"),
        methods: summary.methods.total as u32,
        sites,
        conditions: field.unwrap_or_else(|| {
            (conditions.into_iter().chain(flags).chain(agent).chain(messages))
                .map(|(key, value)| (key.to_owned(), value))
                .collect()
        }),
    }
}
