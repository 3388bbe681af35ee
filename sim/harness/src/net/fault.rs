//! What a script can do to links and to peers, and how each is written.

use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};
use waylay_core::value::{Fields, Loader, Problem, Spanned, Value};

use super::network::peer_set;
use super::units::Shift;
use super::{Bandwidth, LinkChanges, LinkSet, Network};

/// The most drift: a clock that gains or loses half a second each second.
const MAX_DRIFT: f64 = 500_000.0;

/// Something done to a [`LinkSet`].
#[derive(Clone, Debug)]
pub enum LinkFault {
    /// New settings, and perhaps a new limit on the senders' uplinks.
    Change(Box<LinkChanges>, Option<Bandwidth>),
    /// Packets are dropped from now on. Those already in flight still arrive.
    Cut,
    /// The end of a cut.
    Heal,
    /// Packets are kept back.
    Hold,
    /// The end of a hold: the packets that were kept back are sent.
    Release,
    /// That many of each link's next packets are dropped. Zero calls off an earlier drop.
    Drop(u32),
    /// Extra delay, for a while.
    Spike {
        /// Added to each packet's delay.
        extra: Time,
        /// For how long.
        lasts: Time,
    },
}

impl LinkFault {
    /// The names of the script's actions on links.
    pub const VERBS: &[&str] = &[
        "SetLink",
        "Partition",
        "Cut",
        "Heal",
        "Disconnect",
        "Reconnect",
        "Hold",
        "Release",
        "Drop",
        "Spike",
    ];

    /// Reads an action whose name is one of [`VERBS`](LinkFault::VERBS).
    pub fn load(
        action: &Value,
        network: &Network,
        roster: &Roster,
        loader: &mut Loader<'_>,
    ) -> Result<(LinkSet, LinkFault), Problem> {
        let (links, fault) = match action.name() {
            "SetLink" => {
                let (links, changes, uplink) = network.load_change(action, roster, loader)?;
                (links, LinkFault::Change(changes.into(), uplink))
            }
            "Partition" => (partition(action, network, roster)?, LinkFault::Cut),
            verb @ ("Disconnect" | "Reconnect") => {
                let [peer] = action.arguments(&format!("{verb}(\"ana\")"))?;
                let links = LinkSet::both_ways(peer_set(peer, roster)?, roster.all());
                (links, if verb == "Disconnect" { LinkFault::Cut } else { LinkFault::Heal })
            }
            verb => {
                let mut fields = Fields::of(action).map_err(|problem| {
                    problem.hint(format!(
                        "write it like {verb}(peer: \"ana\") or {verb}(from: \"ana\", to: \"ben\")"
                    ))
                })?;
                let links = network.pick_links(action, &mut fields, roster)?;
                let fault = match verb {
                    "Cut" => LinkFault::Cut,
                    "Heal" => LinkFault::Heal,
                    "Hold" => LinkFault::Hold,
                    "Release" => LinkFault::Release,
                    "Drop" => LinkFault::Drop(fields.required("packets")?),
                    "Spike" => LinkFault::Spike {
                        extra: fields.required("extra")?,
                        lasts: fields.required("lasts")?,
                    },
                    _ => {
                        return Err(Problem::unknown(
                            "fault",
                            &action.spanned_name(),
                            LinkFault::VERBS,
                        ));
                    }
                };
                fields.finish()?;
                (links, fault)
            }
        };
        Ok((links, fault))
    }
}

/// `Partition(these)` cuts them off from everyone else, and `Partition(these, those)` from those.
fn partition(action: &Value, network: &Network, roster: &Roster) -> Result<LinkSet, Problem> {
    const USAGE: &str = r#"Partition(["ana", "ben"], ["cy"])"#;
    let (these, those) = match action.arguments(USAGE) {
        Ok([these]) => peer_set(these, roster).map(|these| (these, roster.all() - these))?,
        Err(_) => action
            .arguments(USAGE)
            .and_then(|[these, those]| Ok((peer_set(these, roster)?, peer_set(those, roster)?)))?,
    };
    if these & those != PeerSet::EMPTY {
        return Err(Problem::at(action.span, "a peer is on both sides of this partition"));
    }
    network.check_exists(LinkSet::both_ways(these, those), action, roster)
}

/// Something done to one peer's machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PeerFault {
    /// It stops dead, and forgets everything.
    Crash,
    /// It is asked to leave, and may say goodbye first.
    Leave,
    /// It stops running, and its packets wait for it.
    Pause,
    /// The end of a pause.
    Resume,
    /// It runs only once in each frame of this length. Zero ends that.
    Slow(Time),
    /// Its wall clock is set to this far from true time.
    Offset(Time),
    /// Its wall clock moves by this much.
    Jump(Time),
    /// Its clocks gain this many parts per million.
    Drift(f64),
}

impl PeerFault {
    /// The names of the script's actions on a peer's machine.
    pub const VERBS: &[&str] =
        &["Crash", "Leave", "Pause", "Resume", "Slow", "ClockOffset", "ClockJump", "ClockDrift"];

    /// Reads an action whose name is one of [`VERBS`](PeerFault::VERBS).
    pub fn load(action: &Value, roster: &Roster) -> Result<(PeerId, PeerFault), Problem> {
        let verb = action.name();
        let alone =
            |fault| action.arguments(&format!("{verb}(\"ana\")")).map(|[peer]| (peer, fault));
        let with = |example, fault: fn(&Value) -> Result<PeerFault, Problem>| {
            let [peer, amount] = action.arguments(&format!("{verb}(\"ana\", {example})"))?;
            Ok::<_, Problem>((peer, fault(amount)?))
        };
        let (peer, fault) = match verb {
            "Crash" => alone(PeerFault::Crash)?,
            "Leave" => alone(PeerFault::Leave)?,
            "Pause" => alone(PeerFault::Pause)?,
            "Resume" => alone(PeerFault::Resume)?,
            "Slow" => with("\"50ms\"", |frame| frame.read().map(PeerFault::Slow))?,
            "ClockOffset" => with("\"-2s\"", |offset| {
                offset.read().map(|Shift(offset)| PeerFault::Offset(offset))
            })?,
            "ClockJump" => {
                with("\"-2s\"", |jump| jump.read().map(|Shift(jump)| PeerFault::Jump(jump)))?
            }
            "ClockDrift" => with("100", drift)?,
            _ => return Err(Problem::unknown("fault", &action.spanned_name(), PeerFault::VERBS)),
        };
        Ok((roster.find(&peer.read::<Spanned<String>>()?)?, fault))
    }
}

fn drift(amount: &Value) -> Result<PeerFault, Problem> {
    match amount.read::<f64>()? {
        drift if drift.abs() <= MAX_DRIFT => Ok(PeerFault::Drift(drift)),
        _ => Err(amount.not_a(format_args!("parts per million, from -{MAX_DRIFT} to {MAX_DRIFT}"))),
    }
}
