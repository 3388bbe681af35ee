//! `[PEER=]COMMAND`: which command plays which peer, for `--program` and `--exec`.

use std::path::{Path, PathBuf};

use waylay::kernel::Roster;
use waylay::value::{Problem, Spanned};

#[derive(Clone)]
pub struct Part {
    pub written: String,
    /// With none, it plays each peer that no other does.
    pub peer: Option<String>,
    /// The program and its arguments. There is at least one.
    pub words: Vec<String>,
}

impl Part {
    pub fn parse(written: &str) -> Result<Part, String> {
        // An `=` further on belongs to the command: `python3 peer.py --rate=60`.
        let named = written.split_once('=').filter(|(peer, _)| !peer.contains([' ', '/', '\\']));
        let (peer, command) = named.map_or((None, written), |(peer, rest)| (Some(peer), rest));
        Ok(Part { written: written.to_owned(), ..Part::new(peer, command)? })
    }

    pub fn new(peer: Option<&str>, command: &str) -> Result<Part, String> {
        // On Windows a backslash is part of a path.
        let escaped = if cfg!(windows) { command.replace('\\', r"\\") } else { command.to_owned() };
        let words = shlex::split(&escaped).ok_or("a quote is not closed")?;
        words.first().ok_or("it names no program")?;
        Ok(Part { written: command.to_owned(), peer: peer.map(str::to_owned), words })
    }

    /// The files that it names, such as a script, when it is run in `folder`.
    pub fn files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        // A word may be `--flag=FILE`.
        let paths = self.words.iter().flat_map(|word| {
            word.split_once('=').map(|(_, path)| path).into_iter().chain([&**word])
        });
        paths.map(move |path| folder.join(path)).filter(|path| path.is_file())
    }

    /// A problem with this, which was given by `flag`.
    pub fn problem(&self, flag: &str, message: impl std::fmt::Display) -> Problem {
        Problem::new(waylay::value::plain(&format!("{flag} {:?}: {message}", self.written)))
    }
}

/// For each peer, the place among `parts` of the one that plays it, or the problem that none does.
pub fn cast(
    parts: &[&Part],
    roster: &Roster,
    flag: &str,
) -> Result<Vec<Result<usize, Problem>>, Problem> {
    for (place, part) in parts.iter().enumerate() {
        let peer = part.peer.as_deref();
        if let Some(Err(problem)) = peer.map(|peer| roster.find(&Spanned::<&str>::from(peer))) {
            let is_variable = peer.is_some_and(|name| !name.contains(char::is_lowercase));
            let hint =
                if is_variable { ". To set a variable, start the command with `env`" } else { "" };
            return Err(part.problem(flag, problem.to_line() + hint));
        } else if parts[..place].iter().any(|earlier| earlier.peer == part.peer) {
            let whom = peer.unwrap_or("every peer");
            return Err(part.problem(flag, format_args!("there is already a program for {whom}")));
        }
    }
    let place = |peer| parts.iter().position(|part| part.peer.as_deref() == peer);
    let places = roster.names().iter().map(|name| {
        place(Some(name)).or(place(None)).ok_or_else(|| {
            Problem::new(format!("no program plays {name:?}"))
                .hint(format!("add {flag} '{name}=COMMAND', or {flag} COMMAND for the rest"))
        })
    });
    Ok(places.collect())
}
