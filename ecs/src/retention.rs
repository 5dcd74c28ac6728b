//! When a buffer that is reused every frame gives back the memory of a burst.

/// A buffer of this many bytes is always kept.
const SMALL: usize = 4 << 10;
/// A buffer beyond this size waits for fewer quiet rounds.
const LARGE: usize = 1 << 20;

/// Watches how much of a buffer is used. A round is quiet if it uses less than a quarter.
#[derive(Clone, Copy, Default)]
pub(crate) struct Retention {
    quiet_rounds: u32,
    /// The most bytes that one of those rounds used.
    peak: usize,
}

impl Retention {
    pub(crate) const fn new() -> Self {
        Self {
            quiet_rounds: 0,
            peak: 0,
        }
    }

    /// Ends a round. Returns the capacity to shrink to, if it is time for that. All in bytes.
    #[inline]
    pub(crate) fn end_round(&mut self, used: usize, capacity: usize) -> Option<usize> {
        if capacity <= SMALL || used >= capacity / 4 {
            *self = Self::new();
            return None;
        }
        self.quiet_rounds += 1;
        self.peak = self.peak.max(used);
        let patience = if capacity > LARGE { 2 } else { 32 };
        (self.quiet_rounds >= patience).then(|| 2 * std::mem::take(self).peak)
    }
}

/// The memory that a list holds.
pub(crate) fn bytes_of<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}
