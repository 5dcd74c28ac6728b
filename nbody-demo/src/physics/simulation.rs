//! A run of either precision.

use std::{error::Error, fmt};

use super::{
    Body, Camera, Fault, Kernel, Method, Precision, Scales, Settings, SetupError, Sprite,
    frame::Frame,
};

/// A position or a velocity overflowed or became NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotFinite {
    /// The step in which it happened, counted from 1.
    pub step: u64,
    /// The index of the first body that it happened to.
    pub body: usize,
}

impl NotFinite {
    /// The message, with the body called as `name` says.
    pub fn describe(self, name: impl Fn(usize) -> String) -> String {
        let (step, body) = (self.step, name(self.body));
        format!("in step {step}, the position or velocity of {body} stopped being finite")
    }
}

impl fmt::Display for NotFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(|index| format!("body {}", index + 1)))
    }
}

impl Error for NotFinite {}

#[derive(Debug)]
enum AnyFrame {
    F32(Frame<f32>),
    F64(Frame<f64>),
}

macro_rules! with_frame {
    ($any:expr, $frame:ident => $body:expr) => {
        match $any {
            AnyFrame::F32($frame) => $body,
            AnyFrame::F64($frame) => $body,
        }
    };
}

/// Bodies under gravity. Every loop runs on the caller's current pool, and the results have the
/// same bits for every thread count and grain.
#[derive(Debug)]
pub struct Simulation {
    frame: AnyFrame,
    camera: Camera,
    typical: Scales,
    steps_done: u64,
}

impl Simulation {
    /// Puts the bodies in a store, under a fitted camera. Integrate runs in chunks of `grain`.
    ///
    /// # Errors
    ///
    /// If bodies coincide without softening, or do not fit the precision.
    pub fn new(
        bodies: &[Body],
        settings: &Settings,
        grain: usize,
        kernel: Kernel,
    ) -> Result<Self, SetupError> {
        let camera = Camera::fitted(bodies);
        let frame = match settings.precision {
            Precision::F32 => AnyFrame::F32(Frame::new(bodies, settings, &camera, grain, kernel)?),
            Precision::F64 => AnyFrame::F64(Frame::new(bodies, settings, &camera, grain, kernel)?),
        };
        Ok(Self {
            frame,
            camera,
            typical: Scales::of(bodies, settings),
            steps_done: 0,
        })
    }

    /// About the most memory that a simulation of `count` bodies and its energy sums take, beside
    /// the caller's own lists of bodies.
    #[must_use]
    pub fn bytes_needed(count: usize, settings: &Settings) -> u64 {
        let per_body = match (settings.method, settings.precision) {
            (Method::Direct, Precision::F32) => 240,
            (Method::Direct, Precision::F64) => 320,
            (Method::Tree, Precision::F32) => 280,
            (Method::Tree, Precision::F64) => 360,
        };
        (count as u64).saturating_mul(per_body)
    }

    /// Integrates, commits and projects. The direct method allocates nothing.
    ///
    /// # Errors
    ///
    /// If a value stopped being finite. The bodies are then of no further use.
    pub fn step(&mut self) -> Result<(), NotFinite> {
        with_frame!(&mut self.frame, frame => frame.step()).map_err(|it| self.locate(it))?;
        self.steps_done += 1;
        Ok(())
    }

    /// Applies the half kick that a leapfrog step leaves to the next. That costs one force sum,
    /// and changes no later result.
    ///
    /// # Errors
    ///
    /// As for [`Simulation::step`].
    pub fn settle(&mut self) -> Result<(), NotFinite> {
        with_frame!(&mut self.frame, frame => frame.settle()).map_err(|it| self.locate(it))
    }

    /// The bodies, [settled](Simulation::settle), in the order and the units that they came in.
    ///
    /// # Errors
    ///
    /// As for [`Simulation::step`].
    pub fn bodies(&mut self) -> Result<Vec<Body>, NotFinite> {
        self.settle()?;
        Ok(with_frame!(&self.frame, frame => frame.bodies()))
    }

    /// Replaces the contents of `out` by a sprite for each body, always in the same order.
    pub fn sprites(&self, out: &mut Vec<Sprite>) {
        with_frame!(&self.frame, frame => frame.sprites(&self.typical, out));
    }

    /// Replaces the contents of `out` by each body's position, in the order of the sprites.
    pub fn positions(&self, out: &mut Vec<[f64; 3]>) {
        with_frame!(&self.frame, frame => frame.positions(out));
    }

    /// The indices of a light body and a heavy one that are now too close for dt to follow. The
    /// total energy does not show what that does to the light one.
    pub fn close_pass(&mut self) -> Option<(usize, usize)> {
        with_frame!(&mut self.frame, frame => frame.close_pass())
    }

    /// How many steps have succeeded.
    #[must_use]
    pub fn steps_done(&self) -> u64 {
        self.steps_done
    }

    /// What was typical of the bodies at the start.
    #[must_use]
    pub fn scales(&self) -> Scales {
        self.typical
    }

    /// The camera that the bodies are projected through.
    #[must_use]
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Changes the camera, and projects the bodies again.
    pub fn set_camera(&mut self, camera: Camera) {
        self.camera = camera;
        with_frame!(&mut self.frame, frame => frame.look_through(&camera));
    }

    fn locate(&self, fault: Fault) -> NotFinite {
        let (step, row) = match fault {
            Fault::Closing(row) => (self.steps_done, row),
            Fault::Advancing(row) => (self.steps_done + 1, row),
        };
        let body = with_frame!(&self.frame, frame => frame.index_of(row));
        NotFinite { step, body }
    }
}
