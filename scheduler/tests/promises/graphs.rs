//! A graph's task starts when its dependencies are done, and no later.

use scheduler::{GraphBuilder, TaskId};

use crate::support::{Counter, Event, Random, fail, failure, in_pools};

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
