//! The built-in game's picture. It is drawn through the hook that any game has.

mod arena;
mod board;
mod hexes;
mod plans;
mod terrain;

use waylay_core::picture::{Picture, Viewpoint};

use crate::{Coop, Peer};

pub(super) fn draw(game: &Coop, peer: &Peer, viewpoint: Viewpoint<'_>, picture: &mut Picture) {
    let viewpoint = Viewpoint { next_tick: peer.lockstep.next_tick(), ..viewpoint };
    let setup = &*game.game.setup;
    peer.lockstep.picture(viewpoint, picture);
    if let Some(strict) = peer.lockstep.state().filter(|_| setup.has_board) {
        let table = board::Table::new(setup, strict, &peer.plans, viewpoint.peer);
        table.draw(viewpoint, picture.scene("Board"));
    }
    if !game.avatars.names().is_empty() || !setup.bots.entries().is_empty() {
        let scene = picture.scene("Motion").measured();
        arena::draw_bots(&setup.bots, &peer.bots, viewpoint.peer, scene);
        arena::draw_avatars(
            &game.avatars,
            &peer.avatars,
            setup.bots.fight.up,
            viewpoint.peer,
            scene,
        );
    }
}
