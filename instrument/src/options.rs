//! What the user can choose.

use std::collections::HashSet;
use std::path::PathBuf;

use dexlathe_apk::Signing;
use dexlathe_symbols::MethodSet;

use crate::Field;

/// Which probes go where. The default is timing and allocation probes, signed with the default key.
#[derive(Clone)]
pub struct Options {
    /// Whether methods are timed.
    pub timing: bool,
    /// Whether allocations are counted.
    pub allocations: bool,
    /// Whether it is recorded which methods and blocks run.
    pub coverage: bool,
    /// Whether even the smallest methods are timed.
    pub all: bool,
    /// Methods to treat as too small to time.
    pub pruned: Vec<MethodSet>,
    /// Whether calls out of the app that may block are timed too.
    pub calls: bool,
    /// Whether timed methods also write sections to the system's trace.
    pub atrace: bool,
    /// Patterns over real names. If there are any, only the methods that match one get probes.
    pub include: Vec<String>,
    /// Patterns for methods that get no probe at all.
    pub exclude: Vec<String>,
    /// Real names of classes. If given, no other class gets probes.
    pub classes: Option<HashSet<String>>,
    /// The app's R8 or ProGuard mapping. Without it, a bundle's own is used.
    pub mapping: Option<PathBuf>,
    /// The options of the JVMTI agent, if the app should attach it. That makes the app debuggable.
    pub agent: Option<String>,
    /// Whether the main thread's messages are timed.
    pub jank: bool,
    /// Whether the shell may profile the app with the system's own tools.
    pub profileable: bool,
    /// Makes it a build to ship. [`for_field`](Self::for_field) sets this.
    pub field: Option<Field>,
    /// Patterns for the methods whose calls are logged.
    pub log: Vec<String>,
    /// A rule file, whose hooks are woven in.
    pub hooks: Option<PathBuf>,
    /// How the output is signed.
    pub signing: Signing,
}

impl Default for Options {
    fn default() -> Self {
        let (include, exclude, classes, mapping, agent, signing) = Default::default();
        Self {
            timing: true,
            allocations: true,
            coverage: false,
            all: false,
            pruned: Vec::new(),
            calls: false,
            atrace: false,
            jank: true,
            profileable: false,
            field: None,
            log: Vec::new(),
            hooks: None,
            include,
            exclude,
            classes,
            mapping,
            agent,
            signing,
        }
    }
}

impl Options {
    /// No probes, recorder or symbol file: the app gets only what the job's own passes add.
    pub fn without_probes() -> Self {
        Self { timing: false, allocations: false, ..Self::default() }
    }

    /// The same for a build to ship, which times no method, and only samples the allocations.
    #[must_use]
    pub fn for_field(self, field: Field) -> Self {
        Self { timing: false, field: Some(field), ..self }
    }

    /// Whether the app gets the recorder, and so has a symbol file.
    pub fn records(&self) -> bool {
        self.timing || self.allocations || self.coverage || self.agent.is_some() || self.field.is_some()
    }

    /// The choice of probes as it would be typed, for a capture's conditions.
    pub(crate) fn filters(&self) -> String {
        let flags = [
            (self.all, "--all"),
            (!self.timing, "--no-timing"),
            (!self.allocations, "--no-allocs"),
            (!self.pruned.is_empty(), "--prune"),
            (self.coverage, "--coverage"),
            (self.calls, "--calls"),
            (self.atrace, "--atrace"),
        ];
        let flags = flags.into_iter().filter(|&(set, _)| set).map(|(_, flag)| flag.to_owned());
        let include = self.include.iter().map(|pattern| format!("--include {pattern}"));
        let exclude = self.exclude.iter().map(|pattern| format!("--exclude {pattern}"));
        let log = self.log.iter().map(|pattern| format!("--log {pattern}"));
        let hooks = self.hooks.iter().map(|_| "--hooks".to_owned());
        let words: Vec<String> = flags.chain(include).chain(exclude).chain(log).chain(hooks).collect();
        if words.is_empty() { "default".to_owned() } else { words.join(" ") }
    }
}
