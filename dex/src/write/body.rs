//! Edited code that is encoded but for its indices.

use foldhash::HashMap;

use super::assemble::Layout;
use super::buffer::Put;
use super::{code, debug};
use crate::code::{Body, Operand};
use crate::format::{CodeHeader, TryItem};
use crate::read::{CodeItem, StoredTries};
use crate::{Error, MethodId, Opcode, Pools, Reference, Result, StringId};

/// A [`Body`] on its way to [`Dex::write_split_with`](crate::Dex::write_split_with), in far less memory.
///
/// To make one while the body is still in the processor's cache is faster than to keep the body.
#[derive(Debug, Clone)]
pub struct EncodedBody {
    pub(super) header: CodeHeader,
    pub(super) tries: StoredTries,
    /// The instructions, and then the debug info.
    bytes: Box<[u8]>,
    /// Those in the instructions, and then those in the debug info.
    holes: Box<[Hole]>,
    instruction_holes: usize,
    /// Whether stack traces may show its pcs for lines.
    has_pcs: bool,
}

/// Where an index belongs. Instructions have zeros there, and debug info has nothing.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hole {
    /// In bytes.
    pub at: u32,
    pub reference: Reference,
}

impl EncodedBody {
    /// Encodes the code of `method`. It fails if an operand does not fit its instruction.
    pub fn new(body: &Body, pools: &Pools<'_>, method: MethodId) -> Result<Self> {
        Self::widening(body, pools, method, |_| false)
    }

    /// A `const-string` gets room for 32 bits if its string `is_far`.
    pub(super) fn widening(
        body: &Body,
        pools: &Pools<'_>,
        method: MethodId,
        is_far: impl Fn(StringId) -> bool,
    ) -> Result<Self> {
        let layout = Layout::new(body, is_far);
        let (pcs, mut holes) = (&layout.pcs, Vec::with_capacity(body.instructions.len()));
        let tries = tries(body, &layout)?;
        let mut bytes = layout.encode(body, &mut holes)?;
        let instruction_holes = holes.len();
        let header = CodeHeader {
            registers_size: body.registers,
            ins_size: body.ins,
            outs_size: layout.outs,
            tries_size: tries.items.len() as u16,
            debug_info_off: 0,
            insns_size: pcs[body.instructions.len()].0,
        };

        let moved = !body.pcs.is_empty() && body.pcs != *pcs;
        let pinned = moved.then(|| body.clone()).map(|mut body| {
            body.pin_lines();
            body
        });
        if let Some(debug) = &pinned.as_ref().unwrap_or(body).debug {
            let parameters = pools[pools[method].proto].parameters.len();
            let leave_hole =
                |out: &mut Vec<u8>, reference| holes.push(Hole { at: out.len() as u32, reference });
            debug::put_edited(&mut bytes, debug, parameters, pcs, leave_hole);
        }
        Ok(Self {
            header,
            tries,
            bytes: bytes[..].into(),
            holes: holes[..].into(),
            instruction_holes,
            has_pcs: !body.pcs.is_empty(),
        })
    }

    /// The ids in the instructions and the debug info.
    pub(super) fn references(&self) -> impl Iterator<Item = Reference> {
        self.holes.iter().map(|hole| hole.reference)
    }

    fn instruction_bytes(&self) -> usize {
        2 * self.header.insns_size as usize
    }

    fn is_jumbo(&self, hole: &Hole) -> bool {
        matches!(hole.reference, Reference::String(_))
            && self.bytes[hole.at as usize - 2] == Opcode::ConstStringJumbo as u8
    }

    /// Whether a `const-string` has too little room, since its string `is_far`.
    pub(super) fn needs_jumbo(&self, is_far: impl Fn(StringId) -> bool) -> bool {
        let mut holes = self.holes[..self.instruction_holes].iter();
        holes
            .any(|hole| matches!(hole.reference, Reference::String(id) if is_far(id)) && !self.is_jumbo(hole))
    }

    /// Writes the instructions, for which `out` has just the room.
    pub(super) fn put_instructions(&self, out: &mut [u8], index: impl Fn(Reference) -> u32) {
        out.copy_from_slice(&self.bytes[..self.instruction_bytes()]);
        for hole in &self.holes[..self.instruction_holes] {
            let (index, out) = (index(hole.reference), &mut out[hole.at as usize..]);
            out[..2].copy_from_slice(&(index as u16).to_le_bytes());
            if index > 0xffff && self.is_jumbo(hole) {
                out[..4].copy_from_slice(&index.to_le_bytes());
            }
        }
    }

    /// Appends the debug info, if there is any.
    pub(super) fn put_debug(&self, out: &mut Vec<u8>, index: impl Fn(Reference) -> u32) {
        let mut done = self.instruction_bytes();
        for hole in &self.holes[self.instruction_holes..] {
            out.extend_from_slice(&self.bytes[std::mem::replace(&mut done, hole.at as usize)..done]);
            out.put_uleb(index(hole.reference) + 1);
        }
        out.extend_from_slice(&self.bytes[done..]);
    }

    /// The body again, by way of a `code_item` whose indices are the ids.
    pub(super) fn decode(&self, pools: &Pools<'_>) -> Result<Body> {
        let (id, mut item) = (|reference: Reference| reference.index() as u32, Vec::new());
        item.put(self.header);
        let start = item.len();
        item.resize(start + self.instruction_bytes(), 0);
        self.put_instructions(&mut item[start..], id);
        code::put_tries(&mut item, self.header, &self.tries, id)?;
        let code_end = item.len();
        self.put_debug(&mut item, id);

        let mut code = CodeItem::read(&item, 0)?;
        code.header.debug_info_off = if item.len() > code_end { code_end as u32 } else { 0 };
        let mut body = code.decode(&Pools { stored: pools.counts(), ..Pools::default() })?;
        // An id can be wider than its instruction's index.
        for Hole { at, reference } in &self.holes[..self.instruction_holes] {
            let instruction = body.pcs.partition_point(|pc| 2 * pc.0 < *at) - 1;
            match (&mut body.instructions[instruction].operand, *reference) {
                (Operand::Polymorphic(method, _), Reference::Method(id)) => *method = id,
                (Operand::Polymorphic(_, proto), Reference::Proto(id)) => *proto = id,
                (operand, _) => *operand = Operand::Reference(*reference),
            }
        }
        if !self.has_pcs {
            body.pcs.clear();
        }
        Ok(body)
    }
}

/// The try items, which name each distinct list of handlers by its position.
fn tries(body: &Body, Layout { pcs, .. }: &Layout) -> Result<StoredTries> {
    let (mut tries, mut known) = (StoredTries::default(), HashMap::default());
    tries.items.reserve_exact(body.tries.len());
    tries.handlers.reserve_exact(body.handlers.len());
    for run in &body.tries {
        // A try item has 16 bits for its length, so a longer run is cut between instructions.
        let (list, mut rest) = (&body.handlers[run.handlers], &pcs[run.start.index()..=run.end.index()]);
        while let [start, _, ..] = rest {
            let length = (rest.partition_point(|pc| pc.0 - start.0 <= 0xffff) - 1).max(1);
            let handler_off = *known.entry(list).or_insert_with(|| {
                let position = tries.handlers.len() as u16;
                tries.handlers.push((position, list.map(|label| pcs[label.index()])));
                position
            });
            let insn_count = (rest[length].0 - start.0).min(0xffff) as u16;
            tries.items.push(TryItem { start_addr: start.0, insn_count, handler_off });
            rest = &rest[length..];
        }
    }
    if tries.items.len() > 0xffff {
        return Err(Error::new("the method has over 65535 try ranges"));
    }
    Ok(tries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::{DebugEvent, DebugInfo, Handlers, Instruction, Label, Line, Reg, Try};
    use crate::{Access, Class, Dex, Field, Method, Value, Version};

    /// A method whose ids are past 16 bits, and whose string comes after `strings` others.
    fn file_with(strings: u32) -> (Dex<'static>, Body) {
        let mut dex = Dex::new(Version::V035);
        let pools = &mut dex.pools;
        (0..0x10000).for_each(|unused| _ = pools.add_method("LUnused;", &format!("m{unused}"), &[], "V"));
        let (ty, last) = (pools.add_type("LMain;"), pools.add_string("zebra"));
        let run = pools.add_method("LMain;", "run", &[], "V");
        let local =
            DebugEvent::StartLocal { register: Reg(0), name: Some(last), ty: Some(ty), signature: None };
        let body = Body {
            registers: 1,
            instructions: vec![
                Instruction::new(Opcode::ConstString, &[Reg(0)], last),
                Instruction::new(Opcode::InvokeStatic, &[], run),
                Instruction::new(Opcode::IfEqz, &[Reg(0)], Operand::Target(Label(0))),
                Instruction::give_back(None),
            ],
            tries: vec![Try { start: Label(1), end: Label(2), handlers: 0 }],
            handlers: vec![Handlers { typed: [(ty, Label(3))].into(), catch_all: None }],
            debug: Some(DebugInfo {
                lines: vec![Line { at: Label(1), number: 7 }, Line { at: Label(2), number: 9 }],
                events: vec![(Label(1), local)],
                ..DebugInfo::default()
            }),
            ..Body::default()
        };
        let others =
            (0..strings).map(|other| Value::String(pools.add_string(&format!("a{other}")))).collect();
        let field = Field::new(pools.add_field("LMain;", "others", "[Ljava/lang/String;"), Access::STATIC);
        dex.classes.push(Class {
            fields: vec![Field { initial: Some(Value::Array(others)), ..field }],
            methods: vec![Method::new(run, Access::STATIC, Some(body.clone().into()))],
            ..Class::new(ty, Access::PUBLIC, None)
        });
        (dex, body)
    }

    #[test]
    fn a_replacement_is_written_as_its_body_is() -> Result<()> {
        for (strings, opcode) in [(1, Opcode::ConstString), (0x10000, Opcode::ConstStringJumbo)] {
            let (mut dex, body) = file_with(strings);
            let (expected, method) = (dex.write()?, &mut dex.classes[0].methods[0]);
            method.code = Some(Body::default().into());
            let replacement = EncodedBody::new(&body, &dex.pools, method.id)?;
            let written = dex.write_split_with(&[vec![Some(replacement.into())]], |_| false)?;
            assert!(written[0].bytes == expected);

            let read = Dex::read(&expected)?;
            let body = read.classes[0].methods[0].code.as_ref().expect("it has code").body(&read.pools)?;
            let zebra = read.pools.find_string(crate::Mutf8(b"zebra")).expect("it is used");
            assert_eq!(body.instructions[0], Instruction::new(opcode, &[Reg(0)], zebra));
        }
        Ok(())
    }
}
