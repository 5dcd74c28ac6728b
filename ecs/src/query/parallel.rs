//! Parallel iteration. The rows of all matching tables are numbered in the order of iteration, and
//! the scheduler cuts that one range, so many small tables spread as well as one large one.
//!
//! Invariant: the scheduler hands out each place once, and each place is one row, so no two tasks
//! get the same row. The view is borrowed exclusively for as long as the items live.
#![allow(unsafe_code, reason = "tasks make items from disjoint rows")]

use std::ops::Range;

use scheduler::parallel_iter::from_source;
use scheduler::prelude::{IndexedParallelIterator, ParallelSource};
use scheduler::{ParallelRange, parallel_for, parallel_reduce};

use crate::{Commands, Filter, Query, View};

impl<Q: Query, F: Filter> View<'_, Q, F> {
    /// The items as a parallel iterator, in the order of [`iter`](Self::iter). Its methods come
    /// with [`ecs::prelude`](crate::prelude) or [`scheduler::prelude`].
    ///
    /// ```
    /// use scheduler::prelude::*;
    ///
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n,)));
    /// let mut numbers = world.read::<&u32>();
    /// let round: Vec<u32> = numbers.par_iter().copied().filter(|n| n % 400 == 0).collect();
    /// assert_eq!(round, [0, 400, 800]);
    /// ```
    pub fn par_iter<'v>(&'v mut self) -> impl IndexedParallelIterator<Item = Q::Item<'v>> {
        let len = self.begin_loop(0).end;
        from_source(Items {
            view: self.reborrow(),
            len,
        })
    }

    /// Calls `task` with every item, on the threads of the current pool.
    ///
    /// A thread takes `grain` entities at a time; with 0 the scheduler chooses. A panic stops the
    /// loop and reaches the caller.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n, 0_u64)));
    /// world.query::<(&u32, &mut u64)>().par_for_each(20, |(n, square)| {
    ///     *square = u64::from(n * n);
    /// });
    /// assert_eq!(world.read::<&u64>().iter().last(), Some(&998_001));
    /// ```
    pub fn par_for_each<'v>(&'v mut self, grain: usize, task: impl Fn(Q::Item<'v>) + Sync) {
        // SAFETY: the module's invariant.
        parallel_for(
            |places| unsafe { self.items_in(places, &task) },
            self.begin_loop(grain),
        );
    }

    /// Like [`par_for_each`](Self::par_for_each), with a list in which `task` records commands.
    ///
    /// They are appended to `commands` in the order of iteration, as a serial loop would have
    /// recorded them. If the loop panics, none is.
    ///
    /// ```
    /// use ecs::{Commands, Entity, World};
    ///
    /// let mut world = World::new();
    /// world.spawn_batch((0..1000_u32).map(|n| (n,)));
    /// let mut commands = Commands::new();
    /// world.read::<(Entity, &u32)>().par_record(20, &mut commands, |(entity, n), commands| {
    ///     if n % 2 == 1 {
    ///         commands.despawn(entity);
    ///     }
    /// });
    /// commands.apply(&mut world);
    /// assert_eq!(world.len(), 500);
    /// ```
    pub fn par_record<'v>(
        &'v mut self,
        grain: usize,
        commands: &mut Commands,
        task: impl Fn(Q::Item<'v>, &mut Commands) + Sync,
    ) {
        let record = |places, commands: &mut Commands| {
            // SAFETY: the module's invariant.
            unsafe { self.items_in(places, |item| task(item, commands)) };
        };
        commands.par_record(record, self.begin_loop(grain));
    }

    /// Calls `task` with plain slices, on the threads of the current pool. It also gets the place
    /// of the chunk's first entity in the order of iteration.
    ///
    /// Chunks end at the multiples of `grain` and at the end of each table, and none is empty. With
    /// a grain of 0, one is chosen from the number of entities alone, so the chunks are the same on
    /// any number of threads.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((0..1000).map(|_| (0.0_f32,)));
    /// let results: Vec<f32> = (0..1000).map(|n| n as f32).collect();
    /// world.query::<&mut f32>().par_chunks(64, |first, values| {
    ///     values.copy_from_slice(&results[first..][..values.len()]);
    /// });
    /// assert!(world.read::<&f32>().iter().eq(&results));
    /// ```
    pub fn par_chunks<'v>(&'v mut self, grain: usize, task: impl Fn(usize, Q::Chunk<'v>) + Sync) {
        let chunks_in = |places| {
            self.matches.runs_in(places, |first, run| {
                // SAFETY: the module's invariant.
                task(first, unsafe { Q::chunk(run.columns, run.rows, self.now) });
            });
        };
        let mut places = self.begin_loop(grain);
        if grain == 0 {
            places.grain = default_chunk_len(places.end);
        }
        parallel_for(chunks_in, places);
    }

    /// Maps every item to a value and combines the values, or returns `None` if nothing matches.
    ///
    /// `combine` gets its arguments in the order of iteration, grouped in a way that depends only
    /// on the number of entities and on `grain`. A sum of floats has the same bits on any number of
    /// threads.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch((1..=100_u32).map(|n| (n,)));
    /// assert_eq!(world.read::<&u32>().par_reduce(8, |&n| n, |a, b| a + b), Some(5050));
    /// ```
    #[must_use]
    pub fn par_reduce<'v, R: Send>(
        &'v mut self,
        grain: usize,
        map: impl Fn(Q::Item<'v>) -> R + Sync,
        combine: impl Fn(R, R) -> R + Sync,
    ) -> Option<R> {
        let reduce = |places| {
            let mut total = None;
            self.matches.runs_in(places, |_, run| {
                // SAFETY: the module's invariant.
                let values = run
                    .rows
                    .map(|row| map(unsafe { Q::item(run.columns, row, self.now) }));
                total = total.take().into_iter().chain(values).reduce(&combine);
            });
            total.expect("the scheduler hands out no empty chunk")
        };
        parallel_reduce(reduce, &combine, self.begin_loop(grain))
    }

    /// Notes the writes of a loop over the whole view, and returns its places.
    #[inline]
    pub(super) fn begin_loop(&self, grain: usize) -> ParallelRange {
        self.note_loop();
        ParallelRange::new(0, self.matches.number_rows(), grain)
    }

    /// # Safety
    /// `places` must be a part of [`Self::begin_loop`] that is the caller's alone for `'v`.
    #[inline]
    unsafe fn items_in<'v>(&self, places: Range<usize>, mut visit: impl FnMut(Q::Item<'v>)) {
        self.matches.runs_in(places, |_, run| {
            // SAFETY: the caller's promise.
            run.rows
                .for_each(|row| visit(unsafe { Q::item(run.columns, row, self.now) }));
        });
    }
}

/// Short views get 128 chunks and long ones 512, enough for many cores. A multiple of 16 where it
/// can be, or each chunk would end in a scalar tail.
fn default_chunk_len(len: usize) -> usize {
    match (len / 128).min(256).max(len / 512) {
        short @ ..16 => short.max(1),
        long => long.next_multiple_of(16),
    }
}

/// The source behind [`View::par_iter`]. It is private and not `Clone`, so each place is asked for
/// at most once.
struct Items<'v, Q: Query, F: Filter> {
    view: View<'v, Q, F>,
    len: usize,
}

impl<'v, Q: Query, F: Filter> ParallelSource for Items<'v, Q, F> {
    type Item = Q::Item<'v>;

    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn items(&self, places: Range<usize>) -> impl Iterator<Item = Q::Item<'v>> {
        let now = self.view.now;
        self.view.matches.runs(places).flat_map(move |(_, run)| {
            // SAFETY: the module's invariant, which `ParallelSource` promises for this type.
            (run.rows).map(move |row| unsafe { Q::item(run.columns, row, now) })
        })
    }
}
