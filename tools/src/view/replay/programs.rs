//! What the page of unmodified programs has in place of a second run: the log holds all of it.

use std::io::Read;

use waylay::kernel::PeerId;
use waylay::log::{Header, LoggedEvent, PRINTED_EVENT, Reader, Record, SCRIPT_EVENT};
use waylay::picture::Picture;
use waylay::run::Model;
use waylay::value::{Span as Place, Value};

use crate::exec::{EXITED_EVENT, Programs};
use crate::view::animation::{Animation, Presence};
use crate::view::timeline::Span;

pub(super) fn played(header: &Header) -> bool {
    header.model == Programs::NAME
}

/// The peer that printed a line, and the line, if that is what `event` is.
pub(super) fn printed(event: &LoggedEvent) -> Option<(PeerId, String)> {
    let line = field_of(event, PRINTED_EVENT, "line")?;
    Some((event.peer?, line.as_str()?.to_owned()))
}

fn field_of(event: &LoggedEvent, name: &str, field: &str) -> Option<Value> {
    let text = Some(&event.text).filter(|_| event.name() == name)?;
    Value::parse(text, Place::NOWHERE).ok()?.take_field(field)
}

/// Gives `animation` frames with no pictures, which say whether each peer is running. `each` is
/// shown every record on the way.
pub(super) fn add_presence(
    log: Reader<impl Read>,
    (span, rate): (Span, u32),
    animation: &mut Animation,
    mut each: impl FnMut(&Record),
) {
    let header = log.header().clone();
    let changes =
        Vec::from_iter(log.map_while(Result::ok).inspect(|record| each(record)).filter_map(
            |record| match record {
                Record::Event(event) => change(&event, &header).map(|change| (event.time, change)),
                _ => None,
            },
        ));
    let mut peers =
        Vec::from_iter(header.peers.iter().map(|_| (Picture::default(), Presence::Running)));
    for (_, (peer, _)) in changes.iter().filter(|(_, (_, change))| *change == Change::Join) {
        peers[*peer].1 = Presence::Down;
    }
    let mut changes = changes.into_iter().peekable();
    for frame in span.frames(rate) {
        while let Some((_, (peer, change))) = changes.next_if(|(time, _)| *time <= frame) {
            peers[peer].1 = match (change, peers[peer].1) {
                (Change::Stop, _) => Presence::Down,
                (Change::Pause, Presence::Running) => Presence::Paused,
                (Change::Join | Change::Rejoin, Presence::Down) => Presence::Running,
                (Change::Resume, Presence::Paused) => Presence::Running,
                (_, before) => before,
            };
        }
        animation.add_frame(&peers);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Join,
    Rejoin,
    Stop,
    Pause,
    Resume,
}

/// The place of the peer that `event` starts or stops, and what it does to it.
fn change(event: &LoggedEvent, header: &Header) -> Option<(usize, Change)> {
    if event.name() == EXITED_EVENT {
        return Some((event.peer?.index(), Change::Stop)).filter(|it| it.0 < header.peers.len());
    }
    let action = field_of(event, SCRIPT_EVENT, "action")?;
    let change = match action.name() {
        "Join" => Change::Join,
        "Rejoin" => Change::Rejoin,
        "Crash" => Change::Stop,
        "Pause" => Change::Pause,
        // A paused peer is woken so that it can leave.
        "Resume" | "Leave" => Change::Resume,
        _ => return None,
    };
    let [peer] = action.arguments("").ok()?;
    Some((header.peers.iter().position(|name| peer.as_str() == Some(name))?, change))
}
