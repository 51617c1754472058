//! From bytes to the model. Unlike a mapped capture, a field capture is whole or it is refused.

use std::io::Read;

use flate2::bufread::GzDecoder;

use super::*;

/// Why a field capture was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is something else.
    #[error("not a dexlathe field capture")]
    NotACapture,
    /// It is past one of the [`limits`].
    #[error("the field capture has over {limit} {what}, which no app sends")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What it counts.
        what: &'static str,
    },
    /// Its gzip stream is cut short or damaged, or has something after it.
    #[error("the field capture's gzip stream is damaged: {0}")]
    Gzip(String),
    /// It is from a later release.
    #[error("the field capture has format version {0}, which needs a later release of dexlathe")]
    Version(u64),
    /// The record at this offset into the inflated bytes makes no sense.
    #[error("the field capture is damaged at byte {0} of its inflated form")]
    Damaged(usize),
}

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

fn within(count: usize, limit: usize, what: &'static str) -> Result<(), Error> {
    if count <= limit { Ok(()) } else { Err(Error::TooLarge { limit, what }) }
}

impl FieldCapture {
    /// Whether a file that starts with these bytes, of which a thousand are enough, is a field capture.
    pub fn recognises(start: &[u8]) -> bool {
        let mut magic = [0; MAGIC.len()];
        GzDecoder::new(start).read_exact(&mut magic).is_ok() && magic == MAGIC
    }

    /// Reads the body of an upload, or a `.dlfield` file.
    pub fn read(gzip: &[u8]) -> Result<Self, Error> {
        within(gzip.len(), limits::COMPRESSED_BYTES, "bytes")?;
        if !gzip.starts_with(&GZIP_MAGIC) {
            return Err(Error::NotACapture);
        }
        let (mut decoder, mut bytes) = (GzDecoder::new(gzip), Vec::new());
        let inflated = decoder.by_ref().take(limits::INFLATED_BYTES as u64 + 1).read_to_end(&mut bytes);
        inflated.map_err(|error| Error::Gzip(error.to_string()))?;
        within(bytes.len(), limits::INFLATED_BYTES, "bytes once inflated")?;
        if !decoder.into_inner().is_empty() {
            return Err(Error::Gzip("other bytes follow it".into()));
        }
        decode(&bytes)
    }
}

fn decode(bytes: &[u8]) -> Result<FieldCapture, Error> {
    let mut rest = bytes.strip_prefix(&MAGIC).ok_or(Error::NotACapture)?;
    let version = number(&mut rest).ok_or(Error::Damaged(MAGIC.len()))?;
    if version != VERSION {
        return Err(Error::Version(version));
    }
    let (mut reader, mut numbers) = (Reader::default(), Vec::new());
    while !rest.is_empty() || !reader.has_run {
        let damaged = Error::Damaged(bytes.len() - rest.len());
        let tag = record(&mut rest, &mut numbers);
        tag.and_then(|tag| reader.add(tag, Numbers(numbers.iter()))).ok_or(damaged)?;
        reader.check_limits()?;
    }
    Ok(reader.capture)
}

fn number(rest: &mut &[u8]) -> Option<u64> {
    let length = rest.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    let digits;
    (digits, *rest) = rest.split_at(length);
    digits.iter().rev().try_fold(0u64, |high, digit| Some(high.checked_mul(0x80)? + u64::from(digit & 0x7f)))
}

/// Gives a record's tag, and leaves the rest of it in `numbers`.
fn record(rest: &mut &[u8], numbers: &mut Vec<u64>) -> Option<u64> {
    let (tag, count) = (number(rest)?, number(rest)?);
    numbers.clear();
    for _ in 0..count {
        numbers.push(number(rest)?);
    }
    Some(tag)
}

/// The numbers of a record. Those past its end are zero.
struct Numbers<'a>(std::slice::Iter<'a, u64>);

impl Numbers<'_> {
    fn any(&mut self) -> u64 {
        self.0.next().copied().unwrap_or(0)
    }

    fn small<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.any().try_into().ok()
    }

    fn figure(&mut self) -> Option<u64> {
        Some(self.any()).filter(|&figure| figure < limits::FIGURE)
    }

    fn objects(&mut self) -> Option<Objects> {
        Some(Objects { count: self.figure()?, array_bytes: self.figure()? })
    }

    fn stack(self) -> Option<Vec<Frame>> {
        let frame = |pair: &[u64]| {
            let &[method, place] = pair else { return None };
            Some(Frame {
                method: NameKey(method),
                line: (place / 2).try_into().ok()?,
                is_platform: place % 2 == 1,
            })
        };
        self.0.as_slice().chunks(2).map(frame).collect()
    }
}

#[derive(Default)]
struct Reader {
    capture: FieldCapture,
    has_run: bool,
    /// Whether the latest incident is of a kind that only a later release knows.
    skips_samples: bool,
}

impl Reader {
    /// Files one record, or gives `None` if it makes no sense.
    fn add(&mut self, tag: u64, mut numbers: Numbers) -> Option<()> {
        // The run's record comes first, and once.
        if std::mem::replace(&mut self.has_run, true) == (tag == tag::RUN) {
            return None;
        }
        let capture = &mut self.capture;
        match tag {
            tag::RUN => *capture = run(numbers)?,
            tag::DEVICE => {
                capture.device =
                    Device { maker: numbers.small()?, model: numbers.small()?, memory_gb: numbers.small()? }
            }
            tag::STARTUP => capture.startup_ms = Some(numbers.small()?),
            tag::LAST_EXIT => capture.last_exit = Some(numbers.small()?),
            tag::FRAME_TIMES => {
                for count in &mut capture.frames.0 {
                    *count = numbers.small()?;
                }
            }
            tag::HEAP => {
                capture.heap = Heap {
                    used_bytes: numbers.figure()?,
                    peak_bytes: numbers.figure()?,
                    limit_bytes: numbers.figure()?,
                    collections: numbers.figure()?,
                    blocking_collections: numbers.figure()?,
                    collection_ms: numbers.figure()?,
                }
            }
            tag::INCIDENT => {
                let kind = Kind::from_number(numbers.any());
                self.skips_samples = kind.is_none();
                let Some(kind) = kind else { return Some(()) };
                capture.incidents.push(Incident {
                    kind,
                    end_ms: numbers.figure()?,
                    duration_ms: numbers.figure()?,
                    unfinished: numbers.any() != 0,
                    exception: Some(NameKey(numbers.any())).filter(|key| key.0 != 0),
                    samples: Vec::new(),
                });
            }
            tag::SAMPLE if !self.skips_samples => {
                let sample = Sample { ms: numbers.small()?, frames: numbers.stack()? };
                capture.incidents.last_mut()?.samples.push(sample);
            }
            tag::SITE => capture.sites.push(Site {
                id: numbers.small()?,
                allocated: numbers.objects()?,
                freed: numbers.figure()?,
                lifetimes_ms: numbers.figure()?,
                live: numbers.objects()?,
            }),
            tag::LEAK => capture.leaks.push(Leak {
                site: numbers.small()?,
                growth: numbers.figure()?,
                live: numbers.objects()?,
                frames: Vec::new(),
            }),
            tag::LEAK_STACK => capture.leaks.last_mut()?.frames = numbers.stack()?,
            _ => {}
        }
        Some(())
    }

    /// Checks what the latest record may have added.
    fn check_limits(&self) -> Result<(), Error> {
        let FieldCapture { incidents, sites, leaks, .. } = &self.capture;
        let samples = incidents.last().map_or(&[][..], |incident| &incident.samples);
        within(incidents.len(), limits::FINDINGS, "incidents")?;
        within(leaks.len(), limits::FINDINGS, "leaks")?;
        within(sites.len(), limits::SITES, "sites")?;
        within(samples.len(), limits::SAMPLES, "samples in an incident")?;
        let stacks = [samples.last().map(|sample| &sample.frames), leaks.last().map(|leak| &leak.frames)];
        stacks
            .into_iter()
            .flatten()
            .try_for_each(|stack| within(stack.len(), limits::FRAMES, "frames in a stack"))
    }
}

fn run(mut numbers: Numbers) -> Option<FieldCapture> {
    Some(FieldCapture {
        build_id: ((u128::from(numbers.any()) << 64) | u128::from(numbers.any())).to_be_bytes(),
        run_id: numbers.any(),
        sequence: numbers.small()?,
        trigger: Trigger::from_number(numbers.any()).unwrap_or_default(),
        version_code: numbers.small()?,
        api_level: numbers.small()?,
        rate_ppm: numbers.small()?,
        is_side_process: numbers.any() != 0,
        end_ms: numbers.figure()?,
        dropped: numbers.figure()?,
        ..FieldCapture::default()
    })
}
