//! The indices of the things in a battle.

use serde::{Deserialize, Serialize};

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub $number);

        impl $name {
            /// The index into a list with one item for each.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index_type! {
    /// A unit. Those that may yet be recruited are numbered from the start, after the others.
    UnitId(u32)
}
index_type! {
    /// A kind of unit.
    KindId(u32)
}
index_type! {
    /// An alliance of sides, who share their view and never fight each other.
    TeamId(u8)
}
index_type! {
    /// A scripted trigger on a hex.
    TriggerId(u32)
}
