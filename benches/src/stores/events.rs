//! One system sends events, and the next reads them.

use ecs::{EventReader, EventWriter, ResMut, Schedule, World};

use super::BEVY;
use crate::{Answer, OURS, Row, SERIAL, Timer};

#[derive(Clone, Copy)]
#[cfg_attr(feature = "peers", derive(bevy_ecs::message::Message))]
struct Damage {
    target: u32,
    amount: u32,
}

#[cfg_attr(feature = "peers", derive(bevy_ecs::resource::Resource))]
struct Total(u64);

fn damages(count: u32) -> impl Iterator<Item = Damage> {
    (0..count).map(|target| Damage {
        target,
        amount: target % 7,
    })
}

fn sum<'a>(damages: impl Iterator<Item = &'a Damage>) -> u64 {
    damages.map(|it| u64::from(it.target ^ it.amount)).sum()
}

pub(super) fn row(scale: usize) -> Row {
    let items = 10_000 * scale;
    let count = items as u32;
    let row = Row::new("ecs/events", "send and read 10,000 events", items, 100)
        .target(BEVY, 1.0)
        .side(OURS, "send", move |timer| {
            on_ours(timer, move |mut to| {
                damages(count).for_each(|it| to.send(it))
            })
        })
        .side(OURS, "extend", move |timer| {
            on_ours(timer, move |mut to| to.extend(damages(count)))
        })
        .side(SERIAL, "a Vec", move |timer| {
            let (mut sent, mut total) = (Vec::new(), 0);
            timer.time(|| {
                sent.clear();
                sent.extend(damages(count));
                total += sum(std::hint::black_box(&sent).iter());
            });
            Answer::exact([total])
        });
    #[cfg(feature = "peers")]
    let row = on_bevy::add(row, count);
    row
}

fn on_ours(timer: &mut Timer, send: impl Fn(EventWriter<Damage>) + Send + 'static) -> Answer {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.add_resource(Total(0));
    schedule
        .add_system(move |to: EventWriter<Damage>| send(to))
        .add_system(|mut from: EventReader<Damage>, mut total: ResMut<Total>| {
            total.0 += sum(from.read());
        });
    timer.time(|| _ = schedule.run(&mut world));
    Answer::exact(world.resource::<Total>().map(|total| total.0))
}

#[cfg(feature = "peers")]
mod on_bevy {
    use bevy_ecs::{
        message::{MessageReader, MessageWriter, Messages},
        prelude::{IntoScheduleConfigs, ResMut, Schedule, World},
        schedule::SingleThreadedExecutor,
    };

    use super::{Answer, BEVY, Damage, Row, Timer, Total, damages, sum};

    pub(super) fn add(row: Row, count: u32) -> Row {
        row.side(BEVY, "write", move |timer| {
            side(timer, move |mut to| {
                damages(count).for_each(|it| _ = to.write(it))
            })
        })
        .side(BEVY, "write_batch", move |timer| {
            side(timer, move |mut to| _ = to.write_batch(damages(count)))
        })
    }

    fn side(
        timer: &mut Timer,
        send: impl Fn(MessageWriter<Damage>) + Send + Sync + 'static,
    ) -> Answer {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        world.insert_resource(Total(0));
        world.init_resource::<Messages<Damage>>();
        let write = move |to: MessageWriter<Damage>| send(to);
        let read = |mut from: MessageReader<Damage>, mut total: ResMut<Total>| {
            total.0 += sum(from.read());
        };
        schedule
            .set_executor(SingleThreadedExecutor::new())
            .set_apply_final_deferred(false);
        schedule.add_systems((write, read).chain_ignore_deferred());
        timer.time(|| {
            schedule.run(&mut world);
            world.resource_mut::<Messages<Damage>>().update();
        });
        Answer::exact([world.resource::<Total>().0])
    }
}
