//! The example game: its saves, and its checksum at the end.

use std::ops::Range;

use crate::rules::{Game, Input};
use crate::state::schema;

const TANKS: u32 = 2000;
const FRAMES: u32 = 200;
/// The saves are made after this many, with shells in the air.
const SAVED_AT: u32 = 50;

fn play(game: &mut Game, frames: Range<u32>) {
    for frame in frames {
        game.advance([0, 1].map(|team| Input::scripted(frame, team)));
    }
}

/// Plays on from the saves, and returns the checksum.
fn finish(mut game: Game) -> String {
    play(&mut game, SAVED_AT..FRAMES);
    format!("{:?}", game.checksum())
}

/// The result on the line of `report` that has this name.
fn result<'a>(report: &'a str, name: &str) -> &'a str {
    let found = (report.lines()).find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    found.unwrap_or_else(|| panic!("the report has no {name}"))
}

/// The second part of the report. It loads the saves in `theirs`, or its own if that is empty.
pub fn report(theirs: &str) -> String {
    let (schema, mut game) = (schema(), Game::new(TANKS));
    play(&mut game, 0..SAVED_AT);
    let binary = postcard::to_stdvec(&schema.saving(&game.world)).unwrap();
    let text = serde_json::to_string(&schema.saving(&game.world)).unwrap();
    let saves = format!("binary save: {binary:?}\ntext save: {text}\n");
    let end = finish(game);

    let theirs = if theirs.is_empty() { &saves } else { theirs };
    let binary: Vec<u8> = serde_json::from_str(result(theirs, "binary save")).unwrap();
    let text = result(theirs, "text save");
    for world in [
        schema.load(&mut postcard::Deserializer::from_bytes(&binary)),
        schema.load(&mut serde_json::Deserializer::from_str(text)),
    ] {
        let loaded = finish(Game::of(world.unwrap()));
        assert_eq!(loaded, end, "a loaded game has ended differently");
    }
    format!("{saves}checksum: {end}\n")
}
