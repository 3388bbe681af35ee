//! Who decides, what peers call a bot, and what happens when the decider goes.

use waylay::bots::{BotId, Order, Property, Setup, Table};
use waylay::coop::Coop;
use waylay::coop::strict::Strict;
use waylay::lockstep::Lockstep;
use waylay::moves::{MoveDraft, hash_of};
use waylay::prelude::{PeerId, PeerSet, Settings};
use waylay::value::Fields;
use waylay_netcode::bots::{Refusal, SpawnerId};

use crate::{assert_near, bot_on, bots_of, load, play, trio, watch};

const MIGRATION: &str = include_str!("../../../scenarios/authority_migration.ron");

#[test]
fn the_migration_scenario_keeps_every_invariant_on_many_seeds() {
    let scenario = load::<Coop>(MIGRATION);
    for seed in 0..200 {
        let outcome = scenario.run(seed, &mut ());
        assert!(outcome.passed(), "seed {seed}: {:#?}", outcome.verdict_lines(false));
    }
}

fn dummies(count: usize) -> String {
    (0..count)
        .map(|index| format!(r#"(id: "b{index}", kind: "dummy", at: ({index}, 0)),"#))
        .collect()
}

/// For how many bots each of `peers` is the authority, at the end of nine seconds.
fn loads<const N: usize>(policy: &str, script: &str, peers: [u8; N]) -> [usize; N] {
    let game = format!("(bots: [{}], fight: (authority: {policy}))", dummies(7));
    let mut loads = [0; N];
    watch(&trio(9, &format!("game: {game}, script: [{script}]")), [8900], |_, run| {
        loads = peers
            .map(|peer| bots_of(run, peer))
            .map(|bots| bots.iter().filter(|bot| bots.is_authority(bot.handle())).count());
    });
    loads
}

#[test]
fn the_host_has_every_bot_and_the_next_player_inherits_them() {
    assert_eq!(loads("Host", "", [0, 1, 2]), [7, 0, 0]);
    for exit in ["Crash", "Leave", "Disconnect", "Pause"] {
        assert_eq!(loads("Host", &format!(r#"At("1s", {exit}("ana"))"#), [1, 2]), [7, 0], "{exit}");
    }
}

#[test]
fn spread_bots_stay_even_as_players_go_and_come() {
    assert_eq!(loads("Spread", "", [0, 1, 2]), [3, 2, 2]);
    assert_eq!(loads("Spread", r#"At("1s", Crash("ana"))"#, [1, 2]), [4, 3]);
    assert_eq!(loads("Spread", r#"At("1s", Join("cy"))"#, [0, 1, 2]), [3, 2, 2]);
}

#[test]
fn spread_bots_take_no_notice_of_whose_avatar_is_nearest() {
    let text = trio(
        5,
        &format!(
            r#"game: (
                avatars: [(id: "a", owner: "ana", motion: Still((90, 0))), (id: "c", owner: "cy", motion: Still((0, 1)))],
                bots: [{}], arena: (spawners: [(id: "nest", kind: "dummy", at: (0, 2), count: 3, every: "1s")]),
                fight: (authority: Spread)),
            expect: [Never(BotMigrated)]"#,
            dummies(3)
        ),
    );
    watch(&text, [4900], |_, run| {
        let authorities = bots_of(run, 1).iter().map(|bot| (bot.id(), bot.authority().unwrap().0));
        let authorities = std::collections::BTreeMap::from_iter(authorities);
        assert_eq!(Vec::from_iter(authorities.into_values()), [0, 1, 2, 0, 1, 2]);
    });
}

#[test]
fn a_burst_of_ticks_after_a_stall_under_rollback_is_no_time_without_an_authority() {
    let scenario = load::<Coop>(include_str!("../cases/authority-under-rollback.ron"));
    let outcome = scenario.run(scenario.settings.seed, &mut ());
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
}

#[test]
fn ticks_that_an_authority_confirms_as_it_goes_are_no_time_without_one() {
    play(
        r#"(duration: "5s", peers: ["ana"], lockstep: (input_delay: 0, timeout: "500ms"),
        game: (arena: (spawners: [(id: "nest", at: (0, 0), every: "2700ms")])),
        script: [At("2s", Pause("ana")), At("2992ms", Leave("ana")), At("3300ms", Rejoin("ana"))])"#,
    );
}

#[test]
fn a_bot_starts_with_the_nearest_player() {
    let text = trio(
        3,
        r#"game: (
            avatars: [(id: "a", owner: "ana", motion: Still((9, 0))), (id: "c", owner: "cy", motion: Still((0, 5)))],
            bots: [(id: "dummy", at: (0, 0))], fight: (authority: Nearest)),
        expect: [Never(BotMigrated)]"#,
    );
    watch(&text, [0], |_, run| assert_eq!(bot_on(run, 1).authority(), Some(PeerId(2))));
}

#[test]
fn bots_act_out_their_goal_while_the_lockstep_is_stalled_and_on_through_the_migration() {
    let text = trio(
        7,
        r#"game: (bots: [(id: "dummy", at: (0, 0))]),
        script: [At("1s", Act("ana", Force(bot: "dummy", decision: GoTo(to: (30, 0))))), At("2s", Crash("ana"))],
        expect: [Happens(BotMigrated)]"#,
    );
    let mut ticks = Vec::new();
    watch(&text, [2500, 3500, 6000], |millis, run| {
        assert_near(bot_on(run, 1).position().x, 3.0 * (millis as f64 / 1000.0 - 1.07), 0.01);
        ticks.push(run.world().node(PeerId(1)).unwrap().part::<Lockstep<Strict>>().next_tick());
    });
    assert!(ticks[0] == ticks[1] && ticks[1] < ticks[2], "{ticks:?}");
}

#[test]
fn authority_moves_on_the_very_tick_of_the_departure() {
    let text =
        trio(5, r#"game: (bots: [(id: "dummy", at: (0, 0))]), script: [At("1s", Crash("ana"))]"#);
    let mut seen = [false; 2];
    watch(&text, 1000..4000, |_, run| {
        let has_left = !run
            .world()
            .node(PeerId(2))
            .unwrap()
            .part::<Lockstep<Strict>>()
            .members()
            .contains(PeerId(0));
        assert_eq!(bot_on(run, 2).epoch(), u32::from(has_left));
        seen[usize::from(has_left)] = true;
    });
    assert_eq!(seen, [true; 2]);
}

#[test]
fn placed_bots_have_one_handle_and_spawned_bots_another_on_each_peer() {
    let game = r#"(bots: [(id: "dummy", at: (0, 0))],
        arena: (spawners: [(id: "nest", kind: "dummy", at: (5, 5), count: 3, every: "500ms")]))"#;
    watch(&trio(3, &format!("game: {game}")), [2000], |_, run| {
        let handles = |bot| [0, 1, 2].map(|peer| bots_of(run, peer).find(bot).unwrap());
        let [a, b, c] = handles(BotId::Placed(0));
        assert!(a == b && b == c);
        for serial in 1..=3 {
            let id = BotId::Spawned { spawner: SpawnerId(0), serial };
            let [a, b, c] = handles(id);
            assert!(a != b && b != c && a != c);
            assert_eq!(bots_of(run, 1).get(b).map(|bot| bot.id()), Some(id));
            assert!(bots_of(run, 1).get(a).is_none());
        }
        assert_eq!(bots_of(run, 0).find(BotId::Spawned { spawner: SpawnerId(0), serial: 4 }), None);
    });
}

#[test]
fn a_spawner_that_is_faster_than_the_ticks_keeps_its_pace() {
    let game = r#"(arena: (spawners: [(id: "nest", kind: "dummy", at: (0, 0), count: 100, every: "5ms")]))"#;
    play(&trio(1, &format!("game: {game}, expect: [Count(BotSpawned, 100)]")));
}

#[test]
fn an_observer_that_joins_while_a_player_is_out_hears_from_it_when_it_is_back() {
    play(&trio(
        9,
        r#"lockstep: (observers: ["cy"]), game: (bots: [(id: "dummy", at: (0, 0))]),
        script: [
            At("0s", Disconnect("ben")), At("3s", Join("cy")), At("4s", Reconnect("ben")),
            At("6s", Act("ana", HandOver(bot: "dummy", to: "ben"))),
            At("7s", Act("ben", Force(bot: "dummy", decision: GoTo(to: (3, 0))))),
        ],
        expect: [Happens(BotFollowed(decision: GoTo, on: "cy"))]"#,
    ));
}

#[test]
fn an_observer_follows_and_is_never_the_authority() {
    play(&trio(
        6,
        r#"lockstep: (observers: ["ana"]),
        game: (bots: [(id: "grunt", at: (0, 0))], fight: (authority: Spread)),
        script: [At("2s", Leave("ben"))],
        expect: [Never(BotDecided(on: "ana")), InOrder([BotMigrated(to: "cy"), BotFollowed(on: "ana")])]"#,
    ));
}

fn three_dummies() -> Setup {
    let draft = waylay::prelude::Draft::parse(&trio(1, &format!("game: (bots: [{}])", dummies(3))))
        .unwrap();
    let files = waylay::value::MemoryFiles::default();
    let mut loader = waylay::prelude::Loader::new(&files, &draft.sources);
    let (settings, sections) = Settings::load(&draft.tree, &mut loader).unwrap();
    Setup::load(&mut Fields::of(&sections.game).unwrap(), settings.lobby(), &()).unwrap()
}

#[test]
fn an_illegal_order_is_refused_with_its_reason_and_changes_nothing() {
    let (setup, [ana, ben, cy]) = (three_dummies(), [0, 1, 2].map(PeerId));
    let (mut table, draft) = (Table::new(&setup), &mut MoveDraft::<Property>::default());
    let (living, dead) = (BotId::Placed(0), BotId::Placed(1));
    let departure = Order::Attend { left: PeerSet::only(cy), joined: PeerSet::EMPTY };
    table.evaluate(&setup, Some(ana), Order::Kill(dead), draft).unwrap();
    table.evaluate(&setup, None, departure, draft).unwrap();
    let before = hash_of(&table);

    for (order, refusal) in [
        (Order::Kill(living), Refusal::NoAuthority),
        (Order::Kill(dead), Refusal::NotAlive),
        (Order::Kill(BotId::Placed(3)), Refusal::NotAlive),
        (Order::HandOver { bot: dead, epoch: 0, to: ben }, Refusal::NotAlive),
        (Order::HandOver { bot: living, epoch: 1, to: ben }, Refusal::Overtaken),
        (Order::HandOver { bot: living, epoch: 0, to: ana }, Refusal::AlreadyTheirs),
        (Order::HandOver { bot: living, epoch: 0, to: cy }, Refusal::Absent),
        (Order::HandOver { bot: living, epoch: 0, to: PeerId(200) }, Refusal::Absent),
        (Order::Spawn(SpawnerId(0)), Refusal::Exhausted),
        (departure, Refusal::NoAuthority),
    ] {
        assert_eq!(table.evaluate(&setup, Some(ben), order, draft), Err(refusal), "{order:?}");
        assert_eq!(hash_of(&table), before);
    }
}
