//! Tasks that borrow, and spawn further tasks.
//!
//! Invariant: a `&Scope` exists only inside the scope's body and tasks.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::Context;
use super::group::Group;

/// Runs `body`, and returns its result once all tasks spawned in the scope are done.
///
/// The tasks may borrow anything that outlives the call. They run in no fixed order, and on the
/// calling thread if no other is free. Each costs one allocation.
///
/// # Panics
///
/// Passes on the first panic of `body` or a task. All other tasks still run before that.
///
/// ```
/// let (mut sound, mut picture, mut shadows) = (0, 0, 0);
/// scheduler::scope(|scope| {
///     scope.spawn(|_| sound = 1);
///     scope.spawn(|scope| {
///         picture = 2;
///         scope.spawn(|_| shadows = 3);
///     });
/// });
/// assert_eq!((sound, picture, shadows), (1, 2, 3));
/// ```
pub fn scope<'env, R>(body: impl FnOnce(&Scope<'env>) -> R) -> R {
    Context::with(|context| {
        let group = Group::new(context);
        let scope = Scope {
            group: NonNull::from(&group).cast(),
            env: PhantomData,
        };
        group.run(context, || body(&scope))
    })
}

/// Spawns tasks that may borrow for `'env`. Made by [`scope`].
pub struct Scope<'env> {
    /// Outlives the scope's body and tasks; `'static` stands in for that.
    group: NonNull<Group<'static>>,
    /// Invariant, so that `'env` cannot shrink to a borrow that ends before the scope does.
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

// SAFETY: it is a shared reference to a `Group`, which is `Sync`.
unsafe impl Sync for Scope<'_> {}

impl<'env> Scope<'env> {
    /// Offers `task` to the scope's pool. The scope waits for it. See [`scope`] for an example.
    pub fn spawn(&self, task: impl FnOnce(&Scope<'env>) + Send + 'env) {
        self.spawn_boxed(Box::new((Scope { ..*self }, task)));
    }

    fn spawn_boxed<F: FnOnce(&Self) + Send + 'env>(&self, task: Box<(Self, F)>) {
        // SAFETY: we hold a `&Scope`, so the body or a task is running. The task is `Send`, and
        // what it borrows outlives the call of `scope`. `run` catches its panic.
        unsafe { self.group().add(Self::run::<F>, Box::into_raw(task).cast()) };
    }

    /// # Safety
    ///
    /// `data` must be the box of `spawn_boxed`, and is freed here.
    unsafe fn run<F: FnOnce(&Self)>(data: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let (scope, task) = *unsafe { Box::from_raw(data.cast::<(Self, F)>()) };
        scope.group().catch(|| task(&scope));
    }

    fn group(&self) -> &Group<'static> {
        // SAFETY: the group outlives the body and the tasks, where alone a `&Scope` exists.
        unsafe { self.group.as_ref() }
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
