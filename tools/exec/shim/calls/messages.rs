//! What `sendmsg` and `recvmsg` take: buffers, an address and control messages.

use alloc::vec::Vec;

use crate::abi::*;
use crate::raw::user;
use crate::state::socket::Key;

const MAX_BUFFERS: usize = 1024;
const MAX_CONTROL: usize = 20_480;

/// The size of a `cmsghdr`.
const CONTROL_HEAD: usize = 16;

/// Stretches of the program's memory, each as its start and its length.
pub enum Buffers {
    One([usize; 2]),
    Many(Vec<[usize; 2]>),
}

impl Buffers {
    /// Reads a list of `iovec`s.
    pub fn read(list: usize, count: usize) -> Result<Buffers, Errno> {
        match count {
            1 => user::read(list).map(Buffers::One),
            ..=MAX_BUFFERS => user::read_vec(list, count).map(Buffers::Many),
            _ => Err(EMSGSIZE),
        }
    }

    pub fn all(&self) -> &[[usize; 2]] {
        match self {
            Buffers::One(buffer) => core::slice::from_ref(buffer),
            Buffers::Many(buffers) => buffers,
        }
    }

    pub fn length(&self) -> usize {
        self.all().iter().fold(0, |sum, [_, length]| sum.saturating_add(*length))
    }

    /// What is left of the buffer in which the byte at `offset` lies.
    pub fn rest(&self, mut offset: usize) -> [usize; 2] {
        for &[start, length] in self.all() {
            match offset.checked_sub(length) {
                Some(beyond) => offset = beyond,
                None => return [start + offset, length - offset],
            }
        }
        [0, 0]
    }

    /// Adds their contents to `bytes`.
    pub fn gather(&self, bytes: &mut Vec<u8>) -> Result<(), Errno> {
        self.all().iter().try_for_each(|&[start, length]| user::append(start, length, bytes))
    }

    /// Fills them from `bytes`, and returns how many fitted.
    pub fn scatter(&self, bytes: &[u8]) -> Result<usize, Errno> {
        self.all().iter().try_fold(0, |done, &[start, length]| {
            let length = length.min(bytes.len() - done);
            user::write_all(start, &bytes[done..done + length]).map(|()| done + length)
        })
    }
}

/// A `msghdr`. The address and the control messages are each a start and a length.
pub struct Message {
    pub address: (usize, usize),
    pub buffers: Buffers,
    pub control: (usize, usize),
}

impl Message {
    // Where the fields that `recvmsg` changes are in it, and its size.
    pub const ADDRESS_LENGTH: usize = 8;
    pub const CONTROL_LENGTH: usize = 40;
    pub const FLAGS: usize = 48;
    pub const SIZE: usize = 56;

    pub fn of(buffers: Buffers) -> Message {
        Message { address: (0, 0), buffers, control: (0, 0) }
    }

    /// From the arguments of `sendto`.
    pub fn to(start: usize, length: usize, address: usize, size: usize) -> Message {
        Message { address: (address, size), ..Message::of(Buffers::One([start, length])) }
    }

    pub fn read(at: usize) -> Result<Message, Errno> {
        let [address, size, list, count, control, room] = user::read::<[usize; 6]>(at)?;
        let size = if address == 0 { 0 } else { size as u32 as usize };
        Ok(Message {
            address: (address, size),
            buffers: Buffers::read(list, count)?,
            control: (control, room),
        })
    }

    /// Calls `take` with each control message that it sends.
    pub fn each_control(
        &self,
        mut take: impl FnMut(Key, &[u8]) -> Result<(), Errno>,
    ) -> Result<(), Errno> {
        let (start, room) = self.control;
        let mut at = 0;
        while at + CONTROL_HEAD <= room.min(MAX_CONTROL) {
            let (length, [level, name]) =
                (user::read::<usize>(start + at)?, user::read(start + at + 8)?);
            if !(CONTROL_HEAD..=room.min(MAX_CONTROL) - at).contains(&length) {
                return Err(EINVAL);
            }
            take(
                (level, name),
                &user::read_vec(start + at + CONTROL_HEAD, length - CONTROL_HEAD)?,
            )?;
            at += length.next_multiple_of(8);
        }
        Ok(())
    }

    /// Writes those of `controls` that fit. Returns the room that they took, and whether all did.
    pub fn write_controls(&self, controls: &[(Key, Vec<u8>)]) -> Result<(usize, bool), Errno> {
        let (start, room) = if self.control.0 == 0 { (0, 0) } else { self.control };
        let (mut used, mut is_whole) = (0, true);
        for ((level, name), data) in controls {
            let length = (CONTROL_HEAD + data.len()).min(room - used);
            is_whole &= length == CONTROL_HEAD + data.len();
            if length >= CONTROL_HEAD {
                let parts =
                    [&length.to_le_bytes()[..], &level.to_le_bytes(), &name.to_le_bytes(), data];
                user::write_all(start + used, &parts.concat()[..length])?;
                used = (used + length.next_multiple_of(8)).min(room);
            }
        }
        Ok((used, is_whole))
    }
}
