//! What a program has done.

use std::path::PathBuf;

use crate::Route;

/// One thing that a program has done.
#[derive(Debug)]
pub enum Report {
    /// It has sent a datagram that is not for its own machine alone.
    Datagram(Route, Vec<u8>),
    /// It has written these bytes to standard output, which is stream 0, or to standard error.
    Output(usize, Vec<u8>),
    /// It has bound this UDP port.
    Bound(u16),
    /// It has closed its last socket on this port.
    Freed(u16),
    /// It has run or read this file, which is not in its own folder.
    Read(PathBuf),
    /// It has asked in vain for something that programs commonly do without.
    Probed(String),
    /// It has asked in vain for something that it may need.
    Refused(String),
    /// It cannot go on. The text follows "the program".
    Failed(String),
    /// It has exited with this status.
    Exited(u8),
    /// It was ended by the signal of this name.
    Killed(String),
}
