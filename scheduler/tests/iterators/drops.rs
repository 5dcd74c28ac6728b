//! Each owned item is dropped exactly once, whatever goes wrong.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use scheduler::parallel_iter::vec::{Drain, IntoIter};
use scheduler::prelude::*;

use crate::items::{Census, Counted, in_each_pool};
use crate::support::{fail, failure};

const LEN: usize = 700;

/// Each calls its second argument with every item that it handles.
type Consumer = fn(IntoIter<Counted<'_>>, &(dyn Fn(&Counted<'_>) + Sync));

const CONSUMERS: [Consumer; 21] = [
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .partition::<Vec<_>, Vec<_>, _>(|it| it.id() % 2 == 0),
        )
    },
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .map(Some)
                .while_some()
                .collect_vec_list(),
        )
    },
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .map(Some)
                .try_reduce_with(|a, _| Some(a)),
        )
    },
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .chunks(7)
                .collect::<Vec<_>>(),
        )
    },
    |items, look| items.interleave(None).for_each(|item| look(&item)),
    |items, look| {
        items
            .flat_map(|item| [Some(item), None])
            .flatten()
            .for_each(|item| look(&item))
    },
    |items, look| {
        items
            .collect::<Vec<_>>()
            .par_drain(..)
            .for_each(|item| look(&item))
    },
    |items, look| items.for_each(|item| look(&item)),
    |items, look| drop(items.inspect(|item| look(item)).collect::<Vec<_>>()),
    |items, look| drop(items.rev().inspect(|item| look(item)).collect::<Vec<_>>()),
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .filter(|_| true)
                .collect::<Vec<_>>(),
        )
    },
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .map(Some)
                .collect::<Option<Vec<_>>>(),
        )
    },
    |items, look| {
        drop(
            items
                .inspect(|item| look(item))
                .enumerate()
                .collect::<(Vec<_>, Vec<_>)>(),
        )
    },
    |items, look| drop(items.inspect(|item| look(item)).max_by_key(Counted::id)),
    |items, look| _ = items.inspect(|item| look(item)).count(),
    |items, look| _ = items.inspect(|item| look(item)).any(|_| false),
    |items, look| {
        items
            .chain(None)
            .zip(0..LEN)
            .for_each(|(item, _)| look(&item))
    },
    |items, look| {
        Some(items)
            .into_par_iter()
            .flatten()
            .for_each(|item| look(&item))
    },
    |items, look| {
        let inner = Some(items).into_par_iter().flatten();
        drop(inner.inspect(|item| look(item)).collect::<Vec<_>>());
    },
    |items, look| {
        let inner = Some(items.inspect(|item| look(item)).filter(|_| true));
        _ = inner.into_par_iter().flatten().any(|_| false);
    },
    |items, look| {
        let push = |mut leaf: Vec<_>, item| {
            look(&item);
            leaf.push(item);
            leaf
        };
        drop(items.fold(Vec::new, push).collect::<Vec<_>>());
    },
];

#[test]
fn after_a_panic_in_a_closure() {
    in_each_pool(|| {
        for consumer in CONSUMERS {
            for victim in [0, 333, LEN - 1] {
                let census = Census::new(LEN);
                let look = |item: &Counted<'_>| {
                    if item.id() == victim {
                        fail(victim)
                    }
                };
                assert_eq!(
                    failure(|| consumer(census.items().into_par_iter(), &look)),
                    victim
                );
                census.assert_each_dropped_once();
            }
        }
    });
}

#[test]
fn after_a_panic_in_a_destructor() {
    in_each_pool(|| {
        let never_claims: Consumer = |items, _| drop(items);
        let claims_some: Consumer = |items, _| drop(items.step_by(2).collect::<Vec<_>>());
        let stops_early: Consumer = |items, _| _ = items.any(|item| item.id() == 330);
        // These hold a result while the destructor panics.
        let finds: Consumer = |items, _| drop(items.find_first(|item| item.id() == 330));
        let fails: Consumer = |items, _| {
            let checked = items.map(|item| if item.id() == 330 { Err(item) } else { Ok(()) });
            drop(checked.collect::<Result<(), _>>());
        };
        let reduces: Consumer = |items, _| drop(items.step_by(2).max_by_key(Counted::id));
        let tries: Consumer = |items, _| {
            let step = |(), item: Counted<'_>| {
                if item.id() == 330 {
                    Err(item.id())
                } else {
                    Ok(())
                }
            };
            drop(items.try_fold(|| (), step).collect::<Vec<_>>());
        };
        let finds_last: Consumer = |items, _| drop(items.filter(|_| true).find_last(|_| true));
        let gathers: Consumer = |items, _| {
            let checked = items.map(|item| {
                if item.id() == 330 {
                    Err(item)
                } else {
                    Ok(item)
                }
            });
            drop(checked.collect::<Result<Vec<_>, _>>());
        };
        for consumer in [
            tries,
            finds_last,
            gathers,
            finds,
            fails,
            reduces,
            never_claims,
            claims_some,
            stops_early,
            CONSUMERS[7],
            CONSUMERS[8],
            CONSUMERS[14],
        ] {
            let census = Census::new(LEN);
            let mut items = census.items();
            items[333].panics = true;
            assert_eq!(failure(|| consumer(items.into_par_iter(), &|_| {})), 333);
            census.assert_each_dropped_once();
        }
    });
}

#[test]
fn a_panic_leaves_the_target_as_it_was() {
    in_each_pool(|| {
        let mut target = vec!["kept".to_owned()];
        let texts = || {
            (0..LEN)
                .into_par_iter()
                .map(|n| if n == 600 { fail(n) } else { n.to_string() })
        };
        assert_eq!(failure(|| target.par_extend(texts())), 600);
        assert_eq!(failure(|| target.par_extend(texts().filter(|_| true))), 600);
        assert_eq!(target, ["kept"]);
    });
}

#[test]
fn a_clone_owns_items_of_its_own() {
    in_each_pool(|| {
        let first = vec!["a".to_owned(); 100].into_par_iter();
        let second = first.clone();
        assert_eq!(first.take(10).collect::<String>().len(), 10);
        assert_eq!(second.collect::<String>().len(), 100);
    });
}

/// Counts its clones in a `Cell`, so that two at once would be a data race.
struct Unshared<'a>(Cell<usize>, &'a Mutex<()>);

impl Clone for Unshared<'_> {
    fn clone(&self) -> Self {
        let _alone = self.1.try_lock().expect("two threads clone one item");
        thread::yield_now();
        Self(Cell::new(self.0.replace(self.0.get() + 1)), self.1)
    }
}

#[test]
fn threads_take_turns_to_clone_items_that_are_not_sync() {
    in_each_pool(|| {
        let alone = Mutex::new(());
        let inner = vec![Unshared(Cell::new(0), &alone)].into_par_iter();
        let original = [[inner].into_par_iter()].into_par_iter().flatten();
        let clones = (0..50)
            .into_par_iter()
            .flat_map(|_| original.clone().flatten());
        assert_eq!(
            clones.map(|item| item.0.get()).sum::<usize>(),
            (0..50).sum()
        );
    });
}

struct Unclonable;

impl Clone for Unclonable {
    fn clone(&self) -> Self {
        fail(1)
    }
}

#[test]
fn a_clone_that_panics_leaves_the_original_whole() {
    in_each_pool(|| {
        let (owned, bridge) = (
            [Unclonable].into_par_iter(),
            [Unclonable].into_iter().par_bridge(),
        );
        for _ in 0..2 {
            assert_eq!(
                (failure(|| owned.clone()), failure(|| bridge.clone())),
                (1, 1)
            );
        }
        assert_eq!((owned.count(), bridge.count()), (1, 1));
    });
}

#[test]
fn a_closure_that_panics_as_it_is_dropped_leaks_no_item_of_a_flat_map() {
    in_each_pool(|| {
        let (census, captured) = (Census::new(40), Census::new(1));
        let (mut bomb, census) = (captured.item(0), &census);
        bomb.panics = true;
        let make = move |id: usize| census.item(id + bomb.id());
        let ids = (0..4)
            .into_par_iter()
            .flat_map(|outer| outer * 10..outer * 10 + 10);
        failure(|| ids.map(make).collect::<Vec<_>>());
        census.assert_each_dropped_once();
    });
}

#[test]
fn a_drain_leaves_the_rest_of_its_vector_whatever_happens() {
    let consumers: [fn(Drain<'_, Counted<'_>>); 4] = [
        |drain| drop(drain),
        |drain| drop(drain.step_by(3).collect::<Vec<_>>()),
        |drain| drain.for_each(drop),
        |drain| _ = drain.any(|item| item.id() == 200),
    ];
    in_each_pool(|| {
        for (consumer, panics) in consumers
            .into_iter()
            .flat_map(|it| [(it, false), (it, true)])
        {
            let census = Census::new(LEN);
            let mut items = census.items();
            let capacity = items.capacity();
            items[334].panics = panics;
            let outcome = catch_unwind(AssertUnwindSafe(|| consumer(items.par_drain(10..=600))));
            assert_eq!((outcome.is_err(), items.capacity()), (panics, capacity));
            assert!(
                items
                    .into_iter()
                    .map(|it| it.id())
                    .eq((0..10).chain(601..LEN))
            );
            census.assert_each_dropped_once();
        }
    });
}
