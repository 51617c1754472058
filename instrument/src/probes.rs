//! The timing and allocation pass: which calls of the runtime go where in a method.

use dexlathe_dex::code::Label;
use dexlathe_dex::edit::{Argument, Call, Catch, Editor};
use dexlathe_dex::{self as dex, Dex, Kind, MethodId, Pools, TypeId};
use dexlathe_runtime::{PROBES_CLASS, array_site};
use dexlathe_symbols as symbols;

use crate::pass::{File, Method, Pass};
use crate::survey::{self, Plan, Site, SiteKind, Survey, element_bytes, is_entry_point};
use crate::{Error, Options};

/// What a timed method catches, to close its frame. `StackOverflowError` must pass through, because throwing
/// it again in each frame takes quadratic time; so `Error` itself cannot be here. A frame that an error leaves
/// open is closed by the next handler or exit below it.
const UNWINDS: [&str; 3] =
    ["Ljava/lang/Exception;", "Ljava/lang/AssertionError;", "Ljava/lang/LinkageError;"];

/// Gives methods the probes that the options ask for.
pub(crate) struct ProbePass<'p> {
    options: &'p Options,
    /// One for each file.
    pub surveys: Vec<Survey>,
    /// By method number: its plan, and the id of its first site.
    plans: Vec<(Plan, u32)>,
    /// How many sites the app has. Their ids count through it in the order of its code.
    pub sites: u32,
}

/// Which probes a method should get.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub timing: bool,
    pub allocations: bool,
}

impl<'p> ProbePass<'p> {
    pub fn new(files: &[&Dex<'_>], options: &'p Options) -> Self {
        let (mut surveys, mut sites) = (Survey::of(files, options.timing && !options.all), 0);
        let plans = surveys.iter_mut().flat_map(|survey| std::mem::take(&mut survey.classes)).flatten();
        let plans = plans.map(|plan| {
            sites += plan.sites;
            (plan, sites - plan.sites)
        });
        Self { plans: plans.collect(), options, surveys, sites }
    }

    pub fn plan(&self, method: &Method<'_>) -> &Plan {
        &self.plans[method.number().0 as usize].0
    }

    pub fn wanted(&self, method: &Method<'_>) -> Wanted {
        let plan = self.plan(method);
        Wanted {
            timing: method.is_selected() && self.options.timing && !plan.is_small,
            allocations: method.is_selected() && self.options.allocations && plan.sites > 0,
        }
    }
}

impl Pass for ProbePass<'_> {
    /// With the number of types that the file had.
    type Prepared = (Probes, usize);

    fn prepare(&self, file: &mut File<'_, '_>) -> Result<Self::Prepared, Error> {
        Ok((Probes::add_to(file.pools()), self.surveys[file.position()].types()))
    }

    fn method(&self, (probes, types): &Self::Prepared, method: &mut Method<'_>) -> dex::Result<()> {
        let (wanted, pools, id, number) = (self.wanted(method), method.pools(), method.id(), method.number());
        if wanted.timing {
            probes.time(method.editor()?, pools, id, number);
        }
        if wanted.allocations {
            let sites = survey::sites(method.code(), *types).zip(self.plans[number.0 as usize].1..);
            let editor = method.editor()?;
            sites.for_each(|(site, id)| probes.count(editor, pools, &site, symbols::SiteId(id)));
        }
        Ok(())
    }
}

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
    fn add_to(pools: &mut Pools<'_>) -> Self {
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
    fn time(&self, editor: &mut Editor<'_>, pools: &Pools<'_>, method: MethodId, id: symbols::MethodId) {
        let token = editor.local(Kind::Int);
        let with_token = |probe| Call::new(probe, [Argument::Local(token)]);
        let calls_itself =
            || editor.body().instructions.iter().any(|call| call.reference() == Some(method.into()));
        // Below an entry point there may be no frame of ours to close what an error leaves open.
        let is_last_chance = is_entry_point(pools, method) && !calls_itself();
        let with_id = |probe| Call::new(probe, [Argument::Int(id.0.cast_signed())]);
        editor.on_entry(with_id(self.enter).storing(token));
        editor.on_return(with_token(self.exit));
        // The handler must not read the token: see `Editor::on_throw`.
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
    fn count(&self, editor: &mut Editor<'_>, pools: &Pools<'_>, site: &Site, id: symbols::SiteId) {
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
