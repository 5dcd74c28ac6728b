//! All that the kernel needs of an instruction set beyond portable vectors.

use fearless_simd::{Fallback, prelude::*};

/// An instruction set, with its estimates of the reciprocal square root. Where it has none, the
/// kernel takes a square root and divides.
pub trait InstructionSet: Simd {
    /// `1 / √x`, good to 11 bits or more.
    #[inline(always)]
    fn estimate_rsqrt_f32(_x: Self::f32s) -> Option<Self::f32s> {
        None
    }

    /// `1 / √x`, good to 14 bits or more.
    #[inline(always)]
    fn estimate_rsqrt_f64(_x: Self::f64s) -> Option<Self::f64s> {
        None
    }
}

impl InstructionSet for Fallback {}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm_rsqrt_ps, _mm256_rsqrt_ps, _mm512_rsqrt14_pd, _mm512_rsqrt14_ps};

    use fearless_simd::{Avx2, Avx512, Sse2, f32x4, f32x8, f32x16, f64x8, kernel, prelude::*};

    use super::InstructionSet;

    impl InstructionSet for Sse2 {
        #[inline(always)]
        fn estimate_rsqrt_f32(x: f32x4<Self>) -> Option<f32x4<Self>> {
            kernel!(
                #[inline(always)]
                fn estimate(simd: Sse2, x: f32x4<Sse2>) -> f32x4<Sse2> {
                    _mm_rsqrt_ps(x.into()).simd_into(simd)
                }
            );
            Some(estimate(x.simd, x))
        }
    }

    impl InstructionSet for Avx2 {
        #[inline(always)]
        fn estimate_rsqrt_f32(x: f32x8<Self>) -> Option<f32x8<Self>> {
            kernel!(
                #[inline(always)]
                fn estimate(simd: Avx2, x: f32x8<Avx2>) -> f32x8<Avx2> {
                    _mm256_rsqrt_ps(x.into()).simd_into(simd)
                }
            );
            Some(estimate(x.simd, x))
        }
    }

    impl InstructionSet for Avx512 {
        #[inline(always)]
        fn estimate_rsqrt_f32(x: f32x16<Self>) -> Option<f32x16<Self>> {
            kernel!(
                #[inline(always)]
                fn estimate(simd: Avx512, x: f32x16<Avx512>) -> f32x16<Avx512> {
                    _mm512_rsqrt14_ps(x.into()).simd_into(simd)
                }
            );
            Some(estimate(x.simd, x))
        }

        #[inline(always)]
        fn estimate_rsqrt_f64(x: f64x8<Self>) -> Option<f64x8<Self>> {
            kernel!(
                #[inline(always)]
                fn estimate(simd: Avx512, x: f64x8<Avx512>) -> f64x8<Avx512> {
                    _mm512_rsqrt14_pd(x.into()).simd_into(simd)
                }
            );
            Some(estimate(x.simd, x))
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::{vmulq_f32, vrsqrteq_f32, vrsqrtsq_f32};

    use fearless_simd::{Neon, f32x4, kernel, prelude::*};

    use super::InstructionSet;

    impl InstructionSet for Neon {
        #[inline(always)]
        fn estimate_rsqrt_f32(x: f32x4<Self>) -> Option<f32x4<Self>> {
            kernel!(
                #[inline(always)]
                fn estimate(simd: Neon, x: f32x4<Neon>) -> f32x4<Neon> {
                    // The instruction gives 8 bits, and a Newton step doubles them.
                    let y = vrsqrteq_f32(x.into());
                    vmulq_f32(y, vrsqrtsq_f32(vmulq_f32(x.into(), y), y)).simd_into(simd)
                }
            );
            Some(estimate(x.simd, x))
        }
    }
}
