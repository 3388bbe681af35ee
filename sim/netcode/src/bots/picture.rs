//! The arena, the bots and their shots, as one peer shows them.

use waylay_core::kernel::PeerId;
use waylay_core::picture::{Body, Ink, Look, Point, Scene, Shape};

use super::{AvatarId, Bot, Bots, Goal, Means, Setup, Shot};
use crate::motion::Vec3;

fn flat(point: Vec3) -> Point {
    (point.x, point.y)
}

pub(super) fn draw(setup: &Setup, bots: &Bots, me: PeerId, scene: &mut Scene) {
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

fn draw_ground(setup: &Setup, shapes: &mut Vec<Shape>) {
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
fn describe_goal(setup: &Setup, bot: &Bot) -> (String, Option<Vec3>) {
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
