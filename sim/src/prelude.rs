//! What a game or a node needs from Waylay, in one `use waylay::prelude::*`.

#[doc(no_inline)]
pub use crate::checks::{Check, Report, Vocabulary, WorldView};
#[doc(no_inline)]
pub use crate::kernel::{
    Context, Failure, HitClaim, HitVerdict, Identity, Lane, Lobby, Moment, Node, Packet, PeerId,
    PeerSet, Stream, Tick, Time,
};
#[doc(no_inline)]
pub use crate::lockstep::{Game, Step};
#[doc(no_inline)]
pub use crate::log::{Outcome, Story};
#[doc(no_inline)]
pub use crate::run::{GameModel, Model, Scenario};
#[doc(no_inline)]
pub use crate::scenario::{Draft, Settings};
#[doc(no_inline)]
pub use crate::value::{Loader, Problem, Spanned, Value};
