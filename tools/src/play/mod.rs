//! The loop of `play`: one session, its own steps of the script, and the signals that end it.

mod console;
mod network;
mod new_log;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use waylay::kernel::{Node, Tick, Time};
use waylay::run::OwnScript;
use waylay::value::Problem;
use waylay_play::{Event, Session};

pub use self::console::Console;
pub use self::network::Network;
pub use self::new_log::NewLog;
use crate::Error;
use crate::model::AnyScenario;
use crate::terminal::counted;

/// How long a peer that has been refused stays, so that the other side comes to know it too.
const TIME_TO_TELL: Duration = Duration::from_millis(600);

/// How long a peer may take to say goodbye.
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);

/// The error of a session that could not start.
pub fn refused(error: waylay_play::Error) -> Error {
    match error {
        waylay_play::Error::Setup(problem) => problem.into(),
        error => Problem::new(error.to_string()).into(),
    }
}

/// A flag that Ctrl-C sets. A second one ends the process.
fn interruption() -> std::io::Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}

fn duration(time: Time) -> Duration {
    Duration::from_micros(time.as_micros().max(0).unsigned_abs())
}

/// Plays until the session is over. Returns why it had to stop short, if it had to.
///
/// A game that `has_ticks` ends with its last, and any other once its time is up.
pub fn run<N: Node>(
    session: &mut Session<N>,
    scenario: &dyn AnyScenario,
    (has_ticks, wait): (bool, Time),
    console: &mut Console<'_>,
) -> Result<Option<String>, Error> {
    let (is_interrupted, mut script) = (interruption()?, scenario.own_script(session.me()));
    let (mut progress, mut refusal, mut left_at) = ((None, Instant::now()), None, None);
    console.begin(session)?;
    loop {
        if let Err(error) = session.advance() {
            console.tell(session)?;
            return Ok(Some(error.to_string()));
        }
        for event in session.events() {
            match event {
                Event::Emitted(event) => script.see(event),
                Event::Started { life } => {
                    skip_past_steps(&mut *script, (session, *life), scenario, console)?
                }
                Event::Refused(why) if session.seed().is_none() => {
                    _ = refusal.get_or_insert((why.clone(), Instant::now()))
                }
                _ => {}
            }
        }
        console.tell(session)?;
        let mut idle = Duration::MAX;
        if let Some(now) = session.time() {
            script.take_due(now).into_iter().for_each(|input| session.give(input));
            let end = if has_ticks { Time::NEVER } else { scenario.settings().duration };
            if now >= end {
                session.finish();
            }
            idle =
                duration(script.next_time().min(if now < end { end } else { Time::NEVER }) - now);
        }
        if is_interrupted.load(Relaxed) && left_at.is_none() {
            left_at = Some(Instant::now());
            session.leave();
        }
        let reached = session.observed().map(|(observed, _)| observed.next_tick);
        if progress.0 != reached || reached.is_some() && !has_ticks {
            progress = (reached, Instant::now());
        }

        if session.is_over() || left_at.is_some_and(|at| at.elapsed() > TIME_TO_LEAVE) {
            return Ok(None);
        } else if let Some((why, _)) = refusal.take_if(|(_, at)| at.elapsed() > TIME_TO_TELL) {
            let hint = "give every peer the same scenario, settings and addresses";
            return Err(Problem::new(why).hint(hint).into());
        } else if progress.1.elapsed() > duration(wait) {
            let what = reached.map_or("no match has begun".to_owned(), |tick| {
                format!("tick {tick} has not come")
            });
            return Ok(Some(format!("{what} in {wait}{}", console::missing(session))));
        }
        let idle = idle.min(session.idle_for());
        session.transport().wait(idle)?;
    }
}

/// Passes over the steps that were due before this peer joined, or before its match was resumed.
fn skip_past_steps<N: Node>(
    script: &mut dyn OwnScript,
    (session, life): (&Session<N>, u16),
    scenario: &dyn AnyScenario,
    console: &mut Console<'_>,
) -> Result<(), Error> {
    let (lobby, next_tick) =
        (scenario.settings().lobby(), session.observed().map_or(0, |it| it.0.next_tick.0));
    let since = match life > 0 || lobby.late.contains(session.me()) {
        true => session.time().unwrap_or_default(),
        false => Tick(next_tick.saturating_sub(1)).time(lobby.tick_rate),
    };
    match script.take_due(since - Time::from_micros(1)).len() {
        0 => Ok(()),
        steps => Ok(console.note(&format!(
            "it passes over {} of the script, due before it started",
            counted(steps as u64, "step")
        ))?),
    }
}
