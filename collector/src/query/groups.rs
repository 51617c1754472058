//! Grouping by cause. Roll-ups hold only numbers, so names are found anew each time, and symbols may come late.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use dexlathe_capture::field::{Frame, NameKey, Objects};
use dexlathe_report::field::Namer;
use dexlathe_symbols::{SiteId, Symbols};
use serde::Serialize;

use super::Cause;
use super::sums::{Scope, Sum};
use crate::Collector;
use crate::upload::{ANY_LINE, BuildId, Measure, NO_METHOD};

/// One cause, in all the builds and on all the lines that have it.
#[derive(Debug, Serialize)]
pub struct Group {
    /// Its commonest form in the newest version.
    pub id: Cause,
    pub kind: Measure,
    #[serde(flatten)]
    pub name: Name,
    /// How many app runs it affected.
    pub runs: u64,
    /// How often it happened; for a leak, how many objects there were.
    pub count: u64,
    /// Milliseconds; for a leak, bytes.
    pub total: u64,
    /// The longest time; for a leak, the most objects in one run.
    pub worst: u64,
    /// The oldest version that has it.
    pub first_version: i64,
    /// Whether that is the version in view, or else the newest, and the one before is known not to have it.
    pub is_new: bool,
    /// Its rows, with those for [`ANY_LINE`] of its methods.
    #[serde(skip)]
    pub rows: Vec<Sum>,
    /// Every id that leads to it, in scope or not.
    #[serde(skip)]
    pub ids: Vec<Cause>,
}

/// What a cause is called.
#[derive(Clone, Debug, Serialize)]
pub struct Name {
    /// The method that is blamed; for a leak, the one that allocates.
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// What leaks, or what was thrown.
    #[serde(rename = "type")]
    pub type_name: Option<String>,
    /// False if there is only a number to go by.
    pub is_named: bool,
    /// Tells apart one method's sites of one type from build to build, as their ids and lines cannot.
    #[serde(skip)]
    nth: usize,
}

pub struct Groups {
    /// Those that affect most runs first.
    pub ranked: Vec<Group>,
    /// The builds that have no symbol file, with their version codes.
    pub unnamed_builds: BTreeMap<BuildId, i64>,
}

/// The groups of `totals` that are in `scope`.
pub async fn groups(collector: &Collector, totals: &[Sum], scope: Scope) -> Result<Groups> {
    let builds = totals.iter().map(|sum| sum.cause.build).collect();
    let namers = collector.symbols.of(&collector.store, builds).await?;
    let namer = |sum: &Sum| namers.get(&sum.cause.build).map(|namer| &**namer);
    let is_in_scope = |sum: &Sum| sum.is_recent() && scope.has_version(sum.version);

    let (mut causes, mut wholes) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for sum in totals.iter().filter(|sum| sum.cause.kind.is_cause()) {
        if sum.cause.line != ANY_LINE {
            let name = Name::of(sum.cause, namer(sum));
            let identity = (sum.cause.kind, name.method.clone(), name.type_name.clone(), name.nth);
            causes.entry(identity).or_default().push((sum, name));
        } else if is_in_scope(sum) {
            wholes.insert((sum.cause, sum.version), sum);
        }
    }
    let versions: BTreeSet<_> = totals.iter().map(|sum| sum.version).collect();
    // Anyone with the app's key can claim a version, but only the team adds symbol files.
    let newest_named = totals.iter().filter(|sum| namer(sum).is_some()).map(|sum| sum.version).max();
    let release = scope.version.or(newest_named);
    // Without its names, there is no telling whether the version before had a cause.
    let previous = release.and_then(|release| versions.range(..release).next_back().copied());
    let is_comparable = totals.iter().any(|sum| Some(sum.version) == previous && namer(sum).is_some());

    let amount = |sum: &Sum| match (sum.cause.kind, namer(sum)) {
        (Measure::Leak, Some(namer)) => {
            namer.site(sum.cause.key as u32).bytes(Objects { count: sum.count, array_bytes: sum.total })
        }
        _ => sum.total,
    };
    let group = |mut found: Vec<(&Sum, Name)>| {
        let first_version = found.iter().map(|(sum, _)| sum.version).min()?;
        let ids = found.iter().map(|(sum, _)| sum.cause).collect();
        found.retain(|(sum, _)| is_in_scope(sum));
        let (newest, name) = found.iter().max_by_key(|(sum, _)| (sum.version, sum.runs, sum.cause))?;
        let lines = || found.iter().map(|&(sum, _)| sum);
        let methods: BTreeSet<_> = lines().map(Sum::method).collect();
        let wholes = methods.iter().filter_map(|method| wholes.get(method).copied());
        let rows: Vec<_> = lines().chain(wholes).cloned().collect();
        Some(Group {
            id: newest.cause,
            kind: newest.cause.kind,
            name: name.clone(),
            runs: affected_runs(&rows),
            count: lines().map(|sum| sum.count).sum(),
            total: lines().map(amount).fold(0, u64::saturating_add),
            worst: lines().map(|sum| sum.high).max()?,
            first_version,
            is_new: is_comparable && name.is_named && Some(first_version) == release,
            rows,
            ids,
        })
    };
    let mut ranked: Vec<_> = causes.into_values().filter_map(group).collect();
    ranked.sort_by_key(|group| (Reverse((group.runs, group.total)), group.id));
    let unnamed = totals.iter().filter(|sum| is_in_scope(sum) && namer(sum).is_none());
    Ok(Groups { ranked, unnamed_builds: unnamed.map(|sum| (sum.cause.build, sum.version)).collect() })
}

/// The runs behind some of a group's rows. One run may stall on several lines of a method, so the sum over
/// its lines is capped by the runs that stalled anywhere in it.
pub fn affected_runs<'a>(rows: impl IntoIterator<Item = &'a Sum>) -> u64 {
    let mut methods = HashMap::new();
    for sum in rows {
        let (on_lines, anywhere) = methods.entry(sum.method()).or_insert((0, u64::MAX));
        if sum.cause.line == ANY_LINE { *anywhere = sum.runs } else { *on_lines += sum.runs }
    }
    methods.into_values().map(|(on_lines, anywhere)| on_lines.min(anywhere)).sum()
}

impl Sum {
    fn method(&self) -> (Cause, i64) {
        (Cause { line: ANY_LINE, ..self.cause }, self.version)
    }
}

impl Name {
    fn of(cause: Cause, namer: Option<&Namer>) -> Self {
        let Cause { kind, build, key, .. } = cause;
        let exception = NameKey(cause.exception.cast_unsigned());
        let type_name = namer.filter(|_| kind == Measure::Crash).map(|namer| namer.class(exception));
        let mut name =
            Self { method: String::new(), file: None, line: None, type_name, is_named: true, nth: 0 };
        let place = match namer {
            _ if kind != Measure::Leak && key == NO_METHOD => {
                return Self { method: "Only the platform's code".into(), ..name };
            }
            Some(namer) if kind == Measure::Leak => nth_of_its_type(namer.symbols(), key as u32).map(|nth| {
                let site = namer.site(key as u32);
                (name.type_name, name.nth) = (Some(site.type_name), nth);
                site.place
            }),
            Some(namer) => {
                let frame = Frame {
                    method: NameKey(key.cast_unsigned()),
                    line: cause.line as u32,
                    is_platform: false,
                };
                // What stands in for a name that is not known has no parameters.
                namer.frame(frame).into_iter().next().filter(|place| place.method.ends_with(')'))
            }
            None => None,
        };
        match place {
            Some(place) => Self { method: place.method, file: place.file, line: place.line, ..name },
            None => {
                let what =
                    if kind == Measure::Leak { format!("Site {key}") } else { format!("Method {key:x}") };
                Self { method: format!("{what} of build {build}"), is_named: false, ..name }
            }
        }
    }
}

/// How many sites before this one allocate the same type in the same method.
fn nth_of_its_type(symbols: &Symbols, id: u32) -> Option<usize> {
    let site = symbols.site(SiteId(id))?;
    let before = (0..id).rev().map_while(|id| symbols.site(SiteId(id)));
    let siblings = before.take_while(|other| other.container == site.container);
    Some(
        siblings
            .filter(|other| (other.type_name, other.frame.method) == (site.type_name, site.frame.method))
            .count(),
    )
}
