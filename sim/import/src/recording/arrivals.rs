//! How late each packet of a steady sender came, when all that is known is when each arrived.
//!
//! A sender that ticks evenly leaves even gaps. A packet that was held up leaves a long gap before
//! it, and the gaps after it are short until the time is made up. A packet that was lost, or never
//! sent, leaves only the long gap, and one that was sent out of turn only the short ones. So a
//! packet is as late as both the gaps before it and the gaps after it say. Times here are seconds.

use waylay_core::kernel::Time;

/// The share of a tick by which the sender's clock may stray at each tick without counting as delay.
const DRIFT: f64 = 0.003;

/// The fewest packets in which a tick can be found.
const FEWEST: usize = 16;

/// The packets over which the rate of a sender is averaged.
const WINDOW: usize = 64;

/// The packets among which one is likely to have come without delay.
const BLOCK: usize = 8;

/// The ticks of a sender, as far as the arrivals show them.
pub(super) struct Ticks {
    /// The time between ticks.
    pub interval: Time,
    /// For each tick that has a packet, when that would have come at best, and how much later it did.
    pub arrivals: Vec<(Time, Time)>,
    /// The time that was left out at both ends, in which the sender was far slower, as in a lobby.
    pub trimmed: Time,
}

impl Ticks {
    /// `None` if no interval is `given` and the sender keeps none. `times` are in order.
    pub fn of(times: &[Time], given: Option<Time>) -> Option<Ticks> {
        let times = Vec::from_iter(times.iter().map(|time| time.as_secs_f64()));
        let bunches = bunches(&times);
        let beat = beat(&bunches);
        let tick = given.map(Time::as_secs_f64).or(beat).or_else(|| steady_rate(&times))?;
        // The sender's clock may be a little off the interval that it was meant to keep.
        let corrected = |times: &[f64], guess: f64| match given {
            Some(_) => refined(times, guess).clamp(0.99 * tick, 1.01 * tick),
            None => refined(times, guess),
        };
        let (mut times, mut tick) = (times.clone(), tick);
        if beat.is_some() || given.is_some() {
            let plain = without_strays(&times, tick);
            // A sender that is faster than its tick sends several packets on some ticks.
            let has_extras = averages(&times).is_some_and(|[low, ..]| low < 0.98 * tick)
                || (times.len() - plain.len()) * 300 > times.len();
            times = plain;
            for _ in (0..3).filter(|_| has_extras) {
                times = one_for_each_tick(&bunches, tick);
                tick = corrected(&times, tick);
            }
        }
        let trimmed = trim(&mut times, tick);
        let tick = corrected(&times, tick);

        let (mut late, mut owed) = (vec![0.0; times.len()], 0.0);
        for at in 1..times.len() {
            late[at] = (late[at - 1] + times[at] - times[at - 1] - tick * (1.0 + DRIFT)).max(0.0);
        }
        for at in (0..times.len()).rev() {
            let gap = times.get(at + 1).map_or(f64::INFINITY, |next| next - times[at]);
            owed = (owed + tick * (1.0 - DRIFT) - gap).max(0.0);
            late[at] = late[at].min(owed);
        }
        let arrivals = times.iter().zip(late).map(|(time, late)| [time - late, late]);
        Some(Ticks {
            interval: Time::from_secs_f64(tick),
            arrivals: arrivals.map(|both| both.map(Time::from_secs_f64).into()).collect(),
            trimmed: Time::from_secs_f64(trimmed),
        })
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn gaps(times: &[f64]) -> impl Iterator<Item = f64> + Clone {
    times.windows(2).map(|pair| pair[1] - pair[0])
}

/// The packets that came close together, in groups.
fn bunches(times: &[f64]) -> Vec<&[f64]> {
    // The usual gap between groups, however many packets there are in each.
    let gaps = sorted(gaps(times));
    let long = gaps.get(gaps.len() * 19 / 20).copied().unwrap_or_default();
    let between = &gaps[gaps.partition_point(|&gap| gap < long / 8.0)..];
    let usual = between.get(between.len() / 2).copied().unwrap_or_default();
    times.chunk_by(|earlier, later| later - earlier < usual / 4.0).collect()
}

/// The tick, if nearly all the gaps between `bunches` are close to a whole number of ticks.
fn beat(bunches: &[&[f64]]) -> Option<f64> {
    let gaps = sorted(gaps(&Vec::from_iter(bunches.iter().map(|bunch| bunch[0]))));
    let usual = *gaps.get(gaps.len() / 2).filter(|&&gap| gap > 1e-4 && gaps.len() >= FEWEST)?;
    // A sender that sends on some of its frames, as 20 a second of 64, leaves gaps of two lengths.
    let single = gaps.iter().filter(|&&gap| (0.55..1.7).contains(&(gap / usual)));
    let usual = single.clone().sum::<f64>() / single.count() as f64;
    let ticks = |gap: f64| (gap / usual).round();
    let short = &gaps[..gaps.partition_point(|&gap| ticks(gap) <= 4.0)];
    let on_beat = short.iter().filter(|&&gap| (gap / usual - ticks(gap).max(1.0)).abs() < 0.3);
    (on_beat.count() * 10 >= short.len() * 7 && short.len() * 2 > gaps.len()).then_some(usual)
}

/// The quartiles of the mean gap over a stretch of packets.
fn averages(times: &[f64]) -> Option<[f64; 3]> {
    let window = WINDOW.min(times.len() / 4);
    let means = times.windows(window + 1).map(|it| (it[window] - it[0]) / window as f64);
    let means = sorted(means.filter(|_| times.len() >= FEWEST));
    (!means.is_empty()).then(|| [1, 2, 3].map(|quarter| means[means.len() * quarter / 4]))
}

/// The tick, if jitter hides it in single gaps but it shows over many.
fn steady_rate(times: &[f64]) -> Option<f64> {
    let [low, usual, high] =
        averages(times).filter(|it| times.len() >= 2 * WINDOW && it[1] > 1e-4)?;
    // Losses make the mean gap longer than the tick.
    let ticks = [1.0, 0.97, 0.94, 0.91, 0.88, 0.85].map(|share| refined(times, share * usual));
    let misfits = ticks.map(|tick| {
        let steps = Vec::from_iter(floor_steps(times, tick));
        let misses = steps.iter().map(|(time, ticks)| (time / tick - ticks).abs());
        // A wrong tick misses by a quarter on average, and in few steps by less through luck.
        misses.sum::<f64>() / steps.len() as f64 + 0.7 / (steps.len() as f64).sqrt()
    });
    // For packets that are sent at random, this share would be 0.17 or more.
    let is_steady = high - low < 0.07 * usual;
    let most = if is_steady { 0.27 } else { 0.25 };
    let fitting = ticks.into_iter().zip(misfits).filter(|&(_, misfit)| misfit < most);
    fitting.min_by(|a, b| a.1.total_cmp(&b.1)).map(|best| best.0).or(is_steady.then_some(usual))
}

/// From each block's least delayed packet to the next block's, the time and the nearest number of
/// ticks. That is more than the packets of a block where some are missing.
fn floor_steps(times: &[f64], tick: f64) -> impl Iterator<Item = (f64, f64)> {
    let least = move |block: &[f64]| {
        (0..).zip(block).map(|(at, time)| time - f64::from(at) * tick).fold(f64::INFINITY, f64::min)
    };
    let floors = times.chunks_exact(BLOCK).map(least);
    let steps = floors.clone().zip(floors.skip(1)).map(|(from, to)| to - from);
    let steps = steps.map(move |time| (time, (time / tick).round()));
    steps.filter(|(_, ticks)| (BLOCK as f64..2.0 * BLOCK as f64).contains(ticks))
}

/// `tick`, corrected by how the least delay drifts from block to block.
fn refined(times: &[f64], tick: f64) -> f64 {
    (0..4).fold(tick, |tick, _| {
        let add = |sum: (f64, f64), step: (f64, f64)| (sum.0 + step.0, sum.1 + step.1);
        let (time, ticks) = floor_steps(times, tick).fold((0.0, 0.0), add);
        if ticks > 0.0 { time / ticks } else { tick }
    })
}

/// For each tick, the packet that is nearest to its beat. A bunch that ends a silence may hold those
/// of several ticks.
fn one_for_each_tick(bunches: &[&[f64]], tick: f64) -> Vec<f64> {
    let usual = sorted(bunches.iter().map(|bunch| bunch.len() as f64))[bunches.len() / 2] as usize;
    let (mut kept, mut beat, mut due) = (vec![bunches[0][0]], bunches[0][0], 0);
    for bunch in &bunches[1..] {
        let ticks = ((bunch[0] - beat) / tick).round() as usize;
        beat += ticks as f64 * tick;
        due = if ticks == 1 && bunch.len() <= usual { 1 } else { ticks.saturating_add(due) };
        if due > 1 {
            let count = kept.len();
            kept.extend(bunch.iter().step_by(usual).take(due));
            due -= kept.len() - count;
        } else {
            let rival = kept.pop_if(|_| due == 0);
            let firsts = bunch[..=bunch.len().saturating_sub(usual)].iter().copied();
            kept.extend(
                firsts.chain(rival).min_by(|a, b| (a - beat).abs().total_cmp(&(b - beat).abs())),
            );
            due = 0;
        }
        beat += (kept[kept.len() - 1] - beat).clamp(-tick / 4.0, tick / 4.0) / 8.0;
    }
    kept
}

/// `times`, less each packet that came between two ticks while those around it were on time.
fn without_strays(times: &[f64], tick: f64) -> Vec<f64> {
    let is_tick = |from: usize, to: usize| (times[to] - times[from] - tick).abs() < tick / 4.0;
    let mut kept = Vec::with_capacity(times.len());
    let mut dropped = 0;
    for (at, &time) in times.iter().enumerate() {
        let is_inside = at >= dropped + 2 && at + 2 < times.len();
        if is_inside
            && is_tick(at - 2, at - 1)
            && is_tick(at - 1, at + 1)
            && is_tick(at + 1, at + 2)
        {
            dropped = at;
        } else {
            kept.push(time);
        }
    }
    kept
}

/// Drops the packets before the sender reached its rate and after it left it, and returns their time.
fn trim(times: &mut Vec<f64>, tick: f64) -> f64 {
    let is_busy = |block: &[f64]| gaps(block).all(|gap| gap < 4.0 * tick);
    let blocks = || times.windows(BLOCK);
    let (Some(first), Some(last)) = (blocks().position(is_busy), blocks().rposition(is_busy))
    else {
        return 0.0;
    };
    let trimmed = times[first] - times[0] + times[times.len() - 1] - times[last + BLOCK - 1];
    times.truncate(last + BLOCK);
    times.drain(..first);
    trimmed
}
