//! A set of small numbers, whose members are found without a look at each number.
//!
//! **Trusted.** Plans, links and spare records rely on each member being found once, in rising order.

use std::iter::successors;

/// A bitmap, with a second one that marks its words that are not 0.
#[derive(Default)]
pub(crate) struct BitSet {
    words: Vec<u64>,
    summary: Vec<u64>,
}

/// The places of the bits that are set in word number `word` of a bitmap.
#[inline]
fn ones(word: usize, bits: u64) -> impl Iterator<Item = usize> {
    let unless_empty = |bits: u64| (bits != 0).then_some(bits);
    successors(unless_empty(bits), move |&bits| {
        unless_empty(bits & (bits - 1))
    })
    .map(move |bits| word * 64 + bits.trailing_zeros() as usize)
}

impl BitSet {
    pub(crate) const fn new() -> Self {
        Self {
            words: Vec::new(),
            summary: Vec::new(),
        }
    }

    /// Makes room for exactly the numbers below `bound`. No member may be beyond it.
    pub(crate) fn resize(&mut self, bound: usize) {
        self.words.resize(bound.div_ceil(64), 0);
        self.summary.resize(self.words.len().div_ceil(64), 0);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.words.shrink_to_fit();
        self.summary.shrink_to_fit();
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        self.words
            .get(number / 64)
            .is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Adds a number, and makes room for it if need be.
    #[inline]
    pub(crate) fn insert(&mut self, number: usize) {
        if self.words.len() <= number / 64 {
            self.resize(number + 1);
        }
        self.set(number, true);
    }

    #[inline]
    pub(crate) fn set(&mut self, number: usize, is_member: bool) {
        let put = |map: &mut [u64], bit: usize, value: bool| {
            let word = &mut map[bit / 64];
            *word = *word & !(1 << (bit % 64)) | u64::from(value) << (bit % 64);
            *word != 0
        };
        let has_any = put(&mut self.words, number, is_member);
        put(&mut self.summary, number / 64, has_any);
    }

    /// In rising order.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = usize> {
        let words = (self.summary.iter().enumerate()).flat_map(|(place, &bits)| ones(place, bits));
        words.flat_map(|word| ones(word, self.words[word]))
    }

    /// Removes each member, and shows it to `visit`.
    pub(crate) fn drain(&mut self, mut visit: impl FnMut(usize)) {
        for (place, bits) in self.summary.iter_mut().enumerate() {
            for word in ones(place, std::mem::take(bits)) {
                ones(word, std::mem::take(&mut self.words[word])).for_each(&mut visit);
            }
        }
    }

    /// The last member below `number`.
    pub(crate) fn before(&self, number: usize) -> Option<usize> {
        let last_in = |word: usize, bits: u64| Some(word * 64 + bits.checked_ilog2()? as usize);
        let last_below =
            |map: &[u64], bit: usize| last_in(bit / 64, map[bit / 64] & ((1 << (bit % 64)) - 1));
        last_below(&self.words, number).or_else(|| {
            let mut earlier = (0..number / 64 / 64).rev();
            let word = last_below(&self.summary, number / 64)
                .or_else(|| earlier.find_map(|it| last_in(it, self.summary[it])))?;
            last_in(word, self.words[word])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_an_ordered_set() {
        let mut set = BitSet::new();
        set.resize(20_000);
        let mut model = std::collections::BTreeSet::new();
        for step in 0..3000_usize {
            let number = step * step * 31 % 20_000;
            assert_eq!(set.contains(number), model.contains(&number));
            set.set(number, model.insert(number) || !model.remove(&number));
            let probe = step * 7919 % 20_000;
            assert_eq!(set.before(probe), model.range(..probe).next_back().copied());
        }
        assert!(set.iter().eq(model.iter().copied()));
        set.drain(|number| assert_eq!(model.pop_first(), Some(number)));
        assert!(model.is_empty() && set.iter().next().is_none());
    }
}
