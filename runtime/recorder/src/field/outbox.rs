//! The queue on disk, and what the state says: whether to record, and when to send.
//!
//! A recording process keeps a draft of its stretch on disk, and renames it into the queue when the stretch
//! ends. If the process is killed first, the next one to start does that.

use alloc::vec::Vec;

use super::folder::{File, Folder, Name};
use super::limits;
use super::state::{CONSENT_GIVEN, CONSENT_REFUSED, State};
use crate::clock;

const MILLION: u64 = 1_000_000;
const NEVER: u64 = i64::MAX as u64;

/// What the build was made with.
#[derive(Clone, Copy)]
pub struct Terms {
    pub build: u64,
    /// The share of runs to record until the collector has replied, in millionths.
    pub first_rate: u64,
    pub needs_consent: bool,
    /// Whether we send the captures, rather than the app.
    pub uploads: bool,
    pub is_side_process: bool,
    /// Added to the time of day.
    pub clock_offset_ms: u64,
}

pub struct Outbox {
    folder: Folder,
    terms: Terms,
    /// While this process records: the number of its draft, and the lock on that.
    draft: Option<(u64, File)>,
    /// The serial number of the capture that is being sent.
    sending: u64,
    /// The chance that the state last gave.
    chance: u64,
}

/// The state, while it is locked.
struct Session<'a> {
    folder: &'a Folder,
    terms: Terms,
    state: State,
    now: u64,
}

impl Outbox {
    /// Opens the folder, and queues what ended processes have left.
    pub fn open(path: Vec<u8>, terms: Terms) -> Option<Self> {
        let mut outbox =
            Self { folder: Folder::create(path)?, terms, draft: None, sending: NEVER, chance: 0 };
        outbox.change(|session| session.queue_orphans())?;
        Some(outbox)
    }

    fn change<R>(&mut self, action: impl FnOnce(&mut Session) -> R) -> Option<R> {
        let (mut action, mut result) = (Some(action), None);
        self.in_session(&mut |session| result = action.take().map(|action| action(session)))?;
        result
    }

    /// It is not generic, so that the library has one copy of it.
    #[inline(never)]
    fn in_session(&mut self, action: &mut dyn FnMut(&mut Session)) -> Option<()> {
        let file = self.folder.open(Name::State, libc::O_RDWR | libc::O_CREAT)?.lock()?;
        let before = State::decode(&file.read(512)?);
        let now = clock::system_ns(libc::CLOCK_REALTIME) / MILLION + self.terms.clock_offset_ms;
        let state =
            before.unwrap_or(State { rate: self.terms.first_rate, contact_at: now, ..State::default() });
        let mut session = Session { folder: &self.folder, terms: self.terms, state, now };
        session.catch_up();
        action(&mut session);
        session.sum_up();
        self.chance = session.state.chance;
        if before != Some(session.state) {
            file.write(session.state.encode().as_ref().as_flattened())?;
        }
        Some(())
    }

    /// Whether recording is off for the whole app, as of the latest look at the state.
    pub fn is_off(&self) -> bool {
        self.chance == 0
    }

    /// If a run that drew `lot` out of a million is to be recorded, claims a draft and gives the rate.
    pub fn begin(&mut self, lot: u64) -> Option<u32> {
        let claim = |session: &mut Session| {
            if *session.failed_starts() >= limits::FAILED_STARTS {
                // One more failure after the pause will do.
                *session.failed_starts() = limits::FAILED_STARTS - 1;
                session.state.off_until = session.now + limits::OFF_AFTER_FAILED_STARTS;
            }
            let chance = Some(session.chance()).filter(|&chance| lot < chance)?;
            let draft = (0..limits::PROCESSES).find_map(|number| Some((number, session.claim(number)?)))?;
            session.state.drafts |= 1 << draft.0;
            *session.failed_starts() += 1;
            Some((draft, chance))
        };
        let (draft, chance) = self.change(claim)??;
        self.draft = Some(draft);
        Some(chance as u32)
    }

    /// Notes that this run did not fail at its start.
    pub fn survived(&mut self) {
        self.change(|session| *session.failed_starts() = 0);
    }

    /// Replaces this process's draft, and queues it if the stretch has ended.
    pub fn save(&mut self, gzip: &[u8], has_ended: bool) -> Option<()> {
        let &(number, _) = self.draft.as_ref().filter(|_| gzip.len() <= limits::CAPTURE_BYTES)?;
        self.change(|session| {
            session.has_consent().then_some(())?;
            session.state.drafts |= 1 << number;
            session.folder.write(Name::Draft(number), gzip)?;
            if has_ended { session.queue(number) } else { Some(()) }
        })?
    }

    /// Queues the draft as it is, since the process records no more.
    pub fn end(&mut self) {
        self.draft = None;
        self.change(|session| session.queue_orphans());
    }

    /// Without consent, whatever was recorded is deleted.
    pub fn consent(&mut self, is_given: bool) -> Option<()> {
        self.change(|session| {
            session.state.consent = if is_given { CONSENT_GIVEN } else { CONSENT_REFUSED };
            if !is_given {
                let names =
                    (0..limits::QUEUE).map(Name::Queued).chain((0..limits::PROCESSES).map(Name::Draft));
                names.chain([Name::Unfinished]).for_each(|name| session.folder.remove(name));
                (session.state.head, session.state.drafts) = (session.state.tail, 0);
            }
        })
    }

    /// Queues a capture that only asks for the rate, if it is time to ask.
    pub fn check_in(&mut self, gzip: &[u8]) {
        self.change(|session| {
            if session.now >= session.check_in_at() {
                session.state.contact_at = session.now;
                session.folder.write(Name::Queued(session.state.tail), gzip)?;
                session.state.tail += 1;
            }
            Some(())
        });
    }

    /// How long until [`next`](Self::next) may give a capture, unless none waits.
    pub fn wait_ms(&mut self) -> Option<u64> {
        self.change(|session| {
            Some(session.send_at()).filter(|&at| at != NEVER).map(|at| at.saturating_sub(session.now))
        })?
    }

    /// The capture to send now. The attempt counts as failed until it is answered, so that other processes wait
    /// meanwhile, and so does the next run if this one dies.
    pub fn next(&mut self) -> Option<Vec<u8>> {
        let take = |session: &mut Session| {
            (session.now >= session.send_at()).then_some(())?;
            let state = &mut session.state;
            let longest = (limits::FIRST_BACK_OFF << state.failures.min(16)).min(limits::LAST_BACK_OFF);
            // Phones that failed together must not all come back together.
            let jitter = clock::system_ns(libc::CLOCK_MONOTONIC) % (longest / 2);
            (state.failures, state.retry_at) =
                (state.failures.saturating_add(1), session.now + longest - jitter);
            let file = session.folder.open(Name::Queued(state.head), libc::O_RDONLY)?;
            let bytes = file.read(limits::CAPTURE_BYTES)?;
            state.sent_bytes += bytes.len() as u64 + limits::REQUEST_BYTES;
            Some((state.head, bytes))
        };
        let (serial, bytes) = self.change(take)??;
        self.sending = serial;
        Some(bytes)
    }

    /// Takes the HTTP status for the capture that was being sent, or zero if there was no reply.
    pub fn answered(&mut self, status: u32) {
        let serial = core::mem::replace(&mut self.sending, NEVER);
        if matches!(status, 200..300 | 400..500) && !matches!(status, 408 | 429) {
            self.change(|session| {
                (session.state.failures, session.state.retry_at) = (0, 0);
                if session.state.head == serial {
                    session.folder.remove(Name::Queued(serial));
                    session.state.head += 1;
                }
            });
        }
    }

    /// Takes the body of a reply that accepted a capture.
    pub fn obey(&mut self, reply: &[u8]) {
        if let Some(rate) = reply.split(|&byte| byte == b'\n').find_map(rate) {
            self.change(|session| (session.state.rate, session.state.contact_at) = (rate, session.now));
        }
    }
}

/// The share in a line such as `rate=0.25`, in millionths.
fn rate(line: &[u8]) -> Option<u64> {
    let mut parts = line.trim_ascii().strip_prefix(b"rate=")?.splitn(2, |&byte| byte == b'.');
    let (&[whole], fraction) = (parts.next()?, parts.next().unwrap_or_default()) else { return None };
    let digits = || [whole].into_iter().chain(fraction.iter().copied());
    digits().all(|digit| digit.is_ascii_digit()).then_some(())?;
    let padded = digits().chain(core::iter::repeat(b'0')).take(7);
    Some(padded.fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'))).filter(|&rate| rate <= MILLION)
}

impl Session<'_> {
    /// Allows for a new build, a new day, a clock that was set back, and captures that the app has taken.
    fn catch_up(&mut self) {
        let (state, now) = (&mut self.state, self.now);
        if state.build != self.terms.build {
            let build = self.terms.build;
            *state = State { build, failed_starts: 0, failed_side_starts: 0, off_until: 0, ..*state };
        }
        if now.abs_diff(state.day_at) >= limits::DAY {
            (state.day_at, state.sent_bytes) = (now, 0);
        }
        state.contact_at = state.contact_at.min(now);
        state.retry_at = state.retry_at.min(now + limits::LAST_BACK_OFF);
        state.off_until = state.off_until.min(now + limits::OFF_AFTER_FAILED_STARTS);
        state.head = state.head.max(state.tail.saturating_sub(limits::QUEUE)).min(state.tail);
        while state.head < state.tail && self.folder.open(Name::Queued(state.head), libc::O_RDONLY).is_none()
        {
            state.head += 1;
        }
    }

    /// Works out the words that the shim reads.
    fn sum_up(&mut self) {
        let State { drafts, off_until, .. } = self.state;
        let pause_ends = if off_until > self.now { off_until } else { NEVER };
        self.state.chance = self.chance();
        self.state.duty_at =
            if drafts != 0 { 0 } else { self.send_at().min(self.check_in_at()).min(pause_ends) };
    }

    fn has_consent(&self) -> bool {
        self.state.consent == CONSENT_GIVEN || self.state.consent == 0 && !self.terms.needs_consent
    }

    fn chance(&self) -> u64 {
        if self.has_consent() && self.now >= self.state.off_until { self.state.rate.min(MILLION) } else { 0 }
    }

    fn failed_starts(&mut self) -> &mut u64 {
        if self.terms.is_side_process {
            &mut self.state.failed_side_starts
        } else {
            &mut self.state.failed_starts
        }
    }

    fn send_at(&self) -> u64 {
        let State { head, tail, retry_at, day_at, sent_bytes, .. } = self.state;
        if head == tail || !self.terms.uploads || !self.has_consent() {
            return NEVER;
        }
        let has_room =
            sent_bytes <= limits::DAILY_BYTES - limits::CAPTURE_BYTES as u64 - limits::REQUEST_BYTES;
        retry_at.max(if has_room { 0 } else { day_at + limits::DAY })
    }

    fn check_in_at(&self) -> u64 {
        let is_idle = self.state.head == self.state.tail && self.has_consent();
        if is_idle { self.state.contact_at + limits::CHECK_IN } else { NEVER }
    }

    /// Moves a draft into the queue. If that is full, it takes the place of the oldest.
    fn queue(&mut self, draft: u64) -> Option<()> {
        self.state.drafts &= !(1 << draft);
        self.folder.rename(Name::Draft(draft), Name::Queued(self.state.tail))?;
        self.state.tail += 1;
        Some(())
    }

    /// Locks a draft, unless a living process has it, and queues whatever it holds.
    fn claim(&mut self, draft: u64) -> Option<File> {
        let lock =
            self.folder.open(Name::Lock(draft), libc::O_RDWR | libc::O_CREAT).filter(File::try_lock)?;
        self.queue(draft);
        Some(lock)
    }

    fn queue_orphans(&mut self) {
        let drafts = self.state.drafts;
        (0..limits::PROCESSES)
            .filter(|draft| drafts & (1 << draft) != 0)
            .for_each(|draft| _ = self.claim(draft));
    }
}
