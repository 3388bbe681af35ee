//! Reach, routes and vision, each held to a slow and obvious twin.

use std::collections::{BTreeMap, BTreeSet};

use waylay::tactics::{Hex, Reach, Router, hex};
use waylay_planning::tactics::Mover;

use crate::battle::{Battle, HERO};

/// The neighbours of a hex, straight from the picture of the grid.
fn around(battle: &Battle, Hex { x, y }: Hex) -> Vec<Hex> {
    let (up, down) = if x % 2 == 0 { (y, y + 1) } else { (y - 1, y) };
    let all = [(x, y - 1), (x + 1, up), (x + 1, down), (x, y + 1), (x - 1, down), (x - 1, up)];
    all.into_iter().map(Hex::from).filter(|&hex| battle.field.map.terrain(hex).is_some()).collect()
}

/// The moves that `mover` has after entering `hex` with `left`.
fn enter(battle: &Battle, mover: &Mover, hex: Hex, left: u8) -> Option<u8> {
    let is_foe = |&unit: &_| battle.field.team_of(unit) != battle.field.team_of(HERO);
    let foe = |hex| battle.view().unit_at(hex).filter(is_foe).map(|foe| battle.board.unit(foe));
    let mut beside = around(battle, hex).into_iter().filter_map(foe);
    let held = !mover.skirmisher && beside.any(|foe| battle.field.kind(foe.kind).level > 0);
    let left = left.checked_sub(mover.costs[battle.field.map.terrain(hex)?])?;
    foe(hex).is_none().then_some(if held { 0 } else { left })
}

/// The greatest score with which any route of `step`s arrives at each hex.
fn relax<T: Ord + Copy>(
    battle: &Battle,
    start: (Hex, T),
    step: impl Fn(Hex, T) -> Option<T>,
) -> BTreeMap<Hex, T> {
    let (mut best, mut open) = (BTreeMap::from([start]), BTreeSet::from([(start.1, start.0)]));
    while let Some((score, hex)) = open.pop_last() {
        for next in around(battle, hex) {
            if let Some(score) = step(next, score).filter(|score| Some(score) > best.get(&next)) {
                best.insert(next, score);
                open.insert((score, next));
            }
        }
    }
    best
}

#[test]
fn even_columns_sit_lower() {
    let battle = Battle::new(r#"map: [".....", ".....", "....."]"#);
    for from in battle.field.map.grid().hexes() {
        assert_eq!(Vec::from_iter(battle.field.map.neighbours(from)), around(&battle, from));
        for (to, steps) in relax(&battle, (from, 0i32), |_, steps| Some(steps - 1)) {
            assert_eq!(from.distance(to), steps.unsigned_abs());
        }
    }
    assert!(hex(2, 1).touches(hex(3, 2)) && !hex(1, 1).touches(hex(2, 2)));
}

#[test]
fn reach_is_the_most_moves_that_any_route_leaves() {
    let mut reach = Reach::default();
    for seed in 0..300 {
        let battle = Battle::random(seed, seed as u32 % 9, seed % 2 == 0);
        let mover = battle.mover();
        let mut found = reach.of(&battle.field.map, &battle.view(), &mover).to_vec();
        found.sort();
        let best =
            relax(&battle, (mover.at, mover.moves), |hex, left| enter(&battle, &mover, hex, left));
        assert_eq!(found, Vec::from_iter(best), "seed {seed}");
    }
}

#[test]
fn a_route_takes_the_fewest_turns_and_then_leaves_the_most_moves() {
    let mut router = Router::default();
    for seed in 0..100 {
        let battle = Battle::random(seed, seed as u32 % 6, false);
        let (rested, slowed) = (battle.mover(), seed % 5 < 2);
        let mover =
            battle.field.kind(battle.unit(0).kind).mover(rested.at, seed as u8 % 6 / 2, slowed);
        let step = |hex, (turn, left): (i32, u8)| {
            let now = enter(&battle, if turn == 0 { &mover } else { &rested }, hex, left)
                .map(|left| (turn, left));
            now.or(enter(&battle, &rested, hex, mover.max_moves).map(|left| (turn - 1, left)))
        };
        let best = relax(&battle, (mover.at, (0, mover.moves)), step);
        for goal in battle.field.map.grid().hexes() {
            let route = router.route(&battle.field.map, &battle.view(), &mover, goal);
            let arrival = route.map(|route| {
                assert_eq!((route[0], route[route.len() - 1]), (mover.at, goal));
                assert!(route.windows(2).all(|pair| pair[0].touches(pair[1])));
                route[1..].iter().fold((0, mover.moves), |score, &hex| step(hex, score).unwrap())
            });
            assert_eq!(arrival, best.get(&goal).copied(), "seed {seed}, {goal}");
        }
    }
}

#[test]
fn a_team_clears_what_its_units_could_reach_and_one_ring_more() {
    // Vision is worked out in two ways, which meet between 27 moves and 28.
    for (seed, moves) in (0..240).zip([0, 1, 2, 5, 6, 9, 27, 28].into_iter().cycle()) {
        let battle = Battle::random(seed, moves, true);
        let (field, mut clear) = (&battle.field, BTreeSet::new());
        for (_, unit) in
            battle.board.units().filter(|unit| field.team_of(unit.0) == field.team_of(HERO))
        {
            let mover = field.mover(unit).unwrap();
            let pay = |hex, left: u8| left.checked_sub(mover.costs[field.map.terrain(hex)?]);
            for hex in relax(&battle, (mover.at, mover.max_moves), pay).into_keys() {
                clear.extend(around(&battle, hex).into_iter().chain([hex]));
            }
        }
        let found = field.map.grid().hexes().filter(|&hex| !battle.view().is_fogged(hex));
        assert_eq!(BTreeSet::from_iter(found), clear, "seed {seed}");
    }
}
