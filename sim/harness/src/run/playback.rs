//! Playing a recording back: its one node is given the same pumps, and held to what came of them.

use std::io::Read;
use std::iter::Peekable;

use waylay_core::checks::Violation;
use waylay_core::kernel::{Event, Identity, Moment, Observer, PeerId, Roster, Time};
use waylay_core::picture::{Picture, Viewpoint};

use super::ModelPeer;
use crate::log::{
    Difference, Driver, Header, LogError, Mismatches, Pump, Reader, Rebuilt, Record, Sink,
};
use crate::scenario::{Model, Scenario};

type MakePeer<'a> = Box<dyn Fn(&Identity) -> Box<dyn ModelPeer + 'a> + 'a>;

/// A recording, part of the way through.
pub struct Playback<'a, R: Read> {
    log: Peekable<Reader<R>>,
    header: Header,
    roster: Roster,
    make: MakePeer<'a>,
    driver: Option<Driver<Box<dyn ModelPeer + 'a>>>,
    /// If its ticks alone are played: whose it is, and the state that its ticks give.
    rebuilt: Option<(PeerId, Rebuilt)>,
    mismatches: Mismatches,
    /// How many records have been the same.
    pub compared: u64,
    /// The first that was not.
    pub difference: Option<Difference>,
    /// The first breach of each of the peer's own invariants, as it is played back.
    pub violations: Vec<Violation>,
    /// The time of the last record.
    reached: Time,
}

/// Keeps what comes of one pump, and passes on what is for the viewer alone.
struct Made<'a>(Vec<Record>, &'a mut dyn Sink);

impl Sink for Made<'_> {
    fn record(&mut self, record: &Record) {
        match record {
            Record::Reported(..) => self.1.record(record),
            _ => self.0.push(record.clone()),
        }
    }

    fn wants_timeline(&self) -> bool {
        self.1.wants_timeline()
    }
}

impl<'a, R: Read> Playback<'a, R> {
    /// `scenario` is the one that `log` holds. A game that `prefers_ticks` is rebuilt from those alone
    /// if it can be, as it is when the log has no pumps.
    pub fn new<M: Model>(
        scenario: &'a Scenario<M>,
        log: Reader<R>,
        prefers_ticks: bool,
    ) -> Playback<'a, R> {
        let (header, roster) = (log.header().clone(), scenario.settings.roster().clone());
        let rebuilt = log
            .recording()
            .filter(|(_, start)| prefers_ticks || !start.has_pumps)
            .and_then(|(at, _)| {
                Some((
                    at.peer,
                    Rebuilt::new(scenario.model.rebuilder(header.seed)?, roster.count()),
                ))
            });
        Playback {
            log: log.peekable(),
            header,
            roster,
            make: Box::new(|identity| scenario.peer(identity)),
            driver: None,
            rebuilt,
            mismatches: Mismatches::default(),
            compared: 0,
            difference: None,
            violations: Vec::new(),
            reached: Time::ZERO,
        }
    }

    /// The peer, if it is running.
    pub fn running(&self) -> Option<PeerId> {
        let driver = self.driver.as_ref().filter(|driver| !driver.has_stopped());
        driver.map(|it| it.identity().me).or(self.rebuilt.as_ref().map(|(peer, _)| *peer))
    }

    /// Draws what it shows.
    pub fn picture(&self, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        if let Some(driver) = &self.driver {
            driver.node().picture(viewpoint, picture);
        } else if let Some((_, Rebuilt { game, next_tick, .. })) = &self.rebuilt {
            picture.tick = next_tick.0.checked_sub(1).map(Into::into);
            picture.inspect(next_tick.0.into(), || game.state().ok());
            game.picture(Viewpoint { next_tick: *next_tick, ..viewpoint }, picture);
        }
    }

    /// Plays all that is before `time`. `sink` is given what the peer reports, and `observer` its
    /// events and facts.
    pub fn advance_to(
        &mut self,
        time: Time,
        sink: &mut dyn Sink,
        observer: &mut dyn Observer,
    ) -> Result<(), LogError> {
        let is_due =
            |record: &Result<Record, _>| record.as_ref().map_or(true, |it| it.time() < Some(time));
        while let Some(record) = self.log.next_if(is_due).transpose()? {
            self.reached = record.time().unwrap_or_default();
            match record {
                record if self.rebuilt.is_some() => self.rebuild(&record),
                Record::Started(at, start)
                    if start.has_pumps && self.roster.all().contains(at.peer) =>
                {
                    let (seed, roster) = (self.header.seed, self.roster.clone());
                    let identity = Identity { me: at.peer, life: start.life, seed, roster };
                    let node = (self.make)(&identity);
                    self.driver = Some(Driver::new(
                        node,
                        |it, action, cx| it.act(action, cx),
                        identity,
                        &start,
                        at.time,
                    ));
                }
                Record::Pump(at, pump) => {
                    self.pump(at, &pump, sink, observer)?
                        .into_iter()
                        .for_each(|it| observer.event(it));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Plays the rest, and lists every stretch that differs.
    pub fn finish(&mut self) -> Result<(), LogError> {
        self.advance_to(Time::NEVER, &mut (), &mut ())?;
        self.difference.iter_mut().for_each(|first| first.all = self.mismatches.lines());
        Ok(())
    }

    fn pump(
        &mut self,
        at: Moment,
        pump: &Pump,
        sink: &mut dyn Sink,
        observer: &mut dyn Observer,
    ) -> Result<Vec<Event>, LogError> {
        let is_outcome = |record: &Result<Record, _>| {
            !matches!(
                record,
                Ok(Record::Pump(..) | Record::Started(..) | Record::Probe(..) | Record::End(_))
            )
        };
        let logged =
            std::iter::from_fn(|| self.log.next_if(is_outcome)).collect::<Result<Vec<_>, _>>()?;
        let Some(driver) = &mut self.driver else { return Ok(Vec::new()) };
        let mut made = Made(Vec::new(), sink);
        // A failure is kept among the violations.
        drop(driver.pump(at.time, pump, &mut made, observer));
        driver.take_outgoing();
        let (Made(mut made, _), events) = (made, driver.observed().events.clone());
        if self.violations.len() < driver.observed().violations.len() {
            self.violations.clone_from(&driver.observed().violations);
        }
        // The process may have died before it had written all that came of its last pump.
        if self.log.peek().is_none() {
            made.truncate(logged.len());
        }
        self.compare(&logged, &made);
        Ok(events)
    }

    fn rebuild(&mut self, record: &Record) {
        let Some((_, rebuilt)) = &mut self.rebuilt else { return };
        let (taken, tick) = (rebuilt.take(record), rebuilt.next_tick.0.saturating_sub(1));
        let broken = match &taken {
            Ok(_) => rebuilt
                .game
                .violation()
                .map(|(name, how)| (name.to_owned(), format!("at tick {tick}, {how}"))),
            Err(failure) => Some(("node.failed".to_owned(), failure.to_string())),
        };
        if let Some((invariant, message)) = broken.filter(|_| self.violations.is_empty()) {
            self.violations.push(Violation {
                invariant,
                time: self.reached,
                message,
                ticks: None,
                details: Vec::new(),
            });
        }
        if let Ok(Some(made)) = taken {
            self.compare(std::slice::from_ref(record), &[made]);
        }
    }

    fn compare(&mut self, logged: &[Record], made: &[Record]) {
        if self.difference.is_none() {
            let same = logged.iter().zip(made).take_while(|(then, now)| then == now).count();
            self.compared += same as u64;
            if same == logged.len().max(made.len()) {
                return;
            }
            let records = [logged.get(same), made.get(same)];
            self.difference = Some(Difference::between(
                &logged[same.saturating_sub(3)..same],
                records,
                [&self.header; 2],
            ));
        }
        logged.iter().for_each(|record| self.mismatches.add(true, record));
        made.iter().for_each(|record| self.mismatches.add(false, record));
    }
}
