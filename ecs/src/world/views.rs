//! The components of many entities at once.

use crate::{Component, Next, Query, ReadOnlyQuery, Split, View, With, World};

impl World {
    /// A view of the entities that match `Q`, which may write.
    ///
    /// # Panics
    /// If `Q` writes a type that it also names elsewhere, as `(&T, &mut T)` does.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1.0_f32, 3_u8));
    /// for (value, factor) in world.query::<(&mut f32, &u8)>() {
    ///     *value *= f32::from(*factor);
    /// }
    /// assert_eq!(world.get::<f32>(entity), Some(&3.0));
    /// ```
    #[inline]
    #[track_caller]
    pub fn query<Q: Query>(&mut self) -> View<'_, Q> {
        View::exclusive(self)
    }

    /// A view that only reads. Any number of threads may call this at once: when the query is
    /// warm, it takes no lock and writes nothing.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// world.spawn_batch([(1_u32,), (2,)]);
    /// assert_eq!(world.read::<&u32>().iter().sum::<u32>(), 3);
    /// ```
    #[inline]
    pub fn read<Q: ReadOnlyQuery>(&self) -> View<'_, Q> {
        View::shared(self)
    }

    /// Several views at once: one for each query of the tuple `Qs`.
    ///
    /// # Panics
    /// If a type that one query writes is named again, by it or by another, whatever their filters.
    ///
    /// ```
    /// use ecs::{Entity, Next, World};
    ///
    /// struct Follows(Entity);
    /// let mut world = World::new();
    /// let leader = world.spawn((5.0_f32,));
    /// let follower = world.spawn((0.0_f32, Next(0.0_f32), Follows(leader)));
    ///
    /// let (all, mut own) = world.split::<(&f32, (&Follows, &mut Next<f32>))>();
    /// own.par_for_each(20, |(follows, next)| next.0 = *all.get(follows.0).unwrap());
    /// world.flip::<f32>();
    /// assert_eq!(world.get::<f32>(follower), Some(&5.0));
    /// ```
    #[inline]
    #[track_caller]
    pub fn split<Qs: Split>(&mut self) -> Qs::Views<'_> {
        Qs::views(self)
    }

    /// Exchanges `T` and [`Next<T>`] on every entity that has both, by swapping columns: no value
    /// is copied.
    ///
    /// ```
    /// use ecs::{Next, World};
    ///
    /// let mut world = World::new();
    /// let entity = world.spawn(("old", Next("new")));
    /// world.flip::<&str>();
    /// assert_eq!(world.get::<&str>(entity), Some(&"new"));
    /// assert_eq!(world.get::<Next<&str>>(entity), Some(&Next("old")));
    /// ```
    pub fn flip<T: Component>(&mut self) {
        let mut done = 0;
        while let Some(table) = self.read::<(With<T>, With<Next<T>>)>().table(done) {
            self.store.flip::<T>(table);
            done += 1;
        }
    }
}
