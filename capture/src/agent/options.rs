//! The agent's options, as in `dir=DIR,sample=0`.

const SAMPLE_BYTES: u32 = 4096;
const LARGEST_SAMPLE_BYTES: u32 = 1 << 30;
const STACK_FRAMES: u32 = 64;
const MOST_STACK_FRAMES: u32 = 1024;

/// When the agent takes a heap snapshot unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    /// Never.
    Off,
    /// When the process exits.
    AtExit,
    /// On attaching, and at exit too.
    Now,
}

/// What the agent records.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The mean number of bytes between samples, or zero for every allocation.
    pub sample: u32,
    /// How many frames of a stack are kept.
    pub depth: u32,
    /// When it takes a snapshot.
    pub heap: Heap,
    /// Whether it counts exceptions.
    pub exceptions: bool,
    /// Whether it times every call.
    pub methods: bool,
    /// The largest size of the capture, if the user lowers it.
    pub limit: Option<u32>,
}

impl Options {
    /// Gives the options and the folder, or else the first option that makes no sense.
    pub fn parse(text: &[u8]) -> Result<(Self, &[u8]), &[u8]> {
        let (sample, depth) = (SAMPLE_BYTES, STACK_FRAMES);
        let mut options =
            Self { sample, depth, heap: Heap::AtExit, exceptions: false, methods: false, limit: None };
        let mut folder: &[u8] = b"";
        for option in text.split(|&byte| byte == b',').map(<[u8]>::trim_ascii) {
            let mut parts = option.splitn(2, |&byte| byte == b'=');
            let (key, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(b"on"));
            let number = |least: u32, most: u32| {
                let digit =
                    |sum: u32, &byte: &u8| sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?);
                let number = value.iter().try_fold(0, digit);
                number.filter(|number| !value.is_empty() && (least..=most).contains(number)).ok_or(option)
            };
            match (key, value) {
                (b"", b"on") => {}
                (b"dir", _) if option.len() > b"dir=".len() => folder = value,
                (b"sample", _) => options.sample = number(0, LARGEST_SAMPLE_BYTES)?,
                (b"depth", _) => options.depth = number(1, MOST_STACK_FRAMES)?,
                (b"limit", _) => options.limit = Some(number(1, u32::MAX)?),
                (b"heap", b"off") => options.heap = Heap::Off,
                (b"heap", b"exit" | b"on") => options.heap = Heap::AtExit,
                (b"heap", b"now") => options.heap = Heap::Now,
                (b"exceptions", b"on" | b"off") => options.exceptions = value == b"on",
                (b"methods", b"on" | b"off") => options.methods = value == b"on",
                _ => return Err(option),
            }
        }
        // An interval below the smallest object's size skips nothing.
        if options.sample <= 16 {
            options.sample = 0;
        }
        Ok((options, folder))
    }
}
