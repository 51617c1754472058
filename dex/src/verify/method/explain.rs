//! Findings, in words. Nothing here runs for a method without faults.

use std::fmt::{self, Display};

use super::{Check, Checked};
use crate::code::{Label, Reg};
use crate::verify::types::Type;
use crate::verify::{Finding, Severity};
use crate::{Format, Opcode};

/// Two paths that met with unlike things in a register.
#[derive(Debug, Clone, Copy)]
pub(super) struct Clash {
    pub at: Label,
    /// The instruction from which each path came, unless it is the method's entry, and what it brought.
    pub paths: [(Option<Label>, Type); 2],
}

impl Check<'_> {
    #[cold]
    pub(super) fn stop<T>(&self, severity: Severity, message: impl Display) -> Checked<T> {
        Err(Box::new(Finding { severity, at: self.at, message: message.to_string() }))
    }

    #[cold]
    pub(super) fn reject<T>(&self, message: impl Display) -> Checked<T> {
        self.stop(Severity::Rejected, message)
    }

    /// Records a finding after which the check goes on.
    #[cold]
    pub(super) fn note(&mut self, severity: Severity, message: impl FnOnce(&Self) -> String) {
        if self.noted.as_ref().is_none_or(|noted| noted.severity < severity) {
            self.noted = Some(Finding { severity, at: self.at, message: message(self) });
        }
    }

    /// Rejects what a register holds.
    #[cold]
    pub(super) fn wrong<T>(&self, register: Reg, needed: impl Display) -> Checked<T> {
        let (name, held) = (self.name(register), self.get(register));
        if !held.is_spoiled() {
            return self.reject(format_args!("{name} holds {}, but {needed} is needed", self.describe(held)));
        }
        let Some(Clash { at, paths }) = held.clash().map(|index| self.memory.clashes[index]) else {
            let state = if held.is_conflict() { "holds nothing usable" } else { "has not been written" };
            return self.reject(format_args!("{name} {state}, but {needed} is needed"));
        };
        let [first, second] = paths.map(|(from, ty)| match from {
            Some(from) => format!("{} from {}", self.describe(ty), self.place(from)),
            None => format!("{} from the method's entry", self.describe(ty)),
        });
        self.reject(format_args!(
            "{name} holds nothing usable, but {needed} is needed: paths meet at {} with {first} and {second}",
            self.place(at)
        ))
    }

    /// Rejects an object of the wrong class. Except in a return or as a field's holder, ART tells that only in
    /// the pass that it runs on first use, which stops at an instruction that is sure to throw.
    #[cold]
    pub(super) fn wrong_class(&self, register: Reg, needed: Type) -> Checked {
        let instruction = &self.body.instructions[self.at.index()];
        let is_holder = instruction.opcode.format() == Format::F22c && instruction.register(1) == register;
        let may_be_unseen = instruction.opcode != Opcode::ReturnObject
            && !is_holder
            && self.noted.as_ref().is_some_and(|noted| noted.at != self.at);
        if may_be_unseen { Ok(()) } else { self.wrong(register, self.describe(needed)) }
    }

    pub(super) fn name(&self, register: Reg) -> String {
        match register.0.checked_sub(self.body.registers - self.body.ins) {
            Some(parameter) => format!("p{parameter}"),
            None => format!("v{}", register.0),
        }
    }

    pub(super) fn place(&self, label: Label) -> String {
        match self.body.pcs.get(label.index()) {
            Some(pc) => format!("{:#06x}", pc.0),
            None => format!("instruction {}", label.0),
        }
    }

    pub(super) fn describe(&self, ty: Type) -> impl Display {
        let hierarchy = self.scope.hierarchy;
        fmt::from_fn(move |f| match ty {
            Type::UNINITIALISED_THIS => f.write_str("`this` before its call of another constructor"),
            _ if ty.is_uninitialised() => write!(
                f,
                "the {} from {} before its constructor has run",
                hierarchy.show(self.initialised(ty)),
                self.place(ty.allocation())
            ),
            _ if ty.is_object() => hierarchy.show(ty).fmt(f),
            _ => f.write_str(ty.primitive_name()),
        })
    }
}
