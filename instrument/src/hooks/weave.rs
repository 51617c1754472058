//! Puts the calls of the bridges into a method.

use std::sync::Arc;

use dexlathe_dex::build::ClassBuilder;
use dexlathe_dex::edit::{Argument, Call, Catch};
use dexlathe_dex::{self as dex, Access, Class, Kind, MethodId, TypeId};
use foldhash::HashMap;

use super::bridge::{Bridge, Built, DROP, IS_IDLE, Input, Shared};
use super::names::add_lookup;
use super::plan::{Weave, Woven};
use super::rules::{When, Word};
use crate::pass::{File, Method};

/// What a recursive method catches for its hooks. Throwing a stack overflow again in each frame takes quadratic
/// time, so neither `Error` nor `VirtualMachineError` can be here.
const ALL_BUT_OVERFLOW: [&str; 4] = [
    "Ljava/lang/Exception;",
    "Ljava/lang/AssertionError;",
    "Ljava/lang/LinkageError;",
    "Ljava/lang/OutOfMemoryError;",
];

const GENERATED: Access = Access::PUBLIC.union(Access::FINAL).union(Access::SYNTHETIC);

/// A file's bridges, and what else its woven code names.
pub(crate) struct Weaver {
    /// Where each method is in the file's plan.
    positions: HashMap<MethodId, usize>,
    built: HashMap<Arc<Bridge>, Built>,
    /// The number of each name that a hook takes.
    names: HashMap<String, i32>,
    groups: u16,
    is_idle: MethodId,
    drop: MethodId,
    all_but_overflow: [TypeId; 4],
}

impl Weaver {
    /// Adds the bridges to the file. They go in their hook's package, so that they can name what it can, unless
    /// they need a [hidden](Bridge::hidden) class.
    pub(super) fn new(file: &mut File<'_, '_>, plan: &[Woven], groups: u16) -> dex::Result<Self> {
        let (position, pools) = (file.position(), file.pools());
        let (mut built, mut classes) = (HashMap::default(), Vec::<(&str, Class<'static>)>::new());
        let (mut names, mut shared) = (names_in(plan), Shared { groups, names: None });
        names.sort_unstable();
        names.dedup();
        if !names.is_empty() {
            let mut class =
                ClassBuilder::new(pools, &format!("Ldexlathe/Names{position};")).access(GENERATED);
            shared.names = Some(add_lookup(&mut class, &names)?);
            classes.push(("", class.finish()));
        }
        for Weave { bridge, .. } in plan.iter().flat_map(|woven| &woven.weaves) {
            if built.contains_key(bridge) {
                continue;
            }
            let owner = bridge.hidden.as_deref().unwrap_or(&bridge.hook.class);
            let mut class = match classes.iter().position(|&(known, _)| known == owner) {
                Some(known) => ClassBuilder::resume(pools, classes.remove(known).1),
                None => {
                    ClassBuilder::new(pools, &format!("{}$Woven{position};", owner.trim_end_matches(';')))
                        .access(GENERATED)
                }
            };
            built.insert(bridge.clone(), bridge.build(&mut class, built.len(), shared)?);
            classes.push((owner, class.finish()));
        }
        let weaver = Self {
            positions: plan.iter().enumerate().map(|(position, woven)| (woven.method, position)).collect(),
            built,
            names: names.into_iter().map(str::to_owned).zip(0..).collect(),
            groups,
            is_idle: pools.parse_method(IS_IDLE)?,
            drop: pools.parse_method(DROP)?,
            all_but_overflow: ALL_BUT_OVERFLOW.map(|class| pools.add_type(class)),
        };
        classes.into_iter().for_each(|(_, class)| file.add_class(class));
        Ok(weaver)
    }

    pub(super) fn method(&self, plan: &[Woven], method: &mut Method<'_>) -> dex::Result<()> {
        let Some(&position) = self.positions.get(&method.id()) else { return Ok(()) };
        let Woven { name, weaves, .. } = &plan[position];
        weaves.iter().try_for_each(|weave| self.weave(weave, name.as_deref(), method))
    }

    fn weave(&self, weave: &Weave, own_name: Option<&str>, method: &mut Method<'_>) -> dex::Result<()> {
        let Weave { bridge, call, spares_overflow, .. } = weave;
        let editor = method.editor()?;
        editor.nest();
        let (this, result) = (editor.this(), editor.result());
        let has_object = bridge.inputs.first().is_some_and(|&(input, _)| input == Input::Word(Word::This));
        let (object, parameters) = match call {
            Some((at, _)) => {
                let mut passed = editor.arguments_at(*at).into_iter();
                (has_object.then(|| passed.next()).flatten(), passed.collect())
            }
            None => (this, editor.parameters().collect::<Vec<_>>()),
        };
        let number_of = |name: &str| self.names.get(name).copied().map(Argument::Int);
        let argument = |&(input, _): &(Input, _)| match (input, call) {
            (Input::Lock, _) => this.or(Some(Argument::Class(method.class().ty))),
            (Input::Word(Word::This), _) => object,
            (Input::Word(Word::Arg(position)), _) => parameters.get(position).copied(),
            (Input::Word(Word::Result), _) => result,
            (Input::Word(Word::Exception), _) => Some(Argument::Exception),
            (Input::Word(Word::Name), Some((_, callee))) => number_of(callee),
            _ => own_name.and_then(number_of),
        };
        let arguments: Option<Vec<Argument>> = bridge.inputs.iter().map(argument).collect();
        let arguments = arguments.ok_or_else(|| dex::Error::new("a call has too few registers"))?;

        let catch = if *spares_overflow { Catch::Classes(&self.all_but_overflow) } else { Catch::All };
        let (number, editor) = (Argument::Int(method.number().0.cast_signed()), method.editor()?);
        let hook = match self.built[bridge] {
            Built::Direct(direct) => Call::new(direct, arguments),
            Built::Keeping { keep, thrown } => {
                let (token, kept) =
                    (editor.local(Kind::Int), arguments.into_iter().filter(|&it| it != Argument::Exception));
                editor.on_entry(Call::new(keep, [number].into_iter().chain(kept)).storing(token));
                editor.on_return(Call::new(self.drop, [token.into()]));
                Call::new(thrown, [number, Argument::Exception])
            }
        };
        match (bridge.when, call) {
            (_, Some((at, _))) => editor.replace_call(*at, hook),
            (When::Before, _) if has_object => editor.on_initialised(hook),
            (When::Before, _) => editor.on_entry(hook),
            (When::AfterReturning, _) if bridge.returns != "V" => editor.on_return(hook.changing_result()),
            (When::AfterReturning, _) => editor.on_return(hook),
            (When::AfterThrowing, _) => editor.on_throw(catch, hook),
            (When::Replace | When::Redirect, _) => {
                let group = [bridge.group, self.groups].map(|value| Argument::Int(value.into()));
                editor.return_early(Call::new(self.is_idle, group), hook);
            }
        }
        Ok(())
    }
}

/// The names that a plan's hooks may take.
fn names_in(plan: &[Woven]) -> Vec<&str> {
    let named = plan.iter().filter_map(|woven| Some((woven.name.as_ref()?, &woven.weaves)));
    let names = named.flat_map(|(own, weaves)| {
        weaves.iter().filter_map(|weave| Some(&weave.call.as_ref()?.1)).chain([own])
    });
    names.map(String::as_str).collect()
}
