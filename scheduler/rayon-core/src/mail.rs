//! Work for one certain seat: the parts of a broadcast.
//!
//! All mailboxes have the broadcasts in one order. A thread that waits for one of the scheduler's own
//! calls is promised to run only that call's work, so it leaves its mail alone. But if some of it does
//! come from that call, it runs all up to there. Otherwise two such waiters, each with a broadcast that
//! needs the other, would wait for ever.
//!
//! Work that a thread without a seat has handed over goes to a further mailbox if it is overdue, where
//! it is for any seat. On rayon a waiter would have taken it, and the program may depend on that to end.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use scheduler::__interop::{Doing, Gate, Letter, Runnable};

use crate::lock;
use crate::pool::Pool;

/// A task that passes mail may wait, and its thread then lets the next one pass, further up the same stack.
/// At this depth the mail goes first.
const MAX_NESTED_PASSES: usize = 64;

pub(crate) enum Mail {
    Scoped(Letter),
    Detached(Arc<dyn Runnable>),
    /// It may block on the spawned tasks up to the gate.
    Overdue(Letter, Gate),
}

pub(crate) struct Mailboxes {
    boxes: Box<[Mailbox]>,
    overdue: Mailbox,
    /// Held while one broadcast is posted.
    posting: Mutex<()>,
}

#[derive(Default)]
#[repr(align(128))] // Its thread polls it.
struct Mailbox {
    /// Written under the lock. The scheduler's fences order it between a poster and one who parks.
    len: AtomicUsize,
    mail: Mutex<VecDeque<Mail>>,
    passes: Mutex<Passes>,
}

/// Counts the spawned tasks that a seat runs ahead of its mail.
#[derive(Default)]
struct Passes {
    /// How many may still pass the oldest item. `None` until the first asks.
    left: Option<usize>,
    /// How many are running.
    nested: usize,
}

impl Mailboxes {
    pub(crate) fn new(seats: usize) -> Self {
        Self {
            boxes: (0..seats).map(|_| Mailbox::default()).collect(),
            overdue: Mailbox::default(),
            posting: Mutex::new(()),
        }
    }

    pub(crate) fn has_any(&self, seat: usize, doing: Doing<'_>) -> bool {
        self.has_own(seat, doing) || self.has_overdue(doing)
    }

    pub(crate) fn has_overdue(&self, doing: Doing<'_>) -> bool {
        self.overdue.has_any(doing)
    }

    /// Whether any of that is behind a gate that `is_open`.
    pub(crate) fn has_overdue_for(&self, is_open: impl Fn(Gate) -> bool) -> bool {
        self.has_overdue(Doing::Idle)
            && (lock(&self.overdue.mail).iter()).any(|it| is_open(it.gate()))
    }

    pub(crate) fn has_own(&self, seat: usize, doing: Doing<'_>) -> bool {
        self.boxes[seat].has_any(doing)
    }

    /// Calls `run_task` ahead of the seat's oldest, unless `allowance` tasks have passed that already. Tells
    /// whether a task ran. `run_task` must not unwind.
    pub(crate) fn let_pass(
        &self,
        seat: usize,
        allowance: usize,
        run_task: impl FnOnce() -> bool,
    ) -> bool {
        let own = &self.boxes[seat];
        let mut passes = lock(&own.passes);
        let left = passes.left.unwrap_or(allowance);
        if left == 0 || passes.nested == MAX_NESTED_PASSES {
            return false;
        }
        passes.left = Some(left - 1);
        passes.nested += 1;
        drop(passes);
        let has_run = run_task();
        lock(&own.passes).nested -= 1;
        has_run
    }

    /// Runs the seat's oldest, and tells whether there was any.
    pub(crate) fn run_own(&self, seat: usize, doing: Doing<'_>) -> bool {
        let own = &self.boxes[seat];
        own.has_any(doing) && own.run_first(|_| true)
    }

    /// Likewise for what is overdue, if its gate `is_open`.
    pub(crate) fn run_overdue(&self, doing: Doing<'_>, is_open: impl Fn(Gate) -> bool) -> bool {
        self.has_overdue(doing)
            && self
                .overdue
                .run_first(|it| it.suits(doing) && is_open(it.gate()))
    }
}

impl Mailbox {
    fn push(&self, item: Mail) {
        let mut mail = lock(&self.mail);
        mail.push_back(item);
        self.len.store(mail.len(), Relaxed);
    }

    fn has_any(&self, doing: Doing<'_>) -> bool {
        self.len.load(Relaxed) > 0
            && (!matches!(doing, Doing::Waiting(_))
                || lock(&self.mail).iter().any(|it| it.suits(doing)))
    }

    /// Runs the oldest that is `chosen`, and tells whether there was one.
    fn run_first(&self, chosen: impl Fn(&Mail) -> bool) -> bool {
        let mut mail = lock(&self.mail);
        let item = (mail.iter().position(chosen)).and_then(|place| mail.remove(place));
        self.len.store(mail.len(), Relaxed);
        drop(mail);
        lock(&self.passes).left = None;
        item.map(Mail::run).is_some()
    }
}

impl Mail {
    fn run(self) {
        match self {
            Self::Scoped(letter) | Self::Overdue(letter, _) => letter.run(),
            Self::Detached(task) => _ = task.run(),
        }
    }

    fn gate(&self) -> Gate {
        match self {
            Self::Overdue(_, gate) => *gate,
            Self::Scoped(_) | Self::Detached(_) => Gate::default(),
        }
    }

    fn suits(&self, doing: Doing<'_>) -> bool {
        match (doing, self) {
            (Doing::Waiting(awaited), Self::Scoped(letter) | Self::Overdue(letter, _)) => {
                letter.comes_from(awaited)
            }
            (Doing::Waiting(_), Self::Detached(_)) => false,
            (Doing::Idle | Doing::Searching | Doing::Parking, _) => true,
        }
    }
}

impl Pool<'_> {
    /// Gives each seat the next item of `mail`.
    pub(crate) fn post(self, mail: impl Iterator<Item = Mail>) {
        let mailboxes = &self.state.mail;
        let posting = lock(&mailboxes.posting);
        for (mailbox, item) in mailboxes.boxes.iter().zip(mail) {
            mailbox.push(item);
        }
        drop(posting);
        self.announce_mail();
    }

    pub(crate) fn post_overdue(self, letter: Letter) {
        let gate = self.state.spawned.newest();
        self.state.mail.overdue.push(Mail::Overdue(letter, gate));
        self.announce_mail();
    }

    fn announce_mail(self) {
        self.registry.announce_errands(true);
        if self.seat() != Some(0) {
            self.urge_deputy();
        }
    }
}
