//! The components of many entities at once.

use crate::entity::TableId;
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

    /// Several views at once: one for each query of the tuple `Qs`. The tuple may also hold
    /// [`Res`](crate::Res), [`ResMut`](crate::ResMut), [`Sparse`](crate::Sparse),
    /// [`SparseMut`](crate::SparseMut), [`Links`](crate::Links) and [`Spawner`](crate::Spawner).
    ///
    /// # Panics
    /// If a type that one query writes is named again, by it or by another, unless their
    /// filters prove that no entity is in both. If a resource is missing.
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
    ///
    /// ```
    /// use ecs::{Res, With, Without, World};
    ///
    /// struct Shot;
    /// let mut world = World::new();
    /// world.add_resource(0.5_f32);
    /// let (shot, ship) = (world.spawn((0.0_f32, Shot)), world.spawn((8.0_f32,)));
    ///
    /// let (shots, ships, pull) =
    ///     world.split::<((&mut f32, With<Shot>), (&f32, Without<Shot>), Res<f32>)>();
    /// for (position, ()) in shots {
    ///     *position += *pull * ships.get(ship).unwrap().0;
    /// }
    /// assert_eq!(world.get::<f32>(shot), Some(&4.0));
    /// ```
    #[inline]
    #[track_caller]
    pub fn split<Qs: Split>(&mut self) -> Qs::Views<'_> {
        Qs::views(self)
    }

    /// Exchanges `T` and [`Next<T>`] wherever the `Next<T>` has been lent for writing since the last flip. Both
    /// then count as changed. After a loop over a whole table that swaps two columns, and copies no value.
    ///
    /// What is lent is what counts as [`Changed`](crate::Changed), but for a value's arrival. So a loop over
    /// `&mut Next<T>` flips every entity that it matches, and one over [`Mut<Next<T>>`](crate::Mut) those that it writes.
    ///
    /// ```
    /// use ecs::{Next, World};
    ///
    /// let mut world = World::new();
    /// let [moved, idle] = [(); 2].map(|()| world.spawn(("old", Next(""))));
    /// world.get_mut::<Next<&str>>(moved).unwrap().0 = "new";
    /// world.flip::<&str>();
    /// assert_eq!(world.get::<&str>(moved), Some(&"new"));
    /// assert_eq!(world.get::<&str>(idle), Some(&"old"));
    /// ```
    pub fn flip<T: Component>(&mut self) {
        let tables = self.take_tables::<(With<T>, With<Next<T>>)>();
        self.store.flip::<T>(&tables);
        self.table_list = tables;
    }

    /// The tables that match and have rows. Put the list back in `table_list`, for its memory.
    pub(crate) fn take_tables<Q: ReadOnlyQuery>(&mut self) -> Vec<TableId> {
        let mut tables = std::mem::take(&mut self.table_list);
        tables.clear();
        tables.extend(self.read::<Q>().tables().map(|(id, _)| id));
        tables
    }
}
