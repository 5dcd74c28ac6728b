//! The events that an observer can take: any component type, and four that the world itself triggers.

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::sync::MutexGuard;

use crate::world::Topic;
use crate::{Component, Entity, Relation, World};

/// Not `Send`, and so no component. That leaves the compiler one [`Event`] impl to choose, and nobody can trigger one.
type Reserved<T> = PhantomData<(fn() -> T, MutexGuard<'static, ()>)>;

/// What an observer can take. `Kind` tells the two families of impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be observed",
    note = "an event is `Send + Sync + 'static`"
)]
pub trait Event<Kind>: 'static {
    #[doc(hidden)]
    fn topic(world: &mut World) -> Topic;

    /// Calls `body` with the event that has those details.
    #[doc(hidden)]
    fn with(details: &dyn Any, body: impl FnOnce(&Self));
}

/// The `Kind` of the user's events.
#[derive(Debug)]
pub enum Triggered {}

/// The `Kind` of the world's events.
#[derive(Debug)]
pub enum Lifecycle {}

impl<E: Component> Event<Triggered> for E {
    fn topic(_: &mut World) -> Topic {
        Topic::Triggered(TypeId::of::<E>())
    }

    #[inline]
    fn with(details: &dyn Any, body: impl FnOnce(&Self)) {
        body(details.downcast_ref().expect("it is listed by its type"));
    }
}

/// For an [observer](World::observe): a `T` has arrived on the entity, by a spawn, an add or a replacement.
///
/// ```
/// use ecs::{Adding, Commands, On, World};
///
/// let mut world = World::new();
/// world.observe(|on: On<Adding<u32>>, commands: &mut Commands| commands.add(on.entity(), true));
/// let entity = world.spawn((7_u32,));
/// assert_eq!(world.get::<bool>(entity), Some(&true));
/// ```
pub struct Adding<T>(Reserved<T>);

/// For an [observer](World::observe): a `T` is about to leave the entity, by a remove, a replacement, a despawn or
/// `clear`. The entity is still whole, with its links.
///
/// ```
/// use ecs::{On, Removing, ResMut, View, World};
///
/// let mut world = World::new();
/// world.add_resource(0_u32);
/// world.observe(|on: On<Removing<u32>>, bounties: View<&u32>, mut score: ResMut<u32>| {
///     *score += bounties.get(on.entity()).unwrap();
/// });
/// let orc = world.spawn((25_u32,));
/// world.despawn(orc)?;
/// assert_eq!(world.resource::<u32>(), Some(&25));
/// # Ok::<(), ecs::NoSuchEntity>(())
/// ```
pub struct Removing<T>(Reserved<T>);

/// For an [observer](World::observe): the entity has been linked to a target.
///
/// ```
/// use ecs::{ChildOf, Linking, On, View, World};
///
/// let mut world = World::new();
/// world.observe(|on: On<Linking<ChildOf>>, mut loads: View<&mut u32>| {
///     *loads.get_mut(on.target()).unwrap() += 1;
/// });
/// let (mule, sack) = (world.spawn((0_u32,)), world.spawn(()));
/// world.link::<ChildOf>(sack, mule)?;
/// assert_eq!(world.get::<u32>(mule), Some(&1));
/// # Ok::<(), ecs::LinkError>(())
/// ```
pub struct Linking<R>(Entity, Reserved<R>);

/// For an [observer](World::observe): the entity's link is about to end, by an unlink, another link, or the despawn of
/// either end. See [`Linking`].
pub struct Unlinking<R>(Entity, Reserved<R>);

macro_rules! lifecycle_event {
    ($name:ident<$inner:ident: $bound:ident>, $topic:ident, $register:ident, |$details:pat_param| $event:expr) => {
        impl<$inner: $bound> Event<Lifecycle> for $name<$inner> {
            fn topic(world: &mut World) -> Topic {
                Topic::$topic(world.$register::<$inner>())
            }

            #[inline]
            fn with($details: &dyn Any, body: impl FnOnce(&Self)) {
                body(&$event);
            }
        }

        impl<$inner> fmt::Debug for $name<$inner> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(type_name::<Self>())
            }
        }
    };
}
lifecycle_event!(Adding<T: Component>, Arrived, register, |_| Self(PhantomData));
lifecycle_event!(Removing<T: Component>, Leaving, register, |_| Self(PhantomData));
lifecycle_event!(Linking<R: Relation>, Linked, register_relation, |details| Self(target(details), PhantomData));
lifecycle_event!(Unlinking<R: Relation>, Unlinking, register_relation, |details| Self(target(details), PhantomData));

fn target(details: &dyn Any) -> Entity {
    *details.downcast_ref().expect("a link has a target")
}

impl<R> Linking<R> {
    /// The other end of the link.
    #[must_use]
    pub fn target(&self) -> Entity {
        self.0
    }
}

impl<R> Unlinking<R> {
    /// The other end of the link.
    #[must_use]
    pub fn target(&self) -> Entity {
        self.0
    }
}
