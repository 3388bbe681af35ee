//! Four peers play a trivial game with rollback on a clean link, on Waylay and on ggrs P2P.
//!
//! Each player holds a button that changes every few frames, and gives it on every frame. The input
//! delay is 2 and the prediction window 8. ggrs passes its messages through memory without encoding
//! them, and has its checksums off. Waylay simulates the network, hashes every tick and checks its
//! invariants. ggrs reads the wall clock, so the two cannot be compared under loss.

use std::cell::RefCell;
use std::rc::Rc;

use ggrs::{
    GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use serde::{Deserialize, Serialize};
use waylay::prelude::*;

use crate::stopwatch::{rates, report};

const PEERS: usize = 4;
const FRAMES: u32 = 3600;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Counters([u32; PEERS]);

fn button(player: usize, frame: u32) -> u8 {
    (frame / (7 + player as u32) % 4) as u8
}

impl Game for Counters {
    const NAME: &'static str = "counters";

    type Setup = ();
    type Command = u8;
    type Event = ();

    fn setup(_: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        Ok(())
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Counters {
        Counters::default()
    }

    fn step(&mut self, step: &mut Step<'_, Counters>) {
        step.commands
            .iter()
            .for_each(|&(player, button)| self.0[player.index()] += u32::from(button));
    }

    fn play(&self, _: &(), player: PeerId, tick: Tick, _: &mut Stream) -> Vec<u8> {
        vec![button(player.index(), tick.0)]
    }

    fn predict(_: &(), last: &[u8]) -> Vec<u8> {
        last.to_vec()
    }
}

impl ggrs::Config for Counters {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Counters;
    type Address = usize;
}

/// By receiver, the messages on their way.
type Mail = Rc<RefCell<[Vec<(usize, Message)>; PEERS]>>;

struct Socket(usize, Mail);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.1.borrow_mut()[*to].push((self.0, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        std::mem::take(&mut self.1.borrow_mut()[self.0])
    }
}

fn ggrs_session(
    me: usize,
    mail: &Mail,
    saves_sparsely: bool,
) -> Result<P2PSession<Counters>, ggrs::GgrsError> {
    let builder = SessionBuilder::new()
        .with_num_players(PEERS)?
        .with_input_delay(2)
        .with_max_prediction_window(8);
    let kind = |player| if player == me { PlayerType::Local } else { PlayerType::Remote(player) };
    let builder =
        (0..PEERS).try_fold(builder, |builder, player| builder.add_player(kind(player), player))?;
    builder.with_sparse_saving_mode(saves_sparsely).start_p2p_session(Socket(me, mail.clone()))
}

fn on_ggrs(saves_sparsely: bool) -> Result<u64, ggrs::GgrsError> {
    let mail = Mail::default();
    let peer = |me| Ok((ggrs_session(me, &mail, saves_sparsely)?, Counters::default()));
    let mut peers = (0..PEERS).map(peer).collect::<Result<Vec<_>, _>>()?;
    while peers.iter().any(|(session, _)| session.current_state() != SessionState::Running) {
        peers.iter_mut().for_each(|(session, _)| session.poll_remote_clients());
    }
    for frame in 0..FRAMES {
        for (me, (session, game)) in peers.iter_mut().enumerate() {
            session.add_local_input(me, button(me, frame))?;
            for request in session.advance_frame()? {
                match request {
                    GgrsRequest::SaveGameState { cell, frame } => {
                        cell.save(frame, Some(game.clone()), None)
                    }
                    GgrsRequest::LoadGameState { cell, .. } => {
                        *game = cell.load().expect("it was saved")
                    }
                    GgrsRequest::AdvanceFrame { inputs } => {
                        game.0
                            .iter_mut()
                            .zip(inputs)
                            .for_each(|(count, (button, _))| *count += u32::from(button));
                    }
                }
            }
        }
    }
    Ok(peers[0].0.current_frame() as u64)
}

pub fn compare() {
    let text = r#"(peers: ["a", "b", "c", "d"], duration: "60s", network: (latency: "5ms"), lockstep: (input_delay: 2, rollback: 8))"#;
    let scenario = Scenario::<GameModel<Counters>>::parse(text).expect("the scenario is valid");
    let whole = |frames: u64| {
        Some(frames)
            .filter(|&frames| frames + 10 > FRAMES.into())
            .expect("it plays without stalling")
    };
    let mut on_waylay = || {
        whole(
            Some(scenario.run(0, &mut ()))
                .filter(Outcome::passed)
                .and_then(|outcome| outcome.metric("lockstep.ticks"))
                .unwrap_or(0.0) as u64,
        )
    };
    let [mut dense, mut sparse] =
        [false, true].map(|is_sparse| move || whole(on_ggrs(is_sparse).expect("ggrs plays")));
    let [waylay, dense, sparse] = rates([&mut on_waylay, &mut dense, &mut sparse]);
    report("lockstep.frames_per_s", waylay);
    report("lockstep.vs_ggrs", waylay / dense.max(sparse));
}
