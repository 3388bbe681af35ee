//! One of two players of a ggrs session on real sockets: `ggrs PLAYER`, where that is 0 or 1.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use ggrs::{
    DesyncDetection, GgrsEvent, GgrsRequest, PlayerType, SessionBuilder, SessionState,
    UdpNonBlockingSocket,
};

const PORTS: [u16; 2] = [7000, 7001];

struct Game;

impl ggrs::Config for Game {
    type Input = u8;
    type State = u64;
    type Address = SocketAddr;
}

fn main() -> Result<(), Box<dyn Error>> {
    let me: usize = std::env::args().nth(1).ok_or("which player?")?.parse()?;
    let mut session = SessionBuilder::<Game>::new()
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .with_input_delay(2)
        .add_player(PlayerType::Local, me)?
        .add_player(PlayerType::Remote((Ipv4Addr::LOCALHOST, PORTS[1 - me]).into()), 1 - me)?
        .start_p2p_session(UdpNonBlockingSocket::bind_to_port(PORTS[me])?)?;
    let (mut state, luck) = (0u64, RandomState::new());
    loop {
        std::thread::sleep(Duration::from_secs(1) / 60);
        session.poll_remote_clients();
        for event in session.events() {
            if matches!(event, GgrsEvent::DesyncDetected { .. } | GgrsEvent::Disconnected { .. }) {
                return Err("the session has broken".into());
            }
        }
        if session.current_state() != SessionState::Running {
            continue;
        }
        let frame = session.current_frame();
        session.add_local_input(me, luck.hash_one(frame / 8) as u8)?;
        for request in session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(state), Some(state.into()))
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    state = cell.load().ok_or("no state was saved")?;
                    println!(r#"@waylay {{"count": {{"rollbacks": 1}}}}"#);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    state = inputs
                        .iter()
                        .fold(state, |state, input| state.rotate_left(9) ^ u64::from(input.0));
                }
            }
        }
        println!(r#"@waylay {{"count": {{"frames": {}}}}}"#, session.current_frame() - frame);
    }
}
