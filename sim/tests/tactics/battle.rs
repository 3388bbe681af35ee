//! A board to try orders on.

use waylay::kernel::{PeerSet, Stream};
use waylay::moves::{MoveDraft, SideId};
use waylay::tactics::{
    Battlefield, Board, BoardSettings, Hex, Order, Outcome, Property, Refusal, Unit, UnitId, View,
    Walk, hex,
};
use waylay::value::{Names, Spanned};
use waylay_planning::tactics::Mover;

pub const ANA: SideId = SideId(0);

/// The first unit that is listed.
pub const HERO: UnitId = UnitId(0);

/// Ana and ben are allies.
#[derive(Clone)]
pub struct Battle {
    pub field: Battlefield,
    pub board: Board,
    pub draft: MoveDraft<Property>,
}

impl Battle {
    pub fn new(fields: &str) -> Battle {
        let peers = Names::of("peer", &["ana", "ben"].map(Spanned::from)).unwrap();
        let settings = BoardSettings::parse(&format!("({fields})")).unwrap();
        let (field, board) = settings.load(&peers, PeerSet::all(2)).unwrap();
        Battle { field, board, draft: MoveDraft::default() }
    }

    /// One row, and a unit for each `(side, column, further fields)`, named by its place.
    pub fn row(map: &str, fields: &str, units: &[(&str, u16, &str)]) -> Battle {
        let unit = |(id, (side, x, rest)): (usize, &(&str, u16, &str))| {
            format!(r#"(id: "{id}", side: "{side}", at: ({x}, 1), {rest}),"#)
        };
        let units: String = units.iter().enumerate().map(unit).collect();
        Battle::new(&format!("map: [{map:?}], units: [{units}], {fields}"))
    }

    /// Mixed terrain of any shape, with a hero of `moves`, allies, and enemies of every sort.
    pub fn random(seed: u64, moves: u32, fog: bool) -> Battle {
        let mut luck = Stream::new(seed, "board");
        let (width, height) = (luck.below(8 + 2 * moves) + 1, luck.below(8 + 2 * moves) + 1);
        let mut symbol = |_| char::from(*luck.pick(b".......ffhmdxv").unwrap());
        let map: Vec<String> = (0..height).map(|_| (0..width).map(&mut symbol).collect()).collect();
        let (mut taken, mut units) = (Vec::new(), String::new());
        for id in 0..8 {
            let at = (luck.below(width) + 1, luck.below(height) + 1);
            let (side, level) = (["ana", "foes", "ben", "foes"][id % 4], luck.below(3));
            let (moves, skirmisher) =
                (if id == 0 { moves } else { luck.below(3) }, luck.chance(0.2));
            if !taken.contains(&at) {
                taken.push(at);
                units += &format!(
                    r#"(id: "{id}", side: "{side}", at: {at:?}, level: {level}, moves: {moves},
                        skirmisher: {skirmisher}, hides_in: [Forest, Hills]),"#
                );
            }
        }
        Battle::new(&format!("map: {map:?}, fog: {fog}, units: [{units}]"))
    }

    pub fn unit(&self, unit: u32) -> Unit {
        *self.board.unit(UnitId(unit))
    }

    pub fn view(&self) -> View<'_> {
        self.board.view(&self.field, self.field.team_of(HERO))
    }

    pub fn mover(&self) -> Mover {
        self.field.mover(self.board.unit(HERO)).unwrap()
    }

    /// Carries out `order`, and makes sure that a refusal changes nothing.
    pub fn order(&mut self, order: Order) -> Result<Outcome, Refusal> {
        let before = self.board.clone();
        self.draft.clear();
        let outcome = self.board.execute(&self.field, &order, &mut self.draft);
        assert!(outcome.is_ok() || self.board == before, "{order:?}");
        outcome
    }

    /// Sends the hero along the first row.
    pub fn walk_to(&mut self, x: u16) -> Result<Walk, Refusal> {
        let from = self.mover().at.x;
        let mut path: Vec<Hex> = (from.min(x)..=from.max(x)).map(|x| hex(x, 1)).collect();
        if x < from {
            path.reverse();
        }
        let order = Order::Move { unit: HERO, path: path.into(), skip_sighted: false };
        self.order(order).map(|outcome| outcome.walk.unwrap())
    }

    pub fn next_turn(&mut self, side: SideId) {
        self.board.end_turn(&self.field, side, &mut self.draft);
        self.board.begin_turn(&self.field, side, 2, &mut self.draft);
    }
}
