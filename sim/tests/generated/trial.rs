//! Runs one generated scenario. No invariant may break, and once its faults are over, everyone must
//! be back in play and show the same plans and bots.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use waylay::bots::Bots;
use waylay::coop::strict::Strict;
use waylay::coop::{Coop, Peer};
use waylay::kernel::{PeerSet, Time};
use waylay::lockstep::Lockstep;
use waylay::log::{Detail, Story};
use waylay::net::World;
use waylay::run::{Model, SCRIPT_DONE, Scenario};
use waylay_coop::plans::Plans;
use waylay_netcode::bots::Life;

use crate::common::{Events, TallyModel};
use crate::scenario::Generated;

/// How much longer a scenario is run if its peers have not agreed by its end, in milliseconds.
const OVERTIME: u32 = 30_000;

/// The metrics that say whether a check had anything to look at.
const METRICS: [&str; 6] = [
    "bots.totals_checked",
    "commit.count",
    "commit.saved_ms",
    "lockstep.rollbacks",
    "motion.error_rms",
    "moves.conflicts",
];

#[derive(Clone)]
pub struct Failure {
    pub kind: String,
    pub detail: String,
    pub seed: u64,
    /// The file that shows it again.
    pub scenario: String,
}

/// The corners that the scenario is in, and the events and metrics that it reached.
type Reached = BTreeSet<String>;

/// With `tells_story`, it also prints what happened.
pub fn run(generated: &Generated, tells_story: bool) -> Result<Reached, Failure> {
    let attempt = |duration| {
        let scenario = generated.text(duration, "");
        let played = catch_unwind(AssertUnwindSafe(|| match generated.is_tally {
            true => play::<TallyModel>(generated, &scenario, tells_story),
            false => play::<Coop>(generated, &scenario, tells_story),
        }));
        let played = played.unwrap_or_else(|_| Err(("a panic".into(), "as printed above".into())));
        played.map_err(|(kind, detail)| Failure { kind, detail, seed: generated.seed, scenario })
    };
    match attempt(generated.duration) {
        Err(failure) if failure.kind.starts_with("at the end") => {
            attempt(generated.duration + OVERTIME)
        }
        result => result,
    }
}

/// The kind of a failure, and its detail.
type Complaint = (String, String);

fn play<M: Subject>(
    generated: &Generated,
    text: &str,
    tells_story: bool,
) -> Result<Reached, Complaint> {
    let refusal = |problem: waylay::value::Problem| {
        (format!("refused: {}", problem.message()), problem.to_line())
    };
    let scenario = Scenario::<M>::parse(text).map_err(refusal)?;
    let (players, end) = (scenario.settings.lobby().players, scenario.settings.duration);
    let mut events = Events::default();
    let mut run = scenario.start(generated.seed, &mut events);
    run.advance_to(end);
    let agreement = M::agreement(generated, run.world(), players);
    let outcome = run.finish();
    if tells_story {
        let mut story = Story::new(Detail::Overall);
        scenario.run(generated.seed, &mut story);
        println!("{story}");
    }

    // A random fault may well keep a step of the script from being done.
    if let Some(broken) = outcome.violations.iter().find(|broken| broken.invariant != SCRIPT_DONE) {
        return Err((broken.invariant.clone(), format!("at {}: {}", broken.time, broken.message)));
    }
    let mut reached = Reached::from_iter(generated.corners.iter().map(ToString::to_string));
    reached.extend(
        BTreeSet::from_iter(events.0.iter().map(|event| event.name())).into_iter().map(Into::into),
    );
    reached.extend(
        METRICS.into_iter().filter(|name| outcome.metric(name) > Some(0.0)).map(Into::into),
    );
    let first_ticks = events.like("PeerLeft").into_iter().filter_map(|event| event.tick);
    reached.extend(
        first_ticks.filter(|tick| tick.0 <= 1).map(|_| "a departure at the very start".into()),
    );

    // A fault that waits for an event can come at any time.
    let is_calm = events.like("Script").iter().all(|step| end - step.time > Time::from_secs(3));
    if is_calm && !generated.faults.is_lasting && outcome.metric("lockstep.quorum") == Some(1.0) {
        agreement?;
        reached.insert("agreement at the end".into());
    }
    Ok(reached)
}

/// A model whose peers can be compared.
trait Subject: Model {
    fn agreement(
        generated: &Generated,
        world: &World<Self::Node>,
        players: PeerSet,
    ) -> Result<(), Complaint>;
}

fn require(holds: bool, kind: &str, detail: impl std::fmt::Debug) -> Result<(), Complaint> {
    holds.then_some(()).ok_or_else(|| (format!("at the end {kind}"), format!("{detail:?}")))
}

fn all_play<N>(
    world: &World<N>,
    players: PeerSet,
    is_member: fn(&N) -> bool,
) -> Result<(), Complaint> {
    let outside = players.filter(|player| world.node(player).is_some_and(|node| !is_member(node)));
    require(outside.is_empty(), "a player is not back in", world.roster().names_of(outside))
}

impl Subject for TallyModel {
    fn agreement(
        _: &Generated,
        world: &World<Self::Node>,
        players: PeerSet,
    ) -> Result<(), Complaint> {
        all_play(world, players, |node| node.lockstep.is_member())
    }
}

impl Subject for Coop {
    fn agreement(
        generated: &Generated,
        world: &World<Peer>,
        players: PeerSet,
    ) -> Result<(), Complaint> {
        all_play(world, players, |peer| peer.part::<Lockstep<Strict>>().is_member())?;
        let relay = generated.session.relay.and_then(|relay| world.roster().get(relay));
        let showing = world.live().filter(|peer| players.contains(peer) || Some(peer) != relay);
        let peers = Vec::from_iter(showing.into_iter().filter_map(|peer| world.node(peer)));
        if generated.game.plans_settle {
            same_plans(world, &peers)?;
        }
        // With no player left, nobody decides for the bots or can tell an observer of them.
        if generated.game.health_settles && !(players & world.live()).is_empty() {
            same_bots(&peers)?;
        }
        Ok(())
    }
}

fn same_plans(world: &World<Peer>, peers: &[&Peer]) -> Result<(), Complaint> {
    for peer in peers {
        let setup = peer.part::<Lockstep<Strict>>().setup();
        for side in setup.start().turns.side_ids() {
            let owner = setup.field.side(side).player.and_then(|player| world.node(player));
            if let Some((owner, copy)) = owner.zip(peer.part::<Plans>().whiteboards().queue(side)) {
                let is_same = owner.part::<Plans>().whiteboards().queue(side) == Some(copy);
                require(is_same, "a copy of plans differs", setup.field.side_name(side))?;
            }
        }
    }
    Ok(())
}

/// Each peer must show all of the bots that its strict state has alive, with the same health.
fn same_bots(peers: &[&Peer]) -> Result<(), Complaint> {
    let health = |peer: &&Peer| {
        let assignments = peer.part::<Lockstep<Strict>>().state()?.state().bots.assignments();
        let shown =
            BTreeSet::from_iter(peer.part::<Bots>().iter().map(|bot| (bot.id(), bot.health())));
        (shown.len() == assignments.iter().filter(|bot| bot.life == Life::Alive).count())
            .then_some(shown)
    };
    let views = Vec::from_iter(peers.iter().map(health));
    require(
        views.iter().all(|view| view.is_some() && *view == views[0]),
        "the bots differ",
        &views,
    )?;
    let mut shown = views.iter().flatten().flatten();
    require(shown.all(|&(_, health)| health > 0), "a bot lives on with no health", &views)
}
