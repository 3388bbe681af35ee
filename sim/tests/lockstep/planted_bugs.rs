//! Each invariant can fail: a bug is planted in the game or around the lockstep, and is caught.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use waylay::checks::{Check, Vocabulary};
use waylay::kernel::{Context, Failure, Identity, Lobby, LobbySpec, Node, Packet, PeerId, Time};
use waylay::lockstep::{self, Config, Game, Step};
use waylay::run::{GameModel, GamePeer, Model};
use waylay::scenario::Settings;
use waylay::value::{Loader, Problem, Span, Value};

use crate::common::{Events, Tally, TallyCommand, TallyModel, load, play};

/// The invariants that `text` breaks, each with its message, and the run's events.
fn broken<M: Model>(text: &str) -> (Vec<String>, Events) {
    let mut events = Events::default();
    let violations = load::<M>(text).run(0, &mut events).violations;
    (
        violations
            .iter()
            .map(|violation| format!("{}: {}", violation.invariant, violation.message))
            .collect(),
        events,
    )
}

/// A game that shares a counter between peers, or leaves one out of its saved form.
#[derive(Serialize, Deserialize)]
struct Sloppy {
    gold: u32,
    #[serde(skip)]
    ticks_to_payday: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SloppySetup {
    shares_from: Option<u32>,
    /// What the second peer to step tick 50 does that the first does not.
    second: Option<Quirk>,
    shared: AtomicU32,
}

#[derive(Clone, Copy, Deserialize)]
enum Quirk {
    Objects,
    Speaks,
    MeasuresNan,
    CountsNan,
    CountsSamples,
}

#[derive(Serialize, Deserialize)]
enum SloppyEvent {
    Spoke,
}

impl Game for Sloppy {
    const NAME: &'static str = "sloppy";

    type Setup = SloppySetup;
    type Command = ();
    type Event = SloppyEvent;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<SloppySetup, Problem> {
        section.read()
    }

    fn declare(_: &SloppySetup, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.distribution("sloppy.ratio");
        vocabulary.metrics.counter("sloppy.total");
    }

    fn new(_: &SloppySetup, _: &Lobby, _: u64) -> Sloppy {
        Sloppy { gold: 0, ticks_to_payday: 0 }
    }

    fn step(&mut self, step: &mut Step<'_, Sloppy>) {
        self.ticks_to_payday = (self.ticks_to_payday + 1) % 400;
        self.gold += u32::from(self.ticks_to_payday == 0);
        if step.setup.shares_from == Some(step.tick.0) {
            self.gold += step.setup.shared.fetch_add(1, Ordering::Relaxed);
        }
        let is_second = || step.setup.shared.fetch_add(1, Ordering::Relaxed) == 1;
        match step.setup.second.filter(|_| step.tick.0 == 50) {
            Some(Quirk::MeasuresNan) => step.sample("sloppy.ratio", f64::NAN),
            Some(Quirk::CountsNan) => step.count("sloppy.total", f64::NAN),
            Some(Quirk::CountsSamples) => step.count("sloppy.ratio", 1.0),
            Some(Quirk::Objects) if is_second() => step.require(false, "sloppy.calm", "it objects"),
            Some(Quirk::Speaks) if is_second() => step.emit(SloppyEvent::Spoke),
            _ => {}
        }
    }
}

#[test]
fn state_shared_between_peers_is_caught_at_its_tick_and_the_peers_see_it_too() {
    let (broken, events) =
        broken::<GameModel<Sloppy>>(r#"(peers: ["a", "b"], game: (shares_from: 100))"#);

    assert_eq!(
        broken,
        [
            "lockstep.agreement: at tick 100, a and b disagree on the state, though their inputs are the same"
        ]
    );
    assert_eq!(events.like("Desync").len(), 2);
}

#[test]
fn a_desync_after_the_last_regular_checksum_is_caught() {
    let (broken, _) = broken::<GameModel<Sloppy>>(
        r#"(peers: ["a", "b"], lockstep: (hash_every: 500), game: (shares_from: 510))"#,
    );

    // Tick 540 is the first of the last second, and those after it are all hashed.
    assert!(
        broken.len() == 1
            && broken[0].starts_with("lockstep.agreement: from some tick of 501 to 541,"),
        "{broken:?}"
    );
}

#[test]
fn what_only_the_second_peer_to_step_a_tick_does_is_not_lost() {
    for (quirk, found) in [
        ("Objects", "sloppy.calm: on b, at tick 50, it objects"),
        ("Speaks", "lockstep.agreement: at tick 50, a and b disagree on the events,"),
        ("MeasuresNan", "metrics.declared: the model gives \"sloppy.ratio\" a NaN"),
        ("CountsNan", "metrics.declared: the model gives \"sloppy.total\" a NaN"),
        ("CountsSamples", "metrics.declared: the model counts \"sloppy.ratio\", which is a dist"),
    ] {
        let scenario = format!(r#"(peers: ["a", "b"], game: (second: {quirk}))"#);

        let (broken, _) = broken::<GameModel<Sloppy>>(&scenario);

        assert!(broken.len() == 1 && broken[0].starts_with(found), "{broken:?}");
    }
}

#[test]
fn state_left_out_of_the_saved_form_is_caught_when_it_first_matters() {
    assert!(broken::<GameModel<Sloppy>>(r#"(peers: ["a", "b", "c"])"#).0.is_empty());

    let (broken, _) =
        broken::<GameModel<Sloppy>>(r#"(peers: ["a", "b", "c"], script: [At("1s", Join("c"))])"#);

    assert!(
        broken.len() == 1 && broken[0].starts_with("lockstep.agreement: at tick 399,"),
        "{broken:?}"
    );
}

#[test]
fn state_left_out_of_the_saved_form_is_caught_under_rollback_too() {
    let scenario = |script| {
        format!(
            r#"(peers: ["a", "b"], lockstep: (input_delay: 0, rollback: 8), script: [{script}])"#
        )
    };
    assert!(broken::<GameModel<Sloppy>>(&scenario("")).0.is_empty());

    let (broken, _) = broken::<GameModel<Sloppy>>(&scenario(r#"At("1s", Act("a", ()))"#));

    assert!(
        broken.len() == 1 && broken[0].starts_with("lockstep.rollback: on b, at tick 399,"),
        "{broken:?}"
    );
}

/// What is said of the one invariant that a scenario of the sloppy game breaks.
fn details(rest: &str) -> Vec<String> {
    let outcome =
        load::<GameModel<Sloppy>>(&format!(r#"(peers: ["a", "b"], {rest})"#)).run(0, &mut ());
    let [violation] = outcome.violations.try_into().unwrap();
    violation.details
}

#[test]
fn a_copy_that_predicts_wrongly_names_the_fields() {
    let details =
        details(r#"lockstep: (input_delay: 0, rollback: 8), script: [At("1s", Act("a", ()))]"#);

    assert_eq!(details[1..], ["  gold: 1 on the confirmed copy, 0 on the predicted one"]);
}

#[test]
fn peers_that_differ_in_their_events_name_the_event() {
    let level = details("game: (second: Speaks)");
    let behind = details(
        r#"game: (second: Speaks), network: (relay: "a", latency: "25ms"), script: [At("0s", Slow("b", "50ms"))]"#,
    );

    assert_eq!(level[1], "the first event that differs: none on a, Spoke on b");
    assert_eq!(behind[1], "its events on b, where the story has those on a: Spoke");
}

#[test]
fn a_desync_says_who_has_run_on_from_a_saved_state_and_suspects_no_tick_before_it() {
    let text = |game: &str| format!(r#"(peers: ["a", "b"], {game} script: [At("1s", Join("b"))])"#);
    let (_, events) = broken::<GameModel<Sloppy>>(&text(""));
    let transfer = Value::parse(&events.like("StateTransferred")[0].text, Span::NOWHERE).unwrap();
    let tick = transfer.field("tick").unwrap();

    let scenario = text(&format!("game: (shares_from: {tick}),"));
    let violation = load::<GameModel<Sloppy>>(&scenario).run(0, &mut ()).violations.remove(0);

    assert!(violation.message.starts_with(&format!("at tick {tick}, a and b")), "{violation:?}");
    assert_eq!(violation.details[1], format!("b went on from a saved state at tick {tick}"));
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
enum Bug {
    Sound,
    /// The first two peers each take themselves for a quorum.
    SplitBrain,
    /// A byte of an input is changed as it is read.
    GarbledInput,
    /// After a second without packets, the socket is closed for good.
    GivesUp,
    /// A peer that is out of contact is waited for without end.
    NeverDrops,
    /// After five seconds, the lockstep is no longer polled.
    Freezes,
}

/// The tally game, with a bug in the code around its lockstep.
struct Buggy {
    sound: TallyModel,
    bug: Bug,
}

struct BuggyPeer {
    sound: GamePeer<Tally>,
    bug: Bug,
    last_heard: Time,
}

impl Model for Buggy {
    const NAME: &'static str = "buggy";

    type Node = BuggyPeer;
    type Action = TallyCommand;

    fn load(
        section: &Value,
        settings: &Settings,
        loader: &mut Loader<'_>,
    ) -> Result<Buggy, Problem> {
        Ok(Buggy { sound: GameModel::new(Arc::default(), settings, loader)?, bug: section.read()? })
    }

    fn node(&self, identity: &Identity) -> BuggyPeer {
        let mut config = self.sound.config.spec();
        if self.bug == Bug::SplitBrain {
            let relay = Some(identity.me.min(PeerId(1)));
            config.lobby = Lobby::new(LobbySpec { relay, ..config.lobby.spec() }).unwrap();
        } else if self.bug == Bug::NeverDrops {
            config.timeout = Time::from_secs(3600);
        }
        let config = Config::new(config).unwrap();
        let model = TallyModel { setup: self.sound.setup.clone(), config: Arc::new(config) };
        BuggyPeer { sound: model.node(identity), bug: self.bug, last_heard: Time::ZERO }
    }

    fn action(&self, _: PeerId, action: &Value) -> Result<TallyCommand, Problem> {
        action.read()
    }

    fn act(
        &self,
        node: &mut BuggyPeer,
        command: &TallyCommand,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        node.sound.lockstep.submit(command, cx)
    }

    fn declare(&self, vocabulary: &mut Vocabulary) {
        self.sound.declare(vocabulary);
    }

    fn checks(&self, _: u64) -> Vec<Box<dyn Check<BuggyPeer>>> {
        lockstep::checks(&self.sound.config)
    }
}

impl Node for BuggyPeer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.sound.start(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        let is_closed = cx.uptime() - self.last_heard > Time::from_secs(1);
        if self.bug == Bug::GivesUp && is_closed || self.is_frozen(cx) {
            return Ok(());
        }
        self.last_heard = cx.uptime();
        let mut bytes = packet.bytes.to_vec();
        if let Some(at) = bytes
            .windows(6)
            .position(|word| word == b"attack")
            .filter(|_| self.bug == Bug::GarbledInput)
        {
            bytes[at] = b'A';
        }
        self.sound.receive(Packet { bytes: &bytes, ..packet }, cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        if self.is_frozen(cx) { Ok(()) } else { self.sound.wake(cx) }
    }
}

impl BuggyPeer {
    fn is_frozen(&self, cx: &Context<'_>) -> bool {
        self.bug == Bug::Freezes && cx.uptime() > Time::from_secs(5)
    }
}

/// What `bug` breaks in a scenario that breaks nothing without it.
fn broken_by(bug: &str, rest: &str) -> Vec<String> {
    broken_among(r#""a", "b", "c""#, bug, rest)
}

fn broken_among(peers: &str, bug: &str, rest: &str) -> Vec<String> {
    let run = |bug| {
        broken::<Buggy>(&format!(r#"(peers: [{peers}], duration: "30s", game: {bug}, {rest})"#)).0
    };
    assert_eq!(run("Sound"), [""; 0], "{rest}");
    run(bug)
}

#[test]
fn a_fork_breaks_agreement() {
    let broken = broken_by("SplitBrain", r#"script: [At("0s", Partition(["a"]))]"#);

    assert!(
        broken.iter().any(|message| message.starts_with("lockstep.agreement")
            && message.ends_with("who is playing")),
        "{broken:?}"
    );
}

#[test]
fn an_input_that_a_relay_changes_for_everyone_breaks_exactly_once_alone() {
    let broken = broken_by(
        "GarbledInput",
        r#"network: (relay: "a"), script: [At("1s", Act("b", Say("attack")))]"#,
    );

    assert_eq!(
        broken,
        ["lockstep.exactly_once: at tick 64, an input of b is not the one that was given"]
    );
}

#[test]
fn not_coming_back_after_an_outage_breaks_liveness() {
    let broken = broken_by("GivesUp", r#"script: [At("1s", Cut), At("4s", Heal)]"#);

    assert!(broken.len() == 1 && broken[0].starts_with("lockstep.liveness"), "{broken:?}");
}

#[test]
fn a_total_stall_breaks_liveness_in_a_run_of_the_default_length() {
    for (bug, rest) in [
        ("Freezes", ""),
        ("Freezes", r#"network: (relay: "server")"#),
        ("GivesUp", r#"script: [At("1s", Cut), At("2.5s", Heal)]"#),
        ("NeverDrops", r#"script: [At("1s", Crash("c"))]"#),
    ] {
        let run =
            |bug| broken::<Buggy>(&format!(r#"(peers: ["a", "b", "c"], game: {bug}, {rest})"#)).0;

        assert_eq!(run("Sound"), [""; 0], "{rest}");
        assert!(run(bug).iter().any(|it| it.starts_with("lockstep.liveness")), "{bug}, {rest}");
    }
}

#[test]
fn a_run_may_end_at_any_point_of_a_stall_that_would_have_passed() {
    for end in (1..=10).map(|second| format!("{second}.4s")) {
        play(&format!(
            r#"(peers: ["a", "b", "c", "d", "e"], duration: "{end}", network: (latency: "200ms", loss: 0.4),
                lockstep: (redundancy: 0), script: [At("1s", Crash("a"))])"#
        ));
    }
}

/// Whether `bug` breaks liveness, among three players and the observer `w`.
fn stalls(bug: &str, relay: &str, script: &str) -> bool {
    let rest =
        format!(r#"network: (relay: {relay}), lockstep: (observers: ["w"]), script: [{script}]"#);
    let broken = broken_among(r#""a", "b", "c", "w""#, bug, &rest);
    broken.iter().any(|message| message.starts_with("lockstep.liveness"))
}

#[test]
fn a_lasting_fault_on_one_peer_does_not_excuse_the_others() {
    for victim in ["w", "c"] {
        for fault in [
            r#"Pause("?")"#,
            r#"Crash("?")"#,
            r#"Slow("?", "700ms")"#,
            r#"Slow("?", "5s")"#,
            r#"Disconnect("?")"#,
            r#"Hold(to: "?")"#,
            r#"SetLink(peer: "?", loss: 0.7)"#,
            r#"SetLink(from: "?", latency: "800ms")"#,
            r#"Spike(peer: "?", extra: "600ms", lasts: "60s")"#,
            r#"[ClockDrift("?", -400000), ClockJump("?", "-1h")]"#,
        ] {
            let fault = format!(r#"At("4.5s", {})"#, fault.replace('?', victim));
            let outage = format!(r#"At("1s", Cut), At("4s", Heal), {fault}"#);
            for relay in ["None", r#""a""#] {
                assert!(stalls("Freezes", relay, &fault), "{fault} with {relay}");
            }
            assert!(stalls("GivesUp", "None", &outage), "{outage}");
        }
    }
}

#[test]
fn a_peer_with_no_seat_has_to_keep_up_with_those_who_play() {
    for relay in ["None", r#""a""#] {
        for script in [
            r#"At("1s", Disconnect("w")), At("4s", Reconnect("w"))"#,
            r#"At("1s", Disconnect("c")), At("4s", Reconnect("c"))"#,
            r#"At("1s", [Disconnect("c"), Join("c")]), At("4s", Reconnect("c"))"#,
        ] {
            assert!(stalls("GivesUp", relay, script), "{script} with {relay}");
        }
    }
}

#[test]
fn a_long_message_on_a_sound_link_excuses_those_who_wait_for_it() {
    // At most 256 KiB go in a round trip, so 9 MB take over 3 s. The bound is 2.8 s and two ticks.
    let text = "x".repeat(9_000_000);
    let settings = r#"peers: ["a", "b", "c"], duration: "12s", network: (latency: "45ms"), lockstep: (timeout: "200ms")"#;
    play(&format!(
        r#"({settings}, script: [At("1s", Act("c", Say("{text}")))], expect: [Above("lockstep.longest_stall_ms", 3000), Count(Said, 1)])"#
    ));
    let (_, events) = play(&format!(
        r#"({settings}, game: (ballast: 9000000), script: [At("1s", Join("c"))], expect: [Happens(PeerJoined)])"#
    ));
    assert!(events.like("StateTransferred")[0].time > Time::from_secs(4));
}

#[test]
fn an_observer_that_keeps_restarting_excuses_nobody() {
    let script =
        String::from_iter((1..10).map(|round| {
            format!(r#"At("{0}s", Crash("w")), At("{0}.5s", Rejoin("w")),"#, 3 * round)
        }));

    assert!(stalls("Freezes", "None", &script));
}

#[test]
fn a_member_that_is_out_of_reach_has_to_be_dropped() {
    for fault in [
        r#"Pause("c")"#,
        r#"Crash("c")"#,
        r#"Disconnect("c")"#,
        r#"Cut(from: "c", to: "a")"#,
        r#"Hold(from: "c")"#,
        r#"SetLink(from: "c", loss: 1)"#,
    ] {
        for relay in ["None", r#""a""#] {
            assert!(stalls("NeverDrops", relay, &format!(r#"At("1s", {fault})"#)), "{fault}");
        }
    }
}

#[test]
fn those_who_wait_for_a_member_on_a_narrow_link_are_excused() {
    // The input takes 20 s to send. Through the relay, b waits for a, who waits for c.
    let text = "x".repeat(200_000);
    for relay in ["None", r#""a""#] {
        play(&format!(
            r#"(peers: ["a", "b", "c"], duration: "45s", network: (relay: {relay}, links: [(from: "c", bandwidth: "10kB/s")]),
                script: [At("1s", Act("c", Say("{text}")))],
                expect: [Above("lockstep.longest_stall_ms", 15000), Count(Said, 1), Never(PeerLeft)])"#
        ));
    }
}
