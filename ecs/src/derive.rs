//! What the code from the derives names. It is no part of the API, and may change in any release.
#![allow(unsafe_code, reason = "a component stands in for a bundle")]

use std::any::Any;

pub use inventory::submit;

use crate::Component;
use crate::access::Scope;
pub use crate::access::{Access, Accesses, Has, Verdict};
pub use crate::bundle::{PartVisitor, Parts, Source};
pub use crate::misuse::BundleName;
pub use crate::query::ReadsOnly;
pub use crate::system::param::{Call, Lend, Owner, ReadOnlyParam};

/// The filters that a borrow is under.
pub type Within<'a, 'b> = Option<&'a Scope<'b>>;

/// A field that is one component. Unlike a tuple, it is sure to have that component's layout.
#[derive(Debug)]
#[repr(transparent)]
pub struct One<T>(pub T);

// SAFETY: it is its one part.
unsafe impl<T: Component> Parts for One<T> {
    const PARTS: usize = 1;

    #[inline(always)]
    fn each_part(visitor: &mut impl PartVisitor, offset: usize) {
        visitor.visit::<T>(offset);
    }

    #[inline]
    fn gather(source: &mut impl Source) -> Self {
        Self(source.take())
    }
}

/// A bundle's fields are moved out, so its own destructor would never run. If it has one, the derive's impl of this
/// conflicts with ours.
pub trait BundleWithoutDrop {}

#[expect(drop_bounds, reason = "it is about the impl, and not about the fields")]
impl<T: Drop> BundleWithoutDrop for T {}

/// The state of a field. It hides its type, which may be more private than the struct.
#[derive(Debug)]
pub struct AnyState(Box<dyn Any + Send>);

impl AnyState {
    /// Holds `state`.
    pub fn new(state: impl Any + Send) -> Self {
        Self(Box::new(state))
    }

    /// The state that it was made of.
    #[inline]
    pub fn get<T: Any>(&self) -> &T {
        self.0.downcast_ref().expect("a field keeps its type")
    }

    /// As `get`.
    #[inline]
    pub fn get_mut<T: Any>(&mut self) -> &mut T {
        self.0.downcast_mut().expect("a field keeps its type")
    }
}
