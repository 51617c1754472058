//! What the first page shows, which is also the JSON summary.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::engine::Parameter;
use super::groups::groups;
use super::sums::{Scope, Sums, sets};
use super::{Figures, Group};
use crate::Collector;
use crate::store::tables::Columns;
use crate::upload::{BuildId, Measure};

/// How many of the commonest devices get figures.
const DEVICES: usize = 20;

#[derive(Debug, Serialize)]
pub struct Overview {
    #[serde(flatten)]
    pub scope: Scope,
    #[serde(flatten)]
    pub figures: Figures,
    pub runs_by_day: BTreeMap<NaiveDate, u64>,
    /// Those that affect most runs first.
    pub causes: Vec<Group>,
    /// All that the scope's days have, the newest first.
    pub versions: Vec<Version>,
    /// The commonest first.
    pub devices: Vec<Device>,
    pub builds_without_symbols: BTreeMap<BuildId, i64>,
}

#[derive(Debug, Serialize)]
pub struct Version {
    pub version: i64,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Serialize)]
pub struct Device {
    pub device: String,
    #[serde(flatten)]
    pub figures: Figures,
}

pub async fn overview(collector: &Collector, scope: Scope) -> Result<Overview> {
    let sums = Sums::open(collector, scope).await?;
    let (totals, devices) = tokio::try_join!(sums.totals(), devices(&sums, scope))?;
    let groups = groups(collector, &totals, scope).await?;

    let recent = || totals.iter().filter(|sum| sum.is_recent() && !sum.cause.kind.is_cause());
    let shown = || recent().filter(|sum| scope.has_version(sum.version));
    let mut runs_by_day = BTreeMap::new();
    for sum in shown().filter(|sum| sum.cause.kind == Measure::Run) {
        *runs_by_day.entry(sum.label.parse()?).or_default() += sum.runs;
    }
    let versions = sets(recent(), |sum| sum.version).into_iter().rev();
    Ok(Overview {
        scope,
        figures: Figures::of(&Vec::from_iter(shown())),
        runs_by_day,
        causes: groups.ranked,
        versions: versions.map(|(version, sums)| Version { version, figures: Figures::of(&sums) }).collect(),
        devices,
        builds_without_symbols: groups.unnamed_builds,
    })
}

async fn devices(sums: &Sums, scope: Scope) -> Result<Vec<Device>> {
    let version = scope.version.map_or(String::new(), |version| format!("AND version = {version}"));
    let commonest = format!(
        "SELECT device, MAX(rank) FROM recent WHERE section = 1 {version} \
         GROUP BY device ORDER BY SUM(runs) DESC, device LIMIT {DEVICES}"
    );
    let (mut names, mut last_rank) = (Vec::new(), 0);
    for batch in sums.session.query(&commonest, Vec::new()).await? {
        let ([devices], [ranks]) = (batch.texts(0)?, batch.numbers(1)?);
        names.extend(devices.iter().flatten().map(|name| Parameter::Text(name.to_owned())));
        last_rank = ranks.iter().copied().fold(last_rank, i64::max);
    }
    if names.is_empty() {
        return Ok(Vec::new());
    }
    // The ranks spare us reading the long tail of devices, and the zeros the columns that figures do not need.
    let places: Vec<_> = (1..=names.len()).map(|place| format!("${place}")).collect();
    let rows = format!(
        "(SELECT device, measure, key, runs, count, low, high, \
             '0' AS build, 0 AS version, 0 AS line, 0 AS exception, 0 AS total \
         FROM recent WHERE section BETWEEN 1 AND 2 AND rank <= {last_rank} AND device IN ({}) {version})",
        places.join(", ")
    );
    let rows = sums.select("device", &rows, names).await?;
    let devices = sets(rows.iter(), |sum| sum.label.clone()).into_iter();
    let mut devices: Vec<_> =
        devices.map(|(device, sums)| Device { device, figures: Figures::of(&sums) }).collect();
    devices.sort_by_key(|device| Reverse(device.figures.runs));
    Ok(devices)
}
