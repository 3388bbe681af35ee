//! Every reader of users' bytes. `WAYLAY_READER` picks one, by its name in `readers.rs`.

#![no_main]

#[path = "../../tests/fuzzed/readers.rs"]
mod readers;

use std::sync::LazyLock;

static READER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let name = std::env::var("WAYLAY_READER").expect("WAYLAY_READER names a reader");
    readers::READERS.iter().find(|(known, _)| *known == name).expect("there is such a reader").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| READER(bytes));
