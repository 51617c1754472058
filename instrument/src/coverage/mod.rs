//! The coverage pass: a flag for each block of code that no other block's flag speaks for.
//!
//! The survey plans every method, since flags are numbered through the whole app. `blocks` cuts a method into
//! blocks and chooses those that get a flag; `sources` says which lines of which methods each stands for.

mod blocks;
mod sources;

use std::collections::HashSet;

use dexlathe_dex::code::Label;
use dexlathe_dex::edit::{Call, FlagArray};
use dexlathe_dex::{self as dex, Class, Code, MethodId, Pools};
use dexlathe_runtime::{COVERAGE_CLASS, FIRST_FLAG};
use dexlathe_symbols::{self as symbols, BlockSymbol, Chunk, Filter};
use rayon::prelude::*;

use self::sources::Sources;
use crate::Error;
use crate::pass::{CLASSES_PER_TASK, Defined, File, Method, Pass, Program};
use crate::rewrite::count_methods;

/// Where a process first runs the app's code. The flags must exist from there on, whatever is covered: a late first
/// probe could find the heap or the stack full, and leave their class broken for good.
const FIRST_METHODS: [&str; 4] = ["main", "attachBaseContext", "onCreate", "onReceive"];

pub(crate) struct CoveragePass<'p> {
    filter: &'p Filter,
    classes: Option<&'p HashSet<String>>,
    /// What the survey found.
    pub plan: Plan,
}

/// The flags and blocks of a run of methods.
#[derive(Default)]
pub(crate) struct Plan {
    /// Where each flag is set, in the order of the blocks.
    pub places: Vec<Label>,
    /// For each method, the end of its run of `places`.
    pub ends: Vec<u32>,
    pub symbols: Vec<Chunk>,
    pub blocks: usize,
}

impl<'p> CoveragePass<'p> {
    pub fn new(filter: &'p Filter, classes: Option<&'p HashSet<String>>) -> Self {
        Self { filter, classes, plan: Plan::default() }
    }

    fn may_change(&self, class: &str) -> bool {
        self.classes.is_none_or(|classes| classes.contains(class))
    }

    /// Plans the methods of some classes. The first has the number `first`.
    fn plan(&self, program: &Program<'_>, pools: &Pools<'_>, classes: &[Class<'_>], first: u32) -> Plan {
        let (mut plan, mut chunk) = (Plan::default(), Chunk::default());
        for class in classes {
            program.each_method(Defined { class, pools }, |method, names| {
                let Some(Code::Stored(code)) = &method.code else { return };
                let container = symbols::MethodId(first + plan.ends.len() as u32);
                if self.may_change(names.name().class)
                    && let Ok(body) = code.decode(pools)
                {
                    let returns = pools.descriptor(pools[pools[method.id].proto].returns).to_str();
                    let returns = program.mapping().type_name(&returns);
                    let sources =
                        Sources::new(&body, names, &returns, [class.access, method.access], self.filter);
                    let blocks = if sources.is_empty() { Vec::new() } else { blocks::of(&body, &sources) };
                    for block in &blocks {
                        plan.places.extend(block.has_flag.then_some(block.start));
                        let symbol =
                            BlockSymbol { container, has_flag: block.has_flag, implies: block.implies };
                        chunk.push_block(symbol, sources.within(block));
                    }
                    plan.blocks += blocks.len();
                }
                plan.ends.push(plan.places.len() as u32);
            });
        }
        Plan { symbols: vec![chunk], ..plan }
    }
}

impl Pass for CoveragePass<'_> {
    /// With the method that only makes the array.
    type Prepared = (FlagArray, MethodId);

    fn survey(&mut self, program: &mut Program<'_>) -> Result<(), Error> {
        let (mut runs, mut next) = (Vec::new(), 0);
        for dex in program.files() {
            for classes in dex.classes.chunks(CLASSES_PER_TASK) {
                runs.push((&dex.pools, classes, next));
                next += count_methods(classes);
            }
        }
        let plans =
            runs.into_par_iter().map(|(pools, classes, first)| self.plan(program, pools, classes, first));
        for plan in plans.collect::<Vec<_>>() {
            let all = &mut self.plan;
            all.ends.extend(plan.ends.iter().map(|end| end + all.places.len() as u32));
            all.places.extend(plan.places);
            all.symbols.extend(plan.symbols);
            all.blocks += plan.blocks;
        }
        Ok(())
    }

    fn prepare(&self, file: &mut File<'_, '_>) -> Result<Self::Prepared, Error> {
        let pools = file.pools();
        let array = FlagArray {
            field: pools.add_field(COVERAGE_CLASS, "FLAGS", "[B"),
            setter: pools.add_method(COVERAGE_CLASS, "set", &["I"], "V"),
        };
        Ok((array, pools.add_method(COVERAGE_CLASS, "start", &[], "V")))
    }

    fn method(&self, &(array, start): &Self::Prepared, method: &mut Method<'_>) -> dex::Result<()> {
        let (Plan { places, ends, .. }, number) = (&self.plan, method.number().0 as usize);
        let flags = number.checked_sub(1).map_or(0, |before| ends[before])..ends[number];
        if !flags.is_empty() {
            // Numbers count down, so that after a method's first store ART knows the rest to be within the array.
            let last = FIRST_FLAG + places.len() as u32 - 1;
            let flags = flags.map(|at| (places[at as usize], (last - at).cast_signed()));
            method.editor()?.set_flags(array, flags);
        } else if let name = method.name()
            && FIRST_METHODS.contains(&name.name)
            && self.may_change(name.class)
            && !self.filter.excludes(name)
        {
            method.editor()?.on_entry(Call::new(start, []));
        }
        Ok(())
    }
}
