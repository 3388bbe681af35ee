//! The invariants, shown to catch planted bugs, and secrecy checked again on raw bytes.

use std::sync::Arc;

use waylay::checks::{Check, Report, Vocabulary};
use waylay::coop::strict::Strict;
use waylay::coop::{self, Coop, Peer};
use waylay::kernel::{
    Context, Failure, Identity, Lane, Moment, Node, Packet, PeerId, PeerSet, wire,
};
use waylay::lockstep::Lockstep;
use waylay::moves::{SideId, Submission};
use waylay::net::Channels;
use waylay::run::{Model, Scenario};
use waylay::scenario::Settings;
use waylay::tactics::{self, UnitId, hex};
use waylay::value::{Loader, Problem, Value};
use waylay::whiteboard::{self, Alliances, Position, Sharing, Whiteboards};
use waylay_coop::plans;
use waylay_coop::strict::{Command, Order};

use crate::orchard::Orchard;

const EVE: PeerId = PeerId(2);

fn broken<M: Model>(fields: &str) -> Vec<String> {
    let text = format!(r#"Scenario(name: "test", peers: ["ana", "ben", "eve"], {fields})"#);
    let outcome =
        Scenario::<M>::parse(&text).unwrap_or_else(|problem| panic!("{problem}")).run(1, &mut ());
    assert!(outcome.verdicts.iter().all(|verdict| verdict.held), "{:?}", outcome.verdicts);
    outcome.violations.into_iter().map(|violation| violation.invariant).collect()
}

/// The built-in game, with players who can misbehave, and a check that searches every packet.
struct Careless(Coop);

enum Deed {
    Proper(coop::Action),
    Send(Submission<Order>),
}

/// Names each peer to which the last hexes of the rider's route are delivered.
struct Search;

impl Check<Peer> for Search {
    fn watches_packets(&self) -> bool {
        true
    }

    fn delivered(&mut self, at: Moment, packet: Packet<'_>, report: &mut Report) {
        let mut secret = Vec::new();
        wire::append(&mut secret, &[hex(10, 1), hex(11, 1), hex(12, 1)]).unwrap();
        if packet.bytes.windows(secret.len()).any(|bytes| bytes == secret) {
            report.violate(&format!("{} has it", report.roster.name(at.peer).clone()), at.time, "");
        }
    }
}

impl Model for Careless {
    const NAME: &'static str = "careless";
    type Node = Peer;
    type Action = Deed;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Self, Problem> {
        Coop::load(section, settings, loader).map(Careless)
    }

    fn node(&self, identity: &Identity) -> Peer {
        self.0.node(identity)
    }

    fn action(&self, peer: PeerId, action: &Value) -> Result<Deed, Problem> {
        let (last, chained) = match action.name() {
            "WholeRoute" => (12, false),
            "Chained" => (1, true),
            _ => return self.0.action(peer, action).map(Deed::Proper),
        };
        let path = (1..=last).map(|x| hex(x, 1)).collect();
        let order =
            Order::Board(tactics::Order::Move { unit: UnitId(0), path, skip_sighted: false });
        Ok(Deed::Send(Submission { order, chained, tag: 99 }))
    }

    fn act(&self, peer: &mut Peer, deed: &Deed, cx: &mut Context<'_>) -> Result<(), Failure> {
        match deed {
            Deed::Proper(action) => self.0.act(peer, action, cx),
            Deed::Send(submission) => {
                let lockstep: &mut Lockstep<Strict> = peer.get_mut().unwrap();
                lockstep.submit(&Command::Commit(submission.clone()), cx)
            }
        }
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.0.declare(vocabulary);
    }

    fn checks(&self, seed: u64) -> Vec<Box<dyn Check<Peer>>> {
        self.0.checks(seed).into_iter().chain([Box::new(Search) as _]).collect()
    }
}

fn rider(action: &str) -> Vec<String> {
    broken::<Careless>(&format!(
        r#"duration: "5s", game: (board: (map: ["............"],
            sides: [(id: "ana"), (id: "ben"), (id: "eve", team: "raiders")],
            units: [(id: "rider", side: "ana", at: (1, 1), moves: 4)]), plans: (batch: true)),
        script: [
            At("500ms", Act("ana", Plan(Move(unit: "rider", to: (12, 1))))),
            At("1s", Act("ana", {action})),
            At("2s", Crash("eve")), At("3s", Rejoin("eve")),
        ], expect: [Happens(StateTransferred)]"#
    ))
}

#[test]
fn the_rest_of_a_route_reaches_an_ally_and_no_opponent() {
    assert_eq!(rider("CommitAll"), ["ben has it"]);
}

#[test]
fn a_commit_that_tells_an_opponent_too_much_is_caught() {
    assert_eq!(rider("WholeRoute")[..3], ["ben has it", "eve has it", "plans.secret"]);
    assert_eq!(rider("Chained"), ["ben has it", "plans.secret"]);
}

/// A game of its own that shares plans of the orchard, and can have one bug.
struct Sharers {
    bug: String,
}

struct Sharer {
    whiteboards: Whiteboards<Orchard>,
    channels: Channels,
    bug: String,
}

const LANE: Lane = plans::LANE;

/// Ana plays two sides: one with ben, and one with eve.
fn alliances(bug: &str) -> Arc<Alliances> {
    let [ana, ben] = [0, 1].map(|peer| Some(PeerId(peer)));
    let other = u8::from(bug != "WrongTeam");
    Arc::new(Alliances::new(&[(ana, 0), (ben, 0), (Some(EVE), other), (ana, other)]))
}

impl Node for Sharer {
    fn start(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.channels.receive(packet, cx)?;
        while let Some(message) = self.channels.next_message(packet.from) {
            if self.bug != "Deaf" {
                self.whiteboards.receive(packet.from, message)?;
            }
        }
        self.wake(cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.whiteboards.publish(&mut self.channels, |_, _| {});
        self.channels.flush(cx);
        Ok(())
    }
}

impl Model for Sharers {
    const NAME: &'static str = "sharers";
    type Node = Sharer;
    type Action = ();

    fn load(section: &Value, _: &Settings, _: &mut Loader<'_>) -> Result<Sharers, Problem> {
        Ok(Sharers { bug: section.field("bug").map_or("", Value::name).to_owned() })
    }

    fn node(&self, identity: &Identity) -> Sharer {
        let whiteboards = Whiteboards::new(
            identity.me,
            identity.life,
            alliances(&self.bug),
            Sharing::Operations,
            false,
        );
        Sharer { whiteboards, channels: Channels::new(identity, LANE), bug: self.bug.clone() }
    }

    fn action(&self, _: PeerId, _: &Value) -> Result<(), Problem> {
        Ok(())
    }

    fn act(&self, node: &mut Sharer, _: &(), cx: &mut Context<'_>) -> Result<(), Failure> {
        for side in [SideId(0), SideId(3)] {
            let desk = node.whiteboards.desk_mut(side).expect("ana plays it");
            desk.plan(Position::EndOf(1), (0, 1, 1))?;
            if self.bug == "LostEdit" {
                desk.take_news().for_each(drop);
            }
        }
        node.wake(cx)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        whiteboard::declare(vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<Sharer>>> {
        whiteboard::checks(
            &alliances(""),
            PeerSet::all(3),
            Sharing::Operations,
            LANE,
            |node: &Sharer| &node.whiteboards,
        )
    }
}

#[test]
fn copies_that_stray_and_plans_sent_to_the_wrong_team_are_caught() {
    let with = |bug| {
        broken::<Sharers>(&format!(
            r#"duration: "25s", network: (latency: "40ms", jitter: "30ms", loss: 0.2), game: (bug: {bug}),
            script: [Every("700ms", Act("ana", Plan))]"#
        ))
    };
    assert_eq!(with("Nothing"), [""; 0]);
    assert_eq!(with("LostEdit"), ["plans.converge"]);
    assert_eq!(with("Deaf"), ["plans.converge"]);
    assert!(with("WrongTeam").contains(&"plans.secret".into()));
}

#[test]
fn only_a_fault_on_the_way_from_owner_to_ally_excuses_a_copy_that_stands_still() {
    let with = |bug, network, fault| {
        broken::<Sharers>(&format!(
            r#"duration: "25s", network: ({network}), game: (bug: {bug}),
            script: [At("100ms", {fault}), At("700ms", Act("ana", Plan))]"#
        ))
    };
    assert_eq!(with("Nothing", "", r#"Cut(from: "ana", to: "ben")"#), [""; 0]);
    assert_eq!(with("Nothing", r#"relay: "server""#, r#"Crash("server")"#), [""; 0]);
    assert_eq!(with("Nothing", r#"relay: "server""#, r#"Pause("server")"#), [""; 0]);
    assert_eq!(with("Nothing", r#"relay: "eve""#, r#"Crash("eve")"#), [""; 0]);
    assert_eq!(with("Deaf", "", r#"Disconnect("eve")"#), ["plans.converge"]);
    assert_eq!(with("Deaf", r#"relay: "server""#, r#"Pause("eve")"#), ["plans.converge"]);
}

#[test]
fn a_dead_relay_brings_only_the_note_about_the_quorum() {
    let scenario = Scenario::<Coop>::parse(include_str!("../cases/dead-relay.ron")).unwrap();
    let outcome = scenario.run(0, &mut ());
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
    assert_eq!(
        outcome.remarks,
        ["the run ended without a quorum: too few of the members are alive"]
    );
}
