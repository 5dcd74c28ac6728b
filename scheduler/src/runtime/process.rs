//! The id of this process, by which a pool notices that `fork` has copied it to a child.
//!
//! Every spawn asks, and on Linux the answer takes a system call that can cost as much as the rest of
//! the spawn. So it is kept in a page that the kernel zeroes in each child that gets a copy of the memory.
//!
//! Invariant: that page holds nothing else, and is never unmapped.

/// `None` on a target without processes.
#[inline]
pub(super) fn id() -> Option<u32> {
    // The constants and the types in `linux` are those of these two architectures.
    #[cfg(all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64"),
        not(miri)
    ))]
    {
        if let Some(id) = linux::cached_id() {
            return Some(id);
        }
    }
    (!cfg!(target_family = "wasm")).then(std::process::id)
}

#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(miri)
))]
mod linux {
    use std::ffi::{c_int, c_void};
    use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
    use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};
    use std::{process, ptr};

    const READ_WRITE: c_int = 0x1 | 0x2;
    const PRIVATE_ANONYMOUS: c_int = 0x02 | 0x20;
    const MAP_FAILED: usize = usize::MAX;
    const MADV_WIPEONFORK: c_int = 18;
    const NO_SUCH_ADVICE: c_int = -1;
    /// The kernel rounds it up to a page.
    const LEN: usize = size_of::<AtomicU32>();

    unsafe extern "C" {
        fn mmap(
            start: *mut c_void,
            len: usize,
            protection: c_int,
            flags: c_int,
            file: c_int,
            offset: i64,
        ) -> *mut c_void;
        fn madvise(start: *mut c_void, len: usize, advice: c_int) -> c_int;
    }

    /// `None` until there is a page, and for ever if there can be none.
    #[inline]
    pub(super) fn cached_id() -> Option<u32> {
        static PAGE: AtomicPtr<AtomicU32> = AtomicPtr::new(ptr::null_mut());
        // Not a lock, which a fork could copy while it is held. It orders nothing.
        static HAS_TRIED: AtomicBool = AtomicBool::new(false);

        // SAFETY: the page starts as zeros, and stays mapped. `Acquire` pairs with the `Release` below.
        let Some(cache) = (unsafe { PAGE.load(Acquire).as_ref() }) else {
            if !HAS_TRIED.load(Relaxed) && !HAS_TRIED.swap(true, Relaxed) {
                PAGE.store(wiped_page().unwrap_or(ptr::null_mut()).cast(), Release);
            }
            return None;
        };
        // Relaxed, here and in `refill`: all threads of one process store the same number.
        Some(match cache.load(Relaxed) {
            0 => refill(cache),
            id => id,
        })
    }

    #[cold]
    fn refill(cache: &AtomicU32) -> u32 {
        loop {
            let id = process::id();
            cache.store(id, Relaxed);
            // A signal handler may have forked in between.
            if id == process::id() {
                return id;
            }
        }
    }

    #[cold]
    fn wiped_page() -> Option<*mut c_void> {
        // SAFETY: the kernel chooses the place, so the mapping replaces nothing.
        let page = unsafe { mmap(ptr::null_mut(), LEN, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0) };
        if page.addr() == MAP_FAILED {
            return None;
        }
        // SAFETY: the page is ours, and may turn to zeros at any time.
        let accepts = |advice| unsafe { madvise(page, LEN, advice) } == 0;
        // An emulator may accept any advice, and follow none. A page that is refused is never touched.
        (!accepts(NO_SUCH_ADVICE) && accepts(MADV_WIPEONFORK)).then_some(page)
    }
}
