//! A renderer that follows a simulation from step to step.

use nbody_demo::{Camera, Simulation, Sprite};

use super::{Picture, Renderer, Size};

/// The length that a trail's straight pieces aim for, in pixels.
const STROKE_LENGTH: f32 = 2.0;
/// The most steps between two looks at the bodies.
const MAX_STRIDE: u64 = 64;

/// Collects the trails of a run, like a film in a long exposure.
///
/// It looks at the bodies only as often as they move by a few pixels, so most steps cost nothing.
#[derive(Debug)]
pub(crate) struct Film {
    renderer: Renderer,
    sprites: Vec<Sprite>,
    /// The camera and the step that `sprites` show.
    camera: Camera,
    step: u64,
    /// How many steps after that the next look is due.
    stride: u64,
}

impl Film {
    /// A film whose trails start where the bodies are now.
    pub(crate) fn new(size: Size, simulation: &Simulation) -> Self {
        let mut sprites = Vec::new();
        simulation.sprites(&mut sprites);
        let mut renderer = Renderer::new(size, sprites.len());
        renderer.trace(&sprites);
        Self {
            renderer,
            sprites,
            camera: simulation.camera(),
            step: simulation.steps_done(),
            stride: 1,
        }
    }

    /// Call this after every step.
    pub(crate) fn follow(&mut self, simulation: &Simulation) {
        let skipped = self.step..self.step.saturating_add(self.stride);
        if self.renderer.has_trails() && !skipped.contains(&simulation.steps_done()) {
            self.catch_up(simulation);
        }
    }

    /// Looks at the bodies now. After a reset or a change of view, the trails start afresh.
    pub(crate) fn catch_up(&mut self, simulation: &Simulation) {
        let (camera, step) = (simulation.camera(), simulation.steps_done());
        if self.camera.with_view_of(camera) != self.camera || step < self.step {
            self.renderer.clear_trails();
            self.stride = 1;
        }
        simulation.sprites(&mut self.sprites);
        let moved = self.renderer.trace(&self.sprites);
        if step > self.step {
            let fitting = (step - self.step) as f32 * STROKE_LENGTH / moved;
            self.stride = (fitting as u64).clamp(1, MAX_STRIDE.min(2 * self.stride));
        }
        (self.camera, self.step) = (camera, step);
    }

    /// The picture of the simulation as it is now.
    pub(crate) fn develop(&mut self, simulation: &Simulation) -> &Picture {
        self.catch_up(simulation);
        self.picture()
    }

    /// The picture of the bodies as last seen.
    pub(crate) fn picture(&mut self) -> &Picture {
        self.renderer.draw(&self.sprites)
    }

    /// Changes the size and the camera while the simulation is out of reach. `positions` are in the
    /// order of the sprites. Any change starts the trails afresh.
    #[cfg(feature = "window")]
    pub(crate) fn reframe(&mut self, size: Size, camera: Camera, positions: &[[f64; 3]]) {
        let camera = self.camera.with_view_of(camera);
        if camera != self.camera {
            let projection = camera.projection(1.0);
            let project = |start: usize, sprites: &mut [Sprite]| {
                for (sprite, &position) in sprites.iter_mut().zip(&positions[start..]) {
                    sprite.at = projection.apply(position);
                }
            };
            scheduler::parallel_for_mut(
                project,
                &mut self.sprites,
                nbody_demo::passes::LIGHT_GRAIN,
            );
            self.renderer.clear_trails();
            (self.camera, self.stride) = (camera, 1);
        }
        if size != self.renderer.size() {
            self.renderer = Renderer::new(size, self.sprites.len());
        }
    }
}
