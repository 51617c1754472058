//! Seeded, valid methods of every shape give the same results, and throw from the same lines, with probes.
//!
//! `DEXLATHE_GENERATED_METHODS` sets how many are tried.

use std::collections::BTreeSet;
use std::fmt::Write;

use dexlathe_tests::need;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::support::assert_same_results;

const METHODS_PER_CLASS: usize = 50;
const CLASSES_PER_FILE: usize = 20;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Int,
    Long,
    Array,
    /// A register that one statement at a time borrows, for a value of any type.
    Scratch,
}

impl Type {
    fn descriptor(self) -> &'static str {
        ["I", "J", "[I", ""][self as usize]
    }

    fn width(self) -> usize {
        1 + usize::from(self == Self::Long)
    }
}

/// Writes one method, as smali. Each variable keeps its type, so any order of statements is valid.
struct Method<'m> {
    random: &'m mut StdRng,
    /// The parameter lists of the `mix` methods that the class needs.
    mixes: &'m mut BTreeSet<Vec<&'static str>>,
    text: String,
    /// By ascending register.
    variables: Vec<(usize, Type)>,
    scratch: Vec<usize>,
    /// The int that ends up as the result. Any instruction can name it.
    result: usize,
    /// The open handlers, outermost first: a class, or none for all, and a label.
    handlers: Vec<(Option<&'static str>, usize)>,
    /// The label at which the handlers last changed, if an instruction has followed.
    covered_since: Option<usize>,
    locks: Vec<usize>,
    labels: usize,
    has_lines: bool,
}

macro_rules! emit {
    ($method:expr, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        $method.instruction(&instruction)
    }};
}

impl Method<'_> {
    fn label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn place(&mut self, label: usize) {
        writeln!(self.text, ":l{label}").unwrap();
    }

    fn instruction(&mut self, text: &str) {
        if self.covered_since.is_none() && !self.handlers.is_empty() {
            let start = self.label();
            self.place(start);
            self.covered_since = Some(start);
        }
        writeln!(self.text, "{text}").unwrap();
    }

    /// Ends the try, before the handlers change.
    fn close_try(&mut self) {
        let Some(start) = self.covered_since.take() else { return };
        let end = self.label();
        self.place(end);
        let mut seen = BTreeSet::new();
        for &(class, handler) in self.handlers.iter().rev().filter(|(class, _)| seen.insert(*class)) {
            let directive =
                class.map_or(".catchall".to_owned(), |class| format!(".catch Ljava/lang/{class};"));
            writeln!(self.text, "{directive} {{:l{start} .. :l{end}}} :l{handler}").unwrap();
            if class.is_none() {
                break;
            }
        }
    }

    fn covered(&mut self, class: Option<&'static str>, handler: usize, body: impl FnOnce(&mut Self)) {
        self.close_try();
        self.handlers.push((class, handler));
        body(self);
        self.close_try();
        self.handlers.pop();
    }

    /// A variable below `limit`. The highest ones come up often, since they are the first not to fit.
    fn pick(&mut self, ty: Type, limit: usize) -> Option<usize> {
        let fitting: Vec<_> =
            self.variables.iter().filter(|v| v.1 == ty && v.0 < limit).map(|v| v.0).collect();
        if self.random.random_ratio(1, 3) {
            fitting.last().copied()
        } else {
            fitting.choose(self.random).copied()
        }
    }

    fn with_scratch(&mut self, body: impl FnOnce(&mut Self, usize) -> Option<()>) -> Option<()> {
        let register = self.scratch.pop()?;
        let done = body(self, register);
        self.scratch.push(register);
        done
    }

    fn block(&mut self, depth: usize) {
        for _ in 0..self.random.random_range(1..=2 + depth) {
            if self.has_lines {
                writeln!(self.text, ".line {}\nnop", self.random.random_range(1..400)).unwrap();
            }
            if depth > 0 && self.random.random_bool(0.5) {
                self.compound(depth - 1)
            } else {
                self.simple()
            };
        }
    }

    /// Gives up, before it writes anything, if the frame lacks a register that it needs.
    fn simple(&mut self) -> Option<()> {
        use Type::*;
        let (result, int) = (self.result, self.pick(Int, 256)?);
        match self.random.random_range(0..10) {
            0 => emit!(
                self,
                "{}-int v{result}, v{result}, v{int}",
                ["add", "xor", "mul", "div"].choose(self.random)?
            ),
            1 => emit!(self, "add-int/lit8 v{int}, v{result}, {}", self.random.random::<i8>()),
            2 => emit!(
                self,
                "{}-long v{}, v{}, v{}",
                ["add", "rem"].choose(self.random)?,
                self.pick(Long, 256)?,
                self.pick(Long, 256)?,
                self.pick(Long, 256)?
            ),
            3 => emit!(self, "int-to-long v{}, v{}", self.pick(Long, 16)?, self.pick(Int, 16)?),
            4 => {
                let (ty, suffix) = *[(Int, ""), (Long, "-wide"), (Array, "-object")].choose(self.random)?;
                emit!(
                    self,
                    "move{suffix}/16 v{}, v{}",
                    self.pick(ty, usize::MAX)?,
                    self.pick(ty, usize::MAX)?
                );
            }
            5 => {
                let (array, length) = (self.pick(Array, 16)?, self.pick(Int, 16)?);
                emit!(self, "rem-int/lit8 v{length}, v{length}, 9\nnew-array v{array}, v{length}, [I");
            }
            6 => emit!(
                self,
                "filled-new-array/range {{v{int} .. v{int}}}, [I\nmove-result-object v{}",
                self.pick(Array, 256)?
            ),
            7 => emit!(self, "array-length v{}, v{}", self.pick(Int, 16)?, self.pick(Array, 16)?),
            8 => self.with_scratch(|this, object| {
                emit!(this, "new-instance v{object}, Ljava/lang/Object;");
                emit!(this, "invoke-direct/range {{v{object} .. v{object}}}, Ljava/lang/Object;-><init>()V");
                Some(())
            })?,
            _ => {
                let first = self.random.random_range(0..self.variables.len());
                self.mix(first);
            }
        }
        Some(())
    }

    /// Passes a run of neighbouring variables to a method that adds them up, and sometimes throws.
    fn mix(&mut self, first: usize) {
        let mut next = self.variables[first].0;
        let is_adjacent = |&&(register, ty): &&(usize, Type)| {
            std::mem::replace(&mut next, register + ty.width()) == register
        };
        let run: Vec<_> = self.variables[first..].iter().take(4).take_while(is_adjacent).copied().collect();
        let (from, to) = (run[0].0, run[run.len() - 1].0 + run[run.len() - 1].1.width() - 1);
        let parameters: Vec<_> = run.iter().map(|(_, ty)| ty.descriptor()).collect();
        emit!(self, "invoke-static/range {{v{from} .. v{to}}}, LMixes;->mix({})I", parameters.concat());
        emit!(self, "move-result v{}", self.result);
        self.mixes.insert(parameters);
    }

    fn compound(&mut self, depth: usize) -> Option<()> {
        let (result, end, other) = (self.result, self.label(), self.label());
        let int = self.pick(Type::Int, 256)?;
        match self.random.random_range(0..7) {
            0 => {
                emit!(self, "if-{}z v{int}, :l{end}", ["eq", "lt", "gt"].choose(self.random)?);
                self.locks.clone().iter().rev().for_each(|lock| emit!(self, "monitor-exit v{lock}"));
                emit!(self, "return v{result}");
            }
            1 => self.with_scratch(|this, count| {
                emit!(this, "const/16 v{count}, 3");
                this.place(other);
                this.block(depth);
                emit!(this, "add-int/lit8 v{count}, v{count}, -1\nif-nez v{count}, :l{other}");
                Some(())
            })?,
            2 => {
                let (table, packed) = (self.label(), self.random.random());
                let (kind, cases) = if packed { ("packed", format!("0x1\n:l{other}\n:l{end}")) } else { ("sparse", format!("\n-0x3 -> :l{end}\n0x7 -> :l{other}")) };
                emit!(self, "{kind}-switch v{int}, :l{table}");
                self.block(depth);
                emit!(self, "goto/16 :l{end}\n:l{table}\n.{kind}-switch {cases}\n.end {kind}-switch\n:l{other}");
                self.block(depth);
            }
            3 | 4 => {
                let class = *[None, Some("ArithmeticException"), Some("RuntimeException"), Some("Exception"), Some("Throwable")].choose(self.random)?;
                self.covered(class, other, |this| this.block(depth));
                emit!(self, "goto/16 :l{end}\n:l{other}");
                if self.random.random() && let Some(&exception) = self.scratch.last() {
                    emit!(self, "move-exception v{exception}");
                }
                self.block(depth);
            }
            5 => self.with_scratch(|this, lock| {
                let exception = *this.scratch.last()?;
                emit!(this, "const-class v{lock}, LMixes;\nmonitor-enter v{lock}");
                this.locks.push(lock);
                this.covered(None, other, |this| {
                    this.block(depth);
                    emit!(this, "monitor-exit v{lock}\ngoto/16 :l{end}\n:l{other}\nmove-exception v{exception}\nmonitor-exit v{lock}");
                });
                this.locks.pop();
                emit!(this, "throw v{exception}");
                Some(())
            })?,
            // The handler reads as an int what the try turns into a reference before it returns.
            _ if self.locks.is_empty() => self.with_scratch(|this, changing| {
                emit!(this, "move/from16 v{changing}, v{int}");
                this.covered(None, other, |this| {
                    this.block(depth);
                    emit!(this, "const-class v{changing}, LMixes;\nif-gtz v{result}, :l{end}\nreturn v{result}");
                });
                emit!(this, ":l{other}\nadd-int v{result}, v{result}, v{changing}");
                Some(())
            })?,
            _ => {}
        }
        emit!(self, ":l{end}\nnop");
        Some(())
    }
}

fn method(name: usize, random: &mut StdRng, mixes: &mut BTreeSet<Vec<&'static str>>) -> String {
    use Type::*;
    let is_static: bool = random.random();
    let mut parameters = vec![Int];
    parameters.extend((0..random.random_range(0..4)).map(|_| *[Int, Long, Array].choose(random).unwrap()));
    let ins = usize::from(!is_static) + parameters.iter().map(|ty| ty.width()).sum::<usize>();
    let sizes = [0..=12, 0..=12, 13..=18, 13..=18, 19..=40, 250..=262].choose(random).unwrap().clone();
    let registers = random.random_range(sizes).max(ins);
    let locals = registers - ins;

    // A large frame has variables only where the encodings change.
    let (mut variables, mut next) = (Vec::new(), 0);
    while next < locals {
        let ty = *[Int, Int, Long, Array, Scratch, Scratch].choose(random).unwrap();
        let ty =
            if next == 0 || next + ty.width() > locals || ty == Scratch && next > 255 { Int } else { ty };
        variables.push((next, ty));
        next = if (20..240).contains(&next) && locals > 240 { 240 } else { next + ty.width() };
    }
    let signature: String = parameters.iter().map(|ty| ty.descriptor()).collect();
    let mut text = format!(
        ".method public {}test{name}({signature})I\n.registers {registers}\n",
        if is_static { "static " } else { "" }
    );
    let first_parameter = locals + usize::from(!is_static);
    for &(register, ty) in &variables {
        match ty {
            Int => writeln!(text, "move/16 v{register}, v{first_parameter}"),
            Long if register < 256 => writeln!(text, "const-wide/16 v{register}, {register}"),
            Long => writeln!(text, "const-wide/16 v0, 5\nmove-wide/16 v{register}, v0"),
            Array => writeln!(text, "const/4 v0, 0\nmove-object/16 v{register}, v0"),
            Scratch => Ok(()),
        }
        .unwrap();
    }
    // Those that passed through the low registers have overwritten them.
    for &(register, ty) in variables.iter().take(2) {
        match ty {
            Int => writeln!(text, "move/16 v{register}, v{first_parameter}"),
            Long => writeln!(text, "const-wide/16 v{register}, 1"),
            _ => writeln!(text, "const/4 v{register}, 0"),
        }
        .unwrap();
    }
    variables.extend(
        parameters
            .iter()
            .scan(first_parameter, |next, &ty| Some((std::mem::replace(next, *next + ty.width()), ty))),
    );
    let scratch = variables.extract_if(.., |(_, ty)| *ty == Scratch).map(|(register, _)| register).collect();

    let (result, has_lines) = (variables[0].0, random.random());
    let (handlers, covered_since, locks, labels) = Default::default();
    let mut method = Method {
        random,
        mixes,
        text,
        variables,
        scratch,
        result,
        handlers,
        covered_since,
        locks,
        labels,
        has_lines,
    };
    method.block(3);
    method.mix(method.variables.len().saturating_sub(4));
    emit!(method, "return v{result}\n.end method");
    method.text
}

fn mix_method(parameters: &[&str]) -> String {
    let mut code = String::from("const/4 v0, 1\n");
    let mut register = 0;
    for &parameter in parameters {
        code += &match parameter {
            "I" => format!("move v1, p{register}\n"),
            "J" => format!("long-to-int v1, p{register}\n"),
            _ => {
                format!("invoke-static {{p{register}}}, Ljava/util/Arrays;->hashCode([I)I\nmove-result v1\n")
            }
        };
        code += "mul-int/lit8 v0, v0, 31\nadd-int/2addr v0, v1\n";
        register += 1 + usize::from(parameter == "J");
    }
    let throw_sometimes = "rem-int/lit8 v1, v0, 11\nrem-int v1, v0, v1";
    format!(
        ".method public static mix({})I\n.locals 2\n{code}{throw_sometimes}\nreturn v0\n.end method\n",
        parameters.concat()
    )
}

/// A file's source, and the names of its classes.
fn file(seed: u64) -> (String, Vec<String>) {
    const SUPER: &str = ".super Ljava/lang/Object;";
    const CONSTRUCTOR: &str = ".method public constructor <init>()V\n.registers 1\n\
        invoke-direct {p0}, Ljava/lang/Object;-><init>()V\nreturn-void\n.end method";
    let (mut random, mut mixes, mut source) = (StdRng::seed_from_u64(seed), BTreeSet::new(), String::new());
    let names: Vec<String> = (0..CLASSES_PER_FILE).map(|class| format!("Seed{seed}Class{class}")).collect();
    for name in &names {
        writeln!(source, ".class public L{name};\n{SUPER}\n{CONSTRUCTOR}").unwrap();
        source.extend((0..METHODS_PER_CLASS).map(|index| method(index, &mut random, &mut mixes)));
    }
    writeln!(source, ".class public LMixes;\n{SUPER}").unwrap();
    source.extend(mixes.iter().map(|parameters| mix_method(parameters)));
    (source, names)
}

#[test]
fn generated_methods_give_the_same_results() {
    let per_file = METHODS_PER_CLASS * CLASSES_PER_FILE;
    let wanted =
        std::env::var("DEXLATHE_GENERATED_METHODS").map_or(3000, |count| count.parse::<usize>().unwrap());
    (0..wanted.div_ceil(per_file) as u64).into_par_iter().for_each(|seed| {
        let (source, classes) = file(seed);
        let dex =
            dexlathe_smali_lite::assemble(&source).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        let hooks = format!("--hooks={}", dexlathe_tests::fixture("hooks/no-op/hooks.toml").display());
        let options: [&[&str]; 5] =
            [&["--all"], &[&hooks], &["--coverage", "--allocs"], &["--no-timing"], &["--no-allocs"]];
        let (ran, _) =
            need!(assert_same_results(&dex.write().unwrap(), &classes, options[seed as usize % 5]));
        assert_eq!(ran, per_file);
    });
}
