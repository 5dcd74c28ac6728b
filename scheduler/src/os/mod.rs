//! What std does not offer: a thread's CPUs and its CPU clock, a fence in other threads, and news of a fork.
//!
//! Each platform has the same few functions. Where one is missing, the fallback is slower or less
//! informed, and never wrong.

#[cfg_attr(all(target_os = "linux", not(miri)), path = "linux.rs")]
#[cfg_attr(all(windows, not(miri)), path = "windows.rs")]
#[cfg_attr(any(miri, not(any(target_os = "linux", windows))), path = "other.rs")]
mod platform;

use std::process;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use platform::*;

/// Set just before a fork, so the child has it too. Until then no system call is needed to know the process.
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

/// A process, by which a pool notices that `fork` has copied it to a child.
#[derive(Clone, Copy)]
pub(crate) struct Process(u32);

impl Default for Process {
    /// The present one.
    fn default() -> Self {
        #[cfg(all(unix, not(miri), not(target_os = "emscripten")))]
        {
            type Handler = Option<extern "C" fn()>;
            unsafe extern "C" {
                safe fn pthread_atfork(
                    before: Handler,
                    in_parent: Handler,
                    in_child: Handler,
                ) -> i32;
            }
            extern "C" fn before_fork() {
                HAS_FORKED.store(true, Relaxed);
            }
            static REGISTER: std::sync::Once = std::sync::Once::new();
            REGISTER.call_once(|| {
                _ = (pthread_atfork(Some(before_fork), None, None) != 0).then(|| before_fork())
            });
        }
        Self(if cfg!(unix) { process::id() } else { 0 })
    }
}

impl Process {
    #[inline]
    pub(crate) fn is_current(self) -> bool {
        !HAS_FORKED.load(Relaxed) || self.0 == process::id()
    }
}
