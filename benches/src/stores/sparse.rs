//! A sparse component comes and goes. The peers do the same work as for a component in a table.

use super::{BEVY, SHIPYARD, components::Tag, sides::Ours, store::Store};
use crate::{OURS, Row, SERIAL};

pub(super) fn row(scale: usize) -> Row {
    let count = 10_000 * scale;
    let title = "insert and remove a sparse component, 10,000 entities";
    let row = (Row::new("ecs/sparse", title, count, 40).target(SHIPYARD, 1.0))
        .target(BEVY, 3.0)
        .side(OURS, "", move |timer| {
            let (mut world, ids) = Ours::populated(count);
            timer.time(|| {
                let mut tags = world.sparse_mut::<Tag<0>>();
                for (&id, value) in ids.iter().zip(0..) {
                    _ = tags.insert(id, Tag(value));
                }
                assert_eq!(tags.len(), count);
                ids.iter().for_each(|&id| _ = tags.remove(id));
            });
            assert!(world.sparse::<Tag<0>>().is_empty());
            world.answer(&ids)
        })
        .side(SERIAL, "an array of options", move |timer| {
            let mut tags = vec![None; count];
            timer.time(|| {
                (tags.iter_mut().zip(0..)).for_each(|(tag, value)| *tag = Some(Tag::<0>(value)));
                std::hint::black_box(&mut tags).fill(None);
            });
            let (mut world, ids) = Ours::populated(count);
            world.answer(&ids)
        });
    #[cfg(feature = "peers")]
    let row = {
        use super::{add_forms, changes::AddAndRemove, sides::Bevy};
        let row = add_forms::<shipyard::World, _>(row, AddAndRemove(count));
        add_forms::<Bevy<true>, _>(row, AddAndRemove(count))
    };
    row
}
