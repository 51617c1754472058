//! Names, types, fields, methods, handles and call sites.

use dexlathe_dex::{
    CallSiteId, FieldId, FieldRef, MethodHandleId, MethodId, MethodRef, Mutf8, PoolKind, Pools, ProtoId,
    Reference, StringId, TypeId, Value,
};

use super::Writer;
use crate::syntax::{BOOTSTRAP_KIND, HANDLE_KINDS, is_name_byte, is_space};

/// Whether every type and member can be printed as it is stored.
pub(super) fn has_plain_names(pools: &Pools<'_>) -> bool {
    let ids = |kind| 0..pools.counts().of(kind) as u32;
    let fields = ids(PoolKind::Field).map(|id| pools[FieldId(id)].name);
    let methods = ids(PoolKind::Method).map(|id| pools[MethodId(id)].name);
    ids(PoolKind::Type).all(|id| is_plain_type(pools.descriptor(TypeId(id)).0))
        && fields.chain(methods).all(|name| is_plain_name(pools.string(name).0))
}

fn is_plain_byte(byte: u8) -> bool {
    byte.is_ascii() && is_name_byte(byte)
}

fn is_plain_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|&byte| is_plain_byte(byte))
        || name == b"<init>"
        || name == b"<clinit>"
}

fn is_plain_type(descriptor: &[u8]) -> bool {
    descriptor.iter().all(|&byte| is_plain_byte(byte) || matches!(byte, b'/' | b';' | b'['))
}

/// Whether a name has this character only inside backquotes, and then as an escape unless it is a space.
fn needs_quotes(character: char) -> bool {
    character.is_whitespace()
        || character.is_control()
        || character.is_ascii() && !is_name_byte(character as u8)
}

impl Writer<'_> {
    /// Writes a member's name.
    #[inline]
    pub(super) fn member_name(&mut self, id: StringId) {
        let name = self.pools.string(id);
        if self.printer.has_plain_names {
            self.out.put(name.0);
        } else {
            self.name(name);
        }
    }

    /// Writes any simple name. One that ART would refuse still cannot pass for syntax.
    pub(super) fn name(&mut self, name: Mutf8<'_>) {
        if is_plain_name(name.0) {
            self.out.put(name.0);
            return;
        }
        let characters = || char::decode_utf16(name.units());
        let quote = if name.0.is_empty() || characters().any(|next| next.ok().is_none_or(needs_quotes)) {
            "`"
        } else {
            ""
        };
        self.out.put(quote);
        for character in characters() {
            match character {
                Ok(plain)
                    if is_space(plain)
                        || !needs_quotes(plain)
                        || matches!(plain, '\u{1680}' | '\u{3000}') =>
                {
                    self.out.put(plain.encode_utf8(&mut [0; 4]))
                }
                Ok(odd) => self.out.unicode_escape(odd as u16),
                Err(lone) => self.out.unicode_escape(lone.unpaired_surrogate()),
            };
        }
        self.out.put(quote);
    }

    #[inline]
    pub(super) fn ty(&mut self, id: TypeId) {
        let descriptor = self.pools.descriptor(id).0;
        if self.printer.has_plain_names || is_plain_type(descriptor) {
            self.out.put(descriptor);
        } else {
            self.unusual_type(descriptor);
        }
    }

    #[cold]
    fn unusual_type(&mut self, descriptor: &[u8]) {
        let (brackets, element) =
            descriptor.split_at(descriptor.iter().take_while(|&&byte| byte == b'[').count());
        let [b'L', path @ .., b';'] = element else { return self.name(Mutf8(descriptor)) };
        self.out.put(brackets);
        for (position, part) in path.split(|&byte| byte == b'/').enumerate() {
            self.out.put(if position == 0 { "L" } else { "/" });
            self.name(Mutf8(part));
        }
        self.out.put(";");
    }

    pub(super) fn string(&mut self, id: StringId) {
        self.out.quoted(self.pools.string(id));
    }

    pub(super) fn proto(&mut self, id: ProtoId) {
        let proto = &self.pools[id];
        self.out.put("(");
        proto.parameters.iter().for_each(|&ty| self.ty(ty));
        self.out.put(")");
        self.ty(proto.returns);
    }

    /// Writes `name:Type`.
    pub(super) fn field_signature(&mut self, id: FieldId) {
        let FieldRef { name, ty, .. } = self.pools[id];
        self.member_name(name);
        self.out.put(":");
        self.ty(ty);
    }

    /// Writes `name(Parameters)Result`.
    pub(super) fn method_signature(&mut self, id: MethodId) {
        let MethodRef { name, proto, .. } = self.pools[id];
        self.member_name(name);
        self.proto(proto);
    }

    fn handle(&mut self, id: MethodHandleId) {
        let handle = self.pools[id];
        self.out.put(HANDLE_KINDS[usize::from(handle.kind.0)]).put("@");
        self.reference(handle.member);
    }

    fn call_site(&mut self, id: CallSiteId) {
        let values = &self.pools[id];
        self.out.put("call_site_").decimal(id.0).put("(");
        for (position, value) in values.iter().skip(1).enumerate() {
            self.out.put(if position == 0 { "" } else { ", " });
            self.value(value);
        }
        self.out.put(")@");
        match values.first() {
            Some(&Value::MethodHandle(id)) if self.pools[id].kind == BOOTSTRAP_KIND => {
                self.reference(self.pools[id].member)
            }
            other => self.value(other.unwrap_or(&Value::Null)),
        }
    }

    pub(super) fn reference(&mut self, reference: Reference) {
        match reference {
            Reference::String(id) => self.string(id),
            Reference::Type(id) => self.ty(id),
            Reference::Proto(id) => self.proto(id),
            Reference::Field(id) => {
                self.ty(self.pools[id].class);
                self.out.put("->");
                self.field_signature(id);
            }
            Reference::Method(id) => {
                self.ty(self.pools[id].class);
                self.out.put("->");
                self.method_signature(id);
            }
            Reference::CallSite(id) => self.call_site(id),
            Reference::MethodHandle(id) => self.handle(id),
        }
    }
}
