//! Windows.

use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

type Handle = *mut c_void;

#[repr(C)]
struct GroupAffinity {
    mask: usize,
    group: u16,
    reserved: [u16; 3],
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentProcess() -> Handle;
    safe fn GetCurrentThread() -> Handle;
    safe fn GetCurrentThreadId() -> u32;
    safe fn GetActiveProcessorGroupCount() -> u16;
    safe fn GetActiveProcessorCount(group: u16) -> u32;
    safe fn FlushProcessWriteBuffers();
    safe fn OpenThread(access: u32, inherit: i32, id: u32) -> Handle;
    fn CloseHandle(handle: Handle) -> i32;
    fn GetProcessAffinityMask(process: Handle, own: *mut usize, all: *mut usize) -> i32;
    fn SetThreadGroupAffinity(
        thread: Handle,
        new: *const GroupAffinity,
        old: *mut GroupAffinity,
    ) -> i32;
    fn GetThreadTimes(
        thread: Handle,
        start: *mut u64,
        end: *mut u64,
        kernel: *mut u64,
        user: *mut u64,
    ) -> i32;
}

/// The CPUs that a pool's threads may use. Windows has them in *groups* of up to 64, and may keep a
/// process to one group unless it moves its threads. This has the size of each, if there are several and
/// the process has not been restricted. A new thread does not inherit its starter's pinning.
#[derive(Clone, Default)]
pub(crate) struct Cpus(Vec<usize>);

impl Cpus {
    pub(crate) fn for_new_pool() -> Self {
        let (groups, mut own, mut all) = (GetActiveProcessorGroupCount(), 0, 0);
        // SAFETY: both places are valid.
        unsafe { GetProcessAffinityMask(GetCurrentProcess(), &raw mut own, &raw mut all) };
        let sizes = (0..groups).map(|group| GetActiveProcessorCount(group) as usize);
        Self(sizes.filter(|_| groups > 1 && own == all).collect())
    }

    /// Runs `body` with this thread on these CPUs.
    pub(crate) fn with<R>(&self, body: impl FnOnce() -> R) -> R {
        body()
    }

    /// How many there are, if std would miss some.
    pub(crate) fn beyond_std(&self) -> Option<usize> {
        Some(self.0.iter().sum()).filter(|count| *count > 0)
    }

    /// Moves this thread to the group that has CPU `index`, in a pool that is too large for one group.
    pub(crate) fn place_worker(&self, index: usize) {
        let groups = self.0.iter().zip(0..);
        let mut by_cpu = groups
            .flat_map(|(&size, group)| std::iter::repeat_n((size, group), size))
            .cycle();
        if let Some((size, group)) = by_cpu.nth(index) {
            let mask = usize::MAX >> (usize::BITS as usize).saturating_sub(size);
            let affinity = GroupAffinity {
                mask,
                group,
                reserved: [0; 3],
            };
            // SAFETY: the new affinity is valid to read, and the old one is not asked for.
            unsafe {
                SetThreadGroupAffinity(GetCurrentThread(), &raw const affinity, ptr::null_mut())
            };
        }
    }
}

/// The time that one thread has spent on a CPU.
#[derive(Clone, Copy)]
pub(crate) struct CpuClock(u32);

impl CpuClock {
    pub(crate) fn of_this_thread() -> Self {
        Self(GetCurrentThreadId())
    }

    pub(crate) fn read(self) -> Duration {
        const QUERY_LIMITED_INFORMATION: u32 = 0x800;
        let thread = OpenThread(QUERY_LIMITED_INFORMATION, 0, self.0);
        let [mut start, mut end, mut kernel, mut user] = [0; 4];
        if !thread.is_null() {
            // SAFETY: the handle is ours, and the places are valid.
            unsafe {
                GetThreadTimes(
                    thread,
                    &raw mut start,
                    &raw mut end,
                    &raw mut kernel,
                    &raw mut user,
                );
                CloseHandle(thread);
            }
        }
        Duration::from_nanos(100 * (kernel + user))
    }
}

#[inline]
pub(crate) fn can_fence_all_threads() -> bool {
    true
}

/// Has every thread of the process pass a `SeqCst` fence, and tells whether it did.
pub(crate) fn fence_all_threads() -> bool {
    FlushProcessWriteBuffers();
    true
}

/// Lets the holder of a lock run. Here the shortest sleep takes half a millisecond or more, while a yield
/// gives way to a thread of any priority.
pub(crate) fn nap() {
    std::thread::yield_now();
}
