//! How far each panel shows bodies from where their owners do, over time.

use std::collections::BTreeMap;

use waylay::picture::Body;

use crate::view::chart::Chart;
use crate::view::timeline::{Buckets, Span};

pub(super) struct Errors {
    span: Span,
    panels: Vec<PanelErrors>,
}

struct PanelErrors {
    squared_errors: Buckets,
    updates: Buckets,
    /// The sum of its bodies' counts of updates, on the frame before.
    heard: Option<u64>,
}

impl Errors {
    pub fn new(span: Span, panels: usize) -> Errors {
        let panel = |_| PanelErrors {
            squared_errors: Buckets::new(span),
            updates: Buckets::coarse(span),
            heard: None,
        };
        Errors { span, panels: (0..panels).map(panel).collect() }
    }

    /// Takes each panel's bodies at a moment that is `share` of the way through the span.
    pub fn measure(&mut self, share: f64, panels: &[&[Body]]) {
        let owned = panels.iter().copied().flatten().filter(|body| body.look.is_true);
        let truth: BTreeMap<_, _> = owned.map(|body| (&body.name, body.at)).collect();
        for (panel, bodies) in self.panels.iter_mut().zip(panels) {
            for body in bodies.iter().filter(|body| !body.look.is_true) {
                let Some((x, y)) = truth.get(&body.name) else { continue };
                let (across, down) = (body.at.0 - x, body.at.1 - y);
                panel.squared_errors.add(share, across * across + down * down);
            }
            let heard = bodies.iter().map(|body| u64::from(body.updates)).sum();
            if let Some(before) = panel.heard.replace(heard).filter(|&before| before < heard) {
                panel.updates.add(share, (heard - before) as f64);
            }
        }
    }

    /// If the scene `is_metered`, its errors are charted from the metrics' own frames instead.
    pub fn charts(
        &self,
        scene: &str,
        names: &[String],
        is_metered: bool,
    ) -> impl Iterator<Item = Chart> {
        let panels = || names.iter().zip(&self.panels).enumerate();
        let errors = panels().filter(|_| !is_metered).filter_map(|(ink, (name, panel))| {
            panel.squared_errors.series(name, ink, |bucket| bucket.mean().sqrt())
        });
        let updates = panels().filter_map(|(ink, (name, panel))| panel.updates.rates(name, ink));
        let note = "From where each body is shown to where its owner has it at that moment, so delay counts too.";
        [
            self.span.chart(
                &format!("{scene}: present error"),
                note,
                "rms distance (units)",
                errors,
            ),
            self.span.chart(
                &format!("{scene}: updates"),
                "Received, of all bodies together.",
                "updates/s",
                updates,
            ),
        ]
        .into_iter()
        .flatten()
    }
}
