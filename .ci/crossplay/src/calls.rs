//! Each kind of call, once. The libraries' own tests start threads and catch panics, so wasm32 cannot run them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ecs::prelude::*;
use scheduler::prelude::*;
use scheduler::{GraphBuilder, PerThread, Pool};

const LEN: usize = 5000;
const SUM: usize = LEN * (LEN - 1) / 2;

fn sum() -> usize {
    let sums = PerThread::new();
    scheduler::parallel_for(
        |chunk| sums.with(|| 0, |it| *it += chunk.sum::<usize>()),
        0..LEN,
    );
    sums.into_iter().sum()
}

fn loops() {
    assert_eq!(scheduler::keep_awake(sum), SUM);
    assert_eq!(Pool::new(1).unwrap().install(sum), SUM);
    assert_eq!(scheduler::try_parallel_for(|_| Err(7), 0..LEN), Err(7));
    let even: Vec<_> = (0..LEN).into_par_iter().filter(|it| it % 2 == 0).collect();
    assert!(even.into_iter().eq((0..LEN).step_by(2)));
    assert_eq!((0..LEN).par_bridge().sum::<usize>(), SUM);
}

fn tasks() {
    assert_eq!(scheduler::join(sum, sum), (SUM, SUM));
    let total = AtomicUsize::new(0);
    let add = || _ = total.fetch_add(sum(), Relaxed);
    scheduler::scope(|scope| (0..8).for_each(|_| scope.spawn(|_| add())));
    assert_eq!(total.swap(0, Relaxed), 8 * SUM);

    let mut graph = GraphBuilder::new();
    let last = graph.add_task("last", |()| assert_eq!(total.swap(1, Relaxed), 2 * SUM));
    for name in ["left", "right"] {
        let task = graph.add_task(name, |()| add());
        graph.add_dependency(last, task);
    }
    graph.build().unwrap().run(&());
    assert_eq!(total.load(Relaxed), 1);
}

fn work_across_frames() {
    let tasks = [scheduler::spawn(sum), scheduler::spawn_background(sum)];
    assert_eq!(scheduler::background(sum), SUM);
    let bridged = scheduler::background(|| (0..LEN).par_bridge().sum::<usize>());
    assert_eq!(bridged, SUM);
    assert_eq!(tasks.map(scheduler::Task::join), [SUM; 2]);
}

fn rollback() {
    #[derive(Bundle)]
    struct Unit {
        health: u32,
    }

    let mut world = World::new();
    let entity = world.spawn(Unit { health: 7 });
    let snapshot = Rollback::new().component::<u32>().take(&world).unwrap();
    world.despawn(entity).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get::<u32>(entity), Some(&7));
}

pub(crate) fn check() {
    loops();
    tasks();
    work_across_frames();
    rollback();
}
