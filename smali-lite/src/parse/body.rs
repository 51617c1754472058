//! A method's code while it is read, and what turns it into a [`Body`].

use std::ops::Range;

use dexlathe_dex::code::{Body, DebugInfo, Instruction, Label, Line, Operand, Payload};
use dexlathe_dex::{Flow, TypeId};
use foldhash::HashMap;

use super::tries::{self, Catch};
use super::{Fault, Parsed, Parser};
use crate::limits;

/// Until it is finished, each label in its instructions, payloads and catches is an index into `labels`.
#[derive(Default)]
pub(super) struct Draft<'t> {
    pub body: Body,
    pub debug: DebugInfo,
    /// Where each instruction starts in the text.
    pub offsets: Vec<u32>,
    /// Where `.registers` or `.locals` stands.
    pub frame_offset: Option<usize>,
    catches: Vec<Catch>,
    labels: Vec<NamedLabel>,
    label_names: HashMap<&'t str, Label>,
}

struct NamedLabel {
    first_mention: Range<usize>,
    position: Option<Label>,
}

impl<'t> Parser<'t, '_> {
    pub(super) fn label(&mut self, draft: &mut Draft<'t>) -> Parsed<Label> {
        let start = self.text.start();
        if !self.text.eat(":") {
            return Err(self.text.expected("a label").hint("labels start with a colon: `:done`"));
        }
        self.name_text()?;
        Ok(*draft.label_names.entry(self.text.since(start)).or_insert_with(|| {
            draft.labels.push(NamedLabel { first_mention: start..self.text.at, position: None });
            Label(draft.labels.len() as u32 - 1)
        }))
    }

    pub(super) fn define_label(&mut self, draft: &mut Draft<'t>) -> Parsed<()> {
        let (start, label, here) = (self.text.start(), self.label(draft)?, draft.here());
        match draft.labels[label.index()].position.replace(here) {
            None => Ok(()),
            Some(_) => Err(self.text.fault(start, "the method has this label already")),
        }
    }

    /// Reads `{:start .. :end} :handler`.
    pub(super) fn catch(&mut self, offset: usize, ty: Option<TypeId>, draft: &mut Draft<'t>) -> Parsed<()> {
        let mut after = |token| self.text.expect(token).and_then(|()| self.label(draft));
        let (start, end, handler) = (after("{")?, after("..")?, after("}")?);
        draft.catches.push(Catch { span: offset..self.text.at, ty, start, end, handler });
        Ok(())
    }
}

impl Draft<'_> {
    pub fn new(ins: u16) -> Self {
        Self { body: Body { ins, ..Body::default() }, ..Self::default() }
    }

    /// The position of the next instruction.
    pub fn here(&self) -> Label {
        Label(self.body.instructions.len() as u32)
    }

    pub fn push(&mut self, offset: usize, instruction: Instruction) {
        self.offsets.push(offset as u32);
        self.body.instructions.push(instruction);
    }

    pub fn push_payload(&mut self, offset: usize, payload: Payload) -> Parsed<()> {
        if payload.targets().len() > u16::MAX.into() {
            return Err(Fault::new(offset..usize::MAX, "a switch can have 65535 cases at most"));
        }
        self.push(
            offset,
            Instruction { operand: Operand::Payload(self.body.payloads.len() as u32), ..Instruction::NOP },
        );
        self.body.payloads.push(payload);
        Ok(())
    }

    pub fn finish(&mut self) -> Parsed<Body> {
        self.resolve_labels()?;
        tries::flatten(&self.catches, &mut self.body)?;
        self.separate_payloads()?;
        let (mut body, mut debug) = (std::mem::take(&mut self.body), std::mem::take(&mut self.debug));
        if debug != DebugInfo::default() {
            separate_inner_lines(&mut debug, Label(body.instructions.len() as u32));
            body.debug = Some(debug);
        }
        body.instructions.shrink_to_fit();
        Ok(body)
    }

    fn resolve_labels(&mut self) -> Parsed<()> {
        if self.labels.is_empty() {
            return Ok(());
        }
        let positions = self
            .labels
            .iter()
            .zip(0..)
            .map(|(label, index)| label.position.ok_or_else(|| self.undefined(Label(index))));
        let positions = positions.collect::<Parsed<Vec<_>>>()?;
        let branches =
            self.body.instructions.iter_mut().filter_map(|instruction| match &mut instruction.operand {
                Operand::Target(label) => Some(label),
                _ => None,
            });
        let cases = self.body.payloads.iter_mut().flat_map(Payload::targets_mut);
        let catches =
            self.catches.iter_mut().flat_map(|catch| [&mut catch.start, &mut catch.end, &mut catch.handler]);
        branches.chain(cases).chain(catches).for_each(|label| *label = positions[label.index()]);
        Ok(())
    }

    fn undefined(&self, missing: Label) -> Box<Fault> {
        let name = self.label_names.iter().find(|&(_, &label)| label == missing).map_or("", |(name, _)| name);
        let defined =
            self.label_names.iter().filter(|(_, label)| self.labels[label.index()].position.is_some());
        Fault::new(self.labels[missing.index()].first_mention.clone(), "the method has no such label")
            .suggest(name, defined.map(|(&name, _)| name))
    }

    /// Targets count from their switch, so each switch after the first that names a payload gets a copy.
    fn separate_payloads(&mut self) -> Parsed<()> {
        if self.body.payloads.is_empty() {
            return Ok(());
        }
        let (mut is_taken, mut copied) = (vec![false; self.offsets.len()], 0);
        for switch in 0..self.offsets.len() {
            let (instruction, offset) = (self.body.instructions[switch], self.offsets[switch] as usize);
            let Some(place) = instruction.target().filter(|_| instruction.opcode.flow() == Flow::Switch)
            else {
                continue;
            };
            let Some(payload) =
                self.body.payload_at(place).filter(|payload| !matches!(payload, Payload::Array { .. }))
            else {
                continue;
            };
            if std::mem::replace(&mut is_taken[place.index()], true) {
                copied += payload.targets().len();
                if copied > limits::COPIED_CASES {
                    return Err(Fault::new(offset..usize::MAX, "too many switches share this payload"));
                }
                let (copy, place) = (payload.clone(), self.here());
                self.body.instructions[switch].operand = Operand::Target(place);
                self.push_payload(offset, copy)?;
            }
        }
        Ok(())
    }
}

/// Finds R8's numbering by pc, and keeps each instruction on the line that it had.
///
/// R8 gives every code unit a line, from 1 up. Text shows those from inside an instruction before the next
/// one's own, and ART reports the first of several on one address. So they go back inside.
fn separate_inner_lines(debug: &mut DebugInfo, end: Label) {
    let runs = || debug.lines.chunk_by(|a, b| a.at == b.at);
    let counts_up =
        |run: &[Line]| run.array_windows().all(|[a, b]| a.number.checked_add(1) == Some(b.number));
    if !debug.lines.iter().any(|line| line.number <= 1) || !runs().all(counts_up) {
        return;
    }
    let mut lines = Vec::new();
    for run in runs() {
        let is_between = run[0].at != Label(0) && run[0].at != end;
        let (inner, own) = run.split_at(if is_between { run.len() - 1 } else { 0 });
        debug.inner_lines.extend(inner);
        lines.extend(own);
    }
    debug.lines = lines;
}
