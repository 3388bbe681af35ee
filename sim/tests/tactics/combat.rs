//! Forecasts against arithmetic, and rolled fights against forecasts.

use std::collections::BTreeMap;

use waylay::kernel::{Stream, Time};
use waylay::moves::MoveDraft;
use waylay::tactics::{Fighter, Forecast, Health, Order, UnitId, fight};
use waylay_planning::tactics::Path;
use waylay_planning::tactics::Special::{self, Berserk, Drain, FirstStrike, Poison, Slow, Swarm};

use crate::battle::{Battle, HERO};

fn fighter(hp: u16, damage: u16, strikes: u8, chance: u8, specials: &[Special]) -> Fighter {
    let specials = specials.iter().copied().collect();
    Fighter { health: Health::of(hp), max_hp: 40, damage, strikes, chance, specials }
}

fn random_fighter(luck: &mut Stream) -> Fighter {
    let all = [Berserk, Drain, FirstStrike, Poison, Slow, Swarm];
    let specials: Vec<_> = all.into_iter().filter(|_| luck.chance(0.3)).collect();
    let [hp, damage, strikes, chance] = [40, 12, 5, 9].map(|most| luck.below(most) as u8 + 1);
    fighter(hp.into(), damage.into(), strikes, chance * 10, &specials)
}

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
}

/// The hit points that a fight in which every strike hits ends with.
fn sure(attacker: Fighter, defender: Fighter) -> [u16; 2] {
    let [(ends, _)] = Forecast::outcomes(&attacker, &defender)[..] else {
        panic!("it is not sure")
    };
    ends.map(|health| health.hp)
}

/// Requires each count to be within 5 deviations of what `forecast` expects, and 2 more
/// for the rare ends.
fn assert_agree(forecast: &[([Health; 2], f64)], rolled: impl Iterator<Item = [Health; 2]>) {
    let (mut counts, mut fights) = (BTreeMap::new(), 0.0);
    for ends in rolled {
        *counts.entry(ends).or_insert(0.0) += 1.0;
        fights += 1.0;
    }
    for &(ends, chance) in forecast {
        let (count, expected) = (counts.remove(&ends).unwrap_or(0.0), fights * chance);
        let deviation = (expected * (1.0 - chance)).abs().sqrt();
        assert!((count - expected).abs() <= 5.0 * deviation + 2.0, "{count} for {expected}");
    }
    assert!(counts.is_empty(), "these were rolled and not forecast: {counts:?}");
}

#[test]
fn unanswered_strikes_are_binomial() {
    let forecast = Forecast::of(&fighter(9, 7, 3, 60, &[Poison]), &fighter(20, 0, 0, 0, &[]), None);
    let expected = [(0, 0.216), (6, 3.0 * 0.36 * 0.4), (13, 3.0 * 0.6 * 0.16), (20, 0.064)];
    assert_eq!(forecast.defender.hp().count(), 4);
    for (found, expected) in forecast.defender.hp().zip(expected) {
        assert_eq!(found.0, expected.0);
        assert_close(found.1, expected.1);
    }
    assert_close(forecast.defender.poisoned(), 1.0 - 0.064);
}

#[test]
fn each_special_does_what_it_says() {
    let plain = fighter(20, 5, 2, 100, &[]);
    assert_eq!(sure(fighter(20, 4, 2, 100, &[]), plain), [10, 12]);
    assert_eq!(sure(fighter(20, 4, 2, 100, &[Slow]), plain), [20 - 3 - 3, 12]);
    assert_eq!(sure(fighter(20, 15, 2, 100, &[Drain]), plain), [20 + 7 - 5 + 2, 0]);
    assert_eq!(sure(fighter(20, 4, 5, 100, &[Swarm]), plain), [10, 12]);
    assert_eq!(sure(fighter(20, 4, 2, 100, &[Berserk]), plain), [0, 4]);

    let quick = fighter(20, 20, 1, 100, &[FirstStrike]);
    assert_eq!(sure(fighter(20, 20, 1, 100, &[]), quick), [0, 20]);
    assert_eq!(sure(quick, quick), [20, 0]);
}

#[test]
fn a_cutoff_ends_a_berserk_forecast_early() {
    let (berserker, victim) = (fighter(9, 9, 1, 50, &[Berserk]), fighter(9, 0, 0, 0, &[]));
    let survival = |cutoff| 1.0 - Forecast::of(&berserker, &victim, cutoff).defender.death();
    assert_close(survival(Some(0.99)), 1.0 / 128.0);
    assert_close(survival(None), 1.0 / f64::from(1 << 30));
}

#[test]
fn rolled_fights_match_their_forecasts() {
    let mut luck = Stream::new(4, "fights");
    for _ in 0..60 {
        let [attacker, defender] = [(); 2].map(|()| random_fighter(&mut luck));
        let rolled = (0..10_000).map(|_| fight(&attacker, &defender, &mut luck));
        assert_agree(&Forecast::outcomes(&attacker, &defender), rolled);
    }
}

#[test]
fn attacks_on_the_board_use_the_terrain_and_the_best_answer_of_the_same_range() {
    let arms = r#"weapons: [
        (id: "knife", damage: 2, strikes: 2), (id: "axe", damage: 9, strikes: 2),
        (id: "bow", damage: 20, strikes: 4, ranged: true),
    ]"#;
    let start = Battle::row("wm", "", &[("ana", 1, ""), ("foes", 2, arms)]);
    let rolled = (0..4000).map(|luck| {
        let mut battle = Battle { draft: MoveDraft::new(Time::ZERO, luck), ..start.clone() };
        let order = Order::Attack { unit: HERO, path: Path::new(), target: UnitId(1), weapon: 0 };
        battle.order(order).unwrap();
        [0, 1].map(|unit| battle.unit(unit).health)
    });
    // Mountains defend at 60%, and water at 20%.
    let expected = Forecast::outcomes(&fighter(30, 6, 3, 40, &[]), &fighter(30, 9, 2, 80, &[]));
    assert_agree(&expected, rolled);
}
