//! Reading the roll-ups.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{Days, NaiveDate, Utc};
use serde::{Deserialize, Serialize};

use super::Cause;
use super::engine::{Parameter, Reading, Session};
use crate::Collector;
use crate::store::tables::{self, Columns};
use crate::upload::Measure;

/// A cause is new only if these last days do not have it in an older version.
const MEMORY_DAYS: u16 = 90;

/// The part of the data that a page is about.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default)]
pub struct Scope {
    /// The last so many days in UTC, today included.
    pub days: u16,
    /// One version code, or all.
    pub version: Option<i64>,
}

impl Default for Scope {
    fn default() -> Self {
        Self { days: 30, version: None }
    }
}

impl Scope {
    pub fn first_day(self) -> NaiveDate {
        Utc::now().date_naive() - Days::new(u64::from(self.days.saturating_sub(1)))
    }

    pub fn has_version(self, version: i64) -> bool {
        self.version.is_none_or(|own| own == version)
    }
}

/// Rows of the roll-ups, added up.
#[derive(Clone, Debug)]
pub struct Sum {
    /// Whatever else the query tells rows apart by.
    pub label: String,
    /// For a sample, its kind and bucket.
    pub cause: Cause,
    pub version: i64,
    pub runs: u64,
    pub count: u64,
    pub total: u64,
    pub low: u64,
    pub high: u64,
}

/// The roll-ups as two tables: `recent` is those of a scope's days, and `remembered` reaches further back.
pub struct Sums {
    pub session: Session,
    scope: Scope,
}

impl Sums {
    pub async fn open(collector: &Collector, scope: Scope) -> Result<Self> {
        let (session, roll_ups) =
            (collector.engine.session(Reading::Ranges), collector.store.roll_ups().await?);
        let remembered = Scope { days: scope.days.max(MEMORY_DAYS), ..scope };
        for (table, scope) in [("recent", scope), ("remembered", remembered)] {
            let live = roll_ups.range(scope.first_day()..).flat_map(|(_, folder)| &folder.live);
            let files: Vec<_> = live.map(|roll_up| &roll_up.file).collect();
            session.add_files(table, &tables::ROLL_UPS.schema, &files).await?;
        }
        Ok(Self { session, scope })
    }

    /// Everything, over all devices. A label is empty before the scope's first day, and for runs is their day.
    pub async fn totals(&self) -> Result<Vec<Sum>> {
        let label = "CASE WHEN date < $1 THEN '' WHEN measure = 'run' THEN date ELSE 'recent' END";
        self.select(
            label,
            "remembered WHERE section = 0",
            vec![Parameter::Text(self.scope.first_day().to_string())],
        )
        .await
    }

    /// Adds up `rows`, which is SQL, keeping apart those that differ in the expression `label`.
    pub async fn select(&self, label: &str, rows: &str, parameters: Vec<Parameter>) -> Result<Vec<Sum>> {
        let sql = format!(
            "SELECT {label} AS label, build, measure, version, key, line, exception, \
                 SUM(runs), SUM(count), SUM(total), MIN(low), MAX(high) \
             FROM {rows} GROUP BY 1, 2, 3, 4, 5, 6, 7"
        );
        let mut sums = Vec::new();
        for batch in self.session.query(&sql, parameters).await? {
            let ([labels, builds, measures], numbers) = (batch.texts(0)?, batch.numbers::<9>(3)?);
            for row in 0..batch.num_rows() {
                // A later release may have stored measures that this one does not know.
                let Some(kind) = Measure::named(measures.value(row)) else { continue };
                let [version, key, line, exception, amounts @ ..] = numbers.map(|column| column[row]);
                let [runs, count, total, low, high] = amounts.map(i64::cast_unsigned);
                let cause = Cause { kind, build: builds.value(row).parse()?, key, line, exception };
                sums.push(Sum {
                    label: labels.value(row).to_owned(),
                    cause,
                    version,
                    runs,
                    count,
                    total,
                    low,
                    high,
                });
            }
        }
        Ok(sums)
    }
}

impl Sum {
    /// For a row of [`Sums::totals`], whether it is of the scope's days.
    pub fn is_recent(&self) -> bool {
        !self.label.is_empty()
    }
}

/// Sorts `sums` into sets that share a key.
pub fn sets<'a, K: Ord>(
    sums: impl Iterator<Item = &'a Sum>,
    key: fn(&Sum) -> K,
) -> BTreeMap<K, Vec<&'a Sum>> {
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    sums.for_each(|sum| sets.entry(key(sum)).or_default().push(sum));
    sets
}
