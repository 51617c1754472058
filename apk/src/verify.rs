//! Checking a whole app as Android would: its alignment, and each DEX file, class and method.

use dexlathe_dex::code::{Body, Label};
use dexlathe_dex::read::DexFile;
pub use dexlathe_dex::verify::Severity;
use dexlathe_dex::verify::{Hierarchy, Scope, Verifier, check_structure};
use dexlathe_dex::{Class, Code, Dex, Method, Pools};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::app::{PackageKind, in_order};
use crate::error::{Within, fail};
use crate::{App, Entry, Part, Result};

const SMALL_PAGE: u16 = 4096;

/// What [`App::verify`] found.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    /// How many DEX files were checked. Each member of a container counts.
    pub dex_files: usize,
    /// How many classes they define.
    pub classes: usize,
    /// How many of their methods have code.
    pub methods: usize,
    /// What Android rejects, and methods whose locks keep them in the interpreter.
    pub findings: Vec<Fault>,
    /// What Android accepts, though it throws when it runs or loads slowly.
    pub warnings: Vec<Fault>,
}

/// One thing that is wrong with an app.
#[derive(Debug, Serialize)]
pub struct Fault {
    /// What Android does about it.
    #[serde(serialize_with = "as_text")]
    pub severity: Severity,
    /// The package or DEX file.
    pub file: String,
    /// The class's descriptor, unless the fault is the file's.
    pub class: Option<String>,
    /// The method, as `LClass;->name(I)V`.
    pub method: Option<String>,
    /// The instruction's offset, in code units.
    pub pc: Option<u32>,
    /// What is wrong.
    pub message: String,
    /// The code around the instruction.
    pub smali: Option<String>,
}

fn as_text<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(severity)
}

impl Fault {
    fn new(severity: Severity, file: &str, message: impl ToString) -> Self {
        let (file, message) = (file.to_owned(), message.to_string());
        Self { severity, file, class: None, method: None, pc: None, message, smali: None }
    }
}

impl Verdict {
    /// How many faults have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().chain(&self.warnings).filter(|fault| fault.severity == severity).count()
    }

    fn add(&mut self, fault: Fault) {
        if fault.severity == Severity::Soft { &mut self.warnings } else { &mut self.findings }.push(fault);
    }
}

/// Shows the code around an instruction.
pub type Show = fn(&Pools<'_>, &Body, Label) -> String;

impl App {
    /// Checks the app, on all cores. It fails only if a file cannot be read at all, or is past a limit.
    pub fn verify(&self, show: Show) -> Result<Verdict> {
        let mut verdict = Verdict::default();
        let mut files = Vec::new();
        for part in self.parts() {
            part.alignment_faults().into_iter().for_each(|fault| verdict.add(fault));
            files.extend(part.dex_files()?);
        }
        let mut models = Vec::new();
        for (file, loaded) in files.iter().zip(in_order(files.par_iter().with_max_len(1).map(load))?) {
            match loaded {
                Ok(members) => models.extend(members.into_iter().map(|dex| (&file.location, dex))),
                Err(fault) => verdict.add(Fault::new(Severity::Rejected, &file.location, fault)),
            }
        }
        let hierarchy = Hierarchy::new(models.iter().map(|(_, dex)| dex));
        for (position, (file, dex)) in models.iter().enumerate() {
            let check =
                FileCheck { file, pools: &dex.pools, scope: hierarchy.scope(position, &dex.pools), show };
            let classes = dex.classes.par_iter().enumerate();
            let loaded = classes.filter(|(index, class)| check.scope.is_first_definition(*index, class));
            let faults =
                loaded.map_init(Verifier::default, |verifier, (_, class)| check.class(verifier, class));
            for fault in faults.flatten_iter().collect::<Vec<_>>() {
                if let (Severity::Unchecked, Some(method)) = (fault.severity, &fault.method) {
                    fail!("{file}: {method}: {}", fault.message);
                }
                verdict.add(fault);
            }
            let methods = dex.classes.iter().flat_map(|class| &class.methods);
            verdict.methods += methods.filter(|method| method.code.is_some()).count();
            verdict.classes += dex.classes.len();
            verdict.dex_files += 1;
        }
        Ok(verdict)
    }
}

impl Part {
    /// Each entry of an APK that is not aligned, or is compressed where Android needs it stored.
    ///
    /// The installer refuses an entry that it must map and cannot. Other misplaced entries only cost time, or
    /// fail on devices with 16 KB pages.
    pub fn alignment_faults(&self) -> Vec<Fault> {
        let Some(manifest) = self.manifest().filter(|_| self.package.kind == PackageKind::Apk) else {
            return Vec::new();
        };
        let fault = |entry: &Entry| {
            let (name, offset, alignment) = (entry.name.escape_debug(), entry.offset, entry.alignment());
            let is_mapped = manifest.needs_stored(&entry.name);
            if is_mapped && !entry.stored {
                let message = format_args!("{name}: is compressed, but this app needs it stored");
                return Some(Fault::new(Severity::Rejected, self.name(), message));
            }
            let is_misplaced = !offset.is_multiple_of(alignment.into()) && !entry.name.ends_with('/');
            let is_refused = is_mapped && !offset.is_multiple_of(alignment.min(SMALL_PAGE).into());
            let severity = if is_refused { Severity::Rejected } else { Severity::Soft };
            let message = format_args!("{name}: starts at offset {offset}, not at a multiple of {alignment}");
            is_misplaced.then(|| Fault::new(severity, self.name(), message))
        };
        self.entries().filter_map(fault).collect()
    }
}

/// The models in a file, or why ART refuses it. One that is truncated, or no DEX at all, is bad input.
fn load(file: &crate::DexFile) -> Result<dexlathe_dex::Result<Vec<Dex<'_>>>> {
    let parsed = DexFile::parse_all(&file.bytes);
    let has_header = parsed.as_ref().err().is_none_or(|error| error.offset() != Some(0));
    let loaded = parsed.and_then(|members| {
        check_structure(&members)?;
        members.into_iter().map(DexFile::into_model).collect()
    });
    match loaded {
        Err(error) if error.is_limit() || !has_header => Err(error).within(&file.location),
        loaded => Ok(loaded),
    }
}

struct FileCheck<'c> {
    file: &'c str,
    pools: &'c Pools<'c>,
    scope: Scope<'c>,
    show: Show,
}

impl FileCheck<'_> {
    fn class(&self, verifier: &mut Verifier, class: &Class<'_>) -> Vec<Fault> {
        let linkage =
            self.scope.check_class(class).map(|cause| Fault::new(Severity::Rejected, self.file, cause));
        let faults = linkage.into_iter().chain(class.methods.iter().filter_map(|m| self.method(verifier, m)));
        faults
            .map(|fault| Fault { class: Some(self.pools.descriptor(class.ty).to_string()), ..fault })
            .collect()
    }

    fn method(&self, verifier: &mut Verifier, method: &Method<'_>) -> Option<Fault> {
        let Some(Code::Stored(item)) = &method.code else { return None };
        let fault = match item.decode(self.pools) {
            Err(error) => Fault::new(Severity::Rejected, self.file, error.message()),
            Ok(body) => {
                let finding = verifier.check_stored(self.scope, method, item, &body)?;
                let exists = finding.at.index() < body.instructions.len();
                Fault {
                    pc: Some(body.pcs[finding.at.index()].0),
                    smali: exists.then(|| (self.show)(self.pools, &body, finding.at)),
                    ..Fault::new(finding.severity, self.file, finding.message)
                }
            }
        };
        Some(Fault { method: Some(self.pools.show_method(method.id).to_string()), ..fault })
    }
}
