//! Where hexes lie on the page. Their tops are flat, and their sides are one unit long.

use waylay_core::picture::{Point, Shape};
use waylay_planning::tactics::Hex;

/// Half of a hex's height.
const RISE: f64 = 0.866;

/// The middle of `hex`. Even columns lie half a hex lower.
pub(super) fn center(hex: Hex) -> Point {
    let half_rows = 2 * u32::from(hex.y) + u32::from(hex.x.is_multiple_of(2));
    (f64::from(hex.x) * 1.5, f64::from(half_rows * 866) / 1000.0)
}

/// A point near the middle of `hex`.
pub(super) fn beside(hex: Hex, (right, down): Point) -> Point {
    let (x, y) = center(hex);
    (x + right, y + down)
}

/// The point that is `share` of the way from one hex to another.
pub(super) fn between(from: Hex, to: Hex, share: f64) -> Point {
    let (from, to) = (center(from), center(to));
    (from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share)
}

/// Each of `hexes`, at `scale` times its size.
pub(super) fn tiles(hexes: impl IntoIterator<Item = Hex>, scale: f64) -> Shape {
    let corners = [(1.0, 0.0), (0.5, RISE), (-0.5, RISE), (-1.0, 0.0), (-0.5, -RISE), (0.5, -RISE)];
    Shape::polygon(corners.map(|(x, y)| (x * scale, y * scale)))
        .copies(hexes.into_iter().map(center))
}

#[cfg(test)]
mod tests {
    use waylay_planning::tactics::Grid;

    use super::center;

    #[test]
    fn hexes_touch_on_the_page_exactly_when_they_do_by_the_rules() {
        let grid = Grid { width: 5, height: 5 };
        for (a, b) in grid.hexes().flat_map(|a| grid.hexes().map(move |b| (a, b))) {
            let (across, down) = (center(a).0 - center(b).0, center(a).1 - center(b).1);
            let touches = (across * across + down * down - 3.0).abs() < 0.01;
            assert_eq!(touches, a.touches(b), "{a} and {b}");
        }
    }
}
