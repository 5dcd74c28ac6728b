//! What a side computed, in a form that can be compared with another side's.

use std::hash::{DefaultHasher, Hash, Hasher};

/// The RMS difference that two [`Answer::Near`] may have, relative to their RMS size. It admits a
/// 12-bit reciprocal square root.
const TOLERANCE: f64 = 1e-3;

/// The state of a side after its runs.
#[derive(Clone, Debug)]
pub enum Answer {
    /// A hash of results that have the same bits on every side.
    Exact(u64),
    /// Results that each side rounds in its own way.
    Near(Vec<f64>),
}

impl Answer {
    pub(crate) fn exact(values: impl IntoIterator<Item: Hash>) -> Self {
        let mut hasher = DefaultHasher::new();
        values.into_iter().for_each(|it| it.hash(&mut hasher));
        Self::Exact(hasher.finish())
    }

    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a == b,
            (Self::Near(a), Self::Near(b)) if a.len() == b.len() => {
                let size: f64 = a.iter().map(|x| x * x).sum();
                let error: f64 = a.iter().zip(b).map(|(x, y)| (x - y).powi(2)).sum();
                error.sqrt() < TOLERANCE * size.sqrt()
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Answer::Near;

    #[test]
    fn near_answers_may_differ_by_rounding_only() {
        let answer = Near(vec![1.0, -2.0]);
        assert!(answer.agrees_with(&Near(vec![1.0001, -2.0])));
        for wrong in [vec![1.1, -2.0], vec![1.0], vec![f64::NAN, -2.0]] {
            assert!(!answer.agrees_with(&Near(wrong)));
        }
    }
}
