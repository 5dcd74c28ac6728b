//! What an iterator hands its items to.
//!
//! A chain is run from its end. Each adapter wraps the consumer in one of its own and passes that to its base,
//! until a source starts a loop and adds chunks of its items:
//!
//! ```text
//! v.par_iter().filter(f).map(g).sum()   runs   sum.add(v[chunk].iter().filter(f).map(g))   for each chunk
//! ```
//!
//! `flat_map` does the same again for each inner iterator, with the rest of the chain as the consumer. So an
//! inner iterator can start a loop of its own, whatever follows it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::shape::{Cut, MANY};

/// The half of a consumer that does not depend on the type of the items.
pub trait Combine: Sync {
    /// What a thread keeps from one chunk to the next. It stays on that thread, and is no part of a result.
    type Scratch: Default;
    /// The result for a stretch of the items.
    type Part: Send;

    /// Where the stretches may begin and end.
    const CUT: Cut;
    /// Whether `is_final` or `is_stopped` can be true.
    const STOPS: bool = false;

    /// The result for two neighbouring stretches.
    fn combine(&self, left: Self::Part, right: Self::Part) -> Self::Part;

    /// Whether the items after this stretch are not needed. Those before it still are.
    fn is_final(&self, _: &Self::Part) -> bool {
        false
    }

    /// Whether no further item is needed, wherever it is.
    fn is_stopped(&self) -> bool {
        false
    }

    /// Called after each leaf under [`Cut::Fold`].
    fn end_leaf(&self, _: Sink<'_, Self::Scratch, Self::Part>) {}

    /// Appends `right` to `left`. `None` is the result of no items.
    #[inline]
    fn append(&self, left: &mut Option<Self::Part>, right: Option<Self::Part>) {
        *left = match (left.take(), right) {
            (Some(left), Some(right)) => Some(self.combine(left, right)),
            (left, right) => left.or(right),
        };
    }

    /// Whether there is no use in adding more to `sink`.
    #[inline]
    fn is_done(&self, sink: &Sink<'_, Self::Scratch, Self::Part>) -> bool {
        let is_final = || sink.part.as_ref().is_some_and(|it| self.is_final(it));
        Self::STOPS && (is_final() || self.is_stopped() || sink.place.is_cut_off())
    }
}

/// Makes a result of items of type `T`.
pub trait Consumer<T>: Combine {
    /// Whether an item changes what becomes of others, as in `take_any`. It must then get none whose result may yet
    /// be thrown away.
    const COUNTS_ITEMS: bool = false;

    /// Extends the stretch in `sink` by `items`.
    fn add(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = T>);

    /// Adds the values that come in a `Some`. A filter calls this, since a consumer may do it without a branch.
    #[inline]
    fn add_somes(&self, sink: SinkOf<'_, Self>, items: impl Iterator<Item = Option<T>>) {
        self.add(sink, items.flatten());
    }
}

/// Where one thread's items go.
#[derive(Debug)]
pub struct Sink<'a, S, P> {
    pub(super) scratch: &'a mut S,
    /// The result of the stretch so far.
    pub(super) part: &'a mut Option<P>,
    pub(super) place: Place<'a>,
}

pub(super) type SinkOf<'a, C> = Sink<'a, <C as Combine>::Scratch, <C as Combine>::Part>;

impl<'a, S, P> Sink<'a, S, P> {
    #[inline]
    pub(super) fn new(scratch: &'a mut S, part: &'a mut Option<P>, place: Place<'a>) -> Self {
        Self {
            scratch,
            part,
            place,
        }
    }

    /// The same sink, for a shorter time.
    #[inline]
    pub(super) fn lend(&mut self) -> Sink<'_, S, P> {
        Sink::new(self.scratch, self.part, self.place)
    }

    /// The same sink, for one of `count` neighbours.
    #[inline]
    pub(super) fn among(mut self, count: usize) -> Self {
        self.place = self.place.among(count);
        self
    }
}

/// Where a stretch lies in its loop, and that loop in the loops of the `flat_map`s around it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place<'a> {
    /// The first position of the stretch.
    start: usize,
    limit: &'a Limit,
    outer: Option<&'a Place<'a>>,
    /// The product of the lengths of the iterators around it, each counted up to [`MANY`].
    pub(super) width: usize,
    /// Whether its result may yet be thrown away, because an earlier stretch ends the items.
    pub(super) is_provisional: bool,
}

impl Place<'_> {
    /// Outside any loop.
    #[inline]
    pub(super) fn top() -> Self {
        static NONE: Limit = Limit::new();
        Self {
            start: 0,
            limit: &NONE,
            outer: None,
            width: 1,
            is_provisional: false,
        }
    }

    #[inline]
    pub(super) fn among(mut self, count: usize) -> Self {
        self.width = MANY.min(self.width * MANY.min(count));
        self
    }

    /// The start of a loop that runs here.
    #[inline]
    pub(super) fn enter<'a>(&'a self, limit: &'a Limit) -> Place<'a> {
        // Nothing comes before the first stretch of the outermost loop, so nothing can cut it off.
        let outer = (self.start > 0 || self.outer.is_some()).then_some(self);
        Place {
            start: 0,
            limit,
            outer,
            ..*self
        }
    }

    /// The stretch of the same loop that begins at `start`.
    #[inline]
    pub(super) fn at(self, start: usize) -> Self {
        Self { start, ..self }
    }

    /// Whether an earlier stretch has made this one needless.
    #[inline]
    pub(super) fn is_cut_off(&self) -> bool {
        self.start >= self.limit.0.load(Relaxed) || self.outer.is_some_and(Place::is_cut_off)
    }

    pub(super) fn cut_off_the_rest(&self) {
        self.limit.0.fetch_min(self.start + 1, Relaxed);
    }
}

/// The stretches of a loop that start from this position on are not needed.
///
/// Its accesses are relaxed and pair with nothing. It only falls, so a stale value costs some needless work and
/// never a result.
#[derive(Debug)]
pub(super) struct Limit(AtomicUsize);

impl Limit {
    #[inline]
    pub(super) const fn new() -> Self {
        Self(AtomicUsize::new(usize::MAX))
    }

    pub(super) fn cut_off_all(&self) {
        self.0.store(0, Relaxed);
    }
}

/// Adds `items`, which may have no end, for as long as they are needed.
#[inline]
pub(super) fn feed<T, C: Consumer<T>>(
    items: impl Iterator<Item = T>,
    consumer: &C,
    sink: SinkOf<'_, C>,
) {
    if C::STOPS {
        let place = sink.place;
        let needed = Needed {
            items,
            consumer,
            place,
        };
        consumer.add(sink, needed);
    } else {
        consumer.add(sink, items);
    }
}

/// Unlike `take_while`, it asks before it makes an item.
struct Needed<'a, I, C> {
    items: I,
    consumer: &'a C,
    place: Place<'a>,
}

impl<I: Iterator, C: Combine> Iterator for Needed<'_, I, C> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        match self.consumer.is_stopped() || self.place.is_cut_off() {
            true => None,
            false => self.items.next(),
        }
    }
}

/// The methods of [`Combine`] for a consumer that has the parts of its field `next`, of type `C`. With
/// `and_stops`, it also stops just when that does.
macro_rules! parts_of_next {
    (and_stops) => {
        const STOPS: bool = C::STOPS;

        parts_of_next!();

        #[inline]
        fn is_stopped(&self) -> bool {
            self.next.is_stopped()
        }
    };
    () => {
        type Part = C::Part;

        #[inline]
        fn combine(&self, left: C::Part, right: C::Part) -> C::Part {
            self.next.combine(left, right)
        }

        #[inline]
        fn is_final(&self, part: &C::Part) -> bool {
            self.next.is_final(part)
        }
    };
}

pub(super) use parts_of_next;
