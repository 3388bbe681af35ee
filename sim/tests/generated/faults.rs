//! Faults on peers and links, at set times and at awkward moments.

use crate::dice::Dice;
use crate::session::Session;

/// The events that a fault may wait for. An election is the most delicate time of all.
const CUES: [&str; 8] = [
    "ChangeProposed",
    "ChangeProposed",
    "ChangeProposed",
    "PeerLeft",
    "PeerJoined",
    "Dropped",
    "StateTransferred",
    "QuorumLost",
];

pub struct Faults {
    pub steps: Vec<String>,
    /// Whether a fault is left that keeps running peers apart.
    pub is_lasting: bool,
}

impl Faults {
    /// The longest that a fault lasts before it is mended, in milliseconds.
    pub fn longest(session: &Session) -> u32 {
        session.timeout * 2
    }

    pub fn new(session: &Session, dice: &mut Dice) -> Faults {
        let joins =
            session.joins.iter().map(|(peer, at)| format!(r#"At("{at}ms", Join({peer:?}))"#));
        let mut faults = Faults { steps: joins.collect(), is_lasting: false };
        for _ in 0..dice.pick(&[0, 1, 1, 2, 2, 3, 4, 8]) {
            faults.add(session, dice);
        }
        faults
    }

    fn add(&mut self, session: &Session, dice: &mut Dice) {
        let peer = session.relay.filter(|_| dice.chance(0.2)).unwrap_or(dice.pick(&session.peers));
        let is_late = session.joins.iter().any(|join| join.0 == peer);
        let (fault, mend) = fault(session, peer, dice);
        let is_exit = fault.starts_with("Crash") || fault.starts_with("Leave");
        let action = match mend {
            Some(mend) if !dice.enter("a fault that is never mended", 0.08) => {
                let lasts = 1 + dice.below(Faults::longest(session));
                format!(r#"[{fault}, After("{lasts}ms", {mend})]"#)
            }
            Some(_) => {
                self.is_lasting |= !is_exit;
                dice.note("a relay that stays dead", is_exit && session.relay == Some(peer));
                fault
            }
            None => fault,
        };
        self.steps.push(if !is_late && dice.enter("a fault on cue", 0.25) {
            format!(
                r#"On({}, After("{}ms", {action}))"#,
                dice.pick(&CUES),
                dice.pick(&[0, 0, 15, 40, 110])
            )
        } else {
            let at = session.moment(peer, dice);
            dice.note("a fault at 0 s", at == 0);
            format!(r#"At("{at}ms", {action})"#)
        });
    }
}

/// A fault on `peer` or its links, and what mends it unless it ends by itself.
fn fault(session: &Session, peer: &str, dice: &mut Dice) -> (String, Option<String>) {
    let others = Vec::from_iter(session.peers.iter().copied().filter(|&other| other != peer));
    let on_peer =
        |verb: &str, mend: &str| (format!("{verb}({peer:?})"), Some(format!("{mend}({peer:?})")));
    let longest = Faults::longest(session);
    match dice.below(if others.is_empty() { 6 } else { 13 }) {
        0 | 1 => on_peer("Crash", "Rejoin"),
        2 => on_peer("Leave", "Rejoin"),
        3 => on_peer("Pause", "Resume"),
        4 => (
            format!(r#"Slow({peer:?}, "{}ms")"#, 1 + dice.below(session.timeout)),
            Some(format!(r#"Slow({peer:?}, "0s")"#)),
        ),
        5 => (
            format!("ClockDrift({peer:?}, {})", dice.pick(&[-30_000, -500, 500, 30_000])),
            Some(format!(r#"ClockJump({peer:?}, "-5s")"#)),
        ),
        6 => on_peer("Disconnect", "Reconnect"),
        7 => {
            // The relay must be on one side, or else the cut would miss every link.
            let apart = session.relay.filter(|&relay| relay != peer).unwrap_or(dice.pick(&others));
            let side = others.iter().copied().filter(|&other| other != apart && dice.chance(0.4));
            (format!("Partition({:?})", Vec::from_iter(side.chain([peer]))), Some("Heal".into()))
        }
        kind => {
            let other = dice.pick(&others);
            let links = match dice.below(if session.relay.is_some() { 4 } else { 6 }) {
                0 => format!("peer: {peer:?}"),
                1 => format!("from: {peer:?}"),
                2 => format!("to: {peer:?}"),
                3 => String::new(),
                4 => format!("from: {peer:?}, to: {other:?}"),
                _ => format!("between: [{peer:?}, {other:?}]"),
            };
            let on_links = |verb: &str, more: &str| {
                let fields = [links.as_str(), more].into_iter().filter(|field| !field.is_empty());
                format!("{verb}({})", Vec::from_iter(fields).join(", "))
            };
            match kind {
                8 => (on_links("Cut", ""), Some(on_links("Heal", ""))),
                9 | 10 => (on_links("Hold", ""), Some(on_links("Release", ""))),
                11 => (on_links("Drop", &format!("packets: {}", 1 + dice.below(20))), None),
                _ => {
                    let [extra, lasts] = [(); 2].map(|()| 1 + dice.below(longest / 2));
                    (on_links("Spike", &format!(r#"extra: "{extra}ms", lasts: "{lasts}ms""#)), None)
                }
            }
        }
    }
}
