//! `waylay play`

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use waylay::kernel::{Tick, Time};
use waylay::run::Model;
use waylay::value::Problem;
use waylay_play::Blueprint;

use super::{Held, Shell};
use crate::model::AnyScenario;
use crate::overrides::Overrides;
use crate::play::{self, Console, Network, NewLog, refused};
use crate::{Error, arguments, exec};

/// Play one peer of a scenario on a real UDP socket, in real time
///
/// Start it once for each peer, in any order. The match begins when all are there, and lasts for
/// the scenario's `duration`. A peer that is killed rejoins when it is started again. It does its
/// own steps of the script. The scenario's `network`, faults and expectations do not apply.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  waylay play duel.ron --as ana --address ana=127.0.0.1:7001 --address ben=127.0.0.1:7002 --log ana.waylog"
)]
pub struct Arguments {
    /// The scenario's file
    scenario: PathBuf,
    /// The peer to play
    #[arg(long = "as", value_name = "PEER")]
    me: String,
    #[command(flatten)]
    network: Network,
    /// Record this peer's view of the match here, as it goes. An earlier recording is renamed
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Go on with the match of this log, from its last tick. It is enough that one peer does
    #[arg(long, value_name = "LOG")]
    resume: Option<PathBuf>,
    /// Play on this seed, which the others then take [default: the scenario's, if it has one, or else a fresh one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    overrides: Overrides,
    /// Give up after this long with no match, or with no tick
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = arguments::timeout)]
    wait: Time,
    /// Print checksums and stalls as `@waylay` lines, for a run under --exec to check
    #[arg(long, conflicts_with = "json")]
    report: bool,
}

pub fn execute(arguments: Arguments, shell: Shell<'_>) -> Held {
    let Arguments { scenario: path, me, network, log, resume, seed, overrides, wait, report } =
        arguments;
    if shell.model.name == exec::Programs::NAME {
        return Err(Problem::new("an unmodified program has its own sockets")
            .hint("start it as it is")
            .into());
    }
    super::check_scenario(&path)?;
    let draft = overrides.draft(shell.disk, &path)?;
    // The session keeps it, and lasts as long as the command.
    let scenario: &'static dyn AnyScenario = Box::leak((shell.model.load)(&draft, shell.disk)?);
    let settings = scenario.settings();
    if settings.has_exact_inputs() {
        return Err(Error::file(
            &path,
            "its inputs are all settled: `run` plays it again, and --resume goes on from a log",
        ));
    }

    let blueprint = Blueprint {
        lobby: settings.lobby().clone(),
        lockstep: settings.lockstep.clone(),
        game: draft.tree.field("game").cloned().unwrap_or_default(),
        header: Box::new(|seed| scenario.header(seed)),
        node: Box::new(|identity| scenario.peer(identity)),
        act: |node, action, cx| node.act(action, cx),
        rebuilder: Box::new(|seed| scenario.rebuilder(seed)),
    };
    let mut builder = waylay_play::Builder::new(blueprint, &me).map_err(refused)?;
    let has_ticks = scenario.metrics().contains_key("lockstep.ticks");
    if has_ticks {
        builder =
            builder.last_tick(Tick(Tick::at(settings.duration, settings.lobby().tick_rate).0 - 1));
    }
    let own_seed = draft.tree.field("seed").filter(|_| resume.is_none()).map(|_| settings.seed);
    if let Some(seed) = seed.or(own_seed) {
        builder = builder.seed(seed);
    }
    if let Some(path) = &resume {
        let file = File::open(path).map_err(|error| Error::file(path, error))?;
        builder = builder.resume(BufReader::new(file)).map_err(|error| Error::file(path, error))?;
    }
    let (socket, addresses, key) = network.open(settings.lobby(), &me, shell.disk)?;
    if let Some(key) = key {
        builder = builder.key(key);
    }
    let log = log.map(|path| NewLog::create(path, shell.disk)).transpose()?;
    if let Some(log) = &log {
        builder = builder.log(log.file()?);
    }
    let mut session = builder.start(socket, addresses).map_err(refused)?;

    let mut console = Console::new(shell.out, scenario.header(0), (shell.json, report));
    let stop = play::run(&mut session, scenario, (has_ticks, wait), &mut console)?;
    let closed = session.close_log();
    let held = console.end(session.outcome(), session.seed(), stop)?;
    closed.map_err(|error| Problem::new(format!("the log is not whole: {error}")))?;
    Ok(held)
}
