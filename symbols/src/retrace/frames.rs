//! The source frames that one frame of a stack trace stands for (R8's `doc/retrace.md`).

use crate::mapping::members::{Members, Note, Stretch};
use crate::{MethodName, limits};

/// What the lines above a frame say about it.
#[derive(Default)]
pub struct Context {
    /// The descriptor of the exception, if this is its first frame.
    pub thrown: Option<String>,
    /// The position in the outline that this frame called.
    pub outline_position: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceFrame<'t> {
    pub class: &'t str,
    pub method: &'t str,
    pub line: Option<u32>,
}

/// Each inline stack that the frame can stand for; none if the mapping does not cover it.
/// A stack is empty if R8 made all its code. Leaves `context` as the next frame needs it.
pub fn alternatives<'t>(
    members: &Members<'t>,
    name: &str,
    mut position: Option<u32>,
    notes_are_per_method: bool,
    context: &mut Context,
) -> Vec<Vec<SourceFrame<'t>>> {
    let Context { thrown, outline_position } = std::mem::take(context);
    let mut found = stretches_at(members, name, position);
    // R8 no longer maps a method's preamble, which has line 0 or none. Only the method itself is there.
    if notes_are_per_method && position.map_or(found.len() > 1, |line| line == 0 && found.is_empty()) {
        let methods = members.methods_named(name).iter().map(|method| &members.stretches(method)[0]);
        let stacks = methods.map(|first| {
            let MethodName { class, name, .. } = members.outermost(first).method;
            (!first.synthesized)
                .then_some(SourceFrame { class, method: name, line: None })
                .into_iter()
                .collect()
        });
        return distinct(stacks.collect());
    }
    if let Some(in_outline) = outline_position
        && let Some(&in_caller) =
            found.iter().flat_map(|found| &found.stretch.notes).find_map(|note| match note {
                Note::OutlineCallsite { positions } => positions.get(in_outline.to_string().as_str()),
                _ => None,
            })
    {
        position = Some(in_caller);
        found = stretches_at(members, name, position);
    }

    let mut stacks = Vec::new();
    for &Found { stretch, first } in &found {
        let is_outline = stretch.notes.iter().chain(&first.notes).any(|note| matches!(note, Note::Outline));
        if is_outline {
            context.outline_position = position;
        }
        let mut stack = members.stack(stretch);
        stack = stack.get(frames_to_remove(stretch, thrown.as_deref())..).unwrap_or(stack);
        if is_outline || stretch.synthesized || first.synthesized && notes_are_per_method {
            stack = stack.split_last().map_or(stack, |(_, inner)| inner);
        }
        let frames: Vec<_> = (stack.iter())
            .map(|origin| {
                let line = match position {
                    Some(position) => Some(*stretch.lines(origin, position).start()),
                    None => {
                        origin.lines.filter(|&(a, b)| a == b && a > 0 && found.len() == 1).map(|(a, _)| a)
                    }
                };
                SourceFrame { class: origin.method.class, method: origin.method.name, line }
            })
            .collect();
        if let (Some(innermost), Some(position)) = (stack.first(), position) {
            for line in stretch.lines(innermost, position).skip(1).take(limits::ALTERNATIVE_LINES) {
                let other = SourceFrame { line: Some(line), ..frames[0] };
                stacks.push([&[other], &frames[1..]].concat());
            }
        }
        stacks.push(frames);
    }
    distinct(stacks)
}

fn distinct(mut stacks: Vec<Vec<SourceFrame>>) -> Vec<Vec<SourceFrame>> {
    stacks.sort_unstable();
    stacks.dedup();
    stacks
}

struct Found<'m, 't> {
    stretch: &'m Stretch<'t>,
    /// The first of the same method.
    first: &'m Stretch<'t>,
}

/// In each method of that name, the first stretch with the position; or without a position, all of them.
fn stretches_at<'m, 't>(members: &'m Members<'t>, name: &str, position: Option<u32>) -> Vec<Found<'m, 't>> {
    let search = |fits: &dyn Fn(&Stretch) -> bool, most: usize| -> Vec<_> {
        let methods = members.methods_named(name).iter().map(|method| members.stretches(method));
        let in_method = |all: &'m [Stretch<'t>]| {
            all.iter()
                .filter(|stretch| fits(stretch))
                .take(most)
                .map(|stretch| Found { stretch, first: &all[0] })
        };
        methods.flat_map(in_method).collect()
    };
    let Some(position) = position else { return search(&|_| true, usize::MAX) };
    let covering = search(&|stretch| stretch.covers(position), 1);
    if covering.is_empty() { search(&|stretch| stretch.positions.is_none(), usize::MAX) } else { covering }
}

/// How many inlined frames had not really been entered, as when an inlined call's receiver was null.
fn frames_to_remove(stretch: &Stretch, thrown: Option<&str>) -> usize {
    fn argument<'a>(call: &'a str, function: &str) -> Option<&'a str> {
        call.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')')
    }
    let holds = |condition: &&str| thrown.is_some() && argument(condition, "throws") == thrown;
    let actions = stretch.notes.iter().flat_map(|note| match note {
        Note::RewriteFrame { conditions, actions } if conditions.iter().all(holds) => actions.as_slice(),
        _ => &[],
    });
    actions
        .filter_map(|action| argument(action, "removeInnerFrames")?.parse().ok())
        .fold(0, usize::saturating_add)
}
