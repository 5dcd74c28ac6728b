//! Commands of any type, packed into one run of bytes.
//!
//! Invariant: `bytes` is a series of `len` entries, and owns them. An entry is the function that
//! runs it, its command and its values, with no padding. Nothing in it is aligned or is ever
//! referred to in place, so entries may be moved as plain bytes.
#![allow(unsafe_code, reason = "values of many types share one buffer")]

use std::iter::successors;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use crate::bundle::Owned;
use crate::entity::Reservations;
use crate::panics::FirstPanic;
use crate::{Bundle, World};

/// A kind of change, with its plain arguments. It is either applied or cancelled, once.
pub(super) trait Command: Sized + Send + Sync + 'static {
    /// What it carries that may be large, or have destructors.
    type Values: Bundle;

    /// Makes the change. Returns false if it had to be skipped.
    fn apply(self, values: Owned<'_, Self::Values>, target: Target<'_>) -> bool;

    /// Is offered the commands of this kind that come next in a row, and may apply any number of
    /// them together. Must not unwind unless it has taken one.
    #[inline]
    fn apply_series(_: Series<'_, Self>, _: &mut World) {}

    /// Is called in place of `apply`, before the values are dropped.
    fn cancel(self, _: &mut Reservations) {}
}

/// What a command acts on.
pub(super) struct Target<'a> {
    pub(super) world: &'a mut World,
    pub(super) reservations: &'a mut Reservations,
}

/// Entries of one kind that come next in a row.
pub(super) struct Series<'a, C> {
    /// The first, which is a `C`.
    next: &'a mut NonNull<u8>,
    end: NonNull<u8>,
    kind: PhantomData<C>,
}

impl<'a, C: Command + Copy> Series<'a, C> {
    /// The commands of the entries, which stay in the arena. Never unwinds.
    #[inline]
    pub(super) fn commands(&self) -> impl Iterator<Item = C> + use<'a, C> {
        let (first, end) = (*self.next, self.end);
        // SAFETY: an entry starts at each address that is yielded. One that has the same function
        // as the first is a `C` too, or runs exactly as one does.
        unsafe {
            let function = |entry: NonNull<u8>| entry.cast::<Run>().read_unaligned() as usize;
            let kind = function(first);
            let after = move |entry: &NonNull<u8>| {
                Some(entry.add(layout::<C>().1)).filter(|&it| it < end && function(it) == kind)
            };
            successors(Some(first), after)
                .map(|entry| entry.add(size_of::<Run>()).cast::<C>().read_unaligned())
        }
    }

    /// Takes out the entries one by one, and yields their values. Never unwinds.
    #[inline]
    pub(super) fn into_values(mut self) -> impl Iterator<Item = Owned<'a, C::Values>> {
        // SAFETY: each is taken just after its command has been yielded.
        self.commands().map(move |_| unsafe { self.take() })
    }

    /// Takes out the next entry, and returns its values. Never unwinds.
    ///
    /// # Safety
    /// [`Self::commands`] must have yielded its command.
    #[inline]
    pub(super) unsafe fn take(&mut self) -> Owned<'a, C::Values> {
        let (entry, (values, end)) = (*self.next, layout::<C>());
        // SAFETY: the caller's promise.
        unsafe {
            *self.next = entry.add(end);
            Owned::from_raw(entry.add(values))
        }
    }
}

/// The progress of [`Arena::drain`].
struct Drain<'a> {
    /// The first entry that has not been taken out.
    next: NonNull<u8>,
    end: NonNull<u8>,
    world: Option<&'a mut World>,
    reservations: &'a mut Reservations,
    skipped: usize,
}

type Run = unsafe fn(&mut Drain<'_>);

/// Where the values are in an entry, and where the entry ends.
const fn layout<C: Command>() -> (usize, usize) {
    let values = size_of::<Run>() + size_of::<C>();
    (values, values + size_of::<C::Values>())
}

/// Takes out the next entry, and applies or cancels it.
///
/// # Safety
/// That must be an entry of a `C`.
unsafe fn run<C: Command>(drain: &mut Drain<'_>) {
    let (entry, (values, end)) = (drain.next, layout::<C>());
    let series = Series::<C> {
        next: &mut drain.next,
        end: drain.end,
        kind: PhantomData,
    };
    if let Some(world) = &mut drain.world {
        C::apply_series(series, world);
    }
    if drain.next != entry {
        return;
    }
    // SAFETY: the caller's promise. `next` moves on first, so even after a panic nobody else
    // takes this entry.
    let (command, values) = unsafe {
        drain.next = entry.add(end);
        let command = entry.add(size_of::<Run>()).cast::<C>().read_unaligned();
        (command, Owned::from_raw(entry.add(values)))
    };
    let reservations = &mut *drain.reservations;
    match drain.world.as_deref_mut() {
        Some(world) => {
            let target = Target {
                world,
                reservations,
            };
            drain.skipped += usize::from(!command.apply(values, target));
        }
        None => command.cancel(reservations),
    }
}

/// Its owner must drain it, or the values leak.
#[derive(Default)]
pub(super) struct Arena {
    bytes: Vec<MaybeUninit<u8>>,
    len: usize,
}

impl Arena {
    pub(super) const fn new() -> Self {
        Self {
            bytes: Vec::new(),
            len: 0,
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    pub(super) fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    pub(super) fn shrink_to(&mut self, bytes: usize) {
        self.bytes.shrink_to(bytes);
    }

    #[inline]
    pub(super) fn push<C: Command>(&mut self, command: C, values: Owned<'_, C::Values>) {
        let (offset, size) = layout::<C>();
        self.bytes.reserve(size);
        let end = self.bytes.len();
        // SAFETY: there is room for the entry, which takes over the command and the values.
        unsafe {
            let entry = self.bytes.as_mut_ptr().add(end).cast::<u8>();
            entry.cast::<Run>().write_unaligned(run::<C>);
            (entry.add(size_of::<Run>()).cast::<C>()).write_unaligned(command);
            (entry.add(offset)).copy_from_nonoverlapping(values.into_raw().as_ptr(), size - offset);
            self.bytes.set_len(end + size);
        }
        self.len += 1;
    }

    pub(super) fn append(&mut self, other: &mut Self) {
        self.bytes.append(&mut other.bytes);
        self.len += std::mem::take(&mut other.len);
    }

    /// Applies every command to `world`, or cancels them all if there is none. Returns the number
    /// that were skipped. Never unwinds.
    pub(super) fn drain(
        &mut self,
        world: Option<&mut World>,
        reservations: &mut Reservations,
        panic: &mut FirstPanic,
    ) -> usize {
        let (start, len) = (NonNull::from(&mut self.bytes[..]).cast(), self.bytes.len());
        let mut drain = Drain {
            next: start,
            // SAFETY: that is the end of the buffer.
            end: unsafe { start.add(len) },
            world,
            reservations,
            skipped: 0,
        };
        // The outer loop goes on after a panic.
        while drain.next < drain.end {
            panic.catch(|| {
                while drain.next < drain.end {
                    // SAFETY: an entry starts here, with the function for its type.
                    unsafe { drain.next.cast::<Run>().read_unaligned()(&mut drain) };
                }
            });
        }
        self.bytes.clear();
        self.len = 0;
        drain.skipped
    }
}
