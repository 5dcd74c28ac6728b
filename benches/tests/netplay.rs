//! The example game as a client of ggrs, a library for rollback netcode.

#[path = "../../ecs/examples/skirmish/routes.rs"]
mod routes;
#[path = "../../ecs/examples/skirmish/rules.rs"]
mod rules;
#[path = "../../ecs/examples/skirmish/state.rs"]
mod state;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ecs::{Rollback, Snapshot};
use ggrs::{
    Config, DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, Message, NonBlockingSocket,
    PlayerType, PredictRepeatLast, SessionBuilder, SessionState,
};
use rules::{Game, Input};
use scheduler::Pool;

const TANKS: u32 = if cfg!(debug_assertions) { 300 } else { 4000 };
const FRAMES: Frame = 250;
/// More than ggrs ever goes back.
const RING: usize = 16;

struct Skirmish;

impl Config for Skirmish {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    /// The snapshots stay in the client's ring, which reuses their memory.
    type State = ();
    type Address = usize;
}

struct Client {
    game: Game,
    pool: Pool,
    rollback: Rollback,
    ring: [Snapshot; RING],
    /// Of the latest state that was saved for each frame.
    checksums: BTreeMap<Frame, u64>,
    restores: usize,
}

impl Client {
    fn new(threads: usize) -> Self {
        Self {
            game: Game::new(TANKS),
            pool: Pool::new(threads).unwrap(),
            rollback: state::rollback(),
            ring: Default::default(),
            checksums: BTreeMap::new(),
            restores: 0,
        }
    }

    fn handle(&mut self, request: GgrsRequest<Skirmish>) {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let snapshot = &mut self.ring[frame as usize % RING];
                self.rollback.retake(&self.game.world, snapshot).unwrap();
                let checksum = self.game.checksum();
                self.checksums.insert(frame, checksum);
                cell.save(frame, None, Some(checksum.into()));
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                let snapshot = &self.ring[frame as usize % RING];
                self.game.world.restore(snapshot).unwrap();
                self.restores += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let game = &mut self.game;
                (self.pool).install(|| game.advance([inputs[0].0, inputs[1].0]));
            }
        }
    }
}

fn input(frame: Frame, player: usize) -> Input {
    Input::scripted(frame as u32, player as u32)
}

/// The checksum after [`FRAMES`] of a game that knew all inputs and never went back.
fn without_rollback() -> u64 {
    let mut game = Game::new(TANKS);
    (0..FRAMES).for_each(|frame| game.advance([0, 1].map(|player| input(frame, player))));
    let armies = &game.world.resource::<state::Armies>().unwrap().0;
    let built = armies.iter().map(|army| army.tanks_built as usize).sum();
    let left = game.world.read::<&state::Tank>().len();
    assert!((1..built).contains(&left), "no fight: {left} of {built}");
    game.checksum()
}

fn sync_test(rollback: Rollback) -> Result<Client, GgrsError> {
    let builder = SessionBuilder::<Skirmish>::new().with_check_distance(2);
    let mut session = builder.start_synctest_session()?;
    let mut client = Client::new(3);
    client.rollback = rollback;
    for frame in 0..=FRAMES {
        (0..2).try_for_each(|player| session.add_local_input(player, input(frame, player)))?;
        (session.advance_frame()?.into_iter()).for_each(|request| client.handle(request));
    }
    Ok(client)
}

#[test]
fn a_session_that_rolls_back_every_frame_stays_in_sync() {
    let client = sync_test(state::rollback()).unwrap();
    assert!(client.restores >= FRAMES as usize - 2);
    assert_eq!(client.checksums[&FRAMES], without_rollback());
}

#[test]
fn that_session_notices_a_resource_that_is_not_rolled_back() {
    use state::*;
    let without_clock = (Rollback::new().resource::<Roster>().resource::<Armies>())
        .component::<Offset>()
        .component::<Position>()
        .component::<Tank>()
        .component::<Health>()
        .component::<Turret>()
        .component::<Shell>()
        .leave_out_unlisted();
    let error = sync_test(without_clock).err();
    assert!(matches!(error, Some(GgrsError::MismatchedChecksum { .. })));
}

/// Both directions of a link that loses one message in six, and holds the rest for 1 to 6 turns.
#[derive(Default)]
struct Network {
    turn: AtomicU32,
    /// For each receiver, the messages with the turns at which they arrive.
    in_flight: [Mutex<Vec<(u32, Message)>>; 2],
    lost: AtomicU32,
}

struct Socket {
    address: usize,
    network: Arc<Network>,
    random: fastrand::Rng,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        if self.random.u32(..6) == 0 {
            self.network.lost.fetch_add(1, Relaxed);
            return;
        }
        let arrival = self.network.turn.load(Relaxed) + self.random.u32(1..=6);
        (self.network.in_flight[to].lock().unwrap()).push((arrival, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let turn = self.network.turn.load(Relaxed);
        let mut in_flight = self.network.in_flight[self.address].lock().unwrap();
        let arrived = in_flight.extract_if(.., |it| it.0 <= turn);
        arrived.map(|it| (1 - self.address, it.1)).collect()
    }
}

#[test]
fn two_peers_on_a_bad_link_end_on_the_same_checksum() -> Result<(), GgrsError> {
    let network = Arc::new(Network::default());
    let mut peers = Vec::new();
    for (address, threads) in [(0, 1), (1, 4)] {
        let socket = Socket {
            address,
            network: network.clone(),
            random: fastrand::Rng::with_seed(address as u64),
        };
        let session = SessionBuilder::<Skirmish>::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 5 })
            .with_disconnect_timeout(Duration::from_secs(600))
            .add_player(PlayerType::Local, address)?
            .add_player(PlayerType::Remote(1 - address), 1 - address)?
            .start_p2p_session(socket)?;
        peers.push((session, Client::new(threads)));
    }
    let deadline = Instant::now() + Duration::from_secs(300);
    // By then each has replayed the last frame that counts with the other's real input.
    while (peers.iter()).any(|(session, _)| session.current_frame() < FRAMES + RING as Frame) {
        assert!(Instant::now() < deadline, "the peers are stuck");
        network.turn.fetch_add(1, Relaxed);
        for (player, (session, client)) in peers.iter_mut().enumerate() {
            session.poll_remote_clients();
            if session.current_state() == SessionState::Running {
                session.add_local_input(player, input(session.current_frame(), player))?;
                (session.advance_frame()?.into_iter()).for_each(|it| client.handle(it));
            }
            let is_desync = |it| matches!(it, GgrsEvent::DesyncDetected { .. });
            assert!(!session.events().any(is_desync));
        }
    }
    assert!(network.lost.load(Relaxed) > 20);
    let expected = without_rollback();
    for (_, client) in &peers {
        assert!(client.restores > 20, "{} restores", client.restores);
        assert_eq!(client.checksums[&FRAMES], expected);
    }
    Ok(())
}
