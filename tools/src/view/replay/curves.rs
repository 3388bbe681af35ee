//! Charts of the run's own metrics over time, and of the error of its motion.

use std::cell::Cell;
use std::collections::BTreeMap;

use waylay::checks::Reading;
use waylay::kernel::{PeerId, Time};
use waylay::log::Header;
use waylay::motion::ErrorSpan;

use crate::view::chart::Chart;
use crate::view::timeline::{Bucket, Buckets, Span};

/// The most metrics that are charted, and the most curves on one chart.
const MAX_CHARTS: usize = 100;
const MAX_CURVES: usize = 16;

/// Waylay's own parts have many metrics, so only their headlines are charted.
const OWN_PARTS: [&str; 4] = ["lockstep.", "moves.", "plans.", "bots."];

pub(super) struct Curves {
    span: Span,
    /// By the metric's name, and then by what is in its brackets.
    metrics: BTreeMap<String, BTreeMap<String, Curve>>,
    /// By observer: the squares of the path error, and of the present error.
    errors: BTreeMap<PeerId, [Buckets; 2]>,
}

struct Curve {
    last: Option<Reading>,
    buckets: Buckets,
}

impl Curves {
    pub fn new(span: Span) -> Curves {
        Curves { span, metrics: BTreeMap::new(), errors: BTreeMap::new() }
    }

    /// Takes the metrics that have changed in the moments before `time`.
    pub fn add_metrics(&mut self, time: Time, changed: &[(String, Reading)]) {
        if time - ErrorSpan::LENGTH >= self.span.to {
            return;
        }
        let share = self.span.share(time - Time::from_micros(1));
        for (name, reading) in changed {
            let (stem, subject) = name.split_once('[').unwrap_or((name, "all"));
            let curves = self.metrics.entry(stem.to_owned()).or_default();
            let curve = curves.entry(subject.trim_end_matches(']').to_owned());
            let curve =
                curve.or_insert_with(|| Curve { last: None, buckets: Buckets::new(self.span) });
            let totals = |reading| match reading {
                Some(Reading::Samples(count, mean)) => (count as f64, count as f64 * mean),
                _ => (0.0, 0.0),
            };
            let (before, now) = (totals(curve.last.replace(*reading)), totals(Some(*reading)));
            match *reading {
                Reading::Figure(value) => curve.buckets.set(share, value),
                _ if share < 0.0 => {}
                _ => curve.buckets.add_many(share, now.0 - before.0, now.1 - before.1),
            }
        }
    }

    pub fn add_errors(&mut self, observer: PeerId, spans: &[ErrorSpan]) {
        let span = self.span;
        let errors = self.errors.entry(observer).or_insert_with(|| [span; 2].map(Buckets::new));
        for &ErrorSpan { start, frames, path, present } in spans {
            let share = (start.as_secs_f64() + ErrorSpan::LENGTH.as_secs_f64() / 2.0
                - span.from.as_secs_f64())
                / span.seconds();
            for (buckets, squares) in errors.iter_mut().zip([path, present]) {
                if (0.0..=1.0).contains(&share) {
                    buckets.add_many(share, frames as f64, squares);
                }
            }
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn error_charts(&self, header: &Header) -> impl Iterator<Item = Chart> {
        let charts = [
            (
                "Motion: error",
                "motion.error_rms: from what each peer shows to the truth at its visual delay.",
            ),
            (
                "Motion: present error",
                "motion.present_error_rms: to the truth at that moment, so delay counts too.",
            ),
        ];
        charts.into_iter().enumerate().filter_map(move |(kind, (title, note))| {
            let series = self.errors.iter().filter_map(|(peer, errors)| {
                errors[kind].series(header.peer(*peer), peer.index(), |bucket| bucket.mean().sqrt())
            });
            self.span.chart(title, note, "rms distance (units)", series)
        })
    }

    pub fn metric_charts(&self, header: &Header) -> impl Iterator<Item = Chart> {
        let is_charted = |name: &str| {
            let is_headline =
                |it: &String| it == name || it.rsplit_once('.').is_some_and(|it| it.0 == name);
            !OWN_PARTS.iter().any(|part| name.starts_with(part))
                || header.headlines.iter().any(is_headline)
        };
        let charts = self.metrics.iter().filter(move |(name, _)| is_charted(name));
        charts.take(MAX_CHARTS).filter_map(|(name, curves)| {
            let is_sampled =
                curves.values().any(|it| matches!(it.last, Some(Reading::Samples(..))));
            let series = curves.iter().take(MAX_CURVES).enumerate().filter_map(
                |(place, (subject, curve))| {
                    let ink = header.peers.iter().position(|peer| peer == subject);
                    let ink = ink.unwrap_or(if curves.len() == 1 {
                        0
                    } else {
                        header.peers.len() + place
                    });
                    // A figure stays as it is until it changes.
                    let held = Cell::new(f64::NAN);
                    let figure = |bucket: Bucket| {
                        held.set(if bucket.mean().is_nan() && !is_sampled {
                            held.get()
                        } else {
                            bucket.mean()
                        });
                        held.get()
                    };
                    curve.buckets.series(
                        if curves.len() == 1 && subject == "all" { "" } else { subject },
                        ink,
                        figure,
                    )
                },
            );
            match is_sampled {
                true => {
                    self.span.chart(name, "The mean of the samples at each time.", "mean", series)
                }
                false => self.span.chart(name, "Its value by each time.", "value", series),
            }
        })
    }
}
