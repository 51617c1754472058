//! A method's code in variables and marks.

use smallvec::SmallVec;

use crate::code::{Body, Operand};
use crate::{Access, Error, FieldId, Flow, Kind, MethodId, Opcode, Pools, Result, TypeId};

/// A variable of the method that is being built.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Var(pub(super) usize);

/// A position in the method that is being built. It can be used before it is [placed](CodeBuilder::place).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark(pub(super) usize);

/// A method or a field: its id, or its name as smali writes it.
pub trait Named<I> {
    /// The id.
    fn id(self, pools: &mut Pools<'_>) -> Result<I>;
}

impl<I: crate::Id> Named<I> for I {
    fn id(self, _: &mut Pools<'_>) -> Result<I> {
        Ok(self)
    }
}

impl Named<MethodId> for &str {
    fn id(self, pools: &mut Pools<'_>) -> Result<MethodId> {
        pools.parse_method(self)
    }
}

impl Named<FieldId> for &str {
    fn id(self, pools: &mut Pools<'_>) -> Result<FieldId> {
        pools.parse_field(self)
    }
}

pub(super) enum Step {
    /// A target among the operands is the index of a mark.
    Op(Opcode, SmallVec<Var, 3>, Operand),
    Assign(Var, Var),
    Place(Mark),
}

/// Exceptions of a class, or all, that go from a stretch of code to a handler.
pub(super) struct Caught {
    pub stretch: [Mark; 2],
    pub class: Option<TypeId>,
    pub handler: Mark,
}

/// Writes the code of one method. The first mistake is kept, and [`finish`](Self::finish) gives it.
pub struct CodeBuilder<'p, 'a> {
    /// The pools, for ids that the code needs.
    pub pools: &'p mut Pools<'a>,
    /// The kind of each variable. The arguments come first.
    pub(super) kinds: Vec<Kind>,
    pub(super) arguments: usize,
    pub(super) steps: Vec<Step>,
    pub(super) marks: usize,
    pub(super) caught: Vec<Caught>,
    has_this: bool,
    is_void: bool,
    mistake: Option<Error>,
}

/// Variables, instructions and the flow between them.
impl<'p, 'a> CodeBuilder<'p, 'a> {
    /// Starts the code of a method with these flags.
    pub fn new(pools: &'p mut Pools<'a>, method: MethodId, access: Access) -> Self {
        let (proto, has_this) = (&pools[pools[method].proto], !access.contains(Access::STATIC));
        let parameters = proto.parameters.iter().filter_map(|&ty| pools.kind(ty));
        let kinds: Vec<_> = has_this.then_some(Kind::Reference).into_iter().chain(parameters).collect();
        let is_void = pools.kind(proto.returns).is_none();
        let (steps, marks, caught, mistake) = Default::default();
        Self { pools, arguments: kinds.len(), kinds, steps, marks, caught, has_this, is_void, mistake }
    }

    /// The method's object.
    pub fn this(&mut self) -> Var {
        if self.has_this { Var(0) } else { self.mistaken(Error::new("a static method has no `this`")) }
    }

    /// The parameters, without `this`.
    pub fn parameters(&self) -> Vec<Var> {
        (self.has_this.into()..self.arguments).map(Var).collect()
    }

    /// A parameter by position, without `this`.
    pub fn parameter(&mut self, position: usize) -> Var {
        let found = self.parameters().get(position).copied();
        found.unwrap_or_else(|| self.mistaken(Error::new(format_args!("there is no parameter {position}"))))
    }

    /// A variable without a value.
    pub fn variable(&mut self, kind: Kind) -> Var {
        self.kinds.push(kind);
        Var(self.kinds.len() - 1)
    }

    /// Copies a value.
    pub fn assign(&mut self, to: Var, from: Var) {
        self.steps.push(Step::Assign(to, from));
    }

    /// Any instruction but a branch or a switch, with variables in the order in which smali writes registers.
    pub fn op(&mut self, opcode: Opcode, variables: &[Var], operand: impl Into<Operand>) {
        let operand = operand.into();
        if matches!(operand, Operand::Target(_) | Operand::Payload(_)) {
            self.mistaken(Error::new("code that is built has marks in place of labels, and no payloads"));
        }
        self.push(opcode, variables, operand);
    }

    /// An instruction that writes its first register, such as `add-int`. Gives a new variable with the result.
    pub fn compute(&mut self, opcode: Opcode, inputs: &[Var], operand: impl Into<Operand>) -> Var {
        let Some(first) = opcode.registers().first().filter(|first| !first.reads) else {
            return self.mistaken(Error::new(format_args!("{} makes no new value", opcode.mnemonic())));
        };
        let result = self.variable(first.kind);
        self.op(opcode, &[&[result], inputs].concat(), operand);
        result
    }

    /// Calls a method, and drops its result. `opcode` says how, such as `invoke-virtual`.
    pub fn invoke(&mut self, opcode: Opcode, method: impl Named<MethodId>, arguments: &[Var]) {
        let Some(method) = self.resolve(method) else { return };
        let given: usize = arguments.iter().map(|argument| usize::from(self.kinds[argument.0].width())).sum();
        let has_object = !matches!(opcode, Opcode::InvokeStatic | Opcode::InvokeStaticRange);
        if given != self.pools.parameter_width(self.pools[method].proto) + usize::from(has_object) {
            let error =
                Error::new(format_args!("the arguments do not fit {}", self.pools.show_method(method)));
            self.mistaken(error);
        }
        self.op(opcode, arguments, method);
    }

    /// Calls a method, and gives its result.
    pub fn call(&mut self, opcode: Opcode, method: impl Named<MethodId>, arguments: &[Var]) -> Var {
        let Some(method) = self.resolve(method) else { return self.variable(Kind::Int) };
        self.invoke(opcode, method, arguments);
        let Some(kind) = self.pools.kind(self.pools[self.pools[method].proto].returns) else {
            let error = Error::new(format_args!("{} has no result", self.pools.show_method(method)));
            return self.mistaken(error);
        };
        let opcode = crate::code::Instruction::take_result(kind, Default::default()).opcode;
        self.compute(opcode, &[], Operand::None)
    }

    /// Returns a value.
    pub fn return_value(&mut self, value: Var) {
        let opcode =
            crate::code::Instruction::give_back(Some((self.kinds[value.0], Default::default()))).opcode;
        self.op(opcode, &[value], Operand::None);
    }

    /// Returns from a `void` method.
    pub fn return_void(&mut self) {
        self.op(Opcode::ReturnVoid, &[], Operand::None);
    }

    /// Throws an exception.
    pub fn throw(&mut self, exception: Var) {
        self.op(Opcode::Throw, &[exception], Operand::None);
    }

    /// A mark that is not placed yet.
    pub fn mark(&mut self) -> Mark {
        self.marks += 1;
        Mark(self.marks - 1)
    }

    /// Puts a mark before the next instruction.
    pub fn place(&mut self, mark: Mark) {
        self.steps.push(Step::Place(mark));
    }

    /// A mark before the next instruction.
    pub fn here(&mut self) -> Mark {
        let mark = self.mark();
        self.place(mark);
        mark
    }

    /// An `if` of any kind.
    pub fn branch(&mut self, opcode: Opcode, compared: &[Var], to: Mark) {
        if !matches!(opcode.flow(), Flow::Branch | Flow::Goto) {
            self.mistaken(Error::new(format_args!("{} is no branch", opcode.mnemonic())));
        }
        self.push(opcode, compared, Operand::Target(crate::code::Label(to.0 as u32)));
    }

    /// Jumps.
    pub fn goto(&mut self, to: Mark) {
        self.branch(Opcode::Goto, &[], to);
    }

    /// Starts a handler, for the exceptions of a class, or for all, that are thrown from `start` up to `end`.
    /// Gives the exception. Of two handlers that fit, the one that was started first wins.
    pub fn catch(&mut self, start: Mark, end: Mark, class: Option<&str>) -> Var {
        let (class, handler) = (class.map(|class| self.pools.add_type(class)), self.here());
        self.caught.push(Caught { stretch: [start, end], class, handler });
        self.compute(Opcode::MoveException, &[], Operand::None)
    }

    /// Gives the code its registers.
    pub fn finish(mut self) -> Result<Body> {
        let has_ended = matches!(self.steps.last(), Some(Step::Op(last, ..)) if !last.flow().continues());
        match (has_ended, self.is_void) {
            (false, true) => self.return_void(),
            (false, false) => _ = self.mistaken(Error::new("the code ends without a return")),
            (true, _) => {}
        }
        self.mistake.take().map_or_else(|| super::lower::lower(&self), Err)
    }

    fn push(&mut self, opcode: Opcode, variables: &[Var], operand: Operand) {
        let (format, wanted) = (opcode.format(), opcode.registers().len());
        if !format.is_list() && !format.is_range() && variables.len() != wanted {
            self.mistaken(Error::new(format_args!("{} takes {wanted} variables", opcode.mnemonic())));
        }
        self.steps.push(Step::Op(opcode, variables.into(), operand));
    }

    pub(super) fn resolve<I>(&mut self, named: impl Named<I>) -> Option<I> {
        named.id(self.pools).map_err(|error| self.mistaken(error)).ok()
    }

    /// Keeps the error, and gives a variable to go on with.
    pub(super) fn mistaken(&mut self, error: Error) -> Var {
        self.mistake.get_or_insert(error);
        self.variable(Kind::Int)
    }
}
