//! Which methods of a file can call themselves.

use dexlathe_dex::{Dex, Id, MethodId, Opcode, PoolKind, Reference};

use crate::pass::stored_code;

/// For each method id, whether it lies on a cycle of calls in this file, or makes a virtual call of a method with
/// its own name and types. Other cycles through overrides are not seen.
pub(super) fn recursive_methods(dex: &Dex<'_>) -> Vec<bool> {
    use Opcode::*;
    let (pools, count) = (&dex.pools, dex.pools.counts().of(PoolKind::Method));
    let (mut callees, mut callers, mut recursive) =
        (vec![Vec::new(); count], vec![Vec::new(); count], vec![false; count]);
    for (method, code) in dex.classes.iter().flat_map(stored_code) {
        let key = |id: MethodId| (pools[id].name, pools[id].proto);
        for raw in code.instructions() {
            let Some(Reference::Method(callee)) = raw.reference().filter(|id| id.index() < count) else {
                continue;
            };
            let is_virtual = matches!(
                raw.opcode,
                Some(InvokeVirtual | InvokeVirtualRange | InvokeInterface | InvokeInterfaceRange)
            );
            recursive[method.id.index()] |=
                callee == method.id || is_virtual && key(callee) == key(method.id);
            callees[method.id.index()].push(callee.index());
            callers[callee.index()].push(method.id.index());
        }
    }
    // Kosaraju's algorithm: in the reverse of the first order, each walk back covers one component.
    let mut seen = vec![false; count];
    let order: Vec<usize> = (0..count).flat_map(|root| finish_order(root, &mut callees, &mut seen)).collect();
    seen.fill(false);
    for &root in order.iter().rev() {
        if let component @ [_, _, ..] = &finish_order(root, &mut callers, &mut seen)[..] {
            component.iter().for_each(|&method| recursive[method] = true);
        }
    }
    recursive
}

/// The unseen nodes that `root` leads to, each after those that it leads to. It uses up their edges.
fn finish_order(root: usize, edges: &mut [Vec<usize>], seen: &mut [bool]) -> Vec<usize> {
    let (mut order, mut path) = (Vec::new(), Vec::new());
    let mut is_new = |node: usize| !std::mem::replace(&mut seen[node], true);
    path.extend(is_new(root).then_some(root));
    while let Some(&node) = path.last() {
        match edges[node].pop() {
            Some(next) => path.extend(is_new(next).then_some(next)),
            None => order.extend(path.pop()),
        }
    }
    order
}
