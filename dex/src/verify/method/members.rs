//! Calls and field accesses.

use std::fmt::Display;

use super::arrays::Form;
use super::step::id;
use super::{Check, Checked};
use crate::code::{Instruction, Operand, Reg};
use crate::verify::Severity;
use crate::verify::hierarchy::{Fit, Member, Origin, Resolution, Role};
use crate::verify::types::{ClassId, Type};
use crate::{Access, CallSiteId, FieldId, HandleKind, MethodId, Opcode, ProtoId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dispatch {
    Virtual,
    Super,
    Direct,
    Static,
    Interface,
}

/// The kind of handle that calls a static method.
const INVOKE_STATIC: HandleKind = HandleKind(4);

impl Check<'_> {
    pub(super) fn invoke(&mut self, call: &Instruction) -> Checked {
        use Opcode::*;
        let dispatch = match call.opcode {
            InvokeVirtual | InvokeVirtualRange => Dispatch::Virtual,
            InvokeSuper | InvokeSuperRange => Dispatch::Super,
            InvokeDirect | InvokeDirectRange => Dispatch::Direct,
            InvokeStatic | InvokeStaticRange => Dispatch::Static,
            InvokeInterface | InvokeInterfaceRange => Dispatch::Interface,
            InvokeCustom | InvokeCustomRange => return self.invoke_custom(call),
            _ => return self.invoke_polymorphic(call),
        };
        let id: MethodId = id(call);
        let (method, proto) = (self.scope.method(id), self.scope.pools[id].proto);
        self.link_method(id, method, dispatch)?;
        if dispatch == Dispatch::Static {
            return self.pass(call, 0, proto);
        }
        let object = call.register(0);
        let held = if method.role == Role::Constructor {
            self.expect_that(object, Type::is_uninitialised, "an object that awaits its constructor")?
        } else {
            self.expect_that(object, |ty| ty.is_object() || ty.is_null(), "an initialised object")?
        };
        if dispatch != Dispatch::Interface {
            self.expect_owner(object, method)?;
        }
        self.pass(call, 1, proto)?;
        if held.is_uninitialised() {
            let initialised = self.initialised(held);
            self.memory.types.iter_mut().filter(|ty| **ty == held).for_each(|ty| *ty = initialised);
            self.status.owes_constructor &= held != Type::UNINITIALISED_THIS;
            self.caught_by = None;
            self.spend(self.memory.types.len())?;
        }
        Ok(())
    }

    /// Checks the arguments from `position` on, and sets the result.
    fn pass(&mut self, call: &Instruction, mut position: usize, id: ProtoId) -> Checked {
        let (pools, given, first) = (self.scope.pools, call.registers.len(), position);
        if given > self.outs.into() {
            return self
                .reject(format_args!("the call passes {given} registers, but outs_size is {}", self.outs));
        }
        for &parameter in &pools[id].parameters {
            let needed = self.scope.ty(parameter);
            let start = position;
            position += 1 + usize::from(needed.is_wide());
            if position > given {
                break;
            }
            let (low, high) = (call.register(start), call.register(position - 1));
            self.expect_loosely(low, needed)?;
            if needed.is_wide() && high.0 != low.0 + 1 {
                let (low, high) = (self.name(low), self.name(high));
                return self.reject(format_args!("a 64-bit argument needs a pair, not {low} and {high}"));
            }
        }
        if position != given {
            let needed = first + pools.parameter_width(id);
            return self
                .reject(format_args!("the call passes {given} registers, but the method takes {needed}"));
        }
        self.result = self.scope.ty(pools[id].returns);
        Ok(())
    }

    /// Checks that an object has the member: its class must extend the one that declares it.
    fn expect_owner(&self, object: Reg, member: Member) -> Checked {
        let (hierarchy, held, named) =
            (self.scope.hierarchy, self.initialised(self.get(object)), Type::class(member.named));
        if held == named || held.is_null() {
            return Ok(());
        }
        let needed = match member.resolution {
            // A class has its own copy of each abstract method of its interfaces.
            Resolution::Found(owner, access)
                if access.contains(Access::ABSTRACT)
                    && hierarchy.class(owner).access.contains(Access::INTERFACE) =>
            {
                named
            }
            Resolution::Found(owner, _) => Type::class(owner),
            Resolution::Unknown => return Ok(()),
            _ if member.role == Role::Universal => return Ok(()),
            _ if member.role == Role::Constructor => named,
            // Whichever superclass declares it, that is not `Object`.
            _ if hierarchy.join(held, named) == Type::OBJECT
                && member.named != ClassId::OBJECT
                && !hierarchy.class(member.named).access.contains(Access::INTERFACE)
                && hierarchy.class(held.element()).origin != Origin::Unknown =>
            {
                return self.wrong_class(object, named);
            }
            _ => return Ok(()),
        };
        if hierarchy.fit(held, needed) == Fit::No { self.wrong_class(object, needed) } else { Ok(()) }
    }

    /// `ResolveMethodAndCheckAccess`.
    #[inline]
    fn link_method(&mut self, id: MethodId, method: Member, dispatch: Dispatch) -> Checked {
        let (pools, hierarchy) = (self.scope.pools, self.scope.hierarchy);
        match (method.role, method.resolution) {
            (_, Resolution::Unknown) => return Ok(()),
            (Role::Constructor, _) if dispatch != Dispatch::Direct => {
                return self.reject("only invoke-direct may call a constructor");
            }
            (Role::ClassInitialiser, Resolution::Found(..)) => {
                return self.reject("<clinit> cannot be called");
            }
            _ => {}
        }
        let named = hierarchy.class(method.named);
        let is_interface = named.access.contains(Access::INTERFACE);
        if named.origin != Origin::Platform
            && dispatch == if is_interface { Dispatch::Virtual } else { Dispatch::Interface }
        {
            let what = if is_interface { "an interface" } else { "not an interface" };
            self.will_throw("IncompatibleClassChangeError", hierarchy.name(method.named), what);
            return Ok(());
        }
        let Some(access) = self.link(method, "NoSuchMethodError", pools.show_method(id)) else {
            return Ok(());
        };
        let is_direct = access.contains(Access::PRIVATE) || method.role == Role::Constructor;
        let needed = match dispatch {
            Dispatch::Virtual | Dispatch::Super if access.contains(Access::PRIVATE) => {
                return self.reject("a private method needs invoke-direct or invoke-static");
            }
            _ if access.contains(Access::STATIC) => (dispatch != Dispatch::Static).then_some("static"),
            _ if is_direct => (dispatch != Dispatch::Direct).then_some("a direct method"),
            Dispatch::Direct | Dispatch::Static => Some("a virtual method"),
            _ => None,
        };
        if let Some(what) = needed {
            self.will_throw("IncompatibleClassChangeError", pools.show_method(id), what);
        }
        Ok(())
    }

    /// The flags of a member of the app, if it is there and may be used.
    #[inline]
    fn link(&mut self, member: Member, missing: &str, name: impl Display) -> Option<Access> {
        self.access_class(member.named);
        match member.resolution {
            Resolution::Found(owner, access)
                if self.scope.hierarchy.may_access(self.class, owner, access) =>
            {
                return Some(access);
            }
            Resolution::Found(..) => self.will_throw("IllegalAccessError", name, "not accessible from here"),
            Resolution::Missing => self.will_throw(missing, name, "not declared"),
            Resolution::Outside | Resolution::Unknown => {}
        }
        None
    }

    #[cold]
    fn will_throw(&mut self, error: &str, subject: impl Display, what: &str) {
        self.note(Severity::Soft, |_| format!("throws {error}: {subject} is {what}"));
    }

    fn invoke_polymorphic(&mut self, call: &Instruction) -> Checked {
        let Operand::Polymorphic(method, proto) = call.operand else {
            return self.reject("invoke-polymorphic has no prototype");
        };
        let named = self.scope.method(method).named;
        if named != ClassId::METHOD_HANDLE && named != ClassId::VAR_HANDLE {
            return self.reject("invoke-polymorphic calls only MethodHandle and VarHandle");
        }
        self.expect(call.register(0), Type::class(named))?;
        self.pass(call, 1, proto)
    }

    fn invoke_custom(&mut self, call: &Instruction) -> Checked {
        let pools = self.scope.pools;
        match pools[id::<CallSiteId>(call)][..] {
            [Value::MethodHandle(handle), Value::String(_), Value::MethodType(proto), ..]
                if pools[handle].kind == INVOKE_STATIC =>
            {
                self.pass(call, 0, proto)
            }
            _ => self.reject("the call site does not start with a static method, a name and a method type"),
        }
    }

    /// `VerifyISFieldAccess`.
    pub(super) fn access_field(&mut self, instruction: &Instruction) -> Checked {
        let (opcode, pools, id) = (instruction.opcode, self.scope.pools, id::<FieldId>(instruction));
        let (field, ty) = (self.scope.field(id), self.scope.ty(pools[id].ty));
        let (is_static, is_store) = (opcode >= Opcode::Sget, opcode.registers()[0].reads);
        if !is_static {
            self.expect_holder(instruction.register(1), field, is_store)?;
        }
        if let Some(access) = self.link(field, "NoSuchFieldError", pools.show_field(id)) {
            let is_foreign = matches!(field.resolution, Resolution::Found(owner, _) if owner != self.class);
            if access.contains(Access::STATIC) != is_static {
                let what = if is_static { "not static" } else { "static" };
                self.will_throw("IncompatibleClassChangeError", pools.show_field(id), what);
            } else if is_store && is_foreign && access.contains(Access::FINAL) {
                self.will_throw("IllegalAccessError", pools.show_field(id), "final");
            }
        }
        if !Form::of(opcode).moves(ty) {
            let (name, ty) = (opcode.mnemonic(), self.describe(ty));
            return self.reject(format_args!("{name} does not suit a field that holds {ty}"));
        }
        if is_store {
            return self.expect_loosely(instruction.register(0), ty);
        }
        self.set(instruction.register(0), ty);
        Ok(())
    }

    /// Checks the object whose field is used. Before it calls another, a constructor may use its class's own.
    #[inline]
    fn expect_holder(&self, object: Reg, field: Member, is_store: bool) -> Checked {
        let is_early = self.get(object) == Type::UNINITIALISED_THIS;
        match field.resolution {
            Resolution::Unknown => Ok(()),
            Resolution::Missing if !(is_early && is_store) => Ok(()),
            Resolution::Found(owner, _) if is_early && owner == self.class => Ok(()),
            _ if is_early && self.scope.hierarchy.class(self.class).origin != Origin::App => Ok(()),
            _ => {
                self.expect_that(object, |ty| ty.is_object() || ty.is_null(), "an initialised object")?;
                self.expect_owner(object, field)
            }
        }
    }
}
