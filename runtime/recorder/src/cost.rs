//! Measures what probes cost, as the app pays it.
//!
//! The shim runs bursts of real probes while the thread sits at a scratch tree. Bursts recur, ever more
//! rarely, because the cost falls when the JIT compiles the callers and moves with the processor's speed.

use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use dexlathe_capture::layout::{COST_SCALE, Cost};

use crate::clock;
use crate::process::Process;
use crate::store::{Block, Mapped, Store};
use crate::sys::{self, Lock};
use crate::threads::{Seat, Standing};
use crate::tree::{Tree, Trial, Tuning};

/// The stated cost is the median of this many bursts.
const KEPT: usize = 5;
/// The first bursts come this many calls apart. Later gaps double, up to the last.
pub const FIRST_GAP: u64 = 1 << 14;
const EVEN_GAPS: u32 = 12;
const LAST_GAP: u64 = 1 << 24;

/// What the shim is to do next. `Calibration.java` has the same numbers.
#[repr(i32)]
pub enum Step {
    Stop = 0,
    Calls = 1,
    Allocations = 2,
}

pub struct Meter {
    scratch: &'static Seat,
    busy: AtomicBool,
    bursts: AtomicU32,
    /// The costs that the recorder itself applies to folded figures.
    folded: AtomicU32,
    allocation: AtomicU32,
    state: Lock<State>,
}

struct State {
    record: Mapped<Cost>,
    recent: [Cost; KEPT],
    burst: Option<Burst>,
}

struct Burst {
    home: &'static Seat,
    began: u64,
    trial: Option<Trial>,
    trial_began: u64,
    cost: Cost,
}

impl Meter {
    pub fn new(block: &mut Block, tuning: Tuning) -> Option<Self> {
        let record = block.store.base.get(block.add(Cost::default())?);
        let mut tree = Tree::new(sys::try_leak(Store::scratch()?)?, tuning, 0, b"")?;
        tree.become_scratch();
        Some(Self {
            scratch: Seat::new(tree, None)?,
            busy: AtomicBool::new(false),
            bursts: AtomicU32::new(0),
            folded: AtomicU32::new(0),
            allocation: AtomicU32::new(0),
            state: Lock::new(State { record, recent: Default::default(), burst: None }),
        })
    }

    /// The cost of a folded call and of an allocation, in ticks times [`COST_SCALE`].
    pub fn folded_costs(&self) -> [u32; 2] {
        [&self.folded, &self.allocation].map(|cost| cost.load(Ordering::Relaxed))
    }

    /// Whether the calling thread should run a burst now.
    pub fn is_due(&self, tree: &mut Tree) -> bool {
        let bursts = self.bursts.load(Ordering::Relaxed);
        let due = tree.wants_measuring() || bursts == 0;
        if due {
            tree.measure_after((FIRST_GAP << bursts.saturating_sub(EVEN_GAPS).min(16)).min(LAST_GAP));
        }
        due
    }

    /// Begins a burst, unless another thread is in one. The shim then calls `step` until it says to stop.
    pub fn begin(&self, process: &Process) -> bool {
        let Standing::Seated(home) = process.threads.standing() else { return false };
        if self.busy.swap(true, Ordering::Acquire) {
            return false;
        }
        let burst = Burst { home, began: clock::now(), trial: None, trial_began: 0, cost: Cost::default() };
        self.state.with(|state| state.burst = Some(burst));
        process.threads.sit(Some(self.scratch));
        self.scratch.hold();
        true
    }

    /// Ends a trial of `probes` calls or allocations, and sets up the next. Zero abandons the burst.
    pub fn step(&self, process: &Process, probes: u32) -> Step {
        let now = clock::now();
        self.state.with(|state| {
            let Some(burst) = &mut state.burst else { return Step::Stop };
            let tree = self.scratch.tree();
            let each =
                |ticks: u64, count: u64| (ticks * COST_SCALE / count.max(1)).min(u32::MAX.into()) as u32;
            let whole = each(now.saturating_sub(burst.trial_began), probes.into());
            let (timed, ticks) = tree.end_trial();
            let cost = &mut burst.cost;
            burst.trial = match burst.trial {
                _ if probes == 0 => None,
                None => Some(Trial::Timed),
                Some(Trial::Timed) => {
                    cost.inside = each(ticks, timed);
                    cost.outside = whole.saturating_sub(cost.inside);
                    Some(Trial::Sampled)
                }
                Some(Trial::Sampled) => {
                    let of_timed = u64::from(cost.inside.saturating_add(cost.outside)) * timed;
                    let of_untimed = (u64::from(whole) * u64::from(probes)).saturating_sub(of_timed);
                    cost.untimed = (of_untimed / u64::from(probes).saturating_sub(timed).max(1)) as u32;
                    cost.sampled = each(ticks, timed);
                    Some(Trial::Allocations)
                }
                Some(Trial::Allocations) => {
                    cost.allocation = whole;
                    Some(Trial::Folded)
                }
                Some(Trial::Folded) => {
                    cost.folded = whole;
                    None
                }
            };
            if let Some(trial) = burst.trial {
                tree.begin_trial(trial);
                burst.trial_began = clock::now();
                return if trial == Trial::Allocations { Step::Allocations } else { Step::Calls };
            }
            let Burst { home, began, cost, .. } = *burst;
            if probes != 0 {
                self.publish(state, cost);
            }
            state.burst = None;
            process.threads.sit(Some(home));
            home.tree().charge_since(began);
            self.busy.store(false, Ordering::Release);
            Step::Stop
        })
    }

    fn publish(&self, state: &mut State, cost: Cost) {
        let earlier = self.bursts.fetch_add(1, Ordering::Relaxed) as usize;
        state.recent[earlier % KEPT] = cost;
        let count = (earlier + 1).min(KEPT);
        let median = |part: fn(&Cost) -> u32| {
            let values = &mut state.recent.each_ref().map(part)[..count];
            *values.select_nth_unstable((count - 1) / 2).1
        };
        *state.record = Cost {
            inside: median(|cost| cost.inside),
            outside: median(|cost| cost.outside),
            untimed: median(|cost| cost.untimed),
            allocation: median(|cost| cost.allocation),
            folded: median(|cost| cost.folded),
            sampled: median(|cost| cost.sampled),
            ..*state.record
        };
        self.folded.store(state.record.folded, Ordering::Relaxed);
        self.allocation.store(state.record.allocation, Ordering::Relaxed);
    }
}
