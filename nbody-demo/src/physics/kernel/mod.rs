//! The force kernel: written once in `sum`, compiled for each instruction set, chosen at run time.

mod instruction_set;
mod pairs;
mod sources;
mod sum;

use fearless_simd::Fallback;

pub(crate) use instruction_set::InstructionSet;
pub(crate) use pairs::Pairs;
pub(crate) use sources::Sources;
pub(crate) use sum::without_lane;

use super::{Position3D, Real};

/// A build of the force kernel that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(Build);

#[derive(Clone, Copy, Debug)]
enum Build {
    Portable(Fallback),
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
}

/// Work that is generic over the instruction set. `run` must be `#[inline(always)]`, as must all
/// that it calls, or it is compiled without that set.
pub(crate) trait Vectorized {
    type Output;

    /// `BLOCK` is how many targets the set has registers for.
    fn run<S: InstructionSet, const BLOCK: usize>(self, simd: S) -> Self::Output;
}

impl Kernel {
    const PORTABLE: Self = Self(Build::Portable(Fallback::new()));

    /// Every kernel that this processor can run, slowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        let builds = [
            Some(Self::PORTABLE.0),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_sse2().map(Build::Sse2),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx2().map(Build::Avx2),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::new().as_avx512().map(Build::Avx512),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::new().as_neon().map(Build::Neon),
        ];
        builds.into_iter().flatten().map(Self)
    }

    /// The fastest kernel that this processor can run.
    #[must_use]
    pub fn fastest() -> Self {
        Self::supported().last().unwrap_or(Self::PORTABLE)
    }

    /// `avx512`, `avx2`, `sse2`, `neon` or `portable`.
    #[must_use]
    pub fn name(self) -> &'static str {
        match self.0 {
            Build::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Build::Sse2(_) => "sse2",
            #[cfg(target_arch = "x86_64")]
            Build::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Build::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Build::Neon(_) => "neon",
        }
    }

    /// How many values of `R` one of its vectors holds.
    #[must_use]
    pub fn lanes<R: Real>(self) -> usize {
        let bytes = match self.0 {
            #[cfg(target_arch = "x86_64")]
            Build::Avx2(_) => 32,
            #[cfg(target_arch = "x86_64")]
            Build::Avx512(_) => 64,
            _ => 16,
        };
        bytes / size_of::<R>()
    }

    /// Writes the pull of all `sources` on each of `targets` to the start of `accelerations`.
    ///
    /// `targets` are the bodies from row `first` on, so that each can be kept from pulling on
    /// itself. A body's result has the same bits whichever others it is passed with.
    ///
    /// # Panics
    ///
    /// If `accelerations` is shorter than `targets`.
    pub(crate) fn accelerate<R: Real>(
        self,
        sources: &Sources<R>,
        first: usize,
        targets: &[Position3D<R>],
        accelerations: &mut [[R; 3]],
    ) {
        self.dispatch(sum::Pull {
            sources,
            first,
            targets,
            accelerations: &mut accelerations[..targets.len()],
        });
    }

    pub(crate) fn dispatch<W: Vectorized>(self, work: W) -> W::Output {
        match self.0 {
            Build::Portable(simd) => run_on::<_, _, 2>(simd, work),
            #[cfg(target_arch = "x86_64")]
            Build::Sse2(simd) => run_on::<_, _, 2>(simd, work),
            #[cfg(target_arch = "x86_64")]
            Build::Avx2(simd) => run_on::<_, _, 2>(simd, work),
            #[cfg(target_arch = "x86_64")]
            Build::Avx512(simd) => run_on::<_, _, 4>(simd, work),
            #[cfg(target_arch = "aarch64")]
            Build::Neon(simd) => run_on::<_, _, 2>(simd, work),
        }
    }
}

fn run_on<S: InstructionSet, W: Vectorized, const BLOCK: usize>(simd: S, work: W) -> W::Output {
    simd.vectorize(
        #[inline(always)]
        || work.run::<S, BLOCK>(simd),
    )
}
