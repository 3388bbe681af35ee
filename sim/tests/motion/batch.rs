//! Updates that carry older samples with them.

use waylay::kernel::{Tick, Time};
use waylay::motion::{Batch, Detail, Hermite, Layout, Sender, Strategy, Vec3};

use crate::rig::{Rig, batched, ms, platformer};

fn spline() -> Hermite {
    Hermite { delay: ms(250), ..Hermite::default() }
}

/// The largest errors of position and facing at 10 packets a second, with every `lost`th lost.
fn errors(strategy: Strategy, lost: usize) -> (f64, f64) {
    let mut count = 0;
    let link = move |_| {
        count += 1;
        vec![Time::ZERO; usize::from(count % lost != 0)]
    };
    let drawn = Rig::new(&strategy.at_rate(10.0), platformer(3, 20.0)).over(link).run(20);
    let measures = drawn.meter(2.0, 20.0).measures_at(ms(250));
    (measures.path_error_max().unwrap(), measures.facing_error().unwrap())
}

/// Half a step of 0.003 on each of two axes.
const ROUNDING: f64 = 0.0015 * std::f64::consts::SQRT_2 + 1e-4;

#[test]
fn a_batch_of_every_tick_leaves_only_the_rounding() {
    let (position, facing) =
        errors(batched(spline(), Batch { spacing: 1, repeats: 0 }), usize::MAX);
    // Half a step of 360 / 256 degrees.
    assert!(position <= ROUNDING && facing <= 0.71, "{position} and {facing}");
    assert!(errors(Strategy::new(spline()), usize::MAX).0 > 20.0 * ROUNDING);
}

#[test]
fn a_repeat_makes_good_a_lost_packet() {
    let error = |repeats| errors(batched(spline(), Batch { spacing: 1, repeats }), 4).0;
    assert!(error(1) <= ROUNDING && error(0) > 20.0 * ROUNDING, "{} and {}", error(1), error(0));
}

#[test]
fn a_batch_is_the_bits_that_the_manual_lists() {
    let mut strategy = batched(spline(), Batch { spacing: 1, repeats: 0 }).at_rate(15.0);
    (strategy.send.precision, strategy.send.detail) = (Some(1.0), Some(Detail::Position));
    let (mut sender, mut last) = (Sender::new(&strategy, &Layout::default()), Vec::new());
    for (tick, x) in (0..).zip([0.0, 1.0, 2.0, 4.0, 6.0]) {
        let sample = Vec3::flat(x, 0.0).into();
        sender.tick(Tick(tick).time(60), [(0, sample)], |packet| last = packet.to_vec());
    }

    // Tick 4, entity 0, epoch 1, a width of 4, and (6, 0). Three older samples. Going back, x
    // changes by -2, and is not straight: in order 0, that change grows by 0 and then by 1. And y
    // changes by 0, and is straight.
    let bits = "00000000100 1 01 10100 1100 0000 111 111 0 10 1 011 100 1".replace(' ', "");
    let written: String = last.iter().map(|byte| format!("{byte:08b}")).collect();
    assert_eq!(written, format!("{bits:0<48}"));
}
