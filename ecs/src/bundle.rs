//! Tuples of components that enter or leave an entity together.

use std::any::type_name;

use crate::Component;
use crate::access::{Accesses, aliased};
use crate::panics::FirstPanic;
use crate::storage::ComponentType;

/// A tuple of 0 to 12 components of different types. This trait is sealed.
///
/// One component is written `(component,)`. A tuple inside a bundle is one component. Whatever
/// takes a bundle panics, before it changes anything, if the bundle names a type twice.
///
/// ```
/// let mut world = ecs::World::new();
/// world.spawn(());
/// world.spawn((1.5_f32,));
/// world.spawn((1.5_f32, "name", true));
/// assert_eq!(world.len(), 3);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    label = "expected a tuple of 0 to 12 components",
    note = "a bundle of one component needs a trailing comma: `(component,)`"
)]
pub trait Bundle: Parts + Send + Sync + 'static {}

/// Takes a bundle apart and puts it together. Each method visits every component once.
pub trait Parts: Sized {
    /// The query that writes every component of the bundle.
    #[doc(hidden)]
    type Exclusive: Accesses;
    /// The types of the components.
    #[doc(hidden)]
    fn types() -> Vec<ComponentType>;
    /// Hands each component to `sink`.
    #[doc(hidden)]
    fn scatter(self, sink: &mut impl Sink);
    /// Takes each component from `source`.
    #[doc(hidden)]
    fn gather(source: &mut impl Source) -> Self;
}

/// Where a bundle's components go.
pub trait Sink {
    /// Takes one component.
    fn put<T: Component>(&mut self, component: T);
}

/// Where a bundle's components come from.
pub trait Source {
    /// Gives one component.
    fn take<T: Component>(&mut self) -> T;
}

/// Panics if `B` names a type twice.
#[inline]
#[track_caller]
pub(crate) fn refuse_duplicates<B: Bundle>() {
    if let Some(name) = aliased::<B::Exclusive>() {
        let bundle = type_name::<B>();
        panic!("`{name}` is named twice in the bundle `{bundle}`: an entity has one of each type");
    }
}

/// A bundle whose components are dropped one by one. A plain tuple aborts if two of them panic.
///
/// It is filled and opened in place, because in a debug build each move takes a copy of the bundle
/// on the stack.
pub(crate) struct Parcel<B: Bundle>(pub(crate) Option<B>);

impl<B: Bundle> Parcel<B> {
    #[inline]
    pub(crate) fn open(&mut self) -> B {
        self.0.take().expect("a parcel is full until it is opened")
    }
}

impl<B: Bundle> Drop for Parcel<B> {
    fn drop(&mut self) {
        if let Some(bundle) = self.0.take() {
            discard(bundle);
        }
    }
}

/// Drops the components one by one, and then continues the first panic.
pub(crate) fn discard(bundle: impl Bundle) {
    let mut panic = FirstPanic::default();
    bundle.scatter(&mut panic);
    panic.resume();
}

impl Sink for FirstPanic {
    fn put<T: Component>(&mut self, component: T) {
        self.catch(|| drop(component));
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Component),*> Bundle for ($($part,)*) {}

        impl<$($part: Component),*> Parts for ($($part,)*) {
            type Exclusive = ($(&'static mut $part,)*);

            fn types() -> Vec<ComponentType> {
                vec![$(ComponentType::of::<$part>()),*]
            }

            #[inline]
            fn scatter(self, _sink: &mut impl Sink) {
                $(_sink.put(self.$index);)*
            }

            #[inline]
            #[allow(clippy::unused_unit, reason = "the empty tuple is a bundle")]
            fn gather(_source: &mut impl Source) -> Self {
                ($(_source.take::<$part>(),)*)
            }
        }
    };
}
for_each_tuple!(tuple_bundle);
