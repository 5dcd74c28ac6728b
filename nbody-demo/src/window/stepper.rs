//! The thread that steps the run, and what it shares with the window.

use std::{
    mem,
    sync::{
        Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use nbody_demo::{Camera, NotFinite};
use scheduler::keep_awake;

use super::{Message, drift::DriftWatch};
use crate::{
    interrupt,
    picture::{Film, Picture, Size},
    run::Run,
};

/// A frame takes no further step after this long, so that a high speed does not cost frames.
const BUDGET: Duration = Duration::from_millis(10);

/// What the window asks of the stepper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Orders {
    /// Steps for the next frame. Those that do not fit its time are dropped.
    pub(super) frame_steps: u32,
    /// Steps asked for one by one. None is dropped.
    pub(super) single_steps: u32,
    pub(super) reset: bool,
    pub(super) quit: bool,
}

/// How far the run has come.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub(super) steps: u64,
    /// The time spent in those steps.
    pub(super) stepping: Duration,
    /// The simulated time.
    pub(super) time: f64,
}

impl Progress {
    fn of(run: &Run) -> Self {
        Self {
            steps: run.simulation().steps_done(),
            stepping: run.stepping(),
            time: run.now().time,
        }
    }
}

/// The state of both threads. The stepper never holds it during a step.
#[derive(Debug)]
pub(super) struct Shared {
    pub(super) orders: Orders,
    has_opened: bool,
    /// The camera that the user wants. The simulation gets it between steps.
    pub(super) camera: Camera,
    pub(super) progress: Progress,
    film: Film,
    /// Where the film last saw the bodies, so that the camera can move during a step.
    positions: Vec<[f64; 3]>,
}

impl Shared {
    pub(super) fn draw(&mut self, size: Size, picture: &mut Picture) {
        // A picture comes after the wait for its frame, and is several loops with serial work between.
        let drawn = keep_awake(|| {
            self.film.reframe(size, self.camera, &self.positions);
            self.film.picture()
        });
        picture.size = drawn.size;
        picture.pixels.clone_from(&drawn.pixels);
    }

    fn publish(&mut self, run: &mut Run) {
        run.aim(self.camera);
        let simulation = run.simulation();
        self.film.catch_up(simulation);
        simulation.positions(&mut self.positions);
        self.progress = Progress::of(run);
    }
}

#[derive(Debug)]
pub(super) struct Link {
    shared: Mutex<Shared>,
    ordered: Condvar,
    /// `orders.quit` again, for tasks on the pool. They must not lock `shared`: the thread that
    /// holds it may run one of them while it draws.
    quitting: AtomicBool,
}

impl Link {
    pub(super) fn new(run: &Run) -> Self {
        let simulation = run.simulation();
        let mut positions = Vec::new();
        simulation.positions(&mut positions);
        let shared = Shared {
            orders: Orders::default(),
            has_opened: false,
            camera: simulation.camera(),
            progress: Progress::of(run),
            film: Film::new(Size::STANDARD, simulation),
            positions,
        };
        Self {
            shared: Mutex::new(shared),
            ordered: Condvar::new(),
            quitting: AtomicBool::new(false),
        }
    }

    /// After a panic on one thread, the other only needs the lock to come to its end.
    pub(super) fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn order(&self, change: impl FnOnce(&mut Orders)) {
        change(&mut self.lock().orders);
        self.ordered.notify_one();
    }

    pub(super) fn quit(&self) {
        self.quitting.store(true, Ordering::Relaxed);
        self.order(|it| it.quit = true);
    }

    /// Tells the stepper that the run is the window's to finish.
    pub(super) fn window_opened(&self) {
        self.lock().has_opened = true;
        self.ordered.notify_one();
    }

    /// Returns whether a window has opened.
    pub(super) fn wait_for_window(&self) -> bool {
        let undecided = |shared: &mut Shared| !shared.has_opened && !shared.orders.quit;
        let waited = self.ordered.wait_while(self.lock(), undecided);
        waited.unwrap_or_else(PoisonError::into_inner).has_opened
    }

    /// Sleeps until there are orders, or for `at_most`.
    fn wait_for_orders(&self, at_most: Option<Duration>) -> MutexGuard<'_, Shared> {
        let idle = |shared: &mut Shared| shared.orders == Orders::default();
        if let Some(time) = at_most {
            let waited = self.ordered.wait_timeout_while(self.lock(), time, idle);
            waited.unwrap_or_else(PoisonError::into_inner).0
        } else {
            let waited = self.ordered.wait_while(self.lock(), idle);
            waited.unwrap_or_else(PoisonError::into_inner)
        }
    }

    /// The stepper's life: carries out orders, and sleeps when there are none.
    pub(super) fn serve(&self, run: &mut Run, send: &impl Fn(Message)) -> Result<(), NotFinite> {
        let _also_on_panic = OnDrop(|| send(Message::End));
        let cancelled = || self.quitting.load(Ordering::Relaxed) || interrupt::is_requested();
        let mut drift = DriftWatch::start(run, cancelled)?;
        loop {
            // A paused run wakes up for its checkpoint.
            let shared = self.wait_for_orders(run.checkpoint_due_in());
            // A frame's steps are loops with serial work between them. The wait stays outside, so
            // that the workers of a paused run sleep.
            let shared = keep_awake(|| self.carry_out_orders(shared, run))?;
            if shared.orders.quit || run.is_finished() {
                return Ok(());
            }
            drop(shared);
            send(Message::Stepped);
            run.checkpoint_if_due()?;
            drift.check(run, cancelled)?;
        }
    }

    /// Does one frame's steps, or a reset, and publishes the result. Unlocks `shared` for each of them.
    fn carry_out_orders<'a>(
        &'a self,
        mut shared: MutexGuard<'a, Shared>,
        run: &mut Run,
    ) -> Result<MutexGuard<'a, Shared>, NotFinite> {
        let began = Instant::now();
        while !shared.orders.quit && !run.is_finished() {
            let orders = &mut shared.orders;
            if mem::take(&mut orders.reset) {
                drop(shared);
                run.reset()?;
                shared = self.lock();
                break;
            }
            match (&mut orders.single_steps, &mut orders.frame_steps) {
                (steps @ 1.., _) | (_, steps @ 1..) => *steps -= 1,
                _ => break,
            }
            drop(shared);
            run.step()?;
            shared = self.lock();
            run.aim(shared.camera);
            shared.film.follow(run.simulation());
            if began.elapsed() > BUDGET {
                shared.orders.frame_steps = 0;
                break;
            }
        }
        shared.publish(run);
        Ok(shared)
    }
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
