//! Prints what a commit costs: beside judging every plan again, as plans grow, and end to end.

use waylay::kernel::Time;
use waylay::moves::SideId;
use waylay_benches::commit::{Crowd, Judge, Step, commits, four_peers, run_logged};
use waylay_benches::{rates, report};
use waylay_coop::plans::Plans;

const ROUNDS: usize = 9;

fn main() {
    on_one_machine();
    end_to_end();
}

fn on_one_machine() {
    let [few, some, many] = [100, 1_000, 10_000].map(|plans| Crowd::new(plans, 30_000, 1));
    let everything = (some.0.with_full_revalidation(), some.1[..1_000].to_vec());
    let tally = some.0.clone().play(&everything.1);
    assert_eq!(tally.statuses_changed, everything.0.clone().play(&everything.1).statuses_changed);

    // Only some of the steps count, so `rates` cannot time these.
    let rounds = [(); ROUNDS].map(|()| [cost(&few), cost(&some), cost(&many), cost(&everything)]);
    let [few, some, many, everything] = [0, 1, 2, 3].map(|contender| {
        let mut costs = rounds.map(|round| round[contender]);
        costs.sort_by(f64::total_cmp);
        costs[ROUNDS / 2]
    });
    report("commit.vs_full_revalidation", everything / some);
    report("commit.growth", many / few);
    report("commit.statuses_changed", tally.statuses_changed as f64 / tally.commits as f64);
    report("commit.ns.100", few);
    report("commit.ns.1000", some);
    report("commit.ns.10000", many);
}

/// Nanoseconds for each commit.
fn cost((crowd, steps): &(Crowd<impl Judge>, Vec<Step>)) -> f64 {
    let tally = crowd.clone().play(steps);
    tally.time.as_secs_f64() * 1e9 / tally.commits as f64
}

fn end_to_end() {
    let (batched, stepwise) = (four_peers(true, 1), four_peers(false, 1));
    let (mut seeds, mut other_seeds) = (0.., 0..);
    let [in_batches, one_by_one] =
        rates([&mut || commits(&run_logged(&batched, seeds.next().unwrap_or(0))), &mut || {
            commits(&run_logged(&stepwise, other_seeds.next().unwrap_or(0)))
        }]);
    report("commit.end_to_end", in_batches);
    report("commit.end_to_end.stepwise", one_by_one);

    let mut sink = ();
    let (mut run, mut standing) = (batched.start(0, &mut sink), Vec::new());
    while run.advance_to(Time::from_millis(100) * (standing.len() as i64 + 1)) {
        let peers = run.world().live().into_iter().filter_map(|peer| run.world().node(peer));
        let queues = peers
            .zip(0..)
            .filter_map(|(peer, side)| peer.part::<Plans>().whiteboards().queue(SideId(side)));
        standing.push(queues.map(|queue| queue.len() as f64).sum::<f64>());
    }
    let outcome = run.finish();
    let each = |metric: &str| outcome.metrics[metric].unwrap_or(0.0) / commits(&outcome) as f64;
    report("commit.end_to_end.standing", standing.iter().sum::<f64>() / standing.len() as f64);
    report("commit.end_to_end.planned", each("plans.made"));
    report("commit.end_to_end.judged", each("plans.judged"));
}
