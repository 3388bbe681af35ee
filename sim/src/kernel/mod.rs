//! Virtual time, the event queue, seeded streams and the [`Node`] trait.

mod clock;
mod context;
mod digest;
mod node;
mod observer;
mod peer;
mod roster;
mod stream;
mod time;
mod wheel;
pub mod wire;

pub use context::{Context, FirstToConfirm, Identity};
pub use digest::Digest;
pub use node::{Failure, Lane, Node, Packet};
pub use observer::{ConfirmedTick, Disclosure, Event, Fate, Inputs, Moment, Observer, Transit};
pub use peer::{MAX_PEERS, PeerId, PeerSet, Peers};
pub use roster::Roster;
pub use stream::Stream;
pub use time::{Tick, Time, TimeError};

pub(crate) use clock::Clock;
pub(crate) use context::{Carrier, Host};
pub(crate) use wheel::Wheel;
