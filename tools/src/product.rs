//! The kinds of file that an output flag writes, and how each is known by its start.

use waylay::log::{LogError, Reader};

/// What a command writes. It replaces a file of its own kind, and no other.
#[derive(Clone, Copy)]
pub enum Product {
    Log,
    Page,
    Junit,
    Frames,
    /// The scenario that `tune` writes. One that a person wrote is not of this kind.
    Winner,
    /// The scenario that `explore` writes.
    Find,
}

impl Product {
    /// How many of a file's first bytes tell its kind.
    pub const TELLING_BYTES: u64 = 4096;

    /// How the first comment of a [`Product::Winner`] starts.
    pub const WINNER: &str = "Tuned for the";

    /// How the first comment of a [`Product::Find`] starts.
    pub const FIND: &str = "Fails:";

    /// The first columns of [`Product::Frames`].
    pub const FRAMES: &str = "t,entity,strategy";

    pub fn name(self) -> &'static str {
        match self {
            Product::Log => "a log",
            Product::Page => "a page of Waylay's",
            Product::Junit => "JUnit XML",
            Product::Frames => "the frames of a comparison",
            Product::Winner => "a scenario that `tune` wrote",
            Product::Find => "a scenario that `explore` wrote",
        }
    }

    /// Whether a file that has this `start` is one.
    pub fn starts_as(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        let text = text.trim_start_matches('\u{feff}');
        let comment = text.strip_prefix("// ").unwrap_or_default();
        match self {
            Product::Log => !matches!(Reader::new(start), Err(LogError::NotALog)),
            Product::Page => text.starts_with('<') && text.contains("<title>Waylay</title>"),
            Product::Junit => text.starts_with('<') && text.contains("<testsuite"),
            Product::Frames => text.starts_with(Product::FRAMES),
            Product::Winner => comment.starts_with(Product::WINNER),
            Product::Find => comment.starts_with(Product::FIND),
        }
    }
}
