//! A serial iterator, shared by threads that take turns.

use std::sync::Mutex;

use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;
use crate::sync::unpoisoned;
use crate::thread_count;
use crate::unwind::on_panic;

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

    /// A position for each thread, which holds whatever items that thread gets to read.
    fn par_shape(&self) -> Shape {
        let mut shape = Shape::exact(thread_count()).fanned_out();
        shape.max_len = 1;
        shape
    }

    fn par_items(&self, claim: Claim) -> impl Iterator<Item = I::Item> {
        Reader((!claim.range().is_empty()).then_some(&self.serial))
    }
}

/// One thread's turns at the serial iterator. `None` for an empty claim.
struct Reader<'a, I>(Option<&'a Mutex<Option<I>>>);

impl<I: Iterator> Iterator for Reader<'_, I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let mut serial = self.0?.lock().ok()?;
        let item = serial.as_mut()?.next();
        if item.is_none() {
            *serial = None;
        }
        item
    }
}

impl<I> Drop for Reader<'_, I> {
    /// A reader ends early only after a panic or a find. The others must then stop too, or they
    /// would read an endless iterator for ever.
    fn drop(&mut self) {
        if let Some(Ok(mut serial)) = self.0.map(Mutex::lock) {
            *serial = None;
        }
    }
}
