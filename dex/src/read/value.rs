//! `encoded_value`, `encoded_array` and `encoded_annotation`.

use super::{Budget, Cursor};
use crate::format::value_type::*;
use crate::{Annotation, Counts, Result, Value, limits};

pub(crate) struct ValueReader<'r> {
    pub bytes: &'r [u8],
    pub counts: &'r Counts,
    pub budget: &'r Budget,
}

impl ValueReader<'_> {
    /// Reads the `encoded_array_item` at `offset`.
    pub fn array_at(&self, offset: u32) -> Result<Vec<Value>> {
        self.array(&mut Cursor::new(self.bytes, offset), 0)
    }

    /// Reads the count of a list whose items take at least `size` bytes, and pays for them.
    fn count(&self, cursor: &mut Cursor<'_>, size: usize) -> Result<u32> {
        let count = cursor.uleb()?;
        self.budget.spend(cursor.fitting(count, size)?)?;
        Ok(count)
    }

    pub fn array(&self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Vec<Value>> {
        let count = self.count(cursor, 1)?;
        cursor.list(count, 1, |cursor| self.value(cursor, depth))
    }

    pub fn annotation(&self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Annotation> {
        let ty = cursor.uleb_id(self.counts)?;
        let count = self.count(cursor, 2)?;
        let elements =
            cursor.list(count, 2, |cursor| Ok((cursor.uleb_id(self.counts)?, self.value(cursor, depth)?)))?;
        Ok(Annotation { ty, elements })
    }

    fn value(&self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Value> {
        let lead = cursor.byte()?;
        let (ty, argument) = (lead & 0x1f, usize::from(lead >> 5));
        let widest = match ty {
            ARRAY | ANNOTATION if depth >= limits::VALUE_NESTING => {
                let limit = limits::VALUE_NESTING;
                return Err(cursor
                    .error(format_args!("values nest over {limit} deep, which is the limit"))
                    .past_limit());
            }
            ARRAY => return self.array(cursor, depth + 1).map(Value::Array),
            ANNOTATION => return Ok(Value::Annotation(Box::new(self.annotation(cursor, depth + 1)?))),
            NULL => return Ok(Value::Null),
            BOOLEAN => return Ok(Value::Boolean(argument != 0)),
            BYTE => 1,
            SHORT | CHAR => 2,
            LONG | DOUBLE => 8,
            _ => 4,
        };
        let size = argument + 1;
        if size > widest {
            return Err(cursor.error(format_args!("a value of type {ty:#x} cannot have {size} bytes")));
        }
        // With the bytes at the top, a shift extends the sign or zeros, and floats need none.
        let mut top = [0; 8];
        top[8 - size..].copy_from_slice(cursor.take(size)?);
        let (top, unused) = (u64::from_le_bytes(top), 64 - 8 * size);
        let (signed, index) = (top as i64 >> unused, (top >> unused) as u32);
        Ok(match ty {
            BYTE => Value::Byte(signed as i8),
            SHORT => Value::Short(signed as i16),
            CHAR => Value::Char(index as u16),
            INT => Value::Int(signed as i32),
            LONG => Value::Long(signed),
            FLOAT => Value::Float(f32::from_bits((top >> 32) as u32)),
            DOUBLE => Value::Double(f64::from_bits(top)),
            METHOD_TYPE => Value::MethodType(cursor.id(index, self.counts)?),
            METHOD_HANDLE => Value::MethodHandle(cursor.id(index, self.counts)?),
            STRING => Value::String(cursor.id(index, self.counts)?),
            TYPE => Value::Type(cursor.id(index, self.counts)?),
            FIELD => Value::Field(cursor.id(index, self.counts)?),
            METHOD => Value::Method(cursor.id(index, self.counts)?),
            ENUM => Value::Enum(cursor.id(index, self.counts)?),
            _ => return Err(cursor.error(format_args!("value type {ty:#x} is unknown"))),
        })
    }
}
