//! `code_item`, from stored or edited code.

use foldhash::HashMap;

use super::assemble::Layout;
use super::buffer::Put;
use super::{Numbering, debug};
use crate::code::{Body, Handlers, Pc};
use crate::format::{CodeHeader, TryItem};
use crate::read::CodeItem;
use crate::{Error, Format, Opcode, Pools, Result};

/// Where `debug_info_off` lies in a `code_item`. It is filled in when the file is laid out.
pub(super) const DEBUG_OFFSET_FIELD: std::ops::Range<usize> = 8..12;

/// Whether a `const-string` in stored code needs more than 16 bits now.
pub(super) fn needs_jumbo(code: &CodeItem<'_>, numbering: &Numbering) -> bool {
    numbering.count(crate::PoolKind::String) > 0x10000
        && code.instructions().any(|raw| {
            raw.opcode == Some(Opcode::ConstString)
                && raw.reference().and_then(|id| numbering.get(id)) > Some(0xffff)
        })
}

/// Copies stored code with its indices remapped. Invalid code stays invalid.
pub(super) fn put_stored(
    out: &mut Vec<u8>,
    code: &CodeItem<'_>,
    pools: &Pools<'_>,
    numbering: &Numbering,
) -> Result<()> {
    out.put(CodeHeader { debug_info_off: 0, ..code.header });
    let start = out.len();
    out.extend_from_slice(code.units().as_flattened());
    let units = out[start..].as_chunks_mut::<2>().0;
    for raw in code.instructions() {
        let Some(reference) = raw.reference() else { continue };
        let remap =
            |reference| if pools.stored.contains(reference) { numbering.of(reference) } else { u32::MAX };
        let (index, units) = (remap(reference), &mut units[raw.pc.0 as usize..]);
        units[1] = (index as u16).to_le_bytes();
        if raw.opcode.is_some_and(|opcode| opcode.format() == Format::F31c) {
            units[2] = ((index >> 16) as u16).to_le_bytes();
        } else if let Some(proto) = raw.polymorphic_proto() {
            units[3] = (remap(proto.into()) as u16).to_le_bytes();
        }
    }
    let stored = code.tries(pools)?;
    let runs = stored.items.iter().map(|item| {
        let list =
            stored.handlers_of(item).ok_or_else(|| Error::new("a try points to no list of handlers"))?;
        Ok((item.start_addr, item.insn_count, stored.handlers[list].1.clone()))
    });
    put_tries(out, code.header.insns_size, &runs.collect::<Result<Vec<_>>>()?, numbering)
}

/// Encodes a body, and then its debug info, if it has any. Gives the length of `out` between the two.
pub(super) fn put_edited(
    out: &mut Vec<u8>,
    body: &Body,
    parameters: usize,
    numbering: &Numbering,
) -> Result<usize> {
    let layout = Layout::new(body, numbering);
    let pcs = &layout.pcs;
    let mut runs = Vec::new();
    for run in &body.tries {
        // A try item has 16 bits for its length, so a longer run is cut between instructions.
        let mut rest = &pcs[run.start.index()..=run.end.index()];
        while let [start, _, ..] = rest {
            let length = (rest.partition_point(|pc| pc.0 - start.0 <= 0xffff) - 1).max(1);
            let units = (rest[length].0 - start.0).min(0xffff) as u16;
            runs.push((start.0, units, body.handlers[run.handlers].map(|label| pcs[label.index()])));
            rest = &rest[length..];
        }
    }
    let invokes = body.instructions.iter().filter(|instruction| instruction.opcode.is_invoke());
    let insns_size = pcs[body.instructions.len()].0;
    out.put(CodeHeader {
        registers_size: body.registers,
        ins_size: body.ins,
        outs_size: invokes.map(|invoke| invoke.registers.len()).max().unwrap_or(0) as u16,
        tries_size: runs.len().try_into().map_err(|_| Error::new("the method has over 65535 try ranges"))?,
        debug_info_off: 0,
        insns_size,
    });
    let start = out.len();
    out.resize(start + 2 * insns_size as usize, 0);
    layout.encode(body, numbering, out[start..].as_chunks_mut().0)?;
    put_tries(out, insns_size, &runs, numbering)?;

    let code_end = out.len();
    let moved = !body.pcs.is_empty() && body.pcs != *pcs;
    let pinned = moved.then(|| body.clone()).map(|mut body| {
        body.pin_lines();
        body
    });
    if let Some(debug) = &pinned.as_ref().unwrap_or(body).debug {
        debug::put_edited(out, debug, parameters, pcs, numbering);
    }
    Ok(code_end)
}

/// Writes the try items and their handlers, after code of `insns_size` units. Equal lists are shared.
fn put_tries(
    out: &mut Vec<u8>,
    insns_size: u32,
    runs: &[(u32, u16, Handlers<Pc>)],
    numbering: &Numbering,
) -> Result<()> {
    if runs.is_empty() {
        return Ok(());
    }
    let mut lists = Vec::new();
    let mut offsets = HashMap::default();
    for (.., list) in runs {
        offsets.entry(list).or_insert_with(|| {
            let (offset, count) = (lists.len(), list.typed.len() as i32);
            lists.put_sleb(if list.catch_all.is_some() { -count } else { count });
            for &(ty, pc) in &list.typed {
                lists.put_uleb(numbering.of(ty));
                lists.put_uleb(pc.0);
            }
            list.catch_all.iter().for_each(|pc| lists.put_uleb(pc.0));
            offset
        });
    }
    let mut count = Vec::new();
    count.put_uleb(offsets.len() as u32);
    if insns_size % 2 == 1 {
        out.put(0u16);
    }
    for &(start_addr, insn_count, ref list) in runs {
        let handler_off = u16::try_from(count.len() + offsets[list]);
        let handler_off = handler_off.map_err(|_| Error::new("the method's handlers take over 64 KiB"))?;
        out.put(TryItem { start_addr, insn_count, handler_off });
    }
    out.extend(count);
    out.extend(lists);
    Ok(())
}
