//! JVMTI's numbering of fields: those of all a class's interfaces, then each class's own from `Object` down.

use dexlathe_capture::agent::{Agent, ClassId};
use foldhash::HashSet;

use crate::limits;

/// The classes that declare the fields of `class`, each with the index of its first.
fn declarers(agent: &Agent, class: ClassId) -> impl Iterator<Item = (ClassId, usize)> {
    let of = |class: ClassId| &agent.classes[class.index()];
    let chain = std::iter::successors(Some(class), |&class| of(class).superclass);
    let chain: Vec<_> = chain.take(limits::CLASS_DEPTH).collect();
    let (mut interfaces, mut pending) = (HashSet::default(), chain.clone());
    while let Some(next) = pending.pop() {
        pending.extend(of(next).interfaces.iter().filter(|&&interface| interfaces.insert(interface)));
    }
    let first = interfaces.into_iter().map(|interface| of(interface).fields.len()).sum();
    chain.into_iter().rev().scan(first, move |next, class| {
        Some((class, std::mem::replace(next, *next + of(class).fields.len())))
    })
}

/// The field with `index`, and the class that declares it.
pub fn find(agent: &Agent, class: ClassId, index: u32) -> Option<(ClassId, &(String, String))> {
    declarers(agent, class).find_map(|(owner, first)| {
        Some((owner, agent.classes[owner.index()].fields.get((index as usize).checked_sub(first)?)?))
    })
}

/// The index of the field that does not keep its object alive, if `class` is a `java.lang.ref.Reference`.
pub fn referent(agent: &Agent, class: ClassId) -> Option<u32> {
    let (owner, first) = declarers(agent, class).nth(1)?;
    let owner = Some(&agent.classes[owner.index()])
        .filter(|owner| owner.descriptor == "Ljava/lang/ref/Reference;")?;
    Some((first + owner.fields.iter().position(|(name, _)| name == "referent")?) as u32)
}
