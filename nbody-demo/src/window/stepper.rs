//! The thread that steps the run, and what it shares with the window.

use std::{
    mem,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use nbody_demo::{Camera, NotFinite, Simulation};

use super::Message;
use crate::{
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
}

/// The state of both threads. The stepper never holds it during a step.
#[derive(Debug)]
pub(super) struct Shared {
    pub(super) orders: Orders,
    /// The camera that the user wants. The simulation gets it between steps.
    pub(super) camera: Camera,
    pub(super) progress: Progress,
    film: Film,
    /// Where the film last saw the bodies, so that the camera can move during a step.
    positions: Vec<[f64; 3]>,
}

impl Shared {
    pub(super) fn draw(&mut self, size: Size, picture: &mut Picture) {
        self.film.reframe(size, self.camera, &self.positions);
        let drawn = self.film.picture();
        picture.size = drawn.size;
        picture.pixels.clone_from(&drawn.pixels);
    }

    fn aim(&self, run: &mut Run) {
        if run.simulation().camera() != self.camera {
            run.simulation_mut().set_camera(self.camera);
        }
    }

    fn publish(&mut self, run: &mut Run) {
        self.aim(run);
        let simulation = run.simulation();
        self.film.catch_up(simulation);
        simulation.positions(&mut self.positions);
        self.progress = Progress {
            steps: simulation.steps_done(),
            stepping: run.stepping(),
        };
    }
}

#[derive(Debug)]
pub(super) struct Link {
    shared: Mutex<Shared>,
    ordered: Condvar,
}

impl Link {
    pub(super) fn new(simulation: &Simulation) -> Self {
        let mut positions = Vec::new();
        simulation.positions(&mut positions);
        let shared = Shared {
            orders: Orders::default(),
            camera: simulation.camera(),
            progress: Progress::default(),
            film: Film::new(Size::STANDARD, simulation),
            positions,
        };
        Self {
            shared: Mutex::new(shared),
            ordered: Condvar::new(),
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

    /// The stepper's life: carries out orders, and sleeps when there are none.
    pub(super) fn serve(&self, run: &mut Run, send: &impl Fn(Message)) -> Result<(), NotFinite> {
        let _also_on_panic = OnDrop(|| send(Message::End));
        loop {
            let idle = |shared: &mut Shared| shared.orders == Orders::default();
            let waited = self.ordered.wait_while(self.lock(), idle);
            let mut shared = waited.unwrap_or_else(PoisonError::into_inner);
            let began = Instant::now();
            while !shared.orders.quit && !run.is_finished() {
                let orders = &mut shared.orders;
                if mem::take(&mut orders.reset) {
                    drop(shared);
                    run.reset();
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
                shared.aim(run);
                shared.film.follow(run.simulation());
                if began.elapsed() > BUDGET {
                    shared.orders.frame_steps = 0;
                    break;
                }
            }
            shared.publish(run);
            if shared.orders.quit || run.is_finished() {
                return Ok(());
            }
            drop(shared);
            send(Message::Stepped);
        }
    }
}

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
