//! Avatars and real-time bots, where one peer shows them.

use waylay_core::kernel::PeerId;
use waylay_core::picture::{Body, Ink, Look, Point, Scene, Shape};
use waylay_netcode::bots::{self, AvatarId, Bot, Bots, Goal, Means, Shot};
use waylay_netcode::motion::{Up, Vec3};

use crate::avatars::{self, Avatars};

fn flat(point: Vec3) -> Point {
    (point.x, point.y)
}

/// Avatars are seen along `up`, so that they stand on the ground that bots fight on.
pub(super) fn draw_avatars(
    setup: &avatars::Setup,
    avatars: &Avatars,
    up: Up,
    me: PeerId,
    scene: &mut Scene,
) {
    for (avatar, pose) in avatars.poses().iter().enumerate() {
        let Some(pose) = pose else { continue };
        let owner = setup.owner(avatar);
        let body = Body::new(setup.names().name(avatar).clone(), flat(up.flatten(pose.position)));
        scene.place(Body {
            facing: Some(pose.facing),
            updates: avatars.updates(avatar),
            look: Look { ink: owner.into(), is_true: owner == me, ..body.look },
            ..body
        });
    }
}

pub(super) fn draw_bots(setup: &bots::Setup, bots: &Bots, me: PeerId, scene: &mut Scene) {
    scene.keep("ground", 0, |shapes| draw_ground(setup, shapes));
    bots.shots().for_each(|shot| draw_shot(&shot, scene));
    for bot in bots.iter() {
        let Some(row) = setup.row(bot.id()) else { continue };
        let (doing, goal) = describe_goal(setup, bot);
        let authority = bot.authority().map_or("nobody", |peer| setup.lobby.roster.name(peer));
        let look = Look {
            ink: bot.authority().map_or(Ink::Faint, Ink::from),
            radius: bot.kind().radius,
            is_hostile: true,
            is_true: bot.authority() == Some(me),
            caption: format!("{doing} · run by {authority}"),
            gauge: Some(f64::from(bot.health()) / f64::from(bot.kind().health.max(1))),
            goal: goal.map(flat),
            target: bot.target().map(|avatar| setup.avatar_names.name(avatar.index()).clone()),
        };
        let body = Body::new(setup.names.name(row).clone(), flat(bot.position()));
        scene.place(Body { facing: Some(bot.facing()), look, ..body });
    }
}

fn draw_ground(setup: &bots::Setup, shapes: &mut Vec<Shape>) {
    let arena = &setup.arena;
    for obstacle in arena.obstacles() {
        let shape = Shape::rectangle(flat(obstacle.min), flat(obstacle.max));
        shapes.push(shape.fill(Ink::Faint).opacity(0.45));
    }
    for path in arena.paths() {
        let points = path.points.iter().copied().map(flat);
        let shape = if path.is_closed { Shape::polygon(points) } else { Shape::line(points) };
        shapes.push(shape.stroke(Ink::Faint).dashed(true).opacity(0.5));
    }
    for (&point, name) in arena.cover().iter().zip(setup.cover_names.iter()) {
        let shape = Shape::circle(flat(point), 0.3).stroke(Ink::Faint);
        shapes.push(shape.hint(format!("cover: {name}")));
    }
}

/// What a bot is doing, and the point that it is making for.
fn describe_goal(setup: &bots::Setup, bot: &Bot) -> (String, Option<Vec3>) {
    let avatar = |avatar: AvatarId| setup.avatar_names.name(avatar.index());
    match bot.goal() {
        Goal::Idle => ("idle".into(), None),
        Goal::GoTo { to, .. } => ("go to".into(), Some(to)),
        Goal::FollowPath(path) => (format!("follow {}", setup.path_names.name(path.index())), None),
        Goal::Melee(victim) => (format!("melee {}", avatar(victim)), None),
        Goal::Dodge(to) => ("dodge".into(), Some(to)),
        Goal::TakeCover(cover) => {
            ("take cover".into(), setup.arena.cover().get(cover.index()).copied())
        }
    }
}

fn draw_shot(&Shot { with, from, to, radius }: &Shot, scene: &mut Scene) {
    let mut add = |shape: Shape| scene.add(shape.stroke(Ink::Bad).layer("Shots"));
    if from != to {
        add(Shape::arrow([flat(from), flat(to)]).dashed(with != Means::Weapon));
    }
    if radius > 0.0 {
        add(Shape::circle(flat(to), radius).fill(Ink::Bad).opacity(0.25));
    }
}
