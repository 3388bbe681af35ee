//! Changes of membership that are decided before any input has been exchanged.

use waylay::coop::Coop;
use waylay::kernel::{PeerSet, Tick};
use waylay::log::Record;

use crate::common::{TallyModel, load};

#[test]
fn the_built_in_game_hears_of_a_player_who_is_cut_off_from_the_start() {
    let outcome = load::<Coop>(include_str!("cases/departure-on-tick-0.ron")).run(0, &mut ());

    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
}

#[test]
fn the_game_meets_the_starting_players_and_then_hears_of_every_change() {
    let (left, joined) = (r#"PeerLeft(peer: "b")"#, r#"PeerJoined(peer: "b")"#);
    let changes = [
        (r#"At("0s", Disconnect("b"))"#, vec![left]),
        (r#"At("0s", Disconnect("b")), At("4s", Reconnect("b"))"#, vec![left, joined]),
        (r#"At("0s", Cut(from: "b"))"#, vec![left]),
        (r#"At("0s", Crash("b"))"#, vec![left]),
        (r#"At("0s", Crash("b")), At("1ms", Rejoin("b"))"#, vec![left, joined]),
        (r#"At("0s", Pause("b"))"#, vec![left]),
        (r#"At("0s", Leave("b"))"#, vec![left]),
        (r#"At("0s", Join("b"))"#, vec![joined]),
        (r#"At("0s", [Disconnect("c"), Join("b")])"#, vec![joined]),
    ];
    for (script, expected) in changes {
        for relay in ["None", r#""server""#, r#""a""#] {
            for lockstep in ["input_delay: 0", "input_delay: 0, rollback: 8", "input_delay: 1"] {
                let text = format!(
                    r#"(peers: ["a", "b", "c"], duration: "6s", network: (relay: {relay}), lockstep: ({lockstep}),
                        script: [{script}], expect: [InOrder([{}])])"#,
                    expected.join(", ")
                );
                let scenario = load::<TallyModel>(&text);
                let mut records = Vec::new();

                let outcome = scenario.run(0, &mut records);

                assert!(outcome.passed(), "{:#?} in {text}", outcome.verdict_lines(false));
                let first = records.iter().find_map(|record| match record {
                    Record::Tick(_, tick) => Some((tick.tick, tick.joined, tick.left)),
                    _ => None,
                });
                let lobby = scenario.settings.lobby();
                assert_eq!(first, Some((Tick(0), lobby.players - lobby.late, PeerSet::EMPTY)));
            }
        }
    }
}
