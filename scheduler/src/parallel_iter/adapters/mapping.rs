//! Functions of one item: the user's closures, and types with names that wrap them.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// A function of one item: the user's closure, or a type with a name.
pub trait Mapping<T>: Send + Sync {
    /// What it returns.
    type Output;

    /// As `Consumer::COUNTS_ITEMS`.
    const COUNTS_ITEMS: bool = false;

    /// Calls it.
    fn apply(&self, item: T) -> Self::Output;
}

impl<T, R, F: Fn(T) -> R + Send + Sync> Mapping<T> for F {
    type Output = R;

    #[inline]
    fn apply(&self, item: T) -> R {
        self(item)
    }
}

/// `mapping` as a closure. One that was written in `Stage::pass` would have the serial iterator's type in its own. That
/// would double the length of the type with each adapter, and the time to compile it.
#[inline]
pub(crate) fn closure<T, M: Mapping<T>>(mapping: &M) -> impl Fn(T) -> M::Output {
    |item| mapping.apply(item)
}

/// The same for the value in a `Some`.
#[inline]
pub(crate) fn closure_on_some<T, M: Mapping<T>>(
    mapping: &M,
) -> impl Fn(Option<T>) -> Option<M::Output> {
    |item| item.map(closure(mapping))
}

/// Declares types that are a `Mapping`. Each row reads `Name<Field> [generics] |self, item: T| -> Output {..}`.
macro_rules! mappings {
    ($(
        $(#[$doc:meta])* $name:ident $(<$F:ident>)? [$($generics:tt)*]
        |$this:ident, $item:ident: $input:ty| -> $output:ty $body:block
    )+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name $(<$F>(pub(crate) $F))?;

        impl<$($generics)*> Mapping<$input> for $name $(<$F>)? {
            type Output = $output;

            #[inline]
            fn apply(&$this, $item: $input) -> $output $body
        }
    )+};
}

mappings! {
    /// For `flatten`.
    Same [T] |self, item: T| -> T { item }
    /// For `cloned`.
    Clones ['a, T: Clone] |self, item: &'a T| -> T { item.clone() }
    /// For `copied`.
    Copies ['a, T: Copy] |self, item: &'a T| -> T { *item }
    /// For `inspect`.
    Looks<F> [T, F: Fn(&T) + Send + Sync] |self, item: T| -> T {
        (self.0)(&item);
        item
    }
    /// For `update`.
    Changes<F> [T, F: Fn(&mut T) + Send + Sync] |self, item: T| -> T {
        let mut item = item;
        (self.0)(&mut item);
        item
    }
    /// For `filter`.
    Keeps<F> [T, F: Fn(&T) -> bool + Send + Sync] |self, item: T| -> Option<T> {
        (self.0)(&item).then_some(item)
    }
    /// For `positions`.
    Locates<F> [T, F: Fn(T) -> bool + Send + Sync] |self, item: (usize, T)| -> Option<usize> {
        (self.0)(item.1).then_some(item.0)
    }
}

/// For `skip_any`: how many items are still to be skipped. It guards no data, so it is relaxed.
#[derive(Debug)]
pub struct Countdown(pub(crate) AtomicUsize);

impl Countdown {
    /// Counts one down, unless it is at 0.
    #[inline]
    pub(crate) fn take_one(&self) -> bool {
        (self
            .0
            .fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)))
        .is_ok()
    }
}

impl Clone for Countdown {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl<T> Mapping<T> for Countdown {
    type Output = Option<T>;
    const COUNTS_ITEMS: bool = true;

    #[inline]
    fn apply(&self, item: T) -> Option<T> {
        (!self.take_one()).then_some(item)
    }
}

/// For `skip_any_while`: the test, and whether an item has failed it. That guards no data, so it is relaxed.
#[derive(Debug)]
pub struct SkipsWhile<F>(pub(crate) F, pub(crate) AtomicBool);

impl<F: Clone> Clone for SkipsWhile<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), AtomicBool::new(false))
    }
}

impl<T, F: Fn(&T) -> bool + Send + Sync> Mapping<T> for SkipsWhile<F> {
    type Output = Option<T>;
    const COUNTS_ITEMS: bool = true;

    #[inline]
    fn apply(&self, item: T) -> Option<T> {
        if !self.1.load(Relaxed) {
            if (self.0)(&item) {
                return None;
            }
            self.1.store(true, Relaxed);
        }
        Some(item)
    }
}
