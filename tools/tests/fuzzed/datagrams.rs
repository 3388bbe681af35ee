//! Every decoder of a session, given real datagrams of which some are changed.
//!
//! The bytes are edits, three each: which datagram, where in it, and what to put there. An edit at an
//! odd place is made as a member could make it, under the seal, by the format that the manual gives.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};
use waylay::prelude::*;
use waylay_play::{GameSession, Match, Transport};

const KEY: [u8; 32] = [7; 32];
const PEERS: [&str; 3] = ["ana", "ben", "cy"];

#[derive(Serialize, Deserialize)]
struct Count(u8);

impl Game for Count {
    const NAME: &'static str = "count";

    type Setup = ();
    type Command = u8;
    type Event = ();

    fn setup(_: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        Ok(())
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Count {
        Count(0)
    }

    fn idle_input(_: &()) -> Option<u8> {
        Some(0)
    }

    fn step(&mut self, step: &mut Step<'_, Count>) {
        self.0 = step.commands.iter().fold(self.0, |sum, (_, number)| sum.wrapping_add(*number));
    }
}

#[derive(Default)]
struct Wire {
    edits: Vec<[u8; 3]>,
    sent: usize,
    /// By peer.
    instances: [[u8; 10]; 3],
    queues: [VecDeque<(usize, Vec<u8>)>; 3],
}

struct Socket(Rc<RefCell<Wire>>, usize);

fn edit(bytes: &mut Vec<u8>, [_, place, byte]: [u8; 3]) {
    let place = usize::from(place / 2) % (bytes.len() + 1);
    bytes.splice(place..bytes.len().min(place + 1), [byte]);
}

impl Transport for Socket {
    type Address = usize;

    fn send(&mut self, &to: &usize, datagram: &[u8]) {
        let wire = &mut *self.0.borrow_mut();
        let is_greeting = datagram[0] == 255;
        let (clear, sealed) = datagram.split_at(if is_greeting { 15 } else { 5 });
        if is_greeting {
            wire.instances[self.1] = clear[1..11].try_into().unwrap();
        }
        let receiver = if is_greeting { [0; 10] } else { wire.instances[to] };
        let nonce: [u8; 24] = [&wire.instances[self.1], &receiver, &clear[clear.len() - 4..]]
            .concat()
            .try_into()
            .unwrap();
        let edits =
            Vec::from_iter(wire.edits.iter().copied().filter(|it| usize::from(it[0]) == wire.sent));
        let (cipher, mut body) = (XChaCha20Poly1305::new(&KEY.into()), sealed.to_vec());
        if !edits.is_empty() && cipher.decrypt_in_place(&nonce.into(), clear, &mut body).is_ok() {
            edits.iter().filter(|it| it[1] % 2 == 1).for_each(|&it| edit(&mut body, it));
            cipher.encrypt_in_place(&nonce.into(), clear, &mut body).unwrap();
        } else {
            assert!(
                wire.edits.len() > 1 || edits.is_empty(),
                "a datagram is not sealed as the manual says"
            );
        }
        let mut datagram = [clear, &body].concat();
        edits.iter().filter(|it| it[1] % 2 == 0).for_each(|&it| edit(&mut datagram, it));
        wire.queues[to].push_back((self.1, datagram));
        wire.sent += 1;
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, usize)> {
        let (from, datagram) = self.0.borrow_mut().queues[self.1].pop_front()?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Some((length, from))
    }
}

/// Plays a match through a relay, from `save` if there is one, and returns the relay's session.
fn play(edits: &[u8], save: Option<&[u8]>) -> GameSession<Count, Socket> {
    let wire =
        Rc::new(RefCell::new(Wire { edits: edits.as_chunks().0.to_vec(), ..Wire::default() }));
    let mut sessions = [0, 1, 2].map(|peer| {
        let builder = Match::new(PEERS)
            .relay("ana")
            .rollback(2)
            .session::<Count>(PEERS[peer])
            .unwrap()
            .key(KEY.into());
        let builder = save
            .filter(|_| peer == 1)
            .into_iter()
            .fold(builder, |it, save| it.resume(save).unwrap());
        builder.start(Socket(wire.clone(), peer), [("ana", 0)]).unwrap()
    });
    for frame in 0..60 {
        for session in &mut sessions {
            drop(
                session
                    .input(&(frame as u8 / 4))
                    .and(session.advance_to(Duration::from_millis(frame * 20))),
            );
        }
    }
    let [relay, ..] = sessions;
    assert!(!edits.is_empty() || relay.state().is_some_and(|count| count.0 > 0));
    relay
}

pub fn read(edits: &[u8]) {
    static SAVE: std::sync::LazyLock<Vec<u8>> =
        std::sync::LazyLock::new(|| play(&[], None).save().unwrap());
    play(edits, Some(&SAVE));
}
