//! Links, recordings, the reliable channel, and the world that runs nodes on them.

mod channel;
mod links;
mod recordings;
mod world;

use std::path::Path;

use waylay::kernel::Roster;
use waylay::net::Network;
use waylay::value::{Loader, MemoryFiles, Sources, Value};

fn roster() -> Roster {
    Roster::new(["a", "b", "c"]).unwrap()
}

/// The network that a scenario's section describes, which may name the file "trace".
fn network(section: &str, trace: impl AsRef<[u8]>) -> Network {
    let mut sources = Sources::default();
    let section = Value::parse(section, sources.add("network", section, Path::new(""))).unwrap();
    let files = MemoryFiles::from_iter([("trace", trace.as_ref())]);
    Network::load(&section, &roster(), &mut Loader::new(&files, &sources))
        .unwrap_or_else(|problem| panic!("{problem}"))
}
