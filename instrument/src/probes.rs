//! The passes: which calls of the runtime go where in a method.

use dexlathe_dex::code::Label;
use dexlathe_dex::edit::{Argument, Call, Catch, Editor};
use dexlathe_dex::{Kind, MethodId, Pools, TypeId};
use dexlathe_runtime::{PROBES_CLASS, array_site};
use dexlathe_symbols as symbols;

use crate::survey::{Site, SiteKind, element_bytes, is_entry_point};

/// What a timed method catches, to close its frame. `StackOverflowError` must pass through, because throwing
/// it again in each frame takes quadratic time; so `Error` itself cannot be here. A frame that an error leaves
/// open is closed by the next handler or exit below it.
const UNWINDS: [&str; 3] =
    ["Ljava/lang/Exception;", "Ljava/lang/AssertionError;", "Ljava/lang/LinkageError;"];

/// The runtime's methods, as one DEX file names them.
pub(crate) struct Probes {
    enter: MethodId,
    exit: MethodId,
    thrown: MethodId,
    caught: MethodId,
    allocate: MethodId,
    allocate_array: MethodId,
    unwinds: [TypeId; 3],
}

impl Probes {
    /// The writer leaves out whichever of these the file does not use.
    pub fn add_to(pools: &mut Pools<'_>) -> Self {
        let mut probe = |name, parameters, returns| pools.add_method(PROBES_CLASS, name, parameters, returns);
        Self {
            enter: probe("enter", &["I"], "I"),
            exit: probe("exit", &["I"], "V"),
            thrown: probe("thrown", &["I"], "V"),
            caught: probe("caught", &["I"], "V"),
            allocate: probe("allocate", &["I"], "V"),
            allocate_array: probe("allocateArray", &["I", "I"], "V"),
            unwinds: UNWINDS.map(|class| pools.add_type(class)),
        }
    }

    /// Times a method, from before its first instruction until it returns or throws.
    pub fn time<'e>(
        &'e self,
        editor: &mut Editor<'e>,
        pools: &Pools<'_>,
        method: MethodId,
        id: symbols::MethodId,
    ) {
        let token = editor.local(Kind::Int);
        let with_token = |probe| Call::new(probe, [Argument::Local(token)]);
        let calls_itself =
            || editor.body().instructions.iter().any(|call| call.reference() == Some(method.into()));
        // Below an entry point there may be no frame of ours to close what an error leaves open.
        let is_last_chance = is_entry_point(pools, method) && !calls_itself();
        let with_id = |probe| Call::new(probe, [Argument::Int(id.0.cast_signed())]);
        editor.on_entry(with_id(self.enter).storing(token));
        editor.on_return(with_token(self.exit));
        // The handler must read no register. Compiled in the middle of a loop, it would need the token copied at
        // the throw, and Android 10 on x86 aborts if it has to copy anything for a null array.
        editor.on_throw(
            if is_last_chance { Catch::All } else { Catch::Classes(&self.unwinds) },
            with_id(self.thrown),
        );
        if !editor.body().tries.is_empty() {
            editor.on_catch(with_token(self.caught));
        }
    }

    /// Counts what a site allocates. The probe goes before it and never sees the object, so ART can still
    /// keep that off the heap.
    pub fn count(&self, editor: &mut Editor<'_>, pools: &Pools<'_>, site: &Site, id: symbols::SiteId) {
        let call = match site.kind {
            SiteKind::Object | SiteKind::FilledArray(_) => {
                Call::new(self.allocate, [Argument::Int(id.0.cast_signed())])
            }
            SiteKind::Array => {
                let length =
                    Argument::Register(editor.body().instructions[site.index].register(1), Kind::Int);
                Call::new(
                    self.allocate_array,
                    [Argument::Int(array_site(id.0, element_bytes(site, pools))), length],
                )
            }
        };
        editor.before(Label(site.index as u32), call);
    }
}
