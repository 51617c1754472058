//! The names of the Parquet files, which alone keep collectors out of each other's way.
//!
//! | file | holds |
//! |---|---|
//! | `uploads/day=DAY/SERIES-FIRST-LAST.parquet` | commits `FIRST` to `LAST` of one writer's series |
//! | `rollups/day=DAY/OWN-PREVIOUS.parquet` | the day, summed when it and the day before had so many commits |
//!
//! A name fixes what its file holds, so writing it twice or from two places is harmless. A file that a wider
//! or later one replaces is passed over by readers, and deleted once those who began before have had time to
//! end. So no step needs a lock, and a collector may die between any two. `spark/roll_up.py` reads these
//! names too.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use object_store::ObjectMeta;
use object_store::path::Path;

use super::Store;

/// One day's files of one table.
#[derive(Debug)]
pub struct Folder<T> {
    /// Those to read, in order.
    pub live: Vec<T>,
    /// The others, each with the time at which it was replaced.
    pub replaced: Vec<(Path, DateTime<Utc>)>,
}

/// The files of uploads, by day.
pub type Parts = BTreeMap<NaiveDate, Folder<Part>>;

/// The roll-ups, of which each day has one that is live.
pub type RollUps = BTreeMap<NaiveDate, Folder<RollUp>>;

/// A file of uploads.
#[derive(Clone, Debug)]
pub struct Part {
    pub file: ObjectMeta,
    pub series: String,
    pub first: u64,
    pub last: u64,
}

/// A file of one day's sums.
#[derive(Clone, Debug)]
pub struct RollUp {
    pub file: ObjectMeta,
    pub tally: Tally,
}

/// How many commits a roll-up has seen. It grows with each upload, and merging leaves it alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tally {
    own: u64,
    /// Around midnight, a capture may be committed to the day before after its retry was summed.
    previous: u64,
}

impl Part {
    pub fn path(day: NaiveDate, series: &str, first: u64, last: u64) -> Path {
        format!("uploads/day={day}/{series}-{first}-{last}.parquet").into()
    }

    fn parse(file: ObjectMeta) -> Option<(NaiveDate, Self)> {
        let (day, [series, first, last]) = split(&file.location)?;
        let (series, first, last) = (series.to_owned(), first.parse().ok()?, last.parse().ok()?);
        (first <= last).then_some((day, Self { file, series, first, last }))
    }
}

impl RollUp {
    pub fn path(day: NaiveDate, Tally { own, previous }: Tally) -> Path {
        format!("rollups/day={day}/{own}-{previous}.parquet").into()
    }

    fn parse(file: ObjectMeta) -> Option<(NaiveDate, Self)> {
        let (day, [own, previous]) = split(&file.location)?;
        let tally = Tally { own: own.parse().ok()?, previous: previous.parse().ok()? };
        Some((day, Self { file, tally }))
    }
}

impl Tally {
    pub fn of(parts: &Parts, day: NaiveDate) -> Self {
        let commits = |day: Option<NaiveDate>| day.and_then(|day| parts.get(&day)).map_or(0, Folder::commits);
        Self { own: commits(Some(day)), previous: commits(day.pred_opt()) }
    }
}

impl Folder<Part> {
    /// Two collectors that merged at once may have left parts that overlap.
    fn commits(&self) -> u64 {
        let mut total = 0;
        for series in self.live.chunk_by(|a, b| a.series == b.series) {
            let mut next = 0;
            for part in series {
                total += part.last + 1 - part.first.max(next);
                next = part.last + 1;
            }
        }
        total
    }
}

impl Store {
    pub(crate) async fn parts(&self) -> Result<Parts> {
        let mut parts: Vec<_> = self.list("uploads").await?.into_iter().filter_map(Part::parse).collect();
        parts.sort_by_cached_key(|(_, part)| (part.series.clone(), part.first, Reverse(part.last)));
        Ok(folders(
            parts,
            |part| &part.file,
            |kept, part| kept.series == part.series && kept.last >= part.last,
        ))
    }

    pub(crate) async fn roll_ups(&self) -> Result<RollUps> {
        let mut roll_ups: Vec<_> =
            self.list("rollups").await?.into_iter().filter_map(RollUp::parse).collect();
        roll_ups.sort_by_key(|(_, roll_up)| Reverse(roll_up.tally));
        Ok(folders(roll_ups, |roll_up| &roll_up.file, |_, _| true))
    }
}

/// Sorts out files that are ordered so that each comes after those that replace it.
fn folders<T: Clone>(
    files: Vec<(NaiveDate, T)>,
    meta: fn(&T) -> &ObjectMeta,
    replaces: fn(&T, &T) -> bool,
) -> BTreeMap<NaiveDate, Folder<T>> {
    let mut days = BTreeMap::new();
    for (day, file) in files {
        // Each file in the chain replaces the next.
        let (folder, chain) =
            days.entry(day).or_insert((Folder { live: Vec::new(), replaced: Vec::new() }, Vec::new()));
        while chain.pop_if(|wider| !replaces(wider, &file)).is_some() {}
        match chain.last() {
            Some(by) => folder.replaced.push((meta(&file).location.clone(), meta(by).last_modified)),
            None => folder.live.push(file.clone()),
        }
        chain.push(file);
    }
    days.into_iter().map(|(day, (folder, _))| (day, folder)).collect()
}

/// The day of `TABLE/day=DAY/A-B.parquet`, and the fields of its name. Any other file is not ours.
fn split<const FIELDS: usize>(path: &Path) -> Option<(NaiveDate, [&str; FIELDS])> {
    let (day, name) = path.as_ref().split_once("/day=")?.1.split_once('/')?;
    let fields: Vec<_> =
        name.strip_suffix(".parquet").filter(|name| !name.contains('/'))?.split('-').collect();
    Some((day.parse().ok()?, fields.try_into().ok()?))
}
