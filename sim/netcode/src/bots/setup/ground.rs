//! Reading the obstacles, paths and cover points of a scenario's `arena`.

use waylay_core::value::{Names, Problem, Spanned};

use super::reader::{FAR, Reader, point};
use crate::bots::{Arena, Path, Rect};
use crate::motion::Vec3;

/// The most obstacles, the most paths and the most cover points.
const MAX_THINGS: usize = 5000;

const MAX_PATH_POINTS: usize = 200;

/// The arena, and the names of its paths and of its cover points.
pub(super) fn load(fields: &mut Reader<'_>) -> Result<(Arena, Names, Names), Problem> {
    let mut clearance = 0.5;
    fields.set("clearance", &mut clearance, 0.001..=FAR)?;
    let obstacles = fields.each("obstacles", MAX_THINGS, |fields| {
        Ok(Rect::between(*fields.point("from")?, *fields.point("to")?))
    })?;
    let arena = Arena::new(obstacles, clearance);

    let (mut path_names, mut cover_names) = (Names::new("path"), Names::new("cover point"));
    let paths = fields.each("paths", MAX_THINGS, |fields| {
        path_names.add(&fields.required("id")?)?;
        path(fields, &arena)
    })?;
    let cover = fields.each("cover", MAX_THINGS, |fields| {
        cover_names.add(&fields.required("id")?)?;
        free(fields.point("at")?, &arena)
    })?;
    Ok((arena.furnished(paths, cover), path_names, cover_names))
}

/// Refuses a point that is in an obstacle.
pub(super) fn free(point: Spanned<Vec3>, arena: &Arena) -> Result<Vec3, Problem> {
    let Some(Rect { min, max }) = arena.obstacle_at(*point) else { return Ok(*point) };
    let hint =
        format!("the obstacle reaches from ({}, {}) to ({}, {})", min.x, min.y, max.x, max.y);
    Err(Problem::at(point.span, "this point is in an obstacle").hint(hint))
}

/// Reads a path, and leads it round any obstacle between its points.
fn path(fields: &mut Reader<'_>, arena: &Arena) -> Result<Path, Problem> {
    let written: Spanned<Vec<Spanned<(f64, f64)>>> = fields.required("points")?;
    let is_closed = fields.optional("closed")?.unwrap_or(false);
    if !(2..=MAX_PATH_POINTS).contains(&written.len()) {
        return Err(Problem::at(written.span, format!("a path has 2 to {MAX_PATH_POINTS} points")));
    }
    let mut points: Vec<Vec3> = Vec::new();
    for next in written.iter().chain(written.first().filter(|_| is_closed)) {
        let to = free(Spanned { value: point(next)?, span: next.span }, arena)?;
        let route = arena.route(points.last().copied().unwrap_or(to), to);
        points.extend(route.ok_or_else(|| {
            Problem::at(next.span, "there is no way to this point from the one before")
        })?);
    }
    points.truncate(points.len() - usize::from(is_closed));
    Ok(Path { points, is_closed })
}
