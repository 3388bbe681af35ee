//! What a search found, for people to read.

use std::io::{self, Write};

use waylay::value::plain;

use super::{Measured, Trial, Tuned};
use crate::terminal::{counted, table};

impl Tuned {
    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", plain(&self.goal.to_string()))?;
        let (settings, runs) =
            (counted(self.trials.len() as u64, "setting"), counted(self.runs, "run"));
        writeln!(out, "tried {settings} on seeds {:?}, in {runs}\n", self.seeds)?;
        match &self.best {
            Some(best) => self.print_best(out, best),
            None => self.print_front(out),
        }
    }

    fn print_best(&self, out: &mut dyn Write, best: &Trial) -> io::Result<()> {
        let fresh = best.confirmed.as_ref().map(|_| format!("fresh seeds {:?}", self.fresh_seeds));
        let mut rows = vec![
            ["mean ± 95%".to_owned(), "in the search".to_owned()]
                .into_iter()
                .chain(fresh)
                .collect(),
        ];
        for metric in self.goal.metrics() {
            let figures =
                [&best.searched].into_iter().chain(&best.confirmed).map(|it| figure(it, metric));
            rows.push([metric.to_owned()].into_iter().chain(figures).collect());
        }
        table(out, 1, &rows)?;
        let verdict = match &best.confirmed {
            Some(fresh) if fresh.allowed => "The best, confirmed on fresh seeds:",
            Some(_) => {
                "FAILED: no setting held on fresh seeds; more --seeds would steady the search. The best in the search:"
            }
            None => "FAILED: no setting passed within the limits. The nearest:",
        };
        writeln!(out, "\n{verdict}\n\n  {}", best.flags)?;
        let failure = best.confirmed.as_ref().unwrap_or(&best.searched).failure.as_ref();
        failure.map_or(Ok(()), |failure| writeln!(out, "\nIt fails with {}", plain(failure)))
    }

    fn print_front(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "The Pareto front, with means ± 95% on the fresh seeds {:?}:\n",
            self.fresh_seeds
        )?;
        let metrics = self.goal.metrics();
        let header = ["settings"].iter().chain(&metrics).chain(&[""]).map(ToString::to_string);
        let mut rows = vec![header.collect()];
        for trial in &self.front {
            let fresh = trial.confirmed.as_ref().unwrap_or(&trial.searched);
            let remark = if fresh.allowed { "" } else { "not confirmed" };
            let figures = metrics.iter().map(|metric| figure(fresh, metric));
            rows.push(
                [trial.flags.clone()]
                    .into_iter()
                    .chain(figures)
                    .chain([remark.to_owned()])
                    .collect(),
            );
        }
        table(out, 1, &rows)
    }
}

fn figure(measured: &Measured, metric: &str) -> String {
    let estimated = measured.metrics.get(metric).copied().flatten();
    estimated.map_or("no samples".to_owned(), |estimated| estimated.to_string())
}
