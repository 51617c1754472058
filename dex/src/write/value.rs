//! `encoded_value`, `encoded_array` and `encoded_annotation`.

use smallvec::SmallVec;

use super::Numbering;
use super::buffer::Put;
use crate::format::value_type::*;
use crate::{Annotation, Value};

pub(super) fn put_array(out: &mut Vec<u8>, values: &[Value], numbering: &Numbering) {
    out.put_uleb(values.len() as u32);
    values.iter().for_each(|value| put_value(out, value, numbering));
}

pub(super) fn put_annotation(out: &mut Vec<u8>, annotation: &Annotation, numbering: &Numbering) {
    let mut elements: SmallVec<_, 8> =
        annotation.elements.iter().map(|(name, value)| (numbering.of(*name), value)).collect();
    elements.sort_by_key(|&(name, _)| name);
    out.put_uleb(numbering.of(annotation.ty));
    out.put_uleb(elements.len() as u32);
    for (name, value) in elements {
        out.put_uleb(name);
        put_value(out, value, numbering);
    }
}

pub(super) fn put_value(out: &mut Vec<u8>, value: &Value, numbering: &Numbering) {
    match *value {
        Value::Byte(value) => put_signed(out, BYTE, value.into()),
        Value::Short(value) => put_signed(out, SHORT, value.into()),
        Value::Int(value) => put_signed(out, INT, value.into()),
        Value::Long(value) => put_signed(out, LONG, value),
        Value::Char(value) => put_unsigned(out, CHAR, value.into()),
        Value::Float(value) => put_floating(out, FLOAT, u64::from(value.to_bits()) << 32),
        Value::Double(value) => put_floating(out, DOUBLE, value.to_bits()),
        Value::MethodType(id) => put_unsigned(out, METHOD_TYPE, numbering.of(id)),
        Value::MethodHandle(id) => put_unsigned(out, METHOD_HANDLE, numbering.of(id)),
        Value::String(id) => put_unsigned(out, STRING, numbering.of(id)),
        Value::Type(id) => put_unsigned(out, TYPE, numbering.of(id)),
        Value::Field(id) => put_unsigned(out, FIELD, numbering.of(id)),
        Value::Method(id) => put_unsigned(out, METHOD, numbering.of(id)),
        Value::Enum(id) => put_unsigned(out, ENUM, numbering.of(id)),
        Value::Array(ref values) => {
            out.push(ARRAY);
            put_array(out, values, numbering);
        }
        Value::Annotation(ref annotation) => {
            out.push(ANNOTATION);
            put_annotation(out, annotation, numbering);
        }
        Value::Null => out.push(NULL),
        Value::Boolean(value) => out.push(u8::from(value) << 5 | BOOLEAN),
    }
}

fn put_sized(out: &mut Vec<u8>, ty: u8, bytes: &[u8]) {
    out.push((bytes.len() as u8 - 1) << 5 | ty);
    out.extend_from_slice(bytes);
}

fn put_signed(out: &mut Vec<u8>, ty: u8, value: i64) {
    let bits = 65 - (value ^ value >> 63).leading_zeros() as usize;
    put_sized(out, ty, &value.to_le_bytes()[..bits.div_ceil(8)]);
}

fn put_unsigned(out: &mut Vec<u8>, ty: u8, value: u32) {
    put_sized(out, ty, &value.to_le_bytes()[..(value | 1).ilog2() as usize / 8 + 1]);
}

/// Floating-point values leave out their low zero bytes.
fn put_floating(out: &mut Vec<u8>, ty: u8, top_bits: u64) {
    put_sized(out, ty, &top_bits.to_le_bytes()[(top_bits.trailing_zeros() as usize / 8).min(7)..]);
}
