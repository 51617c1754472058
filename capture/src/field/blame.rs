//! What an incident is blamed on. It needs no names.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::{Frame, Incident, NameKey};

impl Incident {
    /// The stack that stands for the incident, innermost first: the heaviest one through its [`cause`](Self::cause).
    pub fn stack(&self) -> &[Frame] {
        self.blame().map_or(&[], |(frames, _)| frames)
    }

    /// The innermost method of the app's own that was on the stack for at least half of the sampled time.
    /// If none was, it is the one that was there longest. There is none if only the platform ran.
    pub fn cause(&self) -> Option<Frame> {
        self.blame().and_then(|(frames, at)| Some(frames[at?]))
    }

    /// The stack, and the position of the cause in it.
    pub fn blame(&self) -> Option<(&[Frame], Option<usize>)> {
        // Each method's time, and the last sample that added to it, since recursion must not count twice.
        let mut times = HashMap::<NameKey, (u64, usize)>::new();
        let mut total = 0;
        for (at, sample) in self.samples.iter().enumerate() {
            let ms = u64::from(sample.ms.max(1));
            total += ms;
            for frame in sample.frames.iter().filter(|frame| !frame.is_platform) {
                let (time, last) = times.entry(frame.method).or_insert((0, usize::MAX));
                *time += if std::mem::replace(last, at) == at { 0 } else { ms };
            }
        }
        let enough = times.values().map(|&(time, _)| time).max().unwrap_or(0).min(total.div_ceil(2));
        let candidates = self.samples.iter().map(|sample| {
            let time = |frame: &Frame| times.get(&frame.method).map_or(0, |&(time, _)| time);
            let at = sample.frames.iter().position(|frame| time(frame) >= enough.max(1));
            // A callee never has more time than its only caller, so the least time marks the innermost.
            let rank = at.map(|at| Reverse(time(&sample.frames[at])));
            ((rank, sample.ms), (&sample.frames[..], at))
        });
        candidates.max_by_key(|&(rank, _)| rank).map(|(_, blamed)| blamed)
    }
}

#[cfg(test)]
mod tests {
    use crate::field::{Frame, Incident, Sample};

    fn cause(samples: &[(u32, &str)]) -> Option<Frame> {
        let sample =
            |&(ms, stack): &(u32, &str)| Sample { ms, frames: stack.split(' ').map(frame).collect() };
        Incident { samples: samples.iter().map(sample).collect(), ..Incident::default() }.cause()
    }

    fn frame(class: &str) -> Frame {
        Frame::new(class, "run", 1)
    }

    #[test]
    fn the_innermost_method_with_half_the_time_is_blamed() {
        assert_eq!(cause(&[(90, "java.Sleep Load Main"), (10, "Draw Main")]), Some(frame("Load")));
        assert_eq!(cause(&[(30, "A Load Main"), (30, "B Load Main"), (40, "C Main")]), Some(frame("Load")));
        assert_eq!(cause(&[(30, "A A A A Main"), (30, "B Main"), (40, "C Main")]), Some(frame("Main")));
        assert_eq!(cause(&[(70, "android.View"), (20, "A android.View"), (10, "B")]), Some(frame("A")));
        assert_eq!(cause(&[(70, "android.View")]), None);
    }
}
