//! Components that enter or leave an entity together: tuples, pairs of bundles, and bundles built at run time.
//!
//! Invariant: an [`Owned`] is the only owner of the bundle that it points to, so each component is
//! either copied into a table or dropped, and only once.
#![allow(unsafe_code, reason = "components are copied out of a bundle in place")]

mod and;
mod dynamic;

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::mem::{self, MaybeUninit, needs_drop, offset_of};
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use and::And;
pub use dynamic::DynamicBundle;

use crate::Component;
use crate::component_type::ComponentType;
use crate::misuse::{self, Fault};
use crate::panics::FirstPanic;
use crate::type_map::type_hash;

/// Components of different types: a tuple of 0 to 12, a struct with `#[derive(Bundle)]`, or two bundles joined by
/// [`and`](Self::and). This trait is sealed.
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
    note = "a single component is written `(Health(10),)`, and a struct of components needs `#[derive(Bundle)]`",
    note = "a `DynamicBundle` goes to `spawn_dynamic` or `add_dynamic`, and many bundles to `spawn_batch`"
)]
pub trait Bundle: Parts + Send + Sync + 'static {
    /// A bundle with the components of both.
    ///
    /// ```
    /// use ecs::{Bundle, World};
    ///
    /// let orc = || (10_u32, "orc");
    /// let mut world = World::new();
    /// let boss = world.spawn(orc().and((true,)));
    /// assert_eq!(world.read::<(&u32, &bool)>().get(boss), Some((&10, &true)));
    /// ```
    #[inline]
    fn and<Other: Bundle>(self, other: Other) -> And<Self, Other> {
        And(self, other)
    }
}

/// Takes a bundle apart and puts it together.
///
/// # Safety
/// Every item must list each component once, in the same order, and they must be all that the bundle owns.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    note = "`#[bundle]` marks a field that is a tuple of components, or a struct that derives `Bundle`"
)]
pub unsafe trait Parts: Sized {
    /// The number of components.
    #[doc(hidden)]
    const PARTS: usize;
    /// Shows `visitor` where each component is, in a bundle that starts at `offset`.
    #[doc(hidden)]
    fn each_part(visitor: &mut impl PartVisitor, offset: usize);
    /// Takes each component from `source`.
    #[doc(hidden)]
    fn gather(source: &mut impl Source) -> Self;
}

/// Is shown the layout of a bundle.
pub trait PartVisitor {
    /// The bundle's next component is a `T`, at `offset` bytes from its start.
    fn visit<T: Component>(&mut self, offset: usize);
}

/// Where a bundle's components come from.
pub trait Source {
    /// Gives one component.
    fn take<T: Component>(&mut self) -> T;
}

/// Panics if `B` names a type twice. Every comparison is between constants, so an optimised build keeps nothing of a
/// check that passes.
#[inline]
#[track_caller]
pub(crate) fn refuse_duplicates<B: Bundle>() {
    struct Repeated<B>(Option<&'static str>, PhantomData<B>);

    impl<B: Bundle> PartVisitor for Repeated<B> {
        #[inline(always)]
        fn visit<T: Component>(&mut self, _: usize) {
            let mut count = Count::<T>(0, PhantomData);
            B::each_part(&mut count, 0);
            if count.0 > 1 {
                self.0 = Some(type_name::<T>());
            }
        }
    }

    struct Count<T>(usize, PhantomData<T>);

    impl<Wanted: Component> PartVisitor for Count<Wanted> {
        #[inline(always)]
        fn visit<T: Component>(&mut self, _: usize) {
            self.0 += usize::from(TypeId::of::<T>() == TypeId::of::<Wanted>());
        }
    }

    let mut repeated = Repeated::<B>(None, PhantomData);
    B::each_part(&mut repeated, 0);
    if let Some(name) = repeated.0 {
        let bundle = type_name::<B>();
        panic!("`{name}` is named twice in the bundle `{bundle}`: an entity has one of each type");
    }
}

/// For a bundle that is recorded now and stored later: panics at the caller's line if storing it would.
#[inline]
#[track_caller]
pub(crate) fn check_recorded<B: Bundle>() {
    /// The hashes of bundles that have passed, each in one of two places. Relaxed: they carry no data.
    static PASSED: [AtomicUsize; 2048] = [const { AtomicUsize::new(0) }; 2048];

    #[cold]
    #[track_caller]
    fn check<B: Bundle>(hash: usize, places: [&AtomicUsize; 2]) {
        let mut faults = FirstFault(None);
        B::each_part(&mut faults, 0);
        if let Some(fault) = faults.0 {
            fault.raise();
        }
        _ = places
            .iter()
            .any(|it| it.compare_exchange(0, hash, Relaxed, Relaxed).is_ok());
    }

    refuse_duplicates::<B>();
    let hash = type_hash(TypeId::of::<B>());
    let places = [hash, hash >> 16].map(|it| &PASSED[it % PASSED.len()]);
    if places.iter().all(|it| it.load(Relaxed) != hash) {
        check::<B>(hash, places);
    }
}

struct FirstFault(Option<Fault>);

impl PartVisitor for FirstFault {
    fn visit<T: Component>(&mut self, _: usize) {
        self.0 = self.0.take().or_else(misuse::fault_of_stored::<T>);
    }
}

impl PartVisitor for Vec<ComponentType> {
    fn visit<T: Component>(&mut self, _: usize) {
        self.push(ComponentType::of::<T>());
    }
}

/// The types of the components of `B`, in order.
pub(crate) fn types_of<B: Bundle>() -> Vec<ComponentType> {
    let mut types = Vec::new();
    B::each_part(&mut types, 0);
    types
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
            fn visit<T: Component>(&mut self, offset: usize) {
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
            B::each_part(&mut visitor, 0);
            visitor.1.resume();
        }
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Component),*> Bundle for ($($part,)*) {}

        // SAFETY: each item repeats over the parts of the tuple.
        unsafe impl<$($part: Component),*> Parts for ($($part,)*) {
            const PARTS: usize = <[usize]>::len(&[$($index),*]);

            #[inline(always)]
            fn each_part(_visitor: &mut impl PartVisitor, _offset: usize) {
                $(_visitor.visit::<$part>(_offset + offset_of!(Self, $index));)*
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
