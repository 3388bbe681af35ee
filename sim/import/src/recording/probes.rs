//! What every recording of delays comes to: when each probe was sent, and how long it took.

use std::ops::Range;

use waylay_core::kernel::Time;
use waylay_core::value::{DataFile, Problem};

use super::samples::Facts;

/// The most probes in a recording, lost ones included.
const MAX_PROBES: i64 = 20_000_000;

/// The shortest silence that counts as an outage.
pub(super) const SHORTEST_OUTAGE: Time = Time::from_millis(250);

/// When a probe was sent, if its line has no stamp.
pub(super) const UNSTAMPED: Time = Time::NEVER;

#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub sent: Time,
    /// `None` if it was lost.
    pub round_trip: Option<Time>,
}

/// A stretch of time in which nothing got through.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Outage {
    pub during: Range<Time>,
    /// Whether packets were delivered at its end, and not lost.
    pub holds: bool,
}

/// Probes in order of time from zero, with at least one reply, and the outages among them.
pub(super) struct Probes {
    pub all: Vec<Probe>,
    /// Whether a lost probe would have shown.
    pub records_loss: bool,
    pub duplicates: usize,
    is_one_way: bool,
    /// The median time between probes.
    pub spacing: Time,
    /// The round trips, in order of length.
    pub sorted: Vec<Time>,
    /// In order, and apart from each other.
    pub outages: Vec<Outage>,
}

impl Probes {
    pub fn new(
        mut probes: Vec<Probe>,
        facts: &Facts,
        duplicates: usize,
        file: &DataFile,
    ) -> Result<Probes, Problem> {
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
        let spacing =
            median_gap(probes.iter().map(|probe| probe.sent)).unwrap_or(Time::from_secs(1));
        let mut probes = Probes {
            records_loss: facts.lists_losses || sorted.len() < probes.len(),
            duplicates,
            is_one_way: facts.is_one_way,
            all: probes,
            spacing,
            sorted,
            outages: Vec::new(),
        };
        probes.outages = probes.find_outages();
        Ok(probes)
    }

    /// From the first probe to the last.
    pub fn span(&self) -> Time {
        self.all.last().map_or(Time::ZERO, |last| last.sent)
    }

    pub fn median(&self) -> Time {
        percentile(&self.sorted, 0.5)
    }

    /// The probes that were sent outside every outage.
    pub fn ordinary(&self) -> impl Iterator<Item = Probe> {
        self.all.iter().copied().filter(|probe| outage_at(&self.outages, probe.sent).is_none())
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
        let limit = (usual * 3).max(SHORTEST_OUTAGE * 2);
        let legs = if self.is_one_way { 2 } else { 1 };
        self.all.iter().filter_map(move |probe| {
            let wait = Some((probe.round_trip? - usual) / legs).filter(|&wait| wait > limit)?;
            Some(Outage { during: probe.sent..probe.sent + wait, holds: true })
        })
    }

    /// Silences that are too long to be chance. In a file that lists only replies, a gap between
    /// two of them stands for the probes that would fill it.
    fn blackouts(&self) -> impl Iterator<Item = Outage> {
        let probes = &self.all;
        let silences = if self.records_loss {
            let runs = probes.chunk_by(|a, b| a.round_trip.is_some() == b.round_trip.is_some());
            let silence = |run: &[Probe]| Silence {
                during: run[0].sent..self.next_after(run[run.len() - 1].sent),
                probes: run.len() as i64,
            };
            runs.filter(|run| run[0].round_trip.is_none()).map(silence).collect()
        } else {
            // A program that waits for each reply sends nothing meanwhile.
            let answered = |probe: &Probe| probe.sent + probe.round_trip.unwrap_or_default();
            let overlaps = probes.windows(2).filter(|pair| answered(&pair[0]) > pair[1].sent);
            let waits = !self.is_one_way && overlaps.count() * 100 < probes.len();
            let silence = |pair: &[Probe]| {
                let due = pair[0].sent + self.spacing;
                let due = if waits { due.max(answered(&pair[0])) } else { due };
                Silence::of(due..pair[1].sent, self.spacing)
            };
            probes.windows(2).filter_map(silence).collect()
        };
        beyond_chance(silences, self.sorted.len()).map(|during| Outage { during, holds: false })
    }

    /// When the first probe after `sent` was sent, or would have been.
    fn next_after(&self, sent: Time) -> Time {
        let next = self.all.get(self.all.partition_point(|probe| probe.sent <= sent));
        next.map_or(sent + self.spacing, |probe| probe.sent)
    }
}

/// A stretch of time with no reply, and the number of probes that were due in it.
pub(super) struct Silence {
    during: Range<Time>,
    probes: i64,
}

impl Silence {
    /// The silence `during` a gap, if a probe was due in it.
    pub fn of(during: Range<Time>, spacing: Time) -> Option<Silence> {
        let probes = (during.end - during.start + spacing / 2).as_micros() / spacing.as_micros();
        (probes > 0).then_some(Silence { during, probes })
    }
}

/// Those of `silences` that would not come about if probes were lost at random, as often as
/// silences start among this many `replies`.
pub(super) fn beyond_chance(
    silences: Vec<Silence>,
    replies: usize,
) -> impl Iterator<Item = Range<Time>> {
    let loss = (silences.len() as f64 / (replies as f64 + 1.0)).min(0.99);
    let sent = replies as f64 + silences.iter().map(|it| it.probes as f64).sum::<f64>();
    silences
        .into_iter()
        .filter(move |it| it.probes >= 3 && libm::pow(loss, it.probes as f64) * sent < 0.05)
        .map(|silence| silence.during)
        .filter(|during| during.end - during.start >= SHORTEST_OUTAGE)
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
    let (last, is_even) = (gaps.len().checked_sub(1)?, gaps.len().is_multiple_of(2));
    let (_, &mut low, above) = gaps.select_nth_unstable(last / 2);
    let high = above.iter().copied().min().filter(|_| is_even).unwrap_or(low);
    Some(percentile(&[low, high], 0.5))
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
