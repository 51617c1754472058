//! Descriptors, names and prototypes (`CheckInter*IdItem`, and descriptors_names.cc).

use crate::read::DexFile;
use crate::{Error, Mutf8, Result, StringId, TypeId, Value, Version};

pub(super) fn check(file: &DexFile<'_>) -> Result<()> {
    let (pools, spaces) = (&file.pools, file.version >= Version::V040);
    let require = |holds: bool, text: StringId, what: &str| {
        if holds { Ok(()) } else { Err(Error::new(format_args!("{:?} is not {what}", pools.string(text)))) }
    };
    let letter = |ty: TypeId| pools.descriptor(ty).0[0];
    // Many members share a name.
    let mut is_checked = vec![false; pools.strings.entries.len()];
    let mut name = |id: StringId| {
        let text = pools.string(id).0;
        let inner = text.strip_prefix(b"<").and_then(|rest| rest.strip_suffix(b">")).unwrap_or(text);
        let was_checked = std::mem::replace(&mut is_checked[id.0 as usize], true);
        require(was_checked || is_simple_name(inner, spaces), id, "a valid name")
    };
    for &id in &pools.types.entries {
        require(is_descriptor(pools.string(id).0, spaces), id, "a valid type descriptor")?;
    }
    for proto in &pools.protos.entries {
        let letters = [&proto.returns].into_iter().chain(&proto.parameters).map(|&ty| letter(ty));
        let shorty = pools.string(proto.shorty).0;
        let matches =
            letters.map(|letter| if letter == b'[' { b'L' } else { letter }).eq(shorty.iter().copied());
        require(matches && !shorty[1..].contains(&b'V'), proto.shorty, "a valid shorty for its prototype")?;
    }
    for field in &pools.fields.entries {
        require(letter(field.class) == b'L', pools[field.class], "a class that can have fields")?;
        require(letter(field.ty) != b'V', pools[field.ty], "a type that a field can have")?;
        name(field.name)?;
    }
    for method in &pools.methods.entries {
        require(b"L[".contains(&letter(method.class)), pools[method.class], "a type that can have methods")?;
        name(method.name)?;
    }
    let is_sound = |site: &Vec<Value>| {
        matches!(site[..], [Value::MethodHandle(_), Value::String(_), Value::MethodType(_), ..])
    };
    if !pools.call_sites.iter().all(is_sound) {
        return Err(Error::new("a call site does not start with a method handle, a name and a method type"));
    }
    Ok(())
}

fn is_descriptor(text: &[u8], spaces: bool) -> bool {
    let dimensions = text.iter().take_while(|&&byte| byte == b'[').count();
    dimensions <= u8::MAX.into()
        && match &text[dimensions..] {
            b"V" => dimensions == 0,
            [letter] => b"ZBSCIFJD".contains(letter),
            [b'L', name @ .., b';'] => {
                name.split(|&byte| byte == b'/').all(|part| is_simple_name(part, spaces))
            }
            _ => false,
        }
}

/// The specification's `SimpleName`. Version 040 adds the `spaces`.
fn is_simple_name(text: &[u8], spaces: bool) -> bool {
    if text.iter().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'-' | b'_')) {
        return !text.is_empty();
    }
    char::decode_utf16(Mutf8(text).units()).all(|character| match character {
        Ok(' ' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}') => spaces,
        Ok('\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{fff0}'..='\u{ffff}') | Err(_) => false,
        Ok(character) => {
            character > '\u{a0}' || character.is_ascii_alphanumeric() || "$-_".contains(character)
        }
    })
}
