//! Random boards, and random things to do on them.

use waylay::kernel::Stream;
use waylay::tactics::planning::Action;
use waylay::tactics::{Hex, Order, Router, UnitId, hex};
use waylay::whiteboard::{Edit, PlanId, Position};
use waylay_planning::tactics::{Intent, KindId};

use crate::table::{ANA, Table};

const WIDTH: u16 = 11;
const HEIGHT: u16 = 7;

const KINDS: &str = r#"[
    (id: "foot", hp: 14),
    (id: "scout", hp: 9, moves: 7, skirmisher: true, level: 0),
    (id: "ranger", hp: 12, moves: 3, hides_in: [Forest], weapons: [
        (id: "bow", damage: 5, strikes: 2, ranged: true, specials: [Slow]),
        (id: "knife", damage: 4, strikes: 2),
    ]),
]"#;

/// A crowded board with a castle, villages, hiding enemies, a trigger and, on odd seeds, fog.
pub fn table(seed: u64) -> Table {
    let mut luck = Stream::new(seed, "board");
    let mut row = |start: &str| {
        let rest =
            (start.len()..WIDTH.into()).map(|_| *luck.pick(b"......fffhvx").unwrap() as char);
        start.chars().chain(rest).collect::<String>()
    };
    let map: Vec<String> =
        (0..HEIGHT).map(|y| row(["kc", "cc"].get(usize::from(y)).unwrap_or(&""))).collect();
    let mut taken = vec![hex(1, 1)];
    let mut units = String::new();
    for (id, side) in
        ["ana", "ana", "ben", "raiders", "raiders"].iter().cycle().take(16).enumerate()
    {
        let at =
            std::iter::repeat_with(|| any_hex(&mut luck)).find(|at| !taken.contains(at)).unwrap();
        taken.push(at);
        let kind = luck.pick(&["foot", "scout", "ranger", "ranger"]).unwrap();
        let (slowed, petrified) = (luck.chance(0.1), luck.chance(0.04));
        units += &format!(
            r#"(id: "u{id}", side: "{side}", kind: "{kind}", at: {at}, slowed: {slowed}, petrified: {petrified}),"#
        );
    }
    Table::new(&format!(
        r#"(map: {map:?}, fog: {}, kinds: {KINDS}, recruit_limit: 3,
            sides: [(id: "ana", gold: 40, income: 6, recruits: ["foot", "scout"]), (id: "ben"), (id: "raiders")],
            units: [{units} (id: "lord", side: "ana", at: (1, 1), moves: 2, leader: true), (id: "spare", side: "ana", reserve: true)],
            triggers: [(id: "well", at: (6, 4))])"#,
        seed % 2 == 1
    ))
}

pub fn any_hex(luck: &mut Stream) -> Hex {
    hex(1 + luck.below(WIDTH.into()) as u16, 1 + luck.below(HEIGHT.into()) as u16)
}

pub fn any_unit(table: &Table, luck: &mut Stream) -> UnitId {
    UnitId(luck.below(table.field.unit_count() as u32))
}

pub fn any_plan(table: &Table, luck: &mut Stream) -> Option<PlanId> {
    let queue = table.desk.queue();
    queue.iter().nth(luck.below(queue.len() as u32) as usize).map(|plan| plan.id)
}

/// Makes a random edit. Its choices depend only on `luck` and on what ana is shown.
pub fn edit(table: &mut Table, luck: &mut Stream) {
    let (plan, turn) = (any_plan(table, luck), table.turn.number + luck.below(5).saturating_sub(2));
    let position = any_plan(table, luck)
        .filter(|_| luck.chance(0.4))
        .map_or(Position::EndOf(turn), Position::Before);
    let edit = match (luck.below(100), plan) {
        (0, _) => Some(Edit::Clear),
        (1..20, Some(plan)) => Some(Edit::Delete(plan)),
        (20..32, Some(plan)) => Some(Edit::Reorder(plan, position)),
        (32..45, Some(plan)) => {
            action(table, Position::Before(plan), luck).map(|action| Edit::Replace(plan, action))
        }
        _ => action(table, position, luck)
            .map(|action| Edit::Insert(table.desk.queue().fresh_id(), position, action)),
    };
    edit.into_iter().for_each(|edit| table.desk.edit(edit).unwrap());
}

fn action(table: &Table, position: Position, luck: &mut Stream) -> Option<Action> {
    let (before, field) = (table.project(position.into()), &table.field);
    let (unit, foe) = (*luck.pick(&field.side(ANA).units)?, *luck.pick(&field.sides[2].units)?);
    let at = *luck.pick(&[hex(2, 1), hex(1, 2), hex(2, 2)])?;
    let intent = match luck.below(20) {
        0 => return Some(Action::SupposeDead(any_unit(table, luck))),
        1 => return Some(Action::SupposeDead(foe)),
        2 => return Some(Action::Order(Order::Recall { unit: table.unit("spare"), at })),
        3 | 4 => Intent::Recruit { side: ANA, kind: KindId(luck.below(3)), at },
        5..11 => Intent::Attack { unit, target: foe, from: None, weapon: None },
        _ => Intent::Move { unit, to: any_hex(luck), skip_sighted: luck.chance(0.5) },
    };
    before.action(&mut Router::default(), &intent, 0)
}

/// Has one of the other sides' units move or attack, if the rules allow it.
pub fn others_move(table: &mut Table, luck: &mut Stream) {
    let unit = *luck
        .pick(&[&table.field.sides[1].units[..], &table.field.sides[2].units].concat())
        .unwrap();
    let beside =
        table.board.unit(unit).at().into_iter().flat_map(|at| table.field.map.neighbours(at));
    let targets: Vec<UnitId> = beside.filter_map(|hex| table.board.unit_at(hex)).collect();
    let intent = match luck.pick(&targets).filter(|_| luck.chance(0.5)) {
        Some(&target) => Intent::Attack { unit, target, from: None, weapon: None },
        None => Intent::Move { unit, to: any_hex(luck), skip_sighted: false },
    };
    if let Ok(order) = intent.order(&table.field, &table.board, &mut Router::default()) {
        table.execute(&order);
    }
}
