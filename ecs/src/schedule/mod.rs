//! Schedules: what a system is (`system`), and how the systems between two barriers run (`stage`).

mod stage;
mod system;

use std::any::type_name;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use stage::Stage;
pub use system::{Res, ResMut, System, SystemParam};

use crate::World;

/// The mutex is never locked. It makes a schedule `Sync`.
type Exclusive = Box<Mutex<dyn FnMut(&mut World) + Send>>;

/// Systems in an order, to run once a frame.
///
/// A run has the result of calling the systems one after another, in the order added. Two systems
/// conflict if one writes a component or resource type that the other reads or writes. Those run in
/// the order added, and all others side by side on the current pool.
///
/// Commands wait for the next barrier: [`add_barrier`](Self::add_barrier),
/// [`add_exclusive`](Self::add_exclusive), or the end of the run. There they apply in the order in
/// which their systems were added. No system sees them earlier, however the threads are timed.
///
/// ```
/// use ecs::{Commands, Entity, Res, Schedule, View, World};
///
/// struct Fuel(u32);
/// struct Rate(u32);
///
/// fn burn(tanks: View<&mut Fuel>, rate: Res<Rate>) {
///     for fuel in tanks {
///         fuel.0 = fuel.0.saturating_sub(rate.0);
///     }
/// }
///
/// fn scrap(tanks: View<(Entity, &Fuel)>, commands: &mut Commands) {
///     for (entity, fuel) in tanks {
///         if fuel.0 == 0 {
///             commands.despawn(entity);
///         }
///     }
/// }
///
/// let mut world = World::new();
/// world.add_resource(Rate(3));
/// world.spawn_batch([(Fuel(2),), (Fuel(9),)]);
///
/// let mut frame = Schedule::new();
/// frame.add_system(burn).add_system(scrap);
/// frame.run(&mut world);
/// assert_eq!(world.len(), 1);
/// ```
#[derive(Default)]
pub struct Schedule {
    /// Each stage that a barrier ends, with the exclusive system there.
    closed: Vec<(Stage, &'static str, Exclusive)>,
    last: Stage,
}

impl Schedule {
    /// A schedule without systems.
    ///
    /// ```
    /// assert_eq!(ecs::Schedule::new().run(&mut ecs::World::new()), 0);
    /// ```
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends a [`System`].
    ///
    /// # Panics
    /// If a type that one parameter writes is named again, by it or by another.
    ///
    /// ```
    /// use ecs::{ResMut, Schedule, World};
    ///
    /// let mut world = World::new();
    /// world.add_resource(0_u32);
    /// Schedule::new().add_system(|mut frames: ResMut<u32>| *frames += 1).run(&mut world);
    /// assert_eq!(world.resource::<u32>(), Some(&1));
    /// ```
    #[track_caller]
    pub fn add_system<Params>(&mut self, system: impl System<Params>) -> &mut Self {
        self.last.add(system);
        self
    }

    /// Appends a barrier: the systems before it end, and their commands apply, before any system
    /// after it starts.
    ///
    /// ```
    /// use ecs::{Commands, Schedule, View, World};
    ///
    /// Schedule::new()
    ///     .add_system(|commands: &mut Commands| commands.spawn((7_u32,)))
    ///     .add_system(|numbers: View<&u32>| assert_eq!(numbers.len(), 0))
    ///     .add_barrier()
    ///     .add_system(|numbers: View<&u32>| assert_eq!(numbers.len(), 1))
    ///     .run(&mut World::new());
    /// ```
    pub fn add_barrier(&mut self) -> &mut Self {
        fn barrier(_: &mut World) {}
        self.add_exclusive(barrier)
    }

    /// Appends a barrier, and after it a function that has the whole world to itself. That runs on
    /// the thread that calls [`run`](Self::run).
    ///
    /// ```
    /// use ecs::{Next, Schedule, World};
    ///
    /// let mut world = World::new();
    /// let entity = world.spawn((1_u32, Next(2_u32)));
    /// Schedule::new().add_exclusive(World::flip::<u32>).run(&mut world);
    /// assert_eq!(world.get::<u32>(entity), Some(&2));
    /// ```
    pub fn add_exclusive<F: FnMut(&mut World) + Send + 'static>(&mut self, system: F) -> &mut Self {
        self.closed.push((
            std::mem::take(&mut self.last),
            type_name::<F>(),
            Box::new(Mutex::new(system)),
        ));
        self
    }

    /// Runs every system once, and returns the number of commands that were skipped because their
    /// entity was dead. A schedule keeps nothing of a world, so it may run on any number of them.
    ///
    /// # Panics
    /// If a resource is missing. The run ends at the last barrier before the system that needs it.
    ///
    /// If a system panics. The systems between the same two barriers that have not started by then
    /// are skipped, whether they were added before it or after: which ones is a matter of timing.
    /// The commands recorded since the last barrier are dropped, and the run ends.
    ///
    /// Schedule and world stay usable in both cases.
    ///
    /// ```
    /// use ecs::{Commands, Schedule, World};
    ///
    /// let mut world = World::new();
    /// let entity = world.spawn(());
    /// let mut frame = Schedule::new();
    /// frame.add_system(move |commands: &mut Commands| commands.despawn(entity));
    /// assert_eq!(frame.run(&mut world), 0);
    /// assert_eq!(frame.run(&mut world), 1);
    /// ```
    pub fn run(&mut self, world: &mut World) -> usize {
        let mut skipped = 0;
        for (stage, name, exclusive) in &mut self.closed {
            skipped += stage.run(world);
            let exclusive = exclusive.get_mut().unwrap_or_else(PoisonError::into_inner);
            scheduler::label(name, || exclusive(world));
        }
        skipped + self.last.run(world)
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let closed = self
            .closed
            .iter()
            .flat_map(|(stage, name, _)| stage.names().chain([*name]));
        f.write_str("Schedule ")?;
        f.debug_list()
            .entries(closed)
            .entries(self.last.names())
            .finish()
    }
}
