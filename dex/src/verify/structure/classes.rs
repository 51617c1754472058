//! Class definitions and their members (`CheckInterClassDefItem` and `CheckIntraClassDataItem`).

use crate::read::{Budget, ClassDef, DexFile, EncodedField, EncodedMethod, ValueReader};
use crate::{Access, Error, Id, Result, Value, Version};

const VISIBILITY: Access = Access::PUBLIC.union(Access::PROTECTED).union(Access::PRIVATE);
/// The flags that Java has.
const JAVA_FLAGS: Access = Access::from_bits_retain(0xffff);

pub(super) fn check(file: &DexFile<'_>) -> Result<()> {
    let (pools, budget) = (&file.pools, Budget::for_file(file.bytes));
    let classes = file.classes().collect::<Result<Vec<_>>>()?;
    let mut positions = vec![None; pools.types.entries.len()];
    for (position, class) in classes.iter().enumerate() {
        if positions[class.ty.index()].replace(position).is_some() {
            return Err(Error::new("the file defines it twice").within(pools.descriptor(class.ty)));
        }
    }
    let rules = Rules { file, budget, positions, is_strict: file.version >= Version::V037 };
    classes
        .iter()
        .try_for_each(|class| rules.class(class).map_err(|error| error.within(pools.descriptor(class.ty))))
}

struct Rules<'r> {
    file: &'r DexFile<'r>,
    budget: Budget,
    /// For each type, where the file defines it.
    positions: Vec<Option<usize>>,
    /// Version 035 is forgiven some faults.
    is_strict: bool,
}

/// Fails with the first rule that is broken.
fn first_broken(rules: &[(bool, &str)]) -> Result<()> {
    rules.iter().find(|(is_broken, _)| *is_broken).map_or(Ok(()), |(_, message)| Err(Error::new(message)))
}

impl Rules<'_> {
    fn class(&self, class: &ClassDef<'_, '_>) -> Result<()> {
        let (pools, members, mut interfaces) = (&self.file.pools, class.members()?, class.interfaces()?);
        self.budget.spend(members.size + interfaces.len())?;
        interfaces.sort_unstable();
        let supertypes = || interfaces.iter().copied().chain(class.superclass);
        let position = |ty: crate::TypeId| self.positions[ty.index()];
        let (direct, virtuals) = (&members.direct_methods, &members.virtual_methods);
        let is_direct =
            |method: &EncodedMethod<'_>| direct.binary_search_by_key(&method.id, |m| m.id).is_ok();
        first_broken(&[
            (
                supertypes().chain([class.ty]).any(|ty| !pools.descriptor(ty).0.starts_with(b"L")),
                "it or a supertype is a primitive or an array",
            ),
            (!JAVA_FLAGS.contains(class.access), "it has flags that no class can have"),
            (interfaces.array_windows().any(|[a, b]| a == b), "it lists an interface twice"),
            (
                self.is_strict && supertypes().any(|ty| position(ty) >= position(class.ty)),
                "the file defines it before a supertype",
            ),
            (virtuals.iter().any(is_direct), "a method is both direct and virtual"),
        ])?;
        for (fields, is_static) in [(&members.static_fields, true), (&members.instance_fields, false)] {
            for field in fields {
                self.field(class, field, is_static)
                    .map_err(|error| error.within(pools.show_field(field.id)))?;
            }
        }
        for (methods, is_direct) in [(direct, true), (virtuals, false)] {
            for method in methods {
                self.method(class, method, is_direct)
                    .map_err(|error| error.within(pools.show_method(method.id)))?;
            }
        }
        self.static_values(class, &members.static_fields)
    }

    /// `CheckFieldAccessFlags`.
    fn field(&self, class: &ClassDef<'_, '_>, field: &EncodedField, is_static: bool) -> Result<()> {
        let (access, in_interface) = (field.access, class.access.contains(Access::INTERFACE));
        let is_constant = access.contains(Access::PUBLIC | Access::STATIC | Access::FINAL)
            && !access.intersects(Access::VOLATILE | Access::TRANSIENT | Access::ENUM);
        first_broken(&[
            (self.file.pools[field.id].class != class.ty, "another class lists it as its own"),
            (access.contains(Access::STATIC) != is_static, "its flags do not suit the list that it is in"),
            (!JAVA_FLAGS.contains(access), "it has flags that no field can have"),
            (
                (access & VISIBILITY).bits().count_ones() > 1,
                "it is more than one of public, protected and private",
            ),
            (
                in_interface && self.is_strict && !is_constant,
                "an interface's field must be a public constant",
            ),
            (
                !in_interface && access.contains(Access::VOLATILE | Access::FINAL),
                "it is both volatile and final",
            ),
        ])
    }

    /// `CheckMethodAccessFlags` and `CheckConstructorProperties`.
    fn method(&self, class: &ClassDef<'_, '_>, method: &EncodedMethod<'_>, is_direct: bool) -> Result<()> {
        use Access as A;
        let (pools, access, has_code) = (&self.file.pools, method.access, method.code.is_some());
        let (name, proto) = (pools.string(pools[method.id].name), &pools[pools[method.id].proto]);
        let (is_init, is_clinit) = (name == "<init>", name == "<clinit>");
        let is_constructor = is_init || is_clinit;
        let in_interface = self.is_strict && class.access.contains(A::INTERFACE);
        let not_abstract = A::PRIVATE | A::STATIC | A::FINAL | A::NATIVE | A::STRICT | A::SYNCHRONIZED;
        first_broken(&[
            (pools[method.id].class != class.ty, "another class lists it as its own"),
            (name.0.starts_with(b"<") && !is_constructor, "only <init> and <clinit> may start with <"),
            (
                !(JAVA_FLAGS | A::CONSTRUCTOR | A::DECLARED_SYNCHRONIZED).contains(access),
                "it has flags that no method can have",
            ),
            (
                (access & VISIBILITY).bits().count_ones() > 1,
                "it is more than one of public, protected and private",
            ),
            (access.contains(A::CONSTRUCTOR) && !is_constructor, "only <init> and <clinit> are constructors"),
            (
                self.is_strict && is_constructor && (access.contains(A::STATIC) != is_clinit || !has_code),
                "a constructor needs code, and is static only if it is <clinit>",
            ),
            (
                (is_constructor || access.intersects(A::STATIC | A::PRIVATE)) != is_direct,
                "its flags do not suit the list that it is in",
            ),
            (
                in_interface && !access.intersects(A::PUBLIC | A::STATIC | A::PRIVATE),
                "an interface's method must be public, static or private",
            ),
            (
                has_code == access.intersects(A::NATIVE | A::ABSTRACT),
                "it needs code unless it is abstract or native, and then may have none",
            ),
            (
                access.contains(A::ABSTRACT) && access.intersects(not_abstract),
                "it has flags that no abstract method can have",
            ),
            (
                in_interface && !has_code && !access.contains(A::PUBLIC | A::ABSTRACT),
                "an interface's method without code must be public and abstract",
            ),
            (
                is_init && has_code && access.intersects(A::STATIC | A::FINAL | A::SYNCHRONIZED | A::BRIDGE),
                "it has flags that no constructor can have",
            ),
            (is_constructor && pools.kind(proto.returns).is_some(), "a constructor must return void"),
            (is_clinit && !proto.parameters.is_empty(), "<clinit> takes no parameters"),
        ])
    }

    /// `CheckStaticFieldTypes`.
    fn static_values(&self, class: &ClassDef<'_, '_>, fields: &[EncodedField]) -> Result<()> {
        let (pools, offset) = (&self.file.pools, class.item.static_values_off);
        if offset == 0 {
            return Ok(());
        }
        let values = ValueReader { bytes: self.file.bytes, counts: &pools.stored, budget: &self.budget }
            .array_at(offset)?;
        first_broken(&[(values.len() > fields.len(), "it has more initial values than static fields")])?;
        fields.iter().zip(&values).try_for_each(|(field, value)| {
            let default = Value::default_for(pools.descriptor(pools[field.id].ty).0);
            let value = if matches!(value, Value::String(_) | Value::Type(_)) { &Value::Null } else { value };
            let differs = std::mem::discriminant(value) != std::mem::discriminant(&default);
            first_broken(&[(differs, "its initial value is not of its type")])
                .map_err(|error| error.within(pools.show_field(field.id)))
        })
    }
}
