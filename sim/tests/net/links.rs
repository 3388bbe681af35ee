//! Each link model against its closed form, on 200,000 seeded packets.

use waylay::kernel::{Fate, Time};
use waylay::net::Link;

use crate::network;

const PACKETS: i64 = 200_000;

/// The delay in milliseconds of each of a stream of 100-byte packets, `gap` µs apart.
fn delays(section: &str, gap: i64) -> Vec<Option<f64>> {
    let mut link = Link::new(&network(section, "").link, 1, "a", "b");
    let delay = |now: Time| match link.send(now, 100) {
        Fate::Arrives(arrival) | Fate::Duplicated(arrival, _) => {
            Some((arrival - now).as_millis_f64())
        }
        _ => None,
    };
    (0..PACKETS).map(|packet| Time::from_micros(packet * gap)).map(delay).collect()
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!(
        (found - expected).abs() <= expected * share,
        "{found} is not within {share} of {expected}"
    );
}

fn loss_and_burst_length(delays: &[Option<f64>]) -> (f64, f64) {
    let bursts = delays.chunk_by(|a, b| a.is_some() == b.is_some()).filter(|run| run[0].is_none());
    (
        mean(delays.iter().map(|delay| f64::from(u8::from(delay.is_none())))),
        mean(bursts.map(|run| run.len() as f64)),
    )
}

#[test]
fn each_shape_has_its_mean_and_percentiles_with_or_without_correlation() {
    // The 10th, 50th and 99th percentiles, for a latency of 100 ms and a jitter of 20 ms.
    for (shape, expected) in [
        ("Uniform", [84.0, 100.0, 119.6]),
        // 100 + 20z, for z = -1.2816, 0 and 2.3263.
        ("Normal", [74.37, 100.0, 146.53]),
        // 100 exp(sz - s²/2), with s² = ln 1.04.
        ("LogNormal", [76.08, 98.06, 155.44]),
        // 100 + 20 ((1 - p)^(-1/3) - 1.5) / 0.866.
        ("Pareto", [89.28, 94.46, 172.55]),
    ] {
        for correlation in [0.0, 0.7] {
            let section = format!(
                r#"(latency: "100ms", jitter: "20ms", jitter_shape: {shape}, correlation: {correlation})"#
            );
            let mut delays: Vec<f64> = delays(&section, 1000).into_iter().flatten().collect();
            delays.sort_by(f64::total_cmp);

            assert_near(mean(delays.iter().copied()), 100.0, 0.003);
            for (percent, expected) in [10, 50, 99].into_iter().zip(expected) {
                assert_near(
                    delays[delays.len() * percent / 100],
                    expected,
                    if percent == 99 { 0.02 } else { 0.005 },
                );
            }
        }
    }
}

#[test]
fn correlated_normal_jitter_has_that_correlation() {
    let delays = delays(
        r#"(latency: "100ms", jitter: "10ms", jitter_shape: Normal, correlation: 0.8)"#,
        1000,
    );
    let excess: Vec<f64> =
        delays.into_iter().flatten().map(|delay| (delay - 100.0) / 10.0).collect();

    assert_near(mean(excess.windows(2).map(|pair| pair[0] * pair[1])), 0.8, 0.03);
}

#[test]
fn independent_loss_has_its_rate_and_geometric_runs() {
    let (loss, burst) = loss_and_burst_length(&delays("(loss: 0.2)", 1000));

    assert_near(loss, 0.2, 0.02);
    assert_near(burst, 1.0 / 0.8, 0.01);
    assert_eq!(loss_and_burst_length(&delays("(loss: 1)", 1000)).0, 1.0);
}

#[test]
fn burst_loss_has_its_rate_and_its_length() {
    let (loss, burst) = loss_and_burst_length(&delays("(loss: 0.1, burst: 5)", 1000));
    assert_near(loss, 0.1, 0.05);
    assert_near(burst, 5.0, 0.04);

    // A lost packet is followed by another if the burst goes on (0.9) and takes it (0.5).
    let (loss, burst) =
        loss_and_burst_length(&delays("(loss: 0.1, burst: 10, burst_loss: 0.5)", 1000));
    assert_near(loss, 0.1, 0.05);
    assert_near(burst, 1.0 / (1.0 - 0.45), 0.03);

    let (loss, _) =
        loss_and_burst_length(&delays("(loss: 0.1, burst: 10, background_loss: 0.05)", 1000));
    assert_near(loss, 0.1, 0.05);
}

#[test]
fn duplicates_come_at_their_rate() {
    let mut link = Link::new(&network("(duplicate: \"5%\")", "").link, 1, "a", "b");

    let copies =
        (0..PACKETS).filter(|_| matches!(link.send(Time::ZERO, 100), Fate::Duplicated(..))).count();

    assert_near(copies as f64, 10_000.0, 0.03);
}

#[test]
fn packets_overtake_only_if_reordering_is_on() {
    let overtaken = |reorder| {
        let delays =
            delays(&format!(r#"(latency: "50ms", jitter: "10ms", reorder: {reorder})"#), 10_000);
        mean(
            delays
                .windows(2)
                .map(|pair| f64::from(u8::from(pair[0].unwrap() > pair[1].unwrap() + 10.0001))),
        )
    };

    // Of two delays spread evenly over 20 ms, the first is 10 ms longer one time in eight.
    assert_near(overtaken(true), 0.125, 0.02);
    assert_eq!(overtaken(false), 0.0);
}

#[test]
fn bandwidth_delays_each_packet_and_a_full_queue_drops_the_excess() {
    let section = r#"(latency: "10ms", bandwidth: "400kbit/s", queue: "100ms")"#;
    assert!(delays(section, 5000).iter().all(|&delay| delay == Some(12.0)));

    // Twice what it can carry: half is lost, and the rest waits for the whole queue.
    let delays = delays(section, 1000);
    assert_near(loss_and_burst_length(&delays).0, 0.5, 0.001);
    assert_near(mean(delays.into_iter().flatten()), 112.0, 0.01);
}

#[test]
fn presets_have_their_documented_figures() {
    let lan: Vec<f64> = delays("lan", 1000).into_iter().map(Option::unwrap).collect();
    assert_eq!(
        (lan.iter().copied().fold(9.0, f64::min), lan.iter().copied().fold(0.0, f64::max)),
        (2.0, 4.0)
    );

    // The latency, and the time that 100 bytes take at the preset's bandwidth.
    for (preset, delay, loss) in [
        ("wifi", 15.0, 0.01),
        ("dsl", 25.8, 0.002),
        ("lte", 45.16, 0.005),
        ("satellite", 300.4, 0.01),
        ("terrible", 153.1, 0.1),
    ] {
        let delays = delays(&format!("(preset: {preset})"), 1_000_000);
        assert_near(loss_and_burst_length(&delays).0, loss, 0.15);
        assert_near(mean(delays.into_iter().flatten()), delay, 0.01);
    }
}

#[test]
fn turning_a_feature_on_leaves_the_other_luck_as_it_was() {
    let plain = delays(r#"(jitter: "10ms", loss: 0.1)"#, 1000);

    assert_eq!(delays(r#"(jitter: "10ms", loss: 0.1, duplicate: 0.3)"#, 1000), plain);
    let lossier = delays(r#"(jitter: "10ms", loss: 0.2)"#, 1000);
    assert!(
        lossier.iter().zip(&plain).all(|(lossier, plain)| lossier.is_none() || lossier == plain)
    );
}
