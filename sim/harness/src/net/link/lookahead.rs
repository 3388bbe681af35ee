//! How soon a packet that has yet to be sent could arrive, so that its receiver may run that far.

use waylay_core::kernel::{Fate, Time};
use waylay_import::recording::Replay;

use super::spec::Extras;
use super::{Faults, Link, Pipe};

/// How many of a link's next draws are looked at. That many small packets take 80 ms at 256 kbit/s.
const MAX_DRAWS: usize = 128;

/// An IP header, with nothing after it.
const SMALLEST_PACKET: u32 = 20;

impl Link {
    /// No packet that is sent from `now` on arrives sooner than this after `now`, unless a script
    /// changes the link.
    pub(crate) fn least_delay(&self, now: Time) -> Time {
        let (latency, jitter) = (self.basics.latency, self.basics.jitter);
        let Some(rich) = &self.rich else { return (latency - jitter).max(Time::ZERO) };
        let Extras { jitter_shape, reorder, bandwidth, queue, ref replay, .. } = rich.extras;
        // A shape is worked out with floats, and a uniform draw without.
        let floor = jitter_shape.delay(latency, jitter, -1e6) - Time::from_micros(1);
        let floor = match replay {
            _ if self.is_cut() => return Time::NEVER,
            Some(Replay::Delays(trace)) => return trace.least(),
            _ => floor.max(Time::ZERO),
        };
        if replay.is_some() || rich.faults.packets_to_drop > 0 || reorder && bandwidth.is_none() {
            return floor;
        }

        // A shape may have no floor, but each packet's draw is settled already. So a copy of the
        // link is sent small packets, all at once. Real ones can only be larger, and later.
        let mut copy = self.clone();
        *copy.faults_mut() = Faults::NONE;
        // A real packet might overflow, and leave its place to one that has waited this long.
        let mut least = bandwidth.map_or(Time::NEVER, |_| queue.unwrap_or(Pipe::QUEUE) + floor);
        for _ in 0..MAX_DRAWS {
            match copy.send(now, SMALLEST_PACKET) {
                Fate::Arrives(arrival) if !reorder => return least.min(arrival - now),
                Fate::Duplicated(arrival, _) if !reorder => return least.min(arrival - now),
                Fate::Arrives(arrival) => least = least.min(arrival - now),
                Fate::Duplicated(first, second) => least = least.min(first.min(second) - now),
                _ => {}
            }
            if copy.rich().pipe.backlog(now) + floor >= least {
                break;
            }
        }
        least.min(copy.rich().pipe.backlog(now) + floor)
    }
}

#[cfg(test)]
mod tests {
    use waylay_core::kernel::Stream;

    use super::*;
    use crate::net::Preset;

    /// The least delays that a link gives before each of some bursts of packets, every one of which
    /// is held to all of those given before it.
    fn least_delays(preset: Preset) -> Vec<Time> {
        let (mut link, mut luck) = (Link::new(&preset.into(), 1, "a", "b"), Stream::new(1, "test"));
        let (mut now, mut earliest, mut delays) = (Time::ZERO, Time::ZERO, Vec::new());
        for _ in 0..5000 {
            now += Time::from_micros(luck.below(200_000).into());
            delays.push(link.least_delay(now));
            earliest = earliest.max(now + link.least_delay(now));
            for _ in 0..if luck.chance(0.01) { 300 } else { luck.below(3) } {
                now += Time::from_micros(luck.below(20).into());
                match link.send(now, SMALLEST_PACKET + luck.below(2) * luck.below(1400)) {
                    Fate::Arrives(arrival) => assert!(arrival >= earliest, "{preset:?}"),
                    Fate::Duplicated(a, b) => assert!(a.min(b) >= earliest, "{preset:?}"),
                    _ => {}
                }
            }
        }
        delays
    }

    #[test]
    fn no_packet_beats_the_least_delay_which_is_near_the_latency() {
        use Preset::*;
        for (preset, millis) in
            [(Lan, 2), (Wifi, 10), (Dsl, 20), (Lte, 35), (Satellite, 240), (Terrible, 50)]
        {
            let mut delays = least_delays(preset);
            delays.sort();
            assert!(delays[delays.len() / 2] >= Time::from_millis(millis), "{preset:?}");
        }
    }
}
