//! The `net.*` metrics, which every run has.

use std::sync::Arc;

use waylay_core::checks::{Report, Vocabulary};
use waylay_core::kernel::Roster;

use crate::world::{NetEvent, Traffic, World};

type Count = fn(&Traffic) -> u64;

/// A rate's name, and the lane and the peer that it is limited to.
type Rate = (String, Option<usize>, Option<usize>);

const COSTS: [(&str, Count); 5] = [
    ("net.packets_sent", |traffic| traffic.sent),
    ("net.packets_lost", |traffic| traffic.lost),
    ("net.packets_duplicated", |traffic| traffic.duplicated),
    ("net.packets_overflowed", |traffic| traffic.overflowed),
    ("net.packets_too_big", |traffic| traffic.too_big),
];

/// Turns what the network carried into metrics: in all, by peer, by lane, and by both.
pub struct TrafficMetrics {
    rates: Arc<[Rate]>,
    /// By peer.
    received: Vec<String>,
}

impl TrafficMetrics {
    /// Declares the network's metrics and events, for the lanes that `vocabulary` has by now.
    pub fn declare(vocabulary: &mut Vocabulary, roster: &Roster) -> TrafficMetrics {
        let lanes = vocabulary.lanes.iter().enumerate().filter(|(_, name)| !name.is_empty());
        let lanes = lanes
            .map(|(lane, name)| (Some(lane), format!(".{name}")))
            .chain([(None, String::new())]);
        let peers = || {
            roster
                .names()
                .iter()
                .enumerate()
                .map(|(peer, name)| (Some(peer), format!("[{name}]")))
                .chain([(None, String::new())])
        };
        let rates = lanes.flat_map(|(lane, of_lane)| {
            peers().map(move |(peer, of_peer)| {
                (format!("net.bytes_per_s{of_lane}{of_peer}"), lane, peer)
            })
        });
        let rates: Arc<[Rate]> = rates.collect();

        vocabulary.metrics.higher_is_better().counter("net.packets_delivered");
        let mut metrics = vocabulary.metrics.lower_is_better();
        rates.iter().for_each(|(name, ..)| metrics.gauge(name));
        let received =
            roster.names().iter().map(|name| format!("net.received_bytes_per_s[{name}]"));
        let received = Vec::from_iter(received);
        received.iter().for_each(|name| metrics.gauge(name));
        COSTS.iter().for_each(|(name, _)| metrics.counter(*name));
        metrics.counter("net.bytes_sent");
        metrics.gauge("net.delay_ms");
        vocabulary.headlines(&["net.packets_sent", "net.packets_lost", "net.bytes_per_s"]);
        vocabulary.events::<NetEvent>();
        vocabulary.names_in(&["PacketTooBig.to"], roster.names());
        TrafficMetrics { rates, received }
    }

    /// Sets the metrics, at the end of a run.
    pub fn report<N>(&self, world: &World<N>, report: &mut Report) {
        let traffic = world.traffic();
        let by_peer: Vec<_> =
            world.roster().all().into_iter().map(|peer| traffic.bytes_from(peer)).collect();
        let bytes = |lane: Option<usize>, peer: Option<usize>| {
            let peers = peer.map_or(by_peer.as_slice(), |peer| &by_peer[peer..=peer]);
            peers
                .iter()
                .map(|lanes| lane.map_or(lanes.iter().sum(), |lane| lanes[lane]))
                .sum::<u64>() as f64
        };
        for (name, lane, peer) in self.rates.iter() {
            report.metrics.set(name, bytes(*lane, *peer) / world.now().as_secs_f64());
        }
        for (name, peer) in self.received.iter().zip(world.roster().all()) {
            report.metrics.set(name, world.bytes_to(peer) as f64 / world.now().as_secs_f64());
        }
        COSTS.iter().for_each(|(name, count)| report.metrics.set(name, count(traffic) as f64));
        report.metrics.set("net.packets_delivered", traffic.delivered as f64);
        report.metrics.set("net.bytes_sent", bytes(None, None));
        report.metrics.set("net.delay_ms", traffic.mean_delay().map(|delay| delay.as_millis_f64()));
    }
}
