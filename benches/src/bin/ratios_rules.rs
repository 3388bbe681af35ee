//! Prints the rates of the hex rules, per CPU-second, to set beside the Wesnoth engine's.

use std::hint::black_box;

use waylay_benches::rules::{Skirmish, forecast};
use waylay_benches::{rates, report};

/// Several boards, so that no figure rests on a lucky one.
const BOARDS: u64 = 8;

fn main() {
    let boards = |fog| Vec::from_iter((0..BOARDS).map(|seed| Skirmish::new(seed, fog)));
    let (mut open, mut clear, mut fogged) = (boards(false), boards(false), boards(true));
    let [reach, forecast, moves, moves_in_fog] = rates([
        &mut || open.iter_mut().map(Skirmish::reach_maps).sum(),
        &mut || (0..500).map(|_| black_box(forecast(&[], &[]))).map(|_| 1).sum(),
        &mut || (0..4).map(|_| clear.iter_mut().map(Skirmish::moves).sum::<u64>()).sum(),
        &mut || fogged.iter_mut().map(Skirmish::moves).sum(),
    ]);
    report("rules.reach", reach);
    report("rules.forecast", forecast);
    report("rules.move", moves);
    report("rules.move_fog", moves_in_fog);

    let steps: Vec<usize> = clear.iter().flat_map(Skirmish::steps).collect();
    report("rules.move.steps", steps.iter().sum::<usize>() as f64 / steps.len() as f64);
}
