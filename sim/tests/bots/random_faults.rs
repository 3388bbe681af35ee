//! Fights under random faults, after which everyone must agree. `WAYLAY_SCHEDULES` sets how many.

use waylay::bots::{BotId, Life};
use waylay::coop::{Coop, Peer};
use waylay::prelude::{Stream, Time};

use crate::load;

const BOTS: [&str; 5] = ["titan", "grunt", "leaper", "nest#1", "nest#2"];

/// Shots, hand-overs and faults fall in the first 10 s, and each fault is mended within 7 s.
fn schedule(seed: u64) -> String {
    let luck = &mut Stream::new(seed, "schedule");
    let pick = |luck: &mut Stream, options: &[&str]| (*luck.pick(options).unwrap()).to_owned();
    let count = 3 + luck.below(3);
    let peers: Vec<String> = (0..count).map(|peer| format!("p{peer}")).collect();
    let (has_observer, relay) = (luck.chance(0.3), pick(luck, &["None", "None", "\"server\""]));
    let players = count - u32::from(has_observer);
    let mut script =
        vec![format!(r#"At("{}ms", Join("p1"))"#, luck.below(9000)); luck.below(2) as usize];
    for _ in 0..30 {
        let (by, to, bot) = (luck.below(players), luck.below(players), pick(luck, &BOTS));
        let action = match luck.below(5) {
            0 => format!(r#"HandOver(bot: "{bot}", to: "p{to}")"#),
            _ => format!(r#"Shoot(bot: "{bot}", damage: {})"#, 1 + luck.below(35)),
        };
        script.push(format!(r#"At("{}ms", Act("p{by}", {action}))"#, luck.below(10_000)));
    }
    for _ in 0..1 + luck.below(4) {
        let peer = format!("\"p{}\"", luck.below(count));
        let (fault, mend) = match luck.below(7) {
            0 | 1 => (format!("Crash({peer})"), format!("Rejoin({peer})")),
            2 => (format!("Leave({peer})"), format!("Rejoin({peer})")),
            3 => (format!("Pause({peer})"), format!("Resume({peer})")),
            4 => (format!("Hold(peer: {peer})"), format!("Release(peer: {peer})")),
            5 => (format!("Cut(from: {peer})"), "Heal".to_owned()),
            _ => (format!("Disconnect({peer})"), format!("Reconnect({peer})")),
        };
        let (start, lasts) = (luck.below(10_000), luck.below(7000));
        script.push(format!(r#"At("{start}ms", [{fault}, After("{lasts}ms", {mend})])"#));
    }
    let links = [
        "preset: wifi",
        r#"latency: "60ms", jitter: "55ms", loss: 0.1, duplicate: 0.1"#,
        "loss: 0.2, mtu: 150",
    ];
    format!(
        r#"(seed: {seed}, duration: "32s", tick_rate: 30, peers: {peers:?}, network: ({}, relay: {relay}),
        lockstep: (observers: {:?}),
        game: (
            avatars: [(id: "a", owner: "p0", motion: Circle()), (id: "b", owner: "p1", motion: Eight(radius: 9))],
            bots: [(id: "titan", at: (8, 0)), (id: "grunt", at: (0, 8)), (id: "leaper", at: (-8, 0))],
            arena: (spawners: [(id: "nest", at: (0, -8), count: 2, every: "3s")]),
            fight: (authority: {}, sync: {})),
        script: [{}])"#,
        pick(luck, &links),
        &peers[players as usize..],
        pick(luck, &["Host", "Spread", "Nearest"]),
        pick(luck, &["Goals", "Goals", "Goals", "Positions", "Independent"]),
        script.join(",\n"),
    )
}

/// The bots that a peer shows, and their health. They must be all that its strict state has alive.
fn health(peer: &Peer) -> Option<Vec<(BotId, u32)>> {
    let seats = peer.lockstep.state()?.state().bots.seats();
    let mut shown = Vec::from_iter(peer.bots.iter().map(|bot| (bot.id(), bot.health())));
    shown.sort_unstable();
    (shown.len() == seats.iter().filter(|seat| seat.life == Life::Alive).count()).then_some(shown)
}

#[test]
fn every_invariant_holds_and_all_peers_end_with_the_same_bots_and_health() {
    let count = std::env::var("WAYLAY_SCHEDULES").map_or(60, |count| count.parse().unwrap());
    let (mut agreed, mut totals) = (0, [0.0; 5]);
    for seed in 0..count {
        let (text, sink) = (schedule(seed), &mut ());
        let scenario = load::<Coop>(&text);
        let mut run = scenario.start(seed, sink);
        run.advance_to(Time::from_secs(32));
        let world = run.world();
        let peers = world.live().filter(|peer| &**world.roster().name(peer) != "server");
        let views = Vec::from_iter(peers.into_iter().map(|peer| health(world.node(peer).unwrap())));

        let outcome = run.finish();
        assert!(outcome.passed(), "{:#?} in {text}", outcome.verdict_lines(false));
        if outcome.metric("lockstep.quorum") == Some(1.0) {
            assert!(
                views.iter().all(|view| view.is_some() && *view == views[0]),
                "{views:?} in {text}"
            );
            agreed += 1;
        }
        let reached =
            ["migrations", "deaths", "messages_held", "messages_dropped", "totals_checked"];
        for (total, name) in totals.iter_mut().zip(reached) {
            *total += outcome.metric(&format!("bots.{name}")).unwrap();
        }
    }
    assert!(agreed > count / 2, "{agreed}");
    assert!(totals.iter().all(|&total| total > count as f64 / 2.0), "{totals:?}");
}
