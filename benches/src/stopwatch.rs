//! The stopwatch behind `make ratios`.

use std::time::Duration;

use cpu_time::ThreadTime;

/// How many turns each contender takes. The median turn is reported.
const TURNS: usize = 9;

/// The least CPU time in one turn.
const TURN: Duration = Duration::from_millis(120);

/// Units of work per CPU-second, for each contender.
///
/// A contender does some work and returns how many units that was. Contenders take turns, so
/// that a noisy moment falls on all of them alike. Reading the clock takes a system call: make
/// one call of a contender last 100 µs or more.
pub fn rates<const N: usize>(mut contenders: [&mut dyn FnMut() -> u64; N]) -> [f64; N] {
    let mut turns = [[0.0; TURNS]; N];
    for turn in 0..TURNS {
        for (contender, rates) in contenders.iter_mut().zip(&mut turns) {
            rates[turn] = rate(contender);
        }
    }
    turns.map(|mut rates| {
        rates.sort_by(f64::total_cmp);
        rates[TURNS / 2]
    })
}

fn rate(work: &mut dyn FnMut() -> u64) -> f64 {
    let start = ThreadTime::now();
    let mut units = 0;
    loop {
        units += work();
        let spent = start.elapsed();
        if spent >= TURN {
            return units as f64 / spent.as_secs_f64();
        }
    }
}

/// Prints one `name value` line.
pub fn report(name: &str, value: f64) {
    let decimals = if value < 1000.0 { 2 } else { 0 };
    println!("{name} {value:.decimals$}");
}
