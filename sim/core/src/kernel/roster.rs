//! The peers of a run, by name.

use std::sync::Arc;

use super::{MAX_PEERS, PeerId, PeerSet};
use crate::value::{Names, Problem, Spanned};

/// The names of 1 to [`MAX_PEERS`] peers. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Roster(Arc<Names>);

impl Roster {
    /// The roster of `names`, which must differ.
    pub fn new(
        names: impl IntoIterator<Item = impl Into<Spanned<String>>>,
    ) -> Result<Roster, Problem> {
        let mut peers = Names::new("peer");
        for name in names {
            let name = name.into();
            if peers.add(&name)? == MAX_PEERS {
                return Err(Problem::at(name.span, format!("a run has at most {MAX_PEERS} peers")));
            }
        }
        if peers.is_empty() {
            return Err(Problem::new("a run needs a peer")
                .hint("name some, as in peers: [\"ana\", \"ben\"]"));
        }
        Ok(Roster(Arc::new(peers)))
    }

    /// The peer called `name`, or a problem that suggests the one meant.
    pub fn find(&self, name: &Spanned<impl AsRef<str>>) -> Result<PeerId, Problem> {
        self.0.find(name).map(|index| PeerId(index as u8))
    }

    /// The peers called `names`.
    pub fn find_all(&self, names: &[Spanned<String>]) -> Result<PeerSet, Problem> {
        names.iter().map(|name| self.find(name)).collect()
    }

    /// The peer called `name`, if there is one.
    pub fn get(&self, name: &str) -> Option<PeerId> {
        self.0.get(name).map(|index| PeerId(index as u8))
    }

    /// The name of `peer`, which is cheap to clone.
    pub fn name(&self, peer: PeerId) -> &Arc<str> {
        self.0.name(peer.index())
    }

    /// The names of `peers`.
    pub fn names_of(&self, peers: PeerSet) -> Vec<Arc<str>> {
        peers.into_iter().map(|peer| self.name(peer).clone()).collect()
    }

    /// Every name, in order.
    pub fn names(&self) -> &Names {
        &self.0
    }

    /// Every peer.
    #[inline]
    pub fn all(&self) -> PeerSet {
        PeerSet::all(self.count())
    }

    /// How many peers there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.0.len()
    }
}
