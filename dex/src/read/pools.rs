//! The id tables.

use std::hash::Hash;

use super::value::ValueReader;
use super::{Budget, Cursor};
use crate::format::{Header, MapItem, MemberIdItem, MethodHandleItem, ProtoIdItem, Section, Span};
use crate::model::{Table, Text};
use crate::{
    Counts, Error, FieldId, FieldRef, HandleKind, MethodHandle, MethodId, MethodRef, PoolKind, Pools, Proto,
    Result,
};

/// Where each pool lies.
struct Spans<'a> {
    bytes: &'a [u8],
    spans: [Span; 7],
}

impl<'a> Spans<'a> {
    fn list<T>(&self, kind: PoolKind, read: impl FnMut(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<T>> {
        let Span { size, offset } = self.spans[kind as usize];
        Cursor::new(self.bytes, offset).list(size, kind.section().1, read)
    }

    fn table<T: Ord + Hash>(
        &self,
        kind: PoolKind,
        read: impl FnMut(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Table<T>> {
        Table::from_sorted(self.list(kind, read)?).map_err(|index| {
            let offset = self.spans[kind as usize].offset as usize + index * kind.section().1;
            Error::at(offset, format_args!("{} {index} is out of order, or a duplicate", kind.name()))
        })
    }
}

pub(super) fn read<'a>(
    bytes: &'a [u8],
    header: &Header,
    map: &[MapItem],
    budget: &Budget,
) -> Result<Pools<'a>> {
    let mapped = |section: Section| {
        let item = map.iter().find(|item| item.kind == section.0);
        item.map_or_default(|item| Span { size: item.size, offset: item.offset })
    };
    let Header { string_ids, type_ids, proto_ids, field_ids, method_ids, .. } = *header;
    let (call_sites, handles) = (mapped(Section::CALL_SITE_IDS), mapped(Section::METHOD_HANDLES));
    let spans = [string_ids, type_ids, proto_ids, field_ids, method_ids, call_sites, handles];
    let counts = &Counts(spans.map(|span| span.size));
    let tables = Spans { bytes, spans };
    budget.spend(spans.iter().map(|span| (span.size as usize).min(bytes.len())).sum())?;

    let mut text_bytes = 0;
    let strings = tables.table(PoolKind::String, |cursor| {
        let mut data = Cursor::new(bytes, cursor.read()?);
        data.uleb()?;
        let length =
            memchr::memchr(0, &bytes[data.offset..]).ok_or_else(|| data.error("a string has no end"))?;
        text_bytes += length;
        if text_bytes > bytes.len() {
            return Err(data.error("strings overlap"));
        }
        Ok(Text(data.take(length)?.into()))
    })?;
    let types =
        tables.table(PoolKind::Type, |cursor| cursor.read().and_then(|index| cursor.id(index, counts)))?;
    let protos = tables.table(PoolKind::Proto, |cursor| {
        let item: ProtoIdItem = cursor.read()?;
        Ok(Proto {
            returns: cursor.id(item.return_type_idx, counts)?,
            parameters: Cursor::new(bytes, item.parameters_off).type_list(counts, budget)?,
            shorty: cursor.id(item.shorty_idx, counts)?,
        })
    })?;
    let fields = tables.table(PoolKind::Field, |cursor| {
        let (class, name, ty) = member(cursor, counts)?;
        Ok(FieldRef { class, name, ty })
    })?;
    let methods = tables.table(PoolKind::Method, |cursor| {
        let (class, name, proto) = member(cursor, counts)?;
        Ok(MethodRef { class, name, proto })
    })?;
    let values = ValueReader { bytes, counts, budget };
    let call_sites = tables.list(PoolKind::CallSite, |cursor| values.array_at(cursor.read()?))?;
    let method_handles = tables.list(PoolKind::MethodHandle, |cursor| {
        let item: MethodHandleItem = cursor.read()?;
        let (kind, index) = (HandleKind(item.kind), item.member_idx.into());
        let member = match kind {
            _ if kind > HandleKind::LAST => return Err(cursor.error("a method handle's kind is unknown")),
            _ if kind.is_field() => cursor.id::<FieldId>(index, counts)?.into(),
            _ => cursor.id::<MethodId>(index, counts)?.into(),
        };
        Ok(MethodHandle { kind, member })
    })?;
    Ok(Pools { strings, types, protos, fields, methods, call_sites, method_handles, stored: *counts })
}

fn member<D: crate::Id>(
    cursor: &mut Cursor<'_>,
    counts: &Counts,
) -> Result<(crate::TypeId, crate::StringId, D)> {
    let item: MemberIdItem = cursor.read()?;
    Ok((
        cursor.id(item.class_idx.into(), counts)?,
        cursor.id(item.name_idx, counts)?,
        cursor.id(item.descriptor_idx.into(), counts)?,
    ))
}
