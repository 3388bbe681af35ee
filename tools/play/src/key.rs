//! The secret that the peers of a session share.

use std::str::FromStr;
use std::{fmt, io};

use crate::Error;

/// 32 secret bytes. Only those who have them can read a session's packets, or send it any.
///
/// Make one for each match, and hand it out as the addresses are, through a lobby or by hand.
///
/// ```
/// use waylay_play::Key;
///
/// let key = Key::random()?;
/// assert_eq!(key.to_hex().parse::<Key>()?.to_hex(), key.to_hex());
/// assert!("hunter2".parse::<Key>().is_err());
/// # Ok::<(), waylay_play::Error>(())
/// ```
#[derive(Clone)]
pub struct Key(pub(crate) [u8; 32]);

/// Bytes from the operating system's generator.
pub(crate) fn random<const N: usize>() -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes)?;
    Ok(bytes)
}

impl Key {
    /// The key of a session that is given none, and so stays on one machine. It is no secret.
    pub(crate) const LOOPBACK: Key = Key(*b"Waylay, on this machine's alone.");

    /// A new one, from the operating system's generator.
    pub fn random() -> io::Result<Key> {
        random().map(Key)
    }

    /// Its 64 hexadecimal digits, which `parse` reads.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }
}

impl From<[u8; 32]> for Key {
    fn from(bytes: [u8; 32]) -> Key {
        Key(bytes)
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Key, Error> {
        hex::FromHex::from_hex(text.trim()).map(Key).map_err(|_| Error::BadKey)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}
