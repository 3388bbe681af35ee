//! Time, peers and seeded streams; the [`Node`] trait, its [`Context`], and the [`Host`] beneath that.
//!
//! ```
//! use waylay::kernel::{Stream, Tick, Time, wire};
//!
//! assert_eq!(Tick(90).time(60), Time::from_millis(1500));
//!
//! // A stream depends only on its seed and its name, so adding one changes no other.
//! let roll = |name| Stream::new(7, name).bits();
//! assert!(roll("loot") == roll("loot") && roll("loot") != roll("weather"));
//!
//! let mut packet = Vec::new();
//! wire::append(&mut packet, &(Tick(90), "jump"))?;
//! assert_eq!(wire::take(&mut &packet[..]), Ok((Tick(90), "jump")));
//! # Ok::<(), wire::Error>(())
//! ```

pub use waylay_core::kernel::{
    Clock, ConfirmedTick, Context, Event, Failure, Fate, HitClaim, HitVerdict, Host, Identity,
    Lane, Lobby, LobbySpec, Moment, Node, NodeState, Observer, Packet, PeerId, PeerSet, Position,
    Reported, ReportedChecksum, Roster, SavedState, StateDump, Stream, Tick, Time, Transit,
    checksum,
};

/// Compact bytes for packets and inputs, through `postcard`.
pub mod wire {
    pub use waylay_core::kernel::wire::{Error, append, put, take};
}
