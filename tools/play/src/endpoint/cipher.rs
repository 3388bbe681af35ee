//! Datagrams: sealing them with XChaCha20-Poly1305, and opening them.
//!
//! | Datagram | In the clear | Nonce |
//! | --- | --- | --- |
//! | A greeting | 255, the sender's instance (10), a count (4) | That instance, zeros, the count |
//! | A frame | The sender's place in the roster, a count (4) | The sender's instance, the receiver's, the count |
//!
//! The rest is encrypted, and ends with a tag (16) that covers all of it. An instance is drawn afresh
//! by each process, so no nonce comes twice, and a frame opens only for the two that it was made for.

use chacha20poly1305::{AeadInOut, KeyInit, Tag, XChaCha20Poly1305, XNonce};
use waylay_core::kernel::PeerId;

use crate::Key;

/// One process's random name.
pub(crate) type Instance = [u8; 10];

/// Stands for the receiver of a greeting, which is not known.
pub(super) const ANYONE: Instance = [0; 10];

const GREETING: u8 = u8::MAX;
const TAG_BYTES: usize = 16;

/// What sealing adds to a frame.
pub(super) const FRAME_OVERHEAD: usize = 1 + 4 + TAG_BYTES;

/// Whom a datagram says that it is from.
#[derive(Clone, Copy)]
pub(super) enum Sender {
    Greeter(Instance),
    Neighbour(PeerId),
}

/// A datagram that has yet to be opened.
pub(super) struct Sealed<'a> {
    pub sender: Sender,
    pub count: u32,
    clear: &'a [u8],
    body: &'a mut [u8],
    tag: Tag,
}

impl<'a> Sealed<'a> {
    pub fn parse(datagram: &'a mut [u8]) -> Option<Sealed<'a>> {
        let length =
            if *datagram.first()? == GREETING { 1 + size_of::<Instance>() + 4 } else { 1 + 4 };
        let (clear, rest) = datagram.split_at_mut_checked(length)?;
        let (body, tag) = rest.split_last_chunk_mut::<TAG_BYTES>()?;
        let (sender, count) = clear.split_last_chunk()?;
        let sender = match *sender {
            [peer] => Sender::Neighbour(PeerId(peer)),
            _ => Sender::Greeter(*sender.last_chunk()?),
        };
        Some(Sealed { sender, count: u32::from_le_bytes(*count), clear, body, tag: (*tag).into() })
    }
}

pub(super) struct Cipher(XChaCha20Poly1305);

fn nonce(ends: [Instance; 2], count: u32) -> XNonce {
    let mut nonce = [0; 24];
    nonce[..20].copy_from_slice(ends.as_flattened());
    nonce[20..].copy_from_slice(&count.to_le_bytes());
    nonce.into()
}

impl Cipher {
    pub fn new(key: &Key) -> Cipher {
        Cipher(XChaCha20Poly1305::new(&key.0.into()))
    }

    /// Makes `datagram` of what `write` appends to it. `ends` are the instances that it is from and to.
    pub fn seal(
        &self,
        (sender, ends, count): (Sender, [Instance; 2], u32),
        datagram: &mut Vec<u8>,
        write: impl FnOnce(&mut Vec<u8>),
    ) {
        datagram.clear();
        match sender {
            Sender::Greeter(instance) => datagram.extend([GREETING].into_iter().chain(instance)),
            Sender::Neighbour(peer) => datagram.push(peer.0),
        }
        datagram.extend(count.to_le_bytes());
        let length = datagram.len();
        write(datagram);
        let (clear, body) = datagram.split_at_mut(length);
        let tag = self.0.encrypt_inout_detached(&nonce(ends, count), clear, body.into());
        datagram.extend(tag.expect("a datagram is far shorter than the cipher's limit"));
    }

    /// What was sealed, if it was sealed with this key for these `ends`.
    pub fn open<'a>(&self, sealed: Sealed<'a>, ends: [Instance; 2]) -> Option<&'a [u8]> {
        let Sealed { count, clear, body, tag, .. } = sealed;
        self.0
            .decrypt_inout_detached(&nonce(ends, count), clear, (&mut *body).into(), &tag)
            .ok()?;
        Some(body)
    }
}
