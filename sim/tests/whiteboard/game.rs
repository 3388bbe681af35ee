//! The whiteboard in the built-in game, over the simulated network.

use waylay::coop::Coop;
use waylay::coop::strict::Strict;
use waylay::kernel::{PeerId, Tick, Time};
use waylay::lockstep::Lockstep;
use waylay::log::{Detail, Outcome, Reader, Story, Writer};
use waylay::run::{Replay, Scenario, replay, replay_inputs};
use waylay::tactics::{UnitId, hex};

pub fn load(fields: &str) -> Scenario<Coop> {
    let text = format!(r#"Scenario(name: "test", {fields})"#);
    Scenario::parse(&text).unwrap_or_else(|problem| panic!("{problem}"))
}

pub fn passes(scenario: &Scenario<Coop>, seed: u64) -> Outcome {
    let mut story = Story::new(Detail::Overall);
    let outcome = scenario.run(seed, &mut story);
    assert!(outcome.passed(), "{story}");
    outcome
}

const OPEN_GROUND: &str = r#"(map: ["........", "........", "........", "........"], units: [
    (id: "a1", side: "ana", at: (1, 1)), (id: "a2", side: "ana", at: (1, 2)),
    (id: "b1", side: "ben", at: (4, 3)), (id: "b2", side: "ben", at: (4, 4)),
    (id: "c1", side: "cy", at: (8, 1)), (id: "c2", side: "cy", at: (8, 2)),
])"#;

#[test]
fn staleness_is_the_latency_and_the_old_way_waits_for_the_end_of_the_turn() {
    let run = |sharing| {
        let plans: String = (0..20)
            .map(|n| {
                format!(
                    r#"At("1s", After("{}ms", Act("ana", Plan(Move(unit: "a1", to: (2, {})))))),"#,
                    n * 100,
                    1 + n % 2
                )
            })
            .collect();
        let scenario = load(&format!(
            r#"duration: "6s", peers: ["ana", "ben", "cy"], network: (latency: "30ms"),
            game: (board: {OPEN_GROUND}, plans: (sharing: {sharing})),
            script: [{plans} At("4s", Act("ana", EndTurn))]"#
        ));
        let outcome = passes(&scenario, 1);
        ["plans.staleness_ms.mean", "plans.old_way_staleness_ms.mean", "net.bytes_per_s.plans"]
            .map(|name| outcome.metric(name).unwrap())
    };
    let [operations, whole, off] = ["Operations", "WholeQueue", "Off"].map(run);
    assert_eq!([operations[0], whole[0]], [30.0; 2]);
    // The plans are made at 1.95 s on average, and the turn's end takes 4 or 5 ticks to be seen.
    assert!((2110.0..2140.0).contains(&operations[1]), "{operations:?}");
    assert_eq!(off, [operations[1], operations[1], 0.0]);
    assert!(whole[2] > 2.0 * operations[2], "{whole:?} {operations:?}");
}

#[test]
fn a_batch_saves_the_time_that_the_metric_says() {
    let run = |batch| {
        let scenario = load(&format!(
            r#"duration: "3s", peers: ["ana", "ben", "cy"], network: (latency: "30ms"),
            game: (board: {OPEN_GROUND}, plans: (batch: {batch})),
            script: [At("1s", [
                Act("ana", Plan([Move(unit: "a1", to: (2, 1)), Move(unit: "a2", to: (2, 2)), Move(unit: "a1", to: (3, 1))])),
                Act("ana", CommitAll),
            ])], expect: [Equals("commit.count", 3), Equals("commit.per_s", 1)]"#
        ));
        let outcome = passes(&scenario, 1);
        ["commit.all_ms.mean", "commit.saved_ms"].map(|name| outcome.metric(name).unwrap())
    };
    let ([waiting, none], [batched, saved]) = (run(false), run(true));
    assert_eq!(none, 0.0);
    assert!(
        saved > 100.0 && (waiting - batched - saved).abs() < 1.0,
        "{waiting} {batched} {saved}"
    );
}

#[test]
fn an_interrupted_commit_is_replayed_with_its_interruption() {
    let scenario = load(
        r#"duration: "6s", peers: ["ana", "ben", "cy"], network: (latency: "30ms", loss: 0.05),
        game: (board: (map: ["........", "xxxfxxxx"], units: [
            (id: "knight", side: "ana", at: (1, 1), moves: 7),
            (id: "ranger", side: "raiders", at: (4, 2), hides_in: [Forest]),
        ])),
        script: [
            At("1s", [Act("ana", Plan(Move(unit: "knight", to: (7, 1)))), Act("ana", CommitAll)]),
            At("3s", Join("cy")),
        ],
        expect: [Happens(Moved(from: (1, 1), to: (4, 1))), Happens(Committed(fate: Interrupted))]"#,
    );
    let mut log = Writer::new(Vec::new());
    let mut run = scenario.start(1, &mut log);
    run.advance_to(Time::from_secs(5));
    let latecomer = run.world().node(PeerId(2)).unwrap();
    assert!(latecomer.part::<Lockstep<Strict>>().next_tick() > Tick(200));
    assert_eq!(
        latecomer.part::<Lockstep<Strict>>().state().unwrap().state().board.unit(UnitId(0)).at(),
        Some(hex(4, 1))
    );
    assert!(run.finish().passed());

    let log = log.finish().unwrap();
    let read = || Reader::new(log.as_slice()).unwrap();
    assert!(matches!(replay::<Coop>(read()).unwrap(), Replay::Verified { .. }));
    assert!(matches!(replay_inputs::<Coop>(read()).unwrap(), Replay::Verified { .. }));
}

#[test]
fn a_peer_that_joins_in_the_middle_of_an_allys_dialogue_is_shown_it() {
    let scenario = load(
        r#"duration: "5s", peers: ["ana", "ben", "eve"],
        game: (board: (map: ["...."], sides: [(id: "ana"), (id: "ben"), (id: "eve", team: "raiders")],
            units: [(id: "knight", side: "ana", at: (1, 1))],
            triggers: [(id: "shrine", at: (3, 1), text: "Drink?", choices: ["yes", "no"])])),
        script: [
            At("1s", Act("ana", Move(unit: "knight", to: (4, 1)))),
            At("2s", Join("ben")),
            At("4s", Act("ana", Choose(choice: "yes"))),
        ],
        expect: [
            InOrder([DialogueMirrored(on: "ben"), ChoiceMirrored(choice: "yes", on: "ben")]),
            Count(DialogueMirrored, 1), Count(ChoiceMirrored, 1),
        ]"#,
    );
    passes(&scenario, 1);
}

#[test]
fn rolled_attacks_from_one_hex_kill_as_often_as_their_combined_odds_say() {
    let scenario = load(
        r#"duration: "600ms", peers: ["ana"], game: (board: (map: ["...."],
            kinds: [(id: "levy", hp: 5, weapons: [(id: "fork", damage: 5, strikes: 1)])], units: [
            (id: "a", side: "ana", kind: "levy", at: (1, 1)), (id: "b", side: "ana", kind: "levy", at: (2, 1)),
            (id: "orc", side: "raiders", kind: "levy", at: (4, 1)),
        ])),
        script: [At("100ms", [
            Act("ana", Plan([Attack(unit: "a", target: "orc"), Attack(unit: "b", target: "orc")])),
            Act("ana", Forecast("orc")),
            Act("ana", CommitAll),
        ])],
        expect: [Happens(CombinedOdds(kill: 0.744)), Happens(Died(unit: "orc"))]"#,
    );
    // Three standard deviations of 2,000 draws at 0.744 are 59.
    let kills = (0..2000).filter(|&seed| scenario.run(seed, &mut ()).passed()).count();
    assert!(kills.abs_diff(1488) < 59, "{kills}");
}

#[test]
fn bots_play_long_battles_with_no_order_refused_and_each_seed_gives_its_own() {
    let scenario = load(
        r#"duration: "90s", tick_rate: 20, peers: ["ana", "ben"], network: (latency: "30ms", loss: 0.02),
        game: (
            turns: (play: Alternating),
            board: (
                fog: true,
                map: ["kc..f..v....", "c...ffh.....", "..v..hf...cc", "....w..f..ck"],
                kinds: [(id: "spear"), (id: "ranger", hides_in: [Forest])],
                sides: [
                    (id: "ana", income: 8, recruits: ["spear", "ranger"]),
                    (id: "raiders", player: "ben", income: 8, recruits: ["spear", "ranger"]),
                ],
                units: [
                    (id: "duke", side: "ana", at: (1, 1), leader: true),
                    (id: "chief", side: "raiders", at: (12, 4), leader: true),
                ],
            ),
            plans: (bots: [(side: "ana", think: "0s"), (side: "raiders", think: "0s", horizon: 2)]),
        ),
        expect: [AtLeast(Fought, 20), Never(Refused(order: Move)), Never(Refused(order: Attack))]"#,
    );
    let digests = [1, 2, 3, 4, 1].map(|seed| passes(&scenario, seed).digest);
    assert_eq!(digests[0], digests[4]);
    assert!(digests[..4].windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_bot_plays_on_after_its_peer_crashes_and_returns() {
    let scenario = load(&format!(
        r#"duration: "12s", peers: ["ana", "ben", "cy"], network: (latency: "30ms", loss: 0.05),
        game: (board: {OPEN_GROUND}, plans: (batch: true, bots: [(side: "cy", style: Patrol, think: "0s")])),
        script: [At("1s", Crash("cy")), At("2s", Rejoin("cy")), At("5s", Disconnect("cy")), At("8s", Rejoin("cy"))],
        expect: [InOrder([PeerJoined, Committed(unit: "c1"), PeerLeft, PeerJoined, Committed(unit: "c1")])]"#
    ));
    (0..10).for_each(|seed| drop(passes(&scenario, seed)));
}

#[test]
fn commit_all_does_not_run_on_into_the_next_turn() {
    let scenario = load(&format!(
        r#"duration: "2s", peers: ["ana", "ben", "cy"], game: (board: {OPEN_GROUND}),
        script: [At("1s", [
            Act("ana", Plan([Move(unit: "a1", to: (2, 1)), Move(unit: "a2", to: (2, 2), turn: 2)])),
            Act("ana", CommitAll),
            Act("ana", EndTurn),
        ])],
        expect: [Happens(CommitEnded(committed: 1, why: NotOnTurn)), Never(Moved(unit: "a2"))]"#
    ));
    passes(&scenario, 1);
}

#[test]
fn a_replaced_recruit_keeps_its_name_unless_another_has_taken_it() {
    // Both of red's recruits are planned, so the direct one can only take the name of one of them.
    let scenario = load(
        r#"duration: "2s", peers: ["ana"], game: (board: (map: ["kccc"], recruit_limit: 2, kinds: [(id: "pike")],
            sides: [(id: "red", player: "ana", recruits: ["pike"]), (id: "blue", player: "ana")],
            units: [(id: "lord", side: "red", at: (1, 1), leader: true)])),
        script: [
            At("0s", [
                Act("ana", Plan(plan: [Recruit(kind: "pike", at: (2, 1)), Recruit(kind: "pike", at: (3, 1))], side: "red")),
                Act("ana", Replace(plan: "red#2", with: Recruit(kind: "pike", at: (4, 1)))),
                Act("ana", Look),
                Act("ana", Plan(Move(unit: "red#1", to: (3, 1)))),
                Act("ana", Recruit(kind: "pike", at: (2, 1), side: "red")),
            ]),
            At("1s", [
                Act("ana", Delete(2)),
                Act("ana", Replace(plan: "red#1", with: Recruit(kind: "pike", at: (3, 1)))),
                Act("ana", Look),
            ]),
        ],
        expect: [Never(PlanningRefused), Happens(Looked(plans: 1)), InOrder([
            Shown(unit: "red#2", to: (4, 1)),
            Rejudged(unit: "red#1", status: Invalid(NotAvailable)),
            Rejudged(unit: "red#2", to: (3, 1), status: Valid),
        ])]"#,
    );
    passes(&scenario, 1);
}

#[test]
fn an_amended_commit_stops_commit_all_and_its_plan_stays() {
    for batch in [false, true] {
        let scenario = load(&format!(
            r#"duration: "2s", peers: ["ana", "ben"],
            game: (
                moves: (evaluate: Player(peer: "ben", timeout: "500ms", otherwise: Approve)),
                plans: (batch: {batch}),
                board: (
                    map: ["kc..", "cc.."], kinds: [(id: "pike")], sides: [(id: "ana", recruits: ["pike"])],
                    units: [
                        (id: "lord", side: "ana", at: (1, 1), leader: true),
                        (id: "veteran", side: "ana", reserve: true),
                    ],
                ),
            ),
            script: [
                At("100ms", Act("ana", Plan([Recruit(kind: "pike", at: (2, 1)), Move(unit: "lord", to: (4, 1))]))),
                At("100ms", Act("ana", CommitAll)),
                On(Asked, Act("ben", Amend(to: Recall(unit: "veteran", at: (1, 2))))),
                On(CommitEnded, Act("ana", Look)),
            ],
            expect: [
                InOrder([Recalled, Committed(fate: Amended), CommitEnded(committed: 0, why: Amended)]),
                Happens(Looked(plans: 2)),
                Never(Moved),
            ]"#
        ));
        passes(&scenario, 1);
    }
}

#[test]
fn a_player_on_turn_is_warned_of_each_clash_once() {
    for sharing in ["Operations", "WholeQueue"] {
        let scenario = load(&format!(
            r#"duration: "2s", peers: ["ana", "ben", "cy"],
            game: (turns: (play: Alternating), plans: (warn_of_clashes: true, sharing: {sharing}), board: {OPEN_GROUND}),
            script: [
                At("100ms", Act("ana", Plan(Move(unit: "a1", to: (3, 1))))),
                At("300ms", Act("ben", Plan(Move(unit: "b1", to: (3, 1))))),
                At("500ms", Act("ben", Plan(Move(unit: "b2", to: (3, 3))))),
                At("700ms", Act("ana", Plan(Move(unit: "a2", to: (3, 3))))),
                At("900ms", Act("ana", Delete("a1"))),
                At("1100ms", Act("ana", EndTurn)),
            ],
            expect: [
                InOrder([
                    Clash(on: "ana", unit: "a1", with: "b1"),
                    Clash(on: "ana", unit: "a2", with: "b2"),
                    Clash(on: "ben", unit: "b2", with: "a2"),
                ]),
                Count(Clash, 3),
            ]"#
        ));
        passes(&scenario, 1);
    }
}
