//! The order of `class_defs`: a class comes after those of its supertypes that the file defines.

use crate::{Dex, Error, Id, PoolKind, Result};

#[derive(Clone, Copy)]
enum State {
    /// Not in this file, or placed already.
    Settled,
    /// The class at this position in `Dex::classes` has not been looked at.
    Waiting(usize),
    /// Its supertypes are being placed.
    Open,
}

/// Reorders positions in `dex.classes` as little as it can.
pub(super) fn supertypes_first(dex: &Dex<'_>, classes: &[usize]) -> Result<Vec<usize>> {
    let fail = |ty, message| Err(Error::new(message).within(dex.pools.descriptor(ty)));
    let mut states = vec![State::Settled; dex.pools.counts().of(PoolKind::Type)];
    for &position in classes {
        let ty = dex.classes[position].ty;
        if let State::Waiting(_) = std::mem::replace(&mut states[ty.index()], State::Waiting(position)) {
            return fail(ty, "the class is defined twice");
        }
    }
    let mut order = Vec::with_capacity(classes.len());
    let mut stack = Vec::new();
    for &first in classes {
        let mut next = Some(dex.classes[first].ty);
        loop {
            match next.map(|ty| (ty, states[ty.index()])) {
                Some((ty, State::Open)) => return fail(ty, "the class is its own supertype"),
                Some((ty, State::Waiting(position))) => {
                    states[ty.index()] = State::Open;
                    let class = &dex.classes[position];
                    stack.push((position, class.superclass.iter().chain(&class.interfaces)));
                }
                _ => {}
            }
            let Some((position, supertypes)) = stack.last_mut() else { break };
            next = supertypes.next().copied();
            if next.is_none() {
                states[dex.classes[*position].ty.index()] = State::Settled;
                order.push(*position);
                stack.pop();
            }
        }
    }
    Ok(order)
}
