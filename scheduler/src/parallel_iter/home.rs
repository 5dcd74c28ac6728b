//! A value that a loop's threads can all see, and only its caller can use.
//!
//! Invariant: the cell is touched only by the thread that made it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr;

use crate::sync::thread_local;

thread_local! {
    static MARK: u8 = const { 0 };
}

/// No two live threads have the same.
#[inline]
fn this_thread() -> usize {
    MARK.with(|mark| ptr::from_ref(mark).addr())
}

pub(super) struct Home<T> {
    value: RefCell<T>,
    owner: usize,
    /// It cannot leave its thread, so that thread lives for as long as another can see it.
    not_send: PhantomData<*const ()>,
}

// SAFETY: other threads read only `owner`.
unsafe impl<T> Sync for Home<T> {}

impl<T> Home<T> {
    #[inline]
    pub(super) fn new(value: T) -> Self {
        Self {
            value: RefCell::new(value),
            owner: this_thread(),
            not_send: PhantomData,
        }
    }

    /// Calls `body` with the value, if this is its thread and it is not in use further up the stack.
    #[inline]
    pub(super) fn with(&self, body: impl FnOnce(Option<&mut T>)) {
        let value = (self.owner == this_thread()).then(|| self.value.try_borrow_mut().ok());
        body(value.flatten().as_deref_mut());
    }
}
