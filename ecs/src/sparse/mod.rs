//! Components that live beside the tables, by entity index. `set` stores them.

mod set;

use std::any::TypeId;
use std::fmt;

pub(crate) use set::{SparseSet, SparseSets};

use crate::entity::Locator;
use crate::misuse::OtherUse;
use crate::{Component, Entity, NoSuchEntity, World, misuse};

/// Reads the sparse component `T`. It is a system's parameter, or comes from [`World::sparse`]. See [`SparseMut`].
pub struct Sparse<'w, T> {
    /// `None` if the world has not met the type.
    pub(crate) set: Option<&'w SparseSet<T>>,
    pub(crate) locator: Locator<'w>,
}

/// Writes the sparse component `T`. It is a system's parameter, or comes from [`World::sparse_mut`].
///
/// A sparse component suits a state that comes and goes, such as being stunned. It lives beside the tables, so
/// inserting one takes effect at once, moves nothing, and changes no view's order. It goes when its entity does.
/// Queries and observers see only the components in tables, and panic if they name one that is only sparse.
///
/// ```
/// use ecs::World;
///
/// struct Stunned(u32);
///
/// let mut world = World::new();
/// let orc = world.spawn(());
/// world.sparse_mut::<Stunned>().insert(orc, Stunned(3))?;
/// assert_eq!(world.sparse::<Stunned>().get(orc).unwrap().0, 3);
/// world.despawn(orc)?;
/// assert!(world.sparse::<Stunned>().is_empty());
/// # Ok::<(), ecs::NoSuchEntity>(())
/// ```
pub struct SparseMut<'w, T> {
    pub(crate) set: &'w mut SparseSet<T>,
    pub(crate) locator: Locator<'w>,
}

impl<'w, T> Sparse<'w, T> {
    /// The value of `entity`, if it is alive and has one.
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<&'w T> {
        let set = self.set?;
        set.values.get(set.place(self.locator.index_of(entity)?))
    }

    /// Whether `entity` is alive and has a value.
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.get(entity).is_some()
    }

    /// Every value with its entity. A new one comes last, and when one leaves, the last takes its place.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &'w T)> + use<'w, T> {
        let (owners, values) = (self.set).map_or((&[][..], &[][..]), |it| (&it.owners, &it.values));
        owners.iter().map(|it| it.0).zip(values)
    }

    /// The number of values.
    #[must_use]
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Whether there is no value.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> SparseMut<'_, T> {
    /// Gives `entity` a value, and returns the one that it replaced.
    ///
    /// # Errors
    /// If the entity is not alive in this world. The value is dropped.
    #[inline]
    pub fn insert(&mut self, entity: Entity, value: T) -> Result<Option<T>, NoSuchEntity> {
        let index = self.locator.index_of(entity).ok_or(NoSuchEntity)?;
        Ok(self.set.insert(entity, index, value))
    }

    /// Takes the value from `entity`, if it is alive and has one.
    #[inline]
    pub fn remove(&mut self, entity: Entity) -> Option<T> {
        self.set.remove(self.locator.index_of(entity)?)
    }

    /// Keeps only the values for which `keep` holds, which may write them. It is asked from the last to the first.
    pub fn retain(&mut self, mut keep: impl FnMut(Entity, &mut T) -> bool) {
        for place in (0..self.len()).rev() {
            let (entity, index) = self.set.owners[place];
            if !keep(entity, &mut self.set.values[place]) {
                self.set.remove(index);
            }
        }
    }

    /// The value of `entity` for writing, if it is alive and has one.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        let place = self.set.place(self.locator.index_of(entity)?);
        self.set.values.get_mut(place)
    }

    /// As [`iter`](Self::iter), for writing.
    #[inline]
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (Entity, &mut T)> {
        (self.set.owners.iter().map(|it| it.0)).zip(&mut self.set.values)
    }

    /// As [`Sparse::get`].
    #[inline]
    #[must_use]
    pub fn get(&self, entity: Entity) -> Option<&T> {
        self.shared().get(entity)
    }

    /// As [`Sparse::contains`].
    #[inline]
    #[must_use]
    pub fn contains(&self, entity: Entity) -> bool {
        self.shared().contains(entity)
    }

    /// As [`Sparse::iter`].
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &T)> {
        self.shared().iter()
    }

    /// As [`Sparse::len`].
    #[must_use]
    pub fn len(&self) -> usize {
        self.shared().len()
    }

    /// As [`Sparse::is_empty`].
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.shared().is_empty()
    }

    #[inline]
    fn shared(&self) -> Sparse<'_, T> {
        Sparse {
            set: Some(self.set),
            locator: self.locator,
        }
    }
}

impl<T> Copy for Sparse<'_, T> {}

impl<T> Clone for Sparse<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> fmt::Debug for Sparse<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sparse").field("len", &self.len()).finish()
    }
}

impl<T> fmt::Debug for SparseMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparseMut")
            .field("len", &self.len())
            .finish()
    }
}

impl World {
    /// The sparse component `T`, for reading. See [`SparseMut`].
    #[inline]
    #[must_use]
    pub fn sparse<T: Component>(&self) -> Sparse<'_, T> {
        misuse::check_component::<T>();
        Sparse {
            set: self.sparse.find().map(|it| it.read(self)),
            locator: self.store.locator(),
        }
    }

    /// The sparse component `T`, for writing. See [`SparseMut`].
    #[inline]
    #[must_use]
    pub fn sparse_mut<T: Component>(&mut self) -> SparseMut<'_, T> {
        if !self.sparse.has(TypeId::of::<T>()) {
            self.begin_other_use::<T>(OtherUse::Sparse);
        }
        SparseMut {
            set: self.sparse.open(),
            locator: self.store.locator(),
        }
    }
}
