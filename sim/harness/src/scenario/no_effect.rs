//! What can be told before a run: steps and link settings that could never have an effect.

use waylay_core::kernel::{PeerId, PeerSet, Roster, Time};
use waylay_core::value::{Loader, Problem};

use super::{Action, Cue, Script, Sections, Settings, Step};
use crate::net::{Layer, LayerKind, LinkFault, LinkSet, PeerFault, check_layers};

impl<A> Script<A> {
    /// Refuses the steps, and the settings of links, that could never have an effect.
    pub(crate) fn check_effects(
        &self,
        sections: &Sections<'_>,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<(), Problem> {
        let (network, roster) = (&settings.network, settings.roster());
        check_joins(&self.steps, roster).or_else(|problem| loader.refuse(problem))?;

        let links = LinkSet::one_way(roster.all(), roster.all());
        let own = Layer { links, changes: &sections.network, kind: LayerKind::Network };
        let exceptions = (network.exceptions.iter()).map(|(links, changes)| Layer {
            links: *links,
            changes,
            kind: LayerKind::Links,
        });
        let steps = self.steps.iter().filter_map(|step| {
            let Action::Links(links, LinkFault::Change(changes, _)) = &step.action else {
                return None;
            };
            let kind = if step.is_before_start() { LayerKind::AtStart } else { LayerKind::Later };
            Some(Layer { links: *links, changes, kind })
        });
        let layers = Vec::from_iter([own].into_iter().chain(exceptions).chain(steps));
        check_layers(&layers, network, roster, loader)
    }
}

/// Refuses a `Crash` or a `Leave` that comes before its peer's first `Join`. That `Join` was most
/// likely meant to be a `Rejoin`.
fn check_joins<A>(steps: &[Step<A>], roster: &Roster) -> Result<(), Problem> {
    let mut joins = vec![Vec::new(); roster.count()];
    for (place, step) in steps.iter().enumerate() {
        if let (Action::Start(peer), "Join") = (&step.action, step.written.name()) {
            joins[peer.index()].push((place, step));
        }
    }
    for (place, step) in steps.iter().enumerate() {
        let Action::Peer(peer, PeerFault::Crash | PeerFault::Leave) = step.action else { continue };
        let joins = &joins[peer.index()];
        let is_later = |&(at, join): &(usize, &Step<A>)| {
            times(step, join).is_some_and(|[stop, start]| (stop, place) < (start, at))
        };
        if let Some((_, join)) = joins.first().filter(|_| joins.iter().all(is_later)) {
            let (name, stop) = (roster.name(peer), &step.written);
            let message = format!("{name:?} is not there until it joins, so {stop} does nothing");
            return Err(Problem::at(join.written.span, message)
                .hint(format!("to have it there from the start, write Rejoin({name:?})")));
        }
    }
    Ok(())
}

/// When two steps are first due, on one clock, if the script alone says so.
fn times<A>(first: &Step<A>, second: &Step<A>) -> Option<[Time; 2]> {
    match (&first.cue, &second.cue) {
        (Cue::At(a), Cue::At(b) | Cue::Every(b)) => Some([*a + first.delay, *b + second.delay]),
        (Cue::On(a), Cue::On(b)) if a.to_string() == b.to_string() => {
            Some([first.delay, second.delay])
        }
        _ => None,
    }
}

/// The faults that a script has anywhere in it, and so the repairs that it has a use for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Damage {
    cut: Vec<LinkSet>,
    held: Vec<LinkSet>,
    paused: PeerSet,
    stopped: PeerSet,
}

impl Damage {
    pub fn of<A>(steps: &[Step<A>]) -> Damage {
        let mut damage = Damage::default();
        let add = |sets: &mut Vec<LinkSet>, links| {
            if !sets.contains(&links) {
                sets.push(links);
            }
        };
        for step in steps {
            match step.action {
                Action::Links(links, LinkFault::Cut) => add(&mut damage.cut, links),
                Action::Links(links, LinkFault::Hold) => add(&mut damage.held, links),
                Action::Peer(peer, PeerFault::Pause) => damage.paused.insert(peer),
                Action::Peer(peer, PeerFault::Crash | PeerFault::Leave) => {
                    damage.stopped.insert(peer)
                }
                _ => {}
            }
        }
        damage
    }

    /// Whether some step does what `repair` undoes. `everyone` is all of the peers.
    pub fn calls_for<A>(&self, repair: &Action<A>, everyone: PeerSet) -> bool {
        let touches = |sets: &[LinkSet], links: LinkSet| {
            links.iter().any(|(from, to)| sets.iter().any(|set| set.contains(from, to)))
        };
        let links_of = |peer: PeerId| LinkSet::both_ways(PeerSet::only(peer), everyone);
        match *repair {
            Action::Links(links, LinkFault::Heal) => touches(&self.cut, links),
            Action::Links(links, LinkFault::Release) => touches(&self.held, links),
            Action::Peer(peer, PeerFault::Resume) => self.paused.contains(peer),
            Action::Start(peer) => {
                self.stopped.contains(peer) || touches(&self.cut, links_of(peer))
            }
            _ => false,
        }
    }
}
