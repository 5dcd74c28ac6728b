//! Two armies of tanks fight it out, with rollback and saves. `docs/rollback.md` walks through it.
//!
//! `state` has the data, `rules` the systems, and `routes` a search in the background. This file plays
//! three copies of the game, which must all end the same.

mod routes;
mod rules;
mod state;

use std::collections::HashMap;
use std::error::Error;

use ecs::prelude::*;
use rules::{Game, Input};
use scheduler::Pool;
use state::Health;

const TANKS: u32 = 4000;
const FRAMES: u32 = 300;
/// How many frames the client learns late what the other player did.
const DELAY: u32 = 4;

/// What the two players do in a frame.
fn inputs(frame: u32) -> [Input; 2] {
    [0, 1].map(|team| Input::scripted(frame, team))
}

/// What a renderer keeps on the screen. It is outside the world, so no restore changes it.
#[derive(Default)]
struct Screen {
    watch: SystemState<Watched<'static, Health>>,
    bars: HashMap<Entity, u32>,
}

impl Screen {
    fn draw(&mut self, world: &mut World) {
        self.watch.run(world, |mut healths| {
            healths
                .removed()
                .for_each(|tank| _ = self.bars.remove(&tank));
            (self.bars).extend(healths.changed().map(|(tank, health)| (tank, health.0)));
        });
    }
}

/// Plays on while it guesses that the other player does nothing, and replays when it learns better.
fn play_as_client(game: &mut Game, screen: &mut Screen) -> Result<u32, Box<dyn Error>> {
    let (rollback, mut replays) = (state::rollback(), 0);
    let mut confirmed = rollback.take(&game.world)?;
    for first in (0..FRAMES).step_by(DELAY as usize) {
        rollback.retake(&game.world, &mut confirmed)?;
        let frames = first..FRAMES.min(first + DELAY);
        for frame in frames.clone() {
            game.advance([inputs(frame)[0], Input::default()]);
            screen.draw(&mut game.world);
        }
        if frames.clone().any(|it| inputs(it)[1] != Input::default()) {
            game.world.restore(&confirmed)?;
            frames.for_each(|frame| game.advance(inputs(frame)));
            screen.draw(&mut game.world);
            replays += 1;
        }
    }
    Ok(replays)
}

fn main() -> Result<(), Box<dyn Error>> {
    let (schema, mut host) = (state::schema(), Game::new(TANKS));
    (0..FRAMES / 2).for_each(|frame| host.advance(inputs(frame)));
    let save = postcard::to_stdvec(&schema.saving(&host.world))?;
    (FRAMES / 2..FRAMES).for_each(|frame| host.advance(inputs(frame)));
    println!("host:   {:016x}", host.checksum());

    let mut loaded = Game::of(schema.load(&mut postcard::Deserializer::from_bytes(&save))?);
    Pool::new(1)?.install(|| (FRAMES / 2..FRAMES).for_each(|it| loaded.advance(inputs(it))));
    let bytes = save.len();
    println!("loaded: {:016x}, from {bytes} bytes", loaded.checksum());

    let (mut client, mut screen) = (Game::new(TANKS), Screen::default());
    let replays = play_as_client(&mut client, &mut screen)?;
    println!(
        "client: {:016x}, after {replays} replays",
        client.checksum()
    );

    assert_eq!([loaded.checksum(), client.checksum()], [host.checksum(); 2]);
    let healths = client.world.read::<(Entity, &Health)>();
    let healths = HashMap::from_iter(healths.into_iter().map(|(tank, it)| (tank, it.0)));
    assert_eq!(screen.bars, healths);
    println!("all agree: {} of {TANKS} tanks are left", healths.len());
    Ok(())
}
