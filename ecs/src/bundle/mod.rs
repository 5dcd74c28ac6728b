//! Components that enter or leave an entity together: tuples, and bundles built at run time.
//!
//! Invariant: an [`Owned`] is the only owner of the bundle that it points to, so each component is
//! either copied into a table or dropped, and only once.
#![allow(unsafe_code, reason = "components are copied out of a bundle in place")]

mod dynamic;

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit, needs_drop, offset_of};
use std::ptr::NonNull;

pub use dynamic::DynamicBundle;

use crate::Component;
use crate::access::{Accesses, aliased};
use crate::component_type::ComponentType;
use crate::panics::FirstPanic;

/// The most components in a tuple.
pub(crate) const MAX_PARTS: usize = 12;

/// A tuple of 0 to 12 components of different types. This trait is sealed.
///
/// One component is written `(component,)`. Whatever takes a bundle panics, before it changes
/// anything, if the bundle names a type twice, or one that [is no component](Component).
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
    note = "a single component is written `(Health(10),)`",
    note = "a `DynamicBundle` goes to `spawn_dynamic` or `add_dynamic`, and many bundles to `spawn_batch`"
)]
pub trait Bundle: Parts + Send + Sync + 'static {}

/// Takes a bundle apart and puts it together.
///
/// # Safety
/// Every item must list each component once, and in the order of the tuple.
pub unsafe trait Parts: Sized {
    /// The query that writes every component of the bundle.
    #[doc(hidden)]
    type Exclusive: Accesses;
    /// The number of components.
    #[doc(hidden)]
    const PARTS: usize;
    /// The types of the components.
    #[doc(hidden)]
    fn types() -> Vec<ComponentType>;
    /// Shows `visitor` where each component is.
    #[doc(hidden)]
    fn each_part(visitor: &mut impl PartVisitor);
    /// Takes each component from `source`.
    #[doc(hidden)]
    fn gather(source: &mut impl Source) -> Self;
}

/// Is shown the layout of a bundle.
pub trait PartVisitor {
    /// The bundle's component number `part` is a `T`, at `offset` bytes from its start.
    fn visit<T: Component>(&mut self, part: usize, offset: usize);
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

/// Drops the components one by one, and then continues the first panic.
pub(crate) fn discard(bundle: impl Bundle) {
    drop(Owned::new(&mut MaybeUninit::uninit(), bundle));
}

/// An owning pointer to a bundle in somebody else's memory, where it need not be aligned.
///
/// Bundles travel like this because in a debug build each move by value takes another copy on the
/// stack. It is also a drop guard: it drops the components one by one, where a plain tuple would
/// abort if two of them panicked.
pub(crate) struct Owned<'a, B: Bundle> {
    start: NonNull<u8>,
    bundle: PhantomData<&'a mut B>,
}

impl<'a, B: Bundle> Owned<'a, B> {
    #[inline]
    pub(crate) fn new(slot: &'a mut MaybeUninit<B>, bundle: B) -> Self {
        // SAFETY: the slot is then full, and a `MaybeUninit` does not drop what it holds.
        unsafe {
            slot.as_mut_ptr().write(bundle);
            Self::from_raw(NonNull::from(slot).cast())
        }
    }

    /// # Safety
    /// `start` must hold a `B` for `'a`, which nobody else uses or drops.
    #[inline]
    pub(crate) unsafe fn from_raw(start: NonNull<u8>) -> Self {
        Self {
            start,
            bundle: PhantomData,
        }
    }

    /// Passes the ownership of the bundle to whoever copies its bytes.
    #[inline]
    pub(crate) fn into_raw(self) -> NonNull<u8> {
        mem::ManuallyDrop::new(self).start
    }

    #[inline]
    pub(crate) fn into_inner(self) -> B {
        // SAFETY: the bundle was ours, and is read once.
        unsafe { self.into_raw().cast().read_unaligned() }
    }
}

impl<B: Bundle> Drop for Owned<'_, B> {
    #[inline]
    fn drop(&mut self) {
        struct DropEach(NonNull<u8>, FirstPanic);

        impl PartVisitor for DropEach {
            fn visit<T: Component>(&mut self, _: usize, offset: usize) {
                // SAFETY: the bundle has a `T` there, and it is visited once.
                self.1.catch(|| unsafe {
                    let mut aligned = MaybeUninit::<T>::uninit();
                    let bytes = aligned.as_mut_ptr().cast::<u8>();
                    bytes.copy_from_nonoverlapping(self.0.add(offset).as_ptr(), size_of::<T>());
                    aligned.assume_init_drop();
                });
            }
        }

        if needs_drop::<B>() {
            let mut visitor = DropEach(self.start, FirstPanic::default());
            B::each_part(&mut visitor);
            visitor.1.resume();
        }
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Component),*> Bundle for ($($part,)*) {}

        // SAFETY: each item repeats over the parts of the tuple.
        unsafe impl<$($part: Component),*> Parts for ($($part,)*) {
            type Exclusive = ($(&'static mut $part,)*);
            const PARTS: usize = <[usize]>::len(&[$($index),*]);

            fn types() -> Vec<ComponentType> {
                vec![$(ComponentType::of::<$part>()),*]
            }

            #[inline]
            fn each_part(_visitor: &mut impl PartVisitor) {
                $(_visitor.visit::<$part>($index, offset_of!(Self, $index));)*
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
