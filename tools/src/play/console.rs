//! What `play` prints: the story as it happens, or JSON at its end.

use std::io::{self, Write};

use serde_json::json;
use waylay::kernel::{Moment, Node, PeerId, Time};
use waylay::lockstep::stall_metric;
use waylay::log::{Detail, Header, LoggedEvent, Outcome, Record, Sink, Start, Story};
use waylay::value::plain;
use waylay_play::{Event, Session};

use crate::terminal::{counted, print_json, say};

const DOES_NOT_APPLY: &str =
    "the scenario's `network`, faults and expectations do not apply on real sockets";

pub struct Console<'a> {
    out: &'a mut dyn Write,
    header: Header,
    is_json: bool,
    /// If it prints `@waylay` lines: the time in stalls that it has told of.
    reported_stalls: Option<f64>,
    has_told_of_key: bool,
}

/// What may be keeping a session from playing, to go after a sentence that says that it is not.
pub fn missing<N: Node>(session: &Session<N>) -> String {
    let is_silent = |name: &&str| session.link(name).is_some_and(|link| !link.is_connected);
    let silent = Vec::from_iter(session.roster().names().iter().filter(is_silent));
    if silent.is_empty() {
        String::new()
    } else {
        format!("; nothing is heard from {}", silent.join(", "))
    }
}

impl<'a> Console<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        header: Header,
        (is_json, reports): (bool, bool),
    ) -> Console<'a> {
        Console {
            out,
            header,
            is_json,
            reported_stalls: reports.then_some(0.0),
            has_told_of_key: false,
        }
    }

    /// A line of the story, which goes to standard error if the output is JSON.
    fn line(&mut self, line: &str) -> io::Result<()> {
        match self.is_json {
            true => say(plain(line)),
            false => writeln!(self.out, "{}", plain(line))?,
        }
        Ok(())
    }

    pub fn note(&mut self, note: &str) -> io::Result<()> {
        self.line(&format!("note    {note}"))
    }

    pub fn begin<N: Node>(&mut self, session: &mut Session<N>) -> io::Result<()> {
        let (address, roster) = (session.transport().address(), session.roster());
        self.line(&format!("{}, as {} on {address}", self.header.name, roster.name(session.me())))?;
        self.note(DOES_NOT_APPLY)?;
        let awaited = roster.names_of(session.waiting_for());
        if !awaited.is_empty() {
            self.line(&format!("waiting for {}", awaited.join(", ")))?;
        }
        if self.reported_stalls.is_some() {
            self.line(r#"@waylay {"counters": ["stall_ms"], "lower_is_better": ["stall_ms"]}"#)?;
        }
        self.out.flush()
    }

    /// Tells what happened in the session's last `advance`.
    pub fn tell<N: Node>(&mut self, session: &Session<N>) -> io::Result<()> {
        let (me, now) = (session.me(), session.time());
        for event in session.events() {
            let name = |peer: &PeerId| session.roster().name(*peer);
            let (tick, text) = match event {
                Event::Connected(peer) => (None, format!("{} is connected", name(peer))),
                Event::Disconnected(peer) => (None, format!("{} is not heard", name(peer))),
                Event::Refused(why) => (None, format!("refused: {why}")),
                Event::Started { life } => (
                    None,
                    format!("starts on seed {}, in life {life}", session.seed().unwrap_or(0)),
                ),
                Event::LogFailed(why) => {
                    (None, format!("the log cannot be written, and ends here: {why}"))
                }
                Event::Emitted(event) => (event.tick, event.what.to_string()),
            };
            let line = now.map_or(text.clone(), |time| {
                Record::Event(LoggedEvent { time, peer: Some(me), tick, text })
                    .to_line(&self.header)
            });
            self.line(&line)?;
        }
        let unreadable = session.dropped().unreadable;
        if session.seed().is_none()
            && unreadable >= 8
            && !std::mem::replace(&mut self.has_told_of_key, true)
        {
            self.note(&format!(
                "{} could not be opened; does every peer have the same key?",
                counted(unreadable, "packet")
            ))?;
        }
        self.report(session)?;
        self.out.flush()
    }

    fn report<N: Node>(&mut self, session: &Session<N>) -> io::Result<()> {
        let (Some(reported), Some((observed, true))) =
            (&mut self.reported_stalls, session.observed())
        else {
            return Ok(());
        };
        for (tick, value) in &observed.checksums {
            writeln!(
                self.out,
                "@waylay {}",
                json!({ "checksum": { "tick": tick, "value": value, "match": session.match_id() } })
            )?;
        }
        let stalls = self
            .header
            .peers
            .iter()
            .filter_map(|peer| observed.metrics.get(&stall_metric(peer)))
            .sum();
        match stalls - std::mem::replace(reported, stalls) {
            0.0 => Ok(()),
            more => writeln!(self.out, "@waylay {}", json!({ "count": { "stall_ms": more } })),
        }
    }

    /// Prints the figures and the verdict, and returns whether all held. `stop` is why the match
    /// stopped short, if it did.
    pub fn end(
        self,
        outcome: Option<Outcome>,
        seed: Option<u64>,
        stop: Option<String>,
    ) -> io::Result<bool> {
        let held = stop.is_none() && outcome.as_ref().is_none_or(Outcome::passed);
        if self.is_json {
            let mut report = outcome.map(|outcome| outcome.to_json()).unwrap_or_default();
            let checksum = report.remove("digest").filter(|digest| *digest != "0".repeat(16));
            let own = [
                ("name", json!(self.header.name)),
                ("seed", json!(seed)),
                ("passed", json!(held)),
                ("checksum", json!(checksum)),
                ("stopped", json!(stop)),
            ];
            report.extend(own.map(|(name, value)| (name.to_owned(), value)));
            return print_json(self.out, &report).map(|()| held);
        }
        if let Some(outcome) = outcome.filter(|outcome| stop.is_none() || !outcome.passed()) {
            let (mut story, at) =
                (Story::new(Detail::Headlines), Moment { time: Time::ZERO, peer: PeerId(0) });
            let records = [
                Record::Header(Box::new(self.header)),
                Record::Started(at, Start::default()),
                Record::End(Box::new(outcome)),
            ];
            records.iter().for_each(|record| story.record(record));
            write!(self.out, "{}", story.ending())?;
        } else if let Some(stop) = stop {
            writeln!(self.out, "\nFAILED  {}", plain(&stop))?;
        }
        Ok(held)
    }
}
