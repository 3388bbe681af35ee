//! Virtual time, the event queue, seeded streams and the `Node` trait.

mod peer;
mod stream;
mod time;

pub use peer::{MAX_PEERS, PeerId, PeerSet, Peers};
pub use stream::Stream;
pub use time::{Tick, Time, TimeError};
