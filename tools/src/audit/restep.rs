//! Saving, restoring and stepping again at every tick, to find the first that does not repeat.

use std::io::Read;

use waylay::kernel::{ConfirmedTick, Failure};
use waylay::lockstep::{changes_between, lost_on_load};
use waylay::log::{Reader, Record};
use waylay::run::Rebuilder;
use waylay::value::{Change, Value};

use super::cause::{Cause, Repeat, Repeats};
use crate::model::AnyScenario;

/// The likely cause and its evidence, a line each, or nothing if every tick repeats.
/// `processes_agree` is whether two fresh processes gave the same run.
pub fn find_cause(
    scenario: &dyn AnyScenario,
    log: Reader<impl Read>,
    processes_agree: bool,
) -> Vec<String> {
    let seed = log.header().seed;
    let ticks = log
        .map_while(Result::ok)
        .filter_map(|record| if let Record::Tick(_, tick) = record { Some(tick) } else { None });
    let fresh =
        || scenario.rebuilder(seed).ok_or_else(|| Failure::new("it is not a lockstep game"));
    if fresh().is_err() {
        return Vec::new();
    }
    let search = Search { fresh: &fresh, ticks: ticks.collect(), processes_agree };
    search.run().unwrap_or_else(|failure| vec![format!("saving and loading fails: {failure}")])
}

struct Search<'a> {
    fresh: &'a dyn Fn() -> Result<Box<dyn Rebuilder>, Failure>,
    ticks: Vec<ConfirmedTick>,
    processes_agree: bool,
}

impl Search<'_> {
    fn run(&self) -> Result<Vec<String>, Failure> {
        let (mut kept, mut restored) = ((self.fresh)()?, (self.fresh)()?);
        if kept.checksum()? != restored.checksum()? {
            let repeats = Repeats::of(&|| Ok(Repeat { before: 0, game: (self.fresh)()? }))?;
            return self.explain("the first state", repeats, &*kept, &*restored, None);
        }
        let mut unsorted = Vec::new();
        for (index, tick) in self.ticks.iter().enumerate() {
            let saved = kept.save()?;
            restored.restore(&saved)?;
            if restored.checksum()? != kept.checksum()? {
                let changes = kept.state()?.changes_to(&restored.state()?);
                let cause = if changes.iter().any(|change| change.is_reordering) {
                    Cause::HashOrder
                } else {
                    Cause::NotSaved
                };
                return Ok(report(
                    &format!(
                        "the state before tick {} changes on being saved and loaded",
                        tick.tick
                    ),
                    cause,
                    &changes,
                    ["the original", "the restored copy"],
                ));
            }
            if unsorted.is_empty() && restored.save()? != saved && self.saves_vary(&saved)? {
                let finding = format!("the state before tick {} is saved in many ways", tick.tick);
                unsorted = report(&finding, Cause::Unsorted, &[], ["", ""]);
            }
            let checksum = kept.step(tick)?;
            restored.step(tick)?;
            if restored.checksum()? != kept.checksum()? || checksum != tick.checksum {
                let repeats = Repeats::of(&|| {
                    let mut game = (self.fresh)()?;
                    game.restore(&saved)?;
                    let before = game.order()?;
                    game.step(tick).map(|_| Repeat { before, game })
                })?;
                return self.explain(
                    &format!("tick {}", tick.tick),
                    repeats,
                    &*kept,
                    &*restored,
                    Some(index),
                );
            }
        }
        Ok(unsorted)
    }

    /// Whether copies that are loaded from the same bytes are saved as different ones.
    fn saves_vary(&self, saved: &[u8]) -> Result<bool, Failure> {
        let again = || {
            let mut game = (self.fresh)()?;
            game.restore(saved).and_then(|()| game.save())
        };
        Ok(again()? != again()?)
    }

    /// Says why `what` came out as it did on `kept`, and otherwise on `restored` or in the log.
    fn explain(
        &self,
        what: &str,
        repeats: Repeats,
        kept: &dyn Rebuilder,
        restored: &dyn Rebuilder,
        index: Option<usize>,
    ) -> Result<Vec<String>, Failure> {
        let states =
            |other: &dyn Rebuilder| Ok::<[Value; 2], Failure>([kept.state()?, other.state()?]);
        let [original, copy] = states(restored)?;
        let changes = changes_between(&original, &copy);
        if let Some((cause, varied)) = repeats.variation(self.processes_agree) {
            return Ok(report(
                &format!("{what} comes out otherwise each time"),
                cause,
                &varied,
                ["one try", "another"],
            ));
        }
        if let Some((order, checksum)) = index.map(|index| self.replay_to(index)).transpose()?
            && checksum == kept.checksum()?
            && repeats.checksum() == restored.checksum()?
            && restored.checksum()? != kept.checksum()?
        {
            let cause = match lost_on_load(&original, &copy) {
                Some(cause) => Cause::LostOnLoad(cause),
                None if repeats.has_fixed_order_unlike(order) => Cause::NotSavedOrOrder,
                None => Cause::NotSaved,
            };
            let finding = format!("{what} comes out otherwise after a save and a load");
            return Ok(report(&finding, cause, &changes, ["the original", "the restored copy"]));
        }
        let cause = if self.processes_agree { Cause::Shared } else { Cause::Elusive };
        let finding = format!("{what} has come out in more than one way");
        Ok(report(&finding, cause, &changes, ["one try", "another"]))
    }

    /// The order before the tick at `index` and the checksum after it, with nothing restored.
    fn replay_to(&self, index: usize) -> Result<(u64, u64), Failure> {
        let mut game = (self.fresh)()?;
        self.ticks[..index].iter().try_for_each(|tick| game.step(tick).map(drop))?;
        let order = game.order()?;
        game.step(&self.ticks[index])?;
        Ok((order, game.checksum()?))
    }
}

fn report(finding: &str, cause: Cause, changes: &[Change], names: [&str; 2]) -> Vec<String> {
    let opening = [finding.to_owned(), format!("likely cause: {cause}")];
    opening
        .into_iter()
        .chain(Change::describe_all(changes, names).iter().map(|field| format!("  {field}")))
        .collect()
}
