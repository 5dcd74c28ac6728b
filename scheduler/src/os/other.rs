//! macOS, and every platform that has no file of its own.

use std::time::Duration;

/// The CPUs that a pool's threads may use: whichever the system gives them.
#[derive(Clone, Default)]
pub(crate) struct Cpus(());

impl Cpus {
    pub(crate) fn for_new_pool() -> Self {
        Self(())
    }

    pub(crate) fn with<R>(&self, body: impl FnOnce() -> R) -> R {
        body()
    }

    pub(crate) fn beyond_std(&self) -> Option<usize> {
        None
    }

    pub(crate) fn place_worker(&self, _index: usize) {}
}

#[cfg(all(target_vendor = "apple", not(miri)))]
unsafe extern "C" {
    safe fn pthread_self() -> usize;
    fn pthread_mach_thread_np(thread: usize) -> u32;
    fn thread_info(thread: u32, flavour: u32, info: *mut [u32; 10], len: *mut u32) -> i32;
}

/// The time that one thread has spent on a CPU. Where that cannot be read it stands still, so a task that
/// runs for long counts as blocked.
#[derive(Clone, Copy)]
pub(crate) struct CpuClock(#[cfg(all(target_vendor = "apple", not(miri)))] u32);

#[cfg(all(target_vendor = "apple", not(miri)))]
impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        // SAFETY: the thread is alive.
        Self(unsafe { pthread_mach_thread_np(pthread_self()) })
    }

    pub(crate) fn read(self) -> Duration {
        const BASIC_INFO: u32 = 3;
        // It starts with the seconds and microseconds in the program, and then those in the kernel.
        let (mut info, mut len) = ([0; 10], 10);
        // SAFETY: the place has that many words. For a thread that has ended, the call only fails.
        unsafe { thread_info(self.0, BASIC_INFO, &raw mut info, &raw mut len) };
        Duration::from_secs((info[0] + info[2]).into())
            + Duration::from_micros((info[1] + info[3]).into())
    }
}

#[cfg(not(all(target_vendor = "apple", not(miri))))]
impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        Self()
    }

    pub(crate) fn read(self) -> Duration {
        Duration::ZERO
    }
}

#[inline]
pub(crate) fn can_fence_all_threads() -> bool {
    false
}

pub(crate) fn fence_all_threads() -> bool {
    false
}

/// Lets the holder of a lock run. Unlike a yield, it does so at any priority, and not for a whole time slice.
pub(crate) fn nap() {
    crate::sync::target::sleep(Duration::from_micros(10));
}
