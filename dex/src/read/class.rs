//! `class_def_item` and `class_data_item`.

use super::value::ValueReader;
use super::{Budget, CodeItem, Cursor, DexFile};
use crate::format::ClassDefItem;
use crate::{Access, Class, Code, Field, FieldId, Method, MethodId, Result, StringId, TypeId};

/// A class in a file. Its members are read on request.
#[derive(Debug, Clone, Copy)]
pub struct ClassDef<'f, 'a> {
    file: &'f DexFile<'a>,
    /// The item, as stored.
    pub item: ClassDefItem,
    /// The type that it defines.
    pub ty: TypeId,
    /// Its flags.
    pub access: Access,
    /// None only for `java.lang.Object`.
    pub superclass: Option<TypeId>,
    /// The file name that stack traces show.
    pub source_file: Option<StringId>,
}

/// A field in a class's data.
#[derive(Debug, Clone, Copy)]
pub struct EncodedField {
    /// Its class, name and type.
    pub id: FieldId,
    /// Its flags.
    pub access: Access,
}

/// A method in a class's data.
#[derive(Debug, Clone, Copy)]
pub struct EncodedMethod<'a> {
    /// Its class, name and prototype.
    pub id: MethodId,
    /// Its flags.
    pub access: Access,
    /// None if it is abstract or native.
    pub code: Option<CodeItem<'a>>,
}

/// The four lists of a class's data.
#[derive(Debug, Clone, Default)]
pub struct Members<'a> {
    /// Static fields.
    pub static_fields: Vec<EncodedField>,
    /// Instance fields.
    pub instance_fields: Vec<EncodedField>,
    /// Static and private methods, and constructors.
    pub direct_methods: Vec<EncodedMethod<'a>>,
    /// All other methods.
    pub virtual_methods: Vec<EncodedMethod<'a>>,
    /// The bytes that the `class_data_item` takes.
    pub size: usize,
}

impl<'f, 'a> ClassDef<'f, 'a> {
    pub(crate) const SIZE: usize = 32;

    pub(super) fn read(file: &'f DexFile<'a>, offset: usize) -> Result<Self> {
        let (cursor, counts) = (Cursor { bytes: file.bytes, offset }, &file.pools.stored);
        let item: ClassDefItem = cursor.clone().read()?;
        Ok(Self {
            file,
            item,
            ty: cursor.id(item.class_idx, counts)?,
            access: Access::from_bits_retain(item.access_flags),
            superclass: cursor.optional_id(item.superclass_idx, counts)?,
            // ART loads a class whose source file is junk.
            source_file: cursor.optional_id(item.source_file_idx, counts).unwrap_or(None),
        })
    }

    /// The interfaces that it implements directly.
    pub fn interfaces(&self) -> Result<Vec<TypeId>> {
        self.interfaces_within(&Budget::for_file(self.file.bytes))
    }

    fn interfaces_within(&self, budget: &Budget) -> Result<Vec<TypeId>> {
        Cursor::new(self.file.bytes, self.item.interfaces_off).type_list(&self.file.pools.stored, budget)
    }

    /// Its fields and methods, without values and annotations.
    pub fn members(&self) -> Result<Members<'a>> {
        if self.item.class_data_off == 0 {
            return Ok(Members::default());
        }
        let (bytes, counts) = (self.file.bytes, &self.file.pools.stored);
        let cursor = &mut Cursor::new(bytes, self.item.class_data_off);
        let sizes = [cursor.uleb()?, cursor.uleb()?, cursor.uleb()?, cursor.uleb()?];
        let field = |cursor: &mut Cursor<'_>, index, access| {
            Ok(EncodedField { id: cursor.id(index, counts)?, access })
        };
        let method = |cursor: &mut Cursor<'_>, index, access| {
            let (id, offset) = (cursor.id(index, counts)?, cursor.uleb()?);
            let code = (offset != 0).then(|| CodeItem::read(bytes, offset)).transpose()?;
            Ok(EncodedMethod { id, access, code })
        };
        Ok(Members {
            static_fields: member_list(cursor, sizes[0], field)?,
            instance_fields: member_list(cursor, sizes[1], field)?,
            direct_methods: member_list(cursor, sizes[2], method)?,
            virtual_methods: member_list(cursor, sizes[3], method)?,
            size: cursor.offset - self.item.class_data_off as usize,
        })
    }

    /// The whole class, with the file's ids. Members keep the file's order, and code stays as it is stored.
    pub fn load(&self) -> Result<Class<'a>> {
        self.load_within(&Budget::for_file(self.file.bytes))
    }

    pub(super) fn load_within(&self, budget: &Budget) -> Result<Class<'a>> {
        self.assemble(budget).map_err(|error| error.within(self.file.pools.descriptor(self.ty)))
    }

    fn assemble(&self, budget: &Budget) -> Result<Class<'a>> {
        let members = self.members()?;
        let methods = || members.direct_methods.iter().chain(&members.virtual_methods);
        let code_units: usize =
            methods().filter_map(|method| method.code).map(|code| code.units().len()).sum();
        budget.spend(members.size + code_units)?;

        let fields = members.static_fields.iter().chain(&members.instance_fields);
        let mut class = Class {
            interfaces: self.interfaces_within(budget)?,
            source_file: self.source_file,
            fields: fields.map(|field| Field::new(field.id, field.access)).collect(),
            methods: methods().map(|m| Method::new(m.id, m.access, m.code.map(Code::Stored))).collect(),
            ..Class::new(self.ty, self.access, self.superclass)
        };
        let values = ValueReader { bytes: self.file.bytes, counts: &self.file.pools.stored, budget };
        if self.item.static_values_off != 0 {
            let static_fields = &mut class.fields[..members.static_fields.len()];
            for (field, value) in static_fields.iter_mut().zip(values.array_at(self.item.static_values_off)?)
            {
                field.initial = Some(value);
            }
        }
        if self.item.annotations_off != 0 {
            values.annotate(&mut class, self.item.annotations_off)?;
        }
        Ok(class)
    }
}

/// Reads a list whose entries start with the difference from the previous index, then the flags.
fn member_list<T>(
    cursor: &mut Cursor<'_>,
    count: u32,
    finish: impl Fn(&mut Cursor<'_>, u32, Access) -> Result<T>,
) -> Result<Vec<T>> {
    let mut index = 0u32;
    cursor.list(count, 2, |cursor| {
        index = index.saturating_add(cursor.uleb()?);
        let access = Access::from_bits_retain(cursor.uleb()?);
        finish(cursor, index, access)
    })
}
