//! A limit on uploads a second.

use std::num::NonZeroU32;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Admits a steady rate, and one second's worth at once.
pub struct Throttle {
    gap: Duration,
    /// When those admitted so far would have ended, had they come at the steady rate.
    busy_until: Mutex<Instant>,
}

impl Throttle {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self { gap: Duration::from_secs(1) / per_second.get(), busy_until: Mutex::new(Instant::now()) }
    }

    pub fn admits(&self, now: Instant) -> bool {
        let mut busy_until = self.busy_until.lock().expect("nothing here panics");
        let next = now.max(*busy_until) + self.gap;
        let is_admitted = next <= now + Duration::from_secs(1);
        if is_admitted {
            *busy_until = next;
        }
        is_admitted
    }
}
