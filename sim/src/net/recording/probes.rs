//! What every recording of delays comes to: when each probe was sent, and how long it took.

use std::ops::Range;

use crate::kernel::Time;
use crate::value::{DataFile, Problem};

/// The time between probes where a recording does not say: that of `ping`.
pub(super) const USUAL_INTERVAL: Time = Time::from_secs(1);

/// The most probes in a recording, lost ones included.
const MAX_PROBES: i64 = 20_000_000;

/// The shortest silence that counts as an outage.
pub(super) const SHORTEST_OUTAGE: Time = Time::from_millis(250);

#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub sent: Time,
    /// `None` if it was lost.
    pub round_trip: Option<Time>,
}

/// What a reader found in a file.
#[derive(Default)]
pub(super) struct Reading {
    pub probes: Vec<Probe>,
    /// Whether a lost probe would have shown.
    pub records_loss: bool,
    pub duplicates: usize,
    /// When each reply was printed, in a file that is timed by its replies.
    pub printed: Vec<Time>,
    /// How the file was understood, in words.
    pub description: String,
}

/// A stretch of time in which nothing got through.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Outage {
    pub during: Range<Time>,
    /// Whether packets were delivered at its end, and not lost.
    pub holds: bool,
}

/// A [`Reading`] in order of time from zero, with at least one reply, and its outages found.
pub(super) struct Probes {
    pub reading: Reading,
    /// The median time between probes.
    pub spacing: Time,
    /// The round trips, in order of length.
    pub sorted: Vec<Time>,
    /// In order, and apart from each other.
    pub outages: Vec<Outage>,
}

impl Probes {
    pub fn new(mut reading: Reading, file: &DataFile) -> Result<Probes, Problem> {
        let probes = &mut reading.probes;
        check_count(probes.len() as i64, file)?;
        let mut sorted: Vec<Time> = probes.iter().filter_map(|probe| probe.round_trip).collect();
        sorted.sort_unstable();
        probes.sort_by_key(|probe| probe.sent);
        let (Some(&longest), Some(&first), Some(&last)) =
            (sorted.last(), probes.first(), probes.last())
        else {
            return Err(file.problem("no probe in this recording got a reply"));
        };
        if longest > Time::from_secs(3600) {
            return Err(file
                .problem(format_args!("a delay of {longest} is more than an hour"))
                .hint("is the column or its unit wrong?"));
        } else if last.sent - first.sent > Time::LONGEST {
            return Err(file.problem("its times span more than 1,000 days"));
        }
        probes.iter_mut().for_each(|probe| probe.sent -= first.sent);
        let spacing = median_gap(probes.iter().map(|probe| probe.sent)).unwrap_or(USUAL_INTERVAL);
        let mut probes = Probes { reading, spacing, sorted, outages: Vec::new() };
        probes.outages = probes.find_outages();
        Ok(probes)
    }

    pub fn all(&self) -> &[Probe] {
        &self.reading.probes
    }

    /// From the first probe to the last.
    pub fn span(&self) -> Time {
        self.all().last().map_or(Time::ZERO, |last| last.sent)
    }

    pub fn median(&self) -> Time {
        percentile(&self.sorted, 0.5)
    }

    /// The probes that were sent outside every outage.
    pub fn ordinary(&self) -> impl Iterator<Item = Probe> {
        self.all().iter().copied().filter(|probe| outage_at(&self.outages, probe.sent).is_none())
    }

    fn find_outages(&self) -> Vec<Outage> {
        let mut outages: Vec<Outage> = self.holds().chain(self.blackouts()).collect();
        outages.sort_by_key(|outage| outage.during.start);
        outages.dedup_by(|next, last| {
            let overlaps = next.during.start <= last.during.end;
            if overlaps && next.holds != last.holds && next.during.end > last.during.end {
                next.during.start = last.during.end;
                return false;
            }
            last.during.end =
                if overlaps { last.during.end.max(next.during.end) } else { last.during.end };
            overlaps
        });
        outages
    }

    /// A probe that took far longer than usual was held until the link came back.
    fn holds(&self) -> impl Iterator<Item = Outage> {
        let usual = self.median();
        let limit = usual + (usual * 3).max(SHORTEST_OUTAGE * 2);
        self.all().iter().filter_map(move |probe| {
            let round_trip = probe.round_trip.filter(|&round_trip| round_trip > limit)?;
            Some(Outage { during: probe.sent..probe.sent + round_trip - usual, holds: true })
        })
    }

    /// Runs of lost probes that are too long to be chance. In a file that lists only replies, a
    /// long gap between two of them.
    fn blackouts(&self) -> impl Iterator<Item = Outage> {
        let probes = self.all();
        let runs = || probes.chunk_by(|a, b| a.round_trip.is_some() == b.round_trip.is_some());
        let losses = move || runs().filter(|run| run[0].round_trip.is_none());
        let loss = (losses().count() as f64 / (self.sorted.len() as f64 + 1.0)).min(0.99);
        let by_chance =
            move |run: &[Probe]| libm::pow(loss, run.len() as f64) * probes.len() as f64;
        let lost = losses()
            .filter(move |run| run.len() >= 3 && by_chance(run) < 0.05)
            .map(|run| run[0].sent..self.next_after(run[run.len() - 1].sent));
        let gaps = probes.windows(2).filter(|_| !self.reading.records_loss).filter_map(|pair| {
            let during = pair[0].sent + pair[0].round_trip?.max(self.spacing)..pair[1].sent;
            (during.end - during.start > (self.spacing * 10).max(Time::from_secs(1)))
                .then_some(during)
        });
        lost.chain(gaps)
            .filter(|during| during.end - during.start >= SHORTEST_OUTAGE)
            .map(|during| Outage { during, holds: false })
    }

    /// When the first probe after `sent` was sent, or would have been.
    fn next_after(&self, sent: Time) -> Time {
        let next = self.all().get(self.all().partition_point(|probe| probe.sent <= sent));
        next.map_or(sent + self.spacing, |probe| probe.sent)
    }
}

/// Refuses a recording with too many samples.
pub(super) fn check_count(samples: i64, file: &DataFile) -> Result<(), Problem> {
    if samples > MAX_PROBES {
        return Err(file.problem(format_args!("a recording has at most {MAX_PROBES} samples")));
    }
    Ok(())
}

/// The median of the steps forward in `times`, if there are any.
pub(super) fn median_gap(times: impl Iterator<Item = Time> + Clone) -> Option<Time> {
    let gaps = times.clone().zip(times.skip(1)).map(|(earlier, later)| later - earlier);
    let mut gaps: Vec<Time> = gaps.filter(|&gap| gap > Time::ZERO).collect();
    gaps.sort_unstable();
    (!gaps.is_empty()).then(|| percentile(&gaps, 0.5))
}

pub(super) fn outage_at(outages: &[Outage], time: Time) -> Option<&Outage> {
    outages
        .get(outages.partition_point(|outage| outage.during.end <= time))
        .filter(|outage| outage.during.start <= time)
}

/// Interpolated between the two nearest of `sorted`, which is not empty.
pub(super) fn percentile(sorted: &[Time], share: f64) -> Time {
    let place = share * (sorted.len() - 1) as f64;
    let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    low + Time::from_secs_f64((high - low).as_secs_f64() * place.fract())
}
