//! The timing and allocation pass: which calls of the runtime go where in a method.

use dexlathe_dex::code::Label;
use dexlathe_dex::edit::{Argument, Call, Catch, Editor, Local};
use dexlathe_dex::{self as dex, Dex, Kind, MethodId, Opcode, Pools, TypeId};
use dexlathe_runtime::{PROBES_CLASS, SECTIONS_CLASS, array_site};
use dexlathe_symbols::{self as symbols, MethodName};

use crate::field::sampling::Sampling;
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
    /// For each file, the id of the first method outside the app that it calls. Before them all, and right after
    /// the app's methods, comes the one that stands for entering a lock.
    first_outside: Vec<u32>,
}

/// Which probes a method should get.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub timing: bool,
    pub allocations: bool,
}

impl<'p> ProbePass<'p> {
    pub fn new(files: &[&Dex<'_>], options: &'p Options, mapping: &symbols::Mapping) -> Self {
        let (mut surveys, mut sites) = (Survey::of(files, options, mapping), 0);
        let plans = surveys.iter_mut().flat_map(|survey| std::mem::take(&mut survey.classes)).flatten();
        let plans = plans.map(|plan| {
            let first = sites;
            sites += plan.sites.len() as u32;
            (plan, first)
        });
        let plans: Vec<_> = plans.collect();
        let first_outside = surveys.iter().scan(plans.len() as u32 + 1, |next, survey| {
            Some(std::mem::replace(next, *next + survey.outside.len() as u32))
        });
        Self { first_outside: first_outside.collect(), plans, options, surveys, sites }
    }

    pub fn plan(&self, method: &Method<'_>) -> &Plan {
        &self.plans[method.number().0 as usize].0
    }

    pub fn wanted(&self, method: &Method<'_>) -> Wanted {
        let plan = self.plan(method);
        let is_pruned = || self.options.pruned.iter().any(|set| set.contains(method.number(), method.name()));
        Wanted {
            timing: method.is_selected()
                && self.options.timing
                && (plan.needs_frame || !plan.is_small && !is_pruned()),
            allocations: method.is_selected() && self.options.allocations && !plan.sites.is_empty(),
        }
    }
}

impl Pass for ProbePass<'_> {
    /// With the file's position.
    type Prepared = (Probes, Option<Sections>, usize);

    fn prepare(&self, file: &mut File<'_, '_>) -> Result<Self::Prepared, Error> {
        let sections = self.options.atrace.then(|| Sections::add_to(file.pools()));
        Ok((Probes::add_to(file.pools()), sections, file.position()))
    }

    fn method(&self, (probes, sections, file): &Self::Prepared, method: &mut Method<'_>) -> dex::Result<()> {
        let (wanted, pools, id, number) = (self.wanted(method), method.pools(), method.id(), method.number());
        if self.options.field.is_some() {
            probes.sampling.start(method)?;
        }
        let survey = &self.surveys[*file];
        if let Some(sections) = sections.as_ref().filter(|_| wanted.timing) {
            let name = method.string(section_name(method.name()));
            let editor = method.editor()?;
            sections.0.surround(editor, (pools, id), name, &probes.unwinds);
            editor.nest();
        }
        if wanted.timing {
            let (code, editor) = (method.code(), method.editor()?);
            let token = probes.frames.surround(
                editor,
                (pools, id),
                Argument::Int(number.0.cast_signed()),
                &probes.unwinds,
            );
            let calls = self.options.calls.then(|| survey::outside_calls(code, &survey.outside));
            for (index, callee) in calls.into_iter().flatten() {
                let id = callee
                    .map_or(self.plans.len() as u32, |callee| self.first_outside[*file] + callee as u32);
                probes.time_call(editor, Label(index as u32), symbols::MethodId(id), token);
            }
        }
        if wanted.allocations {
            let sites = self.plan(method).sites.iter().copied().zip(self.plans[number.0 as usize].1..);
            method.probed_sites = if self.options.field.is_some() {
                probes.sampling.sample(method, sites)?
            } else {
                let editor = method.editor()?;
                sites.for_each(|(site, id)| probes.count(editor, pools, &site, symbols::SiteId(id)));
                self.plan(method).sites.len()
            };
        }
        Ok(())
    }
}

/// Four methods of the runtime that keep a stack of frames.
struct Frames {
    enter: MethodId,
    exit: MethodId,
    thrown: MethodId,
    caught: MethodId,
}

impl Frames {
    /// `key` is the descriptor of what tells one method's frames from another's.
    fn add_to(pools: &mut Pools<'_>, class: &str, key: &str) -> Self {
        let mut probe = |name, parameter, returns| pools.add_method(class, name, &[parameter], returns);
        Self {
            enter: probe("enter", key, "I"),
            exit: probe("exit", "I", "V"),
            thrown: probe("thrown", key, "V"),
            caught: probe("caught", "I", "V"),
        }
    }

    /// Opens a frame before a method's first instruction, until it returns or throws. Gives the frame's token.
    fn surround(
        &self,
        editor: &mut Editor<'_>,
        (pools, method): (&Pools<'_>, MethodId),
        key: Argument,
        unwinds: &[TypeId],
    ) -> Local {
        let token = editor.local(Kind::Int);
        let calls_itself =
            || editor.body().instructions.iter().any(|call| call.reference() == Some(method.into()));
        // Below an entry point there may be no frame of ours to close what an error leaves open.
        let is_last_chance = is_entry_point(pools, method) && !calls_itself();
        editor.on_entry(Call::new(self.enter, [key]).storing(token));
        editor.on_return(Call::new(self.exit, [token.into()]));
        // The handler must not read the token: see `Editor::on_throw`.
        let catch = if is_last_chance { Catch::All } else { Catch::Classes(unwinds) };
        editor.on_throw(catch, Call::new(self.thrown, [key]));
        if !editor.body().tries.is_empty() {
            editor.on_catch(Call::new(self.caught, [token.into()]));
        }
        token
    }
}

/// The frames that go to the system's trace.
pub(crate) struct Sections(Frames);

impl Sections {
    fn add_to(pools: &mut Pools<'_>) -> Self {
        Self(Frames::add_to(pools, SECTIONS_CLASS, "Ljava/lang/String;"))
    }
}

/// `android.os.Trace` throws at a name of over 127 UTF-16 units. The end of ours says the most.
fn section_name(MethodName { class, name, .. }: MethodName<'_>) -> String {
    let (whole, mut units) = (format!("{class}.{name}"), 0);
    let cut = whole.char_indices().rfind(|(_, letter)| {
        units += letter.len_utf16();
        units > 126
    });
    cut.map_or(whole.clone(), |(at, letter)| format!("…{}", &whole[at + letter.len_utf8()..]))
}

/// The recorder's methods, as one DEX file names them.
pub(crate) struct Probes {
    frames: Frames,
    allocate: MethodId,
    allocate_array: MethodId,
    unwinds: [TypeId; 3],
    sampling: Sampling,
}

impl Probes {
    /// The writer leaves out whichever of these the file does not use.
    fn add_to(pools: &mut Pools<'_>) -> Self {
        Self {
            frames: Frames::add_to(pools, PROBES_CLASS, "I"),
            allocate: pools.add_method(PROBES_CLASS, "allocate", &["I"], "V"),
            allocate_array: pools.add_method(PROBES_CLASS, "allocateArray", &["I", "I"], "V"),
            unwinds: UNWINDS.map(|class| pools.add_type(class)),
            sampling: Sampling::add_to(pools),
        }
    }

    /// Gives the call or lock entry `at` a frame of its own, inside the method's with this `token`.
    ///
    /// The frame is closed as by a handler, with the method's token. So it does not matter that other branches
    /// may join there, nor that the call may throw.
    fn time_call(&self, editor: &mut Editor<'_>, at: Label, id: symbols::MethodId, token: Local) {
        use Opcode::*;
        let opcode = |index: u32| editor.body().instructions.get(index as usize).map(|own| own.opcode);
        // ART's verifier learns that a lock has two names from the instructions just before `monitor-enter`.
        let leading = match [0, 1, 2].map(|back| at.0.checked_sub(back).and_then(opcode)) {
            [Some(MonitorEnter), Some(MoveObject | MoveObjectFrom16 | MoveObject16), _] => 1,
            [Some(MonitorEnter), Some(ConstClass), Some(ConstClass)] => 2,
            _ => 0,
        };
        let has_result = matches!(opcode(at.0 + 1), Some(MoveResult | MoveResultWide | MoveResultObject));
        let after = Label(at.0 + 1 + u32::from(has_result));
        editor
            .before(Label(at.0 - leading), Call::new(self.frames.enter, [Argument::Int(id.0.cast_signed())]));
        editor.before(after, Call::new(self.frames.caught, [token.into()]));
    }

    /// Counts what a site allocates. The probe goes before it and never sees the object, so ART can still
    /// keep that off the heap.
    fn count(&self, editor: &mut Editor<'_>, pools: &Pools<'_>, site: &Site, id: symbols::SiteId) {
        let call = match site.kind {
            SiteKind::Object(_) | SiteKind::Outlined(..) | SiteKind::FilledArray(..) => {
                Call::new(self.allocate, [Argument::Int(id.0.cast_signed())])
            }
            SiteKind::Array(ty) => {
                let length =
                    Argument::Register(editor.body().instructions[site.index].register(1), Kind::Int);
                Call::new(
                    self.allocate_array,
                    [Argument::Int(array_site(id.0, element_bytes(ty, pools))), length],
                )
            }
        };
        editor.before(Label(site.index as u32), call);
    }
}
