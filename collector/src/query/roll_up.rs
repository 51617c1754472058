//! Summing one day's uploads.

use anyhow::{Context, Result};
use chrono::{Days, NaiveDate};
use object_store::ObjectMeta;
use tokio::task::spawn_blocking;

use super::engine::{Parameter, Reading};
use crate::store::{Parts, RollUp, Tally, tables};
use crate::{Collector, limits};

/// Writes the roll-up of `day` as `parts` has it.
pub async fn roll_up(collector: &Collector, parts: &Parts, day: NaiveDate) -> Result<()> {
    let [history, uploads] = [parts.range(day - Days::new(limits::RETRY_DAYS)..day), parts.range(day..=day)]
        .map(|days| days.flat_map(|(_, folder)| &folder.live).map(|part| &part.file).collect::<Vec<_>>());
    let sum = async {
        let session = collector.engine.session(Reading::Whole);
        session.add_files("history", &tables::UPLOADS.schema, &history).await?;
        session.add_files("uploads", &tables::UPLOADS.schema, &uploads).await?;
        session.add_result("earlier", include_str!("../../sql/earlier.sql")).await?;
        session.add_result("repeated", include_str!("../../sql/repeated.sql")).await?;
        session.add_result("by_device", include_str!("../../sql/by_device.sql")).await?;
        session.query(include_str!("../../sql/roll_up.sql"), vec![Parameter::Text(day.to_string())]).await
    };
    match sum.await {
        Ok(rows) => {
            let file = spawn_blocking(move || tables::encode_roll_up(&rows)).await??;
            collector.store.create(&RollUp::path(day, Tally::of(parts, day)), file).await.map(drop)
        }
        Err(error) => find_damage(collector, [uploads, history].concat()).await.and(Err(error)),
    }
}

/// Fails with the name of the first file that does not open, which DataFusion's own error leaves out.
async fn find_damage(collector: &Collector, files: Vec<&ObjectMeta>) -> Result<()> {
    for file in files {
        let session = collector.engine.session(Reading::Whole);
        session.add_files("file", &tables::UPLOADS.schema, &[file]).await?;
        let opened = session.query("SELECT COUNT(*) FROM file", Vec::new()).await;
        opened.with_context(|| collector.store.name(&file.location))?;
    }
    Ok(())
}
