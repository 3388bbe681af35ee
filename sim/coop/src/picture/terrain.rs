//! The map. Each terrain has a mark as well as a colour, for readers who cannot tell colours apart.

use waylay_core::picture::{Ink, Point, Shape};
use waylay_planning::tactics::{Hex, Map, Terrain};

use super::hexes::{center, tiles};

const TREE: &[Point] = &[(0.0, 0.45), (0.0, 0.2), (-0.3, 0.2), (0.0, -0.4), (0.3, 0.2), (0.0, 0.2)];
const HILL: &[Point] = &[(-0.45, 0.2), (-0.2, -0.12), (0.0, -0.2), (0.2, -0.12), (0.45, 0.2)];
const PEAKS: &[Point] = &[(-0.5, 0.3), (-0.15, -0.4), (0.1, 0.1), (0.25, -0.15), (0.5, 0.3)];
const WAVE: &[Point] = &[(-0.45, 0.05), (-0.22, -0.1), (0.0, 0.05), (0.22, -0.1), (0.45, 0.05)];
const WAVES: &[Point] = &[(-0.4, -0.2), (0.4, -0.2), (-0.4, 0.2), (0.4, 0.2)];
const REEDS: &[Point] = &[(-0.3, -0.2), (-0.15, 0.25), (0.0, -0.3), (0.15, 0.25), (0.3, -0.2)];
const CROSS: &[Point] = &[(-0.3, -0.3), (0.3, 0.3), (0.0, 0.0), (0.3, -0.3), (-0.3, 0.3)];
const HOUSE: &[Point] =
    &[(-0.3, 0.3), (-0.3, -0.1), (0.0, -0.4), (0.3, -0.1), (0.3, 0.3), (-0.3, 0.3)];
const BLOCK: &[Point] = &[(-0.3, 0.3), (-0.3, -0.3), (0.3, -0.3), (0.3, 0.3), (-0.3, 0.3)];
const CROWN: &[Point] = &[
    (-0.35, 0.3),
    (-0.35, -0.3),
    (-0.15, 0.0),
    (0.0, -0.35),
    (0.15, 0.0),
    (0.35, -0.3),
    (0.35, 0.3),
];

const STYLES: [(Terrain, Ink, f64, &[Point]); 11] = [
    (Terrain::Grass, Ink::Rgb(140, 170, 110), 0.14, &[]),
    (Terrain::Forest, Ink::Rgb(50, 130, 80), 0.38, TREE),
    (Terrain::Hills, Ink::Rgb(190, 150, 80), 0.34, HILL),
    (Terrain::Mountains, Ink::Rgb(130, 110, 100), 0.45, PEAKS),
    (Terrain::Water, Ink::Rgb(80, 160, 220), 0.3, WAVE),
    (Terrain::Swamp, Ink::Rgb(90, 130, 120), 0.38, REEDS),
    (Terrain::Deep, Ink::Rgb(40, 90, 190), 0.45, WAVES),
    (Terrain::Wall, Ink::Rgb(110, 110, 120), 0.65, CROSS),
    (Terrain::Village, Ink::Rgb(220, 180, 110), 0.3, HOUSE),
    (Terrain::Castle, Ink::Rgb(140, 140, 165), 0.28, BLOCK),
    (Terrain::Keep, Ink::Rgb(140, 140, 165), 0.45, CROWN),
];

pub(super) fn draw(map: &Map, shapes: &mut Vec<Shape>) {
    for (terrain, ink, opacity, mark) in STYLES {
        let hexes: Vec<Hex> =
            map.grid().hexes().filter(|&hex| map.terrain(hex) == Some(terrain)).collect();
        if hexes.is_empty() {
            continue;
        }
        let ground = tiles(hexes.iter().copied(), 0.96).fill(ink).opacity(opacity);
        shapes.push(ground.hint(format!("{terrain:?}")));
        if !mark.is_empty() {
            let mark = Shape::line(mark.iter().copied()).copies(hexes.into_iter().map(center));
            shapes.push(mark.stroke(Ink::Text).width(1.0).opacity(0.35));
        }
    }
}
