//! Lockstep over the [`Game`] trait: input exchange, checksums, leaving and joining.
//!
//! Every player sends its input for each tick ahead of time. A peer *steps* a tick once it is due
//! and all of its inputs are there, and *stalls* until then. The tick is *confirmed* once a quorum
//! is known to hold those inputs, and only then does the game's state change and its events come
//! out. So ticks that were stepped and not confirmed are discarded at no cost. A player is shown
//! them all the same, on a second copy of the game.
//!
//! `docs/lockstep.md` describes the protocol, and why it cannot fork.

mod compact;
mod config;
mod differences;
mod events;
mod game;
mod held;
mod invariants;
mod local_input;
mod measures;
mod node;
mod part;
mod peer;
mod preview;
mod recorded;
mod reload;
mod replica;
mod rollback;
mod session;
mod sorted;
mod stall_causes;
mod view;

pub use config::{Config, ConfigSpec, InputDelay, MAX_INPUT_DELAY};
pub use differences::{changes_between, lost_on_load};
pub use events::{LockstepEvent, Sign};
pub use game::{Game, Step};
pub use local_input::LocalInput;
pub use measures::{checks, declare};
pub use node::GamePeer;
pub use part::LockstepPart;
pub use peer::{Lockstep, Update};
pub use recorded::{RecordedMatch, encode_commands};
pub use replica::Replica;
pub use stall_causes::{stall_metric, stall_note};
pub use waylay_core::kernel::{Lobby, checksum};

use waylay_core::kernel::Lane;

/// The lane that the lockstep uses.
pub const LANE: Lane = Lane::new(0);

/// The name of the invariant that a desync breaks.
pub const AGREEMENT: &str = "lockstep.agreement";

/// The name of the invariant that is broken when the predicted copy differs from the confirmed
/// one on the same inputs.
const ROLLBACK: &str = "lockstep.rollback";

/// The name of the invariant that is broken when a copy that is loaded from the saved form goes
/// another way than its original.
const SAVED_FORM: &str = "lockstep.saved_form";
