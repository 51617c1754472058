//! The two tables' columns, and their Parquet form. Any column may be null, so that one can be added later.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result};
use bytes::Bytes;
use datafusion::arrow::array::{
    ArrayRef, AsArray, BinaryArray, Int64Array, ListArray, RecordBatch, StringArray, StructArray,
    TimestampMillisecondArray,
};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::arrow::datatypes::{DataType, Field, Int64Type, Schema, SchemaRef};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use datafusion::parquet::arrow::arrow_writer::ArrowWriterOptions;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};

use crate::upload::{Fact, Upload};

pub struct Table {
    pub schema: SchemaRef,
    properties: WriterProperties,
}

/// A row for each upload. No order helps a search here, so there are no statistics to write.
pub static UPLOADS: LazyLock<Table> = LazyLock::new(|| Table {
    schema: upload_rows(&[]).schema(),
    properties: WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_column_compression("capture".into(), Compression::UNCOMPRESSED)
        .set_column_dictionary_enabled("capture".into(), false)
        .set_column_data_page_size_limit("capture".into(), 64 << 10)
        .set_column_dictionary_enabled("run".into(), false)
        .build(),
});

/// What `sql/roll_up.sql` gives. Row groups are small, so that a query can pass over most.
pub static ROLL_UPS: LazyLock<Table> = LazyLock::new(|| {
    let columns =
        "section date rank device build version measure key line exception runs count total low high";
    let fields = columns.split(' ').map(|name| {
        let is_text = matches!(name, "date" | "device" | "build" | "measure");
        Field::new(name, if is_text { DataType::Utf8 } else { DataType::Int64 }, true)
    });
    Table {
        schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())),
        properties: WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_max_row_group_row_count(Some(4096))
            .build(),
    }
});

pub fn encode_uploads(uploads: &[Upload]) -> Result<Bytes> {
    encode(&UPLOADS, &[vec![upload_rows(uploads)]])
}

/// Gives each section row groups of its own.
pub fn encode_roll_up(rows: &[RecordBatch]) -> Result<Bytes> {
    let mut sections = BTreeMap::<_, Vec<_>>::new();
    for batch in rows {
        let ([column], mut start) = (batch.numbers(0)?, 0);
        for section in column.chunk_by(PartialEq::eq) {
            sections.entry(section[0]).or_default().push(batch.slice(start, section.len()));
            start += section.len();
        }
    }
    encode(&ROLL_UPS, &Vec::from_iter(sections.into_values()))
}

/// Writes rows with the columns that they have, which a later release may have added to.
pub fn encode(table: &Table, sections: &[Vec<RecordBatch>]) -> Result<Bytes> {
    let schema = sections.iter().flatten().next().map_or(table.schema.clone(), RecordBatch::schema);
    let options =
        ArrowWriterOptions::new().with_properties(table.properties.clone()).with_skip_arrow_metadata(true);
    let mut writer = ArrowWriter::try_new_with_options(Vec::new(), schema, options)?;
    for section in sections {
        section.iter().try_for_each(|batch| writer.write(batch))?;
        writer.flush()?;
    }
    Ok(writer.into_inner()?.into())
}

pub fn decode(file: Bytes) -> Result<Vec<RecordBatch>> {
    Ok(ParquetRecordBatchReaderBuilder::try_new(file)?.build()?.collect::<Result<_, _>>()?)
}

fn upload_rows(uploads: &[Upload]) -> RecordBatch {
    let received = uploads.iter().map(|upload| upload.received.timestamp_millis());
    batch(vec![
        ("received", Arc::new(TimestampMillisecondArray::from_iter_values(received).with_timezone("UTC"))),
        ("build", texts(uploads, |upload| upload.build.to_string())),
        ("run", numbers(uploads, |upload| upload.run.cast_signed())),
        ("sequence", numbers(uploads, |upload| upload.sequence.into())),
        ("trigger", texts(uploads, |upload| upload.trigger)),
        ("version", numbers(uploads, |upload| upload.version.into())),
        ("api_level", numbers(uploads, |upload| upload.api_level.into())),
        ("device", texts(uploads, |upload| &upload.device)),
        ("samples", fact_lists(uploads.iter().map(|upload| &upload.samples[..]).collect(), false)),
        ("causes", fact_lists(uploads.iter().map(|upload| &upload.causes[..]).collect(), true)),
        ("capture", Arc::new(BinaryArray::from_iter_values(uploads.iter().map(|upload| &upload.capture)))),
    ])
}

fn fact_lists(lists: Vec<&[Fact]>, are_causes: bool) -> ArrayRef {
    let facts = &lists.concat();
    let mut fields = vec![
        ("measure", texts(facts, |fact| fact.measure.name())),
        ("key", numbers(facts, |fact| fact.key)),
        ("count", numbers(facts, |fact| fact.count.into())),
        ("low", numbers(facts, |fact| fact.low)),
        ("high", numbers(facts, |fact| fact.high)),
    ];
    if are_causes {
        fields.extend([
            ("line", numbers(facts, |fact| fact.line)),
            ("exception", numbers(facts, |fact| fact.exception)),
            ("total", numbers(facts, |fact| fact.total.into())),
        ]);
    }
    let values: ArrayRef = Arc::new(StructArray::from(batch(fields)));
    let element = Field::new("element", values.data_type().clone(), true);
    let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.len()));
    Arc::new(ListArray::new(element.into(), offsets, values, None))
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, values)| (name, values, true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length")
}

fn numbers<T>(rows: &[T], value: fn(&T) -> i64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(rows.iter().map(value)))
}

fn texts<'a, T, S: AsRef<str>>(rows: &'a [T], value: fn(&'a T) -> S) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(rows.iter().map(value)))
}

/// A query's result, a few neighbouring columns at a time.
pub trait Columns {
    fn numbers<const N: usize>(&self, first: usize) -> Result<[&[i64]; N]>;
    fn texts<const N: usize>(&self, first: usize) -> Result<[&StringArray; N]>;
    fn bytes<const N: usize>(&self, first: usize) -> Result<[&BinaryArray; N]>;
}

impl Columns for RecordBatch {
    fn numbers<const N: usize>(&self, first: usize) -> Result<[&[i64]; N]> {
        typed(self, first, |column| Some(&column.as_primitive_opt::<Int64Type>()?.values()[..]))
    }

    fn texts<const N: usize>(&self, first: usize) -> Result<[&StringArray; N]> {
        typed(self, first, AsArray::as_string_opt)
    }

    fn bytes<const N: usize>(&self, first: usize) -> Result<[&BinaryArray; N]> {
        typed(self, first, AsArray::as_binary_opt)
    }
}

fn typed<'a, T, const N: usize>(
    batch: &'a RecordBatch,
    first: usize,
    view: fn(&'a ArrayRef) -> Option<T>,
) -> Result<[T; N]> {
    let columns: Vec<_> = batch.columns().iter().skip(first).take(N).map_while(view).collect();
    columns.try_into().ok().with_context(|| format!("a query gave unexpected columns: {}", batch.schema()))
}
