//! The two number types that the bodies can be held in.

use fearless_simd::prelude::*;

use super::kernel::InstructionSet;

/// `f32` or `f64`.
pub trait Real: SimdFloatElement + Send + Sync + 'static {
    /// The largest finite value.
    const MAX: f64;
    /// A distance that no body is at, and whose cube is finite.
    const FAR: Self;
    /// What a sum of [`Real::weight`]s must be multiplied by.
    const GAIN: f64;

    /// The nearest value.
    fn from_f64(value: f64) -> Self;

    /// The same value.
    fn to_f64(self) -> f64;

    /// `mass / (r³ GAIN)` in every lane. Not finite where `r2` is 0.
    fn weight<S: InstructionSet>(mass: Self::Native<S>, r2: Self::Native<S>) -> Self::Native<S>;

    /// `1 / r2` in every lane, good to 10 bits or more: enough for a small correction.
    fn rough_reciprocal<S: InstructionSet>(r2: Self::Native<S>) -> Self::Native<S>;
}

// Given an estimate y of 1/r, 1/r³ is exactly y³ (r² y²)^-1.5, and r² y² is close to 1. So both
// types correct the cube with the series of that power about 1, and never refine y itself.

impl Real for f32 {
    const MAX: f64 = f32::MAX as f64;
    const FAR: f32 = std::f32::consts::PI * 1e11;
    const GAIN: f64 = -1.5;

    #[inline(always)]
    fn from_f64(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        f64::from(self)
    }

    /// Two terms, 2.5 - 1.5 r² y², leave at most 1e-6 from a 12-bit estimate. Taking the factor
    /// -1.5 out of the sum saves a multiplication.
    #[inline(always)]
    fn weight<S: InstructionSet>(mass: S::f32s, r2: S::f32s) -> S::f32s {
        let Some(y) = S::estimate_rsqrt_f32(r2) else {
            return mass / (r2 * -1.5 * r2.sqrt());
        };
        let y2 = y * y;
        (mass * y * y2) * r2.mul_add(y2, -5.0 / 3.0)
    }

    #[inline(always)]
    fn rough_reciprocal<S: InstructionSet>(r2: S::f32s) -> S::f32s {
        match S::estimate_rsqrt_f32(r2) {
            Some(y) => y * y,
            None => S::f32s::splat(r2.token(), 1.0) / r2,
        }
    }
}

impl Real for f64 {
    const MAX: f64 = f64::MAX;
    const FAR: f64 = std::f64::consts::PI * 1e99;
    const GAIN: f64 = 1.0;

    #[inline(always)]
    fn from_f64(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    /// Five terms leave less than 1e-19 from a 14-bit estimate.
    #[inline(always)]
    fn weight<S: InstructionSet>(mass: S::f64s, r2: S::f64s) -> S::f64s {
        let Some(y) = S::estimate_rsqrt_f64(r2) else {
            return mass / (r2 * r2.sqrt());
        };
        let y2 = y * y;
        let excess = r2.mul_add(y2, -1.0);
        let series = excess
            .mul_add(315.0 / 128.0, -35.0 / 16.0)
            .mul_add(excess, 15.0 / 8.0)
            .mul_add(excess, -1.5)
            .mul_add(excess, 1.0);
        (mass * y * y2) * series
    }

    #[inline(always)]
    fn rough_reciprocal<S: InstructionSet>(r2: S::f64s) -> S::f64s {
        match S::estimate_rsqrt_f64(r2) {
            Some(y) => y * y,
            None => S::f64s::splat(r2.token(), 1.0) / r2,
        }
    }
}
