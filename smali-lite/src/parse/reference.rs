//! Names, types, fields, methods, handles and call sites.

use std::borrow::Cow;

use dexlathe_dex::{
    CallSiteId, FieldRef, HandleKind, MethodHandle, MethodHandleId, MethodRef, Mutf8, PoolKind, ProtoId,
    Reference, StringId, TypeId, Value, Version,
};
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::limits;
use crate::syntax::{BOOTSTRAP_KIND, HANDLE_KINDS, is_name_byte, is_space};

/// Bounds the search for the end of a member's text, on a line that has no spaces.
const LONGEST_REMEMBERED: usize = 1024;

const TYPE_HINT: &str = "types are written `I`, `[B` or `Ljava/lang/String;`";

impl<'t> Parser<'t, '_> {
    /// Reads a name from here on, as modified UTF-8. It may be in backquotes, or be like `<init>`.
    pub(super) fn name_text(&mut self) -> Parsed<Cow<'t, [u8]>> {
        let start = self.text.at;
        let name = match self.text.rest().first() {
            Some(b'`') => self.text.quoted(b'`')?,
            Some(b'<') => {
                self.text.at += 1;
                self.text.take_while(is_name_byte);
                self.text.expect(">")?;
                Mutf8::encode(self.text.since(start))
            }
            Some(&byte) if is_name_byte(byte) => Mutf8::encode(self.text.take_while(is_name_byte)),
            _ => return Err(self.text.expected("a name")),
        };
        if name.iter().any(|&byte| byte == b' ' || !byte.is_ascii())
            && Mutf8(&name).to_str().contains(is_space)
        {
            if !self.text.since(start).starts_with('`') {
                let fault = self.text.fault(start, "this has a no-break or other unusual space in it");
                return Err(
                    fault.hint("use a plain space; or, if it is part of the name, put that in backquotes")
                );
            }
            self.require(Version::V040);
        }
        Ok(name)
    }

    pub(super) fn name(&mut self) -> Parsed<StringId> {
        self.text.peek();
        let name = self.name_text()?;
        Ok(self.pools().copy_string(Mutf8(&name)))
    }

    pub(super) fn string(&mut self) -> Parsed<StringId> {
        let text = self.text.quoted(b'"')?;
        Ok(self.pools().copy_string(Mutf8(&text)))
    }

    /// Whether a type is next, and not a name that starts as one does.
    pub(super) fn is_at_type(&mut self) -> bool {
        self.text.peek();
        match self.text.rest() {
            [b'[', ..] => true,
            [b'L', rest @ ..] => {
                matches!(rest.iter().find(|&&byte| !is_name_byte(byte)), Some(b'/' | b';' | b'`'))
            }
            [first, rest @ ..] if is_primitive(*first) => {
                rest.starts_with(b"->")
                    || !rest.first().is_some_and(|&next| is_name_byte(next) || b":(".contains(&next))
            }
            _ => false,
        }
    }

    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        let start = self.text.start();
        if self.text.take_while(|byte| byte == b'[').len() > limits::ARRAY_DIMENSIONS {
            let limit = limits::ARRAY_DIMENSIONS;
            return Err(self.text.fault(start, format_args!("an array can have {limit} dimensions at most")));
        }
        let descriptor = match self.text.rest().first() {
            Some(b'L') => self.class_descriptor(start)?,
            Some(&letter) if is_primitive(letter) => {
                self.text.at += 1;
                self.text.since(start).as_bytes().into()
            }
            _ => return Err(self.text.expected("a type").hint(TYPE_HINT)),
        };
        let descriptor = self.pools().copy_string(Mutf8(&descriptor));
        Ok(self.pools().add_type_named(descriptor))
    }

    /// Reads from an `L` to its `;`. The descriptor has its brackets from `start` on.
    fn class_descriptor(&mut self, start: usize) -> Parsed<Cow<'t, [u8]>> {
        let letter = self.text.at;
        let path = &self.text.take_while(|byte| byte.is_ascii() & is_name_byte(byte) | (byte == b'/'))[1..];
        let has_empty_part = path.as_bytes().split(|&byte| byte == b'/').any(<[u8]>::is_empty);
        if self.text.rest().starts_with(b";") && !has_empty_part {
            self.text.at += 1;
            return Ok(self.text.since(start).as_bytes().into());
        }
        self.text.at = letter + 1;
        let mut descriptor = self.text.since(start).as_bytes().to_vec();
        loop {
            descriptor.extend_from_slice(&self.name_text()?);
            let Some(&next @ (b'/' | b';')) = self.text.rest().first() else {
                return Err(self.text.fault(start, "this type does not end in `;`").hint(TYPE_HINT));
            };
            descriptor.push(next);
            self.text.at += 1;
            if next == b';' {
                return Ok(descriptor.into());
            }
        }
    }

    /// Reads a type that is neither primitive nor an array.
    pub(super) fn class_type(&mut self) -> Parsed<TypeId> {
        if self.text.peek() != Some(b'L') {
            return Err(self.text.expected("a class").hint("classes are written `Ljava/lang/String;`"));
        }
        self.ty()
    }

    pub(super) fn proto(&mut self) -> Parsed<ProtoId> {
        self.text.expect("(")?;
        let mut parameters = SmallVec::<_, 8>::new();
        while !self.text.eat(")") {
            if self.text.peek() == Some(b',') {
                return Err(self.text.expected("a type").hint("parameters are not separated: `(IJ)V`"));
            }
            parameters.push(self.ty()?);
        }
        let returns = self.ty()?;
        Ok(self.pools().add_proto(&parameters, returns))
    }

    /// Reads what follows the name of a field or a method.
    pub(super) fn member_named(&mut self, class: TypeId, name: StringId) -> Parsed<Reference> {
        if self.text.eat(":") {
            let ty = self.ty()?;
            return Ok(self.pools().add_field_ref(FieldRef { class, name, ty }).into());
        }
        if self.text.peek() != Some(b'(') {
            let hint = "a field is written `LClass;->name:I`, and a method `LClass;->name(I)V`";
            return Err(self.text.expected("`:` or `(`").hint(hint));
        }
        let proto = self.proto()?;
        Ok(self.pools().add_method_ref(MethodRef { class, name, proto }).into())
    }

    /// Reads a field or a method, whichever `kind` says. Without a class, it is one of the current class.
    pub(super) fn member(&mut self, kind: PoolKind) -> Parsed<Reference> {
        let (start, rest) = (self.text.start(), self.text.rest());
        let rest = &rest[..rest.len().min(LONGEST_REMEMBERED)];
        let token = &rest[..memchr::memchr3(b'\n', b'\r', b' ', rest).unwrap_or(rest.len())];
        let member = if let Some(&known) = self.unit.members.get(token) {
            self.text.at += token.len();
            known
        } else if self.is_at_type() {
            let class = self.ty()?;
            self.text.expect("->")?;
            let member = self.name().and_then(|name| self.member_named(class, name))?;
            if self.text.at == start + token.len() && !token.contains(&b'`') {
                self.unit.members.insert(token.into(), member);
            }
            member
        } else {
            self.name().and_then(|name| self.member_named(self.class, name))?
        };
        if member.kind() != kind {
            let message = format_args!("expected a {}, found a {}", kind.name(), member.kind().name());
            return Err(self.text.fault(start, message));
        }
        Ok(member)
    }

    /// Reads the `invoke-static@` of a handle, if that is next.
    pub(super) fn handle_kind(&mut self) -> Option<HandleKind> {
        let start = self.text.start();
        let word = self.text.word();
        let kind = HANDLE_KINDS.iter().position(|&kind| kind == word).filter(|_| self.text.eat("@"));
        if kind.is_none() {
            self.text.at = start;
        }
        kind.map(|kind| HandleKind(kind as u16))
    }

    pub(super) fn handle_of_kind(&mut self, kind: HandleKind) -> Parsed<MethodHandleId> {
        self.require(Version::V038);
        let member = self.member(if kind.is_field() { PoolKind::Field } else { PoolKind::Method })?;
        Ok(self.pools().add_method_handle(MethodHandle { kind, member }))
    }

    /// Reads `name("method", (I)V, arguments)@bootstrap`.
    fn call_site(&mut self) -> Parsed<CallSiteId> {
        self.text.peek();
        let name = self.name_text()?.into_owned();
        self.text.expect("(")?;
        let mut values = vec![Value::Null, Value::String(self.string()?)];
        self.text.expect(",")?;
        values.push(Value::MethodType(self.proto()?));
        while self.text.eat(",") {
            values.push(self.value()?);
        }
        self.text.expect(")")?;
        self.text.expect("@")?;
        let kind = self.handle_kind().unwrap_or(BOOTSTRAP_KIND);
        values[0] = Value::MethodHandle(self.handle_of_kind(kind)?);
        self.unit.call_site_names.push(name);
        Ok(self.pools().add_call_site(values))
    }

    pub(super) fn reference(&mut self, kind: PoolKind) -> Parsed<Reference> {
        Ok(match kind {
            PoolKind::String => self.string()?.into(),
            PoolKind::Type => self.ty()?.into(),
            PoolKind::Proto => self.proto()?.into(),
            PoolKind::Field | PoolKind::Method => self.member(kind)?,
            PoolKind::CallSite => self.call_site()?.into(),
            PoolKind::MethodHandle => {
                let hint = "a handle is written `invoke-static@LClass;->name(I)V`";
                let kind =
                    self.handle_kind().ok_or_else(|| self.text.expected("a method handle").hint(hint))?;
                self.handle_of_kind(kind)?.into()
            }
        })
    }
}

fn is_primitive(letter: u8) -> bool {
    matches!(letter, b'V' | b'Z' | b'B' | b'S' | b'C' | b'I' | b'J' | b'F' | b'D')
}
