//! What ART would refuse in assembled classes, shown at its line of source.

use dexlathe_dex::read::DexFile;
use dexlathe_dex::verify::{Hierarchy, Scope, Severity, Verifier, check_structure};
use dexlathe_dex::{Dex, Method, Written};
use rayon::prelude::*;

use crate::assembly::Place;
use crate::{Assembly, Diagnostic, Result, limits};

/// What ART would refuse to load.
#[derive(Debug, Default)]
pub struct Rejections {
    /// The first few.
    pub shown: Vec<Diagnostic>,
    /// How many there are in all.
    pub count: usize,
}

impl Rejections {
    /// These and `more`.
    #[must_use]
    pub fn and(mut self, more: Self) -> Self {
        self.shown.extend(more.shown);
        Self { count: self.count + more.count, ..self }
    }
}

impl Assembly<'_> {
    /// Verifies each class whose position is `wanted`. The files of `app` supply the classes that these lack.
    pub fn rejections(&self, app: &[&Dex<'_>], wanted: impl Fn(usize) -> bool + Sync) -> Result<Rejections> {
        let hierarchy = Hierarchy::new([&self.dex].into_iter().chain(app.iter().copied()));
        let scope = hierarchy.scope(0, &self.dex.pools);
        let classes = (0..self.dex.classes.len()).into_par_iter().filter(|&class| wanted(class));
        let faults =
            classes.map_init(Verifier::default, |verifier, class| self.faults(class, verifier, scope));
        self.locate(faults.flatten_iter().collect())
    }

    /// For each of `files`, which hold only classes of this assembly, the first declaration for which ART
    /// would refuse it whole.
    pub fn file_rejections(&self, files: &[Written]) -> Result<Rejections> {
        let check =
            |file: &Written| DexFile::parse_all(&file.bytes).and_then(|file| check_structure(&file)).err();
        let (pools, classes) = (&self.dex.pools, &self.dex.classes);
        let faults = files.par_iter().filter_map(check).map(|error| {
            // An error starts with its class or member, if it has one.
            let text = error.to_string();
            let class =
                classes.iter().position(|class| text.starts_with(&*pools.descriptor(class.ty).to_str()));
            let is_named = |method: &Method<'_>| text.starts_with(&pools.show_method(method.id).to_string());
            let method = class.and_then(|class| classes[class].methods.iter().position(is_named));
            (Place { method, ..Place::of_class(class.unwrap_or(0)) }, format!("the whole DEX: {text}"))
        });
        self.locate(faults.collect())
    }

    fn locate(&self, faults: Vec<(Place, String)>) -> Result<Rejections> {
        let count = faults.len();
        let shown = faults.into_iter().take(limits::DIAGNOSTICS);
        let shown =
            shown.map(|(place, message)| self.diagnose(place, format!("Android would reject {message}")));
        Ok(Rejections { shown: shown.collect::<Result<_>>()?, count })
    }

    fn faults(&self, position: usize, verifier: &mut Verifier, scope: Scope<'_>) -> Vec<(Place, String)> {
        let class = &self.dex.classes[position];
        let own =
            scope.check_class(class).map(|cause| (Place::of_class(position), format!("this class: {cause}")));
        let methods = class.methods.iter().zip(0..).filter_map(|(method, number)| {
            let body = method.code.as_ref()?.body(&self.dex.pools).ok()?;
            let finding = verifier.check(scope, method.id, method.access, &body)?;
            let place = Place { class: position, method: Some(number), instruction: Some(finding.at) };
            (finding.severity == Severity::Rejected)
                .then(|| (place, format!("this method: {}", finding.message)))
        });
        own.into_iter().chain(methods).collect()
    }
}
