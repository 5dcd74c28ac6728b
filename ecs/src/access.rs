//! What queries, bundles and systems touch, and the one check that refuses aliasing in all of them.

use std::any::{TypeId, type_name};

use crate::world::Resource;

/// A use of the values of one type.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    id: TypeId,
    name: &'static str,
    exclusive: bool,
}

impl Access {
    #[inline]
    pub(crate) fn new<T: 'static>(exclusive: bool) -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: type_name::<T>(),
            exclusive,
        }
    }

    pub(crate) fn resource<T: 'static>(exclusive: bool) -> Self {
        Self {
            id: TypeId::of::<Resource<T>>(),
            ..Self::new::<T>(exclusive)
        }
    }

    #[inline]
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        (self.exclusive || other.exclusive) && self.id == other.id
    }
}

/// Lists what a type borrows. Other crates cannot name this trait, so it seals its subtraits.
pub trait Accesses {
    /// Calls `visit` once for each borrow, always in the same order.
    #[inline]
    #[doc(hidden)]
    fn each_access(_visit: &mut impl FnMut(Access)) {}
}

macro_rules! tuple_accesses {
    ($($part:ident $index:tt)*) => {
        impl<$($part: Accesses),*> Accesses for ($($part,)*) {
            #[inline]
            fn each_access(_visit: &mut impl FnMut(Access)) {
                $($part::each_access(_visit);)*
            }
        }
    };
}
for_each_tuple!(tuple_accesses);

/// Panics if two of `A`'s accesses conflict. The message blames `subject`, which is a `kind`.
#[inline]
#[track_caller]
pub(crate) fn refuse_aliasing<A: Accesses>(kind: &str, subject: &str) {
    if let Some(name) = aliased::<A>() {
        panic!("`{name}` is named twice, and not only for reading, in the {kind} `{subject}`");
    }
}

/// The name of a type on which two of `A`'s accesses conflict.
///
/// Every comparison is between constants, so an optimised build keeps nothing of a check that
/// passes.
#[inline]
pub(crate) fn aliased<A: Accesses>() -> Option<&'static str> {
    let mut aliased = None;
    let mut outer = 0;
    A::each_access(&mut |access| {
        let mut inner = 0;
        A::each_access(&mut |other| {
            if inner < outer && access.conflicts_with(other) {
                aliased = Some(access.name);
            }
            inner += 1;
        });
        outer += 1;
    });
    aliased
}
