//! Transforms passed down a forest: each root has 9 children, and each of those has 10.

use ecs::{ChildOf, Entity, World};
use scheduler::Pool;

use super::BEVY;
use crate::{Answer, OURS, Row, SERIAL, Timer};

/// The three columns of a matrix, and a translation.
type Affine = [[f32; 3]; 4];

#[derive(Clone, Copy)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
struct Relative(Affine);

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
struct Absolute(Affine);

fn node(number: usize) -> (Relative, Absolute) {
    let x = (number % 64) as f32;
    let turn = [
        [0.6, 0.8, 0.0],
        [-0.8, 0.6, 0.0],
        [0.0, 0.0, 1.0],
        [x, 1.0, -x],
    ];
    (Relative(turn), Absolute::default())
}

/// Nodes are numbered depth first, so a parent comes before its children.
fn parent_of(number: usize) -> Option<usize> {
    let place = (number % 100).checked_sub(1)?;
    Some(
        number
            - if place % 11 == 0 {
                place + 1
            } else {
                place % 11
            },
    )
}

#[inline]
fn compose(parent: Option<&Absolute>, own: &Relative) -> Absolute {
    let Some(Absolute([x, y, z, origin])) = parent else {
        return Absolute(own.0);
    };
    // Plain loops, so that the arithmetic is inlined and does not hide the cost of the walk.
    let mut product = [[0.0; 3], [0.0; 3], [0.0; 3], *origin];
    for (column, [a, b, c]) in product.iter_mut().zip(&own.0) {
        for i in 0..3 {
            column[i] += a * x[i] + b * y[i] + c * z[i];
        }
    }
    Absolute(product)
}

fn answer(all: impl Iterator<Item = Absolute>) -> Answer {
    Answer::exact(all.map(|it| it.0.map(|column| column.map(f32::to_bits))))
}

pub(super) fn row(scale: usize) -> Row {
    let count = 100_000 * scale;
    let row = Row::new("ecs/propagate", "propagate 100,000 transforms", count, 10)
        .target(BEVY, 2.0)
        .side(OURS, "on the pool", move |timer| on_ours(timer, count))
        .side(OURS, "on one thread", move |timer| {
            let alone = Pool::new(1).expect("one thread needs no starting");
            alone.install(|| on_ours(timer, count))
        })
        .side(SERIAL, "arrays, parents first", move |timer| {
            let (own, mut all): (Vec<_>, Vec<_>) = (0..count).map(node).unzip();
            let parents = Vec::from_iter((0..count).map(parent_of));
            timer.time(|| {
                for (number, (own, parent)) in own.iter().zip(&parents).enumerate() {
                    all[number] = compose(parent.map(|it| &all[it]), own);
                }
            });
            answer(all.into_iter())
        });
    #[cfg(feature = "peers")]
    let row = on_bevy::add(row, count);
    row
}

/// Before each run, one leaf moves.
pub(super) fn changed_row(scale: usize) -> Row {
    const WHOLE: &str = "our `propagate`";
    let count = 100_000 * scale;
    let moved_leaf = move |run: &mut usize| {
        *run += 1;
        (*run * 7900 % count + 2, node(*run).0)
    };
    let side = move |timer: &mut Timer, propagate: fn(&mut World)| {
        let ((mut world, ids), mut run) = (forest(count), 0);
        propagate(&mut world);
        timer.time(|| {
            let (leaf, place) = moved_leaf(&mut run);
            *world.get_mut(ids[leaf]).unwrap() = place;
            propagate(&mut world);
        });
        answer(ids.iter().map(|&id| *world.get(id).unwrap()))
    };
    let title = "`propagate_changed`, one leaf of 100,000 moved";
    Row::new("ecs/propagate-changed", title, count, 20)
        .target(WHOLE, 20.0)
        .side(OURS, "", move |timer| {
            side(timer, |it| it.propagate_changed(compose))
        })
        .side(WHOLE, "", move |timer| {
            side(timer, |it| it.propagate(compose))
        })
        .side(SERIAL, "arrays, told which leaf", move |timer| {
            let ((own, mut all), mut run): ((Vec<_>, Vec<_>), _) =
                ((0..count).map(node).unzip(), 0);
            let mut set = |number, own: &Relative| {
                all[number] = compose(parent_of(number).map(|it| &all[it]), own)
            };
            own.iter()
                .enumerate()
                .for_each(|(number, own)| set(number, own));
            timer.time(|| {
                let (leaf, place) = moved_leaf(&mut run);
                set(leaf, &place);
            });
            answer(all.into_iter())
        })
}

fn forest(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ids = world.spawn_batch((0..count).map(node)).to_vec();
    for (number, &id) in ids.iter().enumerate() {
        if let Some(parent) = parent_of(number) {
            world.link::<ChildOf>(id, ids[parent]).unwrap();
        }
    }
    (world, ids)
}

fn on_ours(timer: &mut Timer, count: usize) -> Answer {
    let (mut world, ids) = forest(count);
    timer.time(|| world.propagate(compose));
    answer(ids.iter().map(|&id| *world.get(id).unwrap()))
}

#[cfg(feature = "peers")]
#[allow(
    unsafe_code,
    reason = "bevy has no safe way to write separate subtrees in parallel"
)]
mod on_bevy {
    use bevy_ecs::prelude::{
        ChildOf, Children, DetectChangesMut, Entity, IntoSystem, Query, System, Without, World,
    };

    use super::{Absolute, Answer, BEVY, Relative, Row, Timer, answer, compose, node, parent_of};
    use crate::stores::sides::inside_bevy_pool;

    type Roots<'w, 's> =
        Query<'w, 's, Entity, (Without<ChildOf>, bevy_ecs::prelude::With<Relative>)>;
    type Nodes<'w, 's> = Query<
        'w,
        's,
        (
            &'static Relative,
            &'static mut Absolute,
            Option<&'static Children>,
        ),
    >;

    /// # Safety
    /// Nobody else may be using the subtree of `id`.
    unsafe fn descend(nodes: &Nodes, id: Entity, parent: Option<&Absolute>) {
        // SAFETY: the caller's promise.
        let (own, mut absolute, children) = unsafe { nodes.get_unchecked(id) }.unwrap();
        *absolute.bypass_change_detection() = compose(parent, own);
        for &child in children.into_iter().flatten() {
            // SAFETY: a child's subtree is within its parent's, and the benchmark builds trees.
            unsafe { descend(nodes, child, Some(&absolute)) };
        }
    }

    pub(super) fn add(row: Row, count: usize) -> Row {
        fn serial(roots: Roots, nodes: Nodes) {
            // SAFETY: each tree is visited once.
            roots
                .iter()
                .for_each(|id| unsafe { descend(&nodes, id, None) });
        }
        fn parallel(roots: Roots, nodes: Nodes) {
            // SAFETY: each tree is visited once.
            roots
                .par_iter()
                .for_each(|id| unsafe { descend(&nodes, id, None) });
        }
        row.side(BEVY, "recursion", move |timer| {
            side(timer, count, IntoSystem::into_system(serial))
        })
        .side(BEVY, "par_iter over the roots", move |timer| {
            inside_bevy_pool(|| side(timer, count, IntoSystem::into_system(parallel)))
        })
    }

    fn side(timer: &mut Timer, count: usize, mut system: impl System<In = (), Out = ()>) -> Answer {
        let mut world = World::new();
        let ids: Vec<Entity> = world.spawn_batch((0..count).map(node)).collect();
        for (number, &id) in ids.iter().enumerate() {
            if let Some(parent) = parent_of(number) {
                world.entity_mut(id).insert(ChildOf(ids[parent]));
            }
        }
        system.initialize(&mut world);
        timer.time(|| system.run((), &mut world).unwrap());
        answer(ids.iter().map(|&id| *world.get(id).unwrap()))
    }
}
