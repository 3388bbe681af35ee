//! Playing a recording back, to ask its one peer for its picture.

use std::any::Any;
use std::fs::File;
use std::io::BufReader;

use waylay::checks::{Check, Metrics, Report};
use waylay::kernel::{Event, Moment, Observer, PeerId, PeerSet, Roster, Time};
use waylay::log::{Record, Sink};
use waylay::picture::{Picture, Viewpoint};
use waylay::run::Playback;

use super::Timeline;
use crate::model::AnyRun;

pub(super) struct PlaybackRun<'a, 'b> {
    pub playback: Playback<'a, BufReader<File>>,
    timeline: &'b mut Timeline,
    watcher: Watcher,
}

struct Watcher(Box<dyn Check<()>>, Report);

impl Observer for Watcher {
    fn event(&mut self, event: Event) {
        self.0.event(&event, &mut self.1);
    }

    fn witness(&mut self, at: Moment, fact: &dyn Any) {
        self.0.witness(at, fact, &mut self.1);
    }
}

impl Sink for Timeline {
    fn record(&mut self, record: &Record) {
        self.take(record);
    }

    fn wants_timeline(&self) -> bool {
        true
    }
}

impl<'a, 'b> PlaybackRun<'a, 'b> {
    pub fn new(
        playback: Playback<'a, BufReader<File>>,
        roster: &Roster,
        timeline: &'b mut Timeline,
        watcher: Box<dyn Check<()>>,
    ) -> PlaybackRun<'a, 'b> {
        PlaybackRun {
            playback,
            timeline,
            watcher: Watcher(watcher, Report::new(Metrics::default(), roster.clone())),
        }
    }
}

impl AnyRun for PlaybackRun<'_, '_> {
    fn advance_to(&mut self, time: Time) {
        // The page says elsewhere that a log is damaged.
        drop(self.playback.advance_to(time, self.timeline, &mut self.watcher));
    }

    fn live(&self) -> PeerSet {
        self.playback.running().into_iter().collect()
    }

    fn is_paused(&self, _: PeerId) -> bool {
        false
    }

    fn has_diverged(&self) -> bool {
        self.playback.difference.is_some()
    }

    fn draw(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        if self.playback.running() == Some(viewpoint.peer) {
            self.playback.picture(viewpoint, picture);
        }
    }

    fn finish(self: Box<Self>) {}
}
