//! The timeline. A recorder sees the whole process, so each test has its own.

use std::thread;
use std::time::Duration;

use scheduler::{GraphBuilder, Recorder, Timeline, label, parallel_for};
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
