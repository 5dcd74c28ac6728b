//! Stand-ins for what the scheduler takes from std and crossbeam. Each wraps the real thing, and
//! pays for it in virtual time.

use std::ops::{Deref, DerefMut};
use std::rc::Rc;
use std::sync::atomic::{self, Ordering};
use std::sync::{self, LockResult};
use std::time::Duration;
use std::{io, ptr};

use crossbeam_deque::Steal;

use crate::machine::{self, Costs, block, wake, with, work};
use crate::memory::Access::{Load, Store, Update};
use crate::memory::{drain, touch};

/// Wraps the methods of an atomic, each as the given kind of access.
macro_rules! wrap {
    ($($access:ident $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[track_caller]
        pub fn $name(&self, $($argument: $type),*) -> $result {
            touch(self, $access);
            self.0.$name($($argument),*)
        }
    )*};
}

macro_rules! atomic {
    ($name:ident $(<$t:ident>)?, $value:ty $(, $update:ident)*) => {
        #[derive(Debug)]
        pub struct $name$(<$t>)?(atomic::$name$(<$t>)?);

        impl$(<$t>)? Default for $name$(<$t>)? {
            fn default() -> Self {
                Self(Default::default())
            }
        }

        impl$(<$t>)? $name$(<$t>)? {
            pub fn new(value: $value) -> Self {
                Self(value.into())
            }

            wrap! {
                Load load(order: Ordering) -> $value;
                Store store(value: $value, order: Ordering) -> ();
                Update swap(value: $value, order: Ordering) -> $value;
                Update compare_exchange(old: $value, new: $value, won: Ordering, lost: Ordering)
                    -> Result<$value, $value>;
                $(Update $update(value: $value, order: Ordering) -> $value;)*
            }

            #[track_caller]
            pub fn fetch_update(
                &self,
                won: Ordering,
                lost: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut old = self.load(lost);
                loop {
                    match self.compare_exchange(old, change(old).ok_or(old)?, won, lost) {
                        Ok(old) => return Ok(old),
                        Err(seen) => old = seen,
                    }
                }
            }
        }
    };
}

atomic!(AtomicBool, bool);
atomic!(AtomicPtr<T>, *mut T);
atomic!(AtomicU64, u64, fetch_add, fetch_sub, fetch_and, fetch_or);
atomic!(AtomicUsize, usize, fetch_add, fetch_sub, fetch_max);

pub fn fence(_: Ordering) {
    drain();
}

fn address<T>(place: &T) -> usize {
    ptr::from_ref(place).addr()
}

#[derive(Default)]
pub struct Mutex<T>(sync::Mutex<T>);

pub struct MutexGuard<'a, T>(&'a Mutex<T>, sync::MutexGuard<'a, T>);

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    /// As std's does, it looks a hundred times before it blocks.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let mut looks = 0;
        loop {
            touch(self, Update);
            if let Ok(value) = self.0.try_lock() {
                return Ok(MutexGuard(self, value));
            }
            while self.0.try_lock().is_err() {
                looks += 1;
                if looks % 100 == 0 {
                    block(address(self));
                }
                spin_loop();
                touch(self, Load);
            }
        }
    }

    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.0.get_mut()
    }

    pub fn into_inner(self) -> LockResult<T> {
        self.0.into_inner()
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.1
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.1
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        touch(self.0, Update);
        wake(address(self.0));
    }
}

#[derive(Default)]
pub struct Condvar(AtomicUsize);

pub struct Woken;

impl Woken {
    pub fn timed_out(&self) -> bool {
        false
    }
}

impl Condvar {
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let mutex = guard.0;
        // No other thread runs between the end of the unlock and the block.
        drop(guard);
        block(address(self));
        mutex.lock()
    }

    /// Never times out.
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, Woken)> {
        Ok((self.wait(guard).expect("never poisoned"), Woken))
    }

    pub fn notify_one(&self) {
        touch(&self.0, Update);
        wake(address(self));
    }

    pub fn notify_all(&self) {
        touch(&self.0, Update);
        while wake(address(self)) {}
    }
}

/// The cache lines of crossbeam's queue: one for each end.
#[derive(Default)]
#[repr(C, align(128))]
struct Ends([[u64; 16]; 2]);

pub struct Injector<T>(Ends, crossbeam_deque::Injector<T>);

impl<T> Default for Injector<T> {
    fn default() -> Self {
        Self(Ends::default(), crossbeam_deque::Injector::new())
    }
}

impl<T> Injector<T> {
    #[track_caller]
    pub fn len(&self) -> usize {
        touch(&self.0.0[0], Load);
        touch(&self.0.0[1], Load);
        self.1.len()
    }

    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[track_caller]
    pub fn push(&self, item: T) {
        touch(&self.0.0[1], Update);
        self.1.push(item);
    }

    #[track_caller]
    pub fn steal(&self) -> Steal<T> {
        if !self.is_empty() {
            touch(&self.0.0[0], Update);
        }
        self.1.steal()
    }
}

pub fn can_fence_all_threads() -> bool {
    true
}

/// It interrupts the other cores, which is taken to cost as much as waking one.
pub fn fence_all_threads() -> bool {
    work(with(|machine| machine.costs.waking));
    true
}

pub fn nap() {
    sleep(Duration::from_micros(10));
}

fn spend(cost: fn(Costs) -> f64) {
    with(|machine| {
        let cost = cost(machine.costs);
        machine.core().clock += cost;
        machine.counts.spinning += cost as u64;
    });
}

pub fn spin_loop() {
    spend(|costs| costs.pause);
}

pub fn yield_now() {
    with(|machine| machine.core().yields += 1);
    spend(|costs| costs.yielding);
}

pub fn sleep(time: Duration) {
    work(time.as_nanos() as f64);
    machine::take_turn(0.0);
}

#[derive(Clone, Copy)]
pub struct Instant(f64);

impl Instant {
    pub fn now() -> Self {
        spend(|costs| costs.clock);
        Self(machine::now())
    }

    pub fn duration_since(self, earlier: Self) -> Duration {
        Duration::from_nanos((self.0 - earlier.0) as u64)
    }
}

#[derive(Default)]
pub struct ThreadBuilder(Option<usize>);

/// Holds whether the thread has ended.
pub struct JoinHandle<T>(sync::Arc<sync::OnceLock<T>>);

impl ThreadBuilder {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn name(self, _: String) -> Self {
        self
    }

    pub fn stack_size(self, bytes: usize) -> Self {
        Self(Some(bytes))
    }

    pub fn spawn(self, body: impl FnOnce() + 'static) -> io::Result<JoinHandle<()>> {
        let ended = sync::Arc::new(sync::OnceLock::new());
        let handle = JoinHandle(ended.clone());
        machine::spawn(self.0, move || {
            ended.get_or_init(body);
            wake(address(&*ended));
        });
        Ok(handle)
    }
}

impl JoinHandle<()> {
    pub fn join(self) -> std::thread::Result<()> {
        while self.0.get().is_none() {
            block(address(&*self.0));
        }
        Ok(())
    }
}

pub struct LocalKey<T>(pub fn() -> T);

impl<T: 'static> LocalKey<T> {
    pub fn with<R>(&'static self, body: impl FnOnce(&T) -> R) -> R {
        let value = with(|machine| {
            let local = machine.core().locals.entry(address(self));
            Rc::clone(local.or_insert_with(|| Rc::new(self.0())))
        });
        body(value.downcast_ref().expect("a key has one type"))
    }
}

#[macro_export]
macro_rules! thread_local {
    ($($(#[$meta:meta])* static $name:ident: $type:ty = const $value:block;)*) => {$(
        static $name: $crate::primitives::LocalKey<$type> = $crate::primitives::LocalKey(|| $value);
    )*};
}
pub use crate::thread_local;
