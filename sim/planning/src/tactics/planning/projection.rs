//! The projected board: where units would stand, and where enemies could then go.

use std::collections::BTreeSet;

use super::facts::{self, Holder, PlannedHex};
use super::{HexRules, PlannedUnit};
use crate::tactics::movement::Empty;
use crate::tactics::{
    Cell, Grid, Hex, Mover, Occupancy, Occupant, Path, Reach, Router, TeamId, UnitId,
};
use crate::whiteboard::Projection;

impl Projection<'_, HexRules> {
    /// How `unit` would stand, as far as the side knows.
    #[inline]
    pub fn unit(&self, unit: UnitId) -> PlannedUnit {
        PlannedUnit::of(self.fact(facts::of_unit(unit)))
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
            let (planned, occupancy) = (self.unit(unit), EnemyView(&units, field.team_of(unit)));
            let kind = field.kind(planned.kind);
            let reached = reach.of(
                &field.map,
                &occupancy,
                &kind.mover(at, kind.moves, planned.health.slowed),
            );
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
        let map = &self.world.setup.map;
        let Some(mover) = self.mover(unit, ahead) else { return Path::from_slice(&[goal]) };
        (router.route(map, self, &mover, goal))
            .or_else(|| router.route(map, &Empty, &mover, goal))
            .unwrap_or_else(|| Path::from_slice(&[mover.at, goal]))
    }

    /// The quickest route for `unit` to a hex next to `target`. Of those that it can get to, a free
    /// one comes first, and then one that a fight may free.
    ///
    /// If units bar every way, it is the route that there would be without them. With no way at
    /// all, or if the side cannot see the target, it is to stay put.
    pub fn approach(&self, router: &mut Router, unit: UnitId, ahead: u16, target: UnitId) -> Path {
        let Some(mover) = self.mover(unit, ahead) else { return Path::new() };
        let there = self.unit(target).place.hex().filter(|there| !there.touches(mover.at));
        let route = there.and_then(|there| {
            (self.best_approach(router, self, &mover, ahead, there))
                .or_else(|| self.best_approach(router, &Empty, &mover, ahead, there))
        });
        route.unwrap_or_else(|| Path::from_slice(&[mover.at]))
    }

    /// The route through `occupancy` to the best hex from which to attack a unit that stands `there`.
    fn best_approach(
        &self,
        router: &mut Router,
        occupancy: &impl Occupancy,
        mover: &Mover,
        ahead: u16,
        there: Hex,
    ) -> Option<Path> {
        let map = &self.world.setup.map;
        let routes = map.neighbours(there).filter_map(|hex| {
            let (used, path) = router.quickest(map, occupancy, mover, hex)?;
            let spot = self.spot(map.grid().cell(hex));
            let is_held = spot.is_held(ahead);
            Some(((is_held, is_held && spot.free_if.is_none(), used, path.len()), path))
        });
        routes.min_by_key(|&(rank, _)| rank).map(|(_, path)| path)
    }

    /// How `unit` would walk `ahead` turns from now, if it would be on the board.
    fn mover(&self, unit: UnitId, ahead: u16) -> Option<Mover> {
        let (field, planned) = (self.world.setup, self.unit(unit));
        let (at, planned) = (planned.place.hex()?, planned.in_turn(field, ahead));
        Some(field.kind(planned.kind).mover(at, planned.moves, planned.health.slowed))
    }

    /// Whether `hex`, which must be on the map, would be a village that the side has yet to take.
    pub(super) fn is_village_to_take(&self, hex: Hex) -> bool {
        self.spot(self.world.setup.map.grid().cell(hex)).is_village_to_take
    }

    #[inline]
    fn spot(&self, cell: Cell) -> PlannedHex {
        PlannedHex::of(self.fact(facts::of_cell(self.world.setup, cell)))
    }
}

/// An enemy who may fall is still in the way. One that is supposed dead is not.
impl Occupancy for Projection<'_, HexRules> {
    #[inline]
    fn occupant(&self, cell: Cell) -> Occupant {
        match self.spot(cell).holder {
            Holder::Nobody => Occupant::Nobody,
            Holder::Friend => Occupant::Friend,
            Holder::Foe => self.world.view().occupant(cell),
        }
    }

    #[inline]
    fn in_zone(&self, _: Grid, cell: Cell) -> bool {
        let spot = self.spot(cell);
        spot.zones + spot.uncertain_zones > 0
    }
}

/// The board as an enemy of this team would find it. For each cell it has the team of the unit
/// there, and whether that has a zone of control.
struct EnemyView<'a>(&'a [Option<(TeamId, bool)>], TeamId);

impl Occupancy for EnemyView<'_> {
    fn occupant(&self, cell: Cell) -> Occupant {
        match self.0[cell.index()] {
            None => Occupant::Nobody,
            Some((team, _)) if team == self.1 => Occupant::Friend,
            Some((_, zone)) => Occupant::Foe { zone },
        }
    }
}
