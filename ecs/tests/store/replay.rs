//! A client that mispredicts, restores and replays must match a host that never did, in a game that
//! uses every feature at random.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use ecs::prelude::*;
use scheduler::prelude::*;

use crate::support::{Random, Tag, on_threads, tag, tags};

/// All that happens in a frame follows from this.
struct Input(u64);

/// Every entity has one, whose hook notes the handle.
#[derive(Clone)]
struct Born;

/// Names an entity that may be dead.
#[derive(Clone)]
struct Aim(Entity);

#[derive(Clone)]
struct Hit(Entity, usize);

/// A digest of all that one system has been shown.
#[derive(Clone, Default)]
struct Seen<const N: usize>(DefaultHasher);

/// Numbers the entities in the order of their births, which is the same in client and host.
#[derive(Clone, Default)]
struct Births(HashMap<Entity, usize>);

struct Owns;
struct Follows;

impl Relation for Owns {
    const CASCADES: bool = true;
}

impl Relation for Follows {
    const CASCADES: bool = false;
}

fn meddle(world: &mut World) {
    let mut random = Random(world.resource::<Input>().unwrap().0);
    for _ in 0..random.below(30) {
        let [a, b] = [(); 2].map(|()| {
            let index = random.below(world.len() + 5) as u32;
            world.entity_at(index).unwrap_or(Entity::PLACEHOLDER)
        });
        let n = random.below(1000);
        match random.below(16) {
            0 | 1 => _ = world.spawn((Born, n)),
            2 => _ = world.spawn_batch((0..n % 9).map(|k| (Aim(a), n + k, Born, 0_u64))),
            3 => {
                let mut bundle = DynamicBundle::new();
                bundle.add(Next(n)).add(Born).add(n / 2).add(0_u64);
                world.spawn_dynamic(bundle);
            }
            4 | 5 => _ = world.despawn(a),
            6 if world.contains(a) => tag(world, a, n),
            7 => _ = world.remove::<usize>(a),
            8 => _ = world.add(a, n),
            9 => _ = world.link::<ChildOf>(a, b),
            10 if n < 200 => _ = world.link::<Owns>(a, b),
            11 => _ = world.link::<Follows>(a, b),
            12 => _ = world.unlink::<ChildOf>(a),
            13 => world.send(Hit(a, n)),
            14 if n < 300 => world.flip::<usize>(),
            14 if n < 500 => (world.query::<(&mut usize, With<Tag<1>>)>().iter())
                .for_each(|(value, ())| *value += 1),
            15 if n < 20 => world.clear(),
            15 if n < 100 => world.shrink_to_fit(),
            _ => {}
        }
    }
    world.propagate(|parent: Option<&u64>, &n: &usize| parent.unwrap_or(&0) + n as u64);
}

fn shoot(
    mut all: View<(Entity, Mut<usize>)>,
    (input, spawner): (Res<Input>, Spawner),
    commands: &mut Commands,
) {
    all.par_record(3, commands, |(entity, mut n), commands| {
        match Random(input.0 ^ *n as u64).below(40) {
            0 => {
                let shot = spawner.spawn(commands, (Born, *n + 7, Aim(entity)));
                commands.link::<ChildOf>(shot, entity);
                commands.add(entity, Aim(shot));
            }
            1 => commands.despawn(entity),
            2 => commands.remove::<Tag<0>>(entity),
            3 => commands.add(entity, Tag::<4>),
            4 | 5 => *n += 1,
            _ => {}
        }
    });
}

fn aim(mut all: View<(&Aim, &usize)>, mut hits: EventWriter<Hit>) {
    let firing = all.par_iter().filter(|it| it.1 % 5 == 0);
    scheduler::background(|| hits.par_extend(firing.map(|(aim, &n)| Hit(aim.0, n))));
}

fn look<const N: usize>(
    (mut added, mut changed, mut removed): (Added<usize>, Changed<usize>, Removed<usize>),
    (mut hits, births, input): (EventReader<Hit>, Res<Births>, Res<Input>),
    mut seen: ResMut<Seen<N>>,
) {
    let birth = |entity| births.0.get(&entity);
    let seen = &mut seen.0;
    Vec::from_iter(added.iter().map(|(it, n)| (birth(it), n))).hash(seen);
    Vec::from_iter(changed.iter().map(|(it, n)| (birth(it), n))).hash(seen);
    Vec::from_iter(removed.iter().map(birth)).hash(seen);
    let reached = hits.read().take(input.0 as usize % 64);
    Vec::from_iter(reached.map(|hit| (birth(hit.0), hit.1))).hash(seen);
}

struct Game {
    world: World,
    frame: Schedule,
    /// Every handle that the world has issued, in any future.
    issued: Arc<Mutex<HashSet<Entity>>>,
}

impl Game {
    fn new() -> Self {
        let (mut world, issued) = (World::new(), Arc::new(Mutex::new(HashSet::new())));
        let all = Arc::clone(&issued);
        world.on_add::<Born>(move |entity, _, commands| {
            assert!(all.lock().unwrap().insert(entity), "it was issued before");
            commands.defer(move |world| {
                let births = &mut world.resource_mut::<Births>().unwrap().0;
                births.insert(entity, births.len());
            });
        });
        world.on_remove::<Aim>(|_, aim, commands| commands.add(aim.0, Tag::<3>));
        world.on_remove::<Tag<2>>(|_, _, commands| commands.spawn((Born, 2_usize)));
        world.add_resource(Births::default());
        world.add_resource(Seen::<0>::default());
        world.add_resource(Seen::<1>::default());
        world.add_resource(Seen::<2>::default());

        let one_in = |period| move |input: Res<Input>| Random(input.0).below(period) == 0;
        let (mut frame, mut seldom) = (Schedule::new(), Schedule::new());
        seldom.add_system(look::<2>);
        frame.add_exclusive(meddle);
        frame.add_system(look::<0>.run_if(one_in(2)));
        frame.add_system(shoot).add_system(aim);
        frame.add_system(look::<1>.run_if(one_in(3)));
        frame.add_schedule_if(one_in(7), seldom);
        Self {
            world,
            frame,
            issued,
        }
    }

    fn step(&mut self, input: u64) -> u64 {
        self.world.add_resource(Input(input));
        self.frame.run(&mut self.world);
        self.digest()
    }

    /// Of all that can be read from the world.
    fn digest(&self) -> u64 {
        let (world, mut digest) = (&self.world, DefaultHasher::new());
        let index = |entity| world.index_of(entity);
        for (entity, values, aim) in
            world.read::<(Entity, (Option<&usize>, Option<&u64>), Option<&Aim>)>()
        {
            assert_eq!(world.entity_at(index(entity).unwrap()), Some(entity));
            (index(entity), values, aim.map(|it| index(it.0))).hash(&mut digest);
            world.get::<Next<usize>>(entity).hash(&mut digest);
            world
                .entity(entity)
                .unwrap()
                .component_names()
                .count()
                .hash(&mut digest);
            Vec::from_iter(world.sources::<ChildOf>(entity).map(index)).hash(&mut digest);
            Vec::from_iter(world.sources::<Follows>(entity).map(index)).hash(&mut digest);
            world.target::<Owns>(entity).map(index).hash(&mut digest);
        }
        let list = world.entities_with::<usize>().iter();
        Vec::from_iter(list.map(|&it| index(it))).hash(&mut digest);
        let seen = [
            world.resource::<Seen<0>>().unwrap().0.finish(),
            world.resource::<Seen<1>>().unwrap().0.finish(),
            world.resource::<Seen<2>>().unwrap().0.finish(),
        ];
        (world.len(), seen).hash(&mut digest);
        digest.finish()
    }
}

/// A snapshot, with what is expected of it.
#[derive(Default)]
struct Saved {
    snapshot: Snapshot,
    live: HashSet<Entity>,
    /// The number of frames played, if none was mispredicted.
    frames: Option<usize>,
    digest: u64,
}

/// A copy of the world's numbers that is kept only by what `Watched` reports.
#[derive(Default)]
struct Renderer {
    watcher: SystemState<Watched<'static, usize>>,
    sprites: HashMap<Entity, usize>,
}

impl Renderer {
    fn draw(&mut self, world: &mut World) {
        self.watcher.run(world, |mut watched| {
            assert!(
                watched
                    .removed()
                    .all(|it| self.sprites.remove(&it).is_some())
            );
            self.sprites
                .extend(watched.changed().map(|(it, &n)| (it, n)));
        });
        let all = world.read::<(Entity, &usize)>().into_iter();
        assert_eq!(self.sprites, all.map(|(it, &n)| (it, n)).collect());
    }
}

fn rollback() -> Rollback {
    (tags().component::<Born>().component::<Aim>())
        .leave_out::<Input>()
        .component::<usize>()
        .component::<Next<usize>>()
        .component::<u64>()
        .resource::<Births>()
        .resource::<Seen<0>>()
        .resource::<Seen<1>>()
        .resource::<Seen<2>>()
        .event::<Hit>()
}

/// Plays `inputs` with wrong guesses and jumps both ways in time. `digests` are the host's.
fn play_client(inputs: &[u64], digests: &[u64], mut random: Random) {
    let (mut game, mut renderer, rollback) = (Game::new(), Renderer::default(), rollback());
    let mut pending = Commands::new();
    let save = |game: &Game, frames, saved: &mut Saved| {
        rollback.retake(&game.world, &mut saved.snapshot).unwrap();
        saved.live = game.world.read::<Entity>().into_iter().collect();
        (saved.frames, saved.digest) = (frames, game.digest());
    };
    // The first is the furthest frame that is right. The others are of any frame, right or wrong.
    let mut saves: [Saved; 5] = Default::default();
    saves.iter_mut().for_each(|it| save(&game, Some(0), it));
    let mut frames = Some(0);
    while frames != Some(inputs.len()) {
        match (random.below(10), frames) {
            (0..5, Some(played)) => {
                assert_eq!(game.step(inputs[played]), digests[played], "frame {played}");
                frames = Some(played + 1);
                if frames > saves[0].frames {
                    save(&game, frames, &mut saves[0]);
                }
            }
            (0..2 | 5, _) => {
                game.step(random.below(1 << 30) as u64);
                frames = None;
            }
            (6, _) => save(&game, frames, &mut saves[1 + random.below(4)]),
            (7, _) => {
                // They are never applied before the next restore.
                for _ in 0..random.below(20) {
                    let handle = game.world.spawner().spawn(&mut pending, ());
                    assert!(game.issued.lock().unwrap().insert(handle));
                }
                if random.below(2) == 0 {
                    pending = Commands::new();
                }
            }
            _ => {
                let saved = &saves[random.below(10).saturating_sub(5)];
                game.world.restore(&saved.snapshot).unwrap();
                assert_eq!(pending.len(), pending.apply(&mut game.world));
                assert_eq!(game.digest(), saved.digest);
                for handle in &*game.issued.lock().unwrap() {
                    assert_eq!(game.world.contains(*handle), saved.live.contains(handle));
                }
                frames = saved.frames;
            }
        }
        if random.below(3) == 0 {
            renderer.draw(&mut game.world);
        }
    }
}

#[test]
fn a_client_that_mispredicts_and_replays_matches_the_host() {
    for seed in 0..8 {
        println!("seed {seed}");
        let (mut random, mut host) = (Random(seed), Game::new());
        let inputs = [(); 40].map(|()| random.below(1 << 30) as u64);
        let digests = on_threads(1, || inputs.map(|input| host.step(input)));
        assert!(host.issued.lock().unwrap().len() > 100);
        let threads = [1, 2, 3, 8][seed as usize % 4];
        on_threads(threads, || play_client(&inputs, &digests, random));
    }
}
