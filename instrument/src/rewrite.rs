//! Runs the passes over one file's methods, and keeps each new body that verifies.

use dexlathe_dex::code::{Body, Operand};
use dexlathe_dex::edit::Editor;
use dexlathe_dex::verify::{Hierarchy, Scope, Severity, Verifier};
use dexlathe_dex::{
    self as dex, Class, Code, Dex, EncodedBody, Id, PoolKind, Pools, Reference, Replacements, StringId,
};
use dexlathe_symbols::{self as symbols, Filter, Mapping};
use rayon::prelude::*;

use crate::catalogue::Catalogue;
use crate::pass::{
    AnyPass, CLASSES_PER_TASK, File, Method, Passes, Visitor, stored_code, with_class_names,
    with_method_names,
};
use crate::probes::ProbePass;
use crate::{Error, MethodCounts, Options, Progress, Skipped};

/// ART compiles no longer method (`kDefaultHugeMethodThreshold` in compiler_options.h).
const MOST_COMPILED_UNITS: usize = 10_000;

/// How many methods of these classes have code, and so a number.
pub(crate) fn count_methods(classes: &[Class<'_>]) -> u32 {
    classes.iter().flat_map(stored_code).count() as u32
}

/// What was done to a run of classes.
#[derive(Default)]
pub(crate) struct Outcome {
    pub catalogue: Catalogue,
    pub methods: MethodCounts,
    pub skipped: Vec<Skipped>,
    /// The methods that ART would have compiled but for their probes.
    pub too_long: Vec<String>,
    /// For each class, the new body of each method, unless that is in the model.
    pub bodies: Vec<Replacements>,
    /// For each new string: its class in the run, method and instruction.
    strings: Vec<([usize; 3], String)>,
}

impl Outcome {
    /// One that only adds to the symbol file.
    pub fn of_symbols(symbols: symbols::Chunk) -> Self {
        Self { catalogue: Catalogue { symbols, ..Catalogue::default() }, ..Self::default() }
    }
}

/// What the tasks of one run share.
pub(crate) struct Rewriter<'r> {
    pub options: &'r Options,
    pub mapping: &'r Mapping,
    pub filter: &'r Filter,
    pub hierarchy: &'r Hierarchy,
    pub passes: &'r Passes<'r>,
    /// If the app gets the recorder.
    pub probes: Option<&'r ProbePass<'r>>,
    pub progress: &'r dyn Progress,
}

impl Rewriter<'_> {
    /// Rewrites the file at `position`, on all cores. Its first method has the number `next`.
    pub fn rewrite(&self, dex: &mut Dex<'_>, position: usize, mut next: u32) -> Result<Vec<Outcome>, Error> {
        let mut file = File { dex, position };
        let passes =
            self.passes.0.iter().map(|pass| pass.visitor(&mut file)).collect::<Result<Vec<_>, _>>()?;
        let probes = self.probes.map(|probes| probes.visitor(&mut file)).transpose()?;
        let scope = self.hierarchy.scope(position, &dex.pools);
        let runs = dex.classes.chunks_mut(CLASSES_PER_TASK).map(|run| {
            let first = next;
            next += count_methods(run);
            (run, first)
        });
        let rewrite = |(classes, next): (&mut [Class<'_>], u32)| {
            let mut task = Task {
                rewriter: self,
                passes: &passes,
                probes: probes.as_ref(),
                pools: &dex.pools,
                position,
                scope,
                verifier: Verifier::default(),
                next,
                outcome: Outcome::default(),
            };
            classes.iter_mut().enumerate().try_for_each(|(at, class)| task.class(at, class))?;
            self.progress.advance(task.outcome.methods.total);
            Ok(task.outcome)
        };
        let outcomes: Vec<_> =
            runs.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(rewrite).collect();
        let mut outcomes = outcomes.into_iter().collect::<Result<Vec<_>, Error>>()?;

        for (run, outcome) in dex.classes.chunks_mut(CLASSES_PER_TASK).zip(&mut outcomes) {
            for ([class, method, instruction], text) in std::mem::take(&mut outcome.strings) {
                if let Some(Code::Edited(body)) = &mut run[class].methods[method].code {
                    body.instructions[instruction].operand = dex.pools.add_string(&text).into();
                }
            }
        }
        Ok(outcomes)
    }
}

/// Refuses a method that a pass has made, if ART would.
pub(crate) fn check_added(
    verifier: &mut Verifier,
    scope: Scope<'_>,
    pools: &Pools<'_>,
    method: &dex::Method<'_>,
) -> Result<(), Error> {
    let Some(code) = &method.code else { return Ok(()) };
    match verifier.check(scope, method.id, method.access, &*code.body(pools)?) {
        Some(finding) if finding.severity == Severity::Rejected => Err(Error::pass(format!(
            "ART would reject {}, which is to be added to the app: {}",
            pools.show_method(method.id),
            finding.message
        ))),
        _ => Ok(()),
    }
}

enum NewBody {
    Encoded(Box<EncodedBody>),
    /// It names strings that join the pools when all tasks are done.
    AwaitsStrings(Box<Body>),
}

struct Task<'t> {
    rewriter: &'t Rewriter<'t>,
    passes: &'t [Visitor<'t>],
    probes: Option<&'t Visitor<'t>>,
    pools: &'t Pools<'t>,
    position: usize,
    scope: Scope<'t>,
    verifier: Verifier,
    /// The number of the next method.
    next: u32,
    outcome: Outcome,
}

impl Task<'_> {
    /// Rewrites the class at this place in the run.
    fn class(&mut self, place: usize, class: &mut Class<'_>) -> Result<(), Error> {
        let Self { pools, rewriter: Rewriter { mapping, filter, options, .. }, .. } = *self;
        with_class_names(mapping, pools, (class.ty, class.source_file), |names| {
            let (mut has_lines, mut changed, mut bodies) = (false, false, Vec::new());
            for position in 0..class.methods.len() {
                let declaration = &class.methods[position];
                let Some(Code::Stored(code)) = &declaration.code else {
                    check_added(&mut self.verifier, self.scope, pools, declaration)?;
                    continue;
                };
                let first_line = code.lines(pools).next();
                has_lines |= first_line.is_some();
                let body = with_method_names(names, pools, declaration.id, first_line, |names| {
                    let is_selected = filter.selects(names.name())
                        && options
                            .classes
                            .as_ref()
                            .is_none_or(|classes| classes.contains(names.name().class));
                    let (number, editor, strings) = (symbols::MethodId(self.next), None, Vec::new());
                    let method = Method {
                        pools,
                        class,
                        declaration,
                        code,
                        names,
                        number,
                        is_selected,
                        editor,
                        probed_sites: 0,
                        strings,
                    };
                    self.method([place, position], method)
                });
                self.next += 1;
                changed |= body.is_some();
                match body {
                    Some(NewBody::Encoded(body)) => {
                        bodies.resize_with(class.methods.len(), || None);
                        bodies[position] = Some(body);
                    }
                    Some(NewBody::AwaitsStrings(body)) => {
                        class.methods[position].code = Some(Code::Edited(body))
                    }
                    None => {}
                }
            }
            self.outcome.bodies.push(bodies);
            // ART shows no file name beside a pc that stands in for a line. Those pcs are lines now.
            if changed && !has_lines {
                class.source_file = None;
            }
            Ok(())
        })
    }

    /// Gives the method's new body, if it gets one.
    fn method(&mut self, place: [usize; 2], mut method: Method<'_>) -> Option<NewBody> {
        let visit = |pass: &Visitor<'_>, method: &mut Method<'_>| {
            method.editor.iter_mut().for_each(Editor::nest);
            pass(method)
        };
        let queued = self.passes.iter().try_for_each(|pass| visit(pass, &mut method));
        let has_more_than_probes = method.editor.as_ref().is_some_and(Editor::has_changes);
        let queued = queued.and_then(|()| self.probes.map_or(Ok(()), |probes| visit(probes, &mut method)));
        if let Some(probes) = self.rewriter.probes {
            self.outcome.catalogue.add_sites(probes, self.position, self.rewriter.mapping, &method);
        }
        let editor = queued.map(|()| method.editor.take().filter(Editor::has_changes)).transpose();
        let rewritten = editor.map(|editor| self.finish(place, &method, editor?));

        let outcome = &mut self.outcome;
        let is_skipped = matches!(rewritten, Some(Err(_)));
        let is_timed = self
            .rewriter
            .probes
            .is_some_and(|probes| outcome.catalogue.add_method(probes, &method, is_skipped));
        let counts_as_instrumented = is_timed || has_more_than_probes || !self.rewriter.options.timing;
        outcome.methods.total += 1;
        match &rewritten {
            Some(Err(error)) => {
                outcome
                    .skipped
                    .push(Skipped { method: method.name().to_string(), reason: error.message().into() });
                outcome.methods.skipped += 1;
            }
            Some(Ok(_)) if counts_as_instrumented => outcome.methods.instrumented += 1,
            _ => outcome.methods.filtered += 1,
        }
        rewritten?.ok()
    }

    fn finish(
        &mut self,
        [class, position]: [usize; 2],
        method: &Method<'_>,
        editor: Editor<'_>,
    ) -> dex::Result<NewBody> {
        let mut body = editor.finish()?;
        let mut strings = Vec::new();
        if !method.strings.is_empty() {
            let known = self.pools.counts().of(PoolKind::String);
            for (index, instruction) in body.instructions.iter_mut().enumerate() {
                if let Operand::Reference(Reference::String(id)) = &mut instruction.operand
                    && let Some(text) = id.index().checked_sub(known).and_then(|new| method.strings.get(new))
                {
                    strings.push(([class, position, index], text.clone()));
                    // Any string does for the verifier.
                    *id = StringId(0);
                }
            }
        }
        self.verify(method, &body)?;
        let encoded =
            strings.is_empty().then(|| EncodedBody::new(&body, self.pools, method.id())).transpose()?;
        if body.instructions.len() > MOST_COMPILED_UNITS / 5
            && body.units() > MOST_COMPILED_UNITS
            && method.code.units().len() <= MOST_COMPILED_UNITS
            && method.name().name != "<clinit>"
        {
            self.outcome.too_long.push(method.name().to_string());
        }
        self.outcome.strings.extend(strings);
        Ok(encoded.map_or_else(|| NewBody::AwaitsStrings(body.into()), |body| NewBody::Encoded(body.into())))
    }

    /// Refuses a new body that ART would think worse of than the original.
    fn verify(&mut self, method: &Method<'_>, body: &Body) -> dex::Result<()> {
        let dex::Method { id, access, .. } = *method.declaration;
        let mut check = |body: &Body| self.verifier.check(self.scope, id, access, body);
        let Some(after) =
            check(body).filter(|finding| matches!(finding.severity, Severity::Lock | Severity::Rejected))
        else {
            return Ok(());
        };
        let before = method.code.decode(self.pools).ok().and_then(|original| check(&original));
        if before.is_some_and(|before| before.severity >= after.severity) {
            return Ok(());
        }
        Err(dex::Error::new(format_args!("it would no longer verify: {}", after.message)))
    }
}
