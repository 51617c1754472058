//! Whether a hook's signature fits a method, and which of its overloads fits best.

use std::sync::Arc;

use dexlathe_dex::Mutf8;
use dexlathe_dex::build::wrapper_of;
use dexlathe_dex::verify::Fit;

use super::code::{Hook, Signature};
use super::rules::{Advice, When, Word};
use crate::pass::Program;

pub(super) const OBJECT: &str = "Ljava/lang/Object;";
pub(super) const THROWABLE: &str = "Ljava/lang/Throwable;";

/// A method that gets a hook, or one whose call is redirected. Types are descriptors.
pub(super) struct Subject {
    /// None if it is static, or if no object can be had where the hook runs.
    pub this: Option<String>,
    pub signature: Signature,
}

/// How far a type is from the one that was asked for. The overload with the lowest sum wins.
type Distance = u32;

impl Subject {
    /// The type of what a word stands for. Where there is nothing, that is `void`, and the hook gets null.
    fn type_of(&self, word: Word) -> Option<&str> {
        Some(match word {
            Word::This => self.this.as_deref().unwrap_or("V"),
            Word::Args | Word::EachArg => "[Ljava/lang/Object;",
            Word::Arg(position) => self.signature.parameters.get(position)?,
            Word::Result => &self.signature.returns,
            Word::Exception => THROWABLE,
            Word::Name | Word::Caller => "Ljava/lang/String;",
        })
    }

    /// The lists of words that a hook may take, the fullest first.
    fn choices(&self, advice: &Advice) -> [Vec<Word>; 2] {
        let expand = |words: &[Word]| {
            let each = |&word: &Word| match word {
                Word::EachArg => (0..self.signature.parameters.len()).map(Word::Arg).collect(),
                _ => vec![word],
            };
            words.iter().flat_map(each).collect::<Vec<_>>()
        };
        let exists = |&word: &Word| self.type_of(word) != Some("V");
        let Some(words) = &advice.words else {
            let outcome = match advice.when {
                When::AfterReturning => &[Word::Result][..],
                When::AfterThrowing => &[Word::Exception],
                _ => &[],
            };
            let all = expand(&[&[Word::This, Word::EachArg], outcome].concat());
            return [all.into_iter().filter(exists).collect(), Vec::new()];
        };
        let all = expand(words);
        let without_void = all.iter().copied().filter(|word| *word != Word::Result || exists(word)).collect();
        [all, without_void]
    }

    /// The position of the overload that fits best, and what it takes.
    pub fn best(
        &self,
        advice: &Advice,
        hooks: &[Arc<Hook>],
        program: &Program<'_>,
    ) -> Option<(usize, Vec<Word>)> {
        let mut choices = self.choices(advice);
        let pairs = (0..hooks.len()).flat_map(|hook| [(hook, 0), (hook, 1)]);
        let ranked = pairs.filter_map(|(hook, choice)| {
            let distance = self.distance(advice.when, &choices[choice], &hooks[hook].signature, program)?;
            // Where the rule lists nothing, a hook that takes nothing is the last resort.
            Some((advice.words.is_none() && choice > 0, distance, hook, choice))
        });
        let (.., hook, choice) = ranked.min()?;
        Some((hook, std::mem::take(&mut choices[choice])))
    }

    fn distance(
        &self,
        when: When,
        words: &[Word],
        hook: &Signature,
        program: &Program<'_>,
    ) -> Option<Distance> {
        if words.len() != hook.parameters.len() {
            return None;
        }
        let taken = words.iter().zip(&hook.parameters).map(|(&word, parameter)| match word {
            // The hook then sees only those of its class.
            Word::Exception => {
                converts(THROWABLE, parameter, program).or(converts(parameter, THROWABLE, program))
            }
            _ => converts(self.type_of(word)?, parameter, program),
        });
        let given = match (when, &*hook.returns, &*self.signature.returns) {
            (When::Before | When::AfterThrowing | When::AfterReturning, "V", _) => Some(0),
            (When::Before | When::AfterThrowing, ..) => None,
            (.., "V") => Some(0),
            (_, "V", _) => None,
            (_, given, wanted) => converts(given, wanted, program).or(converts(wanted, given, program)),
        };
        taken.chain([given]).sum()
    }

    /// Says what would fit, and what there is.
    pub fn advise(&self, advice: &Advice, hooks: &[Arc<Hook>], program: &Program<'_>) -> String {
        let java = |descriptor: &str| program.mapping().type_name(descriptor);
        let [words, _] = self.choices(advice);
        if let Some(missing) = words.iter().find(|&&word| self.type_of(word).is_none()) {
            return format!("the method has no {missing}; `args` fits any method");
        }
        let parameter = |&word: &Word| {
            format!("{} {word}", java(self.type_of(word).filter(|&ty| ty != "V").unwrap_or(OBJECT)))
        };
        let returns = match (advice.when, java(&self.signature.returns)) {
            (When::Before | When::AfterThrowing, _) => "void".into(),
            (When::AfterReturning, own) if own != "void" => format!("void or {own}"),
            (_, own) => own,
        };
        let parameters: Vec<String> = words.iter().map(parameter).collect();
        let mut lines =
            vec![format!("expected: public static {returns} {}({})", advice.name, parameters.join(", "))];
        lines.extend(hooks.iter().map(Arc::as_ref).map(|Hook { name, signature, .. }| {
            let parameters: Vec<String> = signature.parameters.iter().map(|ty| java(ty)).collect();
            format!("   found: public static {} {name}({})", java(&signature.returns), parameters.join(", "))
        }));
        if advice.words.is_none() {
            lines.push(format!("or list what the hook takes, as in `{}(name, this, args)`", advice.name));
        }
        lines.join("\n")
    }
}

fn is_reference(descriptor: &str) -> bool {
    descriptor.starts_with(['L', '['])
}

pub(super) fn assignable(value: &str, target: &str, program: &Program<'_>) -> Fit {
    program.hierarchy().assignable(Mutf8(&Mutf8::encode(value)), Mutf8(&Mutf8::encode(target)))
}

fn converts(value: &str, target: &str, program: &Program<'_>) -> Option<Distance> {
    match wrapper_of(value) {
        _ if value == target => Some(0),
        _ if !is_reference(target) => None,
        _ if value == "V" => Some(5),
        _ if target == OBJECT => Some(4),
        Some(wrapper) if wrapper == target => Some(1),
        Some(_) => (target == "Ljava/lang/Number;" && !matches!(value, "Z" | "C")).then_some(2),
        None => match assignable(value, target, program) {
            Fit::Yes => Some(1),
            Fit::Maybe => Some(3),
            Fit::No => None,
        },
    }
}
