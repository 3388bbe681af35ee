//! The `network` section of a scenario: every link's settings, and the shape of the whole.

use waylay_core::kernel::{PeerId, PeerSet, Roster};
use waylay_core::value::{Fields, Kind, Loader, Problem, Spanned, Value};

use super::{Bandwidth, LinkChanges, LinkSpec, Preset};

/// The most bytes of header on a packet.
const MAX_HEADER: u16 = 64;

/// The network at the start of a run.
#[derive(Clone, Debug)]
pub struct Network {
    /// The settings of every link.
    pub link: LinkSpec,
    /// Changes to some of the links. Later ones apply on top of earlier ones.
    pub exceptions: Vec<(LinkSet, LinkChanges)>,
    /// Limits on all that a peer sends, over all of its links together.
    pub uplinks: Vec<(PeerSet, Bandwidth)>,
    /// The hub of a star, through which all packets pass. Without one, the peers form a full mesh.
    pub relay: Option<PeerId>,
    /// The bytes that every packet has on top of its payload. Default: 32.
    pub header: u16,
}

impl Network {
    /// A full mesh of links that are all alike.
    pub fn mesh(link: LinkSpec) -> Network {
        Network { link, exceptions: Vec::new(), uplinks: Vec::new(), relay: None, header: 32 }
    }

    /// Reads the `network` section.
    pub fn load(
        section: &Value,
        roster: &Roster,
        loader: &mut Loader<'_>,
    ) -> Result<Network, Problem> {
        Network::load_with_changes(section, roster, loader).map(|(network, _)| network)
    }

    /// The same, with what the section itself says of every link.
    pub(crate) fn load_with_changes(
        section: &Value,
        roster: &Roster,
        loader: &mut Loader<'_>,
    ) -> Result<(Network, LinkChanges), Problem> {
        // The section may go by a preset's name: `wifi`, or `wifi(loss: 0.1)`.
        let name = section.spanned_name();
        let preset = Value { kind: Kind::Text(name.to_string()), span: name.span };
        let is_named = !matches!(*name, "" | "Network");
        let link = if is_named { preset.read::<Preset>()?.into() } else { LinkSpec::default() };
        let (mut network, nothing) = (Network::mesh(link), Value::default());
        let mut fields = Fields::of(if section.as_str().is_some() { &nothing } else { section })?;
        network.relay = fields
            .optional::<Spanned<String>>("relay")?
            .map(|name| roster.find(&name))
            .transpose()?;
        if let Some(header) = fields.optional::<Spanned<u16>>("header")? {
            if *header > MAX_HEADER {
                return Err(Problem::at(
                    header.span,
                    format!("a header is at most {MAX_HEADER} bytes"),
                ));
            }
            network.header = *header;
        }
        network.uplinks.extend(fields.optional("uplink")?.map(|rate| (roster.all(), rate)));
        let exceptions = fields.list("links")?;
        let mut written = LinkChanges::load(fields, loader)?;
        if is_named && written.written.iter().all(|setting| setting.value != "preset") {
            written.written.push(Spanned { value: "preset", span: name.span });
        }
        network.link = network.link.with(&written);
        for exception in exceptions {
            let (links, changes, uplink) = network.load_change(exception, roster, loader)?;
            network.uplinks.extend(uplink.map(|rate| (links.from, rate)));
            network.exceptions.push((links, changes));
        }
        Ok((network, written))
    }

    /// Whether packets go straight from one of these peers to the other.
    pub(super) fn has_link(&self, from: PeerId, to: PeerId) -> bool {
        self.relay.is_none_or(|relay| relay == from || relay == to)
    }

    /// Reads a record that picks some links and changes them, and perhaps their senders' uplinks.
    pub(super) fn load_change(
        &self,
        record: &Value,
        roster: &Roster,
        loader: &mut Loader<'_>,
    ) -> Result<(LinkSet, LinkChanges, Option<Bandwidth>), Problem> {
        let mut fields = Fields::of(record)?;
        // An id is there only for `--set` to find the record by.
        fields.optional::<String>("id")?;
        let links = self.pick_links(record, &mut fields, roster)?;
        let uplink = fields.optional("uplink")?;
        Ok((links, LinkChanges::load(fields, loader)?, uplink))
    }

    /// Reads `peer`, `between`, or `from` and `to`. With none of them, it is every link.
    pub(super) fn pick_links(
        &self,
        record: &Value,
        fields: &mut Fields<'_>,
        roster: &Roster,
    ) -> Result<LinkSet, Problem> {
        let mut peers = |name| fields.value(name).map(|value| peer_set(value, roster)).transpose();
        let all = roster.all();
        let links = match (peers("peer")?, peers("between")?, peers("from")?, peers("to")?) {
            (Some(peer), None, None, None) => LinkSet::both_ways(peer, all),
            (None, Some(group), None, None) => LinkSet::one_way(group, group),
            (None, None, from, to) => LinkSet::one_way(from.unwrap_or(all), to.unwrap_or(all)),
            _ => {
                return Err(Problem::at(record.span, "links are picked in more than one way")
                    .hint("give `peer`, or `between`, or `from` and `to`"));
            }
        };
        self.check_exists(links, record, roster)
    }

    /// Refuses a choice of links that would leave a setting or a fault with nothing to act on.
    pub(super) fn check_exists(
        &self,
        links: LinkSet,
        record: &Value,
        roster: &Roster,
    ) -> Result<LinkSet, Problem> {
        let exists = |(from, to)| self.has_link(from, to);
        if roster.count() == 1 || links.iter().any(exists) {
            return Ok(links);
        }
        let problem = Problem::at(record.span, "this picks no link");
        Err(match self.relay {
            Some(relay) => problem
                .hint(format!("every link runs to or from the relay, {:?}", roster.name(relay))),
            None => problem.hint("a link joins two different peers"),
        })
    }
}

/// One name, or a list of them.
pub(super) fn peer_set(value: &Value, roster: &Roster) -> Result<PeerSet, Problem> {
    match value.as_str() {
        Some(_) => roster.find(&value.spanned_name()).map(PeerSet::only),
        None => roster.find_all(&value.read::<Vec<_>>()?),
    }
}

/// Some of a network's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkSet {
    pub(crate) from: PeerSet,
    to: PeerSet,
    and_back: bool,
}

impl LinkSet {
    /// The links from any of `from` to any of `to`.
    pub fn one_way(from: PeerSet, to: PeerSet) -> LinkSet {
        LinkSet { from, to, and_back: false }
    }

    /// The links between `these` and `those`, in both directions.
    pub fn both_ways(these: PeerSet, those: PeerSet) -> LinkSet {
        LinkSet { from: these, to: those, and_back: true }
    }

    /// The links to and from `peer`.
    pub(crate) fn of_peer(peer: PeerId, roster: &Roster) -> LinkSet {
        LinkSet::both_ways(PeerSet::only(peer), roster.all())
    }

    /// Those of them that have both ends among `peers`.
    pub(crate) fn among(self, peers: PeerSet) -> LinkSet {
        LinkSet { from: self.from & peers, to: self.to & peers, ..self }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.from.is_empty() || self.to.is_empty() || (self.from | self.to).len() == 1
    }

    /// Whether the link from `from` to `to` is one of them.
    pub fn contains(self, from: PeerId, to: PeerId) -> bool {
        let runs = |from, to| self.from.contains(from) && self.to.contains(to);
        from != to && (runs(from, to) || self.and_back && runs(to, from))
    }

    /// Each link once, as its sender and receiver.
    pub fn iter(self) -> impl Iterator<Item = (PeerId, PeerId)> {
        let ends = self.from | self.to;
        let pairs =
            ends.into_iter().flat_map(move |from| ends.into_iter().map(move |to| (from, to)));
        pairs.filter(move |&(from, to)| self.contains(from, to))
    }
}
