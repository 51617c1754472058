//! One cause: when and where it happens, and captures that show it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::Group;
use super::engine::{Parameter, Reading};
use super::groups::{affected_runs, groups};
use super::sums::{Scope, Sum, Sums, sets};
use crate::store::tables::{self, Columns};
use crate::upload::{ANY_LINE, BuildId, Measure};
use crate::{Collector, limits};

/// A cause as one build knows it. In text it is its fields, with dots between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Cause {
    pub kind: Measure,
    pub build: BuildId,
    pub key: i64,
    pub line: i64,
    pub exception: i64,
}

impl From<Cause> for String {
    fn from(Cause { kind, build, key, line, exception }: Cause) -> Self {
        format!("{}.{build}.{key}.{line}.{exception}", kind.name())
    }
}

impl TryFrom<String> for Cause {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = || {
            let [kind, build, key, line, exception] = text.split('.').collect::<Vec<_>>()[..] else {
                return None;
            };
            let (kind, build) = (Measure::named(kind).filter(|kind| kind.is_cause())?, build.parse().ok()?);
            let [key, line, exception] = [key, line, exception].map(|number| number.parse().ok());
            Some(Self { kind, build, key: key?, line: line?, exception: exception? })
        };
        parse().ok_or("not the id of a cause")
    }
}

/// A group, and the runs that it affected.
#[derive(Debug)]
pub struct Detail {
    pub group: Group,
    pub runs_by_day: BTreeMap<NaiveDate, u64>,
    /// The most affected first.
    pub runs_by_device: Vec<(String, u64)>,
    /// The newest first, with those that do not have the cause.
    pub versions: Vec<Spread>,
}

/// How far a cause has spread in one version.
#[derive(Debug)]
pub struct Spread {
    pub version: i64,
    pub affected_runs: u64,
    pub runs: u64,
    /// Its commonest form there.
    pub id: Option<Cause>,
}

/// The group that `cause` belongs to, if `scope` has it.
pub async fn detail(collector: &Collector, scope: Scope, cause: Cause) -> Result<Option<Detail>> {
    let sums = Sums::open(collector, scope).await?;
    let totals = sums.totals().await?;
    let mut ranked = groups(collector, &totals, scope).await?.ranked.into_iter();
    let Some(group) = ranked.find(|group| group.ids.contains(&cause)) else {
        return Ok(None);
    };

    let members: BTreeSet<_> = group.rows.iter().map(|row| (row.cause, row.version)).collect();
    let keys = number_list(members.iter().map(|(cause, _)| cause.key).collect());
    let [by_day, by_device] = ["section = 0", "section = 3"]
        .map(|section| format!("recent WHERE {section} AND measure = $1 AND key IN ({keys})"));
    let kind = vec![Parameter::Text(cause.kind.name().into())];
    let (days, devices) = tokio::try_join!(
        sums.select("date", &by_day, kind.clone()),
        sums.select("device", &by_device, kind)
    )?;
    let runs_by_label = |rows: &[Sum]| -> Vec<_> {
        let rows = rows.iter().filter(|row| members.contains(&(row.cause, row.version)));
        sets(rows, |row| row.label.clone())
            .into_iter()
            .map(|(label, rows)| (label, affected_runs(rows)))
            .collect()
    };
    let days = runs_by_label(&days).into_iter().map(|(day, runs)| Ok((day.parse()?, runs)));
    let mut runs_by_device = runs_by_label(&devices);
    runs_by_device.sort_by_key(|(_, runs)| Reverse(*runs));

    let all = totals.iter().filter(|sum| sum.cause.kind == Measure::Run && sum.is_recent());
    let all = sets(all.filter(|sum| scope.has_version(sum.version)), |sum| sum.version);
    let versions = all.into_iter().rev().map(|(version, all)| {
        let rows = || group.rows.iter().filter(|row| row.version == version);
        let commonest =
            rows().filter(|row| row.cause.line != ANY_LINE).max_by_key(|row| (row.runs, row.cause));
        let runs = all.iter().map(|sum| sum.runs).sum();
        Spread { version, affected_runs: affected_runs(rows()), runs, id: commonest.map(|row| row.cause) }
    });
    let versions = versions.collect();
    Ok(Some(Detail { group, runs_by_day: days.collect::<Result<_>>()?, runs_by_device, versions }))
}

/// Captures that show `cause`, from the latest days that have it, as they were uploaded.
pub async fn examples(collector: &Collector, scope: Scope, cause: Cause) -> Result<Vec<Vec<u8>>> {
    let parameters = vec![
        Parameter::Text(cause.kind.name().into()),
        Parameter::Text(cause.build.to_string()),
        Parameter::Number(cause.key),
        Parameter::Number(cause.line),
        Parameter::Number(cause.exception),
    ];
    let rows = "recent WHERE section = 0 AND measure = $1 AND build = $2 AND key = $3 AND line = $4 AND exception = $5";
    let mut days = Sums::open(collector, scope).await?.select("date", rows, parameters.clone()).await?;
    days.sort_by(|a, b| b.label.cmp(&a.label));
    let (parts, mut files, mut runs) = (collector.store.parts().await?, Vec::new(), 0);
    for day in days.iter().take(limits::EXAMPLE_DAYS) {
        if runs < limits::EXAMPLES as u64 {
            let folder = parts.get(&day.label.parse()?);
            files.extend(folder.iter().flat_map(|folder| &folder.live).map(|part| &part.file));
            runs += day.runs;
        }
    }

    // Finding the captures first keeps their bytes, which are most of each file, out of the search.
    let session = collector.engine.session(Reading::Needles);
    session.add_files("uploads", &tables::UPLOADS.schema, &files).await?;
    let search = format!(
        "SELECT run, sequence FROM (SELECT run, sequence, build, UNNEST(causes) AS fact FROM uploads) \
         WHERE fact.measure = $1 AND build = $2 AND fact.key = $3 AND fact.line = $4 AND fact.exception = $5 \
         LIMIT {}",
        limits::EXAMPLES
    );
    let mut wanted = BTreeSet::new();
    for batch in session.query(&search, parameters).await? {
        let [runs, sequences] = batch.numbers(0)?;
        wanted.extend(runs.iter().copied().zip(sequences.iter().copied()));
    }
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let (runs, sequences): (BTreeSet<_>, BTreeSet<_>) = wanted.iter().copied().unzip();
    let [runs, sequences] = [runs, sequences].map(number_list);
    let fetch = format!(
        "SELECT run, sequence, capture FROM uploads \
         WHERE run IN ({runs}) AND sequence IN ({sequences}) AND build = $1"
    );
    let mut captures = BTreeMap::new();
    for batch in session.query(&fetch, vec![Parameter::Text(cause.build.to_string())]).await? {
        let ([runs, sequences], [bytes]) = (batch.numbers(0)?, batch.bytes(2)?);
        let rows = (0..batch.num_rows()).map(|row| ((runs[row], sequences[row]), bytes.value(row).to_vec()));
        captures.extend(rows.filter(|(id, _)| wanted.contains(id)));
    }
    Ok(captures.into_values().collect())
}

/// `1, 2, 3`, for SQL's `IN`.
fn number_list(numbers: BTreeSet<i64>) -> String {
    numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
}
