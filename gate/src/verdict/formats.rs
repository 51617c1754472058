//! The ways to write a verdict.

use std::io::{self, Write};
use std::path::Path;

use dexlathe_report::{Block, Document, Format, printable};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Cause, Check, Outcome, Verdict};

/// A kind of output for a [`Verdict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum VerdictFormat {
    /// For a terminal (.txt)
    Table,
    /// For a comment on a pull request (.md)
    Markdown,
    /// A test case for each budget, for a CI server (.xml)
    Junit,
    /// For scripts (.json)
    Json,
}

impl VerdictFormat {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        match Format::of_file(path) {
            Some(Format::Table) => Some(Self::Table),
            Some(Format::Markdown) => Some(Self::Markdown),
            Some(Format::Json) => Some(Self::Json),
            _ => dexlathe_files::has_extension(path, "xml").then_some(Self::Junit),
        }
    }

    /// Writes a verdict.
    pub fn write(self, verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Table => {
                writeln!(out, "{}\n", headline(verdict))?;
                document(verdict).write_plain(out)
            }
            Self::Markdown => {
                writeln!(out, "## {}\n", headline(verdict))?;
                document(verdict).write_markdown(out)
            }
            Self::Junit => write_junit(verdict, out),
            Self::Json => writeln!(out, "{}", serde_json::to_string_pretty(verdict)?),
        }
    }
}

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Skipped => "skipped",
        Outcome::Passed => "passed",
        Outcome::Inconclusive => "inconclusive",
        Outcome::Failed => "FAILED",
    }
}

fn headline(verdict: &Verdict) -> String {
    let judged = verdict.checks.len() - verdict.with(Outcome::Skipped).count();
    let (outcome, count) = (word(verdict.outcome), verdict.with(verdict.outcome).count());
    format!("dexlathe gate: {outcome} ({count} of {judged} budgets)")
}

fn causes(title: String, check: &Check) -> Block {
    let row = |Cause { name, unit, before, after, change }: &Cause| {
        let [before, change] =
            [before.map(|value| unit.show(value)), change.map(|value| unit.show_change(value))];
        vec![before.unwrap_or_default(), unit.show(*after), change.unwrap_or_default(), name.clone()]
    };
    let rows = check.causes.iter().map(row).collect();
    Block::Table { title, figures: vec!["before", "after", "change"], names: vec!["cause"], rows }
}

/// The failures with their causes, then all that was judged.
fn document(verdict: &Verdict) -> Document {
    let failures =
        verdict.with(Outcome::Failed).map(|check| causes(format!("{}: {}", check.name, check.reason), check));
    let row = |check: &Check| {
        let show = |value: Option<i64>| value.map_or_default(|value| check.unit.show(value));
        let change =
            check.change.zip(check.before).map(|(change, from)| check.unit.show_growth(change, from));
        let limits = [
            check.max_increase.map(|_| "+".to_owned() + &show(check.max_increase)),
            check.max.map(|_| show(check.max)),
        ];
        let limits: Vec<_> = limits.into_iter().flatten().collect();
        let outcome = word(check.outcome).to_owned();
        vec![
            outcome,
            show(check.before),
            show(check.after),
            change.unwrap_or_default(),
            limits.join(", "),
            check.name.clone(),
        ]
    };
    let budgets = Block::Table {
        title: "Budgets".to_owned(),
        figures: vec!["result", "before", "after", "change", "limit"],
        names: vec!["budget"],
        rows: verdict.checks.iter().filter(|check| check.outcome != Outcome::Skipped).map(row).collect(),
    };
    let remarks =
        [Outcome::Inconclusive, Outcome::Skipped].into_iter().flat_map(|outcome| by_reason(verdict, outcome));
    Document(
        failures.chain([budgets, Block::Lines(remarks.chain(verdict.notes.clone()).collect())]).collect(),
    )
}

/// A line for each run of checks that have this outcome for one reason.
fn by_reason(verdict: &Verdict, outcome: Outcome) -> Vec<String> {
    let checks: Vec<_> = verdict.with(outcome).collect();
    let line = |run: &[&Check]| {
        let names: Vec<_> = run.iter().map(|check| check.name.as_str()).collect();
        format!("{}: {}: {}.", names.join(", "), word(outcome), run[0].reason)
    };
    checks.chunk_by(|a, b| a.reason == b.reason).map(line).collect()
}

/// An inconclusive check is an error, so that no CI server shows it as a pass.
fn write_junit(verdict: &Verdict, out: &mut dyn Write) -> io::Result<()> {
    let tags =
        [(Outcome::Failed, "failure"), (Outcome::Inconclusive, "error"), (Outcome::Skipped, "skipped")];
    let [failures, errors, skipped] = tags.map(|(outcome, _)| verdict.with(outcome).count().to_string());
    let tests = verdict.checks.len().to_string();
    let counts = [
        ("name", "dexlathe gate"),
        ("tests", &tests),
        ("failures", &failures),
        ("errors", &errors),
        ("skipped", &skipped),
    ];
    let write_case = |xml: &mut Writer<_>, check: &Check| {
        let case = xml.create_element("testcase");
        let case = case.with_attributes([("classname", "dexlathe.gate"), ("name", &printable(&check.name))]);
        let Some(&(_, tag)) = tags.iter().find(|&&(outcome, _)| outcome == check.outcome) else {
            return case.write_empty().map(drop);
        };
        let (reason, mut table) = (printable(&check.reason), Vec::new());
        Document(vec![causes(reason.to_string(), check)]).write_plain(&mut table)?;
        let detail = |xml: &mut Writer<_>| {
            let detail = xml.create_element(tag).with_attribute(("message", &*reason));
            detail.write_text_content(BytesText::new(&String::from_utf8_lossy(&table))).map(drop)
        };
        case.write_inner_content(detail).map(drop)
    };
    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(counts);
        suite
            .write_inner_content(|xml| verdict.checks.iter().try_for_each(|check| write_case(xml, check)))
            .map(drop)
    })?;
    writeln!(xml.into_inner())
}
