//! A game for two people, each in a terminal of their own. Steer with the arrows, and quit with q.
//!
//! ```text
//! cargo run --example cycles -- ana 127.0.0.1:7001 127.0.0.1:7002 ana.waylog
//! cargo run --example cycles -- ben 127.0.0.1:7002 127.0.0.1:7001
//! ```
//!
//! Those are a player, its own address, the other's, and a new file for its log. Between two
//! machines, both need the same `WAYLAY_KEY`. With other arguments this is the game's `waylay`
//! command, as in `replay ana.waylog`.

mod game;
mod screen;

use std::error::Error;
use std::fs::File;
use std::process::ExitCode;
use std::time::Duration;

use crossterm::style::Stylize;
use waylay::run::GameModel;
use waylay_play::{Event, GameSession, Match, Udp};

use self::game::Cycles;
use self::screen::{COLOURS, Key, Screen};

const PLAYERS: [&str; 2] = ["ana", "ben"];

fn main() -> ExitCode {
    let arguments =
        Vec::from_iter(std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()));
    if arguments.first().is_none_or(|first| !PLAYERS.contains(&first.as_str())) {
        return waylay_cli::main::<GameModel<Cycles>>();
    }
    play(&arguments).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn play(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [me, here, there, log @ ..] = arguments else {
        return Err("give a player, its own address, and the other's".into());
    };
    let other = PLAYERS[usize::from(me == PLAYERS[0])];
    let mut builder = Match::new(PLAYERS).input_delay(1).rollback(12).session::<Cycles>(me)?;
    if let Ok(key) = std::env::var("WAYLAY_KEY") {
        builder = builder.key(key.parse()?);
    }
    if let Some(log) = log.first() {
        builder = builder.log(File::create_new(log)?);
    }
    let mut session = builder.start(Udp::bind(here)?, [(other, there.parse()?)])?;

    let mut screen = Screen::open()?;
    while !session.is_over() {
        for key in screen.keys()? {
            match key {
                Key::Turn(turn) => session.input(&turn)?,
                Key::Quit => session.leave(),
            }
        }
        session.advance()?;
        if let Some(Event::Refused(why)) =
            session.events().iter().find(|it| matches!(it, Event::Refused(_)))
        {
            return Err(why.clone().into());
        }
        screen.draw(session.shown(), &status(&session, other))?;
        std::thread::sleep(Duration::from_millis(8));
    }
    Ok(session.close_log()?)
}

fn status(session: &GameSession<Cycles>, other: &str) -> String {
    let round_trip =
        session.link(other).filter(|link| link.is_connected).and_then(|it| it.round_trip);
    let (Some(game), Some(round_trip)) = (session.shown(), round_trip) else {
        return format!("waiting for {other}; q quits");
    };
    let [ana, ben] =
        [0, 1].map(|it| format!("{} {}", PLAYERS[it], game.riders[it].score).with(COLOURS[it]));
    let ready = if game.pause > 0 { "   get ready" } else { "" };
    format!(
        "{ana}  {ben}   ping {:.0} ms   arrows steer, q quits{ready}",
        round_trip.as_millis_f64()
    )
}
