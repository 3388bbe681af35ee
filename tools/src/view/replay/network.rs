//! A log's packets: one by one for the lanes, and summed up for the charts.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use waylay::kernel::{Fate, Moment, PeerId, Time, Transit};
use waylay::log::{Arrival, Header, Probe, Sent};

use crate::view::chart::Chart;
use crate::view::pack::{Pack, Plain, Steady};
use crate::view::timeline::{Buckets, Span};

pub(super) struct Network {
    span: Span,
    links: BTreeMap<(PeerId, PeerId), Link>,
    /// By receiver.
    latency: Vec<Buckets>,
    loss: Vec<Buckets>,
    /// By sender, and by lane.
    sent: Vec<Buckets>,
    lanes: BTreeMap<usize, Buckets>,
    ticks: Buckets,
    /// In a recording, by peer: half of the last round trip.
    one_way: Vec<Time>,
    is_recording: bool,
    pub packets: usize,
}

/// In milliseconds from the start of the span.
#[derive(Default)]
struct Link {
    sent: Steady,
    /// A packet that does not arrive has a negative one, which says why.
    delays: Plain,
    lanes: Plain,
}

impl Network {
    pub fn new(span: Span, peers: usize) -> Network {
        Network {
            span,
            links: BTreeMap::new(),
            latency: vec![Buckets::new(span); peers],
            loss: vec![Buckets::coarse(span); peers],
            sent: vec![Buckets::coarse(span); peers],
            lanes: BTreeMap::new(),
            ticks: Buckets::coarse(span),
            one_way: vec![Time::ZERO; peers],
            is_recording: false,
            packets: 0,
        }
    }

    pub fn add_tick(&mut self, time: Time) {
        self.ticks.add(self.span.share(time), 1.0);
    }

    /// A recording knows delays and losses only from its probes.
    pub fn add_probe(&mut self, Probe { to, sent, round_trip }: Probe) {
        if to.index() >= self.one_way.len() || !self.span.contains(sent) {
            return;
        }
        let share = self.span.share(sent);
        self.loss[to.index()].add(share, round_trip.map_or(100.0, |_| 0.0));
        if let Some(round_trip) =
            round_trip.filter(|time| (Time::ZERO..Time::LONGEST).contains(time))
        {
            self.one_way[to.index()] = round_trip / 2;
            self.latency[to.index()].add(share, round_trip.as_millis_f64() / 2.0);
        }
    }

    pub fn add_sent(&mut self, Moment { time, peer }: Moment, Sent { to, lane, bytes, .. }: Sent) {
        let fate = Fate::Arrives(time + self.one_way.get(to.index()).copied().unwrap_or_default());
        self.is_recording = true;
        self.add(&Transit { sent: time, from: peer, to, lane, bytes, fate });
    }

    pub fn add_arrival(
        &mut self,
        Moment { time, peer }: Moment,
        Arrival { from, lane, bytes }: &Arrival,
    ) {
        let sent = (time - self.one_way.get(from.index()).copied().unwrap_or_default())
            .max(self.span.from);
        self.is_recording = true;
        self.add(&Transit {
            sent,
            from: *from,
            to: peer,
            lane: *lane,
            bytes: bytes.len() as u32,
            fate: Fate::Arrives(time),
        });
    }

    pub fn add(&mut self, &Transit { sent, from, to, lane, bytes, fate }: &Transit) {
        if from.max(to).index() >= self.sent.len() {
            return;
        }
        let (share, link) = (self.span.share(sent), self.links.entry((from, to)).or_default());
        let millis = |time: Time| (time - self.span.from).as_millis_f64().round() as i32;
        let delay = |arrival| millis(arrival).saturating_sub(millis(sent)).max(0);
        let mut push = |delay: i32| {
            link.sent.push(millis(sent));
            link.delays.push(delay);
            link.lanes.push(lane.index() as i32);
        };
        match fate {
            Fate::Arrives(arrival) => push(delay(arrival)),
            Fate::Duplicated(first, second) => {
                [first, second].map(delay).into_iter().for_each(push)
            }
            Fate::Lost | Fate::Overflowed | Fate::TooBig => push(-1),
            Fate::Cut => push(-2),
            Fate::Held => push(-3),
        }
        self.packets += 1;

        let is_lost = !matches!(fate, Fate::Arrives(_) | Fate::Duplicated(..) | Fate::Held);
        if !self.is_recording {
            if let Fate::Arrives(arrival) | Fate::Duplicated(arrival, _) = fate {
                self.latency[to.index()].add(share, (arrival - sent).as_millis_f64());
            }
            self.loss[to.index()].add(share, if is_lost { 100.0 } else { 0.0 });
        }
        let kilobytes = f64::from(bytes) / 1000.0;
        self.sent[from.index()].add(share, kilobytes);
        let lane = self.lanes.entry(lane.index()).or_insert_with(|| Buckets::coarse(self.span));
        lane.add(share, kilobytes);
    }

    pub fn charts(&self, header: &Header) -> impl Iterator<Item = Chart> {
        let peers = || header.peers.iter().enumerate();
        let means = |of: &[Buckets]| {
            Vec::from_iter(
                peers()
                    .filter_map(|(peer, name)| of[peer].series(name, peer, |bucket| bucket.mean())),
            )
        };
        let sent = peers().filter_map(|(peer, name)| self.sent[peer].rates(name, peer));
        let lanes = self.lanes.iter().filter_map(|(&lane, buckets)| {
            buckets.rates(header.lanes.get(lane).map_or("?", String::as_str), lane)
        });
        let span = self.span;
        let [latency, by_peer, by_lane, loss] = match self.is_recording {
            true => [
                "Half of the round trip to each peer.",
                "The payloads that this peer sent, and that reached it from each other.",
                "Those payloads together.",
                "The round trips to each peer that are lost, one way or the other.",
            ],
            false => [
                "The mean one-way delay of the packets to each peer.",
                "What each peer sends, with headers.",
                "What all peers send together.",
                "The packets to each peer that are lost or cut.",
            ],
        };
        [
            span.chart("Latency", latency, "ms", means(&self.latency)),
            span.chart("Bandwidth by peer", by_peer, "kB/s", sent),
            span.chart("Bandwidth by traffic", by_lane, "kB/s", lanes),
            span.chart("Loss", loss, "%", means(&self.loss)),
            span.chart(
                "Pace",
                "Ticks that are confirmed for the first time.",
                "ticks/s",
                self.ticks.rates("", 0),
            ),
        ]
        .into_iter()
        .flatten()
    }

    pub fn pack(&self, pack: &mut Pack) -> Json {
        let links = self.links.iter().map(|((from, to), link)| {
            json!({
                "from": from, "to": to, "sent": pack.add(&link.sent),
                "delays": pack.add(&link.delays), "lanes": pack.add(&link.lanes),
            })
        });
        links.collect()
    }
}
