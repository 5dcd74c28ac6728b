//! Recording changes and then applying them, in a world and a list that are warm.

use ecs::{Commands, Entity};

use super::{BEVY, components::*, sides::Ours, store::Store};
use crate::{Answer, OURS, Row, Timer};

pub(super) fn rows(scale: usize) -> [Row; 2] {
    let count = 10_000 * scale;
    let row = |id, title| Row::new(id, title, count, 12).target(BEVY, 2.0);
    let spawn =
        row("ecs/commands-spawn", "record and apply 10,000 spawns").side(OURS, "", move |timer| {
            let mut commands = Commands::new();
            let healths = |world: &mut Ours| world.read::<&Health>().iter().copied().collect();
            time_spawns(timer, Ours::clear, healths, |world| {
                (0..count).for_each(|number| commands.spawn(full(number)));
                commands.apply(world);
            })
        });
    let add =
        row("ecs/commands-add", "record and apply 10,000 adds").side(OURS, "", move |timer| {
            let mut commands = Commands::new();
            time_adds(timer, count, |world: &mut Ours, ids: &[Entity]| {
                (ids.iter().zip(0..)).for_each(|(&id, value)| commands.add(id, Tag::<0>(value)));
                commands.apply(world);
            })
        });
    #[cfg(feature = "peers")]
    let (spawn, add) = (on_peers::spawn(spawn, count), on_peers::add(add, count));
    [spawn, add]
}

/// Times `spawn` on a store that has been emptied.
fn time_spawns<S: Default>(
    timer: &mut Timer,
    empty: impl Fn(&mut S),
    healths: impl Fn(&mut S) -> Vec<Health>,
    spawn: impl FnMut(&mut S),
) -> Answer {
    let mut store = S::default();
    timer.time_each(&mut store, empty, spawn);
    let mut healths: Vec<u32> = healths(&mut store).iter().map(|it| it.0).collect();
    healths.sort_unstable();
    Answer::exact(healths)
}

/// Times `add`, which gives each entity its place in the list as a tag.
fn time_adds<S: Store>(
    timer: &mut Timer,
    count: usize,
    mut add: impl FnMut(&mut S, &[S::Id]),
) -> Answer {
    let (mut store, ids) = S::populated(count);
    store.add_tags(&ids);
    timer.time_each(&mut store, |it| it.remove_tags(&ids), |it| add(it, &ids));
    Answer::exact(ids.iter().map(|&id| store.tag(id)))
}

#[cfg(feature = "peers")]
mod on_peers {
    use bevy_ecs::{
        prelude::{Commands, Component, Entity, With, World},
        world::CommandQueue,
    };

    use super::{BEVY, Row, time_adds, time_spawns};
    use crate::stores::{
        HECS,
        components::*,
        sides::{Bevy, Hecs, SparseTag},
        store::Forms,
    };

    pub(super) fn spawn(row: Row, count: usize) -> Row {
        let forms: Forms<fn(Commands, usize)> = vec![
            ("spawn", |mut commands, count| {
                (0..count).for_each(|number| _ = commands.spawn(full(number)));
            }),
            ("spawn_batch", |mut commands, count| {
                commands.spawn_batch((0..count).map(full));
            }),
        ];
        let row = row.each(forms, |row, (form, record)| {
            row.side(BEVY, form, move |timer| {
                let empty = |world: &mut World| {
                    let mut all = world.query_filtered::<Entity, With<Health>>();
                    for id in Vec::from_iter(all.iter(world)).into_iter().rev() {
                        world.despawn(id);
                    }
                };
                let healths =
                    |world: &mut World| world.query::<&Health>().iter(world).copied().collect();
                let mut queue = CommandQueue::default();
                time_spawns(timer, empty, healths, |world| {
                    record(Commands::new(&mut queue, world), count);
                    queue.apply(world);
                })
            })
        });
        row.side(HECS, "", move |timer| {
            let mut commands = hecs::CommandBuffer::new();
            let healths = |world: &mut hecs::World| {
                world.query_mut::<&Health>().into_iter().copied().collect()
            };
            time_spawns(timer, hecs::World::clear, healths, |world| {
                (0..count).for_each(|number| commands.spawn(full(number)));
                commands.run_on(world);
            })
        })
    }

    pub(super) fn add(row: Row, count: usize) -> Row {
        let row = add_on_bevy::<false, _>(row, count, "", Tag::<0>);
        let row = add_on_bevy::<true, _>(row, count, ", sparse-set tags", SparseTag::<0>);
        row.side(HECS, "", move |timer| {
            let mut commands = hecs::CommandBuffer::new();
            time_adds(timer, count, |hecs: &mut Hecs, ids| {
                for (&id, value) in ids.iter().zip(0..) {
                    commands.insert_one(id, Tag::<0>(value));
                }
                commands.run_on(&mut hecs.world);
            })
        })
    }

    fn add_on_bevy<const SPARSE: bool, T: Component>(
        row: Row,
        count: usize,
        storage: &str,
        tag: impl Fn(u32) -> T + Copy + 'static,
    ) -> Row {
        row.each(
            [("insert", false), ("insert_batch", true)],
            |row, (form, batch)| {
                row.side(BEVY, format!("{form}{storage}"), move |timer| {
                    let mut queue = CommandQueue::default();
                    time_adds(timer, count, |bevy: &mut Bevy<SPARSE>, ids| {
                        let mut commands = Commands::new(&mut queue, &bevy.world);
                        let tags = ids.iter().copied().zip((0..).map(tag));
                        if batch {
                            commands.insert_batch(Vec::from_iter(tags));
                        } else {
                            tags.for_each(|(id, tag)| _ = commands.entity(id).insert(tag));
                        }
                        queue.apply(&mut bevy.world);
                    })
                })
            },
        )
    }
}
