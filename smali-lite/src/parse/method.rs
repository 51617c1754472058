//! A method: its header, its frame, its parameters and its directives.

use dexlathe_dex::code::{DebugEvent, Line, Reg};
use dexlathe_dex::{Access, Kind, Method, MethodRef, TypeId};

use super::body::Draft;
use super::value::AnnotationSet;
use super::{MethodOffsets, Parsed, Parser};
use crate::syntax::{Holder, UNDECODABLE};

const DIRECTIVES: [&str; 14] = [
    ".registers",
    ".locals",
    ".param",
    ".annotation",
    ".line",
    ".local",
    ".prologue",
    ".epilogue",
    ".source",
    ".catch",
    ".catchall",
    ".array-data",
    ".packed-switch",
    ".sparse-switch",
];

impl<'t> Parser<'t, '_> {
    /// Reads what follows the `.method` at `header`.
    pub(super) fn method(&mut self, header: usize) -> Parsed<(Method<'static>, MethodOffsets)> {
        let (access, name) = self.flags_and_name(Holder::Method, b'(')?;
        let (class, proto) = (self.class, self.proto()?);
        let mut method =
            Method::new(self.pools().add_method_ref(MethodRef { class, name, proto }), access, None);
        let ins = self.pools().parameter_width(proto) + usize::from(!access.contains(Access::STATIC));
        let ins =
            u16::try_from(ins).map_err(|_| self.text.fault(header, "the method has too many parameters"))?;
        let (mut draft, mut annotations) = (Draft::new(ins), AnnotationSet::default());
        loop {
            let start = self.text.start();
            match self.text.peek() {
                Some(b':') => self.define_label(&mut draft)?,
                Some(b'.') | None => match self.text.directive() {
                    (".end", "method") => break,
                    (".param", _) => self.parameter(&mut method, &mut draft, &mut annotations)?,
                    (".annotation", _) => {
                        self.text.at = start;
                        self.annotations().and_then(|items| self.annotate(&mut annotations, items))?;
                    }
                    ("" | ".method" | ".field" | ".class", _) => {
                        return Err(self.text.fault(header, "this method has no `.end method`"));
                    }
                    directive => self.code_directive(start, directive, &mut draft)?,
                },
                Some(_) => self.instruction(&mut draft)?,
            }
        }
        method.annotations = annotations.items;
        let may_have_code = !access.intersects(Access::ABSTRACT | Access::NATIVE);
        if !draft.offsets.is_empty() || may_have_code && draft.frame_offset.is_some() {
            if draft.frame_offset.is_none() {
                return Err(self.without_frame(header));
            }
            method.code = Some(draft.finish()?.into());
        }
        Ok((method, MethodOffsets { header: header as u32, instructions: draft.offsets }))
    }

    fn without_frame(&self, start: usize) -> Box<super::Fault> {
        let fault = self.text.fault(start, "the method does not say how many registers it has");
        fault.hint("start it with `.locals N`, or with `.registers N`, which counts the parameters too")
    }

    fn code_directive(&mut self, start: usize, directive: (&str, &str), draft: &mut Draft<'t>) -> Parsed<()> {
        let event = match directive {
            (".line", _) => {
                let line = Line { at: draft.here(), number: self.line_number()? };
                draft.debug.lines.push(line);
                return Ok(());
            }
            (".registers" | ".locals", _) => return self.frame(start, directive.0, draft),
            (".catch", _) => return self.ty().and_then(|ty| self.catch(start, Some(ty), draft)),
            (".catchall", _) => return self.catch(start, None, draft),
            (".array-data", _) => return self.array_data(start, draft),
            (".packed-switch", _) => return self.packed_switch(start, draft),
            (".sparse-switch", _) => return self.sparse_switch(start, draft),
            (".local", _) => self.local(draft)?,
            (".end", "local") => DebugEvent::EndLocal(self.register(draft)?),
            (".restart", "local") => DebugEvent::RestartLocal(self.register(draft)?),
            (".prologue", _) => DebugEvent::PrologueEnd,
            (".epilogue", _) => DebugEvent::EpilogueBegin,
            (".source", _) => {
                DebugEvent::SetFile((self.text.peek() == Some(b'"')).then(|| self.string()).transpose()?)
            }
            (UNDECODABLE, _) => {
                let fault = self.text.fault(start, "this method's code could not be disassembled");
                return Err(fault.hint("write code in its place, or leave the class out"));
            }
            (".end", _) => {
                return Err(self
                    .text
                    .fault(start, "nothing of this kind is open")
                    .hint("a method ends in `.end method`"));
            }
            (unknown, _) => {
                return Err(self
                    .text
                    .fault(start, "a method has no such directive")
                    .suggest(unknown, DIRECTIVES));
            }
        };
        draft.debug.events.push((draft.here(), event));
        Ok(())
    }

    /// Lines are unsigned, so those of 2^31 and more are no faulty `int`.
    fn line_number(&mut self) -> Parsed<u32> {
        let start = self.text.start();
        if let Ok(number) = self.text.word().parse() {
            return Ok(number);
        }
        self.text.at = start;
        Ok(self.text.constant_within(32)? as u32)
    }

    fn frame(&mut self, start: usize, directive: &str, draft: &mut Draft<'t>) -> Parsed<()> {
        let (count, ins) = (self.text.constant()?, draft.body.ins);
        if draft.frame_offset.replace(start).is_some_and(|earlier| earlier != start) {
            return Err(self.text.fault(start, "the method has `.registers` or `.locals` already"));
        }
        let registers = count.saturating_add(if directive == ".locals" { ins.into() } else { 0 });
        draft.body.registers = match u16::try_from(registers) {
            Ok(registers) if registers >= ins => registers,
            _ if registers > ins.into() => {
                return Err(self.text.fault(start, "a method can have 65535 registers at most"));
            }
            _ => {
                let fault = self.text.fault(start, format_args!("the parameters alone take {ins} registers"));
                return Err(fault.hint("`.registers` counts them, with `this`, and `.locals` does not"));
            }
        };
        Ok(())
    }

    /// The register of the first parameter. smali lets the frame be stated after its use.
    fn first_parameter(&mut self, start: usize, draft: &mut Draft<'t>) -> Parsed<u16> {
        if draft.frame_offset.is_none() {
            let missing = self.without_frame(start);
            let here = self.text.clone();
            loop {
                self.text.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
                match (self.text.peek(), self.text.at, self.text.directive()) {
                    (None, ..) | (.., (".end", "method")) => return Err(missing),
                    (_, at, (directive @ (".registers" | ".locals"), _)) => {
                        break self.frame(at, directive, draft)?;
                    }
                    _ => {}
                }
            }
            self.text = here;
        }
        Ok(draft.body.registers - draft.body.ins)
    }

    /// Reads `v3` or `p1`. One past the frame is left for the verifier to find.
    #[inline]
    pub(super) fn register(&mut self, draft: &mut Draft<'t>) -> Parsed<Reg> {
        let (start, bank) = (self.text.start(), self.text.peek());
        let number = match bank {
            Some(b'v' | b'p') => self.text.word()[1..].parse::<u64>().ok(),
            _ => None,
        };
        let Some(number) = number else {
            self.text.at = start;
            return Err(self.text.expected("a register"));
        };
        let first = if bank == Some(b'p') { self.first_parameter(start, draft)? } else { 0 };
        let number = u16::try_from(number.saturating_add(first.into()));
        number.map(Reg).map_err(|_| self.text.fault(start, "the last register is v65535"))
    }

    fn parameter(
        &mut self,
        method: &mut Method<'_>,
        draft: &mut Draft<'t>,
        outer: &mut AnnotationSet,
    ) -> Parsed<()> {
        let start = self.text.start();
        // A method without code has no frame, and `pN` needs none.
        let wanted = match self.text.word().strip_prefix('p').and_then(|number| number.parse().ok()) {
            Some(number) => Some(number),
            None => {
                self.text.at = start;
                self.register(draft)?.0.checked_sub(self.first_parameter(start, draft)?)
            }
        };
        let pools = &self.unit.dex.pools;
        let types = &pools[pools[method.id].proto].parameters;
        let mut next = u16::from(!method.access.contains(Access::STATIC));
        let is_wanted = |&ty: &TypeId| {
            let register = next;
            next += pools.kind(ty).map_or(1, Kind::width);
            Some(register) == wanted
        };
        let (count, Some(position)) = (types.len(), types.iter().position(is_wanted)) else {
            let hint =
                "`p0` is `this` unless the method is static, and a long or a double takes two registers";
            return Err(self.text.fault(start, "no parameter starts in this register").hint(hint));
        };
        if self.text.eat(",") {
            draft.debug.parameter_names.resize(count, None);
            draft.debug.parameter_names[position] = Some(self.string()?);
        }
        let annotations = self.inner_annotations("param", outer)?;
        if !annotations.is_empty() {
            method.parameter_annotations.resize(count, Vec::new());
            method.parameter_annotations[position].extend(annotations);
        }
        Ok(())
    }

    /// Reads `v0, "name":Type, "signature"`, where `null` and `V` stand for what is absent.
    fn local(&mut self, draft: &mut Draft<'t>) -> Parsed<DebugEvent> {
        let (register, mut name, mut ty, mut signature) = (self.register(draft)?, None, None, None);
        if self.text.eat(",") {
            name = (!self.text.eat("null")).then(|| self.string()).transpose()?;
            self.text.expect(":")?;
            ty = (!self.text.eat("V")).then(|| self.ty()).transpose()?;
            signature = self.text.eat(",").then(|| self.string()).transpose()?;
        }
        Ok(DebugEvent::StartLocal { register, name, ty, signature })
    }
}
