//! The model whose peers are the command line's unmodified programs.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use waylay::checks::{Check, Report, Vocabulary, WorldView};
use waylay::kernel::{Context, Failure, Identity, Moment, PeerId};
use waylay::log::{DECLARED_LATER, PRINTED_EVENT};
use waylay::net::{LinkSpec, Network, Turns};
use waylay::run::{Model, SCRIPT_DONE};
use waylay::scenario::Settings;
use waylay::value::{Fields, Kind, Loader, Problem, Value};
use waylay_exec::{PRIVATE, Program};

use super::commands::Command;
use super::names::known_names;
use super::options::{Session, session};
use super::peer::{EXITED_EVENT, Peer, Remark, Role, UNREAD};
use super::placeholders::Placeholders;
use super::run::Run;
use crate::cast::{Part, cast};

const FLAG: &str = "--exec";

/// The tick rate of a scenario that gives none.
const USUAL_TICK_RATE: u32 = 60;

/// The model that `--exec` selects. It loads only under that flag.
pub struct Programs {
    session: Arc<Session>,
    /// By peer. A relay that only passes packets on has none.
    roles: Vec<Option<Arc<Role>>>,
}

impl Model for Programs {
    const NAME: &'static str = "exec";

    type Node = Peer;
    /// A line to type.
    type Action = String;

    fn load(game: &Value, settings: &Settings, loader: &mut Loader<'_>) -> Result<Self, Problem> {
        let session = session().ok_or_else(|| Problem::new("its peers need --exec"))?;
        let (roster, lobby) = (settings.roster(), settings.lobby());
        let parts = Vec::from_iter(session.commands.iter().map(|command| &command.part));
        Fields::of(game)?;
        let fields = game.as_fields().unwrap_or_default();
        let mut placeholders = Placeholders::new(settings, fields);
        let (mut roles, mut has_rest) = (Vec::new(), false);
        for (peer, place) in roster.all().into_iter().zip(cast(&parts, roster, FLAG)?) {
            let is_named = place.as_ref().is_ok_and(|&place| parts[place].peer.is_some());
            let only_relays =
                lobby.relay == Some(peer) && !lobby.players.contains(peer) && !is_named;
            has_rest |= !is_named && !only_relays;
            let role = |place: usize| role(&session.commands[place], peer, &mut placeholders);
            roles.push(if only_relays { None } else { Some(Arc::new(place.and_then(role)?)) });
        }

        if !has_rest && parts.iter().any(|part| part.peer.is_none()) {
            loader.note(
                &"peers".into(),
                "each has its own command, so the one for the rest is not run",
            );
        }
        for field in fields.iter().filter(|it| !placeholders.is_used(&format!("game.{}", it.name)))
        {
            let problem = Problem::at(
                field.name.span,
                format!("`{}` has no effect: no command uses it", field.name),
            );
            loader.refuse(problem.hint(format!("put {{game.{}}} in a command", field.name)))?;
        }
        if lobby.tick_rate != USUAL_TICK_RATE && !placeholders.is_used("tick_rate") {
            loader.note(
                &"tick_rate".into(),
                "it has no effect, since no command has {tick_rate} in it",
            );
        }
        if settings.network.header != Network::mesh(LinkSpec::default()).header {
            let problem = Problem::new(
                "`network.header` has no effect: a program's packets have real IP and UDP headers",
            );
            loader.refuse(problem.hint("take it out. For a tunnel, lower the `mtu`"))?;
        }
        Ok(Programs { session, roles })
    }

    fn node(&self, identity: &Identity) -> Peer {
        Peer::new(self.roles[identity.me.index()].clone())
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<String, Problem> {
        const USAGE: &str = r#"Type("a line")"#;
        if self.roles[peer.index()].is_none() {
            return Err(Problem::at(action.span, "no program runs on this relay"));
        } else if action.name() != "Type" {
            let problem = Problem::at(action.span, "an unmodified program can only be typed to");
            return Err(problem.hint(format!("write {USAGE}")));
        }
        match action.arguments(USAGE)? {
            [Value { kind: Kind::Text(line), .. }] => Ok(format!("{line}\n")),
            [other] => Err(other.not_a("text in quotes")),
        }
    }

    fn act(&self, node: &mut Peer, line: &String, _: &mut Context<'_>) -> Result<(), Failure> {
        node.type_in(line);
        Ok(())
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        vocabulary.is_open = true;
        vocabulary.event(PRINTED_EVENT, &["line".to_owned()]);
        vocabulary.check_patterns(check_line);
        vocabulary.event(EXITED_EVENT, &[]);
        known_names().declare(vocabulary);
        vocabulary.headlines(&[DECLARED_LATER]);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Peer>>> {
        vec![Box::new(Health)]
    }

    fn turns(&self, is_logged: bool) -> Option<Box<dyn Turns<Peer>>> {
        Some(Box::new(Run::new(self.session.clone(), self.roles.len(), is_logged)))
    }
}

/// Refuses a `Printed` that no line could match.
fn check_line(pattern: &Value) -> Result<(), Problem> {
    let Some(line) = pattern.field("line").filter(|_| pattern.name() == PRINTED_EVENT) else {
        return Ok(());
    };
    let text = match &line.kind {
        Kind::Tuple(name, items) if name == "Contains" && items.len() == 1 => &items[0],
        _ => line,
    };
    match &text.kind {
        Kind::Text(text) if !text.contains('\n') => Ok(()),
        Kind::Text(_) => Err(Problem::at(text.span, "a line has no line break in it")),
        _ => Err(text.not_a(r#"a whole line in quotes, or Contains("part of one")"#)),
    }
}

/// What `command` comes to for one peer.
fn role(
    command: &Command,
    peer: PeerId,
    placeholders: &mut Placeholders<'_>,
) -> Result<Role, Problem> {
    let Command { part, folder, home, environment } = command;
    if let Some(operator) = shell_operator(part) {
        let remedy = "no shell runs the command. Write sh -c '...', or put it in quotes";
        return Err(part.problem(FLAG, format_args!("`{operator}` would be an argument: {remedy}")));
    }
    let mut fill = |word: &String| {
        placeholders
            .fill(word, peer)
            .map(OsString::from)
            .map_err(|it| part.problem(FLAG, it.to_line()))
    };
    let arguments: Vec<OsString> = part.words.iter().map(&mut fill).collect::<Result<_, _>>()?;
    let given = environment.iter().map(|(name, value)| Ok((name.into(), fill(value)?)));
    let given: Vec<(OsString, OsString)> = given.collect::<Result<_, Problem>>()?;
    let hash = xxhash_rust::xxh3::xxh3_64(format!("{:?}", (&arguments[1..], &given)).as_bytes());
    let environment = BTreeMap::from_iter(usual_environment().chain(given));

    // A home folder has yet to be made, so a program is looked for where that is filled from.
    let base = home.as_ref().filter(|_| folder.starts_with(PRIVATE)).unwrap_or(folder);
    let found = which::which_in(&arguments[0], environment.get(&OsString::from("PATH")), base);
    let written = Path::new(&arguments[0]);
    let found = found.map_err(|_| part.problem(FLAG, why_not_found(written, base)))?;
    // A script sees this as its own name, so it has no link followed and no folder put before it.
    let path = if is_bare(written) { found } else { written.to_owned() };
    let environment = environment.into_iter().collect();
    Ok(Role {
        program: Program { path, arguments, environment, folder: folder.clone() },
        home: home.clone(),
        hash,
    })
}

/// A word of the command, with no quotes around it, that is meant for a shell.
fn shell_operator(part: &Part) -> Option<&'static str> {
    ["&&", "||", "|", "&", "<", ">", ">>", "2>", "2>&1"].into_iter().find(|&operator| {
        part.words.iter().any(|word| word == operator)
            && part.written.split_whitespace().any(|word| word == operator)
    })
}

/// Whether it is looked for on the `PATH`.
fn is_bare(name: &Path) -> bool {
    !name.as_os_str().as_encoded_bytes().contains(&b'/')
}

fn why_not_found(name: &Path, folder: &Path) -> String {
    let (is_bare, shown) = (is_bare(name), name.display());
    match folder.join(name).is_file() {
        true if is_bare => {
            format!("no program {shown} is on the PATH; for the file here, write ./{shown}")
        }
        true => format!("{shown} is not executable; try chmod +x"),
        false if is_bare => format!("no program {shown} is on the PATH"),
        false if name.is_absolute() => format!("there is no file {shown}"),
        false => format!("there is no file {shown} in {}", folder.display()),
    }
}

/// Nothing but `PATH` is inherited, so that a run does not depend on the shell that starts it.
fn usual_environment() -> impl Iterator<Item = (OsString, OsString)> {
    let fixed = [
        ("HOME", &*format!("{PRIVATE}/home")),
        ("TMPDIR", &format!("{PRIVATE}/tmp")),
        ("USER", "player"),
        ("LANG", "C.UTF-8"),
        ("TZ", "UTC"),
        ("TERM", "dumb"),
        ("NO_COLOR", "1"),
        // One run would leave files that the next reads.
        ("PYTHONDONTWRITEBYTECODE", "1"),
        // The search for leaks needs `ptrace`, and would fail a build with AddressSanitizer.
        ("ASAN_OPTIONS", "detect_leaks=0"),
    ]
    .map(|(name, value)| (name.into(), value.into()));
    fixed.into_iter().chain(std::env::var_os("PATH").map(|path| ("PATH".into(), path)))
}

/// A crash or a `fail` halts the run by itself. This gathers what else is to be said of programs.
struct Health;

impl Check<Peer> for Health {
    fn name(&self) -> &'static str {
        "no program crashes or fails"
    }

    fn is_invariant(&self) -> bool {
        true
    }

    fn witness(&mut self, _: Moment, fact: &dyn Any, report: &mut Report) {
        if let Some(Remark(remark)) = fact.downcast_ref() {
            report.remark(remark);
        }
    }

    fn finish(&mut self, world: &WorldView<'_, Peer>, report: &mut Report) {
        for peer in world.live() {
            if let Some(text) = world.node(peer).and_then(|node| node.output.unended()) {
                let name = world.roster().name(peer);
                report.remark(format!("{name} never ended the line {text:?}, so it is no event"));
            }
        }
        let has_halted = report.violations.iter().any(|it| it.invariant == "node.failed");
        let unread =
            world.live().filter(|peer| world.node(peer).is_some_and(Peer::has_unread_input));
        if let Some(peer) = unread.into_iter().next().filter(|_| !has_halted) {
            let name = world.roster().name(peer);
            report.violate(SCRIPT_DONE, world.now(), format_args!("on {name}, {UNREAD}"));
        }
    }
}
