//! The stretch of time that a page covers, and figures gathered along it.

use waylay::kernel::Time;

use super::chart::{Axis, Chart, Point, Series};

/// The most points in a curve over time.
const MAX_BUCKETS: f64 = 200.0;

/// A stretch of true time, with both of its ends. It is never empty.
#[derive(Clone, Copy)]
pub struct Span {
    pub from: Time,
    pub to: Time,
}

impl Span {
    pub fn seconds(self) -> f64 {
        (self.to - self.from).as_secs_f64()
    }

    pub fn contains(self, time: Time) -> bool {
        (self.from..=self.to).contains(&time)
    }

    /// How far through it `time` is, from 0 to 1.
    pub fn share(self, time: Time) -> f64 {
        (time - self.from).as_secs_f64() / self.seconds()
    }

    /// The times of the frames of an animation, up to the first that is not before the end.
    pub fn frames(self, rate: u32) -> impl Iterator<Item = Time> {
        let count = (self.seconds() * f64::from(rate) - 1e-6).ceil() as i64;
        // Ticks are rounded up to a microsecond, and a frame at their rate must not just miss them.
        let after = move |frame: i64| (frame * 1_000_000 + i64::from(rate) - 1) / i64::from(rate);
        (0..=count).map(move |frame| self.from + Time::from_micros(after(frame)))
    }

    /// Curves over this span, if there are any.
    pub fn chart(
        self,
        title: &str,
        note: &str,
        unit: &str,
        series: impl IntoIterator<Item = Series>,
    ) -> Option<Chart> {
        let range = self.from.as_secs_f64()..self.to.as_secs_f64();
        let chart = Chart {
            title: title.to_owned(),
            note: note.to_owned(),
            x: Axis { range: Some(range), ..Axis::new("time (s)") },
            y: Axis::new(unit),
            series: series.into_iter().collect(),
            is_timeline: true,
            ..Chart::default()
        };
        (!chart.series.is_empty()).then_some(chart)
    }
}

/// Samples, sorted into equal parts of a span.
#[derive(Clone)]
pub struct Buckets {
    span: Span,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Default)]
pub struct Bucket {
    count: f64,
    sum: f64,
}

impl Bucket {
    /// The mean, which is not a number if there are no samples.
    pub fn mean(self) -> f64 {
        self.sum / self.count
    }
}

impl Buckets {
    /// Parts of a tenth of a second, or longer ones if there would be too many.
    pub fn new(span: Span) -> Buckets {
        Buckets::of_at_least(0.1, span)
    }

    /// Parts that are long enough to count a rate in.
    pub fn coarse(span: Span) -> Buckets {
        Buckets::of_at_least(0.5, span)
    }

    fn of_at_least(seconds: f64, span: Span) -> Buckets {
        let count = (span.seconds() / seconds + 1e-6).clamp(1.0, MAX_BUCKETS) as usize;
        Buckets { span, buckets: vec![Bucket::default(); count] }
    }

    /// Adds a sample from `share` of the way through the span.
    pub fn add(&mut self, share: f64, value: f64) {
        self.add_many(share, 1.0, value);
    }

    /// Adds `count` samples that come to `sum`.
    pub fn add_many(&mut self, share: f64, count: f64, sum: f64) {
        let bucket = self.bucket(share);
        *bucket = Bucket { count: bucket.count + count, sum: bucket.sum + sum };
    }

    /// Makes `value` the only sample of its bucket.
    pub fn set(&mut self, share: f64, value: f64) {
        *self.bucket(share) = Bucket { count: 1.0, sum: value };
    }

    fn bucket(&mut self, share: f64) -> &mut Bucket {
        let index = ((share * self.buckets.len() as f64) as usize).min(self.buckets.len() - 1);
        &mut self.buckets[index]
    }

    fn width(&self) -> f64 {
        self.span.seconds() / self.buckets.len() as f64
    }

    /// A curve of some figure of each bucket, unless there was never a sample.
    pub fn series(&self, name: &str, ink: usize, figure: impl Fn(Bucket) -> f64) -> Option<Series> {
        let middle =
            |index: usize| self.span.from.as_secs_f64() + (index as f64 + 0.5) * self.width();
        let buckets = self.buckets.iter().enumerate();
        let points = buckets.map(|(index, &bucket)| Point::at(middle(index), figure(bucket)));
        let series = Series {
            name: name.to_owned(),
            ink: Some(ink),
            is_joined: true,
            points: points.collect(),
        };
        self.buckets.iter().any(|bucket| bucket.count > 0.0).then_some(series)
    }

    /// A curve of the sum of the samples in each second.
    pub fn rates(&self, name: &str, ink: usize) -> Option<Series> {
        self.series(name, ink, |bucket| bucket.sum / self.width())
    }
}
