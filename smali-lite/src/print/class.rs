//! A class, its fields and the heads of its methods.

use std::borrow::Cow;

use dexlathe_dex::code::Body;
use dexlathe_dex::read::CodeItem;
use dexlathe_dex::{
    Access, Class, Code, Error, Field, FieldId, Kind, Method, Opcode, Reference, StringId, Value,
};
use foldhash::HashSet;

use super::debug::Entries;
use super::{Listing, Writer};
use crate::syntax::{EXCERPT, Holder, UNDECODABLE, flag_names};

impl Writer<'_> {
    pub(crate) fn class(&mut self, class: &Class<'_>) {
        self.class_header(class);
        self.out.put(if class.interfaces.is_empty() { "" } else { "\n# interfaces\n" });
        for &interface in &class.interfaces {
            self.out.put(".implements ");
            self.named_reference(interface.into());
            self.out.end();
        }
        self.out.put(if class.annotations.is_empty() { "" } else { "\n\n# annotations\n" });
        self.annotations(&class.annotations);

        let assigned = self.assigned_by_initialiser(class);
        for (heading, is_static) in [("static fields", true), ("instance fields", false)] {
            let fields =
                class.fields.iter().filter(|field| field.access.contains(Access::STATIC) == is_static);
            self.section(heading, fields, |writer, field| writer.field(field, assigned.contains(&field.id)));
        }
        let pools = self.pools;
        for (heading, is_direct) in [("direct methods", true), ("virtual methods", false)] {
            let methods = class.methods.iter().filter(|method| method.is_direct(pools) == is_direct);
            self.section(heading, methods, Self::method);
        }
    }

    /// Writes which class it is, and some of its methods.
    pub(crate) fn excerpt<'m>(&mut self, class: &Class<'_>, methods: impl Iterator<Item = &'m Method<'m>>) {
        self.class_header(class);
        self.out.put(EXCERPT).end();
        self.section("selected methods", methods, Self::method);
    }

    fn class_header(&mut self, class: &Class<'_>) {
        self.declare(".class ", class.access, Holder::Class);
        self.named_reference(class.ty.into());
        if let Some(superclass) = class.superclass {
            self.out.put("\n.super ");
            self.named_reference(superclass.into());
        }
        if let Some(name) = class.source_file {
            self.out.put("\n.source ");
            self.string(name);
        }
        self.out.end();
    }

    fn section<T>(&mut self, heading: &str, members: impl Iterator<Item = T>, write: impl Fn(&mut Self, T)) {
        for (position, member) in members.enumerate() {
            if position == 0 {
                self.out.put("\n\n# ").put(heading);
            }
            self.out.end();
            write(self, member);
        }
    }

    fn declare(&mut self, directive: &str, access: Access, holder: Holder) {
        self.out.put(directive);
        flag_names(access, holder).for_each(|name| _ = self.out.put(name).put(" "));
    }

    /// The fields that `<clinit>` assigns, if any field has a value that this could replace.
    fn assigned_by_initialiser(&self, class: &Class<'_>) -> HashSet<FieldId> {
        let is_initialiser =
            |method: &&Method<'_>| self.pools.string(self.pools[method.id].name) == "<clinit>";
        let matters =
            class.fields.iter().any(|field| field.initial.is_some() && field.access.contains(Access::FINAL));
        let code = matters.then(|| class.methods.iter().find(is_initialiser)?.code.as_ref()).flatten();
        let Some(Ok(body)) = code.map(|code| self.decode(code)) else { return HashSet::default() };
        let puts =
            body.instructions.iter().filter(|put| (Opcode::Sput..=Opcode::SputShort).contains(&put.opcode));
        puts.filter_map(|put| if let Reference::Field(id) = put.reference()? { Some(id) } else { None })
            .collect()
    }

    fn field(&mut self, field: &Field, is_assigned: bool) {
        let mut initial = field.initial.as_ref();
        if is_assigned && field.access.contains(Access::FINAL) {
            initial.take_if(|value| is_default(value));
            if initial.is_some() {
                self.out
                    .put("# The value of this static final field might be set in the static constructor\n");
            }
        }
        self.declare(".field ", field.access, Holder::Field);
        self.field_signature(field.id);
        if let Some(value) = initial {
            self.out.put(" = ");
            self.value(value);
        }
        self.real_name(field.id.into());
        self.out.end();
        self.inner_annotations(&field.annotations, ".end field");
    }

    fn decode<'c>(&self, code: &'c Code<'_>) -> Result<Cow<'c, Body>, Error> {
        match code {
            Code::Stored(item) => item.decode_without_debug(self.pools).map(Cow::Owned),
            Code::Edited(body) => Ok(Cow::Borrowed(body)),
        }
    }

    pub(super) fn method(&mut self, method: &Method<'_>) {
        self.declare(".method ", method.access, Holder::Method);
        self.method_signature(method.id);
        let entries = Entries::of(method, self.pools);
        self.real_method_name(method);
        self.out.end();
        self.out.depth += 1;
        let body = method.code.as_ref().map(|code| self.decode(code));
        if let Some(Ok(body)) = &body {
            self.frame(body.registers, body.ins);
        }
        self.parameters(method, entries.parameter_names(method));
        self.annotations(&method.annotations);
        match (body, &method.code) {
            (Some(Ok(body)), _) => self.code(&Listing::new(&body, self.printer.style), entries, Some(method)),
            (Some(Err(error)), Some(Code::Stored(item))) => self.undecodable(method, item, &error),
            _ => {}
        }
        self.out.depth -= 1;
        self.out.put(".end method\n");
    }

    pub(super) fn frame(&mut self, registers: u16, ins: u16) {
        let (directive, left_out) =
            if self.printer.style.locals { (".locals ", ins) } else { (".registers ", 0) };
        self.out.line(directive).decimal(registers.saturating_sub(left_out).into()).end();
    }

    fn parameters(&mut self, method: &Method<'_>, names: &[Option<StringId>]) {
        let pools = self.pools;
        let mut register = u32::from(!method.access.contains(Access::STATIC));
        for (position, &ty) in pools[pools[method.id].proto].parameters.iter().enumerate() {
            let name = names.get(position).copied().flatten();
            let annotations = method.parameter_annotations.get(position).map_or(&[][..], Vec::as_slice);
            if name.is_some() || !annotations.is_empty() {
                self.out.line(".param p").decimal(register);
                if let Some(name) = name {
                    self.out.put(", ");
                    self.string(name);
                }
                self.out.put("    # ");
                self.ty(ty);
                self.out.end();
                self.inner_annotations(annotations, ".end param");
            }
            register += u32::from(pools.kind(ty).map_or(1, Kind::width));
        }
    }

    #[cold]
    fn undecodable(&mut self, method: &Method<'_>, item: &CodeItem<'_>, error: &Error) {
        self.out.line(UNDECODABLE).comment(error.message());
        self.out.end();
        for raw in item.instructions() {
            self.out.line("# ").hex(raw.pc.0).put(":");
            (0..raw.units.len()).for_each(|index| _ = self.out.put(format!(" {:04x}", raw.unit(index))));
            self.out
                .put(raw.opcode.map_or_else(String::new, |opcode| format!("  {}", opcode.mnemonic())))
                .end();
        }
        self.undecodable.push(format!("{}: {error}", self.pools.show_method(method.id)));
    }
}

/// Unlike baksmali, this does not take -0.0 for a default, whose text would be left out.
fn is_default(value: &Value) -> bool {
    use Value::*;
    match *value {
        Float(value) => value.to_bits() == 0,
        Double(value) => value.to_bits() == 0,
        _ => matches!(value, Null | Boolean(false) | Byte(0) | Short(0) | Char(0) | Int(0) | Long(0)),
    }
}
