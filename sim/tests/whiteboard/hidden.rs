//! Two worlds that look the same to a side give it the same plans, forecasts, orders and messages.

use std::sync::Arc;

use waylay::kernel::{PeerId, Stream, Time};
use waylay::moves::Store;
use waylay::tactics::planning::{Bot, HexRules};
use waylay::tactics::{Board, Health, Property};
use waylay::whiteboard::{Alliances, Post, Prefix, Sharing, Whiteboards};
use waylay_planning::tactics::Place;
use waylay_planning::tactics::planning::{CombinedAttack, Style};

use crate::random;
use crate::table::{ANA, Table};

/// Moves, wounds and kills enemies at random, wherever ana's team could not tell.
fn twin(table: &Table, luck: &mut Stream) -> Table {
    let team = table.field.side(ANA).team;
    let (mut twin, known) = (table.clone(), table.board.known_to(&table.field, team));
    for _ in 0..60 {
        let (unit, at) = (*luck.pick(&table.field.sides[2].units).unwrap(), random::any_hex(luck));
        let mut board: Board = twin.board.clone();
        match luck.below(10) {
            0 => board.put(Property::Place(unit), Place::Dead.into()),
            1 => board.put(Property::Health(unit), Health::of(1).into()),
            _ if board.unit_at(at).is_none() => {
                board.put(Property::Place(unit), Place::At(at).into())
            }
            _ => {}
        }
        if board.known_to(&table.field, team) == known {
            twin.board = board;
        }
    }
    twin
}

#[derive(Default)]
struct Mailbag(Vec<u8>);

impl Post for Mailbag {
    fn send(&mut self, _: PeerId, message: &[u8]) {
        self.0.extend(message);
    }

    fn backlog(&self, _: PeerId) -> usize {
        0
    }
}

/// All that ana is shown and all that she sends, while she plans at random and then lets a bot plan.
fn transcript(mut table: Table, seed: u64) -> Vec<String> {
    let alliances = Arc::new(Alliances::from(&table.field));
    let mut whiteboards =
        Whiteboards::<HexRules>::new(PeerId(0), 0, alliances, Sharing::Operations, false);
    let (mut luck, mut mail, mut lines) =
        (Stream::new(seed, "plans"), Mailbag::default(), Vec::new());
    for _ in 0..25 {
        random::edit(&mut table, &mut luck);
        table.advance();
        std::mem::swap(&mut table.desk, &mut whiteboards.desks_mut()[0]);
        whiteboards.publish(&mut mail, |_, _| {});
        std::mem::swap(&mut table.desk, &mut whiteboards.desks_mut()[0]);

        let prefix = random::any_plan(&table, &mut luck).map_or(Prefix::Nothing, Prefix::Through);
        let board = table.project(prefix);
        lines.push(format!(
            "{:?} {:?} {:?}",
            Vec::from_iter(board.positions()),
            board.zones(),
            board.threats()
        ));
        let target = *luck.pick(&table.field.sides[2].units).unwrap();
        lines
            .push(format!("{:?}", CombinedAttack::on(table.world(), target, [table.desk.queue()])));
    }
    assert!(!mail.0.is_empty());
    lines.push(format!("{:?} {:?}", table.notices, mail.0));

    let mut desks = Vec::from_iter(table.desk.queue().iter().map(|plan| {
        let mut desk = table.desk.clone();
        desk.commit(plan.id);
        desk
    }));
    let mut played = table.desk.clone();
    Bot::new(Style::Fight, 2, luck).think(table.world(), &mut played);
    desks.push(played);
    for mut desk in desks {
        desk.advance(table.world(), Time::ZERO, |order, _| {
            lines.push(format!("{order:?}"));
            1
        });
        lines.push(format!("{:?}", Vec::from_iter(std::iter::from_fn(|| desk.next_notice()))));
    }
    lines
}

#[test]
fn nothing_at_the_whiteboard_gives_away_a_hidden_enemy() {
    let mut differing = 0;
    for seed in 0..400 {
        let table = random::table(seed);
        let twin = twin(&table, &mut Stream::new(seed, "twin"));
        differing += usize::from(twin.board != table.board);
        assert_eq!(transcript(table, seed), transcript(twin, seed), "seed {seed}");
    }
    assert!(differing > 60, "only {differing} twins differed at all");
}
