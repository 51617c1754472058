//! One item of each section: how long it is, what it may hold, and where it points.

use super::{Layout, padding, require};
use crate::code::Pc;
use crate::format::Section;
use crate::read::{CodeItem, Cursor, DebugItem, ValueReader};
use crate::{Annotation, Mutf8, Result, Value, Visibility};

impl Layout<'_> {
    /// Checks the item at the cursor, and steps over it.
    pub(super) fn item(&mut self, section: Section, cursor: &mut Cursor<'_>) -> Result<()> {
        let (file, at) = (self.file, cursor.offset);
        let values = ValueReader { bytes: file.bytes, counts: &file.pools.stored, budget: self.budget };
        let skip = |cursor: &mut Cursor<'_>, size: usize| cursor.take(size).map(drop);
        match section {
            Section::HEADER => skip(cursor, file.header.header_size as usize),
            Section::MAP_LIST => skip(cursor, 4 + 12 * file.map.len()),
            Section::STRING_IDS => self.pointer(cursor, Section::STRING_DATA).map(drop),
            Section::CALL_SITE_IDS => self.pointer(cursor, Section::ENCODED_ARRAYS).map(drop),
            Section::TYPE_IDS => skip(cursor, 4),
            Section::PROTO_IDS => self.optional_pointer(cursor, 8, Section::TYPE_LISTS),
            Section::CLASS_DEFS => {
                self.optional_pointer(cursor, 12, Section::TYPE_LISTS)?;
                self.optional_pointer(cursor, 4, Section::ANNOTATION_DIRECTORIES)?;
                self.optional_pointer(cursor, 0, Section::CLASS_DATA)?;
                self.optional_pointer(cursor, 0, Section::ENCODED_ARRAYS)
            }
            Section::TYPE_LISTS => cursor.read().and_then(|count: u32| skip(cursor, 2 * count as usize)),
            Section::ANNOTATION_SET_REF_LISTS => (0..cursor.read::<u32>()?)
                .try_for_each(|_| self.optional_pointer(cursor, 0, Section::ANNOTATION_SETS)),
            Section::ANNOTATION_SETS => {
                let count = cursor.read()?;
                ascending(cursor, count, |cursor| {
                    let annotation = self.pointer(cursor, Section::ANNOTATIONS)?;
                    Cursor::new(file.bytes, annotation.saturating_add(1)).uleb()
                })
            }
            Section::ANNOTATION_DIRECTORIES => self.directory(cursor),
            Section::CLASS_DATA => self.class_data(cursor),
            Section::CODE => self.code(cursor),
            Section::STRING_DATA => string(cursor),
            Section::DEBUG_INFO => {
                let mut item = DebugItem::read(file.bytes, at as u32, file.pools.stored)?;
                item.by_ref().try_for_each(|entry| entry.map(drop))?;
                skip(cursor, item.position() - at)
            }
            Section::ANNOTATIONS => {
                require(cursor.byte()? <= Visibility::SYSTEM.0, at, "an annotation's visibility is unknown")?;
                require(is_sorted(&values.annotation(cursor, 0)?), at, UNSORTED)
            }
            Section::ENCODED_ARRAYS => {
                require(values.array(cursor, 0)?.iter().all(holds_sorted), at, UNSORTED)
            }
            Section::HIDDENAPI => {
                cursor.clone().read().and_then(|size: u32| skip(cursor, size.max(4) as usize))
            }
            // Field ids, method ids and method handles.
            _ => skip(cursor, 8),
        }
    }

    fn pointer(&mut self, cursor: &mut Cursor<'_>, to: Section) -> Result<u32> {
        let (at, offset) = (cursor.offset as u32, cursor.read()?);
        self.pointers.push((at, offset, to));
        Ok(offset)
    }

    /// An offset that follows `after` other bytes, and may be 0.
    fn optional_pointer(&mut self, cursor: &mut Cursor<'_>, after: usize, to: Section) -> Result<()> {
        cursor.take(after)?;
        if self.pointer(cursor, to)? == 0 {
            self.pointers.pop();
        }
        Ok(())
    }

    fn directory(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        self.optional_pointer(cursor, 0, Section::ANNOTATION_SETS)?;
        let (pools, counts) = (&self.file.pools, [cursor.read()?, cursor.read()?, cursor.read()?]);
        let targets = [Section::ANNOTATION_SETS, Section::ANNOTATION_SETS, Section::ANNOTATION_SET_REF_LISTS];
        let mut owner = None;
        for (list, (count, target)) in counts.into_iter().zip(targets).enumerate() {
            ascending(cursor, count, |cursor| {
                let index = cursor.read()?;
                let class = match list {
                    0 => pools[cursor.id::<crate::FieldId>(index, &pools.stored)?].class,
                    _ => pools[cursor.id::<crate::MethodId>(index, &pools.stored)?].class,
                };
                let message = "a directory annotates members of several classes";
                require(*owner.get_or_insert(class) == class, cursor.offset, message)?;
                self.pointer(cursor, target).map(|_| index)
            })?;
        }
        Ok(())
    }

    fn class_data(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let mut count = || Ok(u64::from(cursor.uleb()?) + u64::from(cursor.uleb()?));
        let (fields, methods) = (count()?, count()?);
        for member in 0..fields + methods {
            let _index_and_flags = (cursor.uleb()?, cursor.uleb()?);
            if member >= fields
                && let (at, offset @ 1..) = (cursor.offset as u32, cursor.uleb()?)
            {
                self.pointers.push((at, offset, Section::CODE));
            }
        }
        Ok(())
    }

    /// `CheckIntraCodeItem`.
    fn code(&self, cursor: &mut Cursor<'_>) -> Result<()> {
        let at = cursor.offset;
        let code = CodeItem::read(cursor.bytes, at as u32)?;
        let (header, tries) = (code.header, code.tries(&self.file.pools)?);
        require(header.ins_size <= header.registers_size, at, "ins_size is over registers_size")?;
        require(header.outs_size <= header.registers_size.max(5), at, "outs_size is over registers_size")?;
        cursor.offset = code.offset_of(Pc(header.insns_size));
        if header.tries_size != 0 {
            padding(cursor, cursor.offset.next_multiple_of(4))?;
        }
        let mut targets = tries.handlers.iter().flat_map(|(_, list)| list.targets());
        require(targets.all(|pc| pc.0 < header.insns_size), at, "a handler lies past the code's end")?;
        let mut free_from = 0;
        for item in &tries.items {
            let end = item.start_addr.saturating_add(item.insn_count.into());
            let fits = free_from <= item.start_addr && end <= header.insns_size;
            require(fits, at, "a try overlaps another, or passes the code's end")?;
            require(tries.handlers_of(item).is_some(), at, "a try points to no list of handlers")?;
            free_from = end;
        }
        cursor.offset = tries.end;
        Ok(())
    }
}

const UNSORTED: &str = "an annotation's elements are not sorted by name";

fn is_sorted(annotation: &Annotation) -> bool {
    let elements = &annotation.elements;
    elements.is_sorted_by(|a, b| a.0 < b.0) && elements.iter().all(|(_, value)| holds_sorted(value))
}

fn holds_sorted(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().all(holds_sorted),
        Value::Annotation(annotation) => is_sorted(annotation),
        _ => true,
    }
}

/// Reads `count` entries, whose keys must ascend.
fn ascending(
    cursor: &mut Cursor<'_>,
    count: u32,
    mut key: impl FnMut(&mut Cursor<'_>) -> Result<u32>,
) -> Result<()> {
    let mut last = None;
    (0..count).try_for_each(|_| {
        let (at, key) = (cursor.offset, Some(key(cursor)?));
        require(std::mem::replace(&mut last, key) < key, at, "annotations are out of order")
    })
}

/// `CheckIntraStringDataItem`.
fn string(cursor: &mut Cursor<'_>) -> Result<()> {
    let (at, units) = (cursor.offset, cursor.uleb()?);
    let rest = &cursor.bytes[cursor.offset..];
    let text = Mutf8(&rest[..memchr::memchr(0, rest).unwrap_or(rest.len())]);
    cursor.take(text.0.len() + 1)?;
    require(text.0.is_ascii() || Mutf8::encode_units(text.units()) == text.0, at, "a string is not MUTF-8")?;
    require(text.unit_count() == units as usize, at, "a string does not have its stated length")
}
