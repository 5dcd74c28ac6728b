//! A serial iterator, shared by threads that take turns.

use std::sync::TryLockError;
use std::time::Duration;

use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::runtime::Context;
use crate::sync::target::Mutex;
use crate::sync::{Instant, sleep, unpoisoned};
use crate::thread_count;
use crate::unwind::on_panic;

/// In the background, a thread reads for about this long before it sees whether other work needs it.
const TURN: Duration = Duration::from_micros(200);

/// How many turns make one loop, for each thread. Threads stand idle at the end of each.
const TURNS_PER_THREAD: usize = 64;

/// `par_bridge`, for every serial iterator that can be sent.
pub trait ParallelBridge: Sized {
    /// Hands the items to the threads one at a time, under a lock. **Their order is lost.**
    ///
    /// It suits heavy items that come from a file or a channel. Nothing is read ahead, and reading
    /// ends at the first `None`, panic or early stop.
    ///
    /// ```
    /// use scheduler::prelude::*;
    ///
    /// assert_eq!("a bb ccc".split(' ').par_bridge().map(str::len).sum::<usize>(), 6);
    /// ```
    fn par_bridge(self) -> IterBridge<Self>;
}

impl<I: Iterator<Item: Send> + Send> ParallelBridge for I {
    fn par_bridge(self) -> IterBridge<I> {
        IterBridge {
            serial: Mutex::new(Some(self)),
        }
    }
}

iterator_type! {
    /// Made by [`ParallelBridge::par_bridge`].
    pub struct IterBridge<I> {
        /// `None`, or poisoned, once no more is to be read.
        serial: Mutex<Option<I>>,
    }
}

impl<I: Clone> Clone for IterBridge<I> {
    fn clone(&self) -> Self {
        // A `clone` that panics must not leave the lock poisoned, or we would yield nothing.
        let serial = on_panic(
            || unpoisoned(self.serial.lock()).clone(),
            || self.serial.clear_poison(),
        );
        Self {
            serial: Mutex::new(serial),
        }
    }
}

impl<I: Iterator<Item: Send> + Send> ParallelIterator for IterBridge<I> {
    type Item = I::Item;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        Shape {
            is_ordered: false,
            ..Shape::exact(thread_count()).inexact()
        }
    }

    /// Each thread reads to the end. But a background loop can give way only between its chunks, so there the
    /// threads take short turns.
    fn par_drive<C: Consumer<I::Item>>(self, consumer: &C, mut sink: SinkOf<'_, C>) {
        let is_background = Context::current(|it| it.is_some_and(Context::is_background));
        let is_turn = is_background && thread_count() > 1;
        let readers = thread_count() * if is_turn { TURNS_PER_THREAD } else { 1 };
        let reader = |_| Reader {
            serial: Some(&self.serial),
            is_turn,
            first_read: None,
        };
        while self.serial.lock().is_ok_and(|it| it.is_some()) && !consumer.is_done(&sink) {
            let items = (0..readers)
                .into_par_iter()
                .with_max_len(1)
                .flat_map_iter(reader);
            items.par_drive(consumer, sink.lend());
        }
    }
}

/// One thread's reads from the serial iterator.
struct Reader<'a, I> {
    /// `None` once a turn is over.
    serial: Option<&'a Mutex<Option<I>>>,
    is_turn: bool,
    first_read: Option<Instant>,
}

impl<I: Iterator> Iterator for Reader<'_, I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let lock = self.serial?;
        let mut serial = if self.is_turn {
            // It stays taken if the turn ends here.
            self.serial = None;
            let now = Instant::now();
            if now.duration_since(*self.first_read.get_or_insert(now)) > TURN {
                return None;
            }
            // Whoever has the lock may be blocked in the source, so the turn passes without it.
            let tried = lock.try_lock();
            if matches!(tried, Err(TryLockError::WouldBlock)) {
                sleep(TURN);
            }
            self.serial = tried.is_ok().then_some(lock);
            tried.ok()?
        } else {
            lock.lock().ok()?
        };
        let item = serial.as_mut()?.next();
        if item.is_none() {
            *serial = None;
        }
        item
    }
}

impl<I> Drop for Reader<'_, I> {
    /// But for the end of a turn, a reader ends early only after a panic or a find. The others must then stop too, or they
    /// would read an endless iterator for ever.
    fn drop(&mut self) {
        if let Some(Ok(mut serial)) = self.serial.map(Mutex::lock) {
            *serial = None;
        }
    }
}
