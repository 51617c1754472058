//! What keeps a class from loading (`LinkSuperClass` and its neighbours in ART's class_linker.cc).

use super::{Origin, Scope};
use crate::verify::types::ClassId;
use crate::{Access, Class, Method};

impl Scope<'_> {
    /// Whether the file's class at `index` is the one that ART loads, since no earlier one has its name.
    pub fn is_first_definition(&self, index: usize, class: &Class<'_>) -> bool {
        self.hierarchy.class(self.class_of(class.ty)).definition.is_some_and(|(file, position)| {
            std::ptr::eq(&self.hierarchy.files[file as usize], self.links) && position as usize == index
        })
    }

    /// Why ART rejects a class whatever its code, if it does. The class must be a first definition.
    pub fn check_class(&self, class: &Class<'_>) -> Option<String> {
        let (hierarchy, id) = (self.hierarchy, self.class_of(class.ty));
        let Some(superclass) = class.superclass.map(|ty| self.class_of(ty)) else {
            return Some("it has no superclass".into());
        };
        if class.access.contains(Access::ABSTRACT | Access::FINAL) {
            return Some("it is both abstract and final".into());
        }
        if hierarchy.class(id).is_circular {
            return Some("it is among its own supertypes".into());
        }
        if class.access.contains(Access::INTERFACE) && superclass != ClassId::OBJECT {
            return Some("the superclass of an interface must be Ljava/lang/Object;".into());
        }
        let fault = |supertype: ClassId, is_extended: bool| {
            let known = hierarchy.class(supertype);
            let is_interface = known.access.contains(Access::INTERFACE);
            let what = match is_extended {
                _ if !matches!(known.origin, Origin::App | Origin::Core) => return None,
                true if is_interface => "an interface",
                true if known.access.contains(Access::FINAL) => "final",
                false if !is_interface => "not an interface",
                _ if known.access.contains(Access::PUBLIC) || hierarchy.same_package(id, supertype) => {
                    return None;
                }
                _ => "not public, and in another package",
            };
            let verb = if is_extended { "extends" } else { "implements" };
            Some(format!("it {verb} {}, which is {what}", hierarchy.name(supertype)))
        };
        fault(superclass, true)
            .or_else(|| hierarchy.interfaces(id).iter().find_map(|&interface| fault(interface, false)))
            .or_else(|| class.methods.iter().find_map(|method| self.overrides_final(id, superclass, method)))
    }

    fn overrides_final(&self, id: ClassId, superclass: ClassId, method: &Method<'_>) -> Option<String> {
        let hierarchy = self.hierarchy;
        if hierarchy.class(superclass).origin != Origin::App || method.is_direct(self.pools) {
            return None;
        }
        let key = self.method_key(method.id);
        let owner = hierarchy.lineage(superclass).find(|&owner| {
            hierarchy.declared(owner, key).is_some_and(|access| {
                access & (Access::FINAL | Access::STATIC | Access::PRIVATE) == Access::FINAL
                    && (access.intersects(Access::PUBLIC | Access::PROTECTED)
                        || hierarchy.same_package(id, owner))
            })
        })?;
        let name = self.pools.string(self.pools[method.id].name);
        Some(format!("its method {name} overrides a final method of {}", hierarchy.name(owner)))
    }
}
