//! What a team knows, and what tells it that its knowledge has changed.

use waylay::kernel::Stream;
use waylay::moves::hash_of;
use waylay::tactics::{Board, Router, UnitId, hex};
use waylay_planning::tactics::{Intent, Touch};

use crate::battle::{ANA, Battle, HERO};

#[test]
fn two_boards_that_look_alike_are_known_alike() {
    let known = |x, gold| {
        let units = [("ana", 1, "moves: 2"), ("foes", x, "hides_in: [Forest]")];
        let sides = format!(r#"fog: true, sides: [(id: "foes", gold: {gold})]"#);
        let Battle { field, board, .. } = Battle::row("...f.....", &sides, &units);
        board.known_to(&field, field.team_of(HERO))
    };
    assert_eq!(known(4, 10), known(9, 99));
    assert_ne!(known(3, 10), known(9, 10));
}

#[test]
fn fog_returns_when_the_turn_ends() {
    let mut battle = Battle::row("........", "fog: true", &[("ana", 2, "moves: 2")]);
    battle.walk_to(4).unwrap();
    battle.next_turn(ANA);
    battle.walk_to(6).unwrap();
    assert!(!battle.view().is_fogged(hex(1, 1)));

    battle.next_turn(ANA);
    assert!(battle.view().is_fogged(hex(2, 1)) && !battle.view().is_fogged(hex(3, 1)));
}

#[test]
fn the_moves_of_an_order_touch_all_that_looks_different_and_can_be_taken_back() {
    let mut revealed = 0;
    for seed in 0..400 {
        let mut battle = Battle::random(seed, 5, seed % 2 == 0);
        let (before, grid) = (battle.clone(), battle.field.map.grid());
        let to = *Stream::new(seed, "goal").pick(&Vec::from_iter(grid.hexes())).unwrap();
        let intent = Intent::Move { unit: HERO, to, skip_sighted: false };
        let order = intent.order(&battle.field, &battle.board, &mut Router::default());
        if order.and_then(|order| battle.order(order)).is_err() {
            continue;
        }

        let mut touched = Vec::new();
        for &change in battle.draft.moves() {
            battle.board.touched(&battle.field, change, |touch| touched.push(touch));
        }
        for unit in (0..battle.field.unit_count() as u32).map(UnitId) {
            let same = battle.view().unit(unit) == before.view().unit(unit);
            assert!(same || touched.contains(&Touch::Unit(unit)), "seed {seed}");
            revealed += usize::from(!same && unit != HERO);
        }
        for hex in grid.hexes() {
            let same = battle.view().is_fogged(hex) == before.view().is_fogged(hex);
            assert!(same || touched.contains(&Touch::Hex(hex)), "seed {seed}");
        }

        let saved = postcard::to_stdvec(&battle.board).unwrap();
        assert_eq!(postcard::from_bytes::<Board>(&saved).unwrap(), battle.board);
        assert!(battle.board == before.board || hash_of(&battle.board) != hash_of(&before.board));
        battle.draft.undo(&mut battle.board, 0);
        assert_eq!(battle.board, before.board);
    }
    assert!(revealed > 20, "only {revealed} enemies came into view");
}
