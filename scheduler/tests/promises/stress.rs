//! Random nested work on 1 to 64 threads, checked against the same work done serially.

use std::sync::Mutex;
use std::thread;

use scheduler::{
    GraphBuilder, ParallelRange, Pool, Scope, join, parallel_for, parallel_reduce, scope,
};

use crate::support::{Counter, Random, fail, failure, in_pools, singles};

/// A node of a random tree of work.
#[derive(Clone, Copy)]
struct Work {
    seed: usize,
    depth: usize,
}

impl Work {
    /// How the node runs its children, and how many it has.
    fn shape(self) -> (usize, usize) {
        let mut random = Random(self.seed as u64);
        (
            random.below(9),
            if self.depth == 0 {
                0
            } else {
                2 + random.below(4)
            },
        )
    }

    fn child(self, index: usize) -> Self {
        Self {
            seed: Random((self.seed * 7 + index + 1) as u64).below(1 << 16),
            depth: self.depth - 1,
        }
    }

    fn serial(self) -> usize {
        self.seed
            + (0..self.shape().1)
                .map(|index| self.child(index).serial())
                .sum::<usize>()
    }

    fn parallel(self, other: &Pool) -> usize {
        let (how, children) = self.shape();
        // Plain memory, so that a sanitizer sees whether the scheduler orders the accesses.
        let mut sums = vec![0; children];
        let (total, lock) = (Counter::default(), Mutex::new(()));
        let _held = lock.lock().unwrap();
        let run = |index: usize| self.child(index).parallel(other);
        let add = |index: usize| _ = total.add(run(index));
        match how {
            _ if children == 0 => _ = self.seed.is_multiple_of(16).then(thread::yield_now),
            0 => parallel_for(
                |chunk| chunk.for_each(add),
                ParallelRange::new(0, children, self.seed % 3),
            ),
            1 => scheduler::parallel_for_mut(|index, sum| sum[0] = run(index), &mut sums, 1),
            2 => {
                sums[0] = parallel_reduce(|chunk| run(chunk.start), |a, b| a + b, singles(children))
                    .unwrap()
            }
            3 => (sums[0], sums[1]) = join(|| run(0), || (1..children).map(run).sum()),
            4 => scope(|scope| {
                for (index, sum) in sums.iter_mut().enumerate() {
                    scope.spawn(move |scope| scope.spawn(move |_| *sum = run(index)));
                }
            }),
            5 => scope(|scope: &Scope<'_>| {
                parallel_for(
                    |chunk| scope.spawn(move |_| add(chunk.start)),
                    singles(children),
                )
            }),
            6 => {
                let mut builder = GraphBuilder::new();
                for (index, sum) in sums.iter_mut().enumerate() {
                    builder.add_task("child", move |()| *sum = run(index));
                }
                builder.build().unwrap().run(&());
            }
            7 => other.install(|| parallel_for(|chunk| add(chunk.start), singles(children))),
            _ => {
                let failing = || {
                    join(
                        || (0..children).for_each(add),
                        || parallel_for(|_| fail(1), singles(9)),
                    )
                };
                assert_eq!(failure(failing), 1);
            }
        }
        self.seed + total.get() + sums.iter().sum::<usize>()
    }
}

#[test]
fn random_nested_work_adds_up() {
    let other = Pool::new(3).unwrap();
    in_pools(&[1, 2, 3, 4, 7, 16, 33, 64], |threads| {
        for round in 0..12 {
            let work = Work {
                seed: threads * 100 + round,
                depth: 5,
            };
            assert_eq!(work.parallel(&other), work.serial(), "seed {}", work.seed);
        }
    });
}

#[test]
fn random_nested_work_adds_up_for_several_callers() {
    let pools = [Pool::new(4).unwrap(), Pool::new(2).unwrap()];
    let call = |caller: usize| {
        for round in 0..20 {
            let work = Work {
                seed: caller * 100 + round,
                depth: 5,
            };
            let sum = pools[caller % 2].install(|| work.parallel(&pools[round % 2]));
            assert_eq!(sum, work.serial(), "seed {}", work.seed);
        }
    };
    crate::support::watchdog(|| {
        thread::scope(|threads| (0..6).for_each(|caller| _ = threads.spawn(move || call(caller))))
    });
}
