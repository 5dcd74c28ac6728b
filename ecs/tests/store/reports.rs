//! `explain` and `inspect`.

use ecs::prelude::*;

fn frame() -> Schedule {
    let mut frame = Schedule::new();
    let (steer, mut paused) = (|_: View<&mut u32>, _: EventWriter<u8>| (), Schedule::new());
    frame.add_system(steer.named("steer"));
    frame.add_system((|_: View<&mut u32>, _: EventReader<u8>| ()).named("brake"));
    frame
        .add_system((|| ()).named("say \"hi\" \\").after(steer))
        .add_barrier();
    paused.add_system((|| ()).named("blink").on_caller());
    frame.phase("late").add_schedule_in(true, paused);
    frame
}
const STATE_LINE: u32 = line!() - 3;

#[test]
fn explain_gives_each_reason_to_wait_and_each_barrier() {
    let expected = r#"steer
brake
    waits for steer: both write the component `u32`; it reads the events `u8`, which that writes
say "hi" \
    waits for steer: `before` or `after` says so
-- barrier
-- the phase "late", between barriers
|   -- in the `bool` of HERE, between barriers
|   |   blink, on the calling thread
"#;
    assert_eq!(
        frame().explain().to_string(),
        expected.replace("HERE", &format!("{}:{STATE_LINE}", file!()))
    );
}

#[test]
fn the_graph_has_the_same_edges_and_quotes_its_names() {
    let graph = frame().explain().dot().to_string();
    for line in [
        r#"n3 [label="say \"hi\" \\", style=solid];"#,
        r#"n1 -> n2 [label="both write the component `u32`\nit reads the events `u8`, which that writes"];"#,
        r#"n2 -> n4 [label=""];"#,
        r#"n3 -> n4 [label=""];"#,
    ] {
        assert!(
            graph.lines().any(|it| it == line),
            "{line} is not in {graph}"
        );
    }
    assert!(!graph.contains("n1 -> n4") && !graph.contains("n2 -> n3"));
}

#[test]
fn inspect_names_what_holds_memory_and_who_holds_events_back() {
    let (mut world, mut frame) = (World::new(), Schedule::new());
    let small = world.spawn((0_u8,));
    let large = world.spawn_batch((0..1000).map(|_| ([0_u64; 8], true)))[0];
    world.link::<ChildOf>(small, large).unwrap();
    world.sparse_mut().insert(small, 'x').unwrap();
    world.add_resource([0_u8; 800]);
    (0..7_u16).for_each(|event| world.send(event));
    frame
        .add_system((|_: EventReader<u16>| ()).named("idler"))
        .run(&mut world);
    let report = world.inspect().to_string();
    // Snapshots take a word for each 64 rows.
    let rows = 1000 * (size_of::<Entity>() + 65) + 16 * 8;
    let table = format!("{rows}  1000 with [u64; 8], bool");
    let parts = [
        "1001 entities",
        &table,
        "1 with u8",
        "808  [u8; 800]",
        "1 of char",
        "1 of ecs::relations::ChildOf",
        "7 kept of u16",
        "idler holds back 7",
    ];
    assert!(
        parts.map(|it| report.find(it).expect(&report)).is_sorted(),
        "{report}"
    );
}
