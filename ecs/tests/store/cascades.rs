//! Observers whose commands set off further observers, in a world and in a plain model of it.
//!
//! On both sides each observer draws its commands from the same seeded numbers. So the two tell the same story only if
//! they call the same observers in the same order, and show them the same links and sparse values.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use ecs::prelude::*;

use crate::support::Random;

/// Entities are numbered in the order in which their spawns were recorded.
#[derive(Clone)]
struct Number(usize);
/// Sparse. It has a share of [`Script::marks`].
#[derive(Clone)]
struct Mark(#[expect(dead_code, reason = "it is only counted")] Arc<()>);
struct Ping;
struct Hunts;

impl Relation for Hunts {
    const CASCADES: bool = false;
}

/// The relations, in the order of their first use.
const CHILD_OF: usize = 0;
const HUNTS: usize = 1;

#[derive(Clone, Copy, Debug)]
enum Order {
    /// A new number, and its parent if it is to have one.
    Spawn(usize, Option<usize>),
    Despawn(usize),
    /// A relation, a source and a target.
    Link(usize, usize, usize),
    Unlink(usize, usize),
    Ping(usize),
    Mark(usize),
    /// Not a command: it takes effect inside the observer.
    MarkNow(usize),
    Panic,
}

/// What an observer is shown of its entity: its targets, and whether it has a mark.
type Sight = ([Option<usize>; 2], bool);

/// Decides what the observers do, and notes what they saw.
#[derive(Clone, Default)]
struct Script {
    seed: u64,
    /// How many more observers may give orders in this cascade.
    budget: usize,
    spawns: usize,
    story: Vec<(&'static str, usize, Sight)>,
    /// By number. Only the world has these.
    handles: Vec<Entity>,
    marks: Arc<()>,
}

impl Script {
    /// Most orders are about `subject` or one of the youngest, which are likely to be alive.
    fn draw(&mut self, subject: usize) -> Order {
        let mut random = Random(self.seed);
        let [a, b] = [(); 2].map(|()| match random.below(4) {
            0 => subject,
            _ => self.spawns - 1 - random.below(self.spawns.min(12)),
        });
        let order = match random.below(18) {
            0..2 => Order::Spawn(self.spawns, None),
            2..6 => Order::Spawn(self.spawns, Some(a)),
            6..8 => Order::Despawn(a),
            8..12 => Order::Link(random.below(2), a, b),
            12 => Order::Unlink(random.below(2), a),
            13..15 => Order::Ping(a),
            15 => Order::Mark(a),
            16 => Order::MarkNow(a),
            _ => Order::Panic,
        };
        self.spawns += usize::from(matches!(order, Order::Spawn(..)));
        self.seed = random.0;
        order
    }

    /// The orders of one observer. A panic is its last.
    fn react(&mut self, event: &'static str, subject: usize, sight: Sight) -> Vec<Order> {
        self.story.push((event, subject, sight));
        let mut orders = Vec::new();
        while self.budget > 0 && orders.len() < 2 && !matches!(orders[..], [Order::Panic]) {
            orders.push(self.draw(subject));
        }
        self.budget = self.budget.saturating_sub(1);
        orders
    }
}

#[derive(SystemParam)]
struct Actor<'a> {
    script: ResMut<'a, Script>,
    numbers: View<'a, &'static Number>,
    tree: Links<'a, ChildOf>,
    hunts: Links<'a, Hunts>,
    marks: SparseMut<'a, Mark>,
    spawner: Spawner<'a>,
    commands: &'a mut Commands,
}

impl Actor<'_> {
    fn sight(&self, entity: Entity) -> Sight {
        let targets = [self.tree.target(entity), self.hunts.target(entity)];
        let numbers = targets.map(|it| Some(self.numbers.get(it?).unwrap().0));
        (numbers, self.marks.contains(entity))
    }

    fn react(mut self, event: &'static str, entity: Entity) {
        let (subject, sight) = (self.numbers.get(entity).unwrap().0, self.sight(entity));
        for order in self.script.react(event, subject, sight) {
            self.give(order);
        }
    }

    fn give(&mut self, order: Order) {
        let (commands, Script { handles, marks, .. }) = (&mut *self.commands, &mut *self.script);
        match order {
            Order::Spawn(new, None) => handles.push(self.spawner.spawn(commands, (Number(new),))),
            Order::Spawn(new, Some(parent)) => {
                handles.push((self.spawner).spawn_child(commands, handles[parent], (Number(new),)));
            }
            Order::Despawn(a) => commands.despawn(handles[a]),
            Order::Link(CHILD_OF, a, b) => commands.link::<ChildOf>(handles[a], handles[b]),
            Order::Link(_, a, b) => commands.link::<Hunts>(handles[a], handles[b]),
            Order::Unlink(CHILD_OF, a) => commands.unlink::<ChildOf>(handles[a]),
            Order::Unlink(_, a) => commands.unlink::<Hunts>(handles[a]),
            Order::Ping(a) => commands.trigger(handles[a], Ping),
            Order::Mark(a) => commands.add_sparse(handles[a], Mark(marks.clone())),
            Order::MarkNow(a) => _ = self.marks.insert(handles[a], Mark(marks.clone())),
            Order::Panic => resume_unwind(Box::new(Order::Panic)),
        }
    }
}

const LINKING: [&str; 2] = ["adopted", "hunting"];
const UNLINKING: [&str; 2] = ["orphaned", "resting"];

/// A world with one entity, and observers of everything.
fn observed_world(seed: u64) -> World {
    let mut world = World::new();
    let [first, other] = [0, 1].map(|it| world.spawn((Number(it),)));
    world.link::<ChildOf>(other, first).unwrap();
    world.link::<Hunts>(other, first).unwrap();
    world.despawn(other).unwrap();
    world.add_resource(Script {
        handles: vec![first],
        ..Model::new(seed).script
    });
    world
        .observe(|on: On<Adding<Number>>, it: Actor| it.react("born", on.entity()))
        .observe(|on: On<Removing<Number>>, it: Actor| it.react("dying", on.entity()))
        .observe(|on: On<Linking<ChildOf>>, it: Actor| it.react(LINKING[CHILD_OF], on.entity()))
        .observe(|on: On<Linking<Hunts>>, it: Actor| it.react(LINKING[HUNTS], on.entity()))
        .observe(|on: On<Unlinking<ChildOf>>, it: Actor| it.react(UNLINKING[CHILD_OF], on.entity()))
        .observe(|on: On<Unlinking<Hunts>>, it: Actor| it.react(UNLINKING[HUNTS], on.entity()))
        .observe(|on: On<Ping>, it: Actor| it.react("ping", on.entity()))
        .observe(|on: On<Ping>, it: Actor| it.react("pong", on.entity()));
    world
}

#[derive(Clone, Default)]
struct Model {
    script: Script,
    live: BTreeSet<usize>,
    marked: BTreeSet<usize>,
    /// By relation: source and target, in the order linked.
    links: [Vec<(usize, usize)>; 2],
    has_panicked: bool,
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut model = Self::default();
        (model.script.seed, model.script.spawns, model.live) = (seed, 1, [0].into());
        model
    }

    fn target(&self, relation: usize, source: usize) -> Option<usize> {
        let link = self.links[relation].iter().find(|it| it.0 == source);
        link.map(|it| it.1)
    }

    fn sources(&self, relation: usize, target: usize) -> Vec<usize> {
        let links = self.links[relation].iter().filter(|it| it.1 == target);
        links.map(|it| it.0).collect()
    }

    fn sight(&self, number: usize) -> Sight {
        let targets = [CHILD_OF, HUNTS].map(|it| self.target(it, number));
        (targets, self.marked.contains(&number))
    }

    /// `root` after its descendants.
    fn family(&self, root: usize) -> Vec<usize> {
        let children = self.sources(CHILD_OF, root).into_iter();
        let below = children.flat_map(|it| self.family(it));
        below.chain([root]).collect()
    }

    fn notify(&mut self, event: &'static str, subject: usize, recorded: &mut Vec<Order>) {
        for order in self.script.react(event, subject, self.sight(subject)) {
            match order {
                Order::MarkNow(_) | Order::Panic => self.apply(order),
                _ => recorded.push(order),
            }
        }
    }

    fn notify_unlinking(&mut self, relation: usize, source: usize, recorded: &mut Vec<Order>) {
        if self.target(relation, source).is_some() {
            self.notify(UNLINKING[relation], source, recorded);
        }
    }

    fn unlink(&mut self, relation: usize, source: usize, recorded: &mut Vec<Order>) {
        self.notify_unlinking(relation, source, recorded);
        self.links[relation].retain(|it| it.0 != source);
    }

    fn despawn(&mut self, root: usize, recorded: &mut Vec<Order>) {
        let doomed = self.family(root);
        for &number in &doomed {
            for relation in [CHILD_OF, HUNTS] {
                let mut survivors = self.sources(relation, number);
                survivors.retain(|it| !doomed.contains(it));
                for source in [number].into_iter().chain(survivors) {
                    self.notify_unlinking(relation, source, recorded);
                }
            }
            self.notify("dying", number, recorded);
        }
        let stays = |number: &usize| !doomed.contains(number);
        self.live.retain(stays);
        self.marked.retain(stays);
        (self.links.iter_mut()).for_each(|all| all.retain(|it| stays(&it.0) && stays(&it.1)));
    }

    /// Finishes the operation, and then applies the orders of its observers.
    fn apply(&mut self, order: Order) {
        let (mut recorded, lives) = (Vec::new(), |number| self.live.contains(&number));
        match order {
            Order::Spawn(new, parent) if parent.is_none_or(lives) => {
                self.live.insert(new);
                self.links[CHILD_OF].extend(parent.map(|it| (new, it)));
                self.notify("born", new, &mut recorded);
                if parent.is_some() {
                    self.notify(LINKING[CHILD_OF], new, &mut recorded);
                }
            }
            Order::Despawn(a) if lives(a) => self.despawn(a, &mut recorded),
            Order::Link(CHILD_OF, a, b) if self.family(a).contains(&b) => {}
            Order::Link(relation, a, b) if lives(a) && lives(b) => {
                self.unlink(relation, a, &mut recorded);
                self.links[relation].push((a, b));
                self.notify(LINKING[relation], a, &mut recorded);
            }
            Order::Unlink(relation, a) => self.unlink(relation, a, &mut recorded),
            Order::Ping(a) if lives(a) => {
                self.notify("ping", a, &mut recorded);
                self.notify("pong", a, &mut recorded);
            }
            Order::Mark(a) | Order::MarkNow(a) if lives(a) => _ = self.marked.insert(a),
            Order::Panic => self.has_panicked = true,
            _ => {}
        }
        recorded.into_iter().for_each(|it| self.apply(it));
    }
}

/// Sets off one cascade on both sides, and returns how many observers have run.
fn cascade(world: &mut World, model: &mut Model) -> usize {
    let first_order = |script: &mut Script| {
        (script.budget, script.story) = (12, Vec::new());
        script.draw(0)
    };
    let (order, mut actor) = (first_order(&mut model.script), SystemState::<Actor>::new());
    model.has_panicked = false;
    model.apply(order);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        actor.run(world, |mut it| {
            let order = first_order(&mut it.script);
            it.give(order);
        });
    }));
    let payload = outcome.err().map(|it| it.is::<Order>());
    assert_eq!(payload, model.has_panicked.then_some(true), "{order:?}");
    actor.run(world, |it| {
        assert_eq!(it.script.story, model.script.story, "{order:?}");
        let alive = (0..).zip(&it.script.handles);
        let alive = alive.filter(|(_, entity)| it.numbers.contains(**entity));
        let sights = BTreeMap::from_iter(alive.map(|(number, &entity)| (number, it.sight(entity))));
        let expected = model.live.iter().map(|&it| (it, model.sight(it)));
        assert_eq!(sights, expected.collect(), "{order:?}");
        assert_eq!(it.marks.len(), model.marked.len());
    });
    assert_eq!(world.len(), model.live.len());
    model.script.story.len()
}

#[test]
fn cascades_agree_with_their_model_through_panics_and_restores() {
    let rollback = Rollback::new()
        .component::<Number>()
        .sparse::<Mark>()
        .resource::<Script>();
    let mut observers_run = 0;
    for seed in 0..20 {
        let (mut world, mut model) = (observed_world(seed), Model::new(seed));
        for round in 0..8 {
            let earlier = (rollback.take(&world).unwrap(), model.clone());
            (0..6).for_each(|_| observers_run += cascade(&mut world, &mut model));
            if round % 3 == 1 {
                world.restore(&earlier.0).unwrap();
                model = earlier.1;
                // What follows goes another way than what was taken back.
                model.script.seed += 1;
                world.resource_mut::<Script>().unwrap().seed += 1;
            }
        }
        let shares = Arc::strong_count(&world.resource::<Script>().unwrap().marks);
        assert_eq!(shares, 1 + model.marked.len());
    }
    assert!(observers_run > 3000, "only {observers_run} have run");
}
