//! One run of unmodified programs: starting them, and telling the world what they have done.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use waylay::kernel::{Context, Failure, Identity, PeerId, PeerSet, Stream, Time};
use waylay::log::Source;
use waylay::net::{Due, Turns, Window};
use waylay::run::SCRIPT_DONE;
use waylay::value::Kind;
use waylay_exec::{Destination, Folder, Machine, Process, Report, Route, address_of};

use super::names::Names;
use super::options::Session;
use super::peer::{EXITED_EVENT, Peer, Remark, Role, UNREAD};
use super::{ip, sources};

/// The longest that a peer is run ahead, which bounds what is kept of its output.
const MAX_LOOKAHEAD: Time = Time::from_secs(1);

/// A run's wall clocks start at some moment in the year after this one, 2026-01-01.
const EPOCH: Time = Time::from_secs(1_767_225_600);
const YEAR: f64 = 365.0 * 86_400.0;

/// Peers that start together take their turns in order, so a server may be about to bind its port.
const RETRY_AFTER: Time = Time::from_micros(2);

const MAX_REMARKS: usize = 20;

/// The status by which a shell or a JVM tells that `SIGTERM` ended it.
const TERMINATED: u8 = 128 + 15;

pub struct Run {
    session: Arc<Session>,
    is_logged: bool,
    epoch: Time,
    /// By peer. It is made at the peer's first start, and outlives its crashes.
    folders: Vec<Option<Folder>>,
    /// The peers that have bound each port. An entry lapses with that life of the peer.
    ports: BTreeMap<(u16, PeerId), Weak<()>>,
    /// Tells the fragments of one datagram from another's.
    datagrams_sent: Vec<u32>,
    packet: Vec<u8>,
    names: Names,
    remarks: BTreeSet<String>,
    sources: BTreeSet<Source>,
    /// The peers whose commands and homes are among those.
    described: BTreeSet<PeerId>,
}

impl Turns<Peer> for Run {
    fn lookahead(&self) -> Time {
        if self.session.runs_ahead { MAX_LOOKAHEAD } else { Time::ZERO }
    }

    fn due(&self, peer: &Peer) -> Due {
        peer.due()
    }

    fn run(&mut self, peer: &mut Peer, window: Window<'_>) {
        if let (Some(role), None) = (&peer.role, &peer.process) {
            match self.start(role, window.identity) {
                Ok(process) => peer.process = Some(process),
                Err(error) => peer.fail(window.from, format!("cannot be started: {error}")),
            }
        }
        peer.run(window, self.epoch, self.session.timeout);
    }

    fn report(&mut self, peer: &mut Peer, cx: &mut Context<'_>) -> Result<(), Failure> {
        let first = peer.due().report;
        if let Some((_, route, payload)) = peer.retries.pop_front_if(|retry| retry.0 == first) {
            return self.send(route, payload, None, cx);
        }
        let Some((uptime, report)) = peer.reports.pop_front() else { return Ok(()) };
        match report {
            Report::Datagram(route, payload) => {
                self.send(route, payload, Some((peer, uptime)), cx)?
            }
            Report::Output(stream, bytes) => {
                for line in peer.output.add(uptime, stream, &bytes) {
                    self.print(&line, peer, cx)?;
                }
                peer.output.check_pace()?;
            }
            Report::Bound(port) => {
                drop(self.ports.insert((port, cx.me()), Rc::downgrade(&peer.life)))
            }
            Report::Freed(port) => drop(self.ports.remove(&(port, cx.me()))),
            Report::Read(path) if self.is_logged => {
                let is_first = self.described.insert(cx.me());
                let given = peer.role.iter().filter(|_| is_first);
                let given = given.flat_map(|role| sources::of_role(role, &cx.name(cx.me())));
                for source in Vec::from_iter(given.chain(sources::of_file(&path))) {
                    if self.sources.insert(source.clone()) {
                        cx.witness(&source);
                    }
                }
            }
            Report::Read(_) => {}
            Report::Probed(what) => peer.output.note_refusal(what),
            Report::Refused(what) => {
                self.remark(format_args!("asked for {what}, which is not simulated"), cx);
                peer.output.note_refusal(what);
            }
            Report::Exited(0) => self.end(peer, cx)?,
            Report::Exited(TERMINATED) if peer.is_leaving => self.end(peer, cx)?,
            Report::Killed(signal) if peer.is_leaving && signal == "SIGTERM" => {
                self.end(peer, cx)?
            }
            Report::Exited(status) => {
                return Err(self.crash(peer, uptime, format!("exited with status {status}"), cx));
            }
            Report::Killed(signal) => {
                return Err(self.crash(peer, uptime, format!("was killed by {signal}"), cx));
            }
            Report::Failed(reason) => {
                let _ = self.print_the_rest(peer, cx);
                return Err(peer.output.explain(format!("the program {reason}")));
            }
        }
        Ok(())
    }
}

impl Run {
    pub fn new(session: Arc<Session>, peers: usize, is_logged: bool) -> Run {
        Run {
            session,
            is_logged,
            epoch: EPOCH,
            folders: (0..peers).map(|_| None).collect(),
            ports: BTreeMap::new(),
            datagrams_sent: vec![0; peers],
            packet: Vec::new(),
            names: Names::default(),
            remarks: BTreeSet::new(),
            sources: BTreeSet::new(),
            described: BTreeSet::new(),
        }
    }

    fn start(&mut self, role: &Role, identity: &Identity) -> std::io::Result<Process> {
        self.epoch = EPOCH + Time::from_secs_f64(Stream::new(identity.seed, "epoch").unit() * YEAR);
        let (system, peer) = (&self.session.system, identity.me.index());
        let folder = match &mut self.folders[peer] {
            Some(folder) => folder,
            none => none.insert(system.folder(role.home.as_deref())?),
        };
        let (peers, seed) =
            (&Vec::from_iter(identity.roster.names().iter()), identity.stream("exec").bits());
        system.start(&role.program, &Machine { peers, peer, private: folder.as_ref(), seed })
    }

    fn print(&mut self, line: &str, peer: &Peer, cx: &mut Context<'_>) -> Result<(), Failure> {
        if line.contains("@waylay {") && !line.trim_start().starts_with("@waylay") {
            self.remark(format_args!("printed @waylay within a line, where it means nothing"), cx);
        }
        self.names.take_line(line, cx).map_err(|reason| peer.output.explain(reason))
    }

    fn print_the_rest(&mut self, peer: &mut Peer, cx: &mut Context<'_>) -> Result<(), Failure> {
        peer.output.finish().into_iter().try_for_each(|line| self.print(&line, peer, cx))
    }

    /// The failure of a program that has ended badly. Its own reason is in the first line, by which
    /// a sweep tells one crash from another.
    fn crash(
        &mut self,
        peer: &mut Peer,
        uptime: Time,
        how: String,
        cx: &mut Context<'_>,
    ) -> Failure {
        // A marked line that it left unfinished is not what went wrong.
        let _ = self.print_the_rest(peer, cx);
        let reason = peer.output.reason_for_end(uptime).map(|reason| format!(": {reason}"));
        peer.output.explain(format!("the program {how}{}", reason.unwrap_or_default()))
    }

    /// Stops a peer whose program has ended well.
    fn end(&mut self, peer: &mut Peer, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.print_the_rest(peer, cx)?;
        if peer.has_unread_input() {
            cx.violate(SCRIPT_DONE, UNREAD);
        }
        cx.emit_value(Kind::Tuple(EXITED_EVENT.into(), Vec::new()).into());
        cx.exit();
        Ok(())
    }

    /// Puts a datagram on the network. `first_try` is its sender and the uptime, if this is that.
    fn send(
        &mut self,
        mut route: Route,
        payload: Vec<u8>,
        first_try: Option<(&mut Peer, Time)>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let (to, is_ipv6) = (route.to, route.to.is_ipv6());
        let receivers = match Destination::of(to.ip()) {
            Destination::Everyone => cx.others(),
            Destination::Peer(place) => cx.others().filter(|peer| peer.index() == place),
            Destination::Outside => PeerSet::EMPTY,
            Destination::Loopback => match (self.owner_of(to, cx)?, first_try) {
                (Some(owner), _) => {
                    route.to.set_ip(address_of(owner.index(), is_ipv6));
                    PeerSet::only(owner)
                }
                (None, Some((peer, uptime))) => {
                    peer.retries.push_back((uptime + RETRY_AFTER, route, payload));
                    return Ok(());
                }
                (None, None) => PeerSet::EMPTY,
            },
        };
        if receivers.is_empty() && Destination::of(to.ip()) != Destination::Everyone {
            self.remark(format_args!("sent to {to}, where no peer was"), cx);
        }
        route.from.set_ip(address_of(cx.me().index(), is_ipv6));
        let sent = &mut self.datagrams_sent[cx.me().index()];
        *sent = sent.wrapping_add(1);
        for receiver in receivers {
            let (mtu, id) = (cx.max_payload(receiver), *sent);
            ip::each_packet(&route, &payload, (mtu, id), &mut self.packet, |packet| {
                cx.send(receiver, packet)
            });
        }
        Ok(())
    }

    /// The other peer that has bound the port of a loopback `address`, if one has.
    fn owner_of(&self, address: SocketAddr, cx: &Context<'_>) -> Result<Option<PeerId>, Failure> {
        let port = address.port();
        let entries = self.ports.range((port, PeerId(0))..=(port, PeerId(u8::MAX)));
        let mut owners =
            entries.filter(|((_, peer), life)| *peer != cx.me() && life.strong_count() > 0);
        match [owners.next(), owners.next()].map(|owner| owner.map(|((_, peer), _)| *peer)) {
            [Some(one), Some(other)] => {
                let [one, other] = [one, other].map(|peer| cx.name(peer));
                Err(Failure::new(format_args!(
                    "the program sent to {address}, and both {one} and {other} have bound that port. \
                     Give it one of their addresses, such as {{{one}}}"
                )))
            }
            [owner, _] => Ok(owner),
        }
    }

    fn remark(&mut self, what: std::fmt::Arguments<'_>, cx: &mut Context<'_>) {
        let remark = format!("{} {what}", cx.name(cx.me()));
        if self.remarks.len() < MAX_REMARKS && self.remarks.insert(remark.clone()) {
            cx.witness(&Remark(remark));
        }
    }
}
