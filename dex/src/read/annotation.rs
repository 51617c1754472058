//! `annotations_directory_item` and the sets that it points to.

use super::Cursor;
use super::value::ValueReader;
use crate::{AnnotationItem, Class, FieldId, Id, MethodId, Result, Visibility};

impl ValueReader<'_> {
    /// Hangs the annotations of the directory at `offset` on a class whose members are in the file's order.
    pub fn annotate(&self, class: &mut Class<'_>, offset: u32) -> Result<()> {
        let mut cursor = Cursor::new(self.bytes, offset);
        class.annotations = self.set_at(cursor.read()?)?;
        let (fields, methods, parameters) = (cursor.read()?, cursor.read()?, cursor.read()?);

        let by_field = positions(fields > 0, class.fields.iter().map(|field| field.id));
        self.entries::<FieldId>(&mut cursor, fields, &by_field, |position, offset| {
            self.set_at(offset).map(|set| class.fields[position].annotations = set)
        })?;
        let by_method =
            positions(methods > 0 || parameters > 0, class.methods.iter().map(|method| method.id));
        self.entries::<MethodId>(&mut cursor, methods, &by_method, |position, offset| {
            self.set_at(offset).map(|set| class.methods[position].annotations = set)
        })?;
        self.entries(&mut cursor, parameters, &by_method, |position, offset| {
            let sets = self.offset_list(offset, |offset| self.set_at(offset));
            sets.map(|sets| class.methods[position].parameter_annotations = sets)
        })
    }

    /// Reads pairs of member and offset. One for a member that the class lacks can never be seen.
    fn entries<I: Id + Ord>(
        &self,
        cursor: &mut Cursor<'_>,
        count: u32,
        members: &[(I, usize)],
        mut attach: impl FnMut(usize, u32) -> Result<()>,
    ) -> Result<()> {
        self.budget.spend(cursor.fitting(count, 8)?)?;
        for _ in 0..count {
            let (id, offset) = (I::new(cursor.read()?), cursor.read()?);
            if let Ok(found) = members.binary_search_by_key(&id, |&(id, _)| id) {
                attach(members[found].1, offset)?;
            }
        }
        Ok(())
    }

    fn offset_list<T>(&self, offset: u32, read: impl Fn(u32) -> Result<T>) -> Result<Vec<T>> {
        if offset == 0 {
            return Ok(Vec::new());
        }
        let mut cursor = Cursor::new(self.bytes, offset);
        let count = cursor.read()?;
        self.budget.spend(cursor.fitting(count, 4)?)?;
        cursor.list(count, 4, |cursor| read(cursor.read()?))
    }

    fn set_at(&self, offset: u32) -> Result<Vec<AnnotationItem>> {
        self.offset_list(offset, |offset| {
            let mut cursor = Cursor::new(self.bytes, offset);
            let visibility = Visibility(cursor.byte()?);
            Ok(AnnotationItem { visibility, annotation: self.annotation(&mut cursor, 0)? })
        })
    }
}

/// Members' ids with their positions, sorted by id.
fn positions<I: Ord>(wanted: bool, ids: impl Iterator<Item = I>) -> Vec<(I, usize)> {
    let mut positions: Vec<_> = if wanted { ids.zip(0..).collect() } else { Vec::new() };
    positions.sort();
    positions
}
