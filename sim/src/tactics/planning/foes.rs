//! The enemies that a side could attack, indexed so that a bot need not look at each for every unit.

use super::HexRules;
use crate::tactics::{Combatant, Hex, UnitId};
use crate::whiteboard::Projection;

/// Sorted by hex, which is column by column.
pub(super) struct Foes(Vec<(UnitId, Combatant)>);

impl Foes {
    pub fn on(board: &Projection<'_, HexRules>) -> Foes {
        let living = board.enemies().map(|(foe, _)| (foe, board.unit(foe)));
        let living = living.filter(|(_, standing)| !standing.petrified);
        let mut foes: Vec<_> =
            living.filter_map(|(foe, standing)| Some((foe, standing.combatant()?))).collect();
        foes.sort_unstable_by_key(|(_, foe)| foe.at);
        Foes(foes)
    }

    pub fn at(&self, hex: Hex) -> Option<(UnitId, Combatant)> {
        self.0.binary_search_by_key(&hex, |(_, foe)| foe.at).ok().map(|index| self.0[index])
    }

    /// The hex of the one nearest to `start`, or of the first listed among equals.
    pub fn nearest(&self, start: Hex) -> Option<Hex> {
        let (west, east) = self.0.split_at(self.0.partition_point(|(_, foe)| foe.at.x < start.x));
        let mut best = None;
        // A foe is at least as many steps away as columns.
        let mut consider = |&(id, foe): &(UnitId, Combatant)| {
            let found = (foe.at.distance(start), id, foe.at);
            let (steps, ..) = *best.insert(best.map_or(found, |best| found.min(best)));
            u32::from(foe.at.x.abs_diff(start.x)) <= steps
        };
        west.iter().rev().all(&mut consider);
        east.iter().all(&mut consider);
        best.map(|(.., at)| at)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Stream;
    use crate::tactics::{Grid, Health, KindId};

    #[test]
    fn the_nearest_is_the_one_that_looking_at_all_would_find() {
        let (grid, mut luck) = (Grid { width: 30, height: 20 }, Stream::new(1, "foes"));
        for density in [0.0, 0.005, 0.05, 0.5] {
            let foe = |at| Combatant { kind: KindId(0), at, health: Health::of(1) };
            let hexes = Vec::from_iter(grid.hexes().filter(|_| luck.chance(density)));
            let foes =
                Foes(hexes.iter().map(|&at| (UnitId(luck.bits() as u32), foe(at))).collect());
            for start in grid.hexes() {
                let nearest = foes.0.iter().min_by_key(|(id, foe)| (foe.at.distance(start), *id));
                assert_eq!(foes.nearest(start), nearest.map(|(_, foe)| foe.at));
            }
        }
    }
}
