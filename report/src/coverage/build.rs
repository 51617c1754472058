//! From the flags in captures to the lines of the source.

use std::collections::BTreeMap;

use dexlathe_symbols::{Frame, MethodName, Probing, Source, Symbols};
use foldhash::HashMap;
use rayon::prelude::*;

use super::{Counts, Coverage, Group, Method, Ratio};
use crate::Selection;
use crate::build::Part;

/// The coverage of `parts`, if they have any. What a reader must know goes to `notes`.
pub fn of(
    parts: &[Part],
    symbols: &Symbols,
    selection: &Selection,
    notes: &mut Vec<String>,
) -> Option<Coverage> {
    symbols.blocks().next().map(drop)?;
    if !selection.threads.is_empty() {
        notes.push("Coverage is left out, as it is not split by thread.".into());
        return None;
    }
    for part in parts.iter().filter(|part| part.capture.coverage.is_none() && !part.source.is_agent_only()) {
        notes.push(format!(
            "{} holds no coverage, so code that ran there may seem not to have.",
            part.source.path.display()
        ));
    }
    parts.iter().find(|part| part.capture.coverage.is_some())?;

    let (mut is_damaged, mut entered) = (false, None);
    let mut methods = HashMap::<Key, Method>::default();
    for ((block, sources), ran) in symbols.blocks().zip(blocks_that_ran(parts, symbols)) {
        // A method that could not be rewritten sets no flag.
        let Some(container) = symbols.method(block.container).filter(|own| own.probing != Probing::Skipped)
        else {
            continue;
        };
        // A method's first block is its entry.
        if entered.is_none_or(|(last, _)| last != block.container) {
            entered = Some((block.container, ran));
        }
        let mut is_counted = false;
        for source in sources {
            is_damaged |= source.is_none();
            let Some(Source { frame, returns, is_generated }) = source else { continue };
            let key = (is_generated, frame.method, returns);
            let method = methods.entry(key).or_insert_with(|| new_method(frame, returns));
            method.ran |= ran;
            let is_inlined = frame.method != container.start.method;
            method.may_have_run |= ran || is_inlined && entered.is_some_and(|(_, ran)| ran);
            if !is_generated && !std::mem::replace(&mut is_counted, true) {
                method.blocks.add(ran);
            }
            frame.line.into_iter().for_each(|line| *method.lines.entry(line).or_default() |= ran);
        }
    }
    if is_damaged {
        notes.push(format!(
            "Damaged: some lines in {} cannot be read, and are left out.",
            symbols.path().display()
        ));
    }
    let filter = &selection.methods;
    methods.retain(|&(_, name, _), _| filter.is_empty() || filter.selects(name));
    Some(grouped(methods.into_iter().collect()))
}

/// Whether a method is generated, its name, and what it returns.
type Key<'s> = (bool, MethodName<'s>, &'s str);

fn blocks_that_ran(parts: &[Part], symbols: &Symbols) -> Vec<bool> {
    let blocks: Vec<_> = symbols.blocks().map(|(block, _)| block).collect();
    let with_flags: Vec<_> = (0..blocks.len()).rev().filter(|&at| blocks[at].has_flag).collect();
    let mut ran = vec![false; blocks.len()];
    for part in parts {
        let flags = part.capture.coverage.iter().flatten().filter(|(span, _)| part.has_span(*span));
        flags.filter_map(|(_, flag)| with_flags.get(flag.index())).for_each(|&block| ran[block] = true);
    }
    for (at, block) in blocks.iter().enumerate().rev() {
        if let Some(implied) = block.implies.and_then(|back| at.checked_sub(back as usize)) {
            ran[implied] |= ran[at];
        }
    }
    ran
}

fn package(class: &str) -> &str {
    class.rsplit_once('.').map_or("", |(package, _)| package)
}

fn new_method(Frame { method, file, .. }: Frame, returns: &str) -> Method {
    // R8 names no file for a class that it has inlined whole, or whose file is named after it.
    let outermost =
        method.class.rsplit('.').next().and_then(|name| name.split('$').find(|part| !part.is_empty()));
    let outermost = outermost.unwrap_or_default();
    let guess = || {
        outermost.strip_suffix("Kt").map_or_else(|| format!("{outermost}.java"), |stem| format!("{stem}.kt"))
    };
    let folder = method.class[..method.class.rfind('.').map_or(0, |dot| dot + 1)].replace('.', "/");
    Method {
        name: method.to_string(),
        returns: returns.to_owned(),
        file: folder + &file.map_or_else(guess, str::to_owned),
        ran: false,
        may_have_run: false,
        blocks: Ratio::default(),
        lines: BTreeMap::new(),
    }
}

fn grouped(mut methods: Vec<(Key, Method)>) -> Coverage {
    methods.par_sort_unstable_by_key(|&((_, name, returns), _)| (package(name.class), name, returns));
    let (mut generated, mut packages) = (Vec::new(), Vec::<Group<Group<Method>>>::new());
    for ((is_generated, name, _), method) in methods {
        if is_generated {
            generated.extend(method.ran.then_some(method));
        } else {
            members(members(&mut packages, package(name.class)), name.class).push(method);
        }
    }
    packages.par_iter_mut().for_each(|package| {
        package.members.iter_mut().for_each(|class| class.counts = Counts::of(&class.members));
        package.counts = Counts::of(package.members.iter().flat_map(|class| &class.members));
    });
    let mut coverage = Coverage { counts: Counts::default(), packages, generated };
    coverage.counts = Counts::of(coverage.methods());
    coverage
}

/// Those of the last group, which is added unless it has this name.
fn members<'g, T>(groups: &'g mut Vec<Group<T>>, name: &str) -> &'g mut Vec<T> {
    if groups.last().is_none_or(|last| last.name != name) {
        groups.push(Group { name: name.to_owned(), counts: Counts::default(), members: Vec::new() });
    }
    &mut groups.last_mut().expect("there is one now").members
}
