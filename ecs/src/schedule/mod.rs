//! Schedules: stages of systems (`stage`), and what stands at the barriers between them.

mod stage;

use std::any::type_name;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use stage::Stage;

use crate::system::Erased;
use crate::world::as_one_run;
use crate::{Condition, System, World};

/// The mutex is never locked. It makes a schedule `Sync`.
type Exclusive = Box<Mutex<dyn FnMut(&mut World) + Send>>;

/// What has the whole world to itself after a barrier.
enum Step {
    Exclusive(&'static str, Exclusive),
    Nested(Repeat, Box<Schedule>),
}

/// How often a nested schedule runs.
enum Repeat {
    Once,
    If(Erased<bool>),
    While(Erased<bool>),
}

impl Repeat {
    fn condition(&mut self) -> Option<&mut Erased<bool>> {
        match self {
            Self::Once => None,
            Self::If(condition) | Self::While(condition) => Some(condition),
        }
    }
}

impl Step {
    /// Returns the number of commands that were skipped.
    fn run(&mut self, world: &mut World) -> usize {
        let (repeat, schedule) = match self {
            Self::Exclusive(name, system) => {
                let system = system.get_mut().unwrap_or_else(PoisonError::into_inner);
                scheduler::label(name, || system(world));
                return 0;
            }
            Self::Nested(repeat, schedule) => (repeat, schedule),
        };
        if repeat.condition().is_some_and(|it| !it.call_alone(world)) {
            schedule.prepare(world);
            return 0;
        }
        let mut skipped = schedule.run_steps(world);
        while let Repeat::While(condition) = repeat
            && condition.call_alone(world)
        {
            skipped += schedule.run_steps(world);
        }
        skipped
    }
}

/// Systems in an order, to run once a frame.
///
/// A run has the result of calling the systems one after another, in the order added. Two systems
/// conflict if one writes a component, resource or event type that the other reads or writes,
/// whatever their filters. Those run in the order added, and all others side by side on the current
/// pool.
///
/// Commands wait for the next barrier: [`add_barrier`](Self::add_barrier),
/// [`add_exclusive`](Self::add_exclusive), a nested schedule, or the end of the run. There they
/// apply in the order in which their systems were added. No system sees them earlier, however the
/// threads are timed.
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
    /// Each stage that a barrier ends, with what follows that barrier.
    closed: Vec<(Stage, Step)>,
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
    /// If a type that one parameter writes is named again, by it or by another, unless they are
    /// views whose filters exclude each other.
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
        self.last.add(system.into_configured());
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
    /// use ecs::{Next, Schedule, View, World};
    ///
    /// let mut world = World::new();
    /// let entity = world.spawn((1_u32, Next(0_u32)));
    /// Schedule::new()
    ///     .add_system(|all: View<&mut Next<u32>>| all.into_iter().for_each(|next| next.0 = 2))
    ///     .add_exclusive(World::flip::<u32>)
    ///     .run(&mut world);
    /// assert_eq!(world.get::<u32>(entity), Some(&2));
    /// ```
    pub fn add_exclusive<F: FnMut(&mut World) + Send + 'static>(&mut self, system: F) -> &mut Self {
        let system = Box::new(Mutex::new(system));
        self.close_stage(Step::Exclusive(type_name::<F>(), system))
    }

    /// Appends a barrier, and after it all of `schedule`, which ends with a barrier too.
    ///
    /// ```
    /// use ecs::{Commands, Schedule, View, World};
    ///
    /// let mut spawning = Schedule::new();
    /// spawning.add_system(|commands: &mut Commands| commands.spawn((7_u32,)));
    /// Schedule::new()
    ///     .add_schedule(spawning)
    ///     .add_system(|numbers: View<&u32>| assert_eq!(numbers.len(), 1))
    ///     .run(&mut World::new());
    /// ```
    pub fn add_schedule(&mut self, schedule: Schedule) -> &mut Self {
        self.close_stage(Step::Nested(Repeat::Once, Box::new(schedule)))
    }

    /// Like [`add_schedule`](Self::add_schedule), but `schedule` runs only if `condition` holds
    /// after the barrier, as for a pause.
    ///
    /// ```
    /// use ecs::{Res, Schedule, World};
    ///
    /// struct Paused;
    ///
    /// let (mut world, mut game) = (World::new(), Schedule::new());
    /// world.add_resource(Paused);
    /// game.add_exclusive(|world| _ = world.spawn(()));
    /// let playing = |paused: Option<Res<Paused>>| paused.is_none();
    /// Schedule::new().add_schedule_if(playing, game).run(&mut world);
    /// assert!(world.is_empty());
    /// ```
    pub fn add_schedule_if<Params>(
        &mut self,
        condition: impl Condition<Params>,
        schedule: Schedule,
    ) -> &mut Self {
        let repeat = Repeat::If(condition.erase());
        self.close_stage(Step::Nested(repeat, Box::new(schedule)))
    }

    /// Like [`add_schedule`](Self::add_schedule), but `schedule` runs again and again for as long
    /// as `condition` holds, as for a fixed time step. Its systems must make that false.
    ///
    /// ```
    /// use ecs::{Res, ResMut, Schedule, World};
    ///
    /// struct Lag(u32);
    ///
    /// let (mut world, mut physics) = (World::new(), Schedule::new());
    /// world.add_resource(Lag(50));
    /// physics.add_system(|mut lag: ResMut<Lag>| lag.0 -= 16);
    /// Schedule::new().add_schedule_while(|lag: Res<Lag>| lag.0 >= 16, physics).run(&mut world);
    /// assert_eq!(world.resource::<Lag>().unwrap().0, 2);
    /// ```
    pub fn add_schedule_while<Params>(
        &mut self,
        condition: impl Condition<Params>,
        schedule: Schedule,
    ) -> &mut Self {
        let repeat = Repeat::While(condition.erase());
        self.close_stage(Step::Nested(repeat, Box::new(schedule)))
    }

    fn close_stage(&mut self, step: Step) -> &mut Self {
        self.closed.push((std::mem::take(&mut self.last), step));
        self
    }

    /// Runs every system once, and returns the number of commands that were skipped, as
    /// [`Commands::apply`](crate::Commands::apply) does. A schedule keeps nothing of a world, so it
    /// may run on any number of them: each world remembers which of its events and changes each
    /// system has seen.
    ///
    /// # Panics
    /// If a resource is missing. The run ends at the last barrier before the system that needs it.
    /// A system with a condition needs it only when its turn comes, and panics then.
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
        // A system is inside one of the scheduler's calls, even where it runs without a graph.
        scheduler::__interop::as_call(|| as_one_run(world, true, |world| self.run_steps(world)))
    }

    /// Makes the readers of a schedule that is skipped known to `world`, so that it keeps their events.
    fn prepare(&mut self, world: &mut World) {
        for (stage, step) in &mut self.closed {
            stage.prepare(world, false);
            if let Step::Nested(repeat, schedule) = step {
                repeat
                    .condition()
                    .into_iter()
                    .for_each(|it| it.prepare(world, false));
                schedule.prepare(world);
            }
        }
        self.last.prepare(world, false);
    }

    fn run_steps(&mut self, world: &mut World) -> usize {
        let mut skipped = 0;
        for (stage, step) in &mut self.closed {
            skipped += stage.run(world);
            skipped += step.run(world);
        }
        skipped + self.last.run(world)
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        let mut list = f.debug_list();
        for (stage, step) in &self.closed {
            list.entries(stage.names());
            match step {
                Step::Exclusive(name, _) => list.entry(name),
                Step::Nested(_, schedule) => list.entry(schedule),
            };
        }
        list.entries(self.last.names()).finish()
    }
}
