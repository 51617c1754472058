//! From captures to a profile: select, count the rows, then merge paths and timelines for the rows shown.

mod blocking;
mod events;
mod names;
mod paths;
mod remarks;
mod rows;
mod selection;
mod timeline;

use dexlathe_symbols::Symbols;
use rayon::prelude::*;

use self::names::Names;
use self::rows::Rows;
pub(crate) use self::selection::Part;
pub use self::selection::Selection;
use crate::{Error, Profile, Sources};

impl Profile {
    /// Merges what `selection` covers of `sources`.
    pub fn new(sources: &Sources, selection: &Selection) -> Result<Self, Error> {
        let parts = selection.parts(&sources.captures)?;
        let runs = parts.last().map_or(1, |last| last.run + 1);
        let names = Names::new(
            sources.symbols.as_ref(),
            sources.field.as_ref().map(|field| &field.methods[..]),
            &parts,
        );
        let rows = Rows::new(&parts, runs, selection, &names);
        let (tracks, processes) = rayon::join(
            || if selection.without_paths { Vec::new() } else { paths::tracks(&parts, &rows, &names) },
            || parts.par_iter().map(|part| timeline::process(part, &rows, &names)).collect(),
        );

        let mut damage: Vec<_> = sources.damage.iter().cloned().chain(remarks::damage(&parts)).collect();
        if names.met_unknown {
            let symbols = sources.symbols.as_ref().map(|symbols| symbols.path().display().to_string());
            let symbols = symbols.as_deref().unwrap_or("the symbol file");
            damage.push(format!(
                "Damaged: the captures name methods or sites that {symbols} lacks, shown as [unknown]."
            ));
        }
        // The stacks of a field build have their real names already.
        let to_retrace = sources.symbols.as_ref().filter(|_| sources.field.is_none());
        let mut notes = sources.notes.clone();
        let coverage = sources
            .symbols
            .as_ref()
            .and_then(|symbols| crate::coverage::of(&parts, symbols, selection, &mut notes));
        let mut profile = Self {
            build_id: sources.symbols.as_ref().map(Symbols::build_id).unwrap_or_default(),
            runs,
            events: events::events(&parts, &names, to_retrace)?,
            blocking_calls: blocking::calls(&parts, runs, &names, sources.symbols.as_ref()),
            names: names.names,
            methods: rows.methods,
            sites: rows.sites,
            allocations_from: Default::default(),
            agent: Vec::new(),
            field: sources.field.as_ref().map(|field| field.findings.clone()),
            totals: rows.totals,
            tracks,
            processes,
            conditions: remarks::conditions(&parts),
            losses: remarks::losses(&parts),
            damage,
            notes,
            coverage,
        };
        profile.notes.extend(remarks::notes(&profile, &parts, selection));
        let needs_mapping = |_: &&Symbols| parts.iter().any(|part| part.capture.agent.is_some());
        let mapping = sources.symbols.as_ref().filter(needs_mapping).map(Symbols::mapping).transpose()?;
        crate::agent::add(&mut profile, &parts, &mapping.unwrap_or_default(), selection);
        Ok(profile)
    }
}
