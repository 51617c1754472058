//! Comments from a mapping. They appear only where it changes something.

use dexlathe_dex::{Code, Method, MethodId, Pools, Reference};
use dexlathe_symbols::{self as symbols, Mapping, Position};

use super::Writer;

/// Calls `then` with what `mapping` knows of a method that starts at `first`.
pub(crate) fn with_real_method<T>(
    mapping: &Mapping,
    pools: &Pools<'_>,
    (id, first): (MethodId, Position),
    then: impl FnOnce(&symbols::Method<'_>) -> T,
) -> T {
    let (method, descriptor) = (pools[id], |ty| pools.descriptor(ty).to_str());
    let (proto, name) = (&pools[method.proto], pools.string(method.name).to_str());
    let class = mapping.class(&descriptor(method.class), None);
    then(&class.method(
        &name,
        proto.parameters.iter().copied().map(descriptor),
        &descriptor(proto.returns),
        first,
    ))
}

/// A method and where it starts, which tells apart overloads that R8 has changed.
pub(crate) fn identity(method: &Method<'_>, pools: &Pools<'_>) -> (MethodId, Position) {
    let first_line = match &method.code {
        Some(Code::Stored(item)) => item.lines(pools).next(),
        Some(Code::Edited(body)) => body.lines().first().map(|line| line.number),
        None => None,
    };
    (method.id, first_line.map_or(Position::Pc(0), Position::Line))
}

impl Writer<'_> {
    /// Writes a reference that ends its line, and its real name.
    #[inline]
    pub(super) fn named_reference(&mut self, reference: Reference) {
        self.reference(reference);
        self.real_name(reference);
    }

    #[inline]
    pub(super) fn real_name(&mut self, reference: Reference) {
        if self.printer.mapping.is_none() {
            return;
        }
        let pools = self.pools;
        let descriptor = |ty| pools.descriptor(ty).to_str();
        match reference {
            Reference::Type(ty) => self.comment_if_mapped(|mapping| mapping.type_name(&descriptor(ty))),
            Reference::Field(id) => self.comment_if_mapped(|mapping| {
                let (field, class) = (pools[id], mapping.class(&descriptor(pools[id].class), None));
                let name = pools.string(field.name).to_str();
                format!("{}.{}", class.name(), class.field(&name, &descriptor(field.ty)))
            }),
            Reference::Method(id) => self.name_method((id, Position::Pc(0))),
            _ => {}
        }
    }

    pub(super) fn real_method_name(&mut self, method: &Method<'_>) {
        if self.printer.mapping.is_some() {
            self.name_method(identity(method, self.pools));
        }
    }

    fn name_method(&mut self, identity: (MethodId, Position)) {
        let pools = self.pools;
        self.comment_if_mapped(|mapping| {
            with_real_method(mapping, pools, identity, |real| real.name().to_string())
        });
    }

    /// Names the source of a line, through each method that was inlined there.
    #[inline]
    pub(super) fn real_line(&mut self, method: &Method<'_>, line: u32) {
        let pools = self.pools;
        self.comment_if_mapped(|mapping| {
            with_real_method(mapping, pools, identity(method, pools), |real| {
                let frames = real.stack(Position::Line(line)).map(|frame| {
                    let line = frame.line.map_or_default(|line| format!(":{line}"));
                    format!("{}.{}{line}", frame.method.class, frame.method.name)
                });
                frames.collect::<Vec<_>>().join(", inlined in ")
            })
        });
    }

    /// Adds what `describe` says with the mapping, unless it says the same without one.
    #[inline]
    fn comment_if_mapped(&mut self, describe: impl Fn(&Mapping) -> String) {
        static NO_MAPPING: std::sync::LazyLock<Mapping> = std::sync::LazyLock::new(Mapping::default);
        if let Some(real) = self.printer.mapping.map(&describe)
            && real != describe(&NO_MAPPING)
        {
            self.out.comment(&real);
        }
    }
}
