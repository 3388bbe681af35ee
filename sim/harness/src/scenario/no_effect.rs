//! What can be told before a run: steps and link settings that could never have an effect.

use waylay_core::kernel::{PeerSet, Roster, Time};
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
        for step in &self.steps {
            // A sweep, or a file that extends this one, may switch a step off on purpose.
            let reason = why_empty(step, &self.steps);
            if let Some(reason) = reason.filter(|_| !step.written.is_amended(loader.sources())) {
                let message = format!("`{}` has no effect: {reason}", step.written.name());
                loader.refuse(Problem::at(step.written.span, message).hint("take the step out"))?;
            }
        }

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

/// Why `step` does nothing in any run, if it picks nothing or has an amount of zero.
fn why_empty<A>(step: &Step<A>, steps: &[Step<A>]) -> Option<&'static str> {
    use PeerFault::{Drift, Jump, Offset, Slow};
    // A zero may end what another step began.
    let may_end = |other: &Step<A>| match (&step.action, &other.action) {
        _ if matches!(step.cue, Cue::At(_)) && other.first_time() > step.first_time() => false,
        (&Action::Links(links, _), &Action::Links(others, LinkFault::Drop(1..))) => {
            links.iter().any(|(from, to)| others.contains(from, to))
        }
        (&Action::Peer(peer, zero), &Action::Peer(on, fault)) if peer == on && fault != zero => {
            matches!(
                (zero, fault),
                (Slow(_), Slow(_))
                    | (Drift(_), Drift(_))
                    | (Offset(_), Offset(_) | Jump(_) | Drift(_))
            )
        }
        _ => false,
    };
    match step.action {
        Action::Links(links, _) if links.from.is_empty() => Some("it picks no link"),
        Action::Links(_, LinkFault::Change(ref changes, _)) if changes.names().next().is_none() => {
            Some("it changes no setting")
        }
        Action::Links(_, LinkFault::Spike { extra, lasts }) if extra.min(lasts) == Time::ZERO => {
            Some("it adds no delay")
        }
        Action::Peer(_, Jump(Time::ZERO)) => Some("it moves the clock by nothing"),
        Action::Links(_, LinkFault::Drop(0))
        | Action::Peer(_, Slow(Time::ZERO) | Offset(Time::ZERO) | Drift(0.0))
            if !steps.iter().any(may_end) =>
        {
            Some("a zero only ends an earlier step of its kind, and there is none")
        }
        _ => None,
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

/// What the steps that wait for an event do, and so what may differ from one seed to the next.
#[derive(Default)]
pub(crate) struct Triggered {
    /// The links that they cut or heal, and those that they hold or release.
    cut: Vec<LinkSet>,
    held: Vec<LinkSet>,
    /// The peers that they pause or resume, and those that they stop or start.
    paused: PeerSet,
    stopped: PeerSet,
}

impl Triggered {
    pub fn of<A>(steps: &[Step<A>], roster: &Roster) -> Triggered {
        let mut all = Triggered::default();
        for step in steps.iter().filter(|step| matches!(step.cue, Cue::On(_))) {
            match step.action {
                Action::Links(links, LinkFault::Cut | LinkFault::Heal) => all.cut.push(links),
                Action::Links(links, LinkFault::Hold | LinkFault::Release) => all.held.push(links),
                Action::Peer(peer, PeerFault::Pause | PeerFault::Resume) => all.paused.insert(peer),
                Action::Peer(peer, PeerFault::Crash | PeerFault::Leave) => all.stopped.insert(peer),
                Action::Start(peer) => {
                    all.stopped.insert(peer);
                    all.cut.push(LinkSet::of_peer(peer, roster));
                }
                _ => {}
            }
        }
        all
    }

    /// Whether they bear on what `action` finds when it is due.
    pub fn bears_on<A>(&self, action: &Action<A>, roster: &Roster) -> bool {
        let touches = |sets: &[LinkSet], links: LinkSet| {
            links.iter().any(|(from, to)| sets.iter().any(|set| set.contains(from, to)))
        };
        let may_stop = |links: LinkSet| {
            links.iter().any(|(from, to)| self.stopped.contains(from) || self.stopped.contains(to))
        };
        match *action {
            Action::Links(links, LinkFault::Heal) => touches(&self.cut, links),
            Action::Links(links, LinkFault::Release) => touches(&self.held, links),
            Action::Links(links, _) => {
                may_stop(links) || touches(&self.cut, links) || touches(&self.held, links)
            }
            Action::Peer(peer, _) => (self.paused | self.stopped).contains(peer),
            Action::Start(peer) => {
                self.stopped.contains(peer) || touches(&self.cut, LinkSet::of_peer(peer, roster))
            }
            Action::Act(..) | Action::InputDelay(..) => false,
        }
    }
}
