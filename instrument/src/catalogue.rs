//! What the symbol file says of each method and allocation site.

use dexlathe_dex::code::Label;
use dexlathe_symbols::{Chunk, Mapping, MethodSymbol, Position, Probing, SiteSymbol};

use crate::pass::Method;
use crate::probes::ProbePass;
use crate::survey;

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
    /// Each site has an id and a name, with a probe or without. `file` is the position of the method's file.
    pub fn add_sites(&mut self, probes: &ProbePass<'_>, file: usize, mapping: &Mapping, method: &Method<'_>) {
        if probes.plan(method).sites == 0 {
            return;
        }
        let (survey, pools) = (&probes.surveys[file], method.pools());
        // Only a site with a probe needs its line, and the method is then decoded.
        let body = method.editor.as_ref().map(|editor| editor.body()).filter(|body| !body.lines().is_empty());
        for site in survey::sites(method.code(), survey.types()) {
            let line = body.and_then(|body| body.line_at(Label(site.index as u32)));
            self.symbols.push_site(SiteSymbol {
                container: method.number(),
                frame: method.names().innermost(line.map_or(Position::Pc(site.pc.0), Position::Line)),
                type_name: &mapping.type_name(&pools.descriptor(site.ty).to_str()),
                size: survey.size(&site, pools),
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
        self.decisions.push(probing as u8 * 2 + u8::from(wanted.allocations));
        self.symbols.push_method(MethodSymbol { start: method.names().start(), probing });
        self.sites += if wanted.allocations && !is_skipped { probes.plan(method).sites as usize } else { 0 };
        wanted.timing && !is_skipped
    }
}
