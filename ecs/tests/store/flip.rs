//! Only what was lent for writing since the last flip flips.

use ecs::prelude::*;

use crate::support::{Random, Tag, tag, tags};

#[test]
fn a_filter_or_a_pause_keeps_the_value() {
    struct Paused;
    fn walk(all: View<(&u32, &mut Next<u32>, Without<Tag<0>>)>) {
        all.into_iter().for_each(|(at, next, ())| next.0 = at + 1);
    }
    let (mut world, mut frame) = (World::new(), Schedule::new());
    let walker = world.spawn((10_u32, Next(0_u32)));
    let statue = world.spawn((50_u32, Next(0_u32), Tag::<0>));
    let is_playing = |paused: Option<Res<Paused>>| paused.is_none();
    (frame.add_system(walk.run_if(is_playing))).add_exclusive(World::flip::<u32>);
    for (pauses, expected) in [
        (true, 10),
        (false, 11),
        (false, 12),
        (true, 12),
        (true, 12),
        (false, 13),
    ] {
        match pauses {
            true => world.add_resource(Paused),
            false => world.remove_resource(),
        };
        frame.run(&mut world);
        assert_eq!(world.get::<u32>(walker), Some(&expected));
        assert_eq!(world.get::<u32>(statue), Some(&50));
    }
}

#[derive(Clone)]
struct Cell {
    entity: Entity,
    values: [usize; 2],
    is_written: bool,
}

impl Cell {
    fn write(&mut self, value: usize) {
        (self.values[1], self.is_written) = (value, true);
    }
}

#[test]
fn random_writes_moves_and_restores_flip_as_a_model_says() {
    let rollback = tags().component::<usize>().component::<Next<usize>>();
    for seed in 0..40 {
        let (mut world, mut random, mut cells) = (World::new(), Random(seed), Vec::<Cell>::new());
        let mut saved = (rollback.take(&world).unwrap(), cells.clone());
        for value in 0..400 {
            let place = random.below(cells.len().max(1));
            match (random.below(12), cells.get_mut(place)) {
                (0, Some(_)) => world.despawn(cells.swap_remove(place).entity).unwrap(),
                (1, Some(cell)) => tag(&mut world, cell.entity, random.below(4)),
                (2, Some(cell)) => {
                    world.get_mut::<Next<usize>>(cell.entity).unwrap().0 = value;
                    cell.write(value);
                }
                (3, Some(cell)) => {
                    world
                        .add_bundle(cell.entity, (Next(value), Tag::<2>))
                        .unwrap();
                    cell.write(value);
                }
                (4, _) => {
                    for (entity, next, ()) in
                        world.query::<(Entity, &mut Next<usize>, Without<Tag<0>>)>()
                    {
                        next.0 = value;
                        cells
                            .iter_mut()
                            .find(|it| it.entity == entity)
                            .unwrap()
                            .write(value);
                    }
                }
                (5, Some(cell)) => {
                    for (entity, mut next) in world.query::<(Entity, Mut<Next<usize>>)>() {
                        if entity == cell.entity {
                            next.0 = value;
                            cell.write(value);
                        }
                    }
                }
                (6 | 7, _) => {
                    world.flip::<usize>();
                    for cell in &mut cells {
                        cell.values
                            .rotate_left(std::mem::take(&mut cell.is_written).into());
                    }
                }
                (8, _) if value % 2 == 0 => {
                    rollback.retake(&world, &mut saved.0).unwrap();
                    saved.1.clone_from(&cells);
                }
                (8, _) => {
                    world.restore(&saved.0).unwrap();
                    cells.clone_from(&saved.1);
                }
                _ => cells.push(Cell {
                    entity: world.spawn((value, Next(usize::MAX))),
                    values: [value, usize::MAX],
                    is_written: false,
                }),
            }
            for cell in &cells {
                let (now, next) = world
                    .read::<(&usize, &Next<usize>)>()
                    .get(cell.entity)
                    .unwrap();
                assert_eq!([*now, next.0], cell.values, "seed {seed}, step {value}");
            }
        }
    }
}
