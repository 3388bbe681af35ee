//! What a user can say about a recording.

use serde::{Deserialize, Serialize};
use waylay_core::kernel::Time;

use crate::stamps::Unit;

/// The kinds of recording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// The output of `ping` on Linux or macOS, or of `fping`.
    Ping,
    /// The output of `ping` on Windows, in any language.
    WindowsPing,
    /// The table that PowerShell's `Test-Connection` prints.
    TestConnection,
    /// The output of `mtr --raw`.
    Mtr,
    /// The JSON that `irtt client -o` writes.
    Irtt,
    /// Captured packets: pcap, pcapng, or Wireshark's CSV.
    Capture,
    /// A table with a column of delays.
    #[default]
    Table,
    /// Mahimahi's delivery opportunities: on each line, a millisecond with room for 1,500 bytes.
    Mahimahi,
}

/// How to read a recording, where the file does not say.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct RecordingOptions {
    /// The kind of file. Default: told from its contents.
    pub format: Option<Format>,
    /// The host, the player or the sender to take, if there are several. Default: the only one.
    pub flow: Option<String>,
    /// A table's column of delays, by name or by number from 1, or a list such as
    /// `ping,time=ts:ms,seq=n,flow=none,status=code:200`. Default: told from the header.
    pub column: Option<String>,
    /// The unit of a table's delays. Default: what the header says, or else milliseconds.
    pub unit: Option<Unit>,
    /// Whether a table's delays are one way. Default: what the header says, or else round trip.
    pub one_way: Option<bool>,
    /// The time between samples. Default: what the file says.
    pub interval: Option<Time>,
    /// How far into the recording a run starts. Default: 0.
    pub start: Option<Time>,
    /// Whether to replay each sample, not a fitted link. Default: if they are 150 ms apart or less.
    pub literal: Option<bool>,
}

impl RecordingOptions {
    /// Whether any option is given that only a table has.
    pub(super) fn are_of_a_table(&self) -> bool {
        self.column.is_some() || self.unit.is_some() || self.one_way.is_some()
    }
}
