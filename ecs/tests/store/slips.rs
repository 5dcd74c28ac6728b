//! Spellings from hecs and bevy draw one warning in a debug build, and honest uses none.

use std::process::Command;

use ecs::prelude::*;

struct Pos;
struct Vel;
struct Dead;
struct Armour;
struct Sword;

fn slip() {
    let mut world = World::new();
    let entity = world.spawn((Pos, Vel, Dead, 1.0_f32, (1.0_f32, 2.0_f32), "name"));
    world.spawn(((Armour, Sword), Dead));
    for _ in 0..2 {
        assert!(world.get::<&Pos>(entity).is_none());
        assert_eq!(world.read::<Without<&Dead>>().len(), 2);
        assert_eq!(world.read::<With<(Pos, Vel)>>().len(), 0);
        assert!(world.remove::<(Vel, Pos)>(entity).is_none());
        assert_eq!(world.read::<&Sword>().len(), 0);

        assert!(world.get::<(Armour, Sword)>(entity).is_none());
        assert!(world.get::<&'static [u8]>(entity).is_none());
        assert_eq!(world.read::<(&&str, &(f32, f32), Option<&u8>)>().len(), 1);
    }
}

#[test]
fn each_slip_is_named_once() {
    if std::env::var_os("ECS_TEST_SLIPS").is_some() {
        return slip();
    }
    // `TEST_RUNNER` names an emulator, if one is needed.
    let this = std::env::current_exe().unwrap().into();
    let mut words = std::env::var_os("TEST_RUNNER").into_iter().chain([this]);
    let output = Command::new(words.next().unwrap())
        .args(words)
        .args(["--exact", "slips::each_slip_is_named_once"])
        .env("ECS_TEST_SLIPS", "1")
        .output()
        .unwrap();
    assert!(output.status.success());
    let text = String::from_utf8(output.stderr)
        .unwrap()
        .replace("store::slips::", "");
    let warnings = text.lines().filter(|line| line.starts_with("ecs: warning"));
    let named = Vec::from_iter(warnings.map(|line| line.split('`').nth(1).unwrap()));
    let expected = [
        "&Pos",
        "&Dead",
        "(Pos, Vel)",
        "(Vel, Pos)",
        "(Armour, Sword)",
    ];
    assert_eq!(
        named,
        &expected[..if cfg!(debug_assertions) { 5 } else { 0 }]
    );
}
