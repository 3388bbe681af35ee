//! Motion as a scenario writes it.

use std::sync::Arc;

use serde::Deserialize;
use waylay_core::kernel::{Stream, Time};
use waylay_core::value::{DataFile, Loader, Problem, Spanned, composed};
use waylay_netcode::motion::{
    Curve, Ends, Layout, Motion, Platformer, Up, Vec3, Waypoints, bounds, usual_speed,
};

use super::recording::{NO_FRAME_RATE, NO_ROTATIONS};
use super::{Columns, ReadOptions, Recording};

/// The most solids in a platformer's world.
const MAX_SOLIDS: usize = 1000;

/// The `motion` of an avatar.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum MotionSettings {
    /// Standing at one point.
    Still(Vec3),
    /// From point to point.
    Waypoints(Spanned<Waypoints>),
    /// A straight line, or with an acceleration a parabola.
    #[serde(alias = "Parabola")]
    Line {
        /// Where it starts. Default (0, 0).
        #[serde(default)]
        from: Vec3,
        /// Its velocity there. Default (6, 0).
        #[serde(default = "usual_velocity")]
        velocity: Vec3,
        /// Default (0, 0).
        #[serde(default)]
        acceleration: Vec3,
    },
    /// Round a circle.
    Circle(Lap),
    /// Round a figure of eight.
    Eight(Lap),
    /// A seeded body that runs and jumps.
    Platformer(Spanned<Platformer>),
    /// A recording, read with the default options.
    Recorded(Spanned<String>),
    /// A recording, with the options for reading it.
    Recording {
        /// The table.
        file: Spanned<String>,
        /// Which of its entities to follow.
        entity: Option<Spanned<String>>,
        /// Which column is which, such as `"t=Clock:ms,x=PosX"`.
        columns: Option<Spanned<String>>,
        /// Frames a second, if its times are frame numbers or each row is a frame.
        #[serde(default, deserialize_with = "bounds::rate")]
        frame_rate: Option<f64>,
        /// The length of step above which it has teleported. Default: worked out from the file.
        #[serde(default, deserialize_with = "bounds::positive")]
        teleport: Option<f64>,
        /// The axis that is up. Default: the one that it turns about most.
        up: Option<Up>,
    },
}

/// The size and pace of a closed curve.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lap {
    /// The middle. Default (0, 0).
    pub center: Vec3,
    /// Default 3.
    #[serde(deserialize_with = "bounds::positive")]
    pub radius: f64,
    /// The time of one lap. Default 4 s.
    #[serde(deserialize_with = "bounds::period")]
    pub period: Time,
}

impl Default for Lap {
    fn default() -> Lap {
        Lap { center: Vec3::ZERO, radius: 3.0, period: Time::from_secs(4) }
    }
}

fn usual_velocity() -> Vec3 {
    Vec3::flat(usual_speed(), 0.0)
}

impl Default for MotionSettings {
    fn default() -> MotionSettings {
        MotionSettings::Platformer(Spanned::default())
    }
}

/// Motion that has been loaded, and waits only for a seed.
#[derive(Clone, Debug)]
pub struct Mover {
    /// What there is to send about it. The tick rate and the header are the defaults.
    pub layout: Layout,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Fixed(Motion),
    Seeded(Platformer),
}

impl Mover {
    /// Its motion in a run that lasts `duration`.
    pub fn motion(&self, seed: u64, name: &str, duration: Time) -> Motion {
        match &self.kind {
            Kind::Fixed(motion) => motion.clone(),
            Kind::Seeded(body) => {
                body.track(Stream::named(seed, "platformer", name), duration.as_secs_f64()).into()
            }
        }
    }

    /// `motion`, which is flat unless one of `points` has a `z`.
    fn fixed(motion: impl Into<Motion>, speed: f64, points: &[Vec3]) -> Mover {
        let three_d = points.iter().any(|point| point.z != 0.0);
        let speed = if speed > 0.0 { speed } else { usual_speed() };
        let layout = Layout { three_d, facing: true, speed, ..Layout::default() };
        Mover { layout, kind: Kind::Fixed(motion.into()) }
    }
}

impl MotionSettings {
    /// What is wrong with the first setting that the others leave without effect, if there is one.
    fn idle_setting(&self) -> Option<Problem> {
        let (span, settings) = match self {
            MotionSettings::Waypoints(route) => {
                let is_still = route.points.iter().all(|point| *point == route.points[0]);
                let why = "when the points are all in one place";
                let settings = vec![
                    ("speed", is_still && route.speed != usual_speed(), why),
                    ("pause", is_still && route.pause > Time::ZERO, why),
                    ("ends", is_still && route.ends != Ends::Loop, why),
                ];
                (route.span, settings)
            }
            MotionSettings::Platformer(body) => {
                let never_lands = body.world.gravity == 0.0 || body.world.solids.is_empty();
                let has_jump = ![0.0, Platformer::default().jump].contains(&body.jump);
                let has_depth = body.world.solids.iter().any(|it| [it.from.z, it.to.z] != [0.0; 2]);
                let settings = vec![
                    ("jump", has_jump && never_lands, "without gravity and a solid to stand on"),
                    ("z", has_depth, "on a solid, which reaches without end along it"),
                ];
                (body.span, settings)
            }
            _ => return None,
        };
        let (name, _, why) = settings.into_iter().find(|(_, is_idle, _)| *is_idle)?;
        let problem = Problem::at(span, format!("`{name}` has no effect {why}"));
        Some(problem.hint(format!("remove `{name}`")))
    }

    /// Loads the motion of the entity called `name`.
    pub fn load(
        &self,
        name: &Spanned<String>,
        loader: &mut Loader<'_>,
        recordings: &mut Recordings,
    ) -> Result<Mover, Problem> {
        self.idle_setting().map_or(Ok(()), |problem| loader.refuse(problem))?;
        let round =
            |lap: &Lap, curve: Curve| Mover::fixed(curve, curve.at(0.0).1.length(), &[lap.center]);
        Ok(match self {
            MotionSettings::Still(at) => {
                Mover::fixed(Waypoints::new([*at], 1.0).track(), 0.0, &[*at])
            }
            MotionSettings::Waypoints(route) if route.points.is_empty() => {
                return Err(Problem::at(name.span, "this has no waypoints")
                    .hint("list some, as in `points: [(0, 0), (10, 0)]`"));
            }
            MotionSettings::Waypoints(route) => {
                Mover::fixed(route.track(), route.speed, &route.points)
            }
            &MotionSettings::Line { from, velocity, acceleration } => {
                let (curve, speed) =
                    (Curve::Parabola { from, velocity, acceleration }, velocity.length());
                Mover::fixed(
                    curve,
                    speed.max(acceleration.length()),
                    &[from, velocity, acceleration],
                )
            }
            MotionSettings::Circle(lap @ Lap { center, radius, period }) => round(
                lap,
                Curve::Circle { center: *center, radius: *radius, period: period.as_secs_f64() },
            ),
            MotionSettings::Eight(lap @ Lap { center, radius, period }) => round(
                lap,
                Curve::Eight { center: *center, radius: *radius, period: period.as_secs_f64() },
            ),
            MotionSettings::Platformer(body) => platformer(body)?,
            MotionSettings::Recorded(file) => {
                recordings.follow(file, ReadOptions::default(), (name, None), loader)?
            }
            MotionSettings::Recording { file, entity, columns, frame_rate, teleport, up } => {
                let parse = |text: &Spanned<String>| {
                    text.parse::<Columns>().map_err(|problem| problem.or_at(text.span))
                };
                let columns = columns.as_ref().map(parse).transpose()?.unwrap_or_default();
                let options =
                    ReadOptions { columns, frame_rate: *frame_rate, teleport: *teleport, up: *up };
                recordings.follow(file, options, (name, entity.as_ref()), loader)?
            }
        })
    }
}

fn platformer(body: &Spanned<Platformer>) -> Result<Mover, Problem> {
    if body.world.solids.len() > MAX_SOLIDS {
        return Err(Problem::at(body.span, format!("a world has at most {MAX_SOLIDS} solids")));
    }
    let layout = Layout {
        three_d: body.start.z != 0.0,
        facing: true,
        head: true,
        speed: body.speed,
        world: Some(body.world.clone()),
        ..Layout::default()
    };
    Ok(Mover { layout, kind: Kind::Seeded(body.value.clone()) })
}

/// The recordings that a scenario has read, so that each is parsed once and its entities are
/// dealt out in turn.
#[derive(Default)]
pub struct Recordings(Vec<Dealt>);

struct Dealt {
    key: (String, ReadOptions),
    recording: Arc<Recording>,
    /// Each entity's track, made to repeat, once something follows it.
    looped: Vec<Option<Motion>>,
    followers: usize,
}

/// Reads a scenario's recording. In format 1 and in old logs, frames are 60 a second by default. A
/// file of an old log that is refused even so is `None`.
fn read(
    file: &DataFile,
    options: &ReadOptions,
    loader: &mut Loader<'_>,
) -> Result<Option<Arc<Recording>>, Problem> {
    let problem = match loader.parsed(file, options, || Recording::read(file, options)) {
        Ok(recording) => return Ok(Some(recording)),
        Err(problem) => problem,
    };
    if problem.message().ends_with(NO_ROTATIONS) {
        loader.refuse(problem)?;
        return read(file, &ReadOptions { up: None, ..options.clone() }, loader);
    }
    let lacks_rate = problem.message().ends_with(NO_FRAME_RATE);
    if !(loader.is_of_format_1 && lacks_rate) {
        loader.refuse(problem)?;
    }
    match (lacks_rate, options.frame_rate) {
        (true, None) => {
            read(file, &ReadOptions { frame_rate: Some(60.0), ..options.clone() }, loader)
        }
        // A rate that has no effect was once passed over.
        (false, Some(_)) => {
            Ok(Recording::read(file, &ReadOptions { frame_rate: None, ..options.clone() })
                .ok()
                .map(Arc::new))
        }
        _ => Ok(None),
    }
}

impl Recordings {
    /// Follows the entity that is asked for, or else the one called `name`, or else the next.
    fn follow(
        &mut self,
        path: &Spanned<String>,
        options: ReadOptions,
        (name, entity): (&Spanned<String>, Option<&Spanned<String>>),
        loader: &mut Loader<'_>,
    ) -> Result<Mover, Problem> {
        let file = loader.read(path)?;
        let key = (file.path.clone(), options);
        let place = self.0.iter().position(|dealt| dealt.key == key).unwrap_or(self.0.len());
        if place == self.0.len() {
            let Some(recording) = read(&file, &key.1, loader).map_err(|it| it.or_at(path.span))?
            else {
                return MotionSettings::Still(Vec3::ZERO).load(name, loader, self);
            };
            loader.note(path, recording.summary());
            let looped = vec![None; recording.tracks.len()];
            self.0.push(Dealt { key, recording, looped, followers: 0 });
        }
        let Dealt { key, recording, looped, followers } = &mut self.0[place];
        let index = match entity {
            Some(entity) => {
                let entity = Spanned { value: composed(entity), span: entity.span };
                recording
                    .names
                    .find(&entity)
                    .or_else(|problem| loader.refuse(problem).map(|()| 0))?
            }
            None => recording.names.get(&composed(name)).unwrap_or(*followers % looped.len()),
        };
        *followers += 1;
        if looped.len() > 1 {
            loader
                .note(path, format_args!("{} follows {}", name.value, recording.names.name(index)));
        }
        let motion = match &looped[index] {
            Some(motion) => motion.clone(),
            None => Motion::Track(
                loader.parsed(&file, &(&key.1, index), || Ok(recording.looped(index)))?,
            ),
        };
        looped[index] = Some(motion.clone());
        Ok(Mover { layout: recording.layout.clone(), kind: Kind::Fixed(motion) })
    }
}
