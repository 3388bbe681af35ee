//! The search, on problems whose answers are known.

use waylay_cli::search::{Range, Score, Search};

const GRID: [Range; 4] = [Range::Steps(12), Range::Steps(10), Range::Steps(8), Range::Choice(3)];

/// Like tuning a buffer: error falls with the rate and the delay, each of which has a limit.
fn netcode(point: &[f64]) -> Score {
    let (rate, delay, bits) = (4.0 + 3.0 * point[0], 0.02 * point[1], 6.0 + 2.0 * point[2]);
    let dry = (1.0 / rate + 0.05 - delay).max(0.0);
    let error = [9.0, 4.0, 6.0][point[3] as usize] / rate + 8.0 * dry + 40.0 / libm::exp2(bits);
    Score::of(error).at_most(rate * (32.0 + bits), 1000.0).at_most(delay, 0.125)
}

/// A curved valley with ripples in it.
fn valley(point: &[f64]) -> Score {
    let (along, across) = (point[0] - 8.0, point[1] - point[0] * point[0] / 12.0);
    let ripple = 0.05 * libm::sin(3.0 * point[0] + 5.0 * point[2]);
    Score::of(
        1.0 + 0.03 * along * along
            + 0.2 * across * across
            + 0.1 * (point[2] - point[3] - 3.0).abs()
            + ripple,
    )
}

#[test]
fn a_tenth_of_the_trials_comes_within_2_percent_of_the_whole_grid() {
    for problem in [netcode, valley] {
        let mut whole = Search::new(GRID.into(), 0);
        whole.run(usize::MAX, problem);
        assert_eq!(whole.tried().len(), 2880);

        for seed in 0..6 {
            let mut search = Search::new(GRID.into(), seed);
            search.run(288, problem);
            let best = &search.best().unwrap().score;
            assert_eq!(search.tried().len(), 288);
            assert!(
                best.is_allowed() && best.cost() <= 1.02 * whole.best().unwrap().score.cost(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn it_makes_for_the_constraints_when_the_cost_leads_away_from_them() {
    for seed in 0..20 {
        let mut search = Search::new(vec![Range::Steps(60)], seed).in_batches_of(2);
        search
            .run(24, |point| Score::of(-point[0]).at_least(point[0], 11.0).at_most(point[0], 12.0));
        assert_eq!(search.best().unwrap().point, [12.0], "seed {seed}");
    }
}

#[test]
fn it_finds_the_bottom_of_a_bowl_in_ten_dimensions() {
    let mut search = Search::new(vec![Range::Log(0.01, 100.0); 10], 1);
    search.run(400, |point| {
        Score::of(
            point.iter().map(|&value| libm::log(value / 3.0)).map(|off| off * off).sum::<f64>(),
        )
    });
    assert!(search.best().unwrap().point.iter().all(|value| (2.4..3.75).contains(value)));
}

#[test]
fn the_trials_are_the_same_on_any_number_of_threads() {
    let points = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut search = Search::new(GRID.into(), 7);
        pool.install(|| search.run(80, netcode));
        search.tried().iter().map(|tried| tried.point.clone()).collect::<Vec<_>>()
    };
    assert_eq!(points(1), points(3));
}

#[test]
fn a_starting_point_is_tried_first_and_a_trial_without_a_cost_ranks_last() {
    let mut search = Search::new(vec![Range::Linear(0.0, 10.0)], 1);
    search.start_at(&[7.0]);
    search.run(40, |point| Score::of((point[0] < 7.0).then_some(-point[0])));

    assert_eq!(search.tried()[0].point, [7.0]);
    assert!((6.5..7.0).contains(&search.best().unwrap().point[0]));
    assert!(!search.ranked()[39].score.is_allowed());
}

#[test]
fn with_two_costs_it_finds_the_front() {
    // The front is the line from (0, 1) to (1, 0), where the second setting is 0.3.
    let mut search = Search::new(vec![Range::Linear(0.0, 1.0); 2], 1);
    search.run(200, |point| Score::of_all([point[0], 1.0 - point[0] + (point[1] - 0.3).abs()]));

    let front = search.front();
    for wanted in [0.1, 0.3, 0.5, 0.7, 0.9] {
        let is_near = |costs: &[f64]| (costs[0] - wanted).abs() < 0.1 && costs[0] + costs[1] < 1.03;
        assert!(front.iter().any(|tried| is_near(&tried.score.costs)), "nothing near {wanted}");
    }
    assert!(front.is_sorted_by(
        |a, b| a.score.costs[0] < b.score.costs[0] && a.score.costs[1] > b.score.costs[1]
    ));
}
