//! One player of one game, on either netcode: `NETCODE INPUT ME ADDRESS...`.
//!
//! Both get the same loop of 60 frames a second, the same inputs, an input delay of 2, a window
//! of 8 and a timeout of 20 s. ggrs compares checksums once a second and Waylay on every tick. `ggrs` sits out the frames
//! that it recommends, and `ggrs-hurried` does not.

use std::error::Error;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, PlayerType, SessionBuilder, SessionState,
};
use serde::{Deserialize, Serialize};
use waylay::prelude::*;
use waylay_play::lockstep::LockstepEvent;
use waylay_play::{Match, Udp};

/// In seconds.
pub const WARM_UP: u64 = 5;
pub const MEASURED: u64 = 60;

const PORT: u16 = 7000;

type Input = [u8; 2];

/// Takes a frame's input, and returns how many ticks the state that is shown has played.
type Frame = Box<dyn FnMut(Input) -> Result<u32, Box<dyn Error>>>;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct State {
    ticks: u32,
    hash: u64,
}

impl State {
    fn mix(&mut self, inputs: impl Iterator<Item = Input>) {
        self.hash = inputs
            .fold(self.hash, |hash, it| hash.rotate_left(9) ^ u64::from(u16::from_le_bytes(it)));
        self.ticks += 1;
    }
}

impl Game for State {
    const NAME: &'static str = "hash";

    type Setup = ();
    type Command = Input;
    type Event = ();

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        section.read()
    }

    fn new(_: &(), _: &Lobby, _: u64) -> State {
        State::default()
    }

    fn idle_input(_: &()) -> Option<Input> {
        Some([0; 2])
    }

    fn step(&mut self, step: &mut Step<'_, State>) {
        self.mix(step.commands.iter().map(|(_, input)| *input));
    }
}

impl ggrs::Config for State {
    type Input = Input;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = State;
    type Address = SocketAddr;
}

fn on_waylay(me: usize, addresses: &[SocketAddr]) -> Result<Frame, Box<dyn Error>> {
    let names = Vec::from_iter((0..addresses.len()).map(|peer| format!("p{peer}")));
    let builder = Match::new(&names)
        .input_delay(2)
        .rollback(8)
        .lockstep("timeout", "20s")
        .session::<State>(&names[me])?;
    let mut session =
        builder.start(Udp::bind(addresses[me])?, names.iter().zip(addresses.iter().copied()))?;
    Ok(Box::new(move |input| {
        session.input(&input)?;
        session.advance()?;
        match session.events().iter().find_map(|event| event.read()) {
            Some(LockstepEvent::Desync { .. } | LockstepEvent::PeerLeft { .. }) => {
                Err("the session has broken".into())
            }
            _ => Ok(session.shown().map_or(0, |state| state.ticks)),
        }
    }))
}

fn on_ggrs(me: usize, addresses: &[SocketAddr], waits: bool) -> Result<Frame, Box<dyn Error>> {
    let mut builder = SessionBuilder::<State>::new()
        .with_num_players(addresses.len())?
        .with_input_delay(2)
        .with_max_prediction_window(8)
        .with_disconnect_timeout(Duration::from_secs(20))
        .with_desync_detection_mode(DesyncDetection::On { interval: 60 });
    for (player, &address) in addresses.iter().enumerate() {
        builder = builder.add_player(
            if player == me { PlayerType::Local } else { PlayerType::Remote(address) },
            player,
        )?;
    }
    let mut session = builder.start_p2p_session(ggrs::UdpNonBlockingSocket::bind_to_port(PORT)?)?;
    let (mut state, mut to_skip) = (State::default(), 0);
    Ok(Box::new(move |input| {
        session.poll_remote_clients();
        for event in session.events() {
            match event {
                GgrsEvent::WaitRecommendation { skip_frames } if waits => to_skip = skip_frames,
                GgrsEvent::DesyncDetected { .. } | GgrsEvent::Disconnected { .. } => {
                    return Err(format!("{event:?}").into());
                }
                _ => {}
            }
        }
        if session.current_state() != SessionState::Running || to_skip > 0 {
            to_skip = to_skip.saturating_sub(1);
            return Ok(state.ticks);
        }
        session.add_local_input(me, input)?;
        let requests = match session.advance_frame() {
            Err(GgrsError::PredictionThreshold) => Vec::new(),
            requests => requests?,
        };
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(state), Some(state.hash.into()))
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    state = cell.load().ok_or("no state was saved")?
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    state.mix(inputs.iter().map(|(input, _)| *input))
                }
            }
        }
        Ok(state.ticks)
    }))
}

pub fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [netcode, kind, me, addresses @ ..] = arguments else {
        return Err("give the path of the waylay command".into());
    };
    let addresses = addresses.iter().map(|ip| Ok(SocketAddr::new(ip.parse()?, PORT)));
    let addresses: Vec<_> = addresses.collect::<Result<_, Box<dyn Error>>>()?;
    let (mut luck, me) = (Stream::new(0, me), me.trim_start_matches('p').parse()?);
    let mut frame = match netcode.as_str() {
        "waylay" => on_waylay(me, &addresses)?,
        _ => on_ggrs(me, &addresses, netcode == "ggrs")?,
    };

    // No two screens are in step, and no frame is on time.
    let start = Instant::now() + Duration::from_micros(luck.below(16_667).into());
    let (mut input, mut shown, mut lost, mut still) = ([0u8; 2], 0, 0, 0);
    for number in 0.. {
        let due =
            start + Duration::from_micros(number * 1_000_000 / 60 + u64::from(luck.below(1000)));
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        match kind.as_str() {
            "stick" => input = input.map(|axis| axis.wrapping_add(luck.below(5) as u8 + 1)),
            _ if luck.chance(0.1) => input[0] ^= 1 << luck.below(6),
            _ => {}
        }
        let before = std::mem::replace(&mut shown, frame(input)?);
        if number >= WARM_UP * 60 {
            lost += i64::from(before) + 1 - i64::from(shown);
            still += u32::from(shown <= before);
        }
        if number + 1 == (WARM_UP + MEASURED) * 60 {
            println!(r#"@waylay {{"count": {{"lost": {lost}, "still": {still}}}}}"#);
        }
    }
    Ok(())
}
