//! The only code that a field build adds to the app's methods.

use dexlathe_dex::code::Label;
use dexlathe_dex::edit::{Argument, Call, Construction};
use dexlathe_dex::{self as dex, Access, FieldId, Id, Kind, MethodId, Opcode, PoolKind, Pools, Reference};
use dexlathe_runtime::{FIELD_BUILD_CLASS, SAMPLER_CLASS};

use crate::pass::Method;
use crate::survey::{Site, SiteKind};

/// Android makes an object of one of these before it runs any other code of an app.
const COMPONENTS: [&str; 6] = [
    "Landroid/app/Activity;",
    "Landroid/app/AppComponentFactory;",
    "Landroid/app/Application;",
    "Landroid/app/Service;",
    "Landroid/content/BroadcastReceiver;",
    "Landroid/content/ContentProvider;",
];

/// Many sites make these, and next to none keeps them.
const FLEETING: [&str; 2] = ["Ljava/lang/StringBuilder;", "Ljava/lang/StringBuffer;"];

/// The runtime's members, as one DEX file names them.
pub(crate) struct Sampling {
    start: MethodId,
    allocated: MethodId,
    is_off: FieldId,
}

impl Sampling {
    pub fn add_to(pools: &mut Pools<'_>) -> Self {
        Self {
            start: pools.add_method(FIELD_BUILD_CLASS, "start", &[], "V"),
            allocated: pools.add_method(SAMPLER_CLASS, "allocated", &["Ljava/lang/Object;", "I"], "V"),
            is_off: pools.add_field(SAMPLER_CLASS, "isOff", "Z"),
        }
    }

    /// Starts the runtime in `main` and in each component's constructor. Failing those, the first allocation does.
    pub fn start(&self, method: &mut Method<'_>) -> dex::Result<()> {
        let pools = method.pools();
        let name = pools.string(pools[method.id()].name);
        let makes_component = |callee: MethodId| {
            pools.string(pools[callee].name) == "<init>"
                && COMPONENTS.iter().any(|&class| pools.descriptor(pools[callee].class) == class)
        };
        // R8 may have the constructor of a subclass call the framework's, so the superclass does not tell.
        let mut callees =
            method.code().instructions().filter_map(|instruction| match instruction.reference()? {
                Reference::Method(callee) if callee.index() < pools.counts().of(PoolKind::Method) => {
                    Some(callee)
                }
                _ => None,
            });
        let is_main = name == "main" && method.declaration().access.contains(Access::PUBLIC | Access::STATIC);
        if is_main || name == "<init>" && callees.any(makes_component) {
            method.editor()?.on_entry(Call::new(self.start, []));
        }
        Ok(())
    }

    /// Hands the sampler each new object that might be kept, once it is constructed. Gives how many sites do so.
    pub fn sample(
        &self,
        method: &mut Method<'_>,
        sites: impl Iterator<Item = (Site, u32)>,
    ) -> dex::Result<usize> {
        let (pools, id) = (method.pools(), method.id());
        // What runs once cannot leak more and more.
        if pools.string(pools[id].name) == "<clinit>" {
            return Ok(0);
        }
        let editor = method.editor()?;
        let (constructions, mut sampled) = (Construction::all_in(editor.body(), pools), 0);
        for (site, id) in
            sites.filter(|(site, _)| !matches!(site.kind, SiteKind::Object(ty) if FLEETING.iter().any(|&class| pools.descriptor(ty) == class)))
        {
            let allocation = Label(site.index as u32);
            let own = &constructions[constructions.partition_point(|one| one.allocation < allocation)..];
            let ends: Vec<Label> = match site.kind {
                SiteKind::Object(_) => {
                    own.iter().take_while(|one| one.allocation == allocation).map(|one| one.call).collect()
                }
                SiteKind::Array(_) => vec![allocation],
                // These are mostly the arguments of a call.
                SiteKind::FilledArray(..) | SiteKind::Outlined(..) => continue,
            };
            let mut is_sampled = false;
            for end in ends {
                let instructions = &editor.body().instructions;
                let object = instructions[end.index()].register(0);
                let next = instructions.get(end.index() + 1);
                if next.is_some_and(|next| next.opcode != Opcode::Throw || next.register(0) != object) {
                    let arguments =
                        [Argument::Register(object, Kind::Reference), Argument::Int(id.cast_signed())];
                    editor.after_unless(end, self.is_off, Call::new(self.allocated, arguments));
                    is_sampled = true;
                }
            }
            sampled += usize::from(is_sampled);
        }
        Ok(sampled)
    }
}
