//! The page of one cause.

use dexlathe_report::units::count;
use maud::{Html, html};

use super::page;
use super::parts::{self, affected_share, bar, link, milliseconds, tile};
use crate::query::{Detail, Scope};
use crate::upload::Measure;

/// The most rows in each table.
const ROWS: usize = 12;

pub fn cause(Detail { group, runs_by_day, runs_by_device, versions }: &Detail, scope: Scope) -> Html {
    let all_runs = versions.iter().map(|version| version.runs).sum();
    let title = parts::title(group);
    let main = html! {
        a href={ "/" (parts::query(scope)) } { "← Overview" }
        section.title {
            .name {
                div { (parts::kind_badge(group.kind)) h1 { (title) } (parts::marks(group)) }
                p { (parts::full_name(group)) }
            }
            @if group.name.is_named {
                a.primary href=(link("report", scope, group.id)) { "Open in the report page" }
            }
        }
        section.tiles {
            (tile("Runs affected", &count(group.runs), &format!("{} of {}", affected_share(group.runs, all_runs), count(all_runs))))
            @match group.kind {
                Measure::Leak => {
                    (tile("Objects a run", &count(group.count / group.runs.max(1)), &format!("at most {}", count(group.worst))))
                    (tile("Size a run", &parts::typical(group), "when it came under suspicion"))
                }
                Measure::Crash => {}
                _ => {
                    (tile("Times", &count(group.count), &format!("{} in all", milliseconds(group.total))))
                    (tile("Mean duration", &parts::typical(group), &format!("at most {}", milliseconds(group.worst))))
                }
            }
            (tile("First seen", &format!("v{}", group.first_version), "the oldest version that has it"))
        }
        (parts::chart("Runs affected", runs_by_day, scope))
        .pair {
            section.card.list aria-label="By version" {
                .heading { h2 { "By version" } }
                table {
                    thead { tr { th.text { "Version" } th { "Affected" } th { "Runs" } th { "Share" } th {} } }
                    tbody { @for row in versions.iter().take(ROWS) {
                        tr {
                            td.text { "v" (row.version) }
                            td { (count(row.affected_runs)) }
                            td { (count(row.runs)) }
                            td { (affected_share(row.affected_runs, row.runs)) }
                            td { @if let Some(id) = row.id && group.name.is_named { a href=(link("report", scope, id)) { "Report" } } }
                        }
                    } }
                }
            }
            section.card.list aria-label="By device" {
                .heading { h2 { "By device" } }
                table {
                    thead { tr { th.text { "Device" } th { "Affected" } th {} } }
                    tbody { @for (device, runs) in runs_by_device.iter().take(ROWS) {
                        tr { td.text { (device) } td { (count(*runs)) } td { (bar(*runs, runs_by_device[0].1)) } }
                    } }
                }
            }
        }
    };
    page(&title, parts::periods(scope, |scope| link("cause", scope, group.id)), main)
}
