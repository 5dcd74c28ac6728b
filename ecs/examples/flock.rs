//! A game frame on a schedule: birds chase berries, breed when they eat, and starve when they do
//! not.
//!
//! The output is the same on any number of threads: try `SCHEDULER_THREADS=1`.

use ecs::{Commands, Entity, Next, Res, ResMut, Schedule, View, With, World};

const GRAIN: usize = 20;
const FULL: u32 = 150;
const REACH: f32 = 1.0;
const PERSONAL_SPACE: f32 = 2.0;

#[derive(Clone, Copy, Default)]
struct Position {
    x: f32,
    y: f32,
}

impl Position {
    fn distance(self, other: Self) -> f32 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The step of that length towards `goal`.
    fn step_to(self, goal: Self, length: f32) -> [f32; 2] {
        let scale = length / self.distance(goal).max(f32::EPSILON);
        [(goal.x - self.x) * scale, (goal.y - self.y) * scale]
    }

    /// The `n`th point of a sunflower spiral, which starts again after 200.
    fn spiral(n: u32) -> Self {
        let (radius, angle) = (4.0 * ((n % 200) as f32).sqrt(), n as f32 * 2.4);
        Self {
            x: radius * angle.cos(),
            y: radius * angle.sin(),
        }
    }
}

struct Berry;
struct Energy(u32);
/// The berry that a bird is after. It may have been eaten since.
struct Target(Option<Entity>);

struct Clock(u32);
#[derive(Default)]
struct Tally {
    born: u32,
    starved: u32,
}

type Birds<'w> = View<'w, (&'static Position, With<Energy>)>;
type Berries<'w> = View<'w, (Entity, &'static Position, With<Berry>)>;

fn bird(at: Position) -> (Position, Next<Position>, Energy, Target) {
    (at, Next(at), Energy(FULL), Target(None))
}

fn tick(mut clock: ResMut<Clock>) {
    clock.0 += 1;
}

fn grow(clock: Res<Clock>, commands: &mut Commands) {
    commands.spawn((Berry, Position::spiral(clock.0 * 7)));
}

/// A bird whose berry is gone picks the nearest one.
fn aim(mut birds: View<(&Position, &mut Target)>, berries: Berries) {
    birds.par_for_each(GRAIN, |(here, target)| {
        if !target.0.is_some_and(|berry| berries.contains(berry)) {
            let distances = berries
                .into_iter()
                .map(|(berry, at, ())| (here.distance(*at), berry));
            target.0 = distances
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, berry)| berry);
        }
    });
}

/// Each bird reads the old position of every other, and writes its own next one.
fn fly(mut birds: View<(&Position, &Target, &mut Next<Position>)>, flock: Birds, berries: Berries) {
    birds.par_for_each(GRAIN, |(&here, target, next)| {
        let berry = target.0.and_then(|berry| berries.get(berry));
        let pull = berry.map(|(_, &at, ())| here.step_to(at, 0.6));
        let close = flock
            .into_iter()
            .filter(|(other, ())| here.distance(**other) < PERSONAL_SPACE);
        let pushes = close.map(|(&other, ())| here.step_to(other, -0.1));
        next.0 = pushes.chain(pull).fold(here, |p, [x, y]| Position {
            x: p.x + x,
            y: p.y + y,
        });
    });
}

/// The first bird within reach of a berry eats it, and a chick hatches there.
fn eat(
    mut birds: View<(&Position, &mut Energy)>,
    berries: Berries,
    mut tally: ResMut<Tally>,
    commands: &mut Commands,
) {
    for (berry, &at, ()) in berries {
        if let Some((_, energy)) = birds.iter().find(|(bird, _)| bird.distance(at) < REACH) {
            energy.0 = FULL;
            tally.born += 1;
            commands.despawn(berry);
            commands.spawn(bird(at));
        }
    }
}

fn starve(
    mut birds: View<(Entity, &mut Energy)>,
    mut tally: ResMut<Tally>,
    commands: &mut Commands,
) {
    birds.par_record(GRAIN, commands, |(bird, energy), commands| {
        energy.0 -= 1;
        if energy.0 == 0 {
            commands.despawn(bird);
        }
    });
    tally.starved += commands.len() as u32;
}

fn main() {
    let mut world = World::new();
    world.add_resource(Clock(0));
    world.add_resource(Tally::default());
    world.spawn_batch((0..100).map(|n| bird(Position::spiral(n))));

    let mut frame = Schedule::new();
    frame.add_system(tick).add_system(grow);
    frame.add_system(aim).add_system(fly);
    frame.add_system(eat).add_system(starve);
    frame.add_exclusive(World::flip::<Position>);

    for second in 1..=8 {
        (0..60).for_each(|_| _ = frame.run(&mut world));
        let (birds, berries) = (world.read::<&Energy>().len(), world.read::<&Berry>().len());
        let Tally { born, starved } = world.resource().expect("added above");
        println!("{second} s: {birds} birds, {berries} berries; {born} born, {starved} starved");
    }
}
