//! Schedules: what was added, in which `order` it comes, the `stage`s of systems and the steps at the barriers between
//! them, the schedules of `states`, and a way to `explain` it all.

mod explain;
mod order;
mod pace;
mod stage;
mod states;

use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::panic::{Location, RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex};

pub use explain::Explanation;
use stage::Stage;
use states::AnyState;

use crate::system::{Erased, Function, never_locked};
use crate::world::{Moment, StateType, Timeline, as_one_run};
use crate::{Condition, ConfiguredSystem, System, World};

/// A function that has the whole world to itself.
struct Exclusive {
    id: TypeId,
    name: &'static str,
    /// The mutex is never locked. It makes a schedule `Sync`.
    body: Mutex<Box<ExclusiveBody>>,
}

type ExclusiveBody = dyn FnMut(&mut World) + Send;

fn barrier(_: &mut World) {}

impl Exclusive {
    fn is_barrier(&self) -> bool {
        self.id == barrier.type_id()
    }
}

/// What has the whole world to itself after a barrier.
enum Step {
    Exclusive(Exclusive),
    Nested(Nesting, Box<Schedule>),
}

/// Where a state was named. That tells it from the others in an explanation, since it need not be `Debug`.
type Source = &'static Location<'static>;

/// When a nested schedule runs.
enum Nesting {
    Once,
    Phase(String),
    If(Erased<bool>),
    While(Erased<bool>),
    In(Arc<dyn AnyState>, Source),
    On(Moment, Arc<dyn AnyState>, Source),
}

// Its states are only compared.
impl UnwindSafe for Nesting {}
impl RefUnwindSafe for Nesting {}

impl Step {
    /// Whether it runs at a change of state, and so has no place in the order.
    fn is_hook(&self) -> bool {
        matches!(self, Self::Nested(Nesting::On(..), _))
    }

    /// Returns the number of commands that were skipped.
    fn run(&mut self, world: &mut World) -> usize {
        let (nesting, schedule) = match self {
            Self::Exclusive(Exclusive { name, body, .. }) => {
                scheduler::label(name, || never_locked(body)(world));
                return 0;
            }
            Self::Nested(nesting, schedule) => (nesting, schedule),
        };
        let is_due = match nesting {
            Nesting::If(condition) | Nesting::While(condition) => condition.call_alone(world),
            Nesting::In(state, _) => {
                (**state).holds(world, Moment::Enter) || {
                    states::require(world, (**state).state_type());
                    false
                }
            }
            _ => true,
        };
        if !is_due {
            return 0;
        }
        let mut skipped = schedule.run_steps(world);
        while let Nesting::While(condition) = nesting
            && condition.call_alone(world)
        {
            skipped += schedule.run_steps(world);
        }
        skipped
    }
}

/// A place among a schedule's systems, or among its steps.
#[derive(Clone, Copy)]
enum Entry {
    System(usize),
    Step(usize),
}

/// What the first run after a change works out.
struct Plan {
    stages: Vec<Stage>,
    /// The states that have hooks, here or further in.
    hooked: Vec<StateType>,
    prepared_for: Option<Timeline>,
}

/// Systems in an order, to run once a frame.
///
/// A run has the result of calling the systems one after another, in the order added, unless
/// [`before`](crate::prelude::ConfigureSystem::before) or `after` moves one. Two systems conflict if one writes a component, resource or event type that the other reads or writes,
/// whatever their filters. Those run in that order, and all others side by side on the current
/// pool, unless together they have been too short to be worth a wake-up.
///
/// Commands wait for the next barrier: [`add_barrier`](Self::add_barrier),
/// [`add_exclusive`](Self::add_exclusive), a nested schedule, or the end of the run. There they
/// apply in the order of their systems. No system sees them earlier, however the
/// threads are timed.
///
/// A *plugin* is a function of `&mut Schedule`, which adds its systems to the [phases](Self::phase) that they belong in.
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
    systems: Vec<ConfiguredSystem>,
    steps: Vec<Step>,
    /// All but the hooks, in the order added.
    added: Vec<Entry>,
    plan: Option<Plan>,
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

    /// A schedule of one system, as for [`on_enter`](Self::on_enter).
    ///
    /// # Panics
    /// As for [`add_system`](Self::add_system).
    ///
    /// ```
    /// let mut world = ecs::World::new();
    /// ecs::Schedule::of(|commands: &mut ecs::Commands| commands.spawn(())).run(&mut world);
    /// assert_eq!(world.len(), 1);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn of<Params>(system: impl System<Params>) -> Self {
        let mut schedule = Self::new();
        schedule.add_system(system);
        schedule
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
        self.systems.push(system.into_configured());
        self.added.push(Entry::System(self.systems.len() - 1));
        self.plan = None;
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
        self.add_step(Step::Exclusive(Exclusive {
            id: TypeId::of::<F>(),
            name: type_name::<F>(),
            body: Mutex::new(Box::new(system)),
        }))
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
        self.nest(Nesting::Once, schedule)
    }

    /// The nested schedule of that name. The first call appends it, as [`add_schedule`](Self::add_schedule) does.
    ///
    /// ```
    /// use ecs::{ResMut, Schedule, World};
    ///
    /// fn sound(frame: &mut Schedule) {
    ///     frame.phase("output").add_system(|mut log: ResMut<String>| log.push_str("beep"));
    ///     frame.phase("input").add_system(|mut log: ResMut<String>| log.push_str("listen "));
    /// }
    ///
    /// let (mut world, mut frame) = (World::new(), Schedule::new());
    /// world.add_resource(String::new());
    /// frame.phase("input");
    /// frame.phase("output");
    /// sound(&mut frame);
    /// frame.run(&mut world);
    /// assert_eq!(world.resource::<String>().unwrap(), "listen beep");
    /// ```
    #[doc(alias = "SystemSet", alias = "in_set")]
    pub fn phase(&mut self, name: impl AsRef<str>) -> &mut Schedule {
        let is_it = |step: &Step| matches!(step, Step::Nested(Nesting::Phase(it), _) if it == name.as_ref());
        let place = self.steps.iter().position(is_it).unwrap_or_else(|| {
            self.nest(Nesting::Phase(name.as_ref().to_owned()), Schedule::new());
            self.steps.len() - 1
        });
        // This is the only way to change a schedule that is nested.
        self.plan = None;
        match &mut self.steps[place] {
            Step::Nested(_, schedule) => schedule,
            Step::Exclusive(_) => unreachable!("a phase is nested"),
        }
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
        self.nest(Nesting::If(condition.erase()), schedule)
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
        self.nest(Nesting::While(condition.erase()), schedule)
    }

    fn nest(&mut self, nesting: Nesting, schedule: Schedule) -> &mut Self {
        self.add_step(Step::Nested(nesting, Box::new(schedule)))
    }

    fn add_step(&mut self, step: Step) -> &mut Self {
        self.added
            .extend((!step.is_hook()).then_some(Entry::Step(self.steps.len())));
        self.steps.push(step);
        self.plan = None;
        self
    }

    /// Runs every system once, and returns the number of commands that were skipped, as
    /// [`Commands::apply`](crate::Commands::apply) does. A schedule keeps nothing of a world, so it
    /// may run on any number of them: each world remembers which of its events and changes each
    /// system has seen.
    ///
    /// # Panics
    /// Before anything runs, if a `before` or an `after` cannot be met.
    ///
    /// If a resource is missing. The run ends at the last barrier before the system that needs it.
    /// A system with a condition needs it only when its turn comes, and panics then.
    ///
    /// If a system panics. The systems between the same two barriers that have not started by then
    /// are skipped, whether they were added before it or after: which ones is a matter of timing.
    /// The commands recorded since the last barrier are dropped, and the run ends.
    ///
    /// Schedule and world stay usable in each case. The system that panicked is shown the same changes next time, and
    /// the events that it had not reached. Events that it had sent stay sent.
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
        self.make_plan();
        let is_outermost = !world.is_running();
        let run = |world: &mut World| {
            self.prepare(world);
            self.change_states(world, is_outermost) + self.run_steps(world)
        };
        // A system is inside one of the scheduler's calls, even where it runs without a graph.
        scheduler::__interop::as_call(|| as_one_run(world, true, run))
    }

    /// Gives this schedule and all within it their plans.
    fn make_plan(&mut self) {
        if self.plan.is_some() {
            return;
        }
        for step in &mut self.steps {
            if let Step::Nested(_, schedule) = step {
                schedule.make_plan();
            }
        }
        let spans = order::spans(self).unwrap_or_else(|fault| panic!("{fault}"));
        let mut hooked = Vec::new();
        self.list_hooked_states(&mut hooked);
        self.plan = Some(Plan {
            stages: spans
                .into_iter()
                .map(|it| Stage::new(it, &self.systems))
                .collect(),
            hooked,
            prepared_for: None,
        });
    }

    fn plan(&mut self) -> &mut Plan {
        self.plan.as_mut().expect("a run makes the plan")
    }

    /// Makes every reader known to `world`, so that it keeps their events even if their turn is far off.
    fn prepare(&mut self, world: &mut World) {
        if self.plan().prepared_for != Some(world.timeline()) {
            self.each_function(&mut |it| _ = it.prepare_in_group(world));
            world.end_reader_group();
            self.plan().prepared_for = Some(world.timeline());
        }
    }

    /// Visits every system and condition, here and further in.
    fn each_function(&mut self, visit: &mut dyn FnMut(&mut dyn Function)) {
        for system in &mut self.systems {
            system.conditions.iter_mut().for_each(|it| visit(it));
            visit(&mut system.body);
        }
        for step in &mut self.steps {
            let Step::Nested(nesting, schedule) = step else {
                continue;
            };
            if let Nesting::If(condition) | Nesting::While(condition) = nesting {
                visit(condition);
            }
            schedule.each_function(visit);
        }
    }

    fn run_steps(&mut self, world: &mut World) -> usize {
        let mut skipped = 0;
        for stage in &mut self.plan.as_mut().expect("a run makes the plan").stages {
            skipped += stage.run(&mut self.systems, world);
            skipped += stage.span.step.map_or(0, |it| self.steps[it].run(world));
        }
        skipped
    }

    /// The type and the name of the function at that place among those added. A nested schedule has none.
    fn identity(&self, place: usize) -> (Option<TypeId>, &str) {
        match self.added[place] {
            Entry::System(it) => (Some(self.systems[it].id), &self.systems[it].body.name),
            Entry::Step(it) => match &self.steps[it] {
                Step::Exclusive(exclusive) => (Some(exclusive.id), exclusive.name),
                Step::Nested(..) => (None, ""),
            },
        }
    }
}

/// In the order added.
impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Schedule ")?;
        let mut list = f.debug_list();
        for (place, &entry) in self.added.iter().enumerate() {
            if let Entry::Step(step) = entry
                && let Step::Nested(_, schedule) = &self.steps[step]
            {
                list.entry(schedule);
            } else {
                list.entry(&self.identity(place).1);
            }
        }
        list.finish()
    }
}
