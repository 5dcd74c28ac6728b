//! What belongs to one thread index.
//!
//! Invariant: one thread at a time has taken a slot, and only that thread uses its `Owned` part.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crossbeam_deque::Worker;

use crate::job::{Fifo, Job};
use crate::sync::AtomicBool;

pub(crate) struct Slot {
    is_taken: AtomicBool,
    owned: Owned,
}

// SAFETY: `Owned` is `Send`, and `take` lends it to one thread at a time.
unsafe impl Sync for Slot {}

pub(crate) struct Owned {
    pub(crate) deque: Worker<Job>,
    /// For the detached jobs of `spawn_fifo`.
    pub(crate) fifo: Box<Fifo>,
    /// The state of a linear congruential generator, which chooses victims.
    pub(crate) seed: Cell<u32>,
}

impl Slot {
    pub(crate) fn new(deque: Worker<Job>) -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            owned: Owned {
                deque,
                fifo: Box::default(),
                seed: Cell::new(0),
            },
        }
    }

    #[inline]
    pub(crate) fn is_taken(&self) -> bool {
        self.is_taken.load(Relaxed)
    }

    /// Takes the slot, if it is free.
    pub(crate) fn take(&self) -> Option<&Owned> {
        // Pairs with the `Release` in `give_back`: takes the deque over from its last owner.
        (!self.is_taken() && !self.is_taken.swap(true, Acquire)).then_some(&self.owned)
    }

    /// # Safety
    ///
    /// This thread must have taken the slot, and must not use what it got from that again.
    pub(crate) unsafe fn give_back(&self) {
        self.is_taken.store(false, Release); // Pairs with the `Acquire` in `take`.
    }
}
