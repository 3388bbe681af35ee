//! Pictures over time, stored as what changes from frame to frame.
//!
//! An animation has a panel for each peer or, in a comparison, for each strategy.

mod errors;
mod states;
mod track;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use waylay::picture::{Form, Picture, Point, Scene, Shape};

use self::errors::Errors;
pub use self::states::States;
use self::track::Track;
use super::chart::Chart;
use super::pack::{Interner, Pack, Steady};
use super::timeline::Span;

/// How a panel's peer is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Running,
    Paused,
    Down,
    /// The log is another peer's recording.
    Unrecorded,
}

pub struct Animation {
    span: Span,
    rate: u32,
    frames: usize,
    panels: Vec<Panel>,
    sets: Vec<SceneInfo>,
    /// Shapes, lists of them, and bodies' looks.
    props: Interner,
    states: States,
    positions: usize,
}

/// What all panels' scenes of one name share.
struct SceneInfo {
    name: &'static str,
    is_measured: bool,
    /// The least and the greatest coordinates that are ever drawn.
    bounds: Option<[Point; 2]>,
    has_notes: bool,
    /// Each layer, and whether it is on at first.
    layers: Vec<(&'static str, bool)>,
    modes: Vec<&'static str>,
    owners: Vec<String>,
    errors: Errors,
}

#[derive(Default)]
struct Panel {
    ticks: Steady,
    presence: Steady,
    sheets: Vec<Drawings>,
    tracks: BTreeMap<(usize, Arc<str>), Track>,
}

/// The drawings of one sheet, and the frames on which they begin.
struct Drawings {
    set: usize,
    name: &'static str,
    shown: Vec<Shape>,
    frames: Steady,
    drawings: Steady,
}

impl Animation {
    pub fn new(span: Span, rate: u32, panels: usize) -> Animation {
        Animation {
            span,
            rate,
            frames: 0,
            panels: (0..panels).map(|_| Panel::default()).collect(),
            sets: Vec::new(),
            props: Interner::default(),
            states: States::new(panels),
            positions: 0,
        }
    }

    /// Whether there is room for states on the next frame.
    pub fn wants_states(&self) -> bool {
        self.states.have_room(self.frames as f64 / f64::from(self.rate) / self.span.seconds())
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.props.size() + 5 * self.positions
    }

    /// Adds a frame: a picture for each panel.
    pub fn add_frame(&mut self, pictures: &[(Picture, Presence)]) {
        for (panel, (picture, presence)) in pictures.iter().enumerate() {
            self.panels[panel].ticks.push(picture.tick.map_or(-1, |tick| tick.0 as i32));
            self.panels[panel].presence.push(*presence as i32);
            if let Some(state) = picture.state() {
                self.states.add(panel, self.frames as i32, picture.tick, state);
            }
            picture.scenes().iter().for_each(|scene| self.add_scene(self.frames, panel, scene));
        }
        let time = self.frames as f64 / f64::from(self.rate) / self.span.seconds();
        for set in &mut self.sets {
            let scenes = pictures.iter().map(|(picture, _)| {
                picture
                    .scenes()
                    .iter()
                    .find(|scene| scene.name == set.name)
                    .map_or(&[][..], Scene::bodies)
            });
            set.errors.measure(time, &scenes.collect::<Vec<_>>());
        }
        self.frames += 1;
    }

    pub fn frames(&self) -> usize {
        self.frames
    }

    /// Adds a scene to one frame of one panel. Each scene's frames come in order.
    pub fn add_scene(&mut self, frame: usize, panel: usize, scene: &Scene) {
        let index = self.sets.iter().position(|set| set.name == scene.name).unwrap_or_else(|| {
            self.sets.push(SceneInfo::new(scene.name, Errors::new(self.span, self.panels.len())));
            self.sets.len() - 1
        });
        let (set, panel) = (&mut self.sets[index], &mut self.panels[panel]);
        set.is_measured |= scene.is_measured;
        for sheet in scene.groups().filter(|sheet| !sheet.is_unchanged()) {
            let drawn = panel.sheet(index, sheet.name);
            if drawn.shown != sheet.shapes() {
                drawn.shown = sheet.shapes().to_vec();
                drawn.shown.iter().for_each(|shape| set.include(shape));
                let shapes: Vec<i32> =
                    drawn.shown.iter().map(|shape| self.props.number(shape)).collect();
                drawn.frames.push(frame as i32);
                drawn.drawings.push(self.props.number(&shapes));
            }
        }
        for body in scene.bodies() {
            set.cover(body.at, body.look.radius);
            let track = panel.tracks.entry((index, body.name.clone()));
            let track = track.or_insert_with(|| Track::new(frame));
            self.positions += track.add(frame, body, &mut self.props);
        }
    }

    /// For each scene with bodies, how far off each panel shows them, and how often it hears of them.
    /// The errors of a scene that is `metered` are left out.
    pub fn charts(&self, names: &[String], metered: Option<&str>) -> Vec<Chart> {
        let sets = self.sets.iter();
        sets.flat_map(|set| set.errors.charts(set.name, names, metered == Some(set.name))).collect()
    }

    pub fn pack(&self, pack: &mut Pack) -> Json {
        let sets = self.sets.iter().map(|set| {
            let SceneInfo { name, is_measured, bounds, has_notes, layers, modes, owners, .. } = set;
            json!({
                "name": name, "is_measured": is_measured, "bounds": bounds, "has_notes": has_notes,
                "layers": layers, "modes": modes, "owners": owners,
            })
        });
        json!({
            "rate": self.rate,
            "frames": self.frames,
            "sets": Vec::from_iter(sets),
            "panels": Vec::from_iter(self.panels.iter().map(|panel| panel.pack(pack))),
            "props": self.props.pack(pack),
            "states": self.states.pack(pack),
        })
    }
}

impl SceneInfo {
    fn new(name: &'static str, errors: Errors) -> SceneInfo {
        let (layers, modes, owners) = Default::default();
        SceneInfo {
            name,
            is_measured: false,
            bounds: None,
            has_notes: false,
            layers,
            modes,
            owners,
            errors,
        }
    }

    fn include(&mut self, shape: &Shape) {
        for &(right, down) in shape.copies.as_deref().unwrap_or(&[(0.0, 0.0)]) {
            shape.points.iter().for_each(|&(x, y)| self.cover((x + right, y + down), shape.radius));
        }
        self.has_notes |= shape.form == Form::Note;
        if !shape.layer.is_empty() && self.layers.iter().all(|&(layer, _)| layer != shape.layer) {
            self.layers.push((shape.layer, !shape.is_optional));
        }
        if !shape.mode.is_empty() && !self.modes.contains(&shape.mode) {
            self.modes.push(shape.mode);
        }
        if !shape.owner.is_empty() && !self.owners.contains(&shape.owner) {
            self.owners.push(shape.owner.clone());
        }
    }

    fn cover(&mut self, (x, y): Point, radius: f64) {
        if (x + y + radius).is_finite() {
            let [low, high] = self.bounds.get_or_insert([(x, y); 2]);
            *low = (low.0.min(x - radius), low.1.min(y - radius));
            *high = (high.0.max(x + radius), high.1.max(y + radius));
        }
    }
}

impl Panel {
    fn sheet(&mut self, set: usize, name: &'static str) -> &mut Drawings {
        let found = self.sheets.iter().position(|drawn| (drawn.set, drawn.name) == (set, name));
        let index = found.unwrap_or_else(|| {
            let (shown, frames, drawings) = Default::default();
            self.sheets.push(Drawings { set, name, shown, frames, drawings });
            self.sheets.len() - 1
        });
        &mut self.sheets[index]
    }

    fn pack(&self, pack: &mut Pack) -> Json {
        let mut sheets: Vec<&Drawings> = self.sheets.iter().collect();
        sheets.sort_by_key(|drawn| drawn.name.is_empty());
        let sheets = Vec::from_iter(sheets.into_iter().map(|drawn| {
            json!({ "set": drawn.set, "frames": pack.add(&drawn.frames), "drawings": pack.add(&drawn.drawings) })
        }));
        let tracks = self.tracks.iter().map(|((set, name), track)| track.pack(*set, name, pack));
        json!({
            "sheets": sheets,
            "tracks": Vec::from_iter(tracks),
            "ticks": pack.add(&self.ticks),
            "presence": pack.add(&self.presence),
        })
    }
}
