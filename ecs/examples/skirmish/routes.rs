//! The way round the rocks, searched in the background.
//!
//! How long a search takes must not matter to the game. So an order takes effect at a fixed step,
//! which waits for the search if it has to. A route depends only on its goal, so routes are a cache,
//! and are neither rolled back nor saved.

use std::collections::{HashMap, VecDeque};

use ecs::prelude::*;
use scheduler::{Task, spawn_background};

use crate::state::{Armies, Point, Square};

/// The squares along each side of the map.
pub(crate) const SIDE: u8 = 96;

pub(crate) fn middle((x, y): Square) -> Point {
    let (x, y) = (f32::from(x) + 0.5, f32::from(y) + 0.5);
    Point { x, y }
}

fn is_open((x, y): Square) -> bool {
    x < SIDE && y < SIDE && !(x % 12 == 6 && y % 16 < 11)
}

/// For each square, the next one on the way to a goal.
pub(crate) struct Route(HashMap<Square, Square>);

impl Route {
    /// Breadth first, from the goal outward.
    fn search(goal: Square) -> Self {
        let (mut next, mut frontier) = (HashMap::from([(goal, goal)]), VecDeque::from([goal]));
        while let Some((x, y)) = frontier.pop_front() {
            for (dx, dy) in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                let square = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
                if is_open(square) && !next.contains_key(&square) {
                    next.insert(square, (x, y));
                    frontier.push_back(square);
                }
            }
        }
        Self(next)
    }

    pub(crate) fn waypoint(&self, from: Point) -> Point {
        let next = self.0.get(&(from.x as u8, from.y as u8));
        next.map_or(from, |&square| middle(square))
    }
}

#[derive(Default)]
pub(crate) struct Routes {
    searching: HashMap<Square, Task<Route>>,
    pub(crate) found: HashMap<Square, Route>,
}

/// Starts a search for each order, and makes sure that each present goal has its route.
pub(crate) fn plan(armies: Res<Armies>, mut routes: ResMut<Routes>) {
    let Routes { searching, found } = &mut *routes;
    let goals = armies.0.each_ref().map(|army| army.goal);
    let ordered = armies.0.each_ref().map(|army| Some(army.order?.0));
    for goal in ordered.into_iter().flatten() {
        (searching.entry(goal)).or_insert_with(|| spawn_background(move || Route::search(goal)));
    }
    for goal in goals {
        found
            .entry(goal)
            .or_insert_with(|| match searching.remove(&goal) {
                Some(search) => search.join(),
                None => Route::search(goal),
            });
    }
    searching.retain(|&goal, _| ordered.contains(&Some(goal)));
    found.retain(|goal, _| goals.contains(goal));
}
