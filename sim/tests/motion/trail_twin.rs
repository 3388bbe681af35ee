//! A second reader of `trail` packets: slow, plain, and following `docs/trail.md` line by line.

use serde::Deserialize;

/// The constants of the specification.
#[derive(Clone, Debug, Deserialize)]
pub struct Format {
    pub stamp_bits: u32,
    pub reach: i64,
    pub chained: bool,
    /// For x, y, z, facing and head angle; 0 for a channel that is not sent.
    pub steps: [f64; 5],
    /// Whether each segment starts with its resolution.
    #[serde(default)]
    pub has_resolution: bool,
    /// `None` if the resolution sets it.
    pub knot_step: Option<f64>,
    pub offsets: Vec<f64>,
    pub extrapolate: f64,
    pub drag: f64,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub last: i64,
    pub epoch: u64,
    /// For each channel, its value on each tick.
    points: [Vec<f64>; 5],
    /// For each axis, the offset and the value of each knot, and the trend.
    knots: [(Vec<(f64, f64)>, f64); 3],
    drag: f64,
}

struct Bits(std::vec::IntoIter<bool>);

impl Bits {
    fn bits(&mut self, count: u32) -> u64 {
        (0..count).fold(0, |value, _| 2 * value + u64::from(self.0.next().unwrap()))
    }

    fn unsigned(&mut self, order: u32) -> u64 {
        let zeros = self.0.by_ref().take_while(|bit| !bit).count() as u32;
        (1 << (zeros + order)) + self.bits(zeros + order) - (1 << order)
    }

    fn signed(&mut self, order: u32) -> i64 {
        unfold(self.unsigned(order))
    }
}

fn unfold(number: u64) -> i64 {
    if number.is_multiple_of(2) { number as i64 / 2 } else { -(number as i64 + 1) / 2 }
}

fn order(count: i64, less: u32) -> u32 {
    (0..).find(|bits| count.abs() < 1 << bits).unwrap_or(0u32).saturating_sub(less)
}

impl Segment {
    pub fn first(&self) -> i64 {
        self.last + 1 - self.points[0].len() as i64
    }

    pub fn value(&self, format: &Format, channel: usize, tick: i64) -> f64 {
        if tick <= self.last || channel >= 3 {
            return self.points[channel]
                [(tick.clamp(self.first(), self.last) - self.first()) as usize];
        }
        let ((knots, trend), ahead) = (&self.knots[channel], (tick - self.last) as f64);
        let chord = |i: usize| (knots[i + 1].1 - knots[i].1) / (knots[i + 1].0 - knots[i].0);
        let slope = |i: usize| match knots.len() {
            1 => *trend,
            2 => chord(0),
            count => {
                let j = i.saturating_sub(1).min(count - 3);
                let share = (2.0 * knots[i].0 - knots[j].0 - knots[j + 1].0)
                    / (knots[j + 2].0 - knots[j].0);
                chord(j) + (chord(j + 1) - chord(j)) * share
            }
        };
        let Some(i) = (0..knots.len() - 1).find(|&i| ahead <= knots[i + 1].0) else {
            let end = knots.len() - 1;
            let beyond = (ahead - knots[end].0).min(format.extrapolate);
            return knots[end].1 + slope(end) * beyond / (1.0 + self.drag * beyond);
        };
        let width = knots[i + 1].0 - knots[i].0;
        let s = (ahead - knots[i].0) / width;
        let ends = knots[i].1 + (knots[i + 1].1 - knots[i].1) * s * s * (3.0 - 2.0 * s);
        ends + width * s * (1.0 - s) * (slope(i) * (1.0 - s) - slope(i + 1) * s)
    }
}

impl Format {
    /// The segments in a packet about entity 0, newest first. `known` are those read before.
    pub fn read(&self, packet: &[u8], tick: i64, known: &[Segment]) -> Vec<Segment> {
        let all = packet.iter().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1 == 1));
        let mut bits = Bits(all.collect::<Vec<_>>().into_iter());
        assert_eq!(
            (bits.bits(self.stamp_bits) as i64, bits.unsigned(0)),
            (tick % (1 << self.stamp_bits), 0)
        );
        let mut segments = Vec::new();
        if self.chained && bits.bits(1) == 1 {
            let gap = bits.unsigned(3) as i64 + 1;
            let base = known.iter().find(|segment| segment.last == tick - gap).unwrap();
            segments.push(self.body(
                &mut bits,
                (tick, gap.min(self.reach), base.epoch),
                Some(base),
                true,
            ));
        } else {
            let mut back = 0;
            while back == 0 || (back <= self.reach && bits.bits(1) == 1) {
                let epoch = bits.bits(2);
                let span = if self.reach > 0 { bits.unsigned(2) as i64 } else { 0 };
                segments.push(self.body(&mut bits, (tick - back, span, epoch), None, back == 0));
                back += span + 1;
            }
        }
        assert!(bits.0.len() < 8 && bits.0.all(|bit| !bit), "only padding is left");
        segments
    }

    /// The constants for one segment.
    fn with_resolution(&self, bits: &mut Bits, has_knots: bool) -> Format {
        let mut own = self.clone();
        if self.has_resolution {
            let factor = f64::from(1 << bits.bits(4)) / 64.0;
            own.steps[..3].iter_mut().for_each(|step| *step *= factor);
        }
        if self.has_resolution && has_knots && !self.offsets.is_empty() {
            let factor = f64::from(1 << bits.unsigned(1)) / 2.0;
            own.offsets.iter_mut().for_each(|offset| *offset *= factor);
            if bits.bits(1) == 1 {
                own.drag = 0.0;
            }
            if bits.bits(1) == 1 {
                own.offsets.truncate(1);
            }
        }
        own
    }

    fn body(
        &self,
        bits: &mut Bits,
        (last, span, epoch): (i64, i64, u64),
        base: Option<&Segment>,
        has_knots: bool,
    ) -> Segment {
        let own = self.with_resolution(bits, has_knots);
        let knot_step = own.knot_step.unwrap_or(own.steps[0] / own.offsets.first().unwrap_or(&1.0));
        let sent: Vec<usize> = (0..5).filter(|&channel| self.steps[channel] > 0.0).collect();
        let guess = |channel, tick| base.map_or(0.0, |base| base.value(self, channel, tick));
        let mut points: [Vec<f64>; 5] = std::array::from_fn(|channel| {
            (last - span..=last).map(|tick| guess(channel, tick)).collect()
        });
        if base.is_none() {
            let width = bits.unsigned(4) as u32;
            for &channel in &sent {
                let count = if channel < 3 { unfold(bits.bits(width)) } else { bits.signed(7) };
                points[channel].fill(count as f64 * own.steps[channel]);
            }
        }
        let (n, width) = (span as usize, span as f64);
        if base.is_some() || n > 0 {
            let top = 2 * bits.unsigned(1) as u32;
            for &channel in &sent {
                let (values, step) = (&mut points[channel], own.steps[channel]);
                let (rising, falling) =
                    (|i| if n == 0 { 1.0 } else { i / width }, |i| 1.0 - i / width);
                let count = bits.signed(if channel < 3 { top } else { 1 });
                add(values, count as f64 * step, if base.is_some() { &rising } else { &falling });
                if base.is_some_and(|base| n > 0 && last - span > base.last) {
                    add(values, bits.signed(order(count, 3)) as f64 * step, &falling);
                }
                refine(bits, values, step, order(count, 2));
            }
        }
        let is_blind = n == 0 && base.is_none();
        let mut knots: [_; 3] = std::array::from_fn(|axis| {
            let now = points[axis][n];
            let trend = match n {
                0 if is_blind => 0.0,
                0 => guess(axis, last) - guess(axis, last - 1) + (now - guess(axis, last)) / 4.0,
                _ => now - points[axis][n - 1],
            };
            (vec![(0.0, now)], trend)
        });
        let mut states = knots.clone().map(|(_, trend)| {
            ((trend / knot_step + 0.500_001).floor(), if is_blind { 3 } else { 1 })
        });
        for (index, &offset) in own.offsets.iter().enumerate().filter(|_| has_knots) {
            for &axis in sent.iter().filter(|&&channel| channel < 3) {
                let (velocity, next_order) = &mut states[axis];
                let (count, (before, value)) = (bits.signed(*next_order), knots[axis].0[index]);
                *velocity += count as f64;
                *next_order = order(count, if is_blind && index == 0 { 3 } else { 1 });
                knots[axis].0.push((offset, value + *velocity * knot_step * (offset - before)));
            }
        }
        Segment { last, epoch, points, knots, drag: own.drag }
    }
}

fn add(values: &mut [f64], amount: f64, share: &dyn Fn(f64) -> f64) {
    values.iter_mut().enumerate().for_each(|(i, value)| *value += amount * share(i as f64));
}

fn refine(bits: &mut Bits, values: &mut [f64], step: f64, its_order: u32) {
    let n = values.len() - 1;
    if n < 2 || (n > 2 && bits.bits(1) == 0) {
        return;
    }
    let (m, count) = (n / 2, bits.signed(its_order));
    add(values, count as f64 * step, &|i| i * (n as f64 - i) / (m * (n - m)) as f64);
    refine(bits, &mut values[..=m], step, order(count, 2));
    refine(bits, &mut values[m..], step, order(count, 2));
}
