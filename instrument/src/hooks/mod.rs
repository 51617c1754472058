//! `--hooks` and `--log`: the pass that weaves in the user's code.
//!
//! | module | job |
//! |---|---|
//! | `rules`, `code` | read the rule file, and the classes that it names |
//! | `log` | states `--log` as one more rule |
//! | `rename` | gives those classes the minified app's names |
//! | `select`, `fit`, `recursion` | which methods and calls a rule selects, and which overload fits each |
//! | `plan` | what each method gets |
//! | `bridge`, `names`, `weave` | generate a method for each shape of call, and call it from the app |

mod bridge;
mod code;
mod fit;
mod log;
mod names;
mod plan;
mod recursion;
mod rename;
mod rules;
mod select;
mod weave;

use std::path::PathBuf;
use std::sync::Arc;

use dexlathe_apk::App;
use dexlathe_dex::{self as dex, Dex, Mutf8, Version};
use rayon::prelude::*;
pub use rules::When;
use serde::Serialize;

use self::plan::{Planner, Resolved, Woven};
use self::rules::{Advice, Rule, RuleFile};
use self::weave::Weaver;
use crate::pass::{File, Method, Pass, Program};
use crate::{Error, Options, limits};

/// The group of all the user's hooks that only look on. They stay out together, so that each `before` has its `after`.
const OBSERVERS: u16 = 0;
const LOG: u16 = 1;

/// A hook that a job would weave in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Match {
    /// The real name of the method that changes.
    pub method: String,
    /// The kind of hook.
    pub when: When,
    /// The hook's class and name, or `log`.
    pub hook: String,
    /// For a redirect, the method whose call it takes over.
    pub call: Option<String>,
    /// The hook's line in the rule file. The log has none.
    pub line: Option<usize>,
}

/// Weaves in the hooks of a rule file, and those of the log.
pub(crate) struct HookPass {
    source: RuleFile,
    rules: Vec<Rule>,
    code: Dex<'static>,
    /// The files that the rules and the code came from.
    pub inputs: Vec<PathBuf>,
    app: PathBuf,
    is_packaged: bool,
    /// Filled by the survey, if it is there.
    pub matches: Option<Vec<Match>>,
    /// For each file.
    plans: Vec<Vec<Woven>>,
    groups: u16,
}

impl HookPass {
    /// None if the options ask for no hooks and no log.
    pub fn new(options: &Options, app: &App) -> Result<Option<Self>, Error> {
        let (mut source, mut rules, mut code, mut inputs) =
            (RuleFile::default(), Vec::new(), Dex::new(Version::V035), Vec::new());
        if let Some(path) = &options.hooks {
            source = RuleFile::open(path)?;
            let paths;
            (paths, rules) = source.parse()?;
            if rules.is_empty() || rules.len() > limits::RULES {
                return Err(Error::unfit(path, format_args!("must have from 1 to {} rules", limits::RULES)));
            }
            (code, inputs) = code::load(&paths)?;
            inputs.push(path.clone());
        }
        if !options.log.is_empty() {
            rules.push(log::rule(&options.log, &options.exclude)?);
        }
        let (is_packaged, app) = (app.main_part().manifest().is_some(), app.path().to_owned());
        let pass = Self {
            source,
            rules,
            code,
            inputs,
            app,
            is_packaged,
            matches: None,
            plans: Vec::new(),
            groups: 0,
        };
        Ok(Some(pass).filter(|pass| !pass.rules.is_empty()))
    }

    /// Each advice with its hooks, in the order in which they nest.
    fn resolve(&self, code: &Dex<'_>, runtime: &Dex<'_>) -> Result<Vec<Resolved<'_>>, Error> {
        let (mut all, mut stand_ins) = (Vec::new(), foldhash::HashMap::default());
        for (rule, Rule { advice, span, .. }) in self.rules.iter().enumerate() {
            for advice @ Advice { when, class, name, .. } in advice {
                let hooks = code::overloads(if span.is_some() { code } else { runtime }, advice)
                    .map_err(|cause| self.source.error(advice.span.clone(), cause, None))?;
                let next = LOG + 1 + stand_ins.len() as u16;
                let group = match when {
                    _ if span.is_none() => LOG,
                    When::Replace | When::Redirect => *stand_ins.entry((class, name)).or_insert(next),
                    _ => OBSERVERS,
                };
                all.push(Resolved { rule, advice, hooks: hooks.into_iter().map(Arc::new).collect(), group });
            }
        }
        // What keeps a thread's state from entry to exit goes innermost, where no hook can throw in between.
        all.sort_by_key(|it| (it.group == LOG, it.advice.when == When::AfterThrowing));
        Ok(all)
    }

    /// Refuses a rule that matches nothing, and gives a note for each pattern that is idle.
    fn check_matched(
        &self,
        advice: &[Resolved<'_>],
        plans: &[Vec<Woven>],
        is_mapped: bool,
    ) -> Result<Vec<String>, Error> {
        let mut matched = vec![false; self.rules.len()];
        plans
            .iter()
            .flatten()
            .flat_map(|woven| &woven.weaves)
            .for_each(|weave| matched[advice[weave.advice].rule] = true);
        let hint = match is_mapped {
            false => "if the app is minified, pass --mapping",
            true => "what R8 has inlined or removed is not in the app",
        };
        let mut notes = Vec::new();
        for (rule, matched) in self.rules.iter().zip(matched) {
            let idle: Vec<&str> =
                rule.methods.unmatched().chain(rule.calls.iter().flat_map(|it| it.unmatched())).collect();
            let hint = match rule.annotation {
                Some(_) if !matched => format!("a DEX has only annotations of RUNTIME retention, and {hint}"),
                _ => hint.to_owned(),
            };
            let what = if rule.calls.is_some() { "call" } else { "method that has code" };
            match (&rule.span, matched) {
                (_, true) => {
                    notes.extend(idle.iter().map(|pattern| format!("no method matches `{pattern}` ({hint})")))
                }
                (Some(span), false) => {
                    return Err(self.source.error(
                        span.clone(),
                        format!("this rule matches no {what}"),
                        Some(hint),
                    ));
                }
                (None, false) if idle.is_empty() => {
                    return Err(Error::unfit(&self.app, "--exclude leaves no method for --log"));
                }
                (None, false) => {
                    return Err(Error::unfit(
                        &self.app,
                        format!("no method matches `{}` ({hint})", idle.join("` or `")),
                    ));
                }
            }
        }
        Ok(notes)
    }

    fn list(&self, advice: &[Resolved<'_>], plans: &[Vec<Woven>]) -> Vec<Match> {
        let line = |it: &Resolved<'_>| {
            (it.group != LOG).then(|| self.source.diagnose(it.advice.span.clone(), "", None).line)
        };
        let lines: Vec<_> = advice.iter().map(line).collect();
        let weaves =
            plans.iter().flatten().flat_map(|woven| woven.weaves.iter().map(move |weave| (woven, weave)));
        // The log has three hooks, and is listed once.
        let is_listed = |it: &Resolved<'_>| it.group != LOG || it.advice.when == When::Before;
        let matches = weaves.filter(|(_, weave)| is_listed(&advice[weave.advice])).map(|(woven, weave)| {
            let Advice { when, class, name, .. } = advice[weave.advice].advice;
            Match {
                method: woven.name.clone().unwrap_or_default(),
                when: *when,
                hook: lines[weave.advice].map_or("log".into(), |_| format!("{class}.{name}")),
                call: weave.call.as_ref().map(|(_, callee)| callee.clone()),
                line: lines[weave.advice],
            }
        });
        matches.collect()
    }
}

impl Pass for HookPass {
    /// With the file's position.
    type Prepared = (Weaver, usize);

    fn survey(&mut self, program: &mut Program<'_>) -> Result<(), Error> {
        if program.class(Mutf8(b"Ldexlathe/Hooks;")).is_some() {
            return Err(Error::unfit(&self.app, "already has hooks or a log; start from the original app"));
        }
        let logs = self.rules.iter().any(|rule| rule.span.is_none());
        let (code, runtime) =
            (rename::for_app(&self.code, program)?, log::runtime(program, logs, self.is_packaged)?);
        let advice = self.resolve(&code, &runtime)?;
        let (source, rules, keeps_names) = (&self.source, &self.rules[..], self.matches.is_some());
        let planner = Planner { program, source, rules, advice: &advice, keeps_names };
        let plans: Vec<_> = program.files().par_iter().map(|dex| planner.file(dex)).collect();
        let plans = plans.into_iter().collect::<Result<Vec<_>, _>>()?;
        let notes = self.check_matched(&advice, &plans, !program.mapping().is_empty())?;
        notes.into_iter().for_each(|note| program.note(note));
        let matches = keeps_names.then(|| self.list(&advice, &plans));
        let groups = advice.iter().map(|advice| advice.group).fold(LOG, Ord::max) + 1;
        (self.plans, self.matches, self.groups) = (plans, matches, groups);
        [runtime, code]
            .into_iter()
            .filter(|dex| !dex.classes.is_empty())
            .for_each(|dex| program.add_classes(dex));
        Ok(())
    }

    fn prepare(&self, file: &mut File<'_, '_>) -> Result<Self::Prepared, Error> {
        let position = file.position();
        Ok((Weaver::new(file, &self.plans[position], self.groups)?, position))
    }

    fn method(&self, (weaver, file): &Self::Prepared, method: &mut Method<'_>) -> dex::Result<()> {
        weaver.method(&self.plans[*file], method)
    }
}
