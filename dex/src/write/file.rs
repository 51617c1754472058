//! Laying out a whole file. Each section comes after those that it points to, so only the id tables, which
//! the format puts first, are filled in afterwards.

use rayon::prelude::*;
use scroll::{LE, Pwrite};

use super::buffer::Put;
use super::class::{self, EncodedClass, Member, Piece};
use super::seal::seal;
use super::sections::Sections;
use super::{Input, Numbering, Usage, Written, debug, order, value};
use crate::format::*;
use crate::read::ClassDef;
use crate::{
    CallSiteId, Error, FieldId, MethodHandleId, MethodId, PoolKind, Pools, ProtoId, Result, StringId, TypeId,
};

/// How many small items one task takes.
const PER_PART: usize = 1024;

pub(super) fn write(input: Input<'_>, classes: Vec<usize>, usage: &Usage<'_>) -> Result<Written> {
    let (dex, pools) = (input.dex, &input.dex.pools);
    let (order, numbering) =
        rayon::join(|| order::supertypes_first(dex, &classes), || Numbering::new(pools, usage));
    let order = order?;
    let encoded: Vec<_> = order.par_iter().map(|&at| class::encode(input, at, &numbering)).collect();
    let classes = encoded.into_iter().collect::<Result<_>>()?;
    let stored_debug = usage.stored_debug.par_chunks(PER_PART).map(|codes| {
        let mut part =
            DebugPart { bytes: Vec::with_capacity(16 * codes.len()), items: Vec::with_capacity(codes.len()) };
        for code in codes {
            let start = part.bytes.len();
            code.debug_info(pools)
                .into_iter()
                .flatten()
                .for_each(|item| debug::put_stored(&mut part.bytes, item, &numbering));
            part.items.push((code.header.debug_info_off, Piece::since(&part.bytes, start)));
        }
        part
    });
    let file = File { pools, numbering: &numbering, classes, out: Sections::default() };
    let bytes = file.lay_out(dex.version, stored_debug.collect())?;
    Ok(Written { bytes, numbering, classes: order })
}

struct File<'f> {
    pools: &'f Pools<'f>,
    numbering: &'f Numbering,
    classes: Vec<EncodedClass<'f>>,
    out: Sections,
}

/// Some of the stored debug info, with its new indices.
struct DebugPart {
    bytes: Vec<u8>,
    /// With the offset of each in the input.
    items: Vec<(u32, Piece)>,
}

/// The offsets that the id tables hold.
struct Pointed {
    strings: Vec<u32>,
    parameters: Vec<u32>,
    call_sites: Vec<u32>,
}

impl File<'_> {
    fn lay_out(mut self, version: Version, stored_debug: Vec<DebugPart>) -> Result<Vec<u8>> {
        let tables = PoolKind::ALL.map(|kind| self.numbering.count(kind) * kind.section().1);
        let data_start = HEADER_SIZE + tables.iter().sum::<usize>() + ClassDef::SIZE * self.classes.len();
        self.out.bytes.reserve(self.estimate_size(data_start, &stored_debug));
        self.out.bytes.resize(data_start, 0);

        self.debug_info(stored_debug);
        self.code();
        let parameters = self.type_lists();
        let strings = self.strings();
        self.annotations();
        self.class_data();
        let call_sites = self.encoded_arrays();
        self.annotation_sets();
        self.annotation_directories();

        let (mut header, mut front) =
            self.id_tables(data_start, &Pointed { strings, parameters, call_sites });
        let Sections { mut bytes, map, .. } = self.out;
        bytes[..data_start].copy_from_slice(&front.bytes);
        bytes.align(4);
        header.map_off = bytes.len() as u32;
        front.map.extend(map);
        front.map.push(MapItem { kind: Section::MAP_LIST.0, unused: 0, size: 1, offset: header.map_off });
        bytes.put(front.map.len() as u32);
        front.map.into_iter().for_each(|item| bytes.put(item));

        header.magic = version.magic();
        header.file_size = bytes.len().try_into().map_err(|_| Error::new("the file would pass 4 GiB"))?;
        header.data = Span { size: header.file_size - data_start as u32, offset: data_start as u32 };
        bytes.pwrite_with(header, 0, LE).map_err(Error::new)?;
        rayon::join(|| seal(&mut bytes), || drop(self.classes));
        Ok(bytes)
    }

    /// Enough for nearly any file, so that it is not copied as it grows.
    fn estimate_size(&self, data_start: usize, stored_debug: &[DebugPart]) -> usize {
        let strings = self.numbering.ids().map(|id| self.pools.string(id).0.len());
        let classes = self.classes.iter().map(|class| class.bytes.len() + class.code_size);
        let pieces: usize =
            strings.chain(classes).chain(stored_debug.iter().map(|part| part.bytes.len())).sum();
        3 * data_start + pieces
    }

    fn debug_info(&mut self, parts: Vec<DebugPart>) {
        let mut stored = Vec::with_capacity(PER_PART * parts.len());
        for DebugPart { bytes, items } in parts {
            for (old, mut item) in items {
                share(&mut self.out, Section::DEBUG_INFO, &bytes, &mut item);
                stored.push((old, item.offset));
            }
        }
        for EncodedClass { bytes, code, .. } in &mut self.classes {
            for code in code {
                let Err(item) = code.source.encoded() else {
                    share(&mut self.out, Section::DEBUG_INFO, bytes, &mut code.debug);
                    continue;
                };
                let found = stored.binary_search_by_key(&item.header.debug_info_off, |&(old, _)| old);
                code.debug.offset = found.map_or(0, |found| stored[found].1);
            }
        }
    }

    /// Code is never shared: Android before 12 can confuse methods that share it.
    fn code(&mut self) {
        let count = self.classes.iter().map(|class| class.code.len()).sum();
        let parts = self.classes.iter_mut().map(|class| (class.code_size, class));
        self.out.add_parts(Section::CODE, count, parts.collect(), |class, offset, out| {
            let mut done = 0;
            for code in &class.code {
                class.methods[code.method as usize].code_offset = offset.wrapping_add(done as u32);
                let (item, tries) = out[done..].split_at_mut(code.source.size());
                code.source.put(item, code.debug.offset, self.pools, self.numbering);
                tries[..code.tries.range().len()].copy_from_slice(&class.bytes[code.tries.range()]);
                done += code.size();
            }
        });
    }

    /// Gives each string's offset.
    fn strings(&mut self) -> Vec<u32> {
        let ids: Vec<StringId> = self.numbering.ids().collect();
        let mut offsets = vec![0; ids.len()];
        let parts = ids.par_chunks(PER_PART).zip(offsets.par_chunks_mut(PER_PART)).map(|(ids, offsets)| {
            let (mut lengths, mut size) = (Vec::with_capacity(ids.len()), 0);
            for (text, offset) in ids.iter().map(|&id| self.pools.string(id)).zip(&mut *offsets) {
                *offset = (size + lengths.len()) as u32;
                lengths.put_uleb(text.unit_count() as u32);
                size += text.0.len() + 1;
            }
            size += lengths.len();
            (size, (ids, offsets, lengths))
        });
        self.out.add_parts(
            Section::STRING_DATA,
            ids.len(),
            parts.collect(),
            |(ids, offsets, lengths), start, out| {
                let lengths = lengths.split_inclusive(|&byte| byte < 0x80);
                for ((text, offset), length) in
                    ids.iter().map(|&id| self.pools.string(id)).zip(offsets).zip(lengths)
                {
                    let (before, after) = out[*offset as usize..].split_at_mut(length.len());
                    before.copy_from_slice(length);
                    after[..text.0.len()].copy_from_slice(text.0);
                    *offset = offset.wrapping_add(start);
                }
            },
        );
        offsets
    }

    /// Gives the offset of each prototype's parameters.
    fn type_lists(&mut self) -> Vec<u32> {
        let mut place = |types: &mut dyn ExactSizeIterator<Item = u16>| match types.len() {
            0 => 0,
            count => self.out.share(Section::TYPE_LISTS, |out| {
                out.put(count as u32);
                types.for_each(|ty| out.put(ty));
            }),
        };
        for class in &mut self.classes {
            class.def.interfaces_off = place(&mut class.interfaces.iter().copied());
        }
        let parameters =
            |id: ProtoId| self.pools[id].parameters.iter().map(|&ty| self.numbering.of(ty) as u16);
        self.numbering.ids().map(|id| place(&mut parameters(id))).collect()
    }

    fn annotations(&mut self) {
        for EncodedClass { bytes, annotations, .. } in &mut self.classes {
            annotations.iter_mut().for_each(|piece| share(&mut self.out, Section::ANNOTATIONS, bytes, piece));
        }
    }

    fn class_data(&mut self) {
        for class in self.classes.iter_mut().filter(|class| class.fields.len() + class.methods.len() > 0) {
            let lists = [
                (&class.fields, false),
                (&class.fields, true),
                (&class.methods, false),
                (&class.methods, true),
            ];
            let lists =
                lists.map(|(all, second)| all.iter().filter(move |member| member.in_second_list == second));
            class.def.class_data_off = self.out.add(Section::CLASS_DATA, |out| {
                lists.iter().for_each(|list| out.put_uleb(list.clone().count() as u32));
                for (list, has_code) in lists.into_iter().zip([false, false, true, true]) {
                    let mut previous = 0;
                    for member in list {
                        out.put_uleb(member.index - std::mem::replace(&mut previous, member.index));
                        out.put_uleb(member.access.bits());
                        if has_code {
                            out.put_uleb(member.code_offset);
                        }
                    }
                }
            });
        }
    }

    /// Gives the offset of each call site. They must ascend, so they come first and are not shared.
    fn encoded_arrays(&mut self) -> Vec<u32> {
        let place = |id: CallSiteId| {
            self.out
                .add(Section::ENCODED_ARRAYS, |out| value::put_array(out, &self.pools[id], self.numbering))
        };
        let call_sites = self.numbering.ids().map(place).collect();
        for class in &mut self.classes {
            share(&mut self.out, Section::ENCODED_ARRAYS, &class.bytes, &mut class.static_values);
            class.def.static_values_off = class.static_values.offset;
        }
        call_sites
    }

    fn annotation_sets(&mut self) {
        for EncodedClass { annotations, class_annotations, parameter_sets, fields, methods, .. } in
            &mut self.classes
        {
            let sets = fields.iter_mut().chain(methods).map(|member| &mut member.annotations);
            for set in sets.chain(parameter_sets).chain([class_annotations]) {
                share_offsets(&mut self.out, Section::ANNOTATION_SETS, annotations, set);
            }
        }
        for class in self.classes.iter_mut().filter(|class| !class.parameter_sets.is_empty()) {
            for list in class.methods.iter_mut().map(|method| &mut method.parameter_annotations) {
                share_offsets(&mut self.out, Section::ANNOTATION_SET_REF_LISTS, &class.parameter_sets, list);
            }
        }
    }

    fn annotation_directories(&mut self) {
        type Offset = fn(&Member) -> u32;
        let (own, of_parameters): (Offset, Offset) =
            (|m| m.annotations.offset, |m| m.parameter_annotations.offset);
        for class in &mut self.classes {
            let lists = [(&class.fields, own), (&class.methods, own), (&class.methods, of_parameters)];
            let lists = lists.map(|(members, offset)| {
                members
                    .iter()
                    .map(move |member| (member.index, offset(member)))
                    .filter(|&(_, offset)| offset != 0)
            });
            let counts = lists.clone().map(|list| list.count() as u32);
            if class.class_annotations.offset != 0 || counts != [0; 3] {
                class.def.annotations_off = self.out.share(Section::ANNOTATION_DIRECTORIES, |out| {
                    out.put(class.class_annotations.offset);
                    counts.into_iter().for_each(|count| out.put(count));
                    lists.into_iter().flatten().flat_map(<[u32; 2]>::from).for_each(|word| out.put(word));
                });
            }
        }
    }

    /// The `size` bytes before the data, with room for the header.
    fn id_tables(&self, size: usize, pointed: &Pointed) -> (Header, Sections) {
        let (pools, n) = (self.pools, self.numbering);
        let mut front = Sections::default();
        front.bytes.reserve(size);
        front.add(Section::HEADER, |out| out.resize(HEADER_SIZE, 0));
        let mut table = |section, size: usize, write: &dyn Fn(&mut Vec<u8>)| Span {
            size: size as u32,
            offset: front.add_many(section, size, write),
        };
        let member = |class: TypeId, descriptor: u32, name: StringId| MemberIdItem {
            class_idx: n.of(class) as u16,
            descriptor_idx: descriptor as u16,
            name_idx: n.of(name),
        };
        let header = Header {
            header_size: HEADER_SIZE as u32,
            endian_tag: ENDIAN_TAG,
            string_ids: table(Section::STRING_IDS, pointed.strings.len(), &|out| {
                pointed.strings.iter().for_each(|&offset| out.put(offset));
            }),
            type_ids: table(Section::TYPE_IDS, n.count(PoolKind::Type), &|out| {
                n.ids().for_each(|id: TypeId| out.put(n.of(pools[id])));
            }),
            proto_ids: table(Section::PROTO_IDS, pointed.parameters.len(), &|out| {
                for (proto, &parameters_off) in n.ids().map(|id: ProtoId| &pools[id]).zip(&pointed.parameters)
                {
                    let (shorty_idx, return_type_idx) = (n.of(proto.shorty), n.of(proto.returns));
                    out.put(ProtoIdItem { shorty_idx, return_type_idx, parameters_off });
                }
            }),
            field_ids: table(Section::FIELD_IDS, n.count(PoolKind::Field), &|out| {
                let fields = n.ids().map(|id: FieldId| pools[id]);
                fields.for_each(|field| out.put(member(field.class, n.of(field.ty), field.name)));
            }),
            method_ids: table(Section::METHOD_IDS, n.count(PoolKind::Method), &|out| {
                let methods = n.ids().map(|id: MethodId| pools[id]);
                methods.for_each(|method| out.put(member(method.class, n.of(method.proto), method.name)));
            }),
            class_defs: table(Section::CLASS_DEFS, self.classes.len(), &|out| {
                self.classes.iter().for_each(|class| out.put(class.def));
            }),
            ..Header::default()
        };
        table(Section::CALL_SITE_IDS, pointed.call_sites.len(), &|out| {
            pointed.call_sites.iter().for_each(|&offset| out.put(offset));
        });
        table(Section::METHOD_HANDLES, n.count(PoolKind::MethodHandle), &|out| {
            for handle in n.ids().map(|id: MethodHandleId| pools[id]) {
                let member_idx = n.of(handle.member) as u16;
                out.put(MethodHandleItem { kind: handle.kind.0, member_idx, ..MethodHandleItem::default() });
            }
        });
        (header, front)
    }
}

/// Places a piece of a class's `bytes`, unless it is absent.
#[inline]
fn share(out: &mut Sections, section: Section, bytes: &[u8], piece: &mut Piece) {
    if !piece.is_empty() {
        piece.offset = out.share(section, |out| out.extend_from_slice(&bytes[piece.range()]));
    }
}

/// Places a counted `list` of the offsets of some of the `pieces`, unless it is absent.
#[inline]
fn share_offsets(out: &mut Sections, section: Section, pieces: &[Piece], list: &mut Piece) {
    if !list.is_empty() {
        list.offset = out.share(section, |out| {
            out.put(list.range().len() as u32);
            pieces[list.range()].iter().for_each(|piece| out.put(piece.offset));
        });
    }
}
