//! The board, as one player of the built-in game sees it.

mod board;
mod hexes;
mod plans;
mod terrain;

use waylay_core::kernel::checksum;
use waylay_core::picture::{Picture, Viewpoint};
use waylay_netcode::lockstep::Lockstep;

use self::board::BoardView;
use crate::plans::Plans;
use crate::strict::Strict;

/// The board is drawn from the state that is shown. Plans, and what they would lead to, are drawn
/// from the confirmed one, since that is what they are judged against.
pub(super) fn draw(
    lockstep: &Lockstep<Strict>,
    plans: &Plans,
    viewpoint: Viewpoint<'_>,
    picture: &mut Picture,
) {
    let (Some(confirmed), Some(shown)) = (lockstep.state(), lockstep.shown()) else { return };
    let [confirmed, shown] = [confirmed, shown]
        .map(|strict| BoardView::new(lockstep.setup(), strict, plans, viewpoint.peer));
    let (scene, planned) =
        (picture.scene("Board"), checksum(&(confirmed.checksum, confirmed.version_of_plans())));
    scene.keep("terrain", 0, |shapes| terrain::draw(&shown.field.map, shapes));
    scene.keep("fog", shown.checksum, |shapes| shown.draw_fog(shapes));
    scene.keep("threats", planned, |shapes| confirmed.draw_threats(shapes));
    scene.keep("units", shown.checksum, |shapes| shown.draw_units(shapes));
    scene.keep("plans", planned, |shapes| confirmed.draw_plans(shapes));
    scene.keep("dialogues", shown.checksum, |shapes| shown.draw_dialogues(shapes));
    shown.draw_events(viewpoint, scene);
}
