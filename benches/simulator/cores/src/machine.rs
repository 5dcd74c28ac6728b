//! The cores, and whose turn it is.

use std::any::Any;
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::panic::Location;
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use rustc_hash::FxHashMap;

use crate::memory::Line;

/// Room for very deep nests. Only the pages that are used take memory.
const FIRST_STACK: usize = 128 << 20;

/// What things take, in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// Moving a cache line from one core to another.
    pub transfer: f64,
    /// An atomic update of a line that the core holds, or a fence.
    pub update: f64,
    /// One `spin_loop` hint.
    pub pause: f64,
    /// Reading the clock.
    pub clock: f64,
    /// Yielding to nobody.
    pub yielding: f64,
    /// Waking a thread, for the waker.
    pub waking: f64,
    /// From the start of a wake-up until the woken thread runs.
    pub wake_latency: f64,
}

impl Costs {
    /// Round figures for a virtual machine whose cores share a cache.
    pub const TYPICAL: Self = Self {
        transfer: 30.0,
        update: 6.0,
        pause: 35.0,
        clock: 30.0,
        yielding: 250.0,
        waking: 5000.0,
        wake_latency: 40_000.0,
    };
}

/// What all threads have done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Atomic loads, stores and updates by the thread that asks, those of locks and deques included.
    pub own_accesses: u64,
    /// Yields by the thread that asks.
    pub own_yields: u64,
    /// Threads woken.
    pub wake_ups: u64,
    /// Nanoseconds spent in `spin_loop` hints, yields and clock readings.
    pub spinning: u64,
}

#[derive(Default)]
pub(crate) struct Core {
    pub(crate) clock: f64,
    /// When its stores will have left its store buffer.
    pub(crate) drained: f64,
    pub(crate) accesses: u64,
    pub(crate) yields: u64,
    pub(crate) locals: FxHashMap<usize, Rc<dyn Any>>,
    coroutine: Option<Coroutine<(), (), ()>>,
    yielder: Option<*const Yielder<(), ()>>,
}

pub(crate) struct Machine {
    pub(crate) costs: Costs,
    pub(crate) counts: Counts,
    pub(crate) lines: FxHashMap<usize, Line>,
    /// How long cores have waited for transfers at each place in the source.
    pub(crate) stalls: FxHashMap<&'static Location<'static>, f64>,
    pub(crate) cores: Vec<Core>,
    pub(crate) running: usize,
    /// The cores that can run, by clock. Positive floats are ordered as their bits are.
    ready: BinaryHeap<Reverse<(u64, usize)>>,
    /// The cores that wait at each address, as at a futex.
    blocked: FxHashMap<usize, Vec<usize>>,
}

impl Machine {
    pub(crate) fn core(&mut self) -> &mut Core {
        &mut self.cores[self.running]
    }

    fn make_ready(&mut self, core: usize) {
        (self.ready).push(Reverse((self.cores[core].clock.to_bits(), core)));
    }
}

std::thread_local!(static MACHINE: RefCell<Option<Machine>> = const { RefCell::new(None) });

pub(crate) fn with<R>(body: impl FnOnce(&mut Machine) -> R) -> R {
    MACHINE.with_borrow_mut(|machine| body(machine.as_mut().expect("not inside `simulate`")))
}

/// Runs `main` as the first thread of a new machine, until all threads have ended.
///
/// # Panics
///
/// If a thread panics, or all that are left are blocked.
pub fn simulate<R: 'static>(costs: Costs, main: impl FnOnce() -> R + 'static) -> R {
    MACHINE.set(Some(Machine {
        costs,
        counts: Counts::default(),
        lines: FxHashMap::default(),
        stalls: FxHashMap::default(),
        cores: Vec::new(),
        running: 0,
        ready: BinaryHeap::new(),
        blocked: FxHashMap::default(),
    }));
    let (sender, result) = std::sync::mpsc::channel();
    spawn(Some(FIRST_STACK), move || _ = sender.send(main()));
    while let Some(Reverse((_, core))) = with(|machine| machine.ready.pop()) {
        let coroutine = with(|machine| {
            machine.running = core;
            machine.core().coroutine.take()
        });
        let mut coroutine = coroutine.expect("a ready core has not ended");
        if coroutine.resume(()) == CoroutineResult::Yield(()) {
            with(|machine| machine.core().coroutine = Some(coroutine));
        }
    }
    let machine = MACHINE.take().expect("set above");
    if machine.cores.iter().any(|core| core.coroutine.is_some()) {
        // Unwinding their stacks would abort the process.
        std::mem::forget(machine);
        panic!("the simulated threads are deadlocked");
    }
    result.recv().expect("the first thread has ended")
}

pub(crate) fn spawn(stack: Option<usize>, body: impl FnOnce() + 'static) {
    let stack = DefaultStack::new(stack.unwrap_or(2 << 20)).expect("memory for a stack");
    let coroutine = Coroutine::with_stack(stack, |yielder: &Yielder<(), ()>, ()| {
        with(|machine| machine.core().yielder = Some(yielder));
        body();
    });
    with(|machine| {
        let clock = (machine.cores.get(machine.running)).map_or(0.0, |parent| parent.clock);
        machine.cores.push(Core {
            clock,
            coroutine: Some(coroutine),
            ..Core::default()
        });
        machine.make_ready(machine.cores.len() - 1);
    });
}

fn suspend() {
    let yielder = with(|machine| machine.core().yielder).expect("set when the thread starts");
    // SAFETY: it is the running coroutine's, and lives on that coroutine's stack.
    unsafe { &*yielder }.suspend(());
}

/// Returns once no other core is over `slack` behind this one, so that effects happen in the order
/// of time.
pub(crate) fn take_turn(slack: f64) {
    let must_wait = with(|machine| {
        let clock = (machine.core().clock - slack).max(0.0).to_bits();
        let must_wait = (machine.ready.peek()).is_some_and(|Reverse(next)| next.0 < clock);
        if must_wait {
            machine.make_ready(machine.running);
        }
        must_wait
    });
    if must_wait {
        suspend();
    }
}

/// Blocks the thread until somebody wakes `address`.
pub(crate) fn block(address: usize) {
    with(|machine| (machine.blocked.entry(address).or_default()).push(machine.running));
    suspend();
}

/// Wakes one of the threads that are blocked at `address`, and tells whether there was one.
pub(crate) fn wake(address: usize) -> bool {
    with(|machine| {
        let Some(woken) = machine.blocked.get_mut(&address).and_then(Vec::pop) else {
            return false;
        };
        let (costs, clock) = (machine.costs, machine.core().clock);
        machine.cores[woken].clock = machine.cores[woken].clock.max(clock + costs.wake_latency);
        machine.make_ready(woken);
        machine.core().clock += costs.waking;
        machine.counts.wake_ups += 1;
        true
    })
}

/// Stands for a computation that takes this long.
pub fn work(nanoseconds: f64) {
    with(|machine| machine.core().clock += nanoseconds);
}

/// The thread's clock, in nanoseconds.
#[must_use]
pub fn now() -> f64 {
    with(|machine| machine.core().clock)
}

/// The counts at the thread's present time.
#[must_use]
pub fn counts() -> Counts {
    take_turn(0.0);
    with(|machine| Counts {
        own_accesses: machine.core().accesses,
        own_yields: machine.core().yields,
        ..machine.counts
    })
}

/// Where cores have waited for transfers since the last call, and for how long, the worst first.
#[must_use]
pub fn take_stalls() -> Vec<(&'static Location<'static>, f64)> {
    let mut stalls: Vec<_> = with(|machine| machine.stalls.drain().collect());
    stalls.sort_by(|a, b| b.1.total_cmp(&a.1));
    stalls
}
