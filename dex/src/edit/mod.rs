//! Adding calls to a method without counting registers.
//!
//! An [`Editor`] queues calls, then builds the new [`Body`] in one pass. It keeps three promises:
//!
//! - **Code that verified still does.** No original register is written, and no handler of the app gains an
//!   edge from a state that it had not accepted (see `cover`).
//! - **Any frame works.** Fresh registers go below the original ones if every instruction can be renumbered,
//!   and above them otherwise (see `frame`).
//! - **Each original instruction reports the line that it reported before.**
//!
//! ```
//! use dexlathe_dex::code::{Body, Instruction, Operand};
//! use dexlathe_dex::edit::{Argument, Call, Editor};
//! use dexlathe_dex::{Access, Kind, Opcode, Pools};
//!
//! let mut pools = Pools::default();
//! let run = pools.add_method("LApp;", "run", &[], "V");
//! let start = pools.add_method("LTimer;", "start", &[], "J");
//! let stop = pools.add_method("LTimer;", "stop", &["J"], "V");
//! let body = Body { instructions: vec![Instruction::new(Opcode::ReturnVoid, &[], Operand::None)], ..Body::default() };
//!
//! let mut editor = Editor::new(body, &pools, run, Access::STATIC);
//! let started = editor.local(Kind::Long);
//! editor.on_entry(Call::new(start, []).storing(started));
//! editor.on_return(Call::new(stop, [Argument::Local(started)]));
//! assert_eq!(editor.finish()?.instructions.len(), 4);
//! # Ok::<(), dexlathe_dex::Error>(())
//! ```

mod call;
mod cover;
mod frame;
mod locks;
mod splice;

pub use call::{Argument, Call, Local};

use crate::code::{Body, Label};
use crate::{Access, Kind, MethodId, Pools, Result, TypeId};

/// Which exceptions [`Editor::on_throw`] sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Catch<'c> {
    /// Those of these classes and their subclasses.
    Classes(&'c [TypeId]),
    /// All. ART walks the whole stack for each throw from compiled code, so with this in every frame of a
    /// recursion, a stack overflow takes minutes to unwind.
    All,
}

/// Queues calls to add to one method. Calls at the same place run in the order in which they were queued.
pub struct Editor<'e> {
    body: Body,
    pools: &'e Pools<'e>,
    method: MethodId,
    access: Access,
    /// The registers that the locals take.
    local_width: u16,
    on_entry: Vec<Call>,
    before: Vec<(Label, Call)>,
    on_return: Vec<Call>,
    on_catch: Vec<Call>,
    on_throw: Option<(Catch<'e>, Vec<Call>)>,
}

impl<'e> Editor<'e> {
    /// Starts to edit the `body` of a `method` with these flags.
    pub fn new(body: Body, pools: &'e Pools<'e>, method: MethodId, access: Access) -> Self {
        let (on_entry, before, on_return, on_catch) = Default::default();
        Self {
            body,
            pools,
            method,
            access,
            local_width: 0,
            on_entry,
            before,
            on_return,
            on_catch,
            on_throw: None,
        }
    }

    /// The original code, which labels and registers refer to.
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// A fresh variable, which the original code cannot touch. Give it a value on entry.
    pub fn local(&mut self, kind: Kind) -> Local {
        let local = Local { offset: self.local_width, kind };
        self.local_width = self.local_width.saturating_add(kind.width());
        local
    }

    /// Makes a call before anything else, outside every try. A loop to the first instruction does not repeat it.
    pub fn on_entry(&mut self, call: Call) {
        self.on_entry.push(call);
    }

    /// Makes a call whenever the instruction at `label` is about to run.
    ///
    /// If that instruction can throw, what the call throws goes to the same handlers. Otherwise it is
    /// discarded, and the call cannot have a result.
    pub fn before(&mut self, label: Label, call: Call) {
        self.before.push((label, call));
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
    /// different exceptions, each sees all.
    ///
    /// It is not made for an exception that leaves while the method holds a lock with no handler to release
    /// it, nor in a method whose locks do not balance: one handler cannot serve two lock depths.
    pub fn on_throw(&mut self, catch: Catch<'e>, call: Call) {
        let (caught, calls) = self.on_throw.get_or_insert((catch, Vec::new()));
        if *caught != catch {
            *caught = Catch::All;
        }
        calls.push(call);
    }

    /// Builds the new code. It fails only at a limit of the format, or if the method is malformed.
    pub fn finish(mut self) -> Result<Body> {
        self.body.pin_lines();
        self.before.sort_by_key(|&(label, _)| label);
        splice::splice(self)
    }
}
