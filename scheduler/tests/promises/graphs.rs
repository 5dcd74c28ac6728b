//! A graph's task starts when its dependencies are done, and no later.

use std::thread;
use std::time::Duration;

use scheduler::{GraphBuilder, TaskId};

use crate::support::{Counter, Event, Random, fail, failure, in_pools, on_a_thief};

#[test]
fn tasks_run_once_a_frame_after_their_dependencies() {
    in_pools(&[1, 2, 8], |_| {
        let mut random = Random(4);
        let runs: Vec<Counter> = (0..300).map(|_| Counter::default()).collect();
        let (runs, mut builder) = (&runs, GraphBuilder::new());
        let mut ids: Vec<TaskId> = Vec::new();
        for index in 0..runs.len() {
            let before: Vec<usize> = (0..random.below(4).min(index))
                .map(|_| random.below(index))
                .collect();
            let checked = before.clone();
            ids.push(builder.add_task("task", move |frame: &usize| {
                assert!(checked.iter().all(|&other| runs[other].get() == frame + 1));
                assert_eq!(runs[index].add(1), *frame);
            }));
            before
                .into_iter()
                .for_each(|other| builder.add_dependency(ids[index], ids[other]));
        }
        let mut graph = builder.build().unwrap();
        (0..10).for_each(|frame| graph.run(&frame));
        assert!(runs.iter().all(|count| count.get() == 10));
        GraphBuilder::new().build().unwrap().run(&());
    });
}

#[test]
fn a_task_waits_for_its_own_dependencies_only() {
    in_pools(&[2], |_| {
        let mut builder = GraphBuilder::new();
        builder.add_task("slow", Event::wait);
        let first = builder.add_task("first", |_| {});
        let second = builder.add_task("second", Event::set);
        builder.add_dependency(second, first);
        builder.build().unwrap().run(&Event::default());
    });
}

#[test]
fn a_cycle_is_named_without_the_tasks_around_it() {
    let mut builder = GraphBuilder::new();
    let [behind, a, b, c, ahead] =
        ["behind", "a", "b", "c", "ahead"].map(|name| builder.add_task(name, |()| {}));
    for (task, runs_after) in [(behind, a), (a, ahead), (a, b), (b, c), (c, a)] {
        builder.add_dependency(task, runs_after);
    }
    assert_eq!(
        builder.build().unwrap_err().to_string(),
        "the task graph has a cycle: `a` waits for `b` waits for `c` waits for `a`"
    );

    let mut builder = GraphBuilder::new();
    let own = builder.add_task("itself", |()| {});
    builder.add_dependency(own, own);
    assert_eq!(builder.build().unwrap_err().tasks(), ["itself"]);
}

#[test]
#[should_panic = "a task of another graph"]
fn a_task_of_another_builder_is_refused() {
    let (mut one, mut other) = (GraphBuilder::new(), GraphBuilder::new());
    let ids = (one.add_task("a", |()| {}), other.add_task("b", |()| {}));
    one.add_dependency(ids.0, ids.1);
}

#[test]
fn a_graph_crosses_catch_unwind_and_threads() {
    fn check<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe + Send + Sync>(graph: T) -> T {
        graph
    }
    let mut builder = GraphBuilder::new();
    builder.add_task("fails", |()| fail(2));
    let mut graph = check(builder.build().unwrap());
    assert!(std::panic::catch_unwind(move || graph.run(&())).is_err());
}

#[test]
fn a_panic_stops_the_run_and_the_graph_runs_again() {
    in_pools(&[1, 3], |_| {
        let (after, mut builder) = (Counter::default(), GraphBuilder::new());
        let first = builder.add_task("first", |fails: &bool| _ = fails.then(|| fail(9)));
        let second = builder.add_task("second", |_| _ = after.add(1));
        builder.add_dependency(second, first);
        let mut graph = builder.build().unwrap();
        assert_eq!((failure(|| graph.run(&true)), after.get()), (9, 0));
        graph.run(&false);
        assert_eq!(after.get(), 1);
    });
}

#[test]
fn pinned_tasks_run_on_the_caller_and_in_order() {
    in_pools(&[1, 2, 5], |_| {
        let (caller, mut random) = (thread::current().id(), Random(3));
        let runs: Vec<Counter> = (0..150).map(|_| Counter::default()).collect();
        let (mut builder, mut tasks, runs) = (GraphBuilder::new(), Vec::new(), &runs);
        for index in 0..runs.len() {
            let is_pinned = random.below(3) == 0;
            let earlier: Vec<usize> = (0..index.min(2)).map(|_| random.below(index)).collect();
            let waits_for = earlier.clone();
            let task = builder.add_task("task", move |frame: &usize| {
                assert!(!is_pinned || thread::current().id() == caller);
                assert!(waits_for.iter().all(|&it| runs[it].get() == frame + 1));
                assert_eq!(runs[index].add(1), *frame);
            });
            (earlier.iter()).for_each(|&it| builder.add_dependency(task, tasks[it]));
            (0..2 * usize::from(is_pinned)).for_each(|_| builder.pin_to_caller(task));
            tasks.push(task);
        }
        let mut graph = builder.build().unwrap();
        (0..20).for_each(|frame| graph.run(&frame));
        assert!(runs.iter().all(|runs| runs.get() == 20));
    });
}

#[test]
fn a_pinned_task_does_not_run_inside_another_tasks_wait() {
    in_pools(&[3], |_| {
        let (is_waiting, has_waited) = (Event::default(), Event::default());
        let mut builder = GraphBuilder::new();
        let waits = builder.add_task("waits", |()| {
            on_a_thief(|| (is_waiting.set(), thread::sleep(Duration::from_millis(20))).1);
            has_waited.set();
        });
        let meanwhile = builder.add_task("meanwhile", |()| is_waiting.wait());
        let pinned = builder.add_task("pinned", |()| assert!(has_waited.is_set()));
        builder.add_dependency(pinned, meanwhile);
        builder.pin_to_caller(waits);
        builder.pin_to_caller(pinned);
        builder.build().unwrap().run(&());
    });
}

#[test]
fn a_pinned_task_does_not_wait_for_unrelated_ones() {
    in_pools(&[3], |_| {
        let (caller, has_run) = (thread::current().id(), Event::default());
        let (came, mut builder) = (Event::default(), GraphBuilder::new());
        // The first keeps the caller away, until a worker has the slow one.
        let first = builder.add_task("first", |()| came.wait());
        builder.add_task("slow", |()| (came.set(), has_run.wait()).1);
        let before = builder.add_task("before", |()| thread::sleep(Duration::from_millis(5)));
        let pinned = builder.add_task("pinned", |()| {
            assert_eq!(thread::current().id(), caller);
            has_run.set();
        });
        builder.add_dependency(pinned, before);
        builder.pin_to_caller(first);
        builder.pin_to_caller(pinned);
        builder.build().unwrap().run(&());
    });
}

#[test]
fn a_panic_ends_the_wait_for_a_pinned_task() {
    in_pools(&[1, 3], |_| {
        let (runs, mut builder) = (Counter::default(), GraphBuilder::new());
        let tasks = [0, 1, 2, 3].map(|index| {
            let runs = &runs;
            builder.add_task("task", move |&failing: &usize| match index == failing {
                true => fail(index),
                false => _ = runs.add(1),
            })
        });
        (tasks.windows(2)).for_each(|pair| builder.add_dependency(pair[1], pair[0]));
        builder.pin_to_caller(tasks[1]);
        builder.pin_to_caller(tasks[3]);
        let mut graph = builder.build().unwrap();
        (0..4).for_each(|failing| assert_eq!(failure(|| graph.run(&failing)), failing));
        graph.run(&4);
        assert_eq!(runs.get(), 1 + 2 + 3 + 4);
    });
}

#[test]
fn pinned_tasks_that_a_panic_has_left_ready_run_once_in_the_next_frame() {
    in_pools(&[1, 2], |_| {
        let runs: [Counter; 7] = Default::default();
        let mut builder = GraphBuilder::new();
        for runs in &runs {
            let task = builder.add_task("pinned", |fails| {
                _ = if *fails { fail(1) } else { runs.add(1) }
            });
            builder.pin_to_caller(task);
        }
        let mut graph = builder.build().unwrap();
        assert_eq!(failure(|| graph.run(&true)), 1);
        graph.run(&false);
        assert!(runs.iter().all(|it| it.get() == 1));
    });
}
