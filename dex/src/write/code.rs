//! `code_item`, from stored or encoded code.

use scroll::{LE, Pwrite};
use smallvec::SmallVec;

use super::buffer::Put;
use super::{EncodedBody, Numbering};
use crate::code::{Handlers, Pc};
use crate::format::{CodeHeader, TryItem};
use crate::read::{CodeItem, StoredTries};
use crate::{Code, Error, Format, MethodId, Opcode, PoolKind, Pools, Reference, Result, StringId};

/// A method's code, in a form whose size is settled.
pub(super) enum Source<'s> {
    Stored(&'s CodeItem<'s>),
    Given(&'s EncodedBody),
    Made(Box<EncodedBody>),
}

impl<'s> Source<'s> {
    /// Takes the `given` body, or else the method's `own` code, and widens the strings that need it.
    pub fn of(
        (method, own): (MethodId, &'s Code<'s>),
        given: Option<&'s EncodedBody>,
        pools: &Pools<'_>,
        numbering: &Numbering,
    ) -> Result<Self> {
        let has_far = numbering.count(PoolKind::String) > 0x10000;
        let is_far = |id: StringId| has_far && numbering.get(id) > Some(0xffff);
        let encode = |body: &_| Ok(Self::Made(Box::new(EncodedBody::widening(body, pools, method, is_far)?)));
        match (given, own) {
            (Some(body), _) if has_far && body.needs_jumbo(is_far) => encode(&body.decode(pools)?),
            (Some(body), _) => Ok(Self::Given(body)),
            (None, Code::Edited(body)) => encode(body),
            (None, Code::Stored(code)) => {
                let needs_jumbo = has_far
                    && code.instructions().any(|raw| {
                        raw.opcode == Some(Opcode::ConstString) && is_far(StringId(raw.unit(1).into()))
                    });
                // Code that does not decode cannot run either, so it need not be widened.
                match needs_jumbo.then(|| code.decode(pools)) {
                    Some(Ok(body)) => encode(&body),
                    _ => Ok(Self::Stored(code)),
                }
            }
        }
    }

    /// The body, or else the stored code.
    pub fn encoded(&self) -> Result<&EncodedBody, &'s CodeItem<'s>> {
        match self {
            Self::Stored(code) => Err(code),
            Self::Given(body) => Ok(body),
            Self::Made(body) => Ok(body),
        }
    }

    fn header(&self) -> CodeHeader {
        self.encoded().map_or_else(|code| code.header, |body| body.header)
    }

    /// The bytes of the header and the instructions.
    pub fn size(&self) -> usize {
        CodeItem::HEADER_SIZE + 2 * self.header().insns_size as usize
    }

    /// Appends what follows the instructions.
    pub fn put_tries(&self, out: &mut Vec<u8>, pools: &Pools<'_>, numbering: &Numbering) -> Result<()> {
        let (header, index) = (self.header(), |id| numbering.of(id));
        match self.encoded() {
            _ if header.tries_size == 0 => Ok(()),
            Ok(body) => put_tries(out, header, &body.tries, index),
            Err(code) => put_tries(out, header, &code.tries(pools)?, index),
        }
    }

    /// Writes the header and the instructions, for which `out` has just the room.
    pub fn put(&self, out: &mut [u8], debug_info_off: u32, pools: &Pools<'_>, numbering: &Numbering) {
        let (header, instructions) = out.split_at_mut(CodeItem::HEADER_SIZE);
        header.pwrite_with(CodeHeader { debug_info_off, ..self.header() }, 0, LE).expect("a header fits");
        match self.encoded() {
            Ok(body) => body.put_instructions(instructions, |id| numbering.of(id)),
            Err(code) => remap(instructions.as_chunks_mut().0, code, pools, numbering),
        }
    }
}

/// Copies stored instructions with their new indices. Invalid code stays invalid.
fn remap(units: &mut [[u8; 2]], code: &CodeItem<'_>, pools: &Pools<'_>, numbering: &Numbering) {
    units.copy_from_slice(code.units());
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
}

/// Appends the try items after their padding, and then the lists of handlers in the order of their first use.
pub(super) fn put_tries(
    out: &mut Vec<u8>,
    header: CodeHeader,
    tries: &StoredTries,
    index: impl Fn(Reference) -> u32,
) -> Result<()> {
    if tries.items.is_empty() {
        return Ok(());
    }
    let list_of =
        |item| tries.handlers_of(item).ok_or_else(|| Error::new("a try points to no list of handlers"));
    let lists: SmallVec<usize, 8> = tries.items.iter().map(list_of).collect::<Result<_>>()?;
    let mut is_waiting: SmallVec<bool, 8> = tries.handlers.iter().map(|_| false).collect();
    let used = lists.iter().filter(|&&list| !std::mem::replace(&mut is_waiting[list], true)).count();

    let mut item_at = out.len() + 2 * (header.insns_size as usize % 2);
    let lists_start = item_at + size_of::<TryItem>() * tries.items.len();
    out.resize(lists_start, 0);
    out.put_uleb(used as u32);
    let mut offsets: SmallVec<u16, 8> = tries.handlers.iter().map(|_| 0).collect();
    for (item, list) in tries.items.iter().zip(lists) {
        if std::mem::take(&mut is_waiting[list]) {
            offsets[list] = u16::try_from(out.len() - lists_start)
                .map_err(|_| Error::new("the method's handlers take over 64 KiB"))?;
            put_handlers(out, &tries.handlers[list].1, &index);
        }
        out.gwrite_with(TryItem { handler_off: offsets[list], ..*item }, &mut item_at, LE)
            .map_err(Error::new)?;
    }
    Ok(())
}

fn put_handlers(out: &mut Vec<u8>, list: &Handlers<Pc>, index: impl Fn(Reference) -> u32) {
    let count = list.typed.len() as i32;
    out.put_sleb(if list.catch_all.is_some() { -count } else { count });
    for &(ty, pc) in &list.typed {
        out.put_uleb(index(ty.into()));
        out.put_uleb(pc.0);
    }
    list.catch_all.iter().for_each(|pc| out.put_uleb(pc.0));
}
