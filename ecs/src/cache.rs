//! Values derived from the store, built on demand through a shared reference.
//!
//! Invariant: a value is written only under its lock and while its version is out of date, and it
//! is lent out only while its version is current. The current version cannot change while the cache
//! is borrowed (the contract of [`Cache::get`]), so a write never meets a loan.
#![allow(
    unsafe_code,
    reason = "a current value is read without taking its lock"
)]

use std::any::{Any, TypeId};
use std::cell::UnsafeCell;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::locks::{Mutex, OnceLock};
use crate::type_map::type_hash;

const BRANCH_BITS: u32 = 3;
const BRANCHES: usize = 1 << BRANCH_BITS;

/// One value per type, in a hash trie that only grows. Finding a current value writes nothing.
#[derive(Default)]
pub(crate) struct Cache {
    branches: [OnceLock<Box<Node<dyn Any + Send + Sync>>>; BRANCHES],
}

struct Node<M: ?Sized> {
    /// That of `M`. Asking the memo would be an indirect call.
    id: TypeId,
    below: Cache,
    memo: M,
}

#[derive(Default)]
struct Memo<V> {
    version: AtomicU64,
    writer: Mutex<()>,
    value: UnsafeCell<V>,
}

// SAFETY: by the module's invariant, a thread that writes the value is alone with it.
unsafe impl<V: Send + Sync> Sync for Memo<V> {}

impl<V> Memo<V> {
    /// # Safety
    /// `version` must be the current one.
    #[cold]
    unsafe fn bring_to(&self, version: u64, update: impl FnOnce(&mut V, u64)) {
        let _writer = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        // Relaxed: the lock orders this load after the last store.
        let old = self.version.load(Ordering::Relaxed);
        if old != version {
            // SAFETY: the value is out of date, so it is not on loan, and we hold the lock.
            update(unsafe { &mut *self.value.get() }, old);
            // Release: pairs with the Acquire in `Cache::get`.
            self.version.store(version, Ordering::Release);
        }
    }
}

impl Cache {
    /// The `V` of `version`. A value of another version is first passed to `update`, with that
    /// version. The value of version 0 is the default.
    ///
    /// # Safety
    /// For one `V`, `version` may differ between two calls only if the cache, or its owner, was
    /// borrowed exclusively in between.
    #[inline]
    pub(crate) unsafe fn get<V: Default + Send + Sync + 'static>(
        &self,
        version: u64,
        update: impl FnOnce(&mut V, u64),
    ) -> &V {
        let memo = self.entry::<Memo<V>>();
        // Acquire: pairs with the Release in `bring_to`, which publishes the value.
        if memo.version.load(Ordering::Acquire) != version {
            // SAFETY: the caller's promise.
            unsafe { memo.bring_to(version, update) };
        }
        // SAFETY: the value is current, and stays so for as long as `self` is borrowed.
        unsafe { &*memo.value.get() }
    }

    #[inline]
    fn entry<M: Any + Default + Send + Sync>(&self) -> &M {
        let mut path = type_hash(TypeId::of::<M>());
        let mut level = self;
        loop {
            let node = level.branches[path % BRANCHES].get_or_init(|| {
                Box::new(Node {
                    id: TypeId::of::<M>(),
                    below: Cache::default(),
                    memo: M::default(),
                })
            });
            if node.id == TypeId::of::<M>() {
                // SAFETY: a node has the id of its memo's type.
                return unsafe { &*(&raw const node.memo).cast() };
            }
            level = &node.below;
            path >>= BRANCH_BITS;
        }
    }
}
