//! The components that every store holds, and the work on them.

/// Declares components for every store at once.
macro_rules! components {
    ($($name:ident $(<const $n:ident>)? ($value:ty);)*) => {$(
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[repr(transparent)]
        #[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
        pub(super) struct $name $(<const $n: usize>)? (pub(super) $value);

        #[cfg(feature = "peers")]
        impl $(<const $n: usize>)? shipyard::Component for $name $(<$n>)? {
            type Tracking = shipyard::track::Untracked;
        }
    )*};
}

components! {
    Position([f32; 3]);
    Velocity([f32; 3]);
    Mass(f32);
    Health(u32);
    Tag<const N>(u32);
}

/// What every entity starts with.
pub(super) type Full = (Position, Velocity, Mass, Health);

/// The queries, which our store, hecs and bevy spell alike.
pub(super) type Two<'a> = (&'a Position, &'a Velocity);
pub(super) type Four<'a> = (&'a Position, &'a Velocity, &'a Mass, &'a Health);
pub(super) type Moving<'a> = (&'a mut Position, &'a Velocity);

#[inline]
pub(super) fn full(number: usize) -> Full {
    let x = (number % 1024) as f32;
    (
        Position([x, 1.0, -x]),
        Velocity([1.0, x, 0.5]),
        Mass(1.0 + x),
        Health(number as u32),
    )
}

#[inline]
pub(super) fn copied((position, velocity, mass, health): Four) -> Full {
    (*position, *velocity, *mass, *health)
}

pub(super) fn bits((position, velocity, mass, health): Full) -> impl std::hash::Hash {
    let vectors = [position.0, velocity.0].map(|it| it.map(f32::to_bits));
    (vectors, mass.0.to_bits(), health.0)
}

/// Reads a word of each of two components.
#[inline]
pub(super) fn read_two((position, velocity): Two) -> u64 {
    u64::from(position.0[0].to_bits()) + u64::from(velocity.0[1].to_bits())
}

/// Reads a word of each of four components.
#[inline]
pub(super) fn read_four((p, v, mass, health): Four) -> u64 {
    read_two((p, v)) + u64::from(mass.0.to_bits()) + u64::from(health.0)
}

#[inline]
pub(super) fn advance(position: &mut Position, velocity: &Velocity) {
    for (x, v) in position.0.iter_mut().zip(velocity.0) {
        *x += v;
    }
}

/// For whoever can get whole columns. As one run of `f32`, they vectorise without shuffles.
#[inline]
pub(super) fn advance_all(positions: &mut [Position], velocities: &[Velocity]) {
    let xs: &mut [f32] = bytemuck::cast_slice_mut(positions);
    let vs: &[f32] = bytemuck::cast_slice(velocities);
    xs.iter_mut().zip(vs).for_each(|(x, v)| *x += v);
}

#[inline]
pub(super) fn accelerate(velocity: &mut Velocity, mass: &Mass) {
    velocity.0[2] -= 0.01 * mass.0;
}

#[inline]
pub(super) fn accelerate_all(velocities: &mut [Velocity], masses: &[Mass]) {
    velocities
        .iter_mut()
        .zip(masses)
        .for_each(|(v, mass)| accelerate(v, mass));
}

#[inline]
pub(super) fn heal(health: &mut Health) {
    health.0 += 1;
}
