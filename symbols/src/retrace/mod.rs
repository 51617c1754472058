//! Putting real names back into a stack trace or a logcat dump.

mod frames;
mod syntax;

use std::collections::hash_map::Entry;
use std::fmt::Write as _;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use dexlathe_files::Input;
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;

use self::frames::{Context, SourceFrame};
use self::syntax::FrameLine;
use crate::mapping::Text;
use crate::mapping::fit::{map_id_in, same_id};
use crate::mapping::index::Index;
use crate::mapping::members::Members;
use crate::{Error, Symbols, descriptor, limits};

/// What [`retrace`] found.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Retraced {
    /// Frames in the input.
    pub frames: usize,
    /// Those in a class that the mapping lists.
    pub mapped: usize,
    /// Those left as they were because they carry another build's mapping id.
    pub from_other_builds: usize,
}

/// Copies `trace` to `out` with real names, from the mapping or symbol file at `names`.
///
/// Only the classes that the trace names are parsed. `out` is flushed whenever `trace` has to be waited
/// for, so a live log can be piped through. Errors in reading `trace` name `trace_path`.
pub fn retrace(
    names: &Path,
    trace: impl Read,
    trace_path: &Path,
    mut out: impl Write,
) -> Result<Retraced, Error> {
    let input = Input::open(names)?;
    let is_symbol_file = Symbols::recognises(&input);
    let text = if is_symbol_file { Symbols::open(names)?.mapping_text() } else { Text::whole(names, input) };
    let index = Index::new(text.bytes(), names)?;
    if !is_symbol_file {
        index.require_classes()?;
    }
    let mut retracer = Retracer {
        index,
        classes: HashMap::default(),
        context: Context::default(),
        found: Retraced::default(),
    };

    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(trace);
    let mut trace = BufReader::with_capacity(1 << 16, decoded);
    let unreadable = |cause| dexlathe_files::Error { path: trace_path.to_owned(), cause };
    let (mut line, mut result) = (Vec::new(), String::new());
    loop {
        if !trace.buffer().contains(&b'\n') {
            out.flush().map_err(Error::Output)?;
        }
        line.clear();
        match (&mut trace).take(limits::TRACE_LINE_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?
            as u64
        {
            0 => return Ok(retracer.found),
            limits::TRACE_LINE_BYTES => {
                let cause = format!("a line is over {} MiB long", limits::TRACE_LINE_BYTES >> 20);
                return Err(unreadable(io::Error::other(cause)).into());
            }
            _ => {}
        }
        result.clear();
        retracer.line(&String::from_utf8_lossy(&line), &mut result)?;
        out.write_all(result.as_bytes()).map_err(Error::Output)?;
    }
}

struct Retracer<'t> {
    index: Index<'t>,
    /// The classes parsed so far, by their position in the index.
    classes: HashMap<usize, Members<'t>>,
    context: Context,
    found: Retraced,
}

impl Retracer<'_> {
    fn line(&mut self, line: &str, out: &mut String) -> Result<(), Error> {
        let content = line.trim_end_matches(['\r', '\n']);
        let Some(frame) = FrameLine::parse(content) else {
            self.exception(line, out);
            return Ok(());
        };
        self.found.frames += 1;
        let other_build = map_id_in(frame.file).zip(self.index.map_id).is_some_and(|(a, b)| !same_id(a, b));
        self.found.from_other_builds += usize::from(other_build);
        let Some(section) = self.index.find(frame.class).filter(|_| !other_build) else {
            self.context = Context::default();
            out.push_str(line);
            return Ok(());
        };
        self.found.mapped += 1;
        let members = match self.classes.entry(section) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Members::parse(&self.index, &self.index.sections[section])?),
        };
        let holder = self.index.sections[section].real;
        let mut stacks = frames::alternatives(
            members,
            frame.method,
            frame.position,
            self.index.notes_are_per_method,
            &mut self.context,
        );
        if stacks.is_empty() {
            stacks.push(vec![SourceFrame { class: holder, method: frame.method, line: frame.position }]);
        }
        let ending = Some(&line[content.len()..]).filter(|ending| ending.ends_with('\n')).unwrap_or("\n");
        for (choice, stack) in stacks.iter().filter(|stack| !stack.is_empty()).enumerate() {
            for (depth, source) in stack.iter().enumerate() {
                let or = if choice > 0 && depth == 0 { "<OR> " } else { "" };
                out.extend([frame.margin, or, frame.lead, source.class, ".", source.method, "("]);
                out.extend(self.source_file(source.class, holder, frame.file));
                if let Some(line) = source.line {
                    write!(out, ":{line}").expect("a string takes any text");
                }
                out.extend([")", frame.tail, ending]);
            }
        }
        Ok(())
    }

    fn exception(&mut self, line: &str, out: &mut String) {
        let (mut copied, mut thrown) = (0, None);
        for word in syntax::class_names(line) {
            let name = self.index.real_class(&line[word.clone()]).unwrap_or(&line[word.clone()]);
            out.extend([&line[copied..word.start], name]);
            copied = word.end;
            thrown = thrown.or(name.contains('.').then_some(name));
        }
        out.push_str(&line[copied..]);
        if let Some(class) = thrown {
            self.context.thrown = Some(descriptor(class));
        }
    }

    /// The file of `class`, in two pieces. Where nothing tells it, it is guessed from the class as R8 does.
    fn source_file<'a>(&'a self, class: &'a str, holder: &str, shown: &'a str) -> [&'a str; 2] {
        let extension = [".java", ".kt"].into_iter().find(|extension| shown.ends_with(extension));
        if shown.eq_ignore_ascii_case("Native Method") {
            return [shown, ""];
        }
        if let Some(file) =
            self.index.source_file(class).or(extension.filter(|_| class == holder).map(|_| shown))
        {
            return [file, ""];
        }
        let simple = class.rsplit('.').next().unwrap_or(class);
        let outer = simple.split('$').next().filter(|outer| !outer.is_empty()).unwrap_or(simple);
        match outer.strip_suffix("Kt") {
            Some(file) => [file, ".kt"],
            None => [outer, extension.unwrap_or(".java")],
        }
    }
}
