//! The heap memory that each store holds.
//!
//! Invariant: the allocator hands every call to the system's unchanged. It counts in a thread-local
//! that has no destructor and never allocates, and so costs the timed rows no shared write.
#![allow(unsafe_code, reason = "a global allocator is an unsafe trait")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use benches::stores::{COMPONENT_BYTES, populators};

use crate::markdown::{figure, header, row};

thread_local! {
    /// The bytes that this thread allocated, less those that it freed. Wraps.
    static HELD: Cell<usize> = const { Cell::new(0) };
    /// The most that `HELD` has been since [`peak_during`] began, read as a signed number.
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(gained: usize, lost: usize) {
    HELD.set(HELD.get().wrapping_add(gained).wrapping_sub(lost));
    PEAK.set(PEAK.get().max(HELD.get().cast_signed()));
}

/// The most bytes that `work` holds at once, if it stays on this thread.
pub(super) fn peak_during(work: impl FnOnce()) -> usize {
    let before = HELD.get().cast_signed();
    PEAK.set(before);
    work();
    PEAK.get().abs_diff(before)
}

// SAFETY: `System` keeps the contract, and every call reaches it unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: as in `alloc`.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, layout.size());
        // SAFETY: as in `alloc`, and `block` came from `System`.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(0, layout.size());
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(block, layout) }
    }
}

pub(super) fn report() -> String {
    let mut text = format!(
        "Heap bytes for each entity beyond its {COMPONENT_BYTES} bytes of components, spawned one \
        by one. Spare capacity counts.\n\n"
    );
    text += &header(&["store", "2000 entities", "100,000", "a million"]);
    for (name, populate) in populators() {
        let [few, many, most] = [2000, 100_000, 1_000_000].map(|entities| {
            let before = HELD.get();
            let _store = populate(entities);
            let bytes = HELD.get().wrapping_sub(before) - entities * COMPONENT_BYTES;
            figure(bytes as f64 / entities as f64)
        });
        text += &row(&[name, &few, &many, &most]);
    }
    text
}
