//! The enemies that a side could attack, indexed so that a bot need not look at each for every unit.

use super::HexRules;
use crate::tactics::{Combatant, Hex, UnitId};
use crate::whiteboard::Projection;

pub(super) struct Foes {
    by_hex: Vec<(UnitId, Combatant)>,
    /// A k-d tree: the middle of each part is the root of the two halves beside it.
    tree: Vec<Node>,
}

/// A foe, and the bounds of the part of the tree that it is the root of.
#[derive(Clone, Copy)]
struct Node {
    id: UnitId,
    at: Hex,
    least_id: UnitId,
    /// Along each of a hex's axes.
    extent: [(i32, i32); 3],
}

/// The steps to a foe, and the foe.
type Found = (u32, UnitId, Hex);

impl Foes {
    pub fn on(board: &Projection<'_, HexRules>) -> Foes {
        let living = board.enemies().map(|(foe, _)| (foe, board.unit(foe)));
        let living = living.filter(|(_, planned)| !planned.petrified);
        Foes::new(living.filter_map(|(foe, planned)| Some((foe, planned.combatant()?))).collect())
    }

    fn new(mut by_hex: Vec<(UnitId, Combatant)>) -> Foes {
        by_hex.sort_unstable_by_key(|(_, foe)| foe.at);
        let leaf = |&(id, Combatant { at, .. }): &(UnitId, Combatant)| Node {
            id,
            at,
            least_id: id,
            extent: at.axes().map(|place| (place, place)),
        };
        let mut tree: Vec<Node> = by_hex.iter().map(leaf).collect();
        arrange(&mut tree, 0);
        Foes { by_hex, tree }
    }

    pub fn at(&self, hex: Hex) -> Option<(UnitId, Combatant)> {
        let found = self.by_hex.binary_search_by_key(&hex, |(_, foe)| foe.at);
        found.ok().map(|index| self.by_hex[index])
    }

    /// The hex of the one nearest to `start`, or of the first listed among equals.
    pub fn nearest(&self, start: Hex) -> Option<Hex> {
        let mut best = None;
        search(&self.tree, start, &mut best);
        best.map(|(.., at)| at)
    }
}

/// Makes a tree of `leaves`, split first along `axis`, and returns its root.
fn arrange(leaves: &mut [Node], axis: usize) -> Option<Node> {
    leaves.first()?;
    let (low, root, high) =
        leaves.select_nth_unstable_by_key(leaves.len() / 2, |leaf| leaf.extent[axis]);
    for half in [low, high].into_iter().filter_map(|half| arrange(half, (axis + 1) % 3)) {
        root.least_id = root.least_id.min(half.least_id);
        for (all, (least, most)) in root.extent.iter_mut().zip(half.extent) {
            *all = (all.0.min(least), all.1.max(most));
        }
    }
    Some(*root)
}

fn search(tree: &[Node], start: Hex, best: &mut Option<Found>) {
    let (low, rest) = tree.split_at(tree.len() / 2);
    let Some((root, high)) = rest.split_first() else { return };
    let found = (root.at.distance(start), root.id, root.at);
    *best = Some(best.map_or(found, |best| best.min(found)));

    let mut halves = [low, high].map(|half| (bound(half, start), half));
    halves.sort_unstable_by_key(|&(bound, _)| bound);
    for (bound, half) in halves {
        if bound.zip(*best).is_some_and(|(bound, (steps, id, _))| bound < (steps, id)) {
            search(half, start, best);
        }
    }
}

/// No foe in `tree` is fewer steps from `start` than this, or is listed earlier.
fn bound(tree: &[Node], start: Hex) -> Option<(u32, UnitId)> {
    let root = tree.get(tree.len() / 2)?;
    let gaps = root.extent.iter().zip(start.axes());
    let steps = gaps.fold(0, |steps, (&(least, most), own)| steps.max(least - own).max(own - most));
    Some((steps.unsigned_abs(), root.least_id))
}

#[cfg(test)]
mod tests {
    use waylay_core::kernel::Stream;

    use super::*;
    use crate::tactics::{Grid, Health, KindId};

    #[test]
    fn the_nearest_is_the_one_that_looking_at_all_would_find() {
        let (grid, mut luck) = (Grid { width: 30, height: 20 }, Stream::new(1, "foes"));
        for density in [0.0, 0.005, 0.05, 0.5] {
            let foe = |at| Combatant { kind: KindId(0), at, health: Health::of(1) };
            let hexes = Vec::from_iter(grid.hexes().filter(|_| luck.chance(density)));
            let foes =
                Foes::new(hexes.iter().map(|&at| (UnitId(luck.bits() as u32), foe(at))).collect());
            for start in grid.hexes() {
                let nearest =
                    foes.by_hex.iter().min_by_key(|(id, foe)| (foe.at.distance(start), *id));
                assert_eq!(foes.nearest(start), nearest.map(|(_, foe)| foe.at));
            }
        }
    }
}
