//! The timeline. A recorder sees the whole process, so each test has its own.

use std::thread;
use std::time::Duration;

use scheduler::{
    GraphBuilder, Recorder, SpanKind, Timeline, background, label, parallel_for, spawn,
    spawn_background,
};
use serde_json::Value;

use crate::support::{Counter, Event, alone, on_a_thief, singles, wait_until};

fn events(timeline: &Timeline) -> Vec<Value> {
    let mut json = Vec::new();
    timeline.write_chrome_trace(&mut json).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["traceEvents"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn shows_labels_threads_steals_and_sleeps() {
    const NAME: &str = "a \"quoted\\\" näme\n";
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let recorder = Recorder::start(10_000).unwrap();
        assert!(Recorder::start(1).is_err());
        label(NAME, || {
            on_a_thief(|| thread::sleep(Duration::from_millis(200)))
        });
        label("pass", || parallel_for(|_| {}, singles(10)));
        let mut builder = GraphBuilder::new();
        builder.add_task("node", |()| {});
        builder.build().unwrap().run(&());

        let events = events(&recorder.finish());
        let find = |category: &str, name: &str| {
            let found = events
                .iter()
                .find(|event| event["cat"] == category && event["name"] == name);
            found.unwrap_or_else(|| panic!("no {category} {name}"))
        };
        let (caller, thief) = (find("label", NAME), find("stolen", NAME));
        assert_ne!(caller["tid"], thief["tid"]);
        assert_eq!(find("steal", "steal")["tid"], thief["tid"]);
        assert!(
            caller["dur"].as_f64() >= thief["dur"].as_f64()
                && thief["dur"].as_f64() >= Some(200_000.0)
        );
        assert!(
            events
                .iter()
                .any(|event| event["cat"] == "sleep" && event["tid"] == caller["tid"])
        );
        assert!(events.iter().any(|event| event["args"]["name"] == "scheduler-1" && event["tid"] == thief["tid"]));
        find("loop", "pass");
        find("label", "node");
    });
}

#[test]
fn a_caller_that_takes_back_part_of_its_loop_has_not_stolen() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let (recorder, caller) = (Recorder::start(1000).unwrap(), thread::current().id());
        let (worker_came, done) = (Event::default(), Counter::default());
        // The worker stays in its first chunk, so the caller must take the rest of its half.
        let task = |_| {
            if thread::current().id() == caller {
                worker_came.wait();
                done.add(1);
            } else {
                worker_came.set();
                wait_until(|| done.get() == 19);
            }
        };
        parallel_for(task, singles(20));
        let events = events(&recorder.finish());
        assert_eq!(
            events
                .iter()
                .filter(|event| event["cat"] == "steal")
                .count(),
            1
        );
    });
}

#[test]
fn is_bounded_and_keeps_recordings_apart() {
    alone(&[], || {
        let abandoned = Recorder::start(10).unwrap();
        label("old", || {
            drop(abandoned);
            let recorder = Recorder::start(100).unwrap();
            (0..5000).for_each(|number| label(&format!("new {number}"), || {}));
            let timeline = recorder.finish();
            assert_eq!(timeline.dropped(), 4900);
            let names: Vec<Value> = events(&timeline)
                .into_iter()
                .filter(|event| event["ph"] == "X")
                .collect();
            assert_eq!(names.len(), 100);
            assert!(
                names
                    .iter()
                    .zip(0..)
                    .all(|(event, number)| event["name"] == format!("new {number}"))
            );
        });
    });
}

#[test]
fn spans_show_tasks_and_background_work() {
    alone(&[("SCHEDULER_THREADS", "2")], || {
        let recorder = Recorder::start(10_000).unwrap();
        let load = label("load", || spawn(|| label("parse", || ())));
        let search = label("search", || spawn_background(|| on_a_thief(|| ())));
        wait_until(|| load.is_finished() && search.is_finished());
        label("bake", || background(|| ()));

        let timeline = recorder.finish();
        let all = |kind, label| {
            let spans = timeline.spans();
            Vec::from_iter(spans.filter(|it| it.kind == kind && it.label == Some(label)))
        };
        let (task, inner) = (
            all(SpanKind::Task, "load")[0],
            all(SpanKind::Label, "parse")[0],
        );
        assert_eq!((task.thread_name, task.depth), ("scheduler-1", 0));
        assert_eq!((inner.thread, inner.depth), (task.thread, 1));
        assert!(task.start <= inner.start && inner.end <= task.end);
        let searches = all(SpanKind::Background, "search");
        let mut threads: Vec<_> = searches.iter().map(|it| it.thread_name).collect();
        threads.sort_unstable();
        assert_eq!(threads, ["scheduler-1", "scheduler-background-1"]);
        assert_eq!(
            all(SpanKind::Background, "bake")[0].thread,
            thread::current().id()
        );

        let events = events(&timeline);
        let count = |category: &str| events.iter().filter(|it| it["cat"] == category).count();
        assert_eq!((count("task"), count("background")), (1, 3));
        assert_eq!(
            events.iter().filter(|it| it["ph"] != "M").count(),
            timeline.spans().count()
        );
    });
}
