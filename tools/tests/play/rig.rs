//! Sessions on a network in memory, which are advanced by a clock of the test's own.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use waylay::kernel::{Node, Stream, Tick};
use waylay::run::GamePeer;
use waylay_play::{Builder, Error, Event, Key, Match, Session, Transport};

use crate::tally::Tally;

pub const FRAME: u64 = 10;
pub const KEY: [u8; 32] = [0x5a; 32];

#[derive(Clone, Debug, PartialEq)]
pub struct Datagram {
    pub from: u16,
    pub to: u16,
    pub bytes: Vec<u8>,
}

/// Times are in milliseconds, and an address is a number.
pub struct Wire {
    pub now: u64,
    pub latency: u64,
    pub jitter: u32,
    pub loss: f64,
    /// The ends between which nothing passes.
    pub cut: Vec<[u16; 2]>,
    pub sent: Vec<Datagram>,
    luck: Stream,
    on_the_way: BTreeMap<(u16, u64, usize), Datagram>,
}

impl Wire {
    pub fn put(&mut self, datagram: Datagram) {
        let Datagram { from, to, .. } = datagram;
        self.sent.push(datagram.clone());
        let arrival = self.now + self.latency + u64::from(self.luck.below(self.jitter + 1));
        if !self.luck.chance(self.loss)
            && !self.cut.contains(&[from, to])
            && !self.cut.contains(&[to, from])
        {
            self.on_the_way.insert((to, arrival, self.sent.len()), datagram);
        }
    }
}

pub struct Socket {
    wire: Rc<RefCell<Wire>>,
    pub address: u16,
}

impl Transport for Socket {
    type Address = u16;

    fn send(&mut self, to: &u16, datagram: &[u8]) {
        assert!(datagram.len() <= 1200);
        self.wire.borrow_mut().put(Datagram {
            from: self.address,
            to: *to,
            bytes: datagram.into(),
        });
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, u16)> {
        let wire = &mut *self.wire.borrow_mut();
        let due = (self.address, 0, 0)..=(self.address, wire.now, usize::MAX);
        let (_, Datagram { from, bytes, .. }) =
            wire.on_the_way.extract_if(due, |_, _| true).next()?;
        let length = bytes.len().min(buffer.len());
        buffer[..length].copy_from_slice(&bytes[..length]);
        Some((length, from))
    }
}

/// A file in memory.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<u8>>>);

impl Log {
    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Player<N: Node> {
    pub session: Session<N, Socket>,
    pub events: Vec<Event>,
    pub log: Log,
    pub error: Option<Error>,
    /// Its own clock counts from here.
    born: u64,
}

impl<N: Node> Player<N> {
    pub fn lives(&self) -> Vec<u16> {
        self.events
            .iter()
            .filter_map(|it| if let Event::Started { life } = it { Some(*life) } else { None })
            .collect()
    }

    pub fn refusals(&self) -> Vec<&str> {
        self.events
            .iter()
            .filter_map(|it| if let Event::Refused(why) = it { Some(&**why) } else { None })
            .collect()
    }
}

pub struct Rig<N: Node = GamePeer<Tally>> {
    pub wire: Rc<RefCell<Wire>>,
    /// By address.
    pub players: BTreeMap<u16, Player<N>>,
    /// The addresses that each new peer is given.
    pub addresses: Vec<(&'static str, u16)>,
}

pub const NAMES: [&str; 4] = ["ana", "ben", "cy", "di"];

impl<N: Node> Rig<N> {
    /// The first `peers` of the names are at the addresses from 0, and 20 ms apart.
    pub fn new(peers: usize) -> Rig<N> {
        let (cut, sent, on_the_way) = Default::default();
        let wire = Wire {
            now: 0,
            latency: 20,
            jitter: 0,
            loss: 0.0,
            cut,
            sent,
            luck: Stream::new(1, "wire"),
            on_the_way,
        };
        let addresses = NAMES.into_iter().zip(0..).take(peers).collect();
        Rig { wire: Rc::new(RefCell::new(wire)), players: BTreeMap::new(), addresses }
    }

    pub fn start(&mut self, address: u16, builder: Builder<N>) {
        self.start_with_key(address, builder, KEY.into());
    }

    pub fn start_with_key(&mut self, address: u16, builder: Builder<N>, key: Key) {
        let (log, socket) = (Log::default(), Socket { wire: self.wire.clone(), address });
        let session =
            builder.key(key).log(log.clone()).start(socket, self.addresses.clone()).unwrap();
        let born = self.wire.borrow().now;
        self.players
            .insert(address, Player { session, events: Vec::new(), log, error: None, born });
    }

    /// Stops a peer as `kill -9` would, and returns what its log then holds.
    pub fn kill(&mut self, address: u16) -> Vec<u8> {
        self.players.remove(&address).map(|player| player.log.bytes()).unwrap()
    }

    /// Stops a peer, and returns all of its log.
    pub fn close(&mut self, address: u16) -> Vec<u8> {
        self.at(address).session.close_log().unwrap();
        self.kill(address)
    }

    pub fn at(&mut self, address: u16) -> &mut Player<N> {
        self.players.get_mut(&address).unwrap()
    }

    pub fn run(&mut self, millis: u64) {
        self.run_with(millis, |_, _, _| {});
    }

    /// `frame` is called for each peer before it is advanced, with its address and the time.
    pub fn run_with(
        &mut self,
        millis: u64,
        mut frame: impl FnMut(u16, u64, &mut Session<N, Socket>),
    ) {
        for _ in 0..millis / FRAME {
            let now = self.wire.borrow().now + FRAME;
            self.wire.borrow_mut().now = now;
            for (&address, player) in &mut self.players {
                if player.error.is_none() && !player.session.is_over() {
                    frame(address, now, &mut player.session);
                    player.error =
                        player.session.advance_to(Duration::from_millis(now - player.born)).err();
                    player.events.extend_from_slice(player.session.events());
                }
            }
        }
    }
}

/// A match of the first `peers` of the names, under rollback.
pub fn rules(peers: usize) -> Match {
    Match::new(NAMES.into_iter().take(peers)).input_delay(2).rollback(8)
}

impl Rig {
    /// Starts the peer whose place among the names is `address`, for a match of 600 ticks.
    pub fn join(&mut self, rules: &Match, address: u16) {
        self.start(
            address,
            rules.session::<Tally>(NAMES[usize::from(address)]).unwrap().last_tick(Tick(599)),
        );
    }

    /// A match of `peers` that have all been started.
    pub fn of(peers: usize) -> Rig {
        let mut rig = Rig::new(peers);
        (0..peers as u16).for_each(|address| rig.join(&rules(peers), address));
        rig
    }

    /// Each player holds a number that changes several times a second.
    pub fn play(&mut self, millis: u64) {
        self.run_with(millis, |address, now, session| {
            if session.lockstep().is_some_and(|it| it.is_playing()) {
                session.input(&((now / 170 * (u64::from(address) + 3) % 7) as u8)).unwrap();
            }
        });
    }

    /// Plays to the end, and requires that all who are left have one checksum for tick 599.
    #[track_caller]
    pub fn finish(&mut self) {
        self.play(30_000);
        let ends = self.players.values().map(|player| {
            let outcome = player.session.outcome().unwrap();
            assert!(
                player.session.is_over() && outcome.passed(),
                "{:?} {:#?}",
                player.error,
                player.events
            );
            outcome.remarks[0].clone()
        });
        let ends = Vec::from_iter(ends);
        assert!(ends.iter().all(|end| end.contains("tick 599") && *end == ends[0]), "{ends:?}");
    }
}
