//! What can be stored.

/// Any `Send + Sync + 'static` type. There is nothing to derive or to implement.
///
/// Some types would stand for something else, so they panic with the right spelling: a tuple, a reference to a
/// sized type, a function, a [`DynamicBundle`](crate::DynamicBundle), a query or a system's parameter. So does a query
/// that borrows an `Option`, an [`Entity`](crate::Entity) or a [`Relation`](crate::Relation), in a world that has never
/// stored one. To store any such value, wrap it in a struct.
///
/// All but functions can be resources and events as they are.
///
/// A component may be zero-sized, over-aligned or large. It moves by value, and a debug build keeps several copies on
/// the stack: up to 128 KiB fits a stack of 2 MiB. Put a larger value in a `Box`.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

/// The write side of a double-buffered `T`.
///
/// A loop reads every entity's `T` while it writes its own `Next<T>`, and
/// [`World::flip`](crate::World::flip) then exchanges the two wherever `Next<T>` was lent for writing.
///
/// To know what was lent, a `Next<T>` is always tracked, as for [`Changed`](crate::Changed).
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

/// Whether that is the name of a `Next<T>`. A miss would make `flip` panic, and a false hit only cost memory.
pub(crate) fn is_next(name: &str) -> bool {
    name.split('<').next() == std::any::type_name::<Next<()>>().split('<').next()
}
