//! A pool as rayon sees it, and how a thread gets its work into one.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{process, ptr};

use scheduler::__interop::{
    self as interop, Awaited, Doing, Gate, Guest, Help, Outsider, Registry,
};
use scheduler::Scope;

use crate::global;
use crate::mail::Mailboxes;
use crate::spare_seat::{Lease, SpareSeat, Watch};
use crate::spawned::Spawned;

pub(crate) type PanicHandler = Box<dyn Fn(Box<dyn Any + Send>) + Send + Sync>;

/// On rayon a thread runs all tasks that it has spawned, and theirs, before it turns to other work. Here it
/// stops after this many, so that an endless chain starves nothing.
const TASKS_IN_A_ROW: usize = 16;

thread_local! {
    /// The pool in which `use_current_thread` has given this thread seat 0.
    pub(crate) static ADOPTED_BY: Cell<Option<&'static Registry>> = const { Cell::new(None) };
}

/// What this crate adds to one of the scheduler's pools.
pub(crate) struct State {
    pub(crate) seats: usize,
    pub(crate) mail: Mailboxes,
    pub(crate) spawned: Spawned,
    /// Only in the scheduler's own global pool.
    pub(crate) spare_seat: Option<SpareSeat>,
    panic_handler: Option<PanicHandler>,
}

impl Guest for State {
    fn has_errand(&self, seat: usize, doing: Doing<'_>) -> bool {
        let Self { mail, spawned, .. } = self;
        match doing {
            Doing::Idle => {
                mail.has_own(seat, doing) || mail.has_overdue_for(|gate| !spawned.holds_back(gate))
            }
            Doing::Searching => mail.has_any(seat, doing) || spawned.any_due(),
            Doing::Parking => mail.has_any(seat, doing) || spawned.any_due() || spawned.any(),
            Doing::Waiting(_) => mail.has_any(seat, doing),
        }
    }

    fn run_errand(&self, seat: usize, doing: Doing<'_>) -> bool {
        let Self { mail, spawned, .. } = self;
        if matches!(doing, Doing::Waiting(_)) {
            return mail.run_own(seat, doing) || mail.run_overdue(doing, |_| true);
        }
        if mail.has_own(seat, doing) {
            // On rayon a thread runs its spawned tasks before its part of a broadcast, whoever posted that.
            // Only one at a time, so that a waiter goes back to its own work as soon as it can.
            let allowance = spawned.listed_of(Some(seat)) + TASKS_IN_A_ROW;
            return mail.let_pass(seat, allowance, || spawned.run_one_of(Some(seat)))
                || mail.run_own(seat, doing);
        }
        mail.run_overdue(doing, |gate| !spawned.holds_back(gate))
            || !matches!(doing, Doing::Idle) && spawned.run_one_due()
            // A waiter's last resort: on rayon it would have, and the program may depend on that to end.
            || matches!(doing, Doing::Parking) && spawned.run_any(seat)
    }

    fn holds_back(&self, seat: usize, gate: Gate) -> bool {
        self.mail.has_own(seat, Doing::Searching) || self.spawned.holds_back(gate)
    }

    fn run_spawned(&self, seat: usize) {
        (0..TASKS_IN_A_ROW).all(|_| self.spawned.run_one_of(Some(seat)));
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Pool<'a> {
    pub(crate) registry: &'a Registry,
    pub(crate) state: &'a State,
}

impl<'a> Pool<'a> {
    /// Makes `registry` a pool of rayon's.
    pub(crate) fn attach(
        registry: &'a Registry,
        seats: usize,
        spare_seat: Option<SpareSeat>,
        panic_handler: Option<PanicHandler>,
    ) -> Self {
        registry.guest_or(|| {
            Box::new(State {
                seats,
                mail: Mailboxes::new(seats),
                spawned: Spawned::new(seats),
                spare_seat,
                panic_handler,
            })
        });
        Self::of(registry)
    }

    #[inline]
    pub(crate) fn of(registry: &'a Registry) -> Self {
        let state = (registry.guest()).and_then(|guest| (guest as &dyn Any).downcast_ref());
        let state = state.expect("the pool is one of rayon-core's");
        Self { registry, state }
    }

    /// Calls `body` with the pool in which this thread has a seat, and that seat.
    #[inline]
    pub(crate) fn with_home<R>(body: impl FnOnce(Option<(Pool<'_>, usize)>) -> R) -> R {
        Registry::with_own_seat(|home| {
            let home = home.or_else(|| Some((ADOPTED_BY.get()?, 0)));
            body(home.map(|(registry, seat)| (Pool::of(registry), seat)))
        })
    }

    /// Calls `body` with that pool, or else with the global one.
    #[inline]
    pub(crate) fn with_current<R>(body: impl FnOnce(Pool<'_>) -> R) -> R {
        Pool::with_home(|home| match home {
            Some((pool, _)) => body(pool),
            None => body(global::get()),
        })
    }

    /// This thread's seat here.
    pub(crate) fn seat(self) -> Option<usize> {
        let is_adopted = || (ADOPTED_BY.get()).is_some_and(|it| ptr::eq(it, self.registry));
        (self.registry.own_seat()).or_else(|| is_adopted().then_some(0))
    }

    fn lease(self) -> Option<Lease<'a>> {
        self.state.spare_seat.as_ref()?.lend(self)
    }

    /// Has the deputy look out for work, for as long as the result lives.
    pub(crate) fn watch(self) -> Option<Watch<'a>> {
        Some(self.state.spare_seat.as_ref()?.watch())
    }

    /// Tells the deputy that seat 0 is needed now.
    pub(crate) fn urge_deputy(self) {
        self.state.spare_seat.iter().for_each(SpareSeat::urge);
    }

    /// Runs `body` here, if the thread has a seat, or if it `may_borrow` one and gets it.
    fn try_run_here(self, may_borrow: bool, body: &mut dyn FnMut()) -> bool {
        let mut run = |seat| interop::as_loop(|| self.registry.in_seat(seat, &mut *body));
        if let Some(seat) = self.seat() {
            let _watch = self.watch();
            run(seat);
        } else if let Some(_lease) = may_borrow.then(|| self.lease()).flatten() {
            run(0);
        } else {
            return false;
        }
        true
    }

    /// Runs `op` on a thread with a seat, and tells it whether this one came from outside the pool.
    pub(crate) fn run<R: Send>(self, op: impl FnOnce(bool) -> R + Send) -> R {
        let (mut op, mut result) = (Some(op), None);
        self.run_once(&mut |from_outside| result = op.take().map(|op| op(from_outside)));
        result.expect("the operation has run")
    }

    fn run_once(self, op: &mut (dyn FnMut(bool) + Send)) {
        let from_outside = self.seat().is_none();
        if !self.try_run_here(true, &mut || op(from_outside)) {
            self.scope_from_outside(false, |scope| {
                interop::spawn(scope, self.put_own_tasks_first(), |_| op(true));
                self.urge_deputy();
            });
        }
    }

    /// Runs a scope's `body` on this thread, and its tasks in the pool. If the thread has no seat, it
    /// borrows one only after the body, unless `borrows_first`.
    pub(crate) fn scope_in_place<'env, R>(
        self,
        borrows_first: bool,
        body: impl FnOnce(&Scope<'env>) -> R,
    ) -> R {
        let (mut body, mut result) = (Some(body), None);
        let mut lend = |scope: &Scope<'env>| result = body.take().map(|body| body(scope));
        if !self.try_run_here(borrows_first, &mut || interop::scope(&mut lend)) {
            self.scope_from_outside(true, lend);
        }
        result.expect("the body has run")
    }

    fn scope_from_outside<'env>(self, may_borrow: bool, body: impl FnOnce(&Scope<'env>)) {
        let _watch = self.watch();
        let lease = Cell::new(None);
        let take_seat = || {
            lease.set(Some(may_borrow.then(|| self.lease())??));
            Some(0)
        };
        Pool::with_home(|home| {
            let help_at_home = |awaited: Awaited<'_>| {
                home.is_some_and(|(home, seat)| home.help_from_afar(seat, awaited))
            };
            let outsider = Outsider {
                take_seat: &take_seat,
                meanwhile: home.map(|_| &help_at_home as _),
                overdue: &|letter| self.post_overdue(letter),
            };
            interop::scope_from_outside(self.registry, outsider, body);
        });
    }

    /// For a thread that waits in another pool, whose work may come back here and need its seat.
    fn help_from_afar(self, seat: usize, awaited: Awaited<'_>) -> bool {
        self.registry.help_once(seat, Help::Call(awaited)) || self.run_needed_errand(seat)
    }

    /// Runs the seat's mail, or a spawned task that no worker is free for.
    pub(crate) fn run_needed_errand(self, seat: usize) -> bool {
        let doing = match self.registry.has_idle_worker() {
            true => Doing::Searching,
            false => Doing::Parking,
        };
        self.state.has_errand(seat, doing)
            && (self.registry).in_seat(seat, || self.state.run_errand(seat, doing))
    }

    /// Runs `body`, which has nobody to pass a panic on to but the pool's handler.
    pub(crate) fn run_handling_panics(self, body: impl FnOnce()) {
        let Err(payload) = catch_unwind(AssertUnwindSafe(body)) else {
            return;
        };
        let Some(handler) = &self.state.panic_handler else {
            eprintln!("rayon-core: a task panicked, and its pool has no panic handler; aborting");
            process::abort();
        };
        if let Err(_payload) = catch_unwind(AssertUnwindSafe(|| handler(payload))) {
            eprintln!("rayon-core: the pool's panic handler panicked; aborting");
            process::abort();
        }
    }
}
