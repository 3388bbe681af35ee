//! A peer that sleeps through the run, because it took a wake-up's time from the wrong clock.

use waylay_core::checks::Report;
use waylay_core::kernel::Time;

use crate::world::World;

/// The invariant that such a peer breaks.
const WAKES: &str = "node.wakes";

/// A peer whose next wake-up is this long after the run gets a remark. The seconds since 1970,
/// taken for microseconds, are half an hour, but so might an honest timer be.
const FAR: Time = Time::from_secs(10 * 60);

/// A wake-up that could be a date, and is this long after the run, is taken to be one.
const TOO_FAR: Time = Time::from_secs(10 * 86_400);

const ADVICE: &str =
    "`wake_at` takes an uptime: count from the peer's own, and read no other clock";

/// Judges the wake-ups that the running peers still wait for at the end of a run.
pub(super) fn judge<N>(world: &World<N>, report: &mut Report) {
    let now = world.now();
    for peer in world.live() {
        let (state, name) = (world.state(peer), world.roster().name(peer));
        let (uptime, wall) = (state.clock.uptime(now), state.clock.wall(now));
        let suspects = &state.suspect_wakes;
        if suspects.date.is_some_and(|date| date > uptime + TOO_FAR) {
            let fault = "asked to be woken over ten days after the run";
            report.violate(WAKES, now, format_args!("{name} {fault}. {ADVICE}"));
        } else if let Some(asked) = suspects.first_by_wall_clock {
            let fault = format!("{name} asked to be woken at {asked}, just after its wall clock");
            if uptime < asked && asked <= wall {
                let outcome = format!("and its uptime only reached {uptime}");
                report.violate(WAKES, now, format_args!("{fault}, {outcome}. {ADVICE}"));
            } else {
                report.remark(format!("{fault}. {ADVICE}"));
            }
        } else if state.next_wake().is_some_and(|next| next > uptime + FAR) {
            report.remark(format!("the next `wake_at` of {name} is long after the run. {ADVICE}"));
        }
    }
}
