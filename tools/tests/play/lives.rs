//! Peers that restart, move, join late, or resume a match that all had left.

use waylay::kernel::{Stream, Tick};
use waylay_play::Error;

use crate::rig::{NAMES, Rig, rules};
use crate::tally::{Setup, Tally};

#[test]
fn each_restart_is_a_later_life_though_its_clock_starts_at_zero() {
    for victim in 0..3 {
        let mut rig = Rig::of(3);
        let mut wire = rig.wire.borrow_mut();
        (wire.loss, wire.jitter) = (0.05, 30);
        drop(wire);
        for life in 1..=2 {
            rig.play(2500);
            rig.kill(victim);
            rig.join(&rules(3), victim);
            rig.play(2500);
            assert_eq!(rig.at(victim).lives(), [life]);
        }
        rig.finish();
        assert_eq!(rig.at(victim).session.state().unwrap().joins[usize::from(victim)], 3);
    }
}

#[test]
fn a_peer_that_takes_a_life_which_was_used_starts_again_with_the_next() {
    let mut rig = Rig::of(3);
    rig.play(1000);
    // Only ana hears of cy's life 1, and then only ben is asked for the next.
    rig.wire.borrow_mut().cut = vec![[1, 0], [1, 2]];
    rig.join(&rules(3), 2);
    rig.play(1000);
    assert_eq!(rig.at(2).lives(), [1]);
    rig.wire.borrow_mut().cut = vec![[0, 1], [0, 2]];
    rig.join(&rules(3), 2);
    rig.play(1000);
    assert_eq!(rig.at(2).lives(), [1]);

    rig.wire.borrow_mut().cut.clear();
    rig.finish();
    assert_eq!(rig.at(2).lives(), [1, 2]);
}

#[test]
fn of_two_processes_for_one_peer_the_earlier_is_told_to_stop() {
    let mut rig = Rig::of(3);
    rig.play(1000);
    rig.start(7, rules(3).session::<Tally>("cy").unwrap().last_tick(Tick(599)));
    rig.play(3000);

    assert!(matches!(rig.at(2).error, Some(Error::Superseded)));
    rig.kill(2);
    rig.finish();
}

#[test]
fn a_player_whose_address_changes_carries_on() {
    let mut rig = Rig::of(3);
    rig.play(2000);
    rig.at(1).session.transport().address = 50;
    rig.finish();

    assert_eq!(rig.at(0).session.state().unwrap().joins, [1, 1, 1]);
}

#[test]
fn a_late_player_is_not_waited_for_and_is_sent_a_large_state() {
    let (mut rig, rules) = (Rig::new(3), rules(3).late("cy").game(Setup { ballast: 300_000 }));
    (0..2).for_each(|address| rig.join(&rules, address));
    rig.play(2000);
    assert_eq!(rig.at(0).session.state().unwrap().joins, [1, 1, 0]);

    rig.join(&rules, 2);
    rig.finish();
    assert_eq!(
        (rig.at(2).lives(), &rig.at(2).session.state().unwrap().joins),
        (vec![0], &vec![1, 1, 1])
    );
}

#[test]
fn a_match_that_all_have_left_goes_on_from_one_players_save() {
    for relay in [None, Some("ana")] {
        let rules = relay
            .into_iter()
            .fold(rules(3).game(Setup { ballast: 50_000 }), |it, relay| it.relay(relay));
        let mut first = Rig::new(3);
        (0..3).for_each(|address| first.join(&rules, address));
        first.play(4000);
        let (save, saved) =
            (first.at(2).session.save().unwrap(), first.at(2).session.state().unwrap().clone());

        let mut rig = Rig::new(3);
        rig.wire.borrow_mut().loss = 0.05;
        (0..2).for_each(|address| rig.join(&rules, address));
        rig.start(
            2,
            rules.session::<Tally>("cy").unwrap().last_tick(Tick(599)).resume(&*save).unwrap(),
        );
        rig.run(4000);

        // Nobody holds anything, and to the game nobody has left.
        let state = rig.at(1).session.state().unwrap().clone();
        assert!(state.ticks > saved.ticks && saved.sums[0] > 0);
        assert_eq!(Tally { ticks: saved.ticks, ..state }, saved);
        rig.join(&rules, 1);
        rig.finish();
    }
}

#[test]
fn of_the_logs_of_a_match_the_latest_with_everyone_in_it_is_resumed() {
    let mut first = Rig::of(3);
    first.play(3000);
    let early = first.kill(1);
    first.join(&rules(3), 1);
    first.play(2000);
    first.at(0).session.leave();
    let left_at = first.at(0).session.state().unwrap().ticks;
    first.play(2000);
    let logs = [first.close(0), early, first.close(2)];

    let mut rig = Rig::new(3);
    for (address, (name, log)) in (0..).zip(NAMES.into_iter().zip(&logs)) {
        rig.start(address, rules(3).session::<Tally>(name).unwrap().resume(&log[..]).unwrap());
    }
    while rig.at(2).session.state().is_none() {
        rig.run(10);
    }
    assert!(rig.at(2).session.state().unwrap().ticks.abs_diff(left_at) <= 2);
}

#[test]
fn a_save_of_other_peers_or_of_no_match_is_refused() {
    let mut rig = Rig::of(2);
    rig.play(1000);
    let save = rig.at(0).session.save().unwrap();
    let refusal = |save: &[u8]| {
        rules(3).session::<Tally>("ana").unwrap().resume(save).err().unwrap().to_string()
    };

    assert!(refusal(&save).ends_with("its peers are ana, ben"));
    assert!(refusal(b"a shopping list").ends_with("this is not a Waylay log"));
}

#[test]
fn whenever_one_peer_is_restarted_cut_off_or_moved_the_match_ends_alike_for_all() {
    for seed in 0..60 {
        let (mut rig, mut luck) = (Rig::new(3), Stream::new(seed, "faults"));
        let (victim, has_relay) = (luck.below(3) as u16, luck.chance(0.3));
        let relay = NAMES[usize::from(victim + 1) % 3];
        let rules = if has_relay { rules(3).relay(relay) } else { rules(3) };
        let mut wire = rig.wire.borrow_mut();
        (wire.latency, wire.jitter) = (luck.below(80).into(), luck.below(100));
        wire.loss = f64::from(luck.below(20)) / 100.0;
        drop(wire);
        (0..3).for_each(|address| rig.join(&rules, address));

        for _ in 0..6 {
            let longest = if luck.chance(0.6) { 400 } else { 2500 };
            rig.play(luck.below(longest).into());
            match luck.below(5) {
                0 => {
                    rig.wire.borrow_mut().cut = Vec::from_iter((0..3).map(|other| [victim, other]))
                }
                1 => rig.wire.borrow_mut().cut.clear(),
                2 => rig.at(victim).session.transport().address = 10 + luck.below(100) as u16,
                _ => rig.join(&rules, victim),
            }
        }
        rig.wire.borrow_mut().cut.clear();
        // One that comes back as the others finish has nothing left to join.
        if rig.at((victim + 1) % 3).session.state().is_some_and(|state| state.ticks > 400) {
            rig.kill(victim);
        }
        println!("seed {seed}");
        rig.finish();
    }
}
