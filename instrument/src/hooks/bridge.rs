//! The generated methods between woven code and the hooks.
//!
//! Woven code makes one static call for each hook. The bridge that it calls boxes and casts what the hook takes,
//! and keeps hooks from triggering themselves:
//!
//! ```java
//! boolean[] running = Hooks.running(groups);
//! if (running[group]) return /* what there would be without the hook */;
//! running[group] = true;
//! try { return hook(...); } finally { running[group] = false; }
//! ```
//!
//! A hook that only looks on is left out if there is no memory for what it takes.

use std::sync::Arc;

use dexlathe_dex::build::{ClassBuilder, CodeBuilder, Var};
use dexlathe_dex::code::Operand;
use dexlathe_dex::{self as dex, Access, MethodId, Opcode};

use super::code::{Hook, Signature};
use super::fit::{OBJECT, THROWABLE};
use super::rules::{When, Word};

// The methods of `runtime/hooks/dexlathe/Hooks.java`.
const RUNNING: &str = "Ldexlathe/Hooks;->running(I)[Z";
const KEEP: &str = "Ldexlathe/Hooks;->keep(I[Ljava/lang/Object;)I";
const TAKE: &str = "Ldexlathe/Hooks;->take(I)[Ljava/lang/Object;";
pub(super) const DROP: &str = "Ldexlathe/Hooks;->drop(I)V";
pub(super) const IS_IDLE: &str = "Ldexlathe/Hooks;->isIdle(II)Z";

const OUT_OF_MEMORY: Option<&str> = Some("Ljava/lang/OutOfMemoryError;");
/// The token for values that could not be kept.
const NOT_KEPT: i32 = i32::MAX;

pub(super) const FLAGS: Access = Access::PUBLIC.union(Access::STATIC).union(Access::SYNTHETIC);

/// Something that woven code passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Input {
    Word(Word),
    /// What the replaced body would have locked.
    Lock,
}

impl Input {
    pub const EXCEPTION: Self = Self::Word(Word::Exception);
}

/// The call that a redirect has taken over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Original {
    pub opcode: Opcode,
    pub method: MethodId,
}

/// All that a bridge's code depends on.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Bridge {
    pub when: When,
    pub hook: Arc<Hook>,
    pub group: u16,
    /// What the hook takes.
    pub words: Vec<Word>,
    /// What the bridge takes, each as a primitive or an `Object`. A name is a number.
    pub inputs: Vec<(Input, &'static str)>,
    pub returns: String,
    /// Whether what the hook returns needs no cast.
    pub trusts_result: bool,
    /// Whether the inputs wait in the thread's state, because the handler cannot read them from registers (see
    /// `Editor::on_throw`).
    pub keeps: bool,
    /// For a redirect, the call to make while the hook runs. Without one, the hook runs again.
    pub original: Option<Original>,
    /// A class of the app that it must cast to, and that only code in the same package can name.
    pub hidden: Option<String>,
}

/// The methods that woven code calls for a [`Bridge`].
#[derive(Clone, Copy)]
pub(super) enum Built {
    /// It takes the inputs.
    Direct(MethodId),
    Keeping {
        /// It takes the method's number and each input but the exception, and gives a token.
        keep: MethodId,
        /// It takes the method's number and the exception.
        thrown: MethodId,
    },
}

/// What the bridges of a file share.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    /// How many groups of hooks there are.
    pub groups: u16,
    /// The method that gives a name for its number, if any hook takes one.
    pub names: Option<MethodId>,
}

impl Bridge {
    pub fn takes_a_name(&self) -> bool {
        self.words.iter().any(|word| matches!(word, Word::Name | Word::Caller))
    }

    /// The class of the exceptions that the hook takes.
    fn exception_class(&self) -> Option<&str> {
        let position = self.words.iter().position(|&word| word == Word::Exception)?;
        Some(&*self.hook.signature.parameters[position])
            .filter(|&class| class != THROWABLE && class != OBJECT)
    }

    pub fn asks_for_overflow(&self) -> bool {
        matches!(
            self.exception_class(),
            Some("Ljava/lang/StackOverflowError;" | "Ljava/lang/VirtualMachineError;")
        )
    }

    /// Adds its methods to a class, under a `number` of their own.
    pub fn build(
        &self,
        class: &mut ClassBuilder<'_, '_>,
        number: usize,
        shared: Shared,
    ) -> dex::Result<Built> {
        let types: String = self.inputs.iter().map(|&(_, ty)| ty).collect();
        let signature = format!("{}{number}({types}){}", self.when, self.returns);
        let direct = class.method(FLAGS, &signature, |code| self.guarded_call(code, shared))?;
        if !self.keeps {
            return Ok(Built::Direct(direct));
        }
        let kept = || self.inputs.iter().filter(|(input, _)| *input != Input::EXCEPTION).map(|&(_, ty)| ty);
        let keep =
            class.method(FLAGS, &format!("keep{number}(I{})I", kept().collect::<String>()), |code| {
                let (parameters, start) = (code.parameters(), code.here());
                let boxed: Vec<Var> = parameters[1..]
                    .iter()
                    .zip(kept())
                    .map(|(&value, ty)| code.to_object(value, ty))
                    .collect();
                let values = code.objects(&boxed);
                let token = code.call(Opcode::InvokeStatic, KEEP, &[parameters[0], values]);
                code.return_value(token);
                let end = code.here();
                code.catch(start, end, OUT_OF_MEMORY);
                let token = code.int(NOT_KEPT);
                code.return_value(token);
            })?;
        let thrown = class.method(FLAGS, &format!("thrown{number}(I{OBJECT})V"), |code| {
            let (method, exception, end) = (code.parameter(0), code.parameter(1), code.mark());
            let values = code.call(Opcode::InvokeStatic, TAKE, &[method]);
            code.branch(Opcode::IfEqz, &[values], end);
            let mut positions = 0..;
            let mut restore = |&(input, ty): &(Input, &str)| {
                if input == Input::EXCEPTION {
                    return exception;
                }
                let position = code.int(positions.next().unwrap_or_default());
                let value = code.compute(Opcode::AgetObject, &[values, position], Operand::None);
                code.to_type(value, ty)
            };
            let inputs: Vec<Var> = self.inputs.iter().map(&mut restore).collect();
            code.invoke(Opcode::InvokeStatic, direct, &inputs);
            code.place(end);
        })?;
        Ok(Built::Keeping { keep, thrown })
    }

    fn input(&self, code: &CodeBuilder<'_, '_>, wanted: Input) -> Option<(Var, &'static str)> {
        let position = self.inputs.iter().position(|&(input, _)| input == wanted)?;
        Some((code.parameters()[position], self.inputs[position].1))
    }

    fn guarded_call(&self, code: &mut CodeBuilder<'_, '_>, Shared { groups, names }: Shared) {
        if self.when == When::Redirect && self.original.is_none() {
            let arguments = self.arguments(code, names);
            let result = self.call_hook(code, &arguments);
            return give_back(code, result);
        }
        // A method that is replaced has asked already, and has its own code to go on with.
        let (without_hook, preparing) = ((self.when != When::Replace).then(|| code.mark()), code.here());
        if let (Some((exception, _)), Some(class), Some(without_hook)) =
            (self.input(code, Input::EXCEPTION), self.exception_class(), without_hook)
        {
            let class = code.pools.add_type(class);
            let is_wanted = code.compute(Opcode::InstanceOf, &[exception], class);
            code.branch(Opcode::IfEqz, &[is_wanted], without_hook);
        }
        let [group, groups, yes, no] = [self.group, groups, 1, 0].map(|value| code.int(value.into()));
        let running = code.call(Opcode::InvokeStatic, RUNNING, &[groups]);
        if let Some(without_hook) = without_hook {
            let is_running = code.compute(Opcode::AgetBoolean, &[running, group], Operand::None);
            code.branch(Opcode::IfNez, &[is_running], without_hook);
        }
        let (arguments, prepared) = (self.arguments(code, names), code.here());
        let lock = self.input(code, Input::Lock).map(|(lock, _)| lock);
        let leave = |code: &mut CodeBuilder<'_, '_>| {
            lock.into_iter().for_each(|lock| code.op(Opcode::MonitorExit, &[lock], Operand::None));
            code.op(Opcode::AputBoolean, &[no, running, group], Operand::None);
        };
        code.op(Opcode::AputBoolean, &[yes, running, group], Operand::None);
        lock.into_iter().for_each(|lock| code.op(Opcode::MonitorEnter, &[lock], Operand::None));
        let (start, result, end) = (code.here(), self.call_hook(code, &arguments), code.here());
        leave(code);
        give_back(code, result);
        let exception = code.catch(start, end, None);
        leave(code);
        code.throw(exception);

        let Some(without_hook) = without_hook else { return };
        if self.when != When::Redirect {
            code.catch(preparing, prepared, OUT_OF_MEMORY);
        }
        code.place(without_hook);
        let result = match self.original {
            Some(original) => self.call_original(code, original),
            None => {
                self.input(code, Input::Word(Word::Result)).filter(|_| self.returns != "V").map(|(it, _)| it)
            }
        };
        give_back(code, result);
    }

    /// Gives what the hook takes.
    fn arguments(&self, code: &mut CodeBuilder<'_, '_>, names: Option<MethodId>) -> Vec<Var> {
        let mut pass = |(&word, wanted): (&Word, &String)| match (word, self.input(code, Input::Word(word))) {
            (Word::Args, _) => {
                let inputs = self.inputs.iter().zip(code.parameters());
                let arguments = inputs.filter(|((input, _), _)| matches!(input, Input::Word(Word::Arg(_))));
                let boxed: Vec<Var> = arguments.map(|(&(_, ty), value)| code.to_object(value, ty)).collect();
                code.objects(&boxed)
            }
            (Word::Name | Word::Caller, Some((number, _))) if let Some(names) = names => {
                code.call(Opcode::InvokeStatic, names, &[number])
            }
            (_, Some((value, ty))) => convert(code, value, ty, wanted),
            (_, None) => code.null(),
        };
        self.words.iter().zip(&self.hook.signature.parameters).map(&mut pass).collect()
    }

    /// Gives what the bridge should return.
    fn call_hook(&self, code: &mut CodeBuilder<'_, '_>, arguments: &[Var]) -> Option<Var> {
        let Hook { class, name, signature: Signature { parameters, returns } } = &*self.hook;
        let parameters: Vec<&str> = parameters.iter().map(String::as_str).collect();
        let hook = code.pools.add_method(class, name, &parameters, returns);
        if self.returns == "V" {
            code.invoke(Opcode::InvokeStatic, hook, arguments);
            return None;
        }
        let result = code.call(Opcode::InvokeStatic, hook, arguments);
        Some(if self.trusts_result { result } else { convert(code, result, returns, &self.returns) })
    }

    fn call_original(
        &self,
        code: &mut CodeBuilder<'_, '_>,
        Original { opcode, method }: Original,
    ) -> Option<Var> {
        let class = code.pools.descriptor(code.pools[method].class).to_str().into_owned();
        let Signature { parameters, returns } = Signature::of(code.pools, method);
        let types = self.input(code, Input::Word(Word::This)).map(|_| &class).into_iter().chain(&parameters);
        let inputs = self.inputs.iter().zip(code.parameters()).zip(types);
        let arguments: Vec<Var> =
            inputs.map(|((&(_, ty), value), wanted)| convert(code, value, ty, wanted)).collect();
        if returns != "V" {
            Some(code.call(opcode, method, &arguments))
        } else if self.returns != "V" {
            Some(code.new_object(method, &arguments))
        } else {
            code.invoke(opcode, method, &arguments);
            None
        }
    }
}

fn convert(code: &mut CodeBuilder<'_, '_>, value: Var, from: &str, to: &str) -> Var {
    if from == to {
        return value;
    }
    let object = code.to_object(value, from);
    code.to_type(object, to)
}

fn give_back(code: &mut CodeBuilder<'_, '_>, result: Option<Var>) {
    match result {
        Some(result) => code.return_value(result),
        None => code.return_void(),
    }
}
