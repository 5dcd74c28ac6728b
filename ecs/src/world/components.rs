//! The components of single entities.

use std::any::{TypeId, type_name};
use std::fmt;
use std::mem::{self, MaybeUninit};
use std::ops::Deref;

use crate::bundle::{Owned, refuse_duplicates};
use crate::cache::Cache;
use crate::misuse::OtherUse;
use crate::storage::Row;
use crate::{Bundle, Component, DisjointError, DynamicBundle, Entity, NoSuchEntity, World, misuse};

impl World {
    /// The `T` of `entity`, if it is alive and has one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32,));
    /// assert_eq!(world.get::<u32>(entity), Some(&7));
    /// assert_eq!(world.get::<bool>(entity), None);
    /// ```
    #[inline]
    #[must_use]
    #[doc(alias = "getComponent")]
    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        let found = self.entity(entity)?.get_as();
        if found.is_none() {
            self.sparse.check_missed::<(T,)>();
        }
        found
    }

    /// The `T` of `entity` for writing, if it is alive and has one. It counts as changed.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32,));
    /// *world.get_mut::<u32>(entity).unwrap() += 1;
    /// assert_eq!(world.get::<u32>(entity), Some(&8));
    /// ```
    #[inline]
    #[must_use]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        self.store.get_mut(entity).or_else(|| {
            self.sparse.check_missed::<(T,)>();
            missing()
        })
    }

    /// The `T`s of several different entities at once. Compares each pair of them.
    ///
    /// # Errors
    /// If an entity is dead, has no `T`, or is given twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let (payer, payee) = (world.spawn((10_u32,)), world.spawn((0_u32,)));
    /// let [from, to] = world.get_disjoint_mut::<u32, _>([payer, payee])?;
    /// *to += std::mem::take(from);
    /// assert_eq!(world.get::<u32>(payee), Some(&10));
    /// # Ok::<(), ecs::DisjointError>(())
    /// ```
    pub fn get_disjoint_mut<T: Component, const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[&mut T; N], DisjointError> {
        self.query::<&mut T>().into_disjoint(entities)
    }

    /// Checks `entity` once, for reading any number of its components.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let handle = world.spawn((7_u32, true));
    /// let entity = world.entity(handle).unwrap();
    /// assert_eq!((entity.get_as::<u32>(), entity.get_as::<bool>()), (Some(&7), Some(&true)));
    /// ```
    #[inline]
    #[must_use]
    pub fn entity(&self, entity: Entity) -> Option<EntityRef<'_>> {
        self.store.row(entity).map(|row| EntityRef { entity, row })
    }

    /// Gives `entity` a component, and returns the one that it replaced.
    ///
    /// # Errors
    /// If the entity is not alive in this world. The component is dropped.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn(());
    /// assert_eq!(world.add(entity, 1_u32), Ok(None));
    /// assert_eq!(world.add(entity, 2_u32), Ok(Some(1)));
    /// ```
    #[inline]
    #[doc(alias = "addComponent", alias = "insert")]
    pub fn add<T: Component>(
        &mut self,
        entity: Entity,
        mut component: T,
    ) -> Result<Option<T>, NoSuchEntity> {
        // Functions of their own, so that a debug build does not stack the copies of both paths.
        fn replaced<T>(old: T) -> Result<Option<T>, NoSuchEntity> {
            Ok(Some(old))
        }
        #[inline]
        fn insert<T: Component>(
            world: &mut World,
            entity: Entity,
            new: T,
        ) -> Result<(), NoSuchEntity> {
            let mut slot = MaybeUninit::uninit();
            world.add_values(entity, Owned::new(&mut slot, (new,)))
        }
        let observed = self.observers.any();
        match self.store.get_mut(entity) {
            Some(_) if observed => return self.replace_observed(entity, component),
            Some(old) => mem::swap(old, &mut component),
            None => {
                insert(self, entity, component)?;
                return Ok(None);
            }
        }
        replaced(component)
    }

    /// Gives `entity` several components in one move, and drops those that they replace.
    ///
    /// # Errors
    /// If the entity is not alive in this world. The components are dropped.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1_u32,));
    /// world.add_bundle(entity, (2_u32, true))?;
    /// assert_eq!(world.read::<(&u32, &bool)>().get(entity), Some((&2, &true)));
    /// # Ok::<(), ecs::NoSuchEntity>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn add_bundle<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), NoSuchEntity> {
        refuse_duplicates::<B>();
        let mut slot = MaybeUninit::uninit();
        self.add_values(entity, Owned::new(&mut slot, bundle))
    }

    /// As [`add_bundle`](Self::add_bundle), for a bundle that was built at run time.
    ///
    /// # Errors
    /// If the entity is not alive in this world. The components are dropped.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((1_u32,));
    /// let mut bundle = ecs::DynamicBundle::new();
    /// bundle.add(2_u32).add(true);
    /// world.add_dynamic(entity, bundle)?;
    /// assert_eq!(world.read::<(&u32, &bool)>().get(entity), Some((&2, &true)));
    /// # Ok::<(), ecs::NoSuchEntity>(())
    /// ```
    pub fn add_dynamic(
        &mut self,
        entity: Entity,
        bundle: DynamicBundle,
    ) -> Result<(), NoSuchEntity> {
        self.add_values(entity, bundle)
    }

    /// Takes the `T` from `entity`, if it is alive and has one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32,));
    /// assert_eq!(world.remove::<u32>(entity), Some(7));
    /// assert_eq!(world.remove::<u32>(entity), None);
    /// ```
    #[inline]
    #[doc(alias = "removeComponent")]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        self.remove_bundle(entity).map(|(component,)| component)
    }

    /// Takes several components from `entity` in one move: all of them, or none if one is missing.
    ///
    /// # Panics
    /// If the bundle names a type twice.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32, true, 'x'));
    /// assert_eq!(world.remove_bundle::<(u32, f32)>(entity), None);
    /// assert_eq!(world.remove_bundle::<(u32, char)>(entity), Some((7, 'x')));
    /// ```
    #[inline]
    #[track_caller]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Option<B> {
        refuse_duplicates::<B>();
        let removed = if self.observers.any() {
            self.remove_observed(entity)
        } else {
            self.store.remove(entity)
        };
        if removed.is_none() {
            self.sparse.check_missed::<B>();
        }
        removed
    }

    /// Panics if a query asks for a type that it cannot mean in this world.
    pub(crate) fn check_asked(&self, id: TypeId, name: &'static str) {
        if self.store.tables().components().is_stored(id) != Some(true) {
            misuse::check_unstored(name, self.other_use(id));
        }
    }

    pub(super) fn other_use(&self, id: TypeId) -> Option<OtherUse> {
        let sparse = || self.sparse.has(id).then_some(OtherUse::Sparse);
        (self.relations.has(id).then_some(OtherUse::Relation)).or_else(sparse)
    }

    /// To be called before `T` is first put to another use. Panics if it is observed as a component, and never was one.
    #[cold]
    pub(crate) fn begin_other_use<T: 'static>(&mut self, other_use: OtherUse) {
        if self
            .store
            .tables()
            .components()
            .is_stored(TypeId::of::<T>())
            == Some(false)
        {
            misuse::check_unstored(type_name::<T>(), Some(other_use));
        }
        if matches!(other_use, OtherUse::Sparse)
            && self
                .store
                .tables()
                .components()
                .id(TypeId::of::<T>())
                .is_none()
        {
            self.sparse.only.insert(TypeId::of::<T>(), ());
            self.store
                .bar(TypeId::of::<T>(), misuse::sparse_fault(type_name::<T>()));
        }
        // A query checks its types when it is planned, and may have taken this one for a component.
        *self.cache = Cache::default();
    }
}

/// What a lookup of `T` that has missed returns.
#[inline]
fn missing<T: Component, Found: Deref<Target = T>>() -> Option<Found> {
    misuse::check_component::<T>();
    None
}

/// A live entity, from [`World::entity`].
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    entity: Entity,
    row: Row<'w>,
}

impl<'w> EntityRef<'w> {
    /// The entity's `T`, if it has one.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32,));
    /// assert_eq!(world.entity(entity).unwrap().get_as::<u32>(), Some(&7));
    /// ```
    #[inline]
    #[must_use]
    #[doc(alias = "getAs")]
    pub fn get_as<T: Component>(&self) -> Option<&'w T> {
        self.row.get().or_else(missing)
    }

    /// The type names of the entity's components, for a debugger or an inspector, in alphabetical
    /// order. As with [`std::any::type_name`], the text may change
    /// with the compiler.
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// let entity = world.spawn((7_u32, true));
    /// assert!(world.entity(entity).unwrap().component_names().eq(["bool", "u32"]));
    /// ```
    pub fn component_names(&self) -> impl Iterator<Item = &'static str> + use<'w> {
        let mut names = Vec::from_iter(self.row.table.component_types().map(|it| it.name));
        names.sort_unstable();
        names.into_iter()
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityRef").field(&self.entity).finish()
    }
}
