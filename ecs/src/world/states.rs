//! States, and how one changes. All of it is in the resource, so it goes back with a restore and through a save.

use std::any::{TypeId, type_name};
use std::mem;
use std::sync::PoisonError;

use crate::locks::Mutex;
use crate::{Component, World};

/// A resource that says which of its states `S` a game is in: in the menu, say, or playing.
///
/// A [`set`](Self::set) takes effect when the next outermost run starts. The old state's
/// [`on_exit`](crate::Schedule::on_exit) schedules run, and then the new one's [`on_enter`](crate::Schedule::on_enter).
/// The first run enters the first state.
///
/// ```
/// use ecs::{Schedule, State, World};
///
/// #[derive(PartialEq)]
/// enum Screen { Menu, Playing }
///
/// let (mut world, mut setup, mut frame) = (World::new(), Schedule::new(), Schedule::new());
/// world.add_resource(State::new(Screen::Menu));
/// setup.add_exclusive(|world| _ = world.spawn(("hero",)));
/// frame.on_enter(Screen::Playing, setup).run(&mut world);
/// assert!(world.is_empty());
///
/// world.resource_mut::<State<Screen>>().unwrap().set(Screen::Playing);
/// frame.run(&mut world);
/// assert_eq!(world.len(), 1);
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct State<S> {
    current: S,
    next: Option<S>,
    /// What `next` was when this run started, until it is entered. A `set` meanwhile waits for the next run.
    arriving: Option<S>,
    hooks: Hooks<S>,
}

/// How far the `on_enter` and `on_exit` schedules have got. They lag behind while only schedules without any run.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Hooks<S> {
    /// The current state has yet to be entered.
    Outside,
    Entered,
    /// They have yet to leave this state, and then to enter the current one.
    StillIn(S),
}

impl<S: Component> State<S> {
    /// In `first`, which the next run enters.
    #[must_use]
    pub fn new(first: S) -> Self {
        let mut types = STATE_TYPES.lock().unwrap_or_else(PoisonError::into_inner);
        if types.iter().all(|it| it.id != TypeId::of::<Self>()) {
            types.push(StateType::of::<S>());
        }
        Self {
            current: first,
            next: None,
            arriving: None,
            hooks: Hooks::Outside,
        }
    }
}

impl<S> State<S> {
    /// The state that the game is in.
    #[must_use]
    pub fn get(&self) -> &S {
        &self.current
    }

    /// Chooses the state of the next run, in place of any earlier choice. The present state is left and entered again.
    pub fn set(&mut self, next: S) {
        self.next = Some(next);
    }

    /// The state that `on_exit` schedules are run for.
    pub(crate) fn leaving(&self) -> &S {
        match &self.hooks {
            Hooks::StillIn(state) => state,
            _ => &self.current,
        }
    }
}

impl<S: Component + Default> Default for State<S> {
    fn default() -> Self {
        Self::new(S::default())
    }
}

#[cfg(feature = "serde")]
impl<'de, S: Component + serde::Deserialize<'de>> serde::Deserialize<'de> for State<S> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct State<S> {
            current: S,
            next: Option<S>,
            arriving: Option<S>,
            hooks: Hooks<S>,
        }
        let State {
            current,
            next,
            arriving,
            hooks,
        } = State::deserialize(deserializer)?;
        // By way of `new`, which makes the type known.
        Ok(Self {
            next,
            arriving,
            hooks,
            ..Self::new(current)
        })
    }
}

/// Each `State<S>` of which the process has made a value. A resource can be of any type, so this is how a world tells
/// its states from the rest.
static STATE_TYPES: Mutex<Vec<StateType>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Exit,
    Enter,
}

/// Runs the schedules for that moment of a change.
pub(crate) type RunHooks<'a> = &'a mut dyn FnMut(&mut World, Moment);

/// One `State<S>`, without its type.
#[derive(Clone, Copy)]
pub(crate) struct StateType {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    /// Makes the last `set` due.
    latch: fn(&mut World),
    /// Makes a change that is due, and catches up with hooks that lag. With no hooks, they lag.
    pub(crate) change: fn(&mut World, Option<RunHooks<'_>>),
}

impl StateType {
    pub(crate) fn of<S: Component>() -> Self {
        Self {
            id: TypeId::of::<State<S>>(),
            name: type_name::<S>(),
            latch: |world| {
                update_if::<S>(
                    world,
                    |it| it.next.is_some(),
                    |it| it.arriving = it.next.take(),
                );
            },
            change: change::<S>,
        }
    }
}

/// Calls `update` if the world has such a state and it `is_due`. Only then does the resource count as changed.
fn update_if<S: Component>(
    world: &mut World,
    is_due: fn(&State<S>) -> bool,
    update: fn(&mut State<S>),
) -> bool {
    world.resource().is_some_and(is_due) && world.resource_mut().map(update).is_some()
}

fn change<S: Component>(world: &mut World, hooks: Option<RunHooks<'_>>) {
    let holds = |world: &World, test: fn(&State<S>) -> bool| world.resource().is_some_and(test);
    let is_arriving = |it: &State<S>| it.arriving.is_some();
    let switch = |world: &mut World| {
        // The schedules of the new state are not shown what was sent before it began.
        world.skip_paused_readers();
        update_if::<S>(world, is_arriving, |state| {
            let old = mem::replace(
                &mut state.current,
                state.arriving.take().expect("it is due"),
            );
            if let Hooks::Entered = state.hooks {
                state.hooks = Hooks::StillIn(old);
            }
        });
    };
    let Some(run) = hooks else {
        if holds(world, is_arriving) {
            switch(world);
        }
        return;
    };
    let exit = |world: &mut World, run: RunHooks<'_>| {
        run(world, Moment::Exit);
        update_if::<S>(world, |_| true, |it| it.hooks = Hooks::Outside);
    };
    let enter = |world: &mut World, run: RunHooks<'_>| {
        if update_if::<S>(
            world,
            |it| matches!(it.hooks, Hooks::Outside),
            |it| it.hooks = Hooks::Entered,
        ) {
            run(world, Moment::Enter);
        }
    };
    if holds(world, |it| matches!(it.hooks, Hooks::StillIn(_))) {
        exit(world, run);
    }
    enter(world, run);
    if holds(world, is_arriving) {
        exit(world, run);
        switch(world);
        enter(world, run);
    }
}

/// The states among a world's resources.
#[derive(Default)]
pub(super) struct States {
    types: Vec<StateType>,
    /// The `arrivals` of the resources when they were last searched.
    searched: u64,
}

impl World {
    /// Starts an outermost run: makes every `set` due, and changes the states that are not among those with `hooks`.
    pub(crate) fn latch_states(&mut self, hooks: &[StateType]) {
        if mem::replace(&mut self.states.searched, self.resources.arrivals)
            != self.resources.arrivals
        {
            let known = STATE_TYPES.lock().unwrap_or_else(PoisonError::into_inner);
            self.states.types.clear();
            (self.states.types).extend(known.iter().filter(|it| self.resources.has(it.id)));
        }
        for place in 0..self.states.types.len() {
            let state = self.states.types[place];
            (state.latch)(self);
            if hooks.iter().all(|it| it.id != state.id) {
                (state.change)(self, None);
            }
        }
    }
}
