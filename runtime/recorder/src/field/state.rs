//! What a field build remembers between runs, and shares between its processes.

/// Changes only if a word changes its meaning. New words go at the end, and are zero in an older file.
const VERSION: u64 = 1;

pub const CONSENT_GIVEN: u64 = 1;
pub const CONSENT_REFUSED: u64 = 2;

macro_rules! state {
    ($($(#[$doc:meta])* $word:ident,)*) => {
        /// Big-endian words, after [`VERSION`]. Moments are in milliseconds since 1970.
        #[derive(Clone, Copy, Default, PartialEq)]
        pub struct State {
            $($(#[$doc])* pub $word: u64,)*
        }

        impl State {
            /// Gives none for an empty or damaged file.
            pub fn decode(bytes: &[u8]) -> Option<Self> {
                let mut words = bytes.chunks_exact(8).flat_map(<[u8; 8]>::try_from).map(u64::from_be_bytes);
                (words.next()? == VERSION).then(|| Self { $($word: words.next().unwrap_or(0),)* })
            }

            pub fn encode(&self) -> impl AsRef<[[u8; 8]]> {
                [VERSION, $(self.$word,)*].map(u64::to_be_bytes)
            }
        }
    };
}

state! {
    /// The low half of the build id. With this and the next two, `FieldBuild.java` decides whether to load us.
    build,
    /// The share of runs to record, in millionths, all things considered.
    chance,
    /// From when on there is work even for a run that is not recorded.
    duty_at,
    /// The share that the collector asks for.
    rate,
    /// Zero until the app has said.
    consent,
    /// How many runs in a row have not survived their start, for the main process and for the others.
    failed_starts,
    failed_side_starts,
    /// Until when recording is off because of those.
    off_until,
    /// A bit for each process that may have left a draft.
    drafts,
    /// The serial numbers of the oldest queued capture, and of the next.
    head,
    tail,
    /// How many attempts to send have failed in a row, and when the next may be made.
    failures,
    retry_at,
    /// When the app last heard from the collector, or queued a check-in.
    contact_at,
    /// When the day began for which `sent_bytes` counts.
    day_at,
    sent_bytes,
}
