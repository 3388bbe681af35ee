//! Refusing a link setting that acts on no link, because another overrules it or leaves it
//! nothing to act on.
//!
//! A later setting may do that freely: `--set network.loss=0` is no fault in a file's `burst`.

use std::collections::{BTreeMap, BTreeSet};

use waylay_core::kernel::{PeerSet, Roster};
use waylay_core::value::{Loader, Problem, Sources, Span, Spanned};

use super::link::Inert;
use super::{LinkChanges, LinkSet, LinkSpec, Network};

/// Some settings for some links.
pub(crate) struct Layer<'a> {
    pub links: LinkSet,
    pub changes: &'a LinkChanges,
    pub kind: LayerKind,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum LayerKind {
    /// The `network` section's own settings.
    Network,
    /// One of its `links`.
    Links,
    /// A `SetLink` before the peers start.
    AtStart,
    /// Any other `SetLink`. The order of these is not known.
    Later,
}

/// A written setting: its layer, and its name.
type Key = (usize, &'static str);

#[derive(Clone, Copy)]
enum Effect {
    Acts,
    Replaced(Key),
    /// With the setting that is to blame, if that was written.
    Inert(Inert, Option<Key>),
}

/// Judges each setting in `layers`, which are in the order in which they apply. The first is the
/// one that `network.link` already has in it.
pub(crate) fn check_layers(
    layers: &[Layer<'_>],
    network: &Network,
    roster: &Roster,
    loader: &mut Loader<'_>,
) -> Result<(), Problem> {
    let mut effects = Effects { layers, sources: loader.sources(), effects: BTreeMap::new() };
    // Links that are picked by the same layers have the same settings, so one stands for all.
    let links = LinkSet::one_way(roster.all(), roster.all()).iter();
    let links = links.filter(|&(from, to)| network.has_link(from, to));
    let picks = links.take(if layers.len() == 1 { 1 } else { usize::MAX }).map(|(from, to)| {
        Vec::from_iter((0..layers.len()).filter(|&layer| layers[layer].links.contains(from, to)))
    });
    BTreeSet::from_iter(picks).iter().for_each(|picked| effects.follow_link(picked, &network.link));
    effects.follow_uplinks();
    effects.effects.iter().try_for_each(|(&key, &effect)| effects.judge(key, effect, loader))
}

struct Effects<'a> {
    layers: &'a [Layer<'a>],
    sources: &'a Sources,
    /// That it acts, if it does on any link, and otherwise its effect on the first.
    effects: BTreeMap<Key, Effect>,
}

impl Effects<'_> {
    fn record(&mut self, key: Key, effect: Effect) {
        let known = self.effects.entry(key).or_insert(effect);
        if let Effect::Acts = effect {
            *known = effect;
        }
    }

    fn span(&self, (layer, name): Key) -> Option<Span> {
        let mut written = self.layers[layer].changes.written.iter();
        written.find(|setting| setting.value == name).map(|setting| setting.span)
    }

    fn lateness(&self, key: Key) -> Option<u32> {
        self.span(key).map(|span| self.sources.lateness(span))
    }

    /// Follows the settings of one link, which has the layers `picked`.
    fn follow_link(&mut self, picked: &[usize], link: &LinkSpec) {
        let (later, first): (Vec<usize>, _) =
            picked.iter().partition(|&&layer| self.layers[layer].kind == LayerKind::Later);
        let (mut link, mut in_force) = (link.clone(), Vec::<Key>::new());
        for layer in first {
            let changes = self.layers[layer].changes;
            in_force.retain(|&key| {
                // To change a preset's latency is fine, but not from before the preset was given.
                let is_earlier = |by: &_| self.lateness((layer, *by)) < self.lateness(key);
                let by_delay =
                    changes.sets_delay().filter(|_| key.1 == "preset").filter(is_earlier);
                let by = changes.replaces(key.1, &link).or(by_delay);
                by.inspect(|&by| self.record(key, Effect::Replaced((layer, by)))).is_none()
            });
            in_force.extend(self.settings_of(layer));
            if layer > 0 {
                link = link.with(changes);
            }
        }

        let mut changed_later = BTreeMap::<&str, usize>::new();
        let written_later = later.iter().flat_map(|&layer| self.layers[layer].changes.names());
        written_later.for_each(|name| *changed_later.entry(name).or_default() += 1);
        let effect = |effects: &Self, (layer, name): Key, link: &LinkSpec| {
            let own = |cause| effects.span((layer, cause)).map(|_| (layer, cause));
            let may_change = |&cause: &&'static str| {
                let by_itself =
                    effects.layers[layer].kind == LayerKind::Later && own(cause).is_some();
                changed_later.get(cause).is_some_and(|&count| count > by_itself.into())
            };
            match link.inert(name) {
                Some(inert) if !inert.causes.iter().chain(&["preset"]).any(may_change) => {
                    let earlier = in_force.iter().copied().find(|key| key.1 == inert.causes[0]);
                    Effect::Inert(inert, own(inert.causes[0]).or(earlier))
                }
                _ => Effect::Acts,
            }
        };
        in_force.iter().for_each(|&key| self.record(key, effect(self, key, &link)));
        for &layer in &later {
            let link = link.with(self.layers[layer].changes);
            for key in self.settings_of(layer) {
                self.record(key, effect(self, key, &link));
            }
        }
    }

    /// The settings of a link in `layer`, but for those that the recording beside them overrules.
    fn settings_of(&mut self, layer: usize) -> Vec<Key> {
        let changes = self.layers[layer].changes;
        let names = changes.names().filter(|&name| name != "uplink");
        let stands = |&key: &Key| {
            let inert = changes.overruled_by_trace(key.1);
            let blame = |&inert: &Inert| Effect::Inert(inert, Some((layer, "trace")));
            inert.inspect(|inert| self.record(key, blame(inert))).is_none()
        };
        names.map(|name| (layer, name)).filter(stands).collect()
    }

    /// An uplink belongs to a sender, whichever of its links are picked.
    fn follow_uplinks(&mut self) {
        let (mut limited, mut last) = (PeerSet::EMPTY, 0);
        for (index, layer) in self.layers.iter().enumerate().rev() {
            if layer.kind != LayerKind::Later && self.span((index, "uplink")).is_some() {
                if (layer.links.from - limited).is_empty() {
                    self.record((index, "uplink"), Effect::Replaced((last, "uplink")));
                }
                (limited, last) = (limited | layer.links.from, index);
            }
        }
    }

    fn judge(&self, key: Key, effect: Effect, loader: &mut Loader<'_>) -> Result<(), Problem> {
        let (name, span) = (key.1, self.span(key).unwrap_or_default());
        let lateness = |key| self.lateness(key);
        let (reason, remedy) = match effect {
            Effect::Acts => return Ok(()),
            Effect::Replaced(by) | Effect::Inert(_, Some(by)) if lateness(by) > lateness(key) => {
                return Ok(());
            }
            // Whoever writes `loss: 0` beside `burst` knows what it does.
            Effect::Inert(inert, Some(by))
                if !inert.is_contradiction && lateness(by) == lateness(key) =>
            {
                return Ok(());
            }
            Effect::Inert(inert, _) => (inert.reason.to_owned(), inert.remedy),
            Effect::Replaced(by) => {
                let [own, other] = [key, by].map(|(layer, _)| self.layers[layer].kind);
                let place =
                    if other == LayerKind::Links { "`links`" } else { "a `SetLink` at 0 s" };
                let reason = format!("a `{}` in {place} replaces it on every link", by.1);
                // Settings for all links are there to be overruled by those for some.
                if own < other && lateness(by) == lateness(key) {
                    let setting = Spanned::from(format!("network.{name}"));
                    loader.note(&setting, format_args!("no effect, since {reason}"));
                    return Ok(());
                }
                (reason, "they apply in order: change that one, or put the more specific one last")
            }
        };
        loader.refuse(Problem::at(span, format!("`{name}` has no effect: {reason}")).hint(remedy))
    }
}
