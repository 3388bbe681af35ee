//! Gathering what peers report, for the scene of true and shown paths, corrections and shots.

use std::collections::BTreeMap;

use waylay::kernel::{Moment, PeerId, Position, Reported, Time};
use waylay::log::Header;
use waylay::picture::Picture;

use super::stage::{LINGERS, Name, Stage};
use crate::view::animation::Animation;
use crate::view::timeline::Span;

const SCENE: &str = "Entities";

/// The most entities that are drawn at once, and the most reports that are kept for drawing.
const MAX_DRAWN: usize = 64;
const MAX_REPORTS: usize = 4_000_000;

/// An entity gives up its place to another when it has not been reported for this long.
const IDLE: Time = Time::from_secs(1);

pub(super) struct Entities {
    span: Span,
    rate: u32,
    reports: Vec<(Moment, Reported<Name>)>,
    drawn: BTreeMap<Name, Drawn>,
    /// The time before which no entity can have become idle.
    next_idle: Time,
    is_partial: bool,
    /// The least and the greatest of each coordinate.
    bounds: [(f64, f64); 3],
}

struct Drawn {
    last_report: Time,
    /// By peer, for its truth and for what it shows: the frame and the place of its last report.
    latest: BTreeMap<(PeerId, bool), (i64, usize)>,
}

impl Entities {
    pub fn new(span: Span, rate: u32) -> Entities {
        Entities {
            span,
            rate,
            reports: Vec::new(),
            drawn: BTreeMap::new(),
            next_idle: Time::ZERO,
            is_partial: false,
            bounds: [(f64::INFINITY, f64::NEG_INFINITY); 3],
        }
    }

    pub fn add(&mut self, at: Moment, what: &Reported<String>) {
        if at.time > self.span.to {
            return;
        } else if self.reports.len() >= MAX_REPORTS {
            return self.is_partial = true;
        }
        match what {
            Reported::Truth(name, position) => self.add_place(at, name, *position, true),
            Reported::Shown(name, position) => self.add_place(at, name, *position, false),
            Reported::Despawn(name) if !self.drawn.contains_key(name.as_str()) => {}
            Reported::Teleport(_) => {}
            Reported::Correction(..) | Reported::Claim(_) | Reported::Verdict(_)
                if at.time + LINGERS < self.span.from => {}
            other => self.reports.push((at, other.clone().map(Name::from))),
        }
    }

    /// Of the places that a peer gives between two frames, only the last is kept.
    fn add_place(&mut self, at: Moment, name: &str, position: Position, is_true: bool) {
        let Some(name) = self.admit(name, at.time) else { return };
        for ((low, high), coordinate) in self.bounds.iter_mut().zip(position.0) {
            (*low, *high) = (low.min(coordinate), high.max(coordinate));
        }
        let micros = (at.time - self.span.from).as_micros() - 1;
        let frame = (micros.max(-1) * i64::from(self.rate)).div_euclid(1_000_000);
        let drawn = self.drawn.get_mut(&name).expect("it has been admitted");
        drawn.last_report = at.time;
        let report =
            if is_true { Reported::Truth(name, position) } else { Reported::Shown(name, position) };
        match drawn.latest.get(&(at.peer, is_true)) {
            Some(&(last, place)) if last == frame => self.reports[place] = (at, report),
            _ => {
                drawn.latest.insert((at.peer, is_true), (frame, self.reports.len()));
                self.reports.push((at, report));
            }
        }
    }

    fn admit(&mut self, name: &str, now: Time) -> Option<Name> {
        if let Some((name, _)) = self.drawn.get_key_value(name) {
            return Some(name.clone());
        } else if self.drawn.len() >= MAX_DRAWN && now >= self.next_idle {
            self.drawn.retain(|_, drawn| now - drawn.last_report < IDLE);
            self.next_idle =
                self.drawn.values().map(|it| it.last_report + IDLE).min().unwrap_or(now);
        }
        if self.drawn.len() >= MAX_DRAWN {
            self.is_partial |= now >= self.span.from;
            return None;
        }
        let name = Name::from(name);
        self.drawn.insert(name.clone(), Drawn { last_report: now, latest: BTreeMap::new() });
        Some(name)
    }

    /// What the page leaves out, if anything.
    pub fn notice(&self) -> Option<String> {
        self.is_partial.then(|| {
            format!("Not all that peers reported is drawn: a page has at most {MAX_DRAWN} entities at a time, and {MAX_REPORTS} places. The metrics count all of it.")
        })
    }

    /// Adds its scene to each frame that `animation` has.
    pub fn draw(mut self, header: &Header, animation: &mut Animation) {
        // Motion in three dimensions is seen along the axis on which it varies least.
        let extent = |axis: usize| self.bounds[axis].1 - self.bounds[axis].0;
        let axes = [[0, 1], [0, 2], [1, 2]].into_iter();
        let axes = axes.min_by(|a, b| extent(3 - a[0] - a[1]).total_cmp(&extent(3 - b[0] - b[1])));
        let mut stage = Stage::new(header, axes.unwrap_or([0, 1]));
        self.reports.retain(|(at, _)| at.peer.index() < header.peers.len());
        self.reports.sort_by_key(|(at, _)| at.time);
        if self.reports.is_empty() {
            return;
        }
        let (mut reports, mut picture) = (self.reports.into_iter().peekable(), Picture::default());
        for (frame, time) in self.span.frames(self.rate).enumerate().take(animation.frames()) {
            while let Some((at, what)) = reports.next_if(|(at, _)| at.time <= time) {
                stage.apply(at, what);
            }
            stage.forget(time);
            for peer in 0..header.peers.len() {
                picture.begin(false);
                let scene = picture.scene(SCENE).measured();
                stage.draw(PeerId(peer as u8), scene);
                animation.add_scene(frame, peer, scene);
            }
        }
    }
}
