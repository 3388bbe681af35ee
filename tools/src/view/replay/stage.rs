//! Drawing what peers have reported, on each one's panel.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use waylay::kernel::{HitClaim, HitVerdict, Moment, PeerId, Position, Reported, Time};
use waylay::log::Header;
use waylay::picture::{Body, Ink, Look, Point, Scene, Shape};

/// How long an entity stays on a panel after it was last shown, and a shot or a correction does.
const STAYS: Time = Time::from_millis(500);
pub(super) const LINGERS: Time = Time::from_millis(800);

pub(super) type Name = Arc<str>;

/// What is on each peer's panel at one time.
pub(super) struct Stage<'a> {
    header: &'a Header,
    axes: [usize; 2],
    truths: BTreeMap<Name, (PeerId, Point)>,
    shown: BTreeMap<(PeerId, Name), (Time, Point)>,
    inks: BTreeMap<Name, Ink>,
    /// Corrections, claims and verdicts, each with where its entity then was on that peer.
    recent: VecDeque<(Moment, Reported<Name>, Option<Point>)>,
}

impl<'a> Stage<'a> {
    pub fn new(header: &'a Header, axes: [usize; 2]) -> Stage<'a> {
        let (truths, shown, inks, recent) = Default::default();
        Stage { header, axes, truths, shown, inks, recent }
    }

    fn flat(&self, Position(coordinates): Position) -> Point {
        (coordinates[self.axes[0]], coordinates[self.axes[1]])
    }

    pub fn apply(&mut self, at: Moment, what: Reported<Name>) {
        if let Reported::Truth(name, _) | Reported::Shown(name, _) = &what {
            let peer = self.header.peers.iter().position(|peer| *peer == **name);
            let ink = Ink::Series(peer.unwrap_or(self.header.peers.len() + self.inks.len()) as u8);
            self.inks.entry(name.clone()).or_insert(ink);
        }
        match what {
            Reported::Truth(name, it) => _ = self.truths.insert(name, (at.peer, self.flat(it))),
            Reported::Shown(name, it) => {
                _ = self.shown.insert((at.peer, name), (at.time, self.flat(it)))
            }
            Reported::Despawn(name) => {
                self.truths.retain(|other, (owner, _)| (other, *owner) != (&name, at.peer));
                self.shown.remove(&(at.peer, name));
            }
            Reported::Stopped => {
                self.truths.retain(|_, (owner, _)| *owner != at.peer);
                self.shown.retain(|(peer, _), _| *peer != at.peer);
            }
            Reported::Claim(HitClaim { ref target, .. })
            | Reported::Verdict(HitVerdict { ref target, .. }) => {
                let place = target.as_ref().and_then(|name| self.place(at.peer, name));
                self.recent.push_back((at, what, place));
            }
            _ => self.recent.push_back((at, what, None)),
        }
    }

    fn place(&self, peer: PeerId, name: &Name) -> Option<Point> {
        let truth = self.truths.get(name).filter(|(owner, _)| *owner == peer).map(|it| it.1);
        truth.or_else(|| Some(self.shown.get(&(peer, name.clone()))?.1))
    }

    pub fn forget(&mut self, now: Time) {
        self.shown.retain(|_, (time, _)| now - *time <= STAYS);
        while self.recent.pop_front_if(|(at, ..)| now - at.time > LINGERS).is_some() {}
    }

    pub fn draw(&self, peer: PeerId, scene: &mut Scene) {
        let owned = self.truths.iter().filter(|(_, (owner, _))| *owner == peer);
        let shown = self.shown.iter().filter(|((on, name), _)| {
            *on == peer && self.truths.get(name).is_none_or(|(owner, _)| *owner != peer)
        });
        let owned = owned.map(|(name, (_, at))| (name, *at, true));
        for (name, at, is_true) in owned.chain(shown.map(|((_, name), (_, at))| (name, *at, false)))
        {
            let body = Body::new(name.clone(), at);
            scene.place(Body { look: Look { ink: self.inks[name], is_true, ..body.look }, ..body });
        }
        for (at, what, place) in self.recent.iter().filter(|(at, ..)| at.peer == peer) {
            match what {
                Reported::Correction(name, ends) if ends[0] != ends[1] => {
                    let arrow = Shape::arrow(ends.map(|end| self.flat(end))).stroke(Ink::Bad);
                    scene.add(
                        arrow
                            .width(2.0)
                            .hint(format!("a correction of {name}"))
                            .layer("Corrections"),
                    );
                }
                Reported::Claim(claim) => self.draw_claim(at.peer, claim, *place, scene),
                Reported::Verdict(verdict) => self.draw_verdict(verdict, *place, scene),
                _ => {}
            }
        }
    }

    fn draw_claim(
        &self,
        by: PeerId,
        claim: &HitClaim<Name>,
        place: Option<Point>,
        scene: &mut Scene,
    ) {
        let verdict = self.recent.iter().find_map(|(_, what, _)| match what {
            Reported::Verdict(verdict) if (verdict.by, verdict.shot) == (by, claim.shot) => {
                Some(verdict)
            }
            _ => None,
        });
        let (ink, word) = match (verdict, &claim.target) {
            (Some(verdict), _) if verdict.target != claim.target => (Ink::Bad, "disputed"),
            (Some(_), Some(_)) => (Ink::Good, "confirmed"),
            (None, Some(_)) => (Ink::Text, "claimed"),
            (_, None) => (Ink::Faint, "a miss"),
        };
        let hint = format!("shot {}: {word}", claim.shot);
        let line = claim.line.map(|ends| Shape::line(ends.map(|end| self.flat(end))));
        for shape in line.into_iter().chain(place.map(|at| Shape::badge(at, word))) {
            scene.add(shape.stroke(ink).hint(&hint).layer("Shots"));
        }
    }

    fn draw_verdict(&self, verdict: &HitVerdict<Name>, place: Option<Point>, scene: &mut Scene) {
        let (Some(target), Some(at)) = (&verdict.target, place) else { return };
        let rewind = verdict.rewind.map(|time| format!(", rewound {time}")).unwrap_or_default();
        let hint = format!("{} hit {target}{rewind}", self.header.peer(verdict.by));
        let (ink, word) = match verdict.is_covered {
            Some(true) => (Ink::Bad, "hit in cover"),
            _ => (Ink::Good, "hit"),
        };
        scene.add(Shape::badge(at, word).stroke(ink).hint(hint).layer("Shots"));
    }
}
