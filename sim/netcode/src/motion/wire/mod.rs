//! The bytes of a packet.
//!
//! A packet is a string of bits: the low bits of the owner's tick, then for each entity the gap
//! from the last entity's number and that entity's entry, then zeros to the end of the byte.

mod batch;
mod bits;
mod update;

pub(super) use batch::MAX_OLDER;
pub use bits::{BitReader, BitWriter, Malformed};
pub use update::Update;
pub(super) use update::{EPOCH_BITS, UpdateFormat, nearest};
