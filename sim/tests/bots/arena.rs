//! Lines of sight, and routes held against a search of every corner.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use waylay::motion::Vec3;
use waylay_netcode::bots::{Arena, Path, Rect};

fn at(x: f64, y: f64) -> Vec3 {
    Vec3::flat(x, y)
}

fn wall(from: (f64, f64), to: (f64, f64)) -> Rect {
    Rect::between(at(from.0, from.1), at(to.0, to.1))
}

#[test]
fn a_route_turns_at_the_clearance_from_the_nearer_corners() {
    let arena = Arena::new(vec![wall((4.0, -1.0), (6.0, 3.0))], 0.5);

    let route = arena.route(at(0.0, 0.0), at(10.0, 0.0));

    assert_eq!(route, Some(vec![at(3.5, -1.5), at(6.5, -1.5), at(10.0, 0.0)]));
}

#[test]
fn there_is_no_route_into_a_closed_room_nor_through_the_seam_of_two_walls() {
    let room = vec![
        wall((0.0, 0.0), (1.0, 5.0)),
        wall((0.0, 5.0), (1.0, 10.0)),
        wall((9.0, 0.0), (10.0, 10.0)),
        wall((0.0, 0.0), (10.0, 1.0)),
        wall((0.0, 9.0), (10.0, 10.0)),
    ];
    assert_eq!(Arena::new(room, 0.5).route(at(-5.0, 5.0), at(5.0, 5.0)), None);
}

#[test]
fn a_shot_stops_at_the_first_obstacle() {
    let arena = Arena::new(vec![wall((8.0, -1.0), (9.0, 9.0)), wall((4.0, 1.0), (5.0, 3.0))], 0.5);
    assert_eq!(arena.stop(at(0.0, 0.0), at(16.0, 8.0)), at(4.0, 2.0));
    assert_eq!(arena.stop(at(0.0, 0.0), at(0.0, 8.0)), at(0.0, 8.0));
}

#[test]
fn a_point_in_an_obstacle_is_moved_out_by_the_nearest_side() {
    let arena = Arena::new(vec![wall((0.0, 0.0), (4.0, 10.0))], 0.5);
    assert_eq!(arena.beside(at(3.0, 5.0)), at(4.5, 5.0));
}

#[test]
fn a_path_is_joined_at_its_nearest_point() {
    let [a, b, c] = [at(0.0, 0.0), at(5.0, 0.0), at(5.0, 5.0)];
    let walk =
        |is_closed, from| Vec::from_iter(Path { points: vec![a, b, c], is_closed }.walk(from));
    assert_eq!(walk(false, at(6.0, 1.0)), [b, c]);
    assert_eq!(walk(false, at(6.0, 6.0)), [c, b, a]);
    assert_eq!(walk(true, at(6.0, 1.0)), [b, c, a, b]);
}

/// The length of the shortest route by any corners, by Floyd and Warshall, with no grid.
fn shortest(walls: &[Rect], clearance: f64, from: Vec3, to: Vec3) -> f64 {
    let corners = walls.iter().flat_map(|wall| wall.grown(clearance).corners());
    let points: Vec<Vec3> = [from, to].into_iter().chain(corners).collect();
    let edge = |a: Vec3, b: Vec3| match walls.iter().all(|wall| wall.entry(a, b).is_none()) {
        true => (a - b).length(),
        false => f64::INFINITY,
    };
    let mut ways: Vec<Vec<f64>> =
        points.iter().map(|&a| points.iter().map(|&b| edge(a, b)).collect()).collect();
    for via in 0..points.len() {
        for a in 0..points.len() {
            for b in 0..points.len() {
                ways[a][b] = ways[a][b].min(ways[a][via] + ways[via][b]);
            }
        }
    }
    ways[0][1]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_route_is_clear_and_the_shortest(
        walls in prop::collection::vec((0.0..30.0, 0.0..30.0, 0.1..12.0, 0.1..12.0), 0..12),
        (from, to) in ((-5.0..45.0, -5.0..45.0), (-5.0..45.0, -5.0..45.0)),
    ) {
        let walls: Vec<Rect> = walls.iter().map(|&(x, y, w, h)| wall((x, y), (x + w, y + h))).collect();
        let (from, to) = (at(from.0, from.1), at(to.0, to.1));
        prop_assume!(walls.iter().all(|wall| !wall.contains(from)));

        let route = Arena::new(walls.clone(), 1e-6).route(from, to);

        let (mut length, mut last) = (if route.is_some() { 0.0 } else { f64::INFINITY }, from);
        for next in route.unwrap_or_default() {
            prop_assert!(walls.iter().all(|wall| wall.entry(last, next).is_none()));
            (length, last) = (length + (next - last).length(), next);
        }
        let best = shortest(&walls, 1e-6, from, to);
        prop_assert!(length == best || (length - best).abs() < 1e-3, "{length} against {best}");
    }
}
