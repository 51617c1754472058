//! What ART would refuse in assembled classes, shown at its line of source.

use std::mem::discriminant;

use dexlathe_dex::verify::{Hierarchy, Scope, Severity, Verifier};
use dexlathe_dex::{Access, Code, Dex, Field, Method, Pools, Value};
use rayon::prelude::*;

use crate::assembly::Place;
use crate::{Assembly, Diagnostic, Result, limits};

/// What ART would refuse to load.
#[derive(Debug)]
pub struct Rejections {
    /// The first few.
    pub shown: Vec<Diagnostic>,
    /// How many there are in all.
    pub count: usize,
}

impl Assembly<'_> {
    /// Verifies each class whose position is `wanted`. The files of `app` supply the classes that these lack.
    pub fn rejections(&self, app: &[&Dex<'_>], wanted: impl Fn(usize) -> bool + Sync) -> Result<Rejections> {
        let hierarchy = Hierarchy::new([&self.dex].into_iter().chain(app.iter().copied()));
        let scope = hierarchy.scope(0, &self.dex.pools);
        let classes = (0..self.dex.classes.len()).into_par_iter().filter(|&class| wanted(class));
        let faults =
            classes.map_init(Verifier::default, |verifier, class| self.faults(class, verifier, scope));
        let faults: Vec<_> = faults.flatten_iter().collect();
        let count = faults.len();
        let shown = faults
            .into_iter()
            .take(limits::DIAGNOSTICS)
            .map(|(place, message)| self.diagnose(place, format!("Android would reject {message}")));
        Ok(Rejections { shown: shown.collect::<Result<_>>()?, count })
    }

    fn faults(&self, class: usize, verifier: &mut Verifier, scope: Scope<'_>) -> Vec<(Place, String)> {
        let (pools, members) = (&self.dex.pools, &self.dex.classes[class]);
        let fields = members.fields.iter().filter(|field| !has_fitting_value(field, pools)).map(|field| {
            (Place::of_class(class), format!("{}: its value is of another type", pools.show_field(field.id)))
        });
        let methods = members.methods.iter().enumerate().filter_map(|(position, method)| {
            let (instruction, cause) = match (declaration_fault(method), &method.code) {
                (Some(cause), _) => (None, cause.to_owned()),
                (None, Some(Code::Edited(body))) => {
                    let finding = verifier.check(scope, method.id, method.access, body)?;
                    (finding.severity == Severity::Rejected).then_some((Some(finding.at), finding.message))?
                }
                _ => return None,
            };
            Some((Place { class, method: Some(position), instruction }, format!("this method: {cause}")))
        });
        fields.chain(methods).collect()
    }
}

/// `CheckStaticFieldTypes` in ART's dex_file_verifier.cc.
fn has_fitting_value(field: &Field, pools: &Pools<'_>) -> bool {
    match (&field.initial, Value::default_for(pools.descriptor(pools[field.id].ty).0)) {
        (None, _) | (Some(Value::String(_) | Value::Type(_)), Value::Null) => true,
        (Some(value), default) => discriminant(value) == discriminant(&default),
    }
}

/// `CheckMethodAccessFlags` in ART's dex_file_verifier.cc.
fn declaration_fault(method: &Method<'_>) -> Option<&'static str> {
    match (method.access.intersects(Access::ABSTRACT | Access::NATIVE), &method.code) {
        (true, Some(_)) => Some("it has code, so it cannot be abstract or native"),
        (false, None) => Some("it has no code, so it must be abstract or native"),
        _ => None,
    }
}
