//! Random faults, each with its repair.

use waylay::kernel::{Stream, Time};
use waylay::scenario::Settings;
use waylay::value::{Kind, Value};

use super::tree::text;

/// Events that follow faults. A second fault is most telling just after one of them.
pub const RECOVERY: [&str; 6] =
    ["ChangeProposed", "PeerLeft", "PeerJoined", "Dropped", "StateTransferred", "QuorumLost"];

/// A family of faults.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum FaultKind {
    /// A peer stops dead, and usually comes back
    Crash,
    /// A peer leaves, and usually comes back
    Leave,
    /// Some peers are cut off from the rest
    Partition,
    /// Some links drop everything
    Cut,
    /// Some links keep packets back, and then send them all
    Hold,
    /// Some links drop their next packets
    Drop,
    /// Some links are delayed
    Spike,
    /// Some links lose packets at random
    Loss,
    /// Some links send packets twice
    Duplicate,
    /// Some links reorder packets
    Jitter,
    /// A peer stops running for a while
    Pause,
    /// A peer has long frames
    Slow,
    /// A peer's clock drifts or jumps
    Clock,
}

/// A time of up to `most`, as likely to be short as long, in whole milliseconds.
pub fn some_time(luck: &mut Stream, most: Time) -> Time {
    let most = most.as_millis_f64().max(1.0);
    let millis =
        if luck.chance(0.5) { luck.between(1.0, most) } else { libm::pow(most, luck.unit()) };
    Time::from_millis(millis as i64)
}

/// What faults are drawn for.
pub struct Targets {
    /// Quoted. A relay that is only a server is not among them.
    peers: Vec<String>,
    has_relay: bool,
    /// The scenario's own `network`, which a link is set back to.
    network: Value,
    /// Long enough for a peer to be given up, and then some.
    pub longest: Time,
}

impl Targets {
    pub fn of(tree: &Value, settings: &Settings) -> Targets {
        let lobby = settings.lobby();
        let peers = lobby
            .roster
            .all()
            .filter(|peer| Some(peer) != lobby.relay || lobby.players.contains(peer));
        Targets {
            peers: lobby.roster.names_of(peers).iter().map(|name| text(name).to_string()).collect(),
            has_relay: lobby.relay.is_some(),
            network: tree.field("network").cloned().unwrap_or_default(),
            longest: timeout_of(settings) * 5 / 2,
        }
    }

    /// A fault as RON, and its repair if it needs one. No time in it is over `longest`.
    pub fn draw(
        &self,
        kind: FaultKind,
        longest: Time,
        luck: &mut Stream,
    ) -> (String, Option<String>) {
        let count = self.peers.len() as u32;
        let place = luck.below(count);
        let peer = &self.peers[place as usize];
        let other = &self.peers[((place + 1 + luck.below(count.max(2) - 1)) % count) as usize];
        let links = match luck.below(if self.has_relay { 3 } else { 5 }) {
            0 => format!("peer: {peer}"),
            1 => format!("from: {peer}"),
            2 => format!("to: {peer}"),
            3 => format!("from: {peer}, to: {other}"),
            _ => format!("between: [{peer}, {other}]"),
        };
        let repaired = |fault: String, repair: String| (fault, Some(repair));
        let changed = |field: &str, to: String, none: Value| {
            let usual = self.network.field(field).cloned().unwrap_or(none);
            repaired(
                format!("SetLink({links}, {field}: {to})"),
                format!("SetLink({links}, {field}: {usual})"),
            )
        };
        let share = (f64::from(1 + luck.below(8)) / 10.0).to_string();
        let time = text(some_time(luck, longest));
        match kind {
            FaultKind::Crash | FaultKind::Leave => {
                (format!("{kind:?}({peer})"), luck.chance(0.85).then(|| format!("Rejoin({peer})")))
            }
            FaultKind::Partition => {
                let side = self
                    .peers
                    .iter()
                    .filter(|&name| name == peer || name != other && luck.chance(0.4));
                repaired(
                    format!("Partition([{}])", Vec::from_iter(side.cloned()).join(", ")),
                    "Heal".to_owned(),
                )
            }
            FaultKind::Cut => repaired(format!("Cut({links})"), format!("Heal({links})")),
            FaultKind::Hold => repaired(format!("Hold({links})"), format!("Release({links})")),
            FaultKind::Drop => {
                let packets = libm::pow(100.0, luck.unit()) as u32;
                repaired(
                    format!("Drop({links}, packets: {packets})"),
                    format!("Drop({links}, packets: 0)"),
                )
            }
            FaultKind::Spike => (
                format!("Spike({links}, extra: {time}, lasts: {})", text(some_time(luck, longest))),
                None,
            ),
            FaultKind::Loss => changed("loss", share, Kind::Int(0).into()),
            FaultKind::Duplicate => changed("duplicate", share, Kind::Int(0).into()),
            FaultKind::Jitter => {
                changed("jitter", text(some_time(luck, longest / 16)).to_string(), text(Time::ZERO))
            }
            FaultKind::Pause => repaired(format!("Pause({peer})"), format!("Resume({peer})")),
            FaultKind::Slow => {
                let frame = text(some_time(luck, longest / 3));
                repaired(format!("Slow({peer}, {frame})"), format!("Slow({peer}, \"0s\")"))
            }
            FaultKind::Clock if luck.chance(0.5) => {
                let drift = luck.between(-3e4, 3e4) as i32;
                repaired(format!("ClockDrift({peer}, {drift})"), format!("ClockDrift({peer}, 0)"))
            }
            FaultKind::Clock => {
                let sign = if luck.chance(0.5) { "-" } else { "" };
                (
                    format!(
                        "ClockJump({peer}, \"{sign}{}\")",
                        some_time(luck, Time::from_secs(3600))
                    ),
                    None,
                )
            }
        }
    }
}

/// How long the netcode is taken to wait for a peer that is out of contact.
pub(super) fn timeout_of(settings: &Settings) -> Time {
    settings.timeout.unwrap_or(Time::from_secs(2))
}
