//! Linux.

use std::ffi::{c_int, c_long, c_ulong};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::unwind::on_panic;

/// Room for 8192 CPUs, the most that a kernel can be built for.
type Mask = [u64; 128];

unsafe extern "C" {
    fn sched_getaffinity(thread: c_int, bytes: usize, mask: *mut Mask) -> c_int;
    fn sched_setaffinity(thread: c_int, bytes: usize, mask: *const Mask) -> c_int;
    safe fn pthread_self() -> c_ulong;
    fn pthread_getcpuclockid(thread: c_ulong, clock: *mut c_int) -> c_int;
    fn clock_gettime(clock: c_int, time: *mut [c_long; 4]) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
}

fn own_mask() -> Option<Mask> {
    let mut mask = [0; 128];
    // SAFETY: the mask has that many bytes.
    (unsafe { sched_getaffinity(0, size_of::<Mask>(), &raw mut mask) } == 0).then_some(mask)
}

fn set_own_mask(mask: &Mask) {
    // SAFETY: the mask has that many bytes. If it is refused, the thread keeps the one that it has.
    unsafe { sched_setaffinity(0, size_of::<Mask>(), mask) };
}

/// The CPUs that the process was started on, as by `taskset`.
static AT_START: OnceLock<Option<Mask>> = OnceLock::new();

/// Runs before `main`, and so before the program can pin a thread. And with only one thread, to register
/// for `fence_all_threads` takes no time, where later it would take milliseconds.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_START: extern "C" fn() = {
    extern "C" fn note_start() {
        const REGISTER_PRIVATE_EXPEDITED: c_long = 1 << 4;
        AT_START.get_or_init(own_mask);
        CAN_FENCE_ALL.store(membarrier(REGISTER_PRIVATE_EXPEDITED), Relaxed);
    }
    note_start
};

/// The CPUs that a pool's threads may use. A new thread inherits those of the thread that starts it.
#[derive(Clone, Default)]
pub(crate) struct Cpus(Option<Box<Mask>>);

impl Cpus {
    /// This thread's. But one that is pinned to a single CPU has that for itself, so then the process's.
    pub(crate) fn for_new_pool() -> Self {
        let is_pinned = |mask: &Mask| mask.iter().map(|it| it.count_ones()).sum::<u32>() == 1;
        let at_start = AT_START.get().copied().flatten();
        let unpinned = |own: Mask| at_start.filter(|_| is_pinned(&own)).unwrap_or(own);
        Self(own_mask().map(unpinned).map(Box::new))
    }

    /// Runs `body` with this thread on these CPUs.
    pub(crate) fn with<R>(&self, body: impl FnOnce() -> R) -> R {
        let Some((own, wanted)) = own_mask().zip(self.0.as_deref()).filter(|it| it.0 != *it.1)
        else {
            return body();
        };
        set_own_mask(wanted);
        let result = on_panic(body, || set_own_mask(&own));
        set_own_mask(&own);
        result
    }

    /// How many there are, if std would miss some.
    pub(crate) fn beyond_std(&self) -> Option<usize> {
        None
    }

    /// Moves this thread to where worker `index` belongs, if it does not get there by itself.
    pub(crate) fn place_worker(&self, _index: usize) {}
}

/// The time that one thread has spent on a CPU.
#[derive(Clone, Copy)]
pub(crate) struct CpuClock(Option<c_int>);

impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        let mut clock = 0;
        // SAFETY: the thread is alive, and the place is valid.
        let status = unsafe { pthread_getcpuclockid(pthread_self(), &raw mut clock) };
        Self((status == 0).then_some(clock))
    }

    pub(crate) fn read(self) -> Duration {
        // Seconds and nanoseconds, and room to spare.
        let mut time = [0; 4];
        // SAFETY: the place is valid. For a thread that has ended, the call only fails.
        self.0
            .map(|clock| unsafe { clock_gettime(clock, &raw mut time) });
        Duration::new(time[0] as u64, time[1] as u32)
    }
}

static CAN_FENCE_ALL: AtomicBool = AtomicBool::new(false);

fn membarrier(command: c_long) -> bool {
    let number = match () {
        () if cfg!(all(target_arch = "x86_64", target_pointer_width = "64")) => 324,
        () if cfg!(any(target_arch = "aarch64", target_arch = "riscv64")) => 283,
        () => return false,
    };
    // SAFETY: this system call takes three numbers, and touches no memory.
    unsafe { syscall(number, command, 0 as c_long, 0 as c_long) == 0 }
}

#[inline]
pub(crate) fn can_fence_all_threads() -> bool {
    CAN_FENCE_ALL.load(Relaxed)
}

/// Has every thread of the process pass a `SeqCst` fence, and tells whether it did.
pub(crate) fn fence_all_threads() -> bool {
    const PRIVATE_EXPEDITED: c_long = 1 << 3;
    // A sandbox that the program has entered since may refuse it.
    let has_fenced = membarrier(PRIVATE_EXPEDITED);
    CAN_FENCE_ALL.fetch_and(has_fenced, Relaxed);
    has_fenced
}

/// Lets the holder of a lock run. Unlike a yield, it does so at any priority, and not for a whole time slice.
pub(crate) fn nap() {
    std::thread::sleep(Duration::from_micros(10));
}
