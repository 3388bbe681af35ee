//! Why a session cannot start, or go on.

use waylay_core::kernel::Failure;
use waylay_core::value::Problem;

/// Why a session cannot start, or go on.
#[derive(thiserror::Error)]
pub enum Error {
    /// The match or the session is described wrongly.
    #[error("{}", .0.to_line())]
    Setup(#[from] Problem),
    /// It has no key, and can be reached from other machines.
    #[error("a session that is not on a loopback address needs a key")]
    NoKey,
    /// This is not a key.
    #[error("a key is 64 hexadecimal digits, such as `waylay key` prints")]
    BadKey,
    /// The saved match cannot be resumed.
    #[error("the match cannot be resumed: {0}")]
    BadSave(Failure),
    /// The node has failed, or an input or a state cannot be encoded.
    #[error("{0}")]
    Failed(Failure),
    /// Another process has since joined the match as the same peer.
    #[error("another process has taken this peer's place in the match")]
    Superseded,
    /// A socket, a log or the system's random numbers could not be used.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The message, since that is what `?` in a `main` prints.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
