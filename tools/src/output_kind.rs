//! The kinds of file that an output flag writes, and how each is known by its start.

use waylay::log::{LogError, Reader};

/// What a command writes. It replaces a file of its own kind, and no other.
#[derive(Clone, Copy)]
pub enum OutputKind {
    Log,
    Capture,
    Page,
    Junit,
    Frames,
    /// The scenario that `tune` writes. One that a person wrote is not of this kind.
    Tuned,
    /// The scenario that `explore` writes.
    Finding,
}

impl OutputKind {
    /// How many of a file's first bytes tell its kind.
    pub const SIGNATURE_BYTES: u64 = 4096;

    /// How the first comment of an [`OutputKind::Tuned`] starts.
    pub const TUNED: &str = "Tuned for the";

    /// How the first comment of an [`OutputKind::Finding`] starts.
    pub const FINDING: &str = "Fails:";

    /// The first columns of [`OutputKind::Frames`].
    pub const FRAMES: &str = "t,entity,strategy";

    pub fn name(self) -> &'static str {
        match self {
            OutputKind::Log => "a log",
            OutputKind::Capture => "a capture that `show` wrote",
            OutputKind::Page => "a page of Waylay's",
            OutputKind::Junit => "JUnit XML",
            OutputKind::Frames => "the frames of a comparison",
            OutputKind::Tuned => "a scenario that `tune` wrote",
            OutputKind::Finding => "a scenario that `explore` wrote",
        }
    }

    /// Whether a file that has this `start` is one.
    pub fn starts_as(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        let text = text.trim_start_matches('\u{feff}');
        let comment = text.strip_prefix("// ").unwrap_or_default();
        match self {
            OutputKind::Log => !matches!(Reader::new(start), Err(LogError::NotALog)),
            OutputKind::Capture => pcap_file::pcap::PcapHeader::from_slice(start)
                .is_ok_and(|(_, it)| it == crate::capture::header()),
            OutputKind::Page => text.starts_with('<') && text.contains("<title>Waylay</title>"),
            OutputKind::Junit => text.starts_with('<') && text.contains("<testsuite"),
            OutputKind::Frames => text.starts_with(OutputKind::FRAMES),
            OutputKind::Tuned => comment.starts_with(OutputKind::TUNED),
            OutputKind::Finding => comment.starts_with(OutputKind::FINDING),
        }
    }
}
