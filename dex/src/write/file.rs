//! Laying out a whole file. Each section comes after those that it points to, so only the id tables, which
//! the format puts first, are filled in afterwards.

use rayon::prelude::*;
use scroll::{LE, Pwrite};
use sha1::{Digest, Sha1};

use super::buffer::Put;
use super::class::{self, EncodedClass, Member, Piece};
use super::code::DEBUG_OFFSET_FIELD;
use super::sections::Sections;
use super::{Numbering, Usage, Written, debug, order, value};
use crate::format::*;
use crate::read::ClassDef;
use crate::{
    CallSiteId, Dex, Error, FieldId, MethodHandleId, MethodId, PoolKind, Pools, ProtoId, Result, TypeId,
};

pub(super) fn write(dex: &Dex<'_>, classes: Vec<usize>, usage: &Usage<'_>) -> Result<Written> {
    let pools = &dex.pools;
    let order = order::supertypes_first(dex, &classes)?;
    let numbering = Numbering::new(pools, usage);
    let encoded: Vec<_> =
        order.par_iter().map(|&at| class::encode(&dex.classes[at], pools, &numbering)).collect();
    let classes = encoded.into_iter().collect::<Result<_>>()?;
    let stored_debug = usage.stored_debug.par_iter().map(|(offset, item)| {
        let mut bytes = Vec::new();
        debug::put_stored(&mut bytes, item, &numbering);
        (*offset, bytes)
    });
    let file = File { pools, numbering: &numbering, classes, out: Sections::default() };
    let bytes = file.lay_out(dex.version, stored_debug.collect())?;
    Ok(Written { bytes, numbering, classes: order })
}

struct File<'f> {
    pools: &'f Pools<'f>,
    numbering: &'f Numbering,
    classes: Vec<EncodedClass>,
    out: Sections,
}

/// The offsets that the id tables hold.
struct Pointed {
    strings: Vec<u32>,
    parameters: Vec<u32>,
    call_sites: Vec<u32>,
}

/// The strings' section, which can be made before its place is known.
#[derive(Default)]
struct StringData {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl StringData {
    fn of(pools: &Pools<'_>, numbering: &Numbering) -> Self {
        let mut data = Self::default();
        for text in numbering.ids().map(|id| pools.string(id)) {
            data.offsets.push(data.bytes.len() as u32);
            data.bytes.put_uleb(text.unit_count() as u32);
            data.bytes.extend_from_slice(text.0);
            data.bytes.push(0);
        }
        data
    }

    /// Gives each string's offset in the file.
    fn place(self, out: &mut Sections) -> Vec<u32> {
        let start = out.add_many(Section::STRING_DATA, self.offsets.len(), |out| out.extend(self.bytes));
        self.offsets.into_iter().map(|offset| start + offset).collect()
    }
}

impl File<'_> {
    fn lay_out(mut self, version: Version, stored_debug: Vec<(u32, Vec<u8>)>) -> Result<Vec<u8>> {
        let tables = PoolKind::ALL.map(|kind| self.numbering.count(kind) * kind.section().1);
        let data_start = HEADER_SIZE + tables.iter().sum::<usize>() + ClassDef::SIZE * self.classes.len();
        self.out.bytes.reserve(self.estimate_size(data_start, &stored_debug));
        self.out.bytes.resize(data_start, 0);

        let (pools, numbering) = (self.pools, self.numbering);
        let (parameters, strings) = rayon::join(
            || {
                self.debug_info(stored_debug);
                self.code();
                self.type_lists()
            },
            || StringData::of(pools, numbering),
        );
        let strings = strings.place(&mut self.out);
        self.annotations();
        self.class_data();
        let call_sites = self.encoded_arrays();
        self.annotation_sets();
        self.annotation_directories();

        let (mut header, mut front) = self.id_tables(&Pointed { strings, parameters, call_sites });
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
    fn estimate_size(&self, data_start: usize, stored_debug: &[(u32, Vec<u8>)]) -> usize {
        let strings = self.numbering.ids().map(|id| self.pools.string(id).0.len());
        let classes = self.classes.iter().map(|class| class.bytes.len());
        let pieces: usize =
            strings.chain(classes).chain(stored_debug.iter().map(|(_, item)| item.len())).sum();
        3 * data_start + pieces
    }

    fn debug_info(&mut self, stored: Vec<(u32, Vec<u8>)>) {
        let place =
            |(old, item): (u32, Vec<u8>)| (old, self.out.share(Section::DEBUG_INFO, |out| out.extend(item)));
        let stored: Vec<(u32, u32)> = stored.into_iter().map(place).collect();
        for EncodedClass { bytes, methods, .. } in &mut self.classes {
            for method in methods {
                match stored.binary_search_by_key(&method.stored_debug, |&(old, _)| old) {
                    Ok(found) => method.debug.offset = stored[found].1,
                    Err(_) => share(&mut self.out, Section::DEBUG_INFO, bytes, &mut method.debug),
                }
            }
        }
    }

    /// Code is never shared: Android before 12 can confuse methods that share it.
    fn code(&mut self) {
        for EncodedClass { bytes, methods, .. } in &mut self.classes {
            for method in methods.iter_mut().filter(|method| !method.code.range.is_empty()) {
                let item = &mut bytes[method.code.range.clone()];
                item[DEBUG_OFFSET_FIELD].copy_from_slice(&method.debug.offset.to_le_bytes());
                method.code.offset = self.out.add(Section::CODE, |out| out.extend_from_slice(item));
            }
        }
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
                            out.put_uleb(member.code.offset);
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
        for EncodedClass { annotations, class_annotations, fields, methods, .. } in &mut self.classes {
            let members = fields.iter_mut().chain(methods);
            let sets = members
                .flat_map(|member| member.parameter_annotations.iter_mut().chain([&mut member.annotations]));
            for set in sets.chain([class_annotations]).filter(|set| !set.range.is_empty()) {
                set.offset =
                    share_offsets(&mut self.out, Section::ANNOTATION_SETS, &annotations[set.range.clone()]);
            }
        }
        let methods = self.classes.iter_mut().flat_map(|class| &mut class.methods);
        for method in methods.filter(|method| !method.parameter_annotations.is_empty()) {
            method.parameter_annotations_offset = share_offsets(
                &mut self.out,
                Section::ANNOTATION_SET_REF_LISTS,
                &method.parameter_annotations,
            );
        }
    }

    fn annotation_directories(&mut self) {
        type Offset = fn(&Member) -> u32;
        let (own, of_parameters): (Offset, Offset) =
            (|m| m.annotations.offset, |m| m.parameter_annotations_offset);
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

    /// Everything before the data, with room for the header.
    fn id_tables(&self, pointed: &Pointed) -> (Header, Sections) {
        let (pools, n) = (self.pools, self.numbering);
        let mut front = Sections::default();
        front.add(Section::HEADER, |out| out.resize(HEADER_SIZE, 0));
        let mut table = |section, size: usize, write: &dyn Fn(&mut Vec<u8>)| Span {
            size: size as u32,
            offset: front.add_many(section, size, write),
        };
        let member = |class: TypeId, descriptor: u32, name: crate::StringId| MemberIdItem {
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

/// Fills in the header's signature, and the checksum that covers it.
fn seal(bytes: &mut [u8]) {
    let signature = Sha1::digest(&bytes[SIGNED_FROM..]);
    bytes[CHECKSUMMED_FROM..SIGNED_FROM].copy_from_slice(&signature);
    let checksum = adler32::RollingAdler32::from_buffer(&bytes[CHECKSUMMED_FROM..]).hash();
    bytes[CHECKSUMMED_FROM - 4..CHECKSUMMED_FROM].copy_from_slice(&checksum.to_le_bytes());
}

/// Places a piece of a class's `bytes`, unless it is absent.
fn share(out: &mut Sections, section: Section, bytes: &[u8], piece: &mut Piece) {
    if !piece.range.is_empty() {
        piece.offset = out.share(section, |out| out.extend_from_slice(&bytes[piece.range.clone()]));
    }
}

/// Places a counted list of the offsets of `pieces`.
fn share_offsets(out: &mut Sections, section: Section, pieces: &[Piece]) -> u32 {
    out.share(section, |out| {
        out.put(pieces.len() as u32);
        pieces.iter().for_each(|piece| out.put(piece.offset));
    })
}
