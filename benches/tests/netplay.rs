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

use ecs::{Checksum, Rollback, Snapshot};
use ggrs::{
    Config, DesyncDetection, Frame, GgrsError, GgrsEvent, GgrsRequest, Message, NonBlockingSocket,
    P2PSession, PlayerType, PredictRepeatLast, SessionBuilder, SessionState,
};
use rules::{Game, Input};
use scheduler::Pool;

const TANKS: u32 = if cfg!(debug_assertions) { 300 } else { 4000 };
const FRAMES: Frame = 250;
/// More than ggrs ever goes back.
const RING: usize = 16;
/// The frame from which a spectator watches, or in which a peer goes wrong. Shells are in flight by then.
const MIDWAY: Frame = 98;
const SPECTATOR: usize = 2;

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
    checksums: BTreeMap<Frame, Checksum>,
    /// Of the latest state for [`MIDWAY`].
    save: Vec<u8>,
    /// The one that it plays next.
    frame: Frame,
    /// Whether it heals a tank that no other peer does.
    has_bug: bool,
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
            save: Vec::new(),
            frame: 0,
            has_bug: false,
            restores: 0,
        }
    }

    fn handle(&mut self, request: GgrsRequest<Skirmish>) {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let snapshot = &mut self.ring[frame as usize % RING];
                self.rollback.retake(&self.game.world, snapshot).unwrap();
                let (schema, world) = (state::schema(), &self.game.world);
                let checksum = schema.checksum(world).unwrap();
                cell.save(frame, None, Some(checksum.to_u64().into()));
                self.checksums.insert(frame, checksum);
                if frame == MIDWAY {
                    self.save = postcard::to_stdvec(&schema.saving(world)).unwrap();
                }
            }
            GgrsRequest::LoadGameState { frame, .. } => {
                let snapshot = &self.ring[frame as usize % RING];
                self.game.world.restore(snapshot).unwrap();
                self.frame = frame;
                self.restores += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let game = &mut self.game;
                (self.pool).install(|| game.advance([inputs[0].0, inputs[1].0]));
                if self.has_bug && self.frame == MIDWAY {
                    let healths = game.world.query::<&mut state::Health>();
                    healths.into_iter().max_by_key(|it| it.0).unwrap().0 += 1;
                }
                self.frame += 1;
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
    assert_eq!(client.checksums[&FRAMES].to_u64(), without_rollback());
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

/// Links that lose one message in six, and hold the rest for 1 to 6 turns.
#[derive(Default)]
struct Network {
    turn: AtomicU32,
    /// For each receiver, the messages with the turns at which they arrive.
    in_flight: [Mutex<Vec<(u32, Packet)>>; 3],
    lost: AtomicU32,
}

/// A sender's address, and its message.
type Packet = (usize, Message);

struct Socket {
    address: usize,
    network: Arc<Network>,
    random: fastrand::Rng,
}

impl Socket {
    fn new(address: usize, network: &Arc<Network>) -> Self {
        Self {
            address,
            network: network.clone(),
            random: fastrand::Rng::with_seed(address as u64),
        }
    }
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        if self.random.u32(..6) == 0 {
            self.network.lost.fetch_add(1, Relaxed);
            return;
        }
        let arrival = self.network.turn.load(Relaxed) + self.random.u32(1..=6);
        (self.network.in_flight[to].lock().unwrap())
            .push((arrival, (self.address, message.clone())));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let turn = self.network.turn.load(Relaxed);
        let mut in_flight = self.network.in_flight[self.address].lock().unwrap();
        let arrived = in_flight.extract_if(.., |it| it.0 <= turn);
        arrived.map(|it| it.1).collect()
    }
}

fn builder() -> SessionBuilder<Skirmish> {
    SessionBuilder::new().with_disconnect_timeout(Duration::from_secs(600))
}

/// Two players on a bad network. The first is the host.
struct Match {
    network: Arc<Network>,
    peers: Vec<(P2PSession<Skirmish>, Client)>,
    deadline: Instant,
}

impl Match {
    fn new(has_spectator: bool) -> Result<Self, GgrsError> {
        let (network, mut peers) = (Arc::default(), Vec::new());
        for (address, threads) in [(0, 1), (1, 4)] {
            let mut builder = builder()
                .with_desync_detection_mode(DesyncDetection::On { interval: 5 })
                .add_player(PlayerType::Local, address)?
                .add_player(PlayerType::Remote(1 - address), 1 - address)?;
            if has_spectator && address == 0 {
                builder = builder.add_player(PlayerType::Spectator(SPECTATOR), SPECTATOR)?;
            }
            let session = builder.start_p2p_session(Socket::new(address, &network))?;
            peers.push((session, Client::new(threads)));
        }
        let deadline = Instant::now() + Duration::from_secs(300);
        Ok(Self {
            network,
            peers,
            deadline,
        })
    }

    /// Lets each peer play a frame if it can. Returns a frame for which they have found that their checksums differ.
    fn turn(&mut self) -> Result<Option<Frame>, GgrsError> {
        assert!(Instant::now() < self.deadline, "the peers are stuck");
        self.network.turn.fetch_add(1, Relaxed);
        let mut desync = None;
        for (player, (session, client)) in self.peers.iter_mut().enumerate() {
            session.poll_remote_clients();
            if session.current_state() == SessionState::Running {
                session.add_local_input(player, input(session.current_frame(), player))?;
                (session.advance_frame()?.into_iter()).for_each(|it| client.handle(it));
            }
            for event in session.events() {
                if let GgrsEvent::DesyncDetected { frame, .. } = event {
                    desync = desync.or(Some(frame));
                }
            }
        }
        Ok(desync)
    }

    /// Whether each has replayed up to `frame` with the other's real input.
    fn is_sure_of(&self, frame: Frame) -> bool {
        (self.peers.iter()).all(|(session, _)| session.current_frame() >= frame + RING as Frame)
    }
}

#[test]
fn two_peers_on_a_bad_link_end_on_the_same_checksum() -> Result<(), GgrsError> {
    let mut game = Match::new(false)?;
    while !game.is_sure_of(FRAMES) {
        assert_eq!(game.turn()?, None);
    }
    assert!(game.network.lost.load(Relaxed) > 20);
    let expected = without_rollback();
    for (_, client) in &game.peers {
        assert!(client.restores > 20, "{} restores", client.restores);
        assert_eq!(client.checksums[&FRAMES].to_u64(), expected);
    }
    Ok(())
}

/// ggrs sends a spectator the inputs from the start. This one has no world until the host's save comes, and plays
/// none of those before it.
#[test]
fn a_spectator_joins_late_from_a_save() -> Result<(), GgrsError> {
    let mut game = Match::new(true)?;
    // ggrs encodes inputs against the last that was acknowledged, and a spectator remembers only two windows of them.
    // On this link, an acknowledgement can be later than that with the default window.
    let mut session = (builder().with_max_prediction_window(64))
        .start_spectator_session(0, Socket::new(SPECTATOR, &game.network));
    let mut inputs = Vec::new();
    while !game.is_sure_of(FRAMES) || inputs.len() < FRAMES as usize {
        assert_eq!(game.turn()?, None);
        loop {
            let requests = match session.advance_frame() {
                Err(GgrsError::NotSynchronized | GgrsError::PredictionThreshold) => break,
                requests => requests?,
            };
            inputs.extend(requests.into_iter().filter_map(|it| match it {
                GgrsRequest::AdvanceFrame { inputs } => Some([inputs[0].0, inputs[1].0]),
                _ => None,
            }));
        }
    }
    let (schema, host) = (state::schema(), &game.peers[0].1);
    let world = schema.load(&mut postcard::Deserializer::from_bytes(&host.save));
    let mut spectator = Game::of(world.unwrap());
    assert!(!spectator.world.read::<&state::Shell>().is_empty());
    for frame in MIDWAY..FRAMES {
        spectator.advance(inputs[frame as usize]);
        let checksum = schema.checksum(&spectator.world).unwrap();
        assert_eq!(checksum, host.checksums[&(frame + 1)], "frame {frame}");
    }
    Ok(())
}

#[test]
fn a_desync_is_reported_by_the_name_of_its_type() -> Result<(), GgrsError> {
    let mut game = Match::new(false)?;
    game.peers[1].1.has_bug = true;
    let frame = loop {
        assert!(!game.is_sure_of(FRAMES), "nobody has noticed");
        if let Some(frame) = game.turn()? {
            break frame;
        }
    };
    assert!(frame > MIDWAY);
    // ggrs has compared one number. To learn more, a peer sends its whole checksum.
    let sent = postcard::to_stdvec(&game.peers[1].1.checksums[&frame]).unwrap();
    let theirs = postcard::from_bytes(&sent).unwrap();
    assert_eq!(
        game.peers[0].1.checksums[&frame].differences(&theirs),
        ["health"]
    );
    Ok(())
}
