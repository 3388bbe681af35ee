//! The hex rules on the kind of board that the Wesnoth engine is timed on.
//!
//! The board is 40 by 40, of mixed terrain, with 20 units of 6 moves on each of two sides.

use std::hint::black_box;
use std::sync::Arc;

use waylay::coop::strict::Strict;
use waylay::kernel::{PeerId, PeerSet, Stream, Time};
use waylay::moves::{Notice, Occasion, Pipeline, Store};
use waylay::run::{GameModel, Scenario};
use waylay::tactics::{self, Fighter, Forecast, Health, Hex, Reach, Router, UnitId, hex};
use waylay_coop::strict::{Order, Outcome, Property, Setup, State};
use waylay_planning::tactics::{Place, Special};

const SIDE: usize = 40;
const UNITS: usize = 40;
const MOVES: u8 = 6;
const TERRAIN: &[u8] = b"gggggggggggffhhwsmdx";

/// One board, with a long walk for each unit of the first side.
pub struct Skirmish {
    setup: Arc<Setup>,
    state: State,
    pipeline: Pipeline<Order, Property>,
    reach: Reach,
    walks: Vec<(UnitId, Vec<Hex>, Order)>,
}

impl Skirmish {
    /// The board that `seed` gives.
    pub fn new(seed: u64, fog: bool) -> Skirmish {
        let scenario = Scenario::<GameModel<Strict>>::parse(&scenario(seed, fog));
        let setup = scenario.expect("the generated scenario is valid").model.setup;
        let state = setup.start().clone();
        let own = (0..UNITS as u32).step_by(2).map(UnitId);
        let walks = own.filter_map(|unit| {
            let path = longest_walk(&setup, unit)?;
            let order =
                tactics::Order::Move { unit, path: path.as_slice().into(), skip_sighted: true };
            Some((unit, path, Order::Board(order)))
        });
        let (walks, pipeline) = (walks.collect(), Pipeline::new(&state));
        Skirmish { setup, state, pipeline, reach: Reach::default(), walks }
    }

    /// Works out the reach map of every unit, and returns how many that is.
    pub fn reach_maps(&mut self) -> u64 {
        let (field, board) = (&self.setup.field, &self.state.board);
        for (id, unit) in board.units() {
            let mover = field.mover(unit).expect("every unit is on the board");
            black_box(self.reach.of(&field.map, &board.view(field, field.team_of(id)), &mover));
        }
        UNITS as u64
    }

    /// Takes each walk through the pipeline and puts its unit back. Returns how many there are.
    pub fn moves(&mut self) -> u64 {
        let occasion = Occasion { now: Time::ZERO, players: PeerSet::all(1), luck: 0 };
        for (unit, path, order) in &self.walks {
            self.pipeline.submit(&*self.setup, PeerId(0), occasion.now, order.clone().into());
            self.pipeline.advance(&*self.setup, &mut self.state, occasion, |notice, _| {
                let Notice::Report(report) = notice else { return };
                assert!(matches!(report.result, Ok(Outcome::Board(..))));
            });
            let board = &mut self.state.board;
            assert_eq!(board.unit(*unit).at(), path.last().copied());
            board.put(tactics::Property::Place(*unit), Place::At(path[0]).into());
            board.put(tactics::Property::Moves(*unit), MOVES.into());
        }
        self.walks.len() as u64
    }

    /// The steps in each walk.
    pub fn steps(&self) -> impl Iterator<Item = usize> {
        self.walks.iter().map(|(_, path, _)| path.len() - 1)
    }
}

/// The route of most steps to a free hex that leaves `unit` a move.
fn longest_walk(setup: &Setup, unit: UnitId) -> Option<Vec<Hex>> {
    let (field, board) = (&setup.field, &setup.start().board);
    let (view, mover) = (board.view(field, field.team_of(unit)), field.mover(board.unit(unit))?);
    let (mut reach, mut router) = (Reach::default(), Router::default());
    let goals = reach.of(&field.map, &view, &mover).iter();
    let goals = goals.filter(|&&(hex, left)| left > 0 && board.unit_at(hex).is_none());
    let routes = goals.filter_map(|&(hex, _)| router.route(&field.map, &view, &mover, hex));
    routes.max_by_key(|route| route.len()).map(|route| route.to_vec())
}

fn scenario(seed: u64, fog: bool) -> String {
    let mut luck = Stream::new(seed, "skirmish");
    let mut map = vec![vec![0; SIDE]; SIDE];
    for (y, x) in (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| (y, x))) {
        // A quarter of the hexes copy a neighbour, so that terrain comes in patches.
        map[y][x] = match luck.below(8) {
            0 if x > 0 && y > 0 => map[y - 1][x],
            1 if x > 0 && y > 0 => map[y][x - 1],
            _ => TERRAIN[luck.below(TERRAIN.len() as u32) as usize],
        };
    }
    let mut places = Vec::new();
    while places.len() < UNITS {
        let [x, y] = [(); 2].map(|()| luck.below(SIDE as u32) as usize);
        let at = hex(x as u16 + 1, y as u16 + 1);
        if !b"dx".contains(&map[y][x]) && !places.contains(&at) {
            places.push(at);
        }
    }
    let unit = |(id, at): (usize, &Hex)| {
        let side = ["ana", "raiders"][id % 2];
        format!(r#"(id: "{id}", side: "{side}", at: {at}, moves: {MOVES}),"#)
    };
    let units: String = places.iter().enumerate().map(unit).collect();
    let map: Vec<_> = map.iter().map(|row| String::from_utf8_lossy(row)).collect();
    format!(
        r#"Scenario(name: "skirmish", duration: "1s", peers: ["ana"],
            game: (board: (map: {map:?}, fog: {fog}, units: [{units}])))"#
    )
}

/// Forecasts 36 hit points and 3 strikes of 7 against 38 and 4 of 5, both at 60%, with Wesnoth's
/// cut-off for berserk.
pub fn forecast(attacker: &[Special], defender: &[Special]) -> Forecast {
    let fighter = |hp, damage, strikes, specials: &[Special]| {
        let specials = specials.iter().copied().collect();
        Fighter { health: Health::of(hp), max_hp: hp, damage, strikes, chance: 60, specials }
    };
    let fighters = black_box([fighter(36, 7, 3, attacker), fighter(38, 5, 4, defender)]);
    Forecast::of(&fighters[0], &fighters[1], Some(0.99))
}
