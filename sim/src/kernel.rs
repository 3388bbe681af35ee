//! Time, peers and seeded streams; the [`Node`] trait, its [`Context`], and the [`Host`] beneath that.

pub use waylay_core::kernel::{
    Clock, ConfirmedTick, Context, Event, Failure, Fate, Host, Identity, Lane, Lobby, LobbySpec,
    Moment, Node, NodeState, Observer, Packet, PeerId, PeerSet, Roster, StateDump, Stream, Tick,
    Time, Transit, checksum,
};

/// Compact bytes for packets and inputs, through `postcard`.
pub mod wire {
    pub use waylay_core::kernel::wire::{Error, append, put, take};
}
