//! `{server}`, `{game.rate}` and the other placeholders in a command.

use std::collections::BTreeSet;

use waylay::kernel::PeerId;
use waylay::scenario::Settings;
use waylay::value::{Field, Kind, Problem, Spanned, Value};
use waylay_exec::address_of;

/// What one scenario puts in commands.
pub struct Placeholders<'a> {
    settings: &'a Settings,
    game: &'a [Field],
    /// The names that have been filled in.
    used: BTreeSet<String>,
}

impl<'a> Placeholders<'a> {
    pub fn new(settings: &'a Settings, game: &'a [Field]) -> Placeholders<'a> {
        Placeholders { settings, game, used: BTreeSet::new() }
    }

    /// One word of the command of `me`, filled in.
    ///
    /// Braces are common in JSON and in code, so those around no known name are left alone. In a
    /// word that is neither, they are taken for a slip.
    pub fn fill(&mut self, word: &str, me: PeerId) -> Result<String, Problem> {
        let is_code = word.contains([' ', '\n', '"', '\'', '(', '$', '%']);
        let mut pieces = word.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or_default();
            let is_name = name.starts_with(char::is_alphabetic) && !name.contains([',', ':']);
            match self.value(name, me)?.filter(|_| !filled.ends_with('$')) {
                Some(value) => {
                    filled.extend([&value, rest]);
                    self.used.insert(name.to_owned());
                }
                None if is_name && !is_code || name.starts_with("game.") => {
                    return Err(self.unknown(name));
                }
                None => filled.extend(["{", piece]),
            }
        }
        Ok(filled)
    }

    fn value(&self, name: &str, me: PeerId) -> Result<Option<String>, Problem> {
        let roster = self.settings.roster();
        let address =
            |name, is_ipv6| Some(address_of(roster.get(name)?.index(), is_ipv6).to_string());
        let field = name
            .strip_prefix("game.")
            .and_then(|name| self.game.iter().find(|it| *it.name == name));
        let other = match name {
            "me" => Some(roster.name(me).to_string()),
            "tick_rate" => Some(self.settings.lobby().tick_rate.to_string()),
            _ => field.map(|field| as_argument(&field.value)).transpose()?,
        };
        Ok(address(name, false).or_else(|| address(name.strip_suffix(".ipv6")?, true)).or(other))
    }

    fn unknown(&self, name: &str) -> Problem {
        let peers = self.settings.roster().names().iter().map(str::to_owned);
        let fields = self.game.iter().map(|field| format!("game.{}", field.name));
        let known = peers.chain(fields).chain(["me", "tick_rate"].map(str::to_owned));
        let problem = Problem::unknown("placeholder", &Spanned::<&str>::from(name), known);
        match name.strip_prefix("game.") {
            Some(field) => {
                problem.continued(&format!(", since the scenario's `game` has no `{field}`"))
            }
            None => problem,
        }
    }

    /// Whether some command has this placeholder.
    pub fn is_used(&self, name: &str) -> bool {
        self.used.contains(name)
    }
}

fn as_argument(value: &Value) -> Result<String, Problem> {
    match (value.as_str(), &value.kind) {
        (Some(text), _) if !text.contains('\0') => Ok(text.to_owned()),
        (_, Kind::Bool(_) | Kind::Int(_) | Kind::Float(_)) => Ok(value.to_string()),
        _ => Err(value.not_a("text, a number, true or false, to put in a command")),
    }
}
