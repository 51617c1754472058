//! Hooks are written against real names. This gives their code the names that the minified app has.

use dexlathe_dex::{
    Dex, FieldId, FieldRef, Id, Importer, MethodId, MethodRef, Mutf8, PoolKind, Pools, TypeId, limits,
};
use dexlathe_symbols::{descriptor, java_type};
use foldhash::HashMap;

use super::code::Signature;
use crate::Error;
use crate::pass::{Defined, Program};

/// Each class that the mapping renames: its descriptor in the app, and its real name.
pub(super) fn renamed_classes<'p>(
    program: &Program<'p>,
) -> impl Iterator<Item = (Mutf8<'p>, String)> + use<'p> {
    let mapping = program.mapping();
    let files = program.files().iter().filter(|_| !mapping.is_empty());
    let descriptors = files.flat_map(|dex| dex.classes.iter().map(|class| dex.pools.descriptor(class.ty)));
    descriptors
        .map(|descriptor| (descriptor, mapping.type_name(&descriptor.to_str())))
        .filter(|(descriptor, real)| java_type(&descriptor.to_str()) != *real)
}

struct Renamer<'r> {
    program: &'r Program<'r>,
    code: &'r Dex<'r>,
    /// For each type of the hooks' code, its position among their classes.
    own: HashMap<TypeId, usize>,
    /// From real descriptors to the app's.
    classes: HashMap<String, Mutf8<'r>>,
}

/// The hooks' code as it goes into the app, without the classes that the app has too.
pub(super) fn for_app(code: &Dex<'static>, program: &mut Program<'_>) -> Result<Dex<'static>, Error> {
    let is_shared = |ty| program.class(code.pools.descriptor(ty)).is_some();
    let own = code.classes.iter().enumerate().filter(|(_, class)| !is_shared(class.ty));
    let classes = renamed_classes(program).map(|(now, real)| (descriptor(&real), now));
    let renamer = Renamer {
        program,
        code,
        own: own.clone().map(|(at, class)| (class.ty, at)).collect(),
        classes: classes.collect(),
    };

    let (mut renamed, mut notes) = (Dex::new(code.version), Vec::new());
    let ids = |kind| 0..if program.mapping().is_empty() { 0 } else { code.pools.counts().of(kind) as u32 };
    let pools = &mut renamed.pools;
    let types: Vec<_> =
        ids(PoolKind::Type).map(TypeId).map(|ty| (ty, pools.add_type(&renamer.ty(ty)))).collect();
    let fields: Vec<_> = ids(PoolKind::Field).map(FieldId).map(|id| (id, renamer.field(id, pools))).collect();
    let methods: Vec<_> =
        ids(PoolKind::Method).map(MethodId).map(|id| (id, renamer.method(id, pools, &mut notes))).collect();
    let mut importer = Importer::new(&code.pools, pools);
    assume_all(&mut importer, types);
    assume_all(&mut importer, fields);
    assume_all(&mut importer, methods);
    renamed.classes = own.map(|(_, class)| importer.class(class.clone())).collect::<Result<_, _>>()?;

    if let Some(shared) = code.classes.iter().find(|class| is_shared(class.ty)) {
        let (name, count) = (code.pools.descriptor(shared.ty), code.classes.len() - renamed.classes.len());
        notes
            .push(format!("the app has {count} of the hooks' classes too, such as {name}; its own are used"));
    }
    notes.into_iter().for_each(|note| program.note(note));
    Ok(renamed)
}

fn assume_all<I: Id>(importer: &mut Importer<'_, '_, '_>, pairs: Vec<(I, I)>) {
    pairs.into_iter().for_each(|(old, new)| importer.assume(old, new));
}

impl Renamer<'_> {
    fn ty(&self, ty: TypeId) -> String {
        let real = self.code.pools.descriptor(ty).to_str();
        let element = real.trim_start_matches('[');
        let is_own = || {
            self.code
                .pools
                .find_type(Mutf8(&Mutf8::encode(element)))
                .is_some_and(|ty| self.own.contains_key(&ty))
        };
        match self.classes.get(element).filter(|_| !is_own()) {
            Some(now) => format!("{}{now}", &real[..real.len() - element.len()]),
            None => real.into_owned(),
        }
    }

    /// The classes outside the hooks' code in which a member of `ty` may be declared.
    fn outside_supertypes(&self, ty: TypeId) -> Vec<Mutf8<'_>> {
        let (mut pending, mut outside) = (vec![ty], Vec::new());
        for _ in 0..limits::CLASS_DEPTH {
            let Some(ty) = pending.pop() else { break };
            match self.own.get(&ty).map(|&at| &self.code.classes[at]) {
                Some(class) => pending.extend(class.interfaces.iter().chain(&class.superclass)),
                None => {
                    outside.extend(self.program.hierarchy().supertypes(Mutf8(&Mutf8::encode(&self.ty(ty)))))
                }
            }
        }
        outside
    }

    fn field(&self, id: FieldId, pools: &mut Pools<'_>) -> FieldId {
        let FieldRef { class, name, ty } = self.code.pools[id];
        let (real, ty) = (self.code.pools.string(name).to_str(), self.ty(ty));
        let declared = |Defined { class, pools }: Defined<'_>| {
            let names = self.program.mapping().class(&pools.descriptor(class.ty).to_str(), None);
            let fields = class
                .fields
                .iter()
                .map(|field| pools[field.id])
                .filter(|field| pools.descriptor(field.ty) == &*ty);
            fields
                .map(|field| pools.string(field.name).to_str().into_owned())
                .find(|now| names.field(now, &ty) == real)
        };
        let now =
            self.outside_supertypes(class).into_iter().find_map(|class| declared(self.program.class(class)?));
        pools.add_field(&self.ty(class), now.as_deref().unwrap_or(&real), &ty)
    }

    fn method(&self, id: MethodId, pools: &mut Pools<'_>, notes: &mut Vec<String>) -> MethodId {
        let MethodRef { class, name, proto } = self.code.pools[id];
        let (real, proto) = (self.code.pools.string(name).to_str(), &self.code.pools[proto]);
        let parameters = proto.parameters.iter().map(|&ty| self.ty(ty)).collect();
        let signature = Signature { parameters, returns: self.ty(proto.returns) };
        let declared = |defined: Defined<'_>| {
            let mut found = None;
            self.program.each_method(defined, |method, names| {
                if names.name().name == real && Signature::of(defined.pools, method.id) == signature {
                    found = Some(defined.pools.string(defined.pools[method.id].name).to_str().into_owned());
                }
            });
            found
        };
        let supertypes = self.outside_supertypes(class);
        let searched =
            &supertypes[..if real == "<init>" { supertypes.len().min(1) } else { supertypes.len() }];
        let now = searched.iter().find_map(|&class| declared(self.program.class(class)?));

        const OF_OBJECT: [&str; 7] =
            ["equals", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait"];
        let is_known = |&class: &Mutf8<'_>| {
            self.program.class(class).is_some()
                || class == "Ljava/lang/Object;" && !OF_OBJECT.contains(&&*real)
        };
        let is_in_app = !self.own.contains_key(&class)
            && searched.first().is_some_and(|&it| self.program.class(it).is_some());
        if now.is_none() && is_in_app && searched.iter().all(is_known) {
            let method = self.code.pools.show_method(id);
            notes.push(format!(
                "the hooks' code calls {method}, which minifying has removed or changed: that call will throw"
            ));
        }
        let parameters: Vec<&str> = signature.parameters.iter().map(String::as_str).collect();
        pools.add_method(&self.ty(class), now.as_deref().unwrap_or(&real), &parameters, &signature.returns)
    }
}
