//! Adding members to the pools by their names in smali.

use super::Pools;
use crate::{Error, FieldId, MethodId, Result};

impl Pools<'_> {
    /// Adds a method that is written as smali writes it: `Ljava/lang/Math;->max(JJ)J`.
    pub fn parse_method(&mut self, text: &str) -> Result<MethodId> {
        let mut parse = || {
            let (class, rest) = text.split_once("->")?;
            let (name, rest) = rest.split_once('(')?;
            let (mut list, returns) = rest.split_once(')')?;
            let mut parameters = Vec::new();
            while !list.is_empty() {
                parameters.push(take_type(&mut list)?);
            }
            (is_type(class) && !name.is_empty() && (returns == "V" || is_type(returns)))
                .then(|| self.add_method(class, name, &parameters, returns))
        };
        parse()
            .ok_or_else(|| Error::new(format_args!("`{text}` is not a method like `La/Class;->name(IJ)V`")))
    }

    /// Adds a field that is written as smali writes it: `Ljava/lang/System;->out:Ljava/io/PrintStream;`.
    pub fn parse_field(&mut self, text: &str) -> Result<FieldId> {
        let mut parse = || {
            let (class, rest) = text.split_once("->")?;
            let (name, ty) = rest.split_once(':')?;
            (is_type(class) && !name.is_empty() && is_type(ty)).then(|| self.add_field(class, name, ty))
        };
        parse().ok_or_else(|| Error::new(format_args!("`{text}` is not a field like `La/Class;->name:I`")))
    }
}

fn take_type<'t>(text: &mut &'t str) -> Option<&'t str> {
    let element = text.trim_start_matches('[');
    let length = match element.bytes().next()? {
        b'L' => element.find([';', '.']).filter(|&end| end > 1 && element[end..].starts_with(';'))? + 1,
        letter => b"ZBSCIJFD".contains(&letter).then_some(1)?,
    };
    let (ty, rest) = text.split_at(text.len() - element.len() + length);
    *text = rest;
    Some(ty)
}

fn is_type(mut text: &str) -> bool {
    take_type(&mut text).is_some() && text.is_empty()
}
