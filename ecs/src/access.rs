//! What queries and systems borrow, and the one check that refuses aliasing in all of them.
//!
//! **Trusted.** Views and parameters make references on the word of this check.
//!
//! Two borrows of one type, not both for reading, are allowed only in different views whose filters
//! exclude each other. A query's filters are a Boolean formula over "has a `T`", so the proof is a
//! small satisfiability search: assume that an entity has or lacks one type after another, until
//! both queries match it or every case has failed.
#![allow(unsafe_code, reason = "unsafe code trusts what `Accesses` lists")]

use std::any::{TypeId, type_name};
use std::iter::successors;
use std::marker::PhantomData;

/// A use of the values of one type.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// What the type is used as, for messages.
    pub(crate) role: &'static str,
    pub(crate) exclusive: bool,
}

impl Access {
    /// `Key` stands for `T` in that role.
    #[inline]
    fn new<T, Key: 'static>(role: &'static str, exclusive: bool) -> Self {
        Self {
            id: TypeId::of::<Key>(),
            name: type_name::<T>(),
            role,
            exclusive,
        }
    }

    #[inline]
    pub(crate) fn component<T: 'static>(exclusive: bool) -> Self {
        Self::new::<T, T>("component", exclusive)
    }

    #[inline]
    pub(crate) fn resource<T: 'static>(exclusive: bool) -> Self {
        struct ResourceOf<T>(PhantomData<T>);
        Self::new::<T, ResourceOf<T>>("resource", exclusive)
    }

    #[inline]
    pub(crate) fn events<T: 'static>(exclusive: bool) -> Self {
        struct EventsOf<T>(PhantomData<T>);
        Self::new::<T, EventsOf<T>>("events", exclusive)
    }

    #[inline]
    pub(crate) fn sparse<T: 'static>(exclusive: bool) -> Self {
        struct SparseOf<T>(PhantomData<T>);
        Self::new::<T, SparseOf<T>>("sparse component", exclusive)
    }

    #[inline]
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        (self.exclusive || other.exclusive) && self.id == other.id
    }
}

/// Whether an entity matches, given what is known of its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It does.
    Yes,
    /// It does not.
    No,
    /// That depends on whether it has this type, and perhaps on others.
    Depends(TypeId),
}

impl Verdict {
    pub(crate) fn of(known: bool) -> Self {
        if known { Self::Yes } else { Self::No }
    }

    pub(crate) fn not(self) -> Self {
        match self {
            Self::Yes => Self::No,
            Self::No => Self::Yes,
            open => open,
        }
    }

    /// Whether both hold.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Yes, _) | (_, Self::No) => other,
            _ => self,
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }
}

/// Tells whether an entity has the type of that id and name.
#[allow(unreachable_pub, reason = "the feature `derive` exports it")]
pub type Has<'a> = &'a dyn Fn(TypeId, &'static str) -> Verdict;

/// The queries that an entity must match for a borrow to reach it: that of the view, and that of
/// each `Option` on the way.
#[derive(Debug)]
pub struct Scope<'a> {
    admits: fn(Has<'_>) -> Verdict,
    outer: Option<&'a Scope<'a>>,
}

/// Lists what a type borrows. Other crates cannot name this trait, so it seals its subtraits.
///
/// # Safety
/// `each_access` must list everything that the type makes a reference to, as exclusive if the
/// reference is. `admits` must not say `No` for an entity that the type matches.
pub unsafe trait Accesses {
    /// Calls `visit` once for each borrow, always in the same order.
    #[inline]
    #[doc(hidden)]
    fn each_access(_: Option<&Scope<'_>>, _visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {}

    /// Whether an entity matches. Asks `has` about every component type that it names.
    #[doc(hidden)]
    fn admits(_has: Has<'_>) -> Verdict {
        Verdict::Yes
    }

    /// The name of a type that a single view borrows twice.
    #[doc(hidden)]
    fn aliased_in_a_view() -> Option<&'static str> {
        None
    }
}

/// The borrows of the query `Q`, which reach only the entities that match it.
#[derive(Debug)]
pub struct Scoped<Q>(PhantomData<Q>);

// SAFETY: a query makes references only to the entities that it matches.
unsafe impl<Q: Accesses> Accesses for Scoped<Q> {
    #[inline]
    fn each_access(outer: Option<&Scope<'_>>, visit: &mut impl FnMut(Access, Option<&Scope<'_>>)) {
        let admits = Q::admits;
        Q::each_access(Some(&Scope { admits, outer }), visit);
    }

    fn aliased_in_a_view() -> Option<&'static str> {
        aliased::<Q>()
    }
}

macro_rules! tuple_accesses {
    ($($part:ident $index:tt)*) => {
        // SAFETY: a tuple borrows what its parts do, and matches what they all match.
        unsafe impl<$($part: Accesses),*> Accesses for ($($part,)*) {
            #[inline]
            fn each_access(
                _scope: Option<&Scope<'_>>,
                _visit: &mut impl FnMut(Access, Option<&Scope<'_>>),
            ) {
                $($part::each_access(_scope, _visit);)*
            }

            fn admits(_has: Has<'_>) -> Verdict {
                Verdict::Yes$(.and($part::admits(_has)))*
            }

            fn aliased_in_a_view() -> Option<&'static str> {
                None$(.or_else($part::aliased_in_a_view))*
            }
        }
    };
}
for_each_tuple!(tuple_accesses);

/// Panics if two of `A`'s borrows could alias. The message blames `subject`, which is a `kind`.
#[inline]
#[track_caller]
pub(crate) fn refuse_aliasing<A: Accesses>(kind: &str, subject: &str) {
    if aliased::<A>().is_some() {
        refuse_unless_disjoint::<A>(kind, subject);
    }
}

#[inline(never)]
#[track_caller]
fn refuse_unless_disjoint<A: Accesses>(kind: &str, subject: &str) {
    let overlap = |a: Option<&Scope<'_>>, b: Option<&Scope<'_>>| can_match([a, b], None);
    if let Some(name) = A::aliased_in_a_view().or_else(|| conflict::<A>(overlap)) {
        panic!(
            "`{name}` is named twice, and not only for reading, in the {kind} `{subject}`. Two \
             views may do that only if their filters exclude each other, as `With<X>` and \
             `Without<X>` do"
        );
    }
}

/// The name of a type on which two of `A`'s borrows conflict, whatever their filters.
///
/// Every comparison is between constants, so an optimised build keeps nothing of a check that
/// passes.
#[inline]
pub(crate) fn aliased<A: Accesses>() -> Option<&'static str> {
    conflict::<A>(|_, _| true)
}

#[inline]
fn conflict<A: Accesses>(
    overlap: impl Fn(Option<&Scope<'_>>, Option<&Scope<'_>>) -> bool,
) -> Option<&'static str> {
    let mut aliased = None;
    let mut outer = 0;
    A::each_access(None, &mut |access, scope| {
        let mut inner = 0;
        A::each_access(None, &mut |other, other_scope| {
            if inner < outer && access.conflicts_with(other) && overlap(scope, other_scope) {
                aliased = Some(access.name);
            }
            inner += 1;
        });
        outer += 1;
    });
    aliased
}

/// That an entity has or lacks a type, in a list on the stack of the search.
struct Assumption<'a> {
    id: TypeId,
    has: bool,
    earlier: Option<&'a Assumption<'a>>,
}

/// Whether some entity that fits the assumptions is within both scopes.
fn can_match(scopes: [Option<&Scope<'_>>; 2], earlier: Option<&Assumption<'_>>) -> bool {
    let has = |id, _| {
        let known = successors(earlier, |it| it.earlier).find(|it| it.id == id);
        known.map_or(Verdict::Depends(id), |it| Verdict::of(it.has))
    };
    let verdicts = (scopes.into_iter())
        .flat_map(|scope| successors(scope, |scope| scope.outer))
        .map(|scope| (scope.admits)(&has));
    match verdicts.fold(Verdict::Yes, Verdict::and) {
        Verdict::Yes => true,
        Verdict::No => false,
        Verdict::Depends(id) => [true, false]
            .into_iter()
            .any(|has| can_match(scopes, Some(&Assumption { id, has, earlier }))),
    }
}
