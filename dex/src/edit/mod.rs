//! Adding calls to a method without counting registers.
//!
//! An [`Editor`] queues changes, then builds the new [`Body`] in one pass. It keeps three promises:
//!
//! - **Code that verified still does.** No original register is written while the code needs it, and no handler
//!   of the app gains an edge from a state that it had not accepted (see `cover`).
//! - **Any frame works.** Fresh registers go below the original ones if every instruction can be renumbered,
//!   and above them otherwise (see `frame`).
//! - **Each original instruction reports the line that it reported before.**
//!
//! What it adds are calls of static methods, which ART can inline. For code with more to it, make such a
//! method with [`build`](crate::build). To note only that code was reached, there is [`Editor::set_flags`].
//!
//! ```
//! use dexlathe_dex::code::{Body, Instruction, Operand};
//! use dexlathe_dex::edit::{Call, Editor};
//! use dexlathe_dex::{Access, Kind, Opcode, Pools};
//!
//! let mut pools = Pools::default();
//! let run = pools.parse_method("LApp;->run()V")?;
//! let start = pools.parse_method("LTimer;->start()J")?;
//! let stop = pools.parse_method("LTimer;->stop(J)V")?;
//! let body = Body { instructions: vec![Instruction::new(Opcode::ReturnVoid, &[], Operand::None)], ..Body::default() };
//!
//! let mut editor = Editor::new(body, &pools, run, Access::STATIC);
//! let started = editor.local(Kind::Long);
//! editor.on_entry(Call::new(start, []).storing(started));
//! editor.on_return(Call::new(stop, [started.into()]));
//! assert_eq!(editor.finish()?.instructions.len(), 4);
//! # Ok::<(), dexlathe_dex::Error>(())
//! ```

mod call;
mod cover;
mod emit;
mod flags;
mod frame;
mod locks;
mod replace;
mod splice;
mod uninitialised;

pub use call::{Argument, Call, Local};
pub use flags::FlagArray;
use smallvec::SmallVec;
pub use uninitialised::Construction;

use crate::code::{Body, Label, Reg};
use crate::{Access, FieldId, Kind, MethodId, Pools, Result, TypeId};

/// Which exceptions [`Editor::on_throw`] sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Catch<'c> {
    /// Those of these classes and their subclasses.
    Classes(&'c [TypeId]),
    /// All. ART walks the whole stack for each throw from compiled code, so with this in every frame of a
    /// recursion, a stack overflow takes minutes to unwind.
    All,
}

/// Queues changes to one method. Calls at the same place run in the order in which they were queued, but for
/// [`nest`](Self::nest).
pub struct Editor<'e> {
    body: Body,
    pools: &'e Pools<'e>,
    method: MethodId,
    access: Access,
    /// The registers that the locals take.
    local_width: u16,
    on_entry: Vec<Call>,
    on_initialised: Vec<Call>,
    shortcuts: Vec<Shortcut>,
    before: Vec<(Label, Call)>,
    /// With the flag that skips each.
    after: Vec<(Label, FieldId, Call)>,
    /// Calls of the original code, and what stands in for each.
    replaced: Vec<(Label, Option<Call>)>,
    flags: Vec<(Label, flags::Flag)>,
    stores: Option<flags::Stores>,
    on_return: Exits,
    on_catch: Vec<Call>,
    on_throw: Exits,
    /// What the calls in `on_throw` ask for, unless one asks for all.
    caught: Option<SmallVec<TypeId, 4>>,
}

/// Calls on a way out, the innermost first.
#[derive(Default)]
struct Exits {
    calls: Vec<Call>,
    /// How many were queued since the last [`Editor::nest`].
    innermost: usize,
}

impl Exits {
    fn push(&mut self, call: Call) {
        self.calls.insert(self.innermost, call);
        self.innermost += 1;
    }
}

/// What [`Editor::return_early`] queues.
struct Shortcut {
    condition: Call,
    value: Call,
    /// For the condition, and then for the value.
    local: Local,
}

/// Looking.
impl<'e> Editor<'e> {
    /// Starts to edit the `body` of a `method` with these flags.
    pub fn new(body: Body, pools: &'e Pools<'e>, method: MethodId, access: Access) -> Self {
        let (on_entry, on_initialised, shortcuts, before, replaced, on_return, on_catch, on_throw) =
            Default::default();
        Self {
            body,
            pools,
            method,
            access,
            local_width: 0,
            on_entry,
            on_initialised,
            shortcuts,
            before,
            after: Vec::new(),
            replaced,
            flags: Vec::new(),
            stores: None,
            on_return,
            on_catch,
            on_throw,
            caught: Some(SmallVec::new()),
        }
    }

    /// The original code, which labels and registers refer to.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// Whether the method is a constructor, whose `this` cannot be passed at first or in a handler.
    pub fn is_constructor(&self) -> bool {
        self.pools.string(self.pools[self.method].name) == "<init>"
    }

    /// The method's object, unless it is static.
    pub fn this(&self) -> Option<Argument> {
        let has_this = !self.access.contains(Access::STATIC);
        has_this.then(|| Argument::Parameter(self.first_argument(), Kind::Reference))
    }

    /// What the method was called with, without `this`.
    pub fn parameters(&self) -> impl Iterator<Item = Argument> + use<'e> {
        let mut next = self.first_argument().0.saturating_add(self.this().is_some().into());
        self.parameter_kinds(self.method).map(move |kind| {
            let register = Reg(next);
            next = next.saturating_add(kind.width());
            Argument::Parameter(register, kind)
        })
    }

    /// In [`on_return`](Self::on_return), what the method is about to return, unless it is `void`.
    pub fn result(&self) -> Option<Argument> {
        self.pools.kind(self.returns(self.method)).map(Argument::Result)
    }

    /// What the call at `label` passes, its object first. An object that is not yet constructed is left out.
    pub fn arguments_at(&self, label: Label) -> Vec<Argument> {
        let instruction = self.body.instructions.get(label.index());
        let Some((call, callee)) = instruction.and_then(|call| Some((call, call.callee()?))) else {
            return Vec::new();
        };
        let has_object = call.registers.len() > self.pools.parameter_width(self.pools[callee].proto);
        let kinds = has_object.then_some(Kind::Reference).into_iter().chain(self.parameter_kinds(callee));
        let mut registers = call.registers.iter();
        let arguments = kinds.map_while(|kind| {
            let first = registers.next()?;
            (1..kind.width()).for_each(|_| _ = registers.next());
            Some(Argument::Register(first, kind))
        });
        arguments.skip(uninitialised::calls_constructor(call, self.pools).into()).collect()
    }

    fn first_argument(&self) -> Reg {
        Reg(self.body.registers.saturating_sub(self.body.ins))
    }

    fn parameter_kinds(&self, method: MethodId) -> impl Iterator<Item = Kind> + use<'e> {
        let pools = self.pools;
        pools[pools[method].proto].parameters.iter().map(|&ty| pools.kind(ty).unwrap_or(Kind::Int))
    }

    fn returns(&self, method: MethodId) -> TypeId {
        self.pools[self.pools[method].proto].returns
    }

    fn catch(&self) -> Option<Catch<'_>> {
        (!self.on_throw.calls.is_empty()).then(|| self.caught.as_deref().map_or(Catch::All, Catch::Classes))
    }

    /// The calls that come after the prologue.
    fn later_calls(&self) -> impl Iterator<Item = &Call> {
        let lists = [&self.on_initialised, &self.on_return.calls, &self.on_catch, &self.on_throw.calls];
        let shortcuts = self.shortcuts.iter().flat_map(|shortcut| [&shortcut.condition, &shortcut.value]);
        let before = self.before.iter().map(|(_, call)| call).chain(self.after.iter().map(|(.., call)| call));
        let stand_ins = self.replaced.iter().filter_map(|(_, call)| call.as_ref());
        lists.into_iter().flatten().chain(shortcuts).chain(before).chain(stand_ins).chain(self.flag_calls())
    }

    fn calls(&self) -> impl Iterator<Item = &Call> {
        self.on_entry.iter().chain(self.later_calls())
    }

    /// Whether anything has been queued.
    pub fn has_changes(&self) -> bool {
        self.calls().next().is_some() || !self.replaced.is_empty() || !self.flags.is_empty()
    }
}

/// Changing.
impl Editor<'_> {
    /// A fresh variable, which the original code cannot touch. Give it a value on entry.
    pub fn local(&mut self, kind: Kind) -> Local {
        let local = Local { offset: self.local_width, kind };
        self.local_width = self.local_width.saturating_add(kind.width());
        local
    }

    /// Puts what is queued from now on inside what was queued so far: later on entry, and earlier on the ways out.
    pub fn nest(&mut self) {
        (self.on_return.innermost, self.on_throw.innermost) = (0, 0);
    }

    /// Makes a call before anything else, outside every try. A loop to the first instruction does not repeat it.
    pub fn on_entry(&mut self, call: Call) {
        self.on_entry.push(call);
    }

    /// Makes a call as soon as `this` can be passed: in a constructor after its call of `super` or `this`, and
    /// otherwise on entry.
    pub fn on_initialised(&mut self, call: Call) {
        if self.is_constructor() { &mut self.on_initialised } else { &mut self.on_entry }.push(call);
    }

    /// Calls `condition` as soon as `this` can be passed. If that gives true, the method returns what `value`
    /// gives and skips the rest of its code. The calls that are queued for the ways out are still made.
    pub fn return_early(&mut self, condition: Call, value: Call) {
        let local = self.local(self.result().map_or(Kind::Int, Argument::kind));
        self.shortcuts.push(Shortcut { condition, value, local });
    }

    /// Makes a call whenever the instruction at `label` is about to run.
    ///
    /// If that instruction can throw, what the call throws goes to the same handlers. Otherwise it is
    /// discarded, and the call cannot have a result.
    pub fn before(&mut self, label: Label, call: Call) {
        self.before.push((label, call));
    }

    /// Makes a call whenever the instruction at `label` has run, which must go on to the next and leave no result.
    ///
    /// While the static boolean `flag` is set, the call is skipped for the price of reading that. A frame with no
    /// low register to spare makes it regardless.
    pub fn after_unless(&mut self, label: Label, flag: FieldId, call: Call) {
        self.after.push((label, flag, call));
    }

    /// Makes a call in place of the one at `label`, and with the same handlers. The code gets its result.
    ///
    /// For a constructor, which must be that of a [`Construction`], the result stands in for the new object.
    /// If one call is replaced or removed twice, the first change counts.
    pub fn replace_call(&mut self, label: Label, call: Call) {
        self.replaced.push((label, Some(call)));
    }

    /// Leaves out the call at `label`. The code gets zero or null for its result.
    pub fn remove_call(&mut self, label: Label) {
        self.replaced.push((label, None));
    }

    /// Makes a call before each return, outside every try.
    pub fn on_return(&mut self, call: Call) {
        self.on_return.push(call);
    }

    /// Makes a call when one of the method's own handlers has caught something, unless the handler only
    /// releases a lock and throws again. What the call throws is discarded.
    pub fn on_catch(&mut self, call: Call) {
        self.on_catch.push(call);
    }

    /// Makes a call when an exception leaves the method, which then travels on. If several calls ask for
    /// different exceptions, each sees what any has asked for.
    ///
    /// It is not made for an exception that leaves while the method holds a lock with no handler to release
    /// it, nor in a method whose locks do not balance: one handler cannot serve two lock depths.
    ///
    /// In a method with a loop, pass only constants and the exception. Compiled in the middle of the loop, the
    /// handler needs any other value copied at the throw, and Android 10 on x86 aborts if it has to copy
    /// something for a null array.
    pub fn on_throw(&mut self, catch: Catch<'_>, call: Call) {
        match (catch, &mut self.caught) {
            (Catch::Classes(classes), Some(caught)) => caught.extend(classes.iter().copied()),
            _ => self.caught = None,
        }
        self.on_throw.push(call);
    }

    /// Builds the new code. It fails at a limit of the format, if the method is malformed, or if a change cannot
    /// be made where it was queued.
    pub fn finish(mut self) -> Result<Body> {
        self.body.pin_lines();
        self.before.sort_by_key(|&(label, _)| label);
        self.after.sort_by_key(|&(label, ..)| label);
        self.replaced.sort_by_key(|&(label, _)| label);
        self.replaced.dedup_by_key(|&mut (label, _)| label);
        splice::splice(self)
    }
}
