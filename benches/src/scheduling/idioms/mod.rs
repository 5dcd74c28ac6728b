//! What programs write with rayon, untuned: the same source text under our prelude and under rayon's.

use std::collections::{BTreeMap, HashMap};
use std::{fmt::Debug, hint::black_box, iter};

use crate::{Answer, Row, Timer};

/// Declares `rows`. Each idiom reads `id, title, items, runs, |data| text, serial: text`, and then `orx: text` where
/// orx-parallel has a way to say it. `library` is the module of the library's iterators.
macro_rules! idioms {
    ($(
        $id:literal, $title:literal, $len:literal, $runs:literal, |$data:ident| $text:expr,
        serial: $serial:expr $(, orx: $orx:expr)?;
    )+) => {
        pub(super) fn rows(scale: usize) -> Vec<crate::Row> {
            use super::{Data, side};
            use crate::harness::{Caller, RAYON_INSIDE};

            vec![$({
                let len = $len * scale;
                let ours = side(len, |$data: &mut Data| {
                    #[allow(unused_imports, reason = "few idioms name the module")]
                    use scheduler::{parallel_iter as library, prelude::*};
                    $text
                });
                let rayon = side(len, |$data: &mut Data| {
                    #[allow(unused_imports, reason = "few idioms name the module")]
                    use rayon::{iter as library, prelude::*};
                    $text
                });
                let row = crate::Row::new(concat!("idioms/", $id), $title, len, $runs)
                    .side(crate::OURS, "", ours)
                    .side(crate::SERIAL, "", side(len, |$data: &mut Data| $serial))
                    .side(RAYON_INSIDE, "", move |timer| Caller::Inside.run(|| rayon(timer)));
                $(
                    #[cfg(feature = "peers")]
                    let row = row.side("orx-parallel", "", side(len, |$data: &mut Data| {
                        use orx_parallel::*;
                        use scheduler::thread_count;
                        $orx
                    }));
                )?
                row.target(RAYON_INSIDE, 0.95)
            }),+]
        }
    };
}

mod collecting;
mod loops;
mod reducing;

pub(crate) fn rows(scale: usize) -> Vec<Row> {
    let groups = [loops::rows, collecting::rows, reducing::rows];
    groups.into_iter().flat_map(|rows| rows(scale)).collect()
}

/// What the idioms read and write.
struct Data {
    /// Random, and below 2³⁰.
    numbers: Vec<u32>,
    /// Whole numbers below 16, so that their sums are exact in any order.
    floats: Vec<f32>,
    /// The numbers' last five digits, eight to a line.
    text: String,
    output: Vec<u32>,
}

impl Data {
    fn new(len: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers: Vec<u32> = iter::repeat_with(|| random.u32(..1 << 30))
            .take(len)
            .collect();
        let mut text = String::new();
        for (index, number) in numbers.iter().enumerate() {
            text += &(number % 100_000).to_string();
            text.push(if index % 8 == 7 { '\n' } else { ' ' });
        }
        Self {
            floats: numbers.iter().map(|it| (it % 16) as f32).collect(),
            output: numbers.clone(),
            numbers,
            text,
        }
    }
}

/// What an idiom returns.
trait Outcome {
    /// A form that is the same for equal outcomes.
    fn settled(self) -> String;
}

impl<K: Ord + Debug, V: Debug> Outcome for HashMap<K, V> {
    fn settled(self) -> String {
        format!("{:?}", BTreeMap::from_iter(self))
    }
}

macro_rules! settled_as_printed {
    ($([$($generics:tt)*] $type:ty),+) => {$(
        impl<$($generics)*> Outcome for $type {
            fn settled(self) -> String {
                format!("{self:?}")
            }
        }
    )+};
}

settled_as_printed! {
    [] (), [] bool, [] u64, [] usize, [] f64, [] String, [T: Debug] Vec<T>, [T: Debug] Option<T>,
    [T: Debug, E: Debug] Result<T, E>, [A: Debug, B: Debug] (A, B), [T: Debug, const N: usize] [T; N]
}

/// The time includes the drop of each outcome.
fn side<R: Outcome>(
    len: usize,
    idiom: impl Fn(&mut Data) -> R + Copy,
) -> impl Fn(&mut Timer) -> Answer + Copy {
    move |timer| {
        let mut data = Data::new(len);
        timer.time(|| drop(black_box(idiom(black_box(&mut data)))));
        Answer::exact([(idiom(&mut data).settled(), data.output)])
    }
}
