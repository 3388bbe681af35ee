//! A link's settings once they are checked: as a layer of changes, and resolved.

use std::sync::Arc;

use waylay_core::kernel::Time;
use waylay_core::value::{Fields, Loader, Problem, Spanned};
use waylay_import::recording::{JitterShape, Recording, Replay, USUAL_LATENCY};

use super::{LinkSettings, Preset};
use crate::net::{Bandwidth, Share};

/// The least MTU, which leaves room for the headers of the reliable channel and the lockstep.
const MIN_MTU: u16 = 128;

/// The longest latency or jitter.
const MAX_DELAY: Time = Time::from_secs(1800);

/// [`LinkSettings`] that have been checked, with the recording that goes with them.
#[derive(Clone, Debug, Default)]
pub struct LinkChanges {
    settings: LinkSettings,
    pub(super) replay: Option<Replay>,
    /// The name of each setting that a scenario gave, with the place of its value.
    pub(in crate::net) written: Vec<Spanned<&'static str>>,
}

impl LinkChanges {
    /// The settings that a preset puts back to its own, or to their defaults.
    pub(crate) const RESET_BY_PRESET: [&'static str; 13] = [
        "latency",
        "jitter",
        "jitter_shape",
        "correlation",
        "loss",
        "burst",
        "burst_loss",
        "background_loss",
        "duplicate",
        "reorder",
        "bandwidth",
        "queue",
        "trace",
    ];

    /// Checks `settings`. With a `recording`, the link follows it.
    pub fn new(
        settings: LinkSettings,
        recording: Option<&Recording>,
    ) -> Result<LinkChanges, Problem> {
        if let Some(delay) =
            [settings.latency, settings.jitter].iter().flatten().find(|delay| ***delay > MAX_DELAY)
        {
            return Err(Problem::at(delay.span, "a link's delay is at most 30 minutes"));
        }
        if let Some(burst) = settings.burst.filter(|burst| **burst < 1.0) {
            return Err(Problem::at(burst.span, "a burst is at least 1 packet long")
                .hint("give its mean length, in packets"));
        }
        if let Some(mtu) = settings.mtu.filter(|mtu| **mtu < MIN_MTU) {
            return Err(Problem::at(mtu.span, format!("an MTU is at least {MIN_MTU} bytes")));
        }
        Ok(LinkChanges { settings, replay: recording.map(Recording::replay), written: Vec::new() })
    }

    /// Reads the rest of `fields`.
    pub(crate) fn load(
        mut fields: Fields<'_>,
        loader: &mut Loader<'_>,
    ) -> Result<LinkChanges, Problem> {
        let names = LinkChanges::RESET_BY_PRESET.into_iter().chain(["preset", "mtu", "uplink"]);
        let written =
            names.filter_map(|name| Some(Spanned { value: name, span: fields.peek(name)?.span }));
        let written = written.collect();
        let trace = fields.value("trace");
        let settings = fields.rest()?;
        let recording = trace.map(|trace| Recording::load(trace, loader)).transpose()?;
        Ok(LinkChanges { written, ..LinkChanges::new(settings, recording.flatten().as_ref())? })
    }

    /// The names of the settings that a scenario gave.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.written.iter().map(|name| name.value)
    }

    pub(super) fn apply(&self, basics: &mut Basics, extras: &mut Extras) {
        if let Some(preset) = self.settings.preset {
            (*basics, *extras) =
                (Basics { mtu: basics.mtu, ..Basics::default() }, Extras::default());
            preset.settings().apply(basics, extras);
        }
        self.settings.apply(basics, extras);
        match &self.replay {
            Some(Replay::Fitted(fitted, _)) => LinkSettings::from(&**fitted).apply(basics, extras),
            // Recorded delays stand in for the latency, so that a new latency replaces them.
            None if self.settings.latency.is_some() => {
                drop(extras.replay.take_if(|replay| replay.has_delays()))
            }
            _ => {}
        }
        extras.replay = self.replay.clone().or(extras.replay.take());
    }
}

impl LinkSettings {
    fn apply(&self, basics: &mut Basics, extras: &mut Extras) {
        fn set<T>(setting: &mut T, change: Option<T>) {
            if let Some(change) = change {
                *setting = change;
            }
        }
        set(&mut basics.latency, self.latency.map(|time| *time));
        set(&mut basics.jitter, self.jitter.map(|time| *time));
        set(&mut basics.loss, self.loss.map(Share::get));
        set(&mut basics.mtu, self.mtu.map(|mtu| *mtu));
        set(&mut extras.jitter_shape, self.jitter_shape);
        set(&mut extras.correlation, self.correlation.map(Share::get));
        set(&mut extras.burst, self.burst.map(|burst| Some(*burst)));
        set(&mut extras.burst_loss, self.burst_loss.map(Share::get));
        set(&mut extras.background_loss, self.background_loss.map(Share::get));
        set(&mut extras.duplicate, self.duplicate.map(Share::get));
        set(&mut extras.reorder, self.reorder);
        set(&mut extras.bandwidth, self.bandwidth.map(Some));
        set(&mut extras.queue, self.queue.map(Some));
    }
}

/// Every setting of a link. The default is 20 ms one way, and otherwise perfect.
#[derive(Clone, Debug, Default)]
pub struct LinkSpec {
    pub(super) basics: Basics,
    pub(super) extras: Option<Arc<Extras>>,
}

impl LinkSpec {
    /// This link, with `changes` made.
    #[must_use]
    pub fn with(&self, changes: &LinkChanges) -> LinkSpec {
        let (mut basics, mut extras) =
            (self.basics, self.extras.as_deref().cloned().unwrap_or_default());
        changes.apply(&mut basics, &mut extras);
        LinkSpec { basics, extras: (!extras.is_default()).then(|| Arc::new(extras)) }
    }
}

impl From<Preset> for LinkSpec {
    fn from(preset: Preset) -> LinkSpec {
        LinkSpec::default()
            .with(&LinkChanges { settings: preset.settings(), ..LinkChanges::default() })
    }
}

impl From<&Recording> for LinkSpec {
    fn from(recording: &Recording) -> LinkSpec {
        LinkSpec::default()
            .with(&LinkChanges { replay: Some(recording.replay()), ..LinkChanges::default() })
    }
}

/// The settings that every link pays for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Basics {
    pub latency: Time,
    pub jitter: Time,
    pub loss: f64,
    pub mtu: u16,
}

impl Default for Basics {
    fn default() -> Basics {
        Basics { latency: USUAL_LATENCY, jitter: Time::ZERO, loss: 0.0, mtu: 1500 }
    }
}

/// The settings that cost nothing while they are at their defaults.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Extras {
    pub jitter_shape: JitterShape,
    pub correlation: f64,
    pub burst: Option<f64>,
    pub burst_loss: f64,
    pub background_loss: f64,
    pub duplicate: f64,
    pub reorder: bool,
    pub bandwidth: Option<Bandwidth>,
    pub queue: Option<Time>,
    pub replay: Option<Replay>,
}

impl Default for Extras {
    fn default() -> Extras {
        Extras {
            jitter_shape: JitterShape::Uniform,
            correlation: 0.0,
            burst: None,
            burst_loss: 1.0,
            background_loss: 0.0,
            duplicate: 0.0,
            reorder: true,
            bandwidth: None,
            queue: None,
            replay: None,
        }
    }
}

impl Extras {
    pub fn is_default(&self) -> bool {
        *self == Extras::default()
    }
}
