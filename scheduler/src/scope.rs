//! Tasks that borrow, and spawn further tasks.
//!
//! Invariant: a `&Scope` exists only inside the scope's body and tasks.

use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::pool::with_context;
use crate::runtime::{Task, TaskGroup};

/// Runs `body`, and returns its result once all tasks spawned in the scope are done.
///
/// The tasks may borrow anything that outlives the call. They run in no fixed order, and on the
/// calling thread if no other is free. Each costs one allocation.
/// So tasks far below a microsecond belong in a loop. So do thousands of short ones on many cores, since one spawner cannot
/// keep more than a few dozen threads busy.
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
    with_context(|context| context.run_group(false, |it| Scope::lend(it, body)))
}

/// Spawns tasks that may borrow for `'env`. Made by [`scope()`].
pub struct Scope<'env> {
    /// Outlives the scope's body and tasks; `'static` stands in for that.
    group: NonNull<TaskGroup<'static>>,
    /// Invariant, so that `'env` cannot shrink to a borrow that ends before the scope does.
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

// SAFETY: it is a shared reference to a `TaskGroup`, which is `Sync`.
unsafe impl Sync for Scope<'_> {}

impl<'env> Scope<'env> {
    /// Offers `task` to the scope's pool. The scope waits for it. See [`scope()`] for an example.
    pub fn spawn(&self, task: impl FnOnce(&Scope<'env>) + Send + 'env) {
        let spawned = Spawned::new(Scope { ..*self }, task);
        // SAFETY: we hold a `&Scope`, so the body or a task is running. The closure is `Send`, and
        // what it borrows outlives the call of `scope`. `Spawned::run` catches its panic.
        unsafe { self.group().add(NonNull::from(Box::leak(spawned)).cast()) };
    }

    /// Runs the body of `group`. **Trusted:** `'env` must outlast the group's wait, as a lifetime
    /// parameter of the function that waits does.
    fn lend<R>(group: &TaskGroup<'_>, body: impl FnOnce(&Self) -> R) -> R {
        body(&Scope {
            group: NonNull::from(group).cast(),
            env: PhantomData,
        })
    }

    fn group(&self) -> &TaskGroup<'static> {
        // SAFETY: the group outlives the body and the tasks, where alone a `&Scope` exists.
        unsafe { self.group.as_ref() }
    }
}

#[repr(C)] // So that the task's address is the box's.
struct Spawned<'env, F> {
    task: Task,
    scope: Scope<'env>,
    closure: F,
}

impl<'env, F: FnOnce(&Scope<'env>) + Send> Spawned<'env, F> {
    fn new(scope: Scope<'env>, closure: F) -> Box<Self> {
        let task = Task::new(Self::run);
        Box::new(Self {
            task,
            scope,
            closure,
        })
    }

    /// # Safety
    ///
    /// `this` must be a leaked box from [`Self::new`], and is freed here.
    unsafe fn run(this: *mut ()) {
        // SAFETY: guaranteed by the caller.
        let Self { scope, closure, .. } = *unsafe { Box::from_raw(this.cast::<Self>()) };
        scope.group().panic.catch(|| closure(&scope));
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
