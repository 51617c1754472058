//! One sheet with a row for each method and each allocation site. Its columns never depend on the data.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::{Profile, Series};

const FIGURES: [&str; 5] = ["calls", "total_ns", "self_ns", "count", "bytes"];

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    let spreads = FIGURES.iter().flat_map(|figure| [format!("{figure}_median"), format!("{figure}_mad")]);
    let headings = ["kind", "method", "line", "type"].into_iter().chain(FIGURES).chain(["exact", "runs"]);
    sheet.write_record(headings.map(str::to_owned).chain(spreads)).map_err(io_error)?;

    let mut row = |texts: [&str; 3], line: Option<u32>, figures: [Option<&Series>; 5], exact: bool| {
        let [kind, method, type_name] = texts.map(as_text);
        let number = |value: Option<u64>| Cow::from(value.map(|value| value.to_string()).unwrap_or_default());
        let spreads = figures.map(|series| series.map(Series::spread));
        let cells = [kind, method, number(line.map(u64::from)), type_name]
            .into_iter()
            .chain(figures.map(|series| number(series.map(Series::sum))))
            .chain([exact.to_string().into(), profile.runs.to_string().into()])
            .chain(
                spreads
                    .into_iter()
                    .flat_map(|own| [own.map(|own| own.median), own.map(|own| own.mad)])
                    .map(number),
            );
        cells.into_iter().try_for_each(|cell| sheet.write_field(&*cell))?;
        sheet.write_record(None::<&[u8]>)
    };
    for method in &profile.methods {
        let name = &profile[method.name];
        let figures = [Some(&method.calls), Some(&method.total_ns), Some(&method.self_ns), None, None];
        row(["method", &name.text, ""], name.line, figures, method.untimed_calls == 0).map_err(io_error)?;
    }
    for site in &profile.sites {
        let texts = ["allocation", &profile[site.method].text, &site.type_name];
        let figures = [None, None, None, Some(&site.count), Some(&site.bytes)];
        row(texts, site.line, figures, !site.bytes_are_lower_bound).map_err(io_error)?;
    }
    sheet.flush()
}

/// A spreadsheet takes a cell for a formula by its first character, unless an apostrophe comes first.
fn as_text(name: &str) -> Cow<'_, str> {
    if name.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{name}").into() } else { name.into() }
}

/// Keeps the kind of error, by which the caller knows a closed pipe.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
