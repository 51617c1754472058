//! What becomes of each method: its name in the symbol file, its probes, or the reason why it has none.

use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::edit::Editor;
use dexlathe_dex::read::{CodeItem, DebugEntry};
use dexlathe_dex::verify::{Hierarchy, Scope, Severity, Verifier};
use dexlathe_dex::{Class, Code, Dex, Method, Pools};
use dexlathe_symbols as symbols;
use dexlathe_symbols::{Chunk, Filter, Mapping, MethodSymbol, Position, Probing, SiteSymbol};
use rayon::prelude::*;

use crate::probes::Probes;
use crate::survey::{self, Plan, Survey};
use crate::{MethodCounts, Options, Progress, Skipped};

/// Classes for each task. It is fixed, so that the symbol file does not depend on the number of threads.
const CLASSES_PER_TASK: usize = 64;
/// ART compiles no longer method (`kDefaultHugeMethodThreshold` in compiler_options.h).
const MOST_COMPILED_UNITS: usize = 10_000;

/// The ids of the next method and the next site. They count through the whole app, in the order of its code.
#[derive(Clone, Copy, Default)]
pub(crate) struct NextIds {
    pub method: u32,
    pub site: u32,
}

impl NextIds {
    /// Gives the ids at which these classes start, and moves past them.
    pub fn take(&mut self, classes: &[Vec<Plan>]) -> Self {
        let start = *self;
        classes.iter().flatten().for_each(|plan| self.pass(plan));
        start
    }

    fn pass(&mut self, plan: &Plan) {
        self.method += 1;
        self.site += plan.sites;
    }
}

/// What was done to a run of classes.
#[derive(Default)]
pub(crate) struct Outcome {
    pub symbols: Chunk,
    pub methods: MethodCounts,
    pub sites: usize,
    pub skipped: Vec<Skipped>,
    /// The methods that ART would have compiled but for their probes.
    pub too_long: Vec<String>,
    /// For each method, which kinds of probe it got.
    pub decisions: Vec<u8>,
}

/// What the tasks of one run share.
pub(crate) struct Rewriter<'r> {
    pub options: &'r Options,
    pub mapping: &'r Mapping,
    pub filter: &'r Filter,
    pub progress: &'r dyn Progress,
}

impl Rewriter<'_> {
    /// Adds the probes to one file, on all cores. `hierarchy` comes with the file's position in it.
    pub fn rewrite(
        &self,
        dex: &mut Dex<'_>,
        survey: &Survey,
        hierarchy: (&Hierarchy, usize),
        mut ids: NextIds,
    ) -> Vec<Outcome> {
        let probes = &Probes::add_to(&mut dex.pools);
        let scope = hierarchy.0.scope(hierarchy.1, &dex.pools);
        let runs = dex.classes.chunks_mut(CLASSES_PER_TASK).zip(survey.classes.chunks(CLASSES_PER_TASK));
        let runs: Vec<_> = runs.map(|(classes, plans)| (classes, plans, ids.take(plans))).collect();
        let rewrite = |(classes, plans, ids): (&mut [Class<'_>], &[Vec<Plan>], NextIds)| {
            let mut task = Task {
                rewriter: self,
                pools: &dex.pools,
                probes,
                survey,
                scope,
                verifier: Verifier::default(),
                ids,
                outcome: Outcome::default(),
            };
            classes.iter_mut().zip(plans).for_each(|(class, plans)| task.class(class, plans));
            self.progress.advance(task.outcome.methods.total);
            task.outcome
        };
        runs.into_par_iter().with_max_len(1).map(rewrite).collect()
    }
}

struct Task<'t> {
    rewriter: &'t Rewriter<'t>,
    pools: &'t Pools<'t>,
    probes: &'t Probes,
    survey: &'t Survey,
    scope: Scope<'t>,
    verifier: Verifier,
    ids: NextIds,
    outcome: Outcome,
}

/// Which probes a method should get.
#[derive(Clone, Copy)]
struct Wanted {
    timing: bool,
    allocations: bool,
}

impl Task<'_> {
    fn class(&mut self, class: &mut Class<'_>, plans: &[Plan]) {
        let source_file = class.source_file.map(|name| self.pools.string(name).to_str());
        let names =
            self.rewriter.mapping.class(&self.pools.descriptor(class.ty).to_str(), source_file.as_deref());
        let (mut plans, mut has_lines, mut changed) = (plans.iter(), false, false);
        for method in &mut class.methods {
            let Some(Code::Stored(code)) = method.code else { continue };
            let plan = plans.next().expect("the survey has seen each method");
            let first_line = first_line(&code, self.pools);
            has_lines |= first_line.is_some();
            if let Some(body) = self.method(method, &code, plan, &names, first_line) {
                method.code = Some(body.into());
                changed = true;
            }
            self.ids.pass(plan);
        }
        // ART shows no file name beside a pc that stands in for a line. Those pcs are lines now.
        if changed && !has_lines {
            class.source_file = None;
        }
    }

    /// Gives the method's new body, if it gets one.
    fn method(
        &mut self,
        method: &Method<'_>,
        code: &CodeItem<'_>,
        plan: &Plan,
        class: &symbols::Class<'_>,
        first_line: Option<u32>,
    ) -> Option<Body> {
        let (pools, options) = (self.pools, self.rewriter.options);
        let (name, proto) = (pools.string(pools[method.id].name).to_str(), &pools[pools[method.id].proto]);
        let parameters = proto.parameters.iter().map(|&ty| pools.descriptor(ty).to_str());
        let returns = pools.descriptor(proto.returns).to_str();
        let names =
            class.method(&name, parameters, &returns, first_line.map_or(Position::Pc(0), Position::Line));

        let selected = self.rewriter.filter.selects(names.name())
            && options.classes.as_ref().is_none_or(|classes| classes.contains(names.name().class));
        let wanted = Wanted {
            timing: selected && options.timing && !plan.is_small,
            allocations: selected && options.allocations && plan.sites > 0,
        };
        let original = (wanted.timing || wanted.allocations).then(|| code.decode(pools));
        if plan.sites > 0 {
            self.name_sites(code, original.as_ref().and_then(|body| body.as_ref().ok()), &names);
        }
        let rewritten = original.map(|body| {
            let body = body.and_then(|body| self.add_probes(method, code, body, wanted));
            body.map_err(|error| error.message().to_owned())
                .and_then(|body| self.verified(method, code, body))
        });

        let outcome = &mut self.outcome;
        let (probing, count) = match &rewritten {
            Some(Err(reason)) => {
                outcome.skipped.push(Skipped { method: names.name().to_string(), reason: reason.clone() });
                (Probing::Skipped, &mut outcome.methods.skipped)
            }
            Some(Ok(_)) if wanted.timing => (Probing::Timed, &mut outcome.methods.instrumented),
            Some(Ok(_)) if !options.timing => (Probing::Filtered, &mut outcome.methods.instrumented),
            _ => (Probing::Filtered, &mut outcome.methods.filtered),
        };
        *count += 1;
        outcome.methods.total += 1;
        outcome.decisions.push(probing as u8 * 2 + u8::from(wanted.allocations));
        outcome.symbols.push_method(MethodSymbol { start: names.start(), probing });

        let body = rewritten?.ok()?;
        outcome.sites += if wanted.allocations { plan.sites as usize } else { 0 };
        let was_compiled = code.units().len() <= MOST_COMPILED_UNITS && name != "<clinit>";
        if was_compiled
            && body.instructions.len() > MOST_COMPILED_UNITS / 5
            && body.units() > MOST_COMPILED_UNITS
        {
            outcome.too_long.push(names.name().to_string());
        }
        Some(body)
    }

    /// Each site has an id and a name, with a probe or without. `body` gives the lines of those with one.
    fn name_sites(&mut self, code: &CodeItem<'_>, body: Option<&Body>, names: &symbols::Method<'_>) {
        for site in survey::sites(code, self.survey.types()) {
            let line = body
                .filter(|body| !body.lines().is_empty())
                .and_then(|body| body.line_at(Label(site.index as u32)));
            self.outcome.symbols.push_site(SiteSymbol {
                container: symbols::MethodId(self.ids.method),
                frame: names.innermost(line.map_or(Position::Pc(site.pc.0), Position::Line)),
                type_name: &self.rewriter.mapping.type_name(&self.pools.descriptor(site.ty).to_str()),
                size: self.survey.size(&site, self.pools),
            });
        }
    }

    fn add_probes(
        &self,
        method: &Method<'_>,
        code: &CodeItem<'_>,
        body: Body,
        wanted: Wanted,
    ) -> dexlathe_dex::Result<Body> {
        let mut editor = Editor::new(body, self.pools, method.id, method.access);
        if wanted.timing {
            self.probes.time(&mut editor, self.pools, method.id, symbols::MethodId(self.ids.method));
        }
        if wanted.allocations {
            for (site, id) in survey::sites(code, self.survey.types()).zip(self.ids.site..) {
                self.probes.count(&mut editor, self.pools, &site, symbols::SiteId(id));
            }
        }
        editor.finish()
    }

    /// Refuses a new body that ART would think worse of than the original.
    fn verified(&mut self, method: &Method<'_>, original: &CodeItem<'_>, body: Body) -> Result<Body, String> {
        let mut check = |body: &Body| self.verifier.check(self.scope, method.id, method.access, body);
        let Some(after) =
            check(&body).filter(|finding| matches!(finding.severity, Severity::Lock | Severity::Rejected))
        else {
            return Ok(body);
        };
        let before = original.decode(self.pools).ok().and_then(|original| check(&original));
        if before.is_some_and(|before| before.severity >= after.severity) {
            return Ok(body);
        }
        Err(format!("it would no longer verify: {}", after.message))
    }
}

fn first_line(code: &CodeItem<'_>, pools: &Pools<'_>) -> Option<u32> {
    code.debug_info(pools).ok()??.flatten().find_map(|(_, entry)| match entry {
        DebugEntry::Line(line) => Some(line),
        DebugEntry::Event(_) => None,
    })
}
