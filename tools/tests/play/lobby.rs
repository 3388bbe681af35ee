//! Meeting, agreeing, and ending.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use waylay::prelude::*;
use waylay_play::lockstep::LockstepEvent;
use waylay_play::{Error, Event, Match};

use crate::rig::{NAMES, Player, Rig, rules};
use crate::sumo::Sumo;
use crate::tally::{self, LOUD, Setup, Tally};

#[test]
fn peers_that_start_seconds_apart_begin_together_on_one_seed() {
    let mut rig = Rig::new(3);
    rig.wire.borrow_mut().loss = 0.1;
    for address in [2, 0] {
        rig.join(&rules(3), address);
        rig.run(4000);
    }
    assert!(rig.at(0).session.shown().is_none());
    assert_eq!(Vec::from_iter(rig.at(0).session.waiting_for()), [PeerId(1)]);

    rig.join(&rules(3), 1);
    rig.finish();

    let seed = rig.at(0).session.seed().unwrap();
    for player in rig.players.values() {
        let state = player.session.state().unwrap();
        assert_eq!((state.seed, &state.joins, player.lives()), (seed, &vec![1; 3], vec![0]));
    }
}

#[test]
fn a_clean_link_drops_nothing_and_stalls_nobody() {
    let mut rig = Rig::of(4);
    rig.finish();

    for Player { session, .. } in rig.players.values() {
        assert_eq!(session.dropped(), Default::default());
        assert_eq!(NAMES.map(|name| session.stalled_for(name)), [Time::ZERO; 4]);
    }
    let link = rig.at(0).session.link("ben").unwrap();
    assert_eq!((link.round_trip, link.loss), (Some(Time::from_millis(40)), 0.0));
}

#[test]
fn a_links_loss_is_that_of_a_round_trip() {
    let mut rig = Rig::new(2);
    rig.wire.borrow_mut().loss = 0.2;
    (0..2).for_each(|at| rig.start(at, rules(2).session::<Tally>(NAMES[usize::from(at)]).unwrap()));

    let losses = (0..20).map(|_| {
        rig.run(10_000);
        rig.at(0).session.link("ben").unwrap().loss
    });
    let mean = losses.sum::<f64>() / 20.0;
    assert!((mean - (1.0 - 0.8 * 0.8)).abs() < 0.04, "{mean}");
}

#[test]
fn each_match_has_a_fresh_seed_unless_a_peer_gives_one() {
    let seed_of = |given: Option<u64>| {
        let mut rig = Rig::new(2);
        rig.join(&rules(2), 0);
        let builder = rules(2).session::<Tally>("ben").unwrap();
        rig.start(1, given.into_iter().fold(builder, |builder, seed| builder.seed(seed)));
        rig.run(1000);
        rig.at(0).session.state().unwrap().seed
    };

    assert_eq!(seed_of(Some(77)), 77);
    assert!([seed_of(None), seed_of(None)] != [seed_of(None), seed_of(None)]);
}

#[test]
fn what_is_held_for_half_a_second_counts_on_thirty_ticks() {
    let mut rig = Rig::of(2);
    rig.run_with(3000, |address, now, session| {
        let number = if address == 1 && (1000..1500).contains(&now) { LOUD } else { 0 };
        session.input(&number).unwrap();
    });

    let ana = rig.at(0);
    assert_eq!(ana.session.state().unwrap().sums, [0, 30 * u64::from(LOUD)]);
    let heard = Vec::from_iter(ana.events.iter().filter_map(Event::read::<tally::Event>));
    assert_eq!((heard.len(), &heard[0]), (30, &tally::Event::Held { by: 1, number: LOUD }));
}

#[test]
fn both_sides_are_told_what_differs() {
    let cases = [
        (rules(2).tick_rate(30), "another tick rate"),
        (rules(2).rollback(7), "other `lockstep` settings"),
        (rules(2).game(Setup { ballast: 1 }), "other `game` settings"),
        (rules(2).file("map.txt", "#"), "other data files"),
        (
            Match::new(["ben", "ana"]).input_delay(2).rollback(8),
            "other peers, or other roles for them",
        ),
    ];
    for (other, difference) in cases {
        let mut rig = Rig::new(2);
        rig.join(&rules(2), 0);
        rig.join(&other, 1);
        rig.run(2000);

        assert_eq!(rig.at(0).refusals(), [format!("ben has {difference}")]);
        assert_eq!(rig.at(1).refusals(), [format!("ana has {difference}")]);
        assert!(rig.players.values().all(|player| player.session.node().is_none()));
    }
}

#[test]
fn another_game_another_seed_and_a_wrong_address_are_told_too() {
    let (mut tally, mut sumo) = (Rig::new(2), Rig::new(2));
    sumo.wire = tally.wire.clone();
    tally.join(&rules(2), 0);
    sumo.start(1, rules(2).session::<Sumo>("ben").unwrap());
    (0..50).for_each(|_| (tally.run(10), sumo.run(10)).1);
    assert_eq!(tally.at(0).refusals(), ["ben has another game, or other rules for it"]);

    let mut rig = Rig::new(2);
    (0..2).for_each(|at| {
        rig.start(at, rules(2).session::<Tally>(NAMES[usize::from(at)]).unwrap().seed(at.into()))
    });
    rig.run(2000);
    assert_eq!(rig.at(0).refusals(), ["ben has seed 1, and this peer has seed 0"]);
    assert!(rig.at(1).refusals().len() == 1 && rig.at(0).session.node().is_none());

    let mut rig = Rig::new(3);
    rig.join(&rules(3), 1);
    rig.addresses = vec![("cy", 1)];
    rig.join(&rules(3), 0);
    rig.run(2000);
    assert!(rig.at(0).refusals()[0].contains("ben"), "{:?}", rig.at(0).refusals());
}

#[test]
fn a_setting_at_its_default_is_the_same_as_one_left_out() {
    let mut rig = Rig::new(2);
    rig.join(&rules(2), 0);
    rig.join(&rules(2).lockstep("timeout", "2000ms"), 1);
    rig.finish();
}

#[test]
fn players_who_know_only_the_relay_meet_through_it() {
    let (mut rig, rules) = (Rig::new(0), rules(2).relay("server"));
    rig.addresses = vec![("server", 9)];
    rig.wire.borrow_mut().cut.push([0, 1]);
    (0..2).for_each(|address| rig.join(&rules, address));
    rig.run(1000);
    rig.start(9, rules.session::<Tally>("server").unwrap().last_tick(Tick(599)));

    rig.finish();
    assert!(rig.at(0).session.link("ben").is_none());
    assert!(rig.wire.borrow().sent.iter().all(|it| it.from == 9 || it.to == 9));
}

/// Greets everyone once, itself too, and notes all that it is given.
struct Greeter(Arc<Mutex<Vec<String>>>);

impl Node for Greeter {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        for peer in cx.identity().roster.all() {
            cx.send_on(Lane::new(5), peer, &vec![cx.me().0; cx.max_payload(peer)]);
        }
        Ok(())
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        assert_eq!((packet.lane, packet.bytes), (Lane::new(5), &[packet.from.0; 1173][..]));
        self.0.lock().unwrap().push(format!("{} to {}", packet.from.0, cx.me().0));
        Ok(())
    }

    fn wake(&mut self, _: &mut Context<'_>) -> Result<(), Failure> {
        Ok(())
    }
}

#[test]
fn a_relay_forwards_any_nodes_packets_and_none_is_lost_at_the_start() {
    let (mut rig, heard) = (Rig::new(3), Arc::new(Mutex::new(Vec::new())));
    rig.wire.borrow_mut().cut.push([1, 2]);
    for (name, address) in rig.addresses.clone() {
        let heard = heard.clone();
        let builder =
            rules(3).relay("ana").session_of(name, ("greeter", 1), move |_| Greeter(heard.clone()));
        rig.start(address, builder.unwrap());
    }
    rig.run(1000);

    let mut heard = heard.lock().unwrap().clone();
    heard.sort();
    assert_eq!(heard, Vec::from_iter((0..9).map(|pair| format!("{} to {}", pair / 3, pair % 3))));
}

#[test]
fn a_node_with_no_input_hook_fails_when_it_is_given_some() {
    let mut rig = Rig::new(1);
    let builder =
        Match::new(["ana"]).session_of("ana", ("greeter", 1), |_| Greeter(Default::default()));
    rig.start(0, builder.unwrap());
    rig.run_with(500, |_, _, session| session.input_on(Lane::new(0), &1).unwrap());

    assert!(
        matches!(&rig.at(0).error, Some(Error::Failed(why)) if why.to_string().contains("no `Node::input`"))
    );
}

#[test]
fn a_player_who_leaves_holds_nobody_up_for_a_timeout() {
    let mut rig = Rig::of(3);
    rig.play(3000);
    rig.at(0).session.leave();
    rig.play(1000);

    assert!(rig.at(0).session.is_over());
    rig.kill(0);
    rig.finish();
    let ben = rig.at(1);
    assert!(
        ben.events
            .iter()
            .filter_map(Event::read)
            .any(|it| matches!(it, LockstepEvent::PeerLeft { .. }))
    );
    assert!(ben.session.stalled_for("ana") < Time::from_millis(200));
}

#[test]
fn the_peer_whose_link_fails_is_named_through_a_relay_too() {
    for relay in [None, Some("ana")] {
        let (mut rig, rules) = (Rig::new(4), relay.into_iter().fold(rules(4), Match::relay));
        (0..4).for_each(|address| rig.join(&rules, address));
        rig.play(3000);
        rig.wire.borrow_mut().cut = vec![[2, 0], [2, 1], [2, 3]];
        rig.play(1000);
        rig.wire.borrow_mut().cut.clear();
        rig.finish();

        // A second, less what the input delay and the rollback hide.
        let di = &rig.at(3).session;
        assert!(
            (750.0..1000.0).contains(&di.stalled_for("cy").as_millis_f64()),
            "{}",
            di.stalled_for("cy")
        );
        assert!(di.outcome().unwrap().remarks[1].ends_with("waiting for cy"));
    }
}

#[test]
fn a_longer_input_delay_in_mid_game_ends_the_stalls() {
    let (mut rig, rules) = (Rig::new(2), Match::new(["ana", "ben"]).input_delay(2));
    rig.wire.borrow_mut().latency = 80;
    (0..2).for_each(|address| rig.join(&rules, address));
    rig.play(4000);
    rig.players.values_mut().for_each(|player| player.session.set_input_delay(8).unwrap());
    rig.play(500);

    let stalled = rig.at(0).session.stalled_for("ben");
    rig.finish();
    assert!(stalled > Time::from_secs(1));
    assert_eq!(rig.at(0).session.stalled_for("ben"), stalled);
}

#[test]
fn frames_at_the_tick_rate_each_show_one_more_tick_though_they_jitter() {
    let (mut rig, mut luck) = (Rig::new(2), Stream::new(1, "frames"));
    (0..2).for_each(|address| rig.join(&rules(2).tick_rate(50), address));
    let mut shown = Vec::new();
    for frame in 1..500 {
        rig.wire.borrow_mut().now = frame * 20;
        for Player { session, .. } in rig.players.values_mut() {
            session
                .advance_to(Duration::from_micros(frame * 20_000 + u64::from(luck.below(2000))))
                .unwrap();
        }
        shown.extend(rig.at(0).session.shown().map(|state| state.ticks));
    }

    // Peers start on frames of their own, and so may have a frame between them to work off.
    let uneven = shown.windows(2).filter(|pair| pair[1] != pair[0] + 1).count();
    assert!(shown.len() > 450 && uneven <= 10, "{uneven} of {}", shown.len());
}
