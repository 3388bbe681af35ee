//! What a game or a node needs from Waylay, in one `use waylay::prelude::*`.

pub use crate::checks::{Check, Report, Vocabulary, WorldView};
pub use crate::kernel::{
    Context, Failure, Identity, Lane, Lobby, Moment, Node, Packet, PeerId, PeerSet, Stream, Tick,
    Time,
};
pub use crate::lockstep::{Game, Step};
pub use crate::log::{Outcome, Story};
pub use crate::run::{GameModel, Model, Scenario};
pub use crate::scenario::{Draft, Settings};
pub use crate::value::{Loader, Problem, Spanned, Value};
