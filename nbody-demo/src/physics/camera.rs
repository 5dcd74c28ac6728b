//! The perspective camera, and what it makes of a body.

use std::{
    array,
    f64::consts::{FRAC_PI_2, TAU},
};

use super::{Body, centre_of_mass, distance, quantile};

/// The camera's distance from its target, in half-widths of the picture there.
const FOCAL_LENGTH: f64 = 3.0;
/// How far zooming may take the camera from where it was fitted, as a factor either way.
const ZOOM_LIMIT: f64 = 1e6;
/// A centre of mass that is this much slower than the fastest body moves by rounding alone.
const ROUNDING: f64 = 1e-12;

/// Where a body appears in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position2D {
    /// To the right. -1 to 1 spans the picture's shorter side. NaN if behind the camera.
    pub x: f32,
    /// Upwards, on the same scale. NaN if behind the camera.
    pub y: f32,
    /// The distance along the line of sight, over that of the camera's target.
    pub depth: f32,
}

/// What the renderer needs to know of a body.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sprite {
    /// Where it appears.
    pub at: Position2D,
    /// Its speed, over the scene's typical speed.
    pub speed: f32,
    /// Its mass, over the mean mass.
    pub mass: f32,
}

/// A perspective camera that circles a target, with the z axis up.
///
/// The target follows the centre of mass. Momentum is conserved, so that moves in a straight line
/// and need not be summed again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// Where the target is at the start, how it moves, and the time since.
    target: [f64; 3],
    velocity: [f64; 3],
    time: f64,
    fitted_distance: f64,
    magnification: f64,
    yaw: f64,
    pitch: f64,
}

impl Camera {
    /// A camera that sees the bodies, in any units. A few far outliers stay outside the picture.
    #[must_use]
    pub fn fitted(bodies: &[Body]) -> Self {
        // The bulk is a share of the bodies, and the picture reaches as far as a multiple of its
        // radius. Each of a few bodies matters, but a crowd's halo may be cut off.
        let (share, reach) = match bodies.len() {
            ..5 => (1.0, 1.0),
            5..50 => (0.9, 100.0),
            _ => (0.9, 1.2),
        };
        let radii = |centre| bodies.iter().map(move |it| distance(it.position, centre));
        let median = array::from_fn(|axis| {
            quantile(bodies.iter().map(|it| it.position[axis]), 0.5).unwrap_or(0.0)
        });
        let bulk = quantile(radii(median).filter(|&r| r > 0.0), share).unwrap_or(0.0);
        let near = bodies
            .iter()
            .filter(|it| distance(it.position, median) <= 10.0 * bulk);
        let target = centre_of_mass(near.clone(), |it| it.position).unwrap_or(median);
        let median_velocity = || {
            array::from_fn(|axis| {
                quantile(bodies.iter().map(|it| it.velocity[axis]), 0.5).unwrap_or(0.0)
            })
        };
        let velocity =
            centre_of_mass(near.clone(), |it| it.velocity).unwrap_or_else(median_velocity);
        let fastest = near
            .flat_map(|it| it.velocity)
            .fold(0.0, |most, v| v.abs().max(most));
        let at_rest = distance(velocity, [0.0; 3]) <= ROUNDING * fastest;

        let bulk = quantile(radii(target).filter(|&r| r > 0.0), share).unwrap_or(1.0);
        let radius = radii(target)
            .filter(|&r| r <= reach * bulk)
            .fold(bulk, f64::max);
        Self {
            target,
            velocity: if at_rest { [0.0; 3] } else { velocity },
            time: 0.0,
            fitted_distance: (1.15 * FOCAL_LENGTH * radius).min(f64::MAX),
            magnification: 1.0,
            yaw: 0.35,
            pitch: 0.7,
        }
    }

    /// The same view, `time` after the start. A camera whose target rests stays equal to itself.
    #[must_use]
    pub fn after(self, time: f64) -> Self {
        let time = if self.velocity == [0.0; 3] { 0.0 } else { time };
        Self { time, ..self }
    }

    /// The view of `other`, at this camera's time.
    #[must_use]
    pub fn with_view_of(self, other: Self) -> Self {
        other.after(self.time)
    }

    /// Moves the camera and its target to the right and up, in the units of a [`Position2D`].
    pub fn pan(&mut self, right: f64, up: f64) {
        let [to_right, upwards, _] = self.axes();
        let unit = self.fitted_distance / self.magnification / FOCAL_LENGTH;
        let target: [f64; 3] = array::from_fn(|axis| {
            self.target[axis] + unit * (right * to_right[axis] + up * upwards[axis])
        });
        if target.iter().all(|x| x.is_finite()) {
            self.target = target;
        }
    }

    /// Moves the camera round its target, in radians: `yaw` to its right and `pitch` upwards, as
    /// far as the poles.
    pub fn orbit(&mut self, yaw: f64, pitch: f64) {
        if yaw.is_finite() && pitch.is_finite() {
            self.yaw = (self.yaw + yaw) % TAU;
            self.pitch = (self.pitch + pitch).clamp(-FRAC_PI_2, FRAC_PI_2);
        }
    }

    /// Makes things at the target look `factor` times as large, by moving closer.
    pub fn zoom(&mut self, factor: f64) {
        if factor > 0.0 {
            self.magnification = (self.magnification * factor).clamp(1.0 / ZOOM_LIMIT, ZOOM_LIMIT);
        }
    }

    /// The directions to the right, up and forward.
    fn axes(&self) -> [[f64; 3]; 3] {
        let (sin_yaw, cos_yaw) = self.yaw.sin_cos();
        let (sin_pitch, cos_pitch) = self.pitch.sin_cos();
        [
            [cos_yaw, sin_yaw, 0.0],
            [-sin_yaw * sin_pitch, cos_yaw * sin_pitch, cos_pitch],
            [-sin_yaw * cos_pitch, cos_yaw * cos_pitch, -sin_pitch],
        ]
    }

    /// The camera's map, for positions in multiples of `length_unit`.
    #[must_use]
    pub fn projection(&self, length_unit: f64) -> Projection {
        let [right, up, forward] = self.axes();
        let target = array::from_fn(|axis| self.target[axis] + self.time * self.velocity[axis]);
        let scale = length_unit / self.fitted_distance * self.magnification;
        Projection {
            target: target.map(|x| x / length_unit),
            rows: [(right, FOCAL_LENGTH), (up, FOCAL_LENGTH), (forward, 1.0)]
                .map(|(axis, gain)| axis.map(|x| x * gain * scale)),
        }
    }
}

/// A camera with its trigonometry worked out.
#[derive(Clone, Copy, Debug)]
pub struct Projection {
    target: [f64; 3],
    rows: [[f64; 3]; 3],
}

impl Projection {
    /// Where a point appears.
    #[inline]
    #[must_use]
    pub fn apply(&self, position: [f64; 3]) -> Position2D {
        let [x, y, z] = array::from_fn(|axis| position[axis] - self.target[axis]);
        let [right, up, ahead] = self.rows.map(|row| row[0] * x + row[1] * y + row[2] * z);
        let depth = (1.0 + ahead) as f32;
        let shrink = if depth > 0.0 { 1.0 / depth } else { f32::NAN };
        Position2D {
            x: right as f32 * shrink,
            y: up as f32 * shrink,
            depth,
        }
    }
}
