//! The schedules that belong to a state.

use std::panic::Location;
use std::sync::Arc;

use super::{Nesting, Schedule, Step};
use crate::world::{Gate, Moment, StateType};
use crate::{Component, State, World};

/// One value of some `S`.
pub(super) trait AnyState: Send + Sync {
    fn state_type(&self) -> StateType;

    /// Whether the world is in it, or at an exit is leaving it.
    fn holds(&self, world: &World, moment: Moment) -> bool;
}

impl<S: Component + PartialEq> AnyState for S {
    fn state_type(&self) -> StateType {
        StateType::of::<S>()
    }

    fn holds(&self, world: &World, moment: Moment) -> bool {
        world
            .resource::<State<S>>()
            .is_some_and(|state| match moment {
                Moment::Exit => state.leaving() == self,
                Moment::Enter => state.get() == self,
            })
    }
}

impl Schedule {
    /// Like [`add_schedule`](Self::add_schedule), but `schedule` runs only in that [`State`].
    ///
    /// In any other, its readers hold no events back, and they are never shown those sent meanwhile.
    /// After a change of state, that includes those sent just before the run that enters it.
    ///
    /// ```
    /// use ecs::{ResMut, Schedule, State, World};
    ///
    /// #[derive(PartialEq)]
    /// enum Screen { Playing, Paused }
    ///
    /// let (mut world, mut game, mut frame) = (World::new(), Schedule::new(), Schedule::new());
    /// world.add_resource(State::new(Screen::Playing));
    /// world.add_resource(0_u32);
    /// game.add_system(|mut steps: ResMut<u32>, mut screen: ResMut<State<Screen>>| {
    ///     *steps += 1;
    ///     screen.set(Screen::Paused);
    /// });
    /// frame.add_schedule_in(Screen::Playing, game);
    /// (0..5).for_each(|_| _ = frame.run(&mut world));
    /// assert_eq!(world.resource::<u32>(), Some(&1));
    /// ```
    #[track_caller]
    #[doc(alias = "in_state")]
    pub fn add_schedule_in<S: Component + PartialEq>(
        &mut self,
        state: S,
        mut schedule: Schedule,
    ) -> &mut Self {
        let state = Arc::new(state);
        schedule.add_gate(&gate(Arc::clone(&state), Moment::Enter));
        self.nest(Nesting::In(state, Location::caller()), schedule)
    }

    /// Runs `schedule` each time that the [`State`] has become `state`, at the start of the run, and in the order added.
    /// Its commands apply before anything else runs. See [`State`] for an example.
    ///
    /// Each change runs these once, wherever they are nested, so keep the `on_enter` and `on_exit` of one `S` within one outermost schedule.
    #[track_caller]
    #[doc(alias = "OnEnter")]
    pub fn on_enter<S: Component + PartialEq>(
        &mut self,
        state: S,
        mut schedule: Schedule,
    ) -> &mut Self {
        // Between two entries there is nothing that it will be shown.
        schedule.add_gate(&Gate::new(|_| false));
        self.nest(
            Nesting::On(Moment::Enter, Arc::new(state), Location::caller()),
            schedule,
        )
    }

    /// As [`on_enter`](Self::on_enter), each time that the [`State`] is about to leave `state`.
    ///
    /// A world that is saved in there has yet to leave the state, so it runs that exit again once it is loaded.
    #[track_caller]
    #[doc(alias = "OnExit")]
    pub fn on_exit<S: Component + PartialEq>(
        &mut self,
        state: S,
        mut schedule: Schedule,
    ) -> &mut Self {
        let state = Arc::new(state);
        schedule.add_gate(&gate(Arc::clone(&state), Moment::Exit));
        self.nest(
            Nesting::On(Moment::Exit, state, Location::caller()),
            schedule,
        )
    }

    fn add_gate(&mut self, gate: &Gate) {
        self.each_function(&mut |it| it.add_gate(gate));
    }

    /// Adds the types of the states that have hooks here or further in, unless they are listed.
    pub(super) fn list_hooked_states(&self, types: &mut Vec<StateType>) {
        for step in &self.steps {
            let Step::Nested(nesting, schedule) = step else {
                continue;
            };
            if let Nesting::On(_, state, _) = nesting
                && let state = (**state).state_type()
                && types.iter().all(|it| it.id != state.id)
            {
                types.push(state);
            }
            schedule.list_hooked_states(types);
        }
    }

    /// Starts a run. Returns the number of commands that were skipped.
    pub(super) fn change_states(&mut self, world: &mut World, is_outermost: bool) -> usize {
        if is_outermost {
            world.latch_states(&self.plan().hooked);
        }
        let mut skipped = 0;
        for place in 0..self.plan().hooked.len() {
            let state = self.plan().hooked[place];
            require(world, state);
            (state.change)(
                world,
                Some(&mut |world, moment| skipped += self.run_hooks(world, state, moment)),
            );
        }
        skipped
    }

    /// Runs the hooks of that moment, here and further in. Returns the number of commands that were skipped.
    fn run_hooks(&mut self, world: &mut World, changed: StateType, moment: Moment) -> usize {
        let mut skipped = 0;
        for step in &mut self.steps {
            let Step::Nested(nesting, schedule) = step else {
                continue;
            };
            if let Nesting::On(own, state, _) = nesting
                && (*own, (**state).state_type().id) == (moment, changed.id)
                && (**state).holds(world, moment)
            {
                skipped += schedule.run_steps(world);
            }
            skipped += schedule.run_hooks(world, changed, moment);
        }
        skipped
    }
}

fn gate<S: AnyState + 'static>(state: Arc<S>, moment: Moment) -> Gate {
    Gate::new(move |world| S::holds(&state, world, moment))
}

/// Panics if the world has no state of that type.
pub(super) fn require(world: &World, state: StateType) {
    let name = state.name;
    assert!(
        world.resources.has(state.id),
        "a schedule needs the resource `State<{name}>`: call `World::add_resource(State::new(..))`"
    );
}
