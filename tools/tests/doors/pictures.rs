//! The picture that the viewer's page of the manual quotes.

use waylay::picture::{Body, Ink, Picture, Point, Shape, Viewpoint};
use waylay::prelude::*;

struct Setup {
    walls: Vec<(Point, Point)>,
}

struct Ship {
    name: String,
    position: Point,
    seen_by: PeerSet,
}

impl Ship {
    fn is_seen_by(&self, peer: PeerId) -> bool {
        self.seen_by.contains(peer)
    }
}

struct Fleet {
    ships: Vec<Ship>,
}

impl Fleet {
    fn picture(&self, setup: &Setup, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
        let scene = picture.scene("Arena").measured();
        scene.keep("walls", 0, |shapes| {
            shapes
                .extend(setup.walls.iter().map(|&(a, b)| Shape::rectangle(a, b).fill(Ink::Faint)));
        });
        for ship in self.ships.iter().filter(|ship| ship.is_seen_by(viewpoint.peer)) {
            scene.place(Body::new(ship.name.clone(), ship.position));
        }
    }
}

#[test]
fn walls_are_drawn_once_and_a_peer_is_shown_only_the_ships_that_it_sees() {
    let ship = |name: &str, peer| Ship {
        name: name.to_owned(),
        position: (1.0, 2.0),
        seen_by: PeerSet::only(PeerId(peer)),
    };
    let fleet = Fleet { ships: vec![ship("seen", 0), ship("unseen", 1)] };
    let setup = Setup { walls: vec![((0.0, 0.0), (4.0, 1.0))] };
    let viewpoint =
        Viewpoint { peer: PeerId(0), time: Time::ZERO, next_tick: Tick(0), recent: &[] };
    let mut picture = Picture::default();

    for is_second_frame in [false, true] {
        picture.begin(false);
        fleet.picture(&setup, viewpoint, &mut picture);

        let scene = &picture.scenes()[0];
        let walls = scene.groups().next().unwrap();
        assert_eq!((walls.shapes().len(), walls.is_unchanged()), (1, is_second_frame));
        assert_eq!(Vec::from_iter(scene.bodies().iter().map(|body| &*body.name)), ["seen"]);
    }
}
