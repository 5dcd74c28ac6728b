//! What can be stored.

/// Any `Send + Sync + 'static` type. There is nothing to derive or to implement.
///
/// The same types can be resources.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

/// The write side of a double-buffered `T`.
///
/// A loop reads every entity's `T` while it writes its own `Next<T>`, and
/// [`World::flip`](crate::World::flip) then exchanges the two. The loop must write
/// **every** `Next<T>`: one that it skips brings back the value from before the last flip.
///
/// ```
/// use ecs::{Next, World};
///
/// let mut world = World::new();
/// let cell = world.spawn((1_u32, Next(0_u32)));
/// for (now, next) in world.query::<(&u32, &mut Next<u32>)>() {
///     next.0 = now * 2;
/// }
/// world.flip::<u32>();
/// assert_eq!(world.get::<u32>(cell), Some(&2));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Next<T>(pub T);
