//! The built-in game's strict state, over the simulated network.

use waylay::coop::Coop;
use waylay::coop::strict::Strict;
use waylay::kernel::{PeerId, Stream, Time};
use waylay::lockstep::Lockstep;
use waylay::log::{Detail, Story};
use waylay::moves::hash_of;
use waylay::run::Scenario;

/// Runs a scenario of ana, ben and cy with these further fields, and requires it to pass.
fn passes(fields: &str) {
    let text =
        format!(r#"Scenario(name: "test", duration: "6s", peers: ["ana", "ben", "cy"], {fields})"#);
    let scenario = Scenario::<Coop>::parse(&text).unwrap_or_else(|problem| panic!("{problem}"));
    let mut story = Story::new(Detail::Headlines);
    assert!(scenario.run(1, &mut story).passed(), "{story}");
}

#[test]
fn a_board_needs_only_a_map_and_units() {
    passes(
        r#"game: (board: (map: ["..ff....", "..ff..h."], units: [
            (id: "knight", side: "ana", at: (1, 1), moves: 7),
            (id: "ranger", side: "raiders", at: (4, 2), hides_in: [Forest]),
        ])),
        script: [At("1s", Act("ana", Move(unit: "knight", to: (7, 1))))],
        expect: [
            Happens(Ambushed(unit: "knight", by: "ranger")),
            Happens(Made(by: "ana", id: 1, order: Move, of: "knight", told: "all")),
            Equals("moves.committed", 1),
            Equals("moves.interrupted", 1),
        ]"#,
    );
}

#[test]
fn a_peer_that_rejoins_in_mid_vote_gets_the_open_vote_with_the_state() {
    passes(
        r#"game: (moves: (evaluate: Vote(needs: All, timeout: "10s")), properties: [(id: "flag")]),
        script: [
            At("200ms", Act("ana", Set("flag", 1))),
            On(Asked, Act("ben", Approve)),
            At("1s", Crash("cy")),
            At("4s", Rejoin("cy")),
            At("5s", Act("cy", Approve)),
        ],
        expect: [InOrder([PeerLeft, PeerJoined, Changed(property: "flag")]), Count(Made, 1)]"#,
    );
}

#[test]
fn two_attacks_on_one_unit_on_one_tick_conflict_whatever_the_rolls() {
    passes(
        r#"game: (board: (map: ["..."], units: [
            (id: "knight", side: "ana", at: (1, 1)),
            (id: "ghost", side: "raiders", at: (2, 1), defence: {Grass: 100}),
            (id: "archer", side: "ben", at: (3, 1)),
        ])),
        script: [At("1s", [
            Act("ana", Attack(unit: "knight", target: "ghost")),
            Act("ben", Attack(unit: "archer", target: "ghost")),
        ])],
        expect: [Happens(Refused(by: "ben", reason: "ghost went to ana")), Count(Fought, 1)]"#,
    );
}

#[test]
fn an_attack_and_its_targets_move_on_one_tick_conflict_whether_or_not_it_would_kill() {
    for defence in [0, 100] {
        passes(&format!(
            r#"game: (moves: (reconcile: Latest), board: (map: ["..."],
                sides: [(id: "ana"), (id: "ben", team: "foes")], units: [
                (id: "knight", side: "ana", at: (1, 1)),
                (id: "imp", side: "ben", at: (2, 1), hp: 1, defence: {{Grass: {defence}}}),
            ])),
            script: [At("1s", [
                Act("ana", Attack(unit: "knight", target: "imp")),
                Act("ben", Move(unit: "imp", to: (3, 1))),
            ])],
            expect: [Happens(Refused(by: "ana", reason: "imp went to ben")), Never(Fought)]"#
        ));
    }
}

#[test]
fn an_amendment_is_for_the_movers_side() {
    passes(
        r#"game: (moves: (evaluate: Player(peer: "cy"))),
        script: [
            At("1s", Act("ana", TakeTurn(length: "4s"))),
            On(Asked, Act("cy", Amend(by: "ana", to: TakeTurn(length: "1s")))),
        ],
        expect: [Within("3s", Unlocked(side: "ana", cause: Expired))]"#,
    );
}

const UNITS: [(&str, &str); 4] = [("ana", "a"), ("ana", "ana#1"), ("ben", "b"), ("cy", "c")];

/// An action of any kind, which may well be illegal, and who takes it.
fn random_act(luck: &mut Stream) -> String {
    let [(player, unit), (_, target)] = [(); 2].map(|()| UNITS[luck.below(4) as usize]);
    let (hex, amount) = (format!("({}, {})", luck.below(9) + 1, luck.below(3) + 1), luck.below(9));
    let action = match luck.below(16) {
        0..4 => format!("Move(unit: {unit:?}, to: {hex})"),
        4 => format!("Attack(unit: {unit:?}, target: {target:?}, from: {hex})"),
        5 => format!("Attack(unit: {unit:?}, target: {target:?})"),
        6 => r#"Recruit(kind: "pike", at: (2, 1))"#.to_owned(),
        7 => r#"Choose(choice: "yes")"#.to_owned(),
        8 => format!(r#"Form(moves: [Add("pot", {amount}), Set("law", {amount})], bound: true)"#),
        9 => format!(r#"Form(moves: [Add("pot", -{amount}), Set("law", {amount})])"#),
        10 => r#"TakeTurn(length: "200ms")"#.to_owned(),
        11 | 12 => "Approve".to_owned(),
        13 => r#"Amend(to: Set("law", 1))"#.to_owned(),
        _ => "EndTurn".to_owned(),
    };
    format!(r#"At("{}ms", Act({player:?}, {action})),"#, luck.below(60) * 100)
}

#[test]
fn random_play_keeps_every_invariant_and_the_running_hash_true() {
    let mut totals = [0.0; 5];
    for seed in 0..36 {
        let mut luck = Stream::new(seed, "play");
        let acts: String = (0..250).map(|_| random_act(&mut luck)).collect();
        let play = ["Free", "Simultaneous", "Alternating"][seed as usize % 3];
        let queue = ["AtOnce", "Count(4)", "Everyone", r#"Every("300ms")"#][seed as usize % 4];
        let [draw, sum] =
            if play == "Alternating" { ["Earliest"; 2] } else { ["Draw", "Combine(Sum)"] };
        let text = format!(
            r#"Scenario(name: "test", duration: "7s", peers: ["ana", "ben", "cy"],
            network: (latency: "20ms", loss: 0.05), script: [{acts} At("4s", Leave("ben"))],
            game: (
                turns: (play: {play}), moves: (queue: {queue}, reconcile: {draw}),
                properties: [
                    (id: "pot", min: 0, reconcile: {sum}),
                    (id: "law", evaluate: Vote(timeout: "400ms")),
                ],
                board: (
                    map: ["kc.f.v..f", "c.ff..h.f", "..v..fv.."], fog: true, kinds: [(id: "pike")],
                    sides: [(id: "ana", recruits: ["pike"]), (id: "cy", team: "foes")],
                    triggers: [(id: "well", at: (5, 2), choices: ["yes"])],
                    units: [
                        (id: "a", side: "ana", at: (1, 1), leader: true),
                        (id: "b", side: "ben", at: (1, 3)),
                        (id: "c", side: "cy", at: (9, 1), hides_in: [Forest]),
                    ],
                ),
            ))"#
        );
        let scenario = Scenario::<Coop>::parse(&text).unwrap_or_else(|problem| panic!("{problem}"));
        let mut story = Story::new(Detail::Headlines);
        let mut run = scenario.start(seed, &mut story);
        for millis in (100..7000).step_by(100) {
            run.advance_to(Time::from_millis(millis));
            let strict =
                run.world().node(PeerId(0)).unwrap().part::<Lockstep<Strict>>().state().unwrap();
            assert_eq!(strict.pipeline().state_hash(), hash_of(strict.state()));
        }
        let mut outcome = run.finish();
        // Random steps may fall on a peer that is down.
        outcome.violations.retain(|broken| broken.invariant != waylay::run::SCRIPT_DONE);
        assert!(outcome.passed(), "{story}");

        let count = |name| outcome.metric(&format!("moves.{name}")).unwrap();
        assert_eq!(count("submitted"), count("committed") + count("refused") + count("pending"));
        let seen = ["committed", "interrupted", "conflicts", "timeouts", "pending"].map(count);
        totals.iter_mut().zip(seen).for_each(|(total, seen)| *total += seen);
    }
    assert!(totals.iter().all(|&total| total > 0.0), "some paths were never taken: {totals:?}");
}
