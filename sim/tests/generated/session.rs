//! Who plays, over what network, and with what lockstep.

use crate::dice::Dice;

/// Faults and players' actions fall in this many milliseconds from the start.
pub const STORM: u32 = 3000;

const NAMES: [&str; 8] = ["ana", "ben", "cy", "di", "eve", "fay", "gus", "hal"];

/// Links, each with a timeout in milliseconds that is well over its round trip through a relay.
const LINKS: [(&str, u32); 8] = [
    ("preset: lan", 400),
    (r#"latency: "0s""#, 400),
    (r#"latency: "20ms""#, 400),
    ("preset: wifi", 500),
    (r#"latency: "30ms", jitter: "25ms", loss: 0.1, duplicate: 0.1"#, 600),
    (r#"latency: "60ms", jitter: "55ms", loss: 0.05"#, 1000),
    ("loss: 0.25, mtu: 150", 1000),
    (r#"preset: terrible, bandwidth: "5Mbit/s""#, 2000),
];

pub struct Session {
    pub peers: Vec<&'static str>,
    pub players: Vec<&'static str>,
    pub relay: Option<&'static str>,
    /// The peers that join late, and when.
    pub joins: Vec<(&'static str, u32)>,
    /// In milliseconds.
    pub timeout: u32,
    /// The scenario's fields that say all this, but for the joins.
    pub fields: String,
}

impl Session {
    pub fn new(dice: &mut Dice, sizes: &[usize]) -> Session {
        let peers = NAMES[..dice.pick(sizes)].to_vec();
        // One founder is kept back, so that somebody plays from the start.
        let founder = dice.pick(&peers);
        let [observers, late] = [(); 2].map(|()| {
            Vec::from_iter(
                peers.iter().copied().filter(|&peer| peer != founder && dice.chance(0.12)),
            )
        });
        let players =
            Vec::from_iter(peers.iter().copied().filter(|peer| !observers.contains(peer)));
        let relay = match dice.below(5) {
            0 => Some("server"),
            1 => Some(dice.pick(&peers)),
            _ => None,
        };
        let late = late.into_iter().filter(|&peer| Some(peer) != relay);
        let joins = Vec::from_iter(late.map(|peer| (peer, 1 + dice.below(STORM))));
        dice.note("a late joiner", !joins.is_empty());
        dice.note("an observer", !observers.is_empty());
        dice.note("a relay server", relay == Some("server"));
        dice.note("a peer as the relay", relay.is_some_and(|relay| relay != "server"));

        let (link, mut timeout) = dice.pick(&LINKS);
        let mut network = link.to_owned();
        if let Some(relay) = relay {
            network += &format!(", relay: {relay:?}");
        }
        if peers.len() > 1 && dice.enter("a far peer", 0.1) {
            network += &format!(r#", links: [(peer: {:?}, latency: "120ms")]"#, dice.pick(&peers));
            timeout = timeout.max(1200);
        }

        // A lone player has no round trip to adapt to, and no input to guess.
        let is_alone = players.len() == 1 && relay.is_none_or(|relay| relay == players[0]);
        let delays = ["0", "0", "1", "4", "12", "Adaptive", "Adaptive(min: 0, max: 8)"];
        let delay = dice.pick(if is_alone { &delays[..5] } else { &delays });
        let rollback = if is_alone { 0 } else { dice.pick(&[0, 0, 0, 2, 8, 128]) };
        dice.note("input delay 0", delay == "0");
        dice.note("adaptive delay", delay.starts_with("Adaptive"));
        dice.note("deep rollback", rollback == 128);
        let redundancy =
            if !is_alone && dice.enter("no redundancy", 0.1) { ", redundancy: 0" } else { "" };
        let fields = format!(
            r#"tick_rate: {}, peers: {peers:?},
    network: ({network}),
    lockstep: (input_delay: {delay}, rollback: {rollback}, timeout: "{timeout}ms", observers: {observers:?}{redundancy})"#,
            dice.pick(&[20, 20, 30, 60]),
        );
        Session { peers, players, relay, joins, timeout, fields }
    }

    /// Whether one of the peers is a relay that does not play, and so shows nothing.
    pub fn relay_only_watches(&self) -> bool {
        self.relay
            .is_some_and(|relay| self.peers.contains(&relay) && !self.players.contains(&relay))
    }

    /// A time in the storm at which `peer` has started. It is often the earliest.
    pub fn moment(&self, peer: &str, dice: &mut Dice) -> u32 {
        let start = self.joins.iter().find(|join| join.0 == peer).map_or(0, |join| join.1 + 1);
        start + if dice.chance(0.12) { 0 } else { dice.below(1 + STORM.saturating_sub(start)) }
    }
}
