//! Reads the `avatars` and the `view` of a scenario's game.

use serde::Deserialize;
use waylay_core::kernel::Time;
use waylay_core::value::{Fields, Loader, Problem, Spanned, Value};
use waylay_import::motion::{MotionSettings, Recordings};
use waylay_netcode::avatars::{Avatar, Setup, View};
use waylay_netcode::motion::{Layout, Sending, Smoothing, Strategy};

use crate::scenario::Settings;

#[derive(Deserialize)]
struct AvatarSettings {
    id: Spanned<String>,
    owner: Spanned<String>,
    #[serde(default)]
    may_own: Vec<Spanned<String>>,
    #[serde(default)]
    motion: MotionSettings,
    #[serde(default)]
    smoothing: Smoothing,
    #[serde(default)]
    send: Spanned<Sending>,
}

#[derive(Default, Deserialize)]
struct ViewSettings {
    frame_rate: Option<Spanned<u32>>,
    warm_up: Option<Time>,
    within: Option<Time>,
}

/// Takes `avatars` and `view` from the fields of a scenario's `game`, as the built-in game does.
pub fn load(
    game: &mut Fields<'_>,
    settings: &Settings,
    loader: &mut Loader<'_>,
) -> Result<Setup, Problem> {
    let (written_view, usual) = (game.value("view"), View::default());
    let written: ViewSettings = written_view.map(Value::read).transpose()?.unwrap_or_default();
    let frame_rate = written.frame_rate.unwrap_or(usual.frame_rate.into());
    let view = View {
        frame_rate: *frame_rate,
        warm_up: written.warm_up.unwrap_or(usual.warm_up.min(settings.duration / 2)),
        within: written.within.unwrap_or(usual.within),
    };
    let mut setup = Setup::new(settings.lobby(), view).map_err(|it| it.or_at(frame_rate.span))?;

    let (avatars, mut recordings) = (game.list("avatars")?, Recordings::default());
    for written in avatars {
        let avatar = read_avatar(written, settings, loader, &mut recordings)?;
        setup = setup.with(avatar).map_err(|problem| problem.or_at(written.span))?;
    }
    for (avatar, written) in avatars.iter().enumerate() {
        if !setup.is_watched(avatar) {
            refuse_fields(written, &["smoothing", "send"], "no other peer shows it", loader)?;
        }
        setup.refuse_idle_settings(avatar, written, loader)?;
    }
    if let Some(written) = written_view {
        refuse_idle_view(written, &setup, settings.duration, loader)?;
    }
    Ok(setup)
}

fn read_avatar(
    written: &Value,
    settings: &Settings,
    loader: &mut Loader<'_>,
    recordings: &mut Recordings,
) -> Result<Avatar, Problem> {
    let AvatarSettings { id, owner, may_own, motion, smoothing, send } = written.read()?;
    let mover = motion.load(&id, loader, recordings)?;
    let owner = settings.roster().find(&owner)?;
    let may_own = may_own.iter().map(|name| match settings.roster().find(name)? {
        peer if peer == owner => Err(Problem::at(name.span, "this is its owner already")),
        peer => Ok(peer),
    });
    let (strategy, tick_rate) =
        (Strategy { smoothing, send: send.value }, settings.lobby().tick_rate);
    strategy.check(tick_rate).map_err(|problem| problem.or_at(send.span))?;
    strategy.check_preset(tick_rate, (&id, written), loader)?;
    let duration = settings.duration;
    Ok(Avatar {
        name: id.clone(),
        owner,
        may_own: may_own.collect::<Result<_, _>>()?,
        strategy,
        layout: Layout { header: settings.network.header.into(), ..mover.layout.clone() },
        start: mover.motion(0, "", Time::ZERO).sample(0.0, 0.0),
        motion: Box::new(move |seed| mover.motion(seed, &id, duration)),
    })
}

fn refuse_idle_view(
    written: &Value,
    setup: &Setup,
    duration: Time,
    loader: &Loader<'_>,
) -> Result<(), Problem> {
    if setup.names().is_empty() {
        let all = ["frame_rate", "warm_up", "within"];
        refuse_fields(written, &all, "there are no `avatars`", loader)
    } else if !(0..setup.names().len()).any(|avatar| setup.is_watched(avatar)) {
        refuse_fields(written, &["warm_up", "within"], "no peer shows another's avatar", loader)
    } else if let Some(warm_up) = written.field("warm_up")
        && warm_up.read::<Option<Time>>()? >= Some(duration)
    {
        let message = format!("the run ends after {duration}, so no frame is measured");
        let problem = Problem::at(warm_up.span, message);
        loader.refuse(problem.hint("shorten `warm_up`, or lengthen `duration`"))
    } else {
        Ok(())
    }
}

/// Refuses any of the fields called `names` that `record` has, since they have no effect.
fn refuse_fields(
    record: &Value,
    names: &[&str],
    reason: &str,
    loader: &Loader<'_>,
) -> Result<(), Problem> {
    names.iter().filter_map(|name| Some((name, record.field(name)?))).try_for_each(
        |(name, value)| {
            let problem =
                Problem::at(value.span, format!("`{name}` has no effect, since {reason}"));
            loader.refuse(problem.hint(format!("remove `{name}`")))
        },
    )
}
