//! The check of the saved form, for a game whose rollback copies the state by `Clone` and so would
//! never try it. A peer that rejoins still does.

use waylay_core::kernel::{ConfirmedTick, Context, Failure, Tick};
use waylay_core::value::Value;

use super::events::Fact;
use super::{Game, Replica, SAVED_FORM, differences};

/// The ticks from one load to the next. It is prime, so as not to keep time with a game's cycles.
const PERIOD: u32 = 17;

/// A copy that is loaded from the saved form now and then, and given the confirmed ticks.
pub(super) struct Reloaded<G: Game> {
    copy: Replica<G>,
    /// The tick after which it was loaded, and the last that it has played.
    ticks: Option<(Tick, Tick)>,
    has_failed: bool,
}

impl<G: Game> Reloaded<G> {
    pub fn new(copy: Replica<G>) -> Reloaded<G> {
        Reloaded { copy, ticks: None, has_failed: false }
    }

    /// `truth` has just played `confirmed`.
    pub fn follow(
        &mut self,
        confirmed: &ConfirmedTick,
        truth: &Replica<G>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let tick = confirmed.tick;
        if self.has_failed {
            return Ok(());
        } else if let Some((loaded, _)) = self.ticks.filter(|(_, last)| *last + 1 == tick) {
            self.copy.step_unhashed(confirmed)?;
            let age = tick.0 - loaded.0;
            if (age == 1 || age == PERIOD || cx.wants_checksum(tick))
                && self.copy.checksum()?
                    != confirmed.checksum.map_or_else(|| truth.checksum(), Ok)?
            {
                return self.report((loaded, tick), truth, cx);
            } else if age < PERIOD {
                self.ticks = Some((loaded, tick));
                return Ok(());
            }
        }
        self.ticks = Some((tick, tick));
        self.copy.restore(&truth.state().save()?)
    }

    #[cold]
    fn report(
        &mut self,
        (loaded, tick): (Tick, Tick),
        truth: &Replica<G>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        self.has_failed = true;
        let states = [Value::of(truth.state())?, Value::of(self.copy.state())?];
        let cause = differences::lost_on_load(&states[0], &states[1]);
        let cause = cause.unwrap_or("is something left out of the saved form?");
        let what = "has another state, as a peer that rejoined then would";
        cx.violate(SAVED_FORM, format_args!("at tick {tick}, a copy that was saved and loaded after tick {loaded} {what}: {cause}"));
        let heading = format!("the fields that differ after tick {tick}:");
        let lines =
            differences::describe(heading, states.each_ref(), ["the original", "the loaded copy"]);
        cx.witness(&Fact::CopyDiverged(SAVED_FORM, lines));
        Ok(())
    }
}
