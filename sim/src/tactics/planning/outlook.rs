//! The projected board: where units would stand, and where enemies could then go.

use std::collections::BTreeSet;

use super::facts::{self, Holder, Spot};
use super::{HexRules, Standing};
use crate::tactics::{Cell, Grid, Ground, Hex, Occupant, Path, Reach, Router, TeamId, UnitId};
use crate::whiteboard::Projection;

impl Projection<'_, HexRules> {
    /// How `unit` would stand, as far as the side knows.
    #[inline]
    pub fn unit(&self, unit: UnitId) -> Standing {
        Standing::of(self.fact(facts::of_unit(unit)))
    }

    /// The units that would be on the board, of those that the side knows, with their hexes.
    pub fn positions(&self) -> impl Iterator<Item = (UnitId, Hex)> {
        let units = (0..self.world.setup.unit_count() as u32).map(UnitId);
        units.filter_map(|unit| Some((unit, self.unit(unit).place.hex()?)))
    }

    /// Those of them that are enemies.
    pub fn enemies(&self) -> impl Iterator<Item = (UnitId, Hex)> {
        let field = self.world.setup;
        let team = field.side(self.world.side).team;
        self.positions().filter(move |&(unit, _)| field.team_of(unit) != team)
    }

    /// The hexes that would be in an enemy's zone of control.
    pub fn zones(&self) -> BTreeSet<Hex> {
        let field = self.world.setup;
        let holders = self.enemies().filter(|&(unit, _)| self.unit(unit).has_zone(field));
        holders.flat_map(|(_, at)| field.map.neighbours(at)).collect()
    }

    /// Each enemy that can move, with the hexes on which it could end its next move, in order.
    pub fn threats(&self) -> Vec<(UnitId, Vec<Hex>)> {
        let (field, mut reach) = (self.world.setup, Reach::default());
        let grid = field.map.grid();
        let mut units = vec![None; grid.cells()];
        for (unit, at) in self.positions() {
            units[grid.cell(at).index()] =
                Some((field.team_of(unit), self.unit(unit).has_zone(field)));
        }
        let threat = |(unit, at): (UnitId, Hex)| {
            let (standing, ground) = (self.unit(unit), Opposed(&units, field.team_of(unit)));
            let kind = field.kind(standing.kind);
            let reached =
                reach.of(&field.map, &ground, &kind.mover(at, kind.moves, standing.health.slowed));
            let is_free = |&hex: &Hex| hex == at || units[grid.cell(hex).index()].is_none();
            let mut hexes: Vec<Hex> = reached.iter().map(|&(hex, _)| hex).filter(is_free).collect();
            hexes.sort_unstable();
            (unit, hexes)
        };
        self.enemies().filter(|&(unit, _)| !self.unit(unit).petrified).map(threat).collect()
    }

    /// Whether nobody would be on `hex`, which must be on the map, `ahead` turns from now.
    #[inline]
    pub fn is_free(&self, hex: Hex, ahead: u16) -> bool {
        !self.spot(self.world.setup.map.grid().cell(hex)).is_held(ahead)
    }

    /// The quickest route for `unit` to `goal`, setting out `ahead` turns from now.
    ///
    /// If units bar every way, it is the route that there would be without them, so that a plan on
    /// it recovers when they go. With no way at all, it is one that is judged to have a flaw.
    pub fn route(&self, router: &mut Router, unit: UnitId, ahead: u16, goal: Hex) -> Path {
        let (field, standing) = (self.world.setup, self.unit(unit));
        let Some(at) = standing.place.hex() else { return Path::from_slice(&[goal]) };
        let standing = standing.in_turn(field, ahead);
        let mover = field.kind(standing.kind).mover(at, standing.moves, standing.health.slowed);
        (router.route(&field.map, self, &mover, goal))
            .or_else(|| router.route(&field.map, &Empty, &mover, goal))
            .unwrap_or_else(|| Path::from_slice(&[at, goal]))
    }

    /// The shortest route for `unit` to a hex next to `target`: a free one, if there is any. If the
    /// side cannot see the target, it is to stay put.
    pub fn approach(&self, router: &mut Router, unit: UnitId, ahead: u16, target: UnitId) -> Path {
        let Some(at) = self.unit(unit).place.hex() else { return Path::new() };
        let there = self.unit(target).place.hex().filter(|there| !there.touches(at));
        let hexes = there.into_iter().flat_map(|there| self.world.setup.map.neighbours(there));
        let routes =
            hexes.map(|hex| (!self.is_free(hex, ahead), self.route(router, unit, ahead, hex)));
        let is_sound = |path: &Path| {
            let (map, kind) = (&self.world.setup.map, self.world.setup.kind(self.unit(unit).kind));
            let can_enter = |hex| map.look_up(&kind.costs, map.grid().cell(hex)) <= kind.moves;
            path.windows(2).all(|step| step[0].touches(step[1]) && can_enter(step[1]))
        };
        let best = routes.min_by_key(|(is_held, path)| (!is_sound(path), *is_held, path.len()));
        best.map_or_else(|| Path::from_slice(&[at]), |(_, path)| path)
    }

    /// Whether `hex`, which must be on the map, would be a village that the side has yet to take.
    pub fn is_prize(&self, hex: Hex) -> bool {
        self.spot(self.world.setup.map.grid().cell(hex)).is_prize
    }

    #[inline]
    fn spot(&self, cell: Cell) -> Spot {
        Spot::of(self.fact(facts::of_cell(self.world.setup, cell)))
    }
}

/// An enemy who may fall is still in the way. One that is supposed dead is not.
impl Ground for Projection<'_, HexRules> {
    #[inline]
    fn occupant(&self, cell: Cell) -> Occupant {
        match self.spot(cell).holder {
            Holder::Nobody => Occupant::Nobody,
            Holder::Friend => Occupant::Friend,
            Holder::Foe => {
                let (field, board) = (self.world.setup, self.world.state);
                board.view(field, field.side(self.world.side).team).occupant(cell)
            }
        }
    }

    #[inline]
    fn in_zone(&self, _: Grid, cell: Cell) -> bool {
        let spot = self.spot(cell);
        spot.zones + spot.frail_zones > 0
    }
}

/// The ground to a walker of this team, from the team and the zone of the unit on each cell.
struct Opposed<'a>(&'a [Option<(TeamId, bool)>], TeamId);

impl Ground for Opposed<'_> {
    fn occupant(&self, cell: Cell) -> Occupant {
        match self.0[cell.index()] {
            None => Occupant::Nobody,
            Some((team, _)) if team == self.1 => Occupant::Friend,
            Some((_, zone)) => Occupant::Foe { zone },
        }
    }
}

/// A map with nobody on it.
struct Empty;

impl Ground for Empty {
    fn occupant(&self, _: Cell) -> Occupant {
        Occupant::Nobody
    }
}
