//! Copying classes from one file's pools to another's.

use super::{
    Annotation, AnnotationItem, Class, Field, FieldRef, Method, MethodHandle, MethodRef, Pools, Value,
};
use crate::code::{Body, DebugEvent, Operand};
use crate::{Id, PoolKind, Reference, Result};

/// Copies classes between pools. Each entry is looked up once, however many classes use it.
pub struct Importer<'p, 'from, 'to> {
    from: &'p Pools<'from>,
    to: &'p mut Pools<'to>,
    /// For each pool, the new index of each old one that has been met.
    known: [Vec<Option<u32>>; 7],
}

impl<'p, 'from, 'to> Importer<'p, 'from, 'to> {
    /// Prepares to copy what `from` names into `to`.
    pub fn new(from: &'p Pools<'from>, to: &'p mut Pools<'to>) -> Self {
        let counts = from.counts();
        Self { from, to, known: PoolKind::ALL.map(|kind| vec![None; counts.of(kind)]) }
    }

    /// The id in the target of what `id` names in the source.
    pub fn id<I: Id + Into<Reference>>(&mut self, id: I) -> I {
        I::new(self.reference(id.into()).index() as u32)
    }

    /// Has `old` become `new`, an entry that the target has already.
    pub fn assume<I: Id>(&mut self, old: I, new: I) {
        self.known[I::KIND as usize][old.index()] = Some(new.index() as u32);
    }

    fn reference(&mut self, reference: Reference) -> Reference {
        let (kind, index) = (reference.kind(), reference.index());
        if let Some(known) = self.known[kind as usize][index] {
            return Reference::new(kind, known);
        }
        let added = self.add(reference);
        self.known[kind as usize][index] = Some(added.index() as u32);
        added
    }

    fn add(&mut self, reference: Reference) -> Reference {
        let from = self.from;
        match reference {
            Reference::String(id) => self.to.copy_string(from.string(id)).into(),
            Reference::Type(id) => {
                let descriptor = self.id(from[id]);
                self.to.add_type_named(descriptor).into()
            }
            Reference::Proto(id) => {
                let mut proto = from[id].clone();
                proto.parameters.iter_mut().chain([&mut proto.returns]).for_each(|ty| self.update(ty));
                self.to.add_proto(&proto.parameters, proto.returns).into()
            }
            Reference::Field(id) => {
                let FieldRef { class, name, ty } = from[id];
                let field = FieldRef { class: self.id(class), name: self.id(name), ty: self.id(ty) };
                self.to.add_field_ref(field).into()
            }
            Reference::Method(id) => {
                let MethodRef { class, name, proto } = from[id];
                let method = MethodRef { class: self.id(class), name: self.id(name), proto: self.id(proto) };
                self.to.add_method_ref(method).into()
            }
            Reference::CallSite(id) => {
                let mut values = from[id].clone();
                values.iter_mut().for_each(|value| self.value(value));
                self.to.add_call_site(values).into()
            }
            Reference::MethodHandle(id) => {
                let handle = MethodHandle { kind: from[id].kind, member: self.reference(from[id].member) };
                self.to.add_method_handle(handle).into()
            }
        }
    }

    fn update<I: Id + Into<Reference>>(&mut self, id: &mut I) {
        *id = self.id(*id);
    }

    /// Moves a class of the source to the target's ids. Stored code is decoded, which can fail.
    pub fn class(&mut self, class: Class<'_>) -> Result<Class<'to>> {
        let methods = class.methods.into_iter().map(|method| self.method(method)).collect::<Result<_>>()?;
        let Class { ty, access, superclass, interfaces, source_file, annotations, fields, .. } = class;
        let mut class =
            Class { ty, access, superclass, interfaces, source_file, annotations, fields, methods };
        let types = class.interfaces.iter_mut().chain(&mut class.superclass).chain([&mut class.ty]);
        types.for_each(|ty| self.update(ty));
        class.source_file.iter_mut().for_each(|name| self.update(name));
        self.annotations(&mut class.annotations);
        for Field { id, initial, annotations, .. } in &mut class.fields {
            self.update(id);
            initial.iter_mut().for_each(|value| self.value(value));
            self.annotations(annotations);
        }
        Ok(class)
    }

    fn method(&mut self, method: Method<'_>) -> Result<Method<'to>> {
        let Method { id, access, code, mut annotations, mut parameter_annotations } = method;
        let mut body = match code {
            None => None,
            Some(super::Code::Edited(body)) => Some(body),
            Some(super::Code::Stored(item)) => Some(Box::new(
                item.decode(self.from).map_err(|error| error.within(self.from.show_method(id)))?,
            )),
        };
        body.iter_mut().for_each(|body| self.body(body));
        parameter_annotations.iter_mut().chain([&mut annotations]).for_each(|set| self.annotations(set));
        let code = body.map(super::Code::Edited);
        Ok(Method { id: self.id(id), access, code, annotations, parameter_annotations })
    }

    fn body(&mut self, body: &mut Body) {
        for instruction in &mut body.instructions {
            match &mut instruction.operand {
                Operand::Reference(reference) => *reference = self.reference(*reference),
                Operand::Polymorphic(method, proto) => {
                    (*method, *proto) = (self.id(*method), self.id(*proto))
                }
                _ => {}
            }
        }
        body.handlers.iter_mut().flat_map(|list| &mut list.typed).for_each(|(ty, _)| self.update(ty));
        let Some(debug) = &mut body.debug else { return };
        debug.parameter_names.iter_mut().flatten().for_each(|name| self.update(name));
        for (_, event) in &mut debug.events {
            match event {
                DebugEvent::StartLocal { name, ty, signature, .. } => {
                    name.iter_mut().chain(signature).for_each(|string| self.update(string));
                    ty.iter_mut().for_each(|ty| self.update(ty));
                }
                DebugEvent::SetFile(Some(name)) => self.update(name),
                _ => {}
            }
        }
    }

    fn annotations(&mut self, set: &mut [AnnotationItem]) {
        set.iter_mut().for_each(|item| self.annotation(&mut item.annotation));
    }

    fn annotation(&mut self, annotation: &mut Annotation) {
        self.update(&mut annotation.ty);
        for (name, value) in &mut annotation.elements {
            self.update(name);
            self.value(value);
        }
    }

    /// Moves a value of the source to the target's ids.
    pub fn value(&mut self, value: &mut Value) {
        match value {
            Value::MethodType(id) => self.update(id),
            Value::MethodHandle(id) => self.update(id),
            Value::String(id) => self.update(id),
            Value::Type(id) => self.update(id),
            Value::Field(id) | Value::Enum(id) => self.update(id),
            Value::Method(id) => self.update(id),
            Value::Array(values) => values.iter_mut().for_each(|value| self.value(value)),
            Value::Annotation(annotation) => self.annotation(annotation),
            _ => {}
        }
    }
}
