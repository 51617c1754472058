//! What the symbol file says of each method and allocation site.

use dexlathe_dex::Dex;
use dexlathe_dex::code::Label;
use dexlathe_symbols::{
    CallKind, Chunk, Frame, Mapping, MethodName, MethodSymbol, Position, Probing, SiteSymbol,
};

use crate::pass::{Method, with_method_names};
use crate::probes::ProbePass;
use crate::survey::{Outside, SiteKind};

/// The symbols of a run of classes.
#[derive(Default)]
pub(crate) struct Catalogue {
    pub symbols: Chunk,
    /// How many sites have a probe.
    pub sites: usize,
    /// For each method, which kinds of probe it got.
    pub decisions: Vec<u8>,
}

impl Catalogue {
    /// What `--calls` times outside the app, in the order of the ids.
    pub fn of_outside(probes: &ProbePass<'_>, files: &[&Dex<'_>], mapping: &Mapping) -> Self {
        let mut symbols = Chunk::default();
        let method = MethodName { class: "java.lang.Object", name: "<lock>", parameters: "" };
        let (start, probing) = (Frame { method, file: None, line: None }, Probing::Called(CallKind::Lock));
        symbols.push_method(MethodSymbol { start, probing });
        for (survey, dex) in probes.surveys.iter().zip(files) {
            for Outside { method, class, kind } in &survey.outside {
                with_method_names(&mapping.class(class, None), &dex.pools, *method, None, |names| {
                    symbols
                        .push_method(MethodSymbol { start: names.start(), probing: Probing::Called(*kind) });
                });
            }
        }
        let kinds = probes.surveys.iter().flat_map(|survey| &survey.outside).map(|known| known.kind as u8);
        Self { symbols, sites: 0, decisions: kinds.chain([u8::MAX]).collect() }
    }

    /// Each site has an id and a name, with a probe or without. `file` is the position of the method's file.
    pub fn add_sites(&mut self, probes: &ProbePass<'_>, file: usize, mapping: &Mapping, method: &Method<'_>) {
        let (survey, pools) = (&probes.surveys[file], method.pools());
        // Only a site with a probe needs its line, and the method is then decoded.
        let body = method.editor.as_ref().map(|editor| editor.body()).filter(|body| !body.lines().is_empty());
        for site in &probes.plan(method).sites {
            let line = body.and_then(|body| body.line_at(Label(site.index as u32)));
            let position = line.map_or(Position::Pc(site.pc.0), Position::Line);
            let in_outline = match site.kind {
                SiteKind::Outlined(_, inside) => method.names().through_outline(position, inside),
                _ => None,
            };
            let (descriptor, size) = survey.allocated(site, pools);
            self.symbols.push_site(SiteSymbol {
                container: method.number(),
                frame: method.names().innermost(in_outline.unwrap_or(position)),
                type_name: &mapping.type_name(&descriptor.to_str()),
                size,
            });
        }
    }

    /// Says whether the method is timed.
    pub fn add_method(&mut self, probes: &ProbePass<'_>, method: &Method<'_>, is_skipped: bool) -> bool {
        let wanted = probes.wanted(method);
        let probing = match (is_skipped, wanted.timing) {
            (true, _) => Probing::Skipped,
            (false, true) => Probing::Timed,
            (false, false) => Probing::Filtered,
        };
        self.decisions.push(probing.number() * 2 + u8::from(wanted.allocations));
        self.symbols.push_method(MethodSymbol { start: method.names().start(), probing });
        self.sites += if is_skipped { 0 } else { method.probed_sites };
        wanted.timing && !is_skipped
    }
}
