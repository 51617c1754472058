//! Many sources to one [`Dex`]. Each task parses a run of them into pools of its own, which are then merged.

use std::io::{self, Write};
use std::path::Path;

use dexlathe_dex::code::Label;
use dexlathe_dex::{CallSiteId, Dex, Id, Importer, Pools, Version, Written};
use dexlathe_files::{Output, has_extension};
use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use crate::parse::{ClassOffsets, Unit};
use crate::{Diagnostic, Error, Result, Source};

/// Assembles one text, with one class or several.
pub fn assemble(text: &str) -> Result<Dex<'static>> {
    Ok(Assembly::new(&[Source::Text { name: "smali", text }])?.dex)
}

/// Classes made from text, and where each was written.
pub struct Assembly<'s> {
    /// The classes and their methods in the order of the text, at the lowest version that can hold them.
    pub dex: Dex<'static>,
    sources: &'s [Source<'s>],
    offsets: Vec<ClassOffsets>,
}

/// A class of an [`Assembly`], one of its methods, or an instruction of that.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Place {
    /// A position among the classes.
    pub class: usize,
    /// A position among the class's methods.
    pub method: Option<usize>,
    /// A position in the method's body.
    pub instruction: Option<Label>,
}

impl Place {
    pub fn of_class(class: usize) -> Self {
        Self { class, method: None, instruction: None }
    }
}

impl<'s> Assembly<'s> {
    /// Assembles the sources on all cores. The result does not depend on their number.
    pub fn new(sources: &'s [Source<'s>]) -> Result<Self> {
        // More runs would even out the cores' work, but each repeats the common names for the merge to find.
        let run = sources.len().div_ceil(2 * rayon::current_num_threads()).max(1);
        let parsed = sources.par_chunks(run).with_max_len(1).enumerate();
        let parsed: Vec<_> = parsed.map(|(number, sources)| parse_run(sources, number * run)).collect();
        let (units, faults): (Vec<_>, Vec<_>) = parsed.into_iter().collect::<Result<_>>()?;
        let faults = faults.concat();
        if !faults.is_empty() {
            return Err(faults.into());
        }
        let assembly = Self::merge(sources, units);
        assembly.refuse_twins()?;
        Ok(assembly)
    }

    fn merge(sources: &'s [Source<'s>], units: Vec<Unit>) -> Self {
        let version = units
            .iter()
            .flat_map(|unit| &unit.offsets)
            .map(|class| class.version)
            .max()
            .unwrap_or(Version::V035);
        let (mut dex, mut offsets) = (Dex::new(version), Vec::new());
        let call_sites = merge_call_sites(&units, &mut dex.pools);
        for (unit, call_sites) in units.into_iter().zip(call_sites) {
            let mut importer = Importer::new(&unit.dex.pools, &mut dex.pools);
            (0..).zip(call_sites).for_each(|(old, new)| importer.assume(CallSiteId(old), new));
            let import = |class| importer.class(class).expect("parsed code needs no decoding");
            dex.classes.extend(unit.dex.classes.into_iter().map(import));
            offsets.extend(unit.offsets);
        }
        Self { dex, sources, offsets }
    }

    fn refuse_twins(&self) -> Result<()> {
        let mut first_of = HashMap::with_capacity(self.dex.classes.len());
        for (position, class) in self.dex.classes.iter().enumerate() {
            let Some(first) = first_of.insert(class.ty, position) else { continue };
            let Diagnostic { source, line, .. } = self.diagnose(Place::of_class(first), String::new())?;
            let message = format!("{} is defined twice", self.dex.pools.descriptor(class.ty));
            let mut twin = self.diagnose(Place::of_class(position), message)?;
            twin.hint = Some(format!("the other is at {source}:{line}"));
            return Err(vec![twin].into());
        }
        Ok(())
    }

    /// The lowest version that can hold the class at this position.
    pub fn version_of(&self, class: usize) -> Version {
        self.offsets[class].version
    }

    /// Writes one DEX file; or, if `path` ends in `.jar` or `.zip`, an archive of as many as the ids need.
    pub fn write(&self, path: &Path) -> Result<Vec<Written>> {
        let unfit = |cause| Error::Dex { location: path.display().to_string(), cause };
        let is_named = |extensions: &[&str]| extensions.iter().any(|known| has_extension(path, known));
        if is_named(&["apk", "aab", "apks", "xapk", "apkm", "smali"]) {
            let cause = io::Error::other(
                "the output is a DEX file or a jar, so name it that; to change an app, add --into APP",
            );
            return Err(dexlathe_files::Error::at(path)(cause).into());
        }
        let files = self.dex.write_split(|_| false).map_err(unfit)?;
        let mut output = Output::create(path)?;
        let written = match &files[..] {
            _ if is_named(&["jar", "zip"]) => write_archive(&mut output, &files),
            [only] => output.write_all(&only.bytes),
            _ => Err(io::Error::other(format!(
                "one DEX has 65536 methods or fields at most, and these classes fill {}; name the output *.jar to get them all",
                files.len()
            ))),
        };
        written.map_err(dexlathe_files::Error::at(path))?;
        output.commit()?;
        Ok(files)
    }

    /// Says `message` of a place, with its line of source.
    pub(crate) fn diagnose(&self, place: Place, message: String) -> Result<Diagnostic> {
        let class = &self.offsets[place.class];
        let offset = place.method.map_or(class.header, |method| {
            let method = &class.methods[method];
            place
                .instruction
                .and_then(|at| method.instructions.get(at.index()))
                .map_or(method.header, |&at| at)
        });
        let source = &self.sources[class.source];
        let bytes = source.read()?;
        Ok(Diagnostic::new(
            source.name(),
            &String::from_utf8_lossy(&bytes),
            offset as usize..bytes.len(),
            message,
            None,
        ))
    }
}

/// Stored and aligned, so that ART maps the files in place.
fn write_archive(output: &mut Output, files: &[Written]) -> io::Result<()> {
    let mut archive = zip::ZipWriter::new(output);
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Stored)
        .with_alignment(4);
    for (file, number) in files.iter().zip(1..) {
        let name = if number == 1 { "classes.dex".to_owned() } else { format!("classes{number}.dex") };
        archive.start_file(name, options)?;
        archive.write_all(&file.bytes)?;
    }
    Ok(archive.finish().map(drop)?)
}

/// Parses sources whose numbers start at `first`. A fault ends only its own source.
fn parse_run(sources: &[Source<'_>], first: usize) -> Result<(Unit, Vec<Diagnostic>)> {
    let (mut unit, mut faults) = (Unit::new(), Vec::new());
    for (source, number) in sources.iter().zip(first..) {
        let bytes = source.read()?;
        if let Err(fault) = unit.parse(&bytes, number) {
            let text = String::from_utf8_lossy(&bytes);
            faults.push(Diagnostic::new(source.name(), &text, fault.span, fault.message, fault.hint));
        }
    }
    unit.members = HashMap::new();
    Ok((unit, faults))
}

/// Adds all call sites to `pools`, and gives the new id of each, unit by unit.
///
/// Uses with the same name and contents are one site. Sites go in the order of their names' numbers, so that
/// `call_site_7` keeps its name when it is disassembled again.
fn merge_call_sites(units: &[Unit], pools: &mut Pools<'static>) -> Vec<Vec<CallSiteId>> {
    let mut uses = Vec::new();
    for (position, unit) in units.iter().enumerate().filter(|(_, unit)| !unit.call_site_names.is_empty()) {
        let mut importer = Importer::new(&unit.dex.pools, pools);
        for (name, old) in unit.call_site_names.iter().zip((0..).map(CallSiteId)) {
            let mut values = unit.dex.pools[old].clone();
            values.iter_mut().for_each(|value| importer.value(value));
            uses.push((name, values, position, old));
        }
    }
    uses.sort_by_key(|&(name, ..)| (name.len(), name));
    let mut ids: Vec<_> = units.iter().map(|unit| vec![CallSiteId(0); unit.call_site_names.len()]).collect();
    let mut known = HashMap::new();
    for (name, values, position, old) in uses {
        // Values hold floats and so have no hash, but their text tells them apart.
        let site = known.entry((name, format!("{values:?}")));
        ids[position][old.index()] = *site.or_insert_with(|| pools.add_call_site(values));
    }
    ids
}
