//! Work for one certain seat: the parts of a broadcast.
//!
//! All mailboxes have the broadcasts in one order. A thread that waits for one of the scheduler's own
//! calls is promised to run only that call's work, so it leaves its mail alone. But if some of it does
//! come from that call, it runs all up to there. Otherwise two such waiters, each with a broadcast that
//! needs the other, would wait for ever.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use scheduler::__interop::{Doing, Letter, Runnable};

use crate::lock;
use crate::pool::Pool;

pub(crate) enum Mail {
    Scoped(Letter),
    Detached(Arc<dyn Runnable>),
}

pub(crate) struct Mailboxes {
    boxes: Box<[Mailbox]>,
    /// Held while one broadcast is posted.
    posting: Mutex<()>,
}

#[derive(Default)]
#[repr(align(128))] // Its thread polls it.
struct Mailbox {
    /// Written under the lock. The scheduler's fences order it between a poster and one who parks.
    len: AtomicUsize,
    mail: Mutex<VecDeque<Mail>>,
}

impl Mailboxes {
    pub(crate) fn new(seats: usize) -> Self {
        Self {
            boxes: (0..seats).map(|_| Mailbox::default()).collect(),
            posting: Mutex::new(()),
        }
    }

    pub(crate) fn has_any(&self, seat: usize, doing: Doing<'_>) -> bool {
        let mailbox = &self.boxes[seat];
        mailbox.len.load(Relaxed) > 0
            && match doing {
                Doing::Waiting(awaited) => (lock(&mailbox.mail).iter())
                    .any(|it| matches!(it, Mail::Scoped(letter) if letter.comes_from(awaited))),
                Doing::Searching | Doing::Parking => true,
            }
    }

    /// Runs the oldest, and tells whether there was any.
    pub(crate) fn run_one(&self, seat: usize, doing: Doing<'_>) -> bool {
        if !self.has_any(seat, doing) {
            return false;
        }
        let mut mail = lock(&self.boxes[seat].mail);
        let oldest = mail.pop_front();
        self.boxes[seat].len.store(mail.len(), Relaxed);
        drop(mail);
        match oldest {
            Some(Mail::Scoped(letter)) => letter.run(),
            Some(Mail::Detached(task)) => _ = task.run(),
            None => return false,
        }
        true
    }
}

impl Pool<'_> {
    /// Gives each seat the next item of `mail`.
    pub(crate) fn post(self, mail: impl Iterator<Item = Mail>) {
        let mailboxes = &self.state.mail;
        let posting = lock(&mailboxes.posting);
        for (mailbox, item) in mailboxes.boxes.iter().zip(mail) {
            let mut mail = lock(&mailbox.mail);
            mail.push_back(item);
            mailbox.len.store(mail.len(), Relaxed);
        }
        drop(posting);
        self.registry.announce_errands(true);
        if self.seat() != Some(0) {
            self.urge_deputy();
        }
    }
}
