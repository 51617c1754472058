//! From the rules to what each method gets. Nothing is changed yet, so a rule at fault stops the job early.

use std::sync::{Arc, OnceLock};

use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::edit::Construction;
use dexlathe_dex::read::CodeItem;
use dexlathe_dex::verify::Fit;
use dexlathe_dex::{Access, Code, Dex, Id, Method, MethodId, Mutf8, Opcode, PoolKind, Reference};
use dexlathe_symbols::MethodName;
use foldhash::HashSet;
use rayon::prelude::*;

use super::bridge::{Bridge, Input, Original};
use super::code::{Hook, Signature};
use super::fit::{OBJECT, Subject, assignable};
use super::recursion::recursive_methods;
use super::rules::{Advice, Rule, RuleFile, When, Word};
use super::select::{Callee, ClassVerdict, match_callee, only_forwards};
use crate::Error;
use crate::pass::{Defined, Program};

const CLASSES_PER_TASK: usize = 256;

/// An [`Advice`] with the overloads that it names.
pub(super) struct Resolved<'r> {
    /// The position of its rule.
    pub rule: usize,
    pub advice: &'r Advice,
    pub hooks: Vec<Arc<Hook>>,
    /// While one hook of a group runs on a thread, the others stay out.
    pub group: u16,
}

/// One hook in one method.
pub(super) struct Weave {
    /// A position among the [`Resolved`] advice.
    pub advice: usize,
    pub bridge: Arc<Bridge>,
    /// The call that it takes over, and the name of what that called.
    pub call: Option<(Label, String)>,
    /// Whether its handler must let a stack overflow pass.
    pub spares_overflow: bool,
}

/// What a method gets, from the outermost hook in.
pub(super) struct Woven {
    pub method: MethodId,
    /// Its real name, if a hook takes one or this is a dry run.
    pub name: Option<String>,
    pub weaves: Vec<Weave>,
}

pub(super) struct Planner<'p> {
    pub program: &'p Program<'p>,
    pub source: &'p RuleFile,
    pub rules: &'p [Rule],
    pub advice: &'p [Resolved<'p>],
    pub keeps_names: bool,
}

/// What the tasks of one file share.
struct FilePlanner<'f> {
    planner: &'f Planner<'f>,
    dex: &'f Dex<'f>,
    /// For each rule that redirects and each method id, whether it matches.
    callees: Vec<Vec<Option<Callee>>>,
    recursive: OnceLock<Vec<bool>>,
}

/// A method that a rule has selected.
#[derive(Clone, Copy)]
struct Selected<'s> {
    method: &'s Method<'s>,
    code: &'s CodeItem<'s>,
    name: MethodName<'s>,
}

impl Planner<'_> {
    /// The methods of a file that get anything, in its order.
    pub fn file(&self, dex: &Dex<'_>) -> Result<Vec<Woven>, Error> {
        let ids = 0..dex.pools.counts().of(PoolKind::Method) as u32;
        let callees = self.rules.iter().map(|rule| {
            let matching = |filter| {
                ids.clone()
                    .into_par_iter()
                    .map(move |id| match_callee(filter, MethodId(id), &dex.pools, self.program))
            };
            rule.calls.as_ref().map_or_default(|filter| matching(filter).collect())
        });
        let file = FilePlanner { planner: self, dex, callees: callees.collect(), recursive: OnceLock::new() };
        let runs = dex.classes.par_chunks(CLASSES_PER_TASK).map(|classes| {
            let (mut woven, mut bridges) = (Vec::new(), HashSet::default());
            let mut defined = classes.iter().map(|class| Defined { class, pools: &dex.pools });
            defined.try_for_each(|class| file.class(class, &mut woven, &mut bridges))?;
            Ok(woven)
        });
        // Collected in two steps, so that the first misfit is the one reported.
        let runs: Result<Vec<_>, Error> = runs.collect::<Vec<_>>().into_iter().collect();
        Ok(runs?.into_iter().flatten().collect())
    }
}

impl FilePlanner<'_> {
    fn class(
        &self,
        defined: Defined<'_>,
        woven: &mut Vec<Woven>,
        bridges: &mut HashSet<Arc<Bridge>>,
    ) -> Result<(), Error> {
        let (&Planner { program, rules, advice, keeps_names, .. }, pools) = (self.planner, defined.pools);
        let verdicts: Vec<_> = rules.iter().map(|rule| rule.judge_class(defined, program)).collect();
        let mut outcome = Ok(());
        if verdicts.iter().all(|&verdict| verdict == ClassVerdict::Out) {
            return outcome;
        }
        program.each_method(defined, |method, names| {
            let (Some(Code::Stored(code)), Ok(()), name) = (&method.code, &outcome, names.name()) else {
                return;
            };
            let selects = |(rule, &verdict): (&Rule, &ClassVerdict)| {
                (verdict == ClassVerdict::In
                    || verdict == ClassVerdict::NeedsAnnotation
                        && rule.is_annotated(&method.annotations, pools, program))
                    && rule.methods.selects(name)
                    && rule.not_excluded.selects(name)
                    && (rule.calls.is_some() || !only_forwards(method, name.name, pools, program))
            };
            let selected: Vec<bool> = rules.iter().zip(&verdicts).map(selects).collect();
            let (mut weaves, subject) = (Vec::new(), Selected { method, code, name });
            let mut applying = advice.iter().enumerate().filter(|(_, advice)| selected[advice.rule]);
            outcome = applying.try_for_each(|(position, resolved)| {
                let mut add = |bridge: Bridge, call, spares_overflow| {
                    let bridge = bridges.get(&bridge).cloned().unwrap_or_else(|| {
                        let new = Arc::new(bridge);
                        bridges.insert(new.clone());
                        new
                    });
                    weaves.push(Weave { advice: position, bridge, call, spares_overflow });
                };
                if resolved.advice.when == When::Redirect {
                    return self.redirects(resolved, subject, |bridge, call| add(bridge, Some(call), false));
                }
                let bridge = self.hook(resolved, subject)?;
                let spares_overflow = bridge.when == When::AfterThrowing
                    && !bridge.asks_for_overflow()
                    && self.recursive.get_or_init(|| recursive_methods(self.dex))[method.id.index()];
                add(bridge, None, spares_overflow);
                Ok(())
            });
            if !weaves.is_empty() {
                let is_named = keeps_names || weaves.iter().any(|weave| weave.bridge.takes_a_name());
                woven.push(Woven { method: method.id, name: is_named.then(|| name.to_string()), weaves });
            }
        });
        outcome
    }

    /// The bridge to a hook that runs in the method itself.
    fn hook(
        &self,
        resolved: &Resolved<'_>,
        Selected { method, code, name }: Selected<'_>,
    ) -> Result<Bridge, Error> {
        let (pools, when) = (&self.dex.pools, resolved.advice.when);
        let is_constructor = pools.string(pools[method.id].name) == "<init>";
        let has_this =
            !(method.access.contains(Access::STATIC) || is_constructor && when == When::AfterThrowing);
        let this = has_this.then(|| pools.descriptor(pools[method.id].class).to_str().into_owned());
        let subject = Subject { this, signature: Signature::of(pools, method.id) };
        let mut bridge = self.bridge(resolved, &subject, &name, false)?;

        let is_synchronised = method.access.intersects(Access::SYNCHRONIZED | Access::DECLARED_SYNCHRONIZED);
        if when == When::Replace && is_synchronised {
            bridge.inputs.push((Input::Lock, OBJECT));
        }
        let has_loop = |body: Body| {
            body.labelled()
                .any(|(at, instruction)| body.branch_targets(instruction).iter().any(|&to| to <= at))
        };
        bridge.keeps = when == When::AfterThrowing
            && bridge.inputs.iter().any(|(input, _)| matches!(input, Input::Word(Word::This | Word::Arg(_))))
            && code.decode(pools).is_ok_and(has_loop);
        Ok(bridge)
    }

    /// Visits the bridge for each call that a rule takes over. A call of `super` stays.
    fn redirects(
        &self,
        resolved: &Resolved<'_>,
        Selected { code, name, .. }: Selected<'_>,
        mut visit: impl FnMut(Bridge, (Label, String)),
    ) -> Result<(), Error> {
        use Opcode::*;
        let pools = &self.dex.pools;
        let callee = |id: MethodId| self.callees[resolved.rule].get(id.index())?.as_ref();
        let calls_one = code
            .instructions()
            .any(|raw| matches!(raw.reference(), Some(Reference::Method(id)) if callee(id).is_some()));
        let Some(Ok(body)) = calls_one.then(|| code.decode(pools)) else { return Ok(()) };
        let mut constructions = None;
        for (at, id) in body.calls() {
            let (Some(callee), opcode) = (callee(id), body.instructions[at.index()].opcode) else { continue };
            let (class, mut signature) =
                (pools.descriptor(pools[id].class).to_str().into_owned(), Signature::of(pools, id));
            let this = match opcode {
                InvokeSuper | InvokeSuperRange => continue,
                InvokeStatic | InvokeStaticRange => None,
                _ if pools.string(pools[id].name) == "<init>" => {
                    let all: &Vec<_> =
                        constructions.get_or_insert_with(|| Construction::all_in(&body, pools));
                    if !all.iter().any(|new| new.call == at && new.ty == pools[id].class) {
                        continue;
                    }
                    signature.returns = class;
                    None
                }
                _ => Some(class),
            };
            let subject = Subject { this, signature };
            let described = format_args!("{}, which {name} calls", callee.name);
            let mut bridge = self.bridge(resolved, &subject, &described, true)?;
            bridge.original = callee.is_public.then_some(Original { opcode, method: id });
            // The code goes on with the result, so that has its own type.
            bridge.trusts_result =
                assignable(&bridge.hook.signature.returns, &subject.signature.returns, self.planner.program)
                    == Fit::Yes;
            let result = (!bridge.trusts_result).then_some(&subject.signature.returns);
            let parameters = subject.signature.parameters.iter().filter(|_| bridge.original.is_some());
            bridge.hidden = result.into_iter().chain(parameters).find_map(|ty| self.hidden_class(ty));
            bridge.returns = subject.signature.returns;
            visit(bridge, (at, callee.name.clone()));
        }
        Ok(())
    }

    /// The class of a type or of its elements, if the app defines it and it is not public.
    fn hidden_class(&self, descriptor: &str) -> Option<String> {
        let class = descriptor.trim_start_matches('[');
        let defined = self.planner.program.class(Mutf8(&Mutf8::encode(class)))?;
        (!defined.class.access.contains(Access::PUBLIC)).then(|| class.to_owned())
    }

    /// `takes_all` has the bridge take the object and each argument, whatever the hook takes.
    fn bridge(
        &self,
        resolved: &Resolved<'_>,
        subject: &Subject,
        name: &dyn std::fmt::Display,
        takes_all: bool,
    ) -> Result<Bridge, Error> {
        let (Resolved { advice, hooks, group, .. }, Planner { program, source, .. }) =
            (resolved, self.planner);
        let Some((best, words)) = subject.best(advice, hooks, program) else {
            let message = format!("{}.{} does not fit {name}", advice.class, advice.name);
            return Err(source.error(
                advice.span.clone(),
                message,
                Some(subject.advise(advice, hooks, program)),
            ));
        };
        let (hook, Signature { parameters, returns }) = (hooks[best].clone(), &subject.signature);
        let gives_result = match advice.when {
            When::Before | When::AfterThrowing => false,
            When::AfterReturning => hook.signature.returns != "V" && returns != "V",
            When::Replace | When::Redirect => true,
        };
        let takes = |word| words.contains(&word);
        let this =
            subject.this.iter().filter(|_| takes_all || takes(Word::This)).map(|_| (Word::This, OBJECT));
        let arguments = parameters.iter().enumerate().map(|(position, ty)| (Word::Arg(position), erased(ty)));
        let arguments = arguments.filter(|&(word, _)| takes_all || takes(word) || takes(Word::Args));
        // While hooks stay out, the bridge hands the result back.
        let needs_result =
            advice.when == When::AfterReturning && returns != "V" && (gives_result || takes(Word::Result));
        let others = [Word::Exception, Word::Name, Word::Caller].into_iter().filter(|&word| takes(word));
        let inputs = (this.chain(arguments))
            .chain(needs_result.then(|| (Word::Result, erased(returns))))
            .chain(others.map(|word| (word, if word == Word::Exception { OBJECT } else { "I" })));
        Ok(Bridge {
            when: advice.when,
            group: *group,
            inputs: inputs.map(|(word, ty)| (Input::Word(word), ty)).collect(),
            returns: if gives_result { erased(returns) } else { "V" }.into(),
            hook,
            words,
            trusts_result: false,
            keeps: false,
            original: None,
            hidden: None,
        })
    }
}

/// Methods that differ only in their classes share a bridge.
fn erased(descriptor: &str) -> &'static str {
    let primitive =
        ["V", "Z", "B", "S", "C", "I", "J", "F", "D"].into_iter().find(|&known| known == descriptor);
    primitive.unwrap_or(OBJECT)
}
