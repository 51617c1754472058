//! Paragraphs and tables, written for a terminal or as Markdown. Whatever an app named stays text in both.

use std::borrow::Cow;
use std::io::{self, Write};

/// Something for people to read.
#[derive(Clone, Debug, Default)]
pub struct Document(pub Vec<Block>);

/// A part of a [`Document`].
#[derive(Clone, Debug)]
pub enum Block {
    /// Lines that belong together.
    Lines(Vec<String>),
    /// A table.
    Table {
        /// What it shows.
        title: String,
        /// The headings of its first columns, which hold numbers.
        figures: Vec<&'static str>,
        /// The headings of its last columns, which hold names.
        names: Vec<&'static str>,
        /// A cell for each heading, in each row.
        rows: Vec<Vec<String>>,
    },
}

/// The rows of a table.
type Rows<'r> = &'r mut dyn Iterator<Item = Vec<String>>;

impl Block {
    /// Makes tables of at most this many rows, each from its title, its two kinds of heading and its rows.
    pub(crate) fn tables_of(
        most_rows: usize,
    ) -> impl Fn(&str, &[&'static str], &[&'static str], Rows) -> Self {
        move |title, figures, names, rows| Self::Table {
            title: title.into(),
            figures: figures.to_vec(),
            names: names.to_vec(),
            rows: rows.take(most_rows).collect(),
        }
    }
}

impl Document {
    fn write(
        &self,
        out: &mut dyn Write,
        block: impl Fn(&Block, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let blocks = self.0.iter().filter(|block| match block {
            Block::Lines(lines) => !lines.is_empty(),
            Block::Table { rows, .. } => !rows.is_empty(),
        });
        blocks.enumerate().try_for_each(|(at, one)| {
            out.write_all(if at == 0 { b"" } else { b"\n" })?;
            block(one, out)
        })
    }

    /// Writes it with aligned columns.
    pub fn write_plain(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, |block, out| match block {
            Block::Lines(lines) => lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))),
            Block::Table { title, figures, names, rows } => {
                writeln!(out, "{title}")?;
                let headings: Vec<_> =
                    figures.iter().chain(names).map(|&heading| heading.to_owned()).collect();
                let all = || [&headings].into_iter().chain(rows);
                let widths: Vec<_> = (0..headings.len())
                    .map(|column| all().map(|row| row[column].chars().count()).max().unwrap_or(0))
                    .collect();
                for row in all() {
                    for (column, cell) in row.iter().map(|cell| printable(cell)).enumerate() {
                        // One long name should not push every other row's last column off the screen.
                        let width = widths[column].min(40);
                        match column {
                            _ if column < figures.len() => write!(out, "  {cell:>width$}")?,
                            _ if column + 1 < row.len() => write!(out, "  {cell:width$}")?,
                            _ => writeln!(out, "  {cell}")?,
                        }
                    }
                }
                Ok(())
            }
        })
    }

    /// Writes it as GitHub's Markdown.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        self.write(out, |block, out| match block {
            Block::Lines(lines) => {
                lines.iter().try_for_each(|line| writeln!(out, "- {}", markdown_text(line)))
            }
            Block::Table { title, figures, names, rows } => {
                writeln!(out, "### {}\n", markdown_text(title))?;
                writeln!(out, "| {} |", [&figures[..], names].concat().join(" | "))?;
                writeln!(out, "|{}{}", "--:|".repeat(figures.len()), "---|".repeat(names.len()))?;
                for row in rows {
                    for (column, cell) in row.iter().enumerate() {
                        let cell =
                            if column < figures.len() { markdown_text(cell) } else { markdown_code(cell) };
                        write!(out, "| {cell} ")?;
                    }
                    writeln!(out, "|")?;
                }
                Ok(())
            }
        })
    }
}

/// `text` with its control characters spelt out, so that it can neither break a line nor steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

fn markdown_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, c) in printable(text).char_indices() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => escaped.extend(['\\', c]),
            ':' if text.get(at + 1..).is_some_and(|rest| rest.starts_with("//")) => escaped.push_str("\\:"),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code span, fenced by more backticks than it holds in a row.
fn markdown_code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{pad}{}{pad}{fence}", printable(text).replace('|', "\\|"))
}
