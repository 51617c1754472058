//! Which methods and calls a rule selects.

use dexlathe_dex::{Access, AnnotationItem, Code, Method, MethodId, Mutf8, Pools, Reference};
use dexlathe_symbols::{Filter, MethodName, Position};

use super::code::Signature;
use super::rules::{ANY_METHOD, Rule};
use crate::pass::{Defined, Program};

/// What a rule makes of a class, before it looks at the methods.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ClassVerdict {
    Out,
    NeedsAnnotation,
    In,
}

fn selects_class(filter: &Filter, descriptor: Mutf8<'_>, program: &Program<'_>) -> bool {
    let class = &program.mapping().type_name(&descriptor.to_str());
    filter.selects(MethodName { class, name: ANY_METHOD, parameters: "" })
}

impl Rule {
    pub fn judge_class(&self, Defined { class, pools }: Defined<'_>, program: &Program<'_>) -> ClassVerdict {
        let descends = |filter| {
            let mut supertypes = program.hierarchy().supertypes(pools.descriptor(class.ty));
            supertypes.any(|supertype| selects_class(filter, supertype, program))
        };
        if !self.supertype.as_ref().is_none_or(descends) {
            ClassVerdict::Out
        } else if self.is_annotated(&class.annotations, pools, program) {
            ClassVerdict::In
        } else {
            ClassVerdict::NeedsAnnotation
        }
    }

    pub fn is_annotated(
        &self,
        annotations: &[AnnotationItem],
        pools: &Pools<'_>,
        program: &Program<'_>,
    ) -> bool {
        self.annotation.as_ref().is_none_or(|filter| {
            annotations
                .iter()
                .any(|item| selects_class(filter, pools.descriptor(item.annotation.ty), program))
        })
    }
}

/// Whether a method is a compiler's bridge to one with the same real name, so that a call passes through both.
pub(super) fn only_forwards(
    method: &Method<'_>,
    name: &str,
    pools: &Pools<'_>,
    program: &Program<'_>,
) -> bool {
    let (Some(Code::Stored(code)), true) = (&method.code, method.access.contains(Access::BRIDGE)) else {
        return false;
    };
    let counts = pools.counts();
    code.instructions().any(|raw| match raw.reference() {
        Some(reference @ Reference::Method(callee)) if counts.contains(reference) => {
            declarations(callee, pools, program).any(|(defined, declared)| {
                declared.code.is_some()
                    && program.with_names(defined, declared, |names| names.name().name == name)
            })
        }
        _ => false,
    })
}

/// The classes in which a method that code names may be declared, the nearest first.
fn homes<'p>(
    callee: MethodId,
    pools: &'p Pools<'p>,
    program: &Program<'p>,
) -> impl Iterator<Item = Mutf8<'p>> + use<'p> {
    let inherits = pools.string(pools[callee].name) != "<init>";
    let named = pools.descriptor(pools[callee].class);
    let above = program.hierarchy().supertypes(named).skip(1).filter(move |_| inherits);
    [named].into_iter().chain(above)
}

fn declarations<'p>(
    callee: MethodId,
    pools: &'p Pools<'p>,
    program: &'p Program<'p>,
) -> impl Iterator<Item = (Defined<'p>, &'p Method<'p>)> {
    let defined = homes(callee, pools, program).filter_map(|home| program.class(home));
    defined.filter_map(move |defined| Some((defined, defined.find(pools, callee)?)))
}

/// A method whose calls a rule selects.
pub(super) struct Callee {
    /// Its real name, in the class under which the pattern matched.
    pub name: String,
    /// Whether any class can call it.
    pub is_public: bool,
}

/// A call matches by the class that it names, or by a supertype that has the method too.
pub(super) fn match_callee(
    filter: &Filter,
    id: MethodId,
    pools: &Pools<'_>,
    program: &Program<'_>,
) -> Option<Callee> {
    let nearest = declarations(id, pools, program).next();
    let matched = |name: MethodName<'_>| filter.selects(name).then(|| name.to_string());
    let (name, signature) = (pools.string(pools[id].name).to_str(), Signature::of(pools, id));
    let name = homes(id, pools, program).find_map(|home| {
        let defined = program.class(home);
        if let Some((defined, declared)) =
            defined.and_then(|defined| Some((defined, defined.find(pools, id)?)))
        {
            return program.with_names(defined, declared, |names| matched(names.name()));
        }
        // Of a class outside the app the methods are unknown. One that the app declares is taken to override one
        // of them only if the pattern has its name.
        let is_named = home == pools.descriptor(pools[id].class);
        if !is_named && (defined.is_some() || nearest.is_some() && selects_class(filter, home, program)) {
            return None;
        }
        let class = program.mapping().class(&home.to_str(), None);
        let names = class.method(&name, &signature.parameters, &signature.returns, Position::Pc(0));
        match nearest.filter(|_| is_named) {
            Some((defined, declared)) => program.with_names(defined, declared, |own| {
                matched(MethodName { class: class.name(), ..own.name() })
            }),
            None => matched(names.name()),
        }
    })?;
    let named_class = program.class(pools.descriptor(pools[id].class));
    let flags =
        named_class.map(|defined| defined.class.access).into_iter().chain(nearest.map(|(_, it)| it.access));
    Some(Callee { name, is_public: flags.into_iter().all(|access| access.contains(Access::PUBLIC)) })
}
