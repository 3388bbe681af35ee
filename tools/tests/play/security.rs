//! What is done with datagrams that no member has just sent.

use waylay::kernel::Stream;
use waylay_play::{Error, Transport};

use crate::rig::{Datagram, KEY, Rig, rules};
use crate::tally::{Setup, Tally};

const STRANGER: u16 = 99;

/// Sends each to ana from a stranger's address, and returns the bytes that the stranger is sent.
fn send_to_ana(rig: &mut Rig, datagrams: &[Vec<u8>]) -> Vec<usize> {
    for bytes in datagrams {
        rig.wire.borrow_mut().put(Datagram { from: STRANGER, to: 0, bytes: bytes.clone() });
    }
    rig.play(500);
    rig.wire.borrow().sent.iter().filter(|it| it.to == STRANGER).map(|it| it.bytes.len()).collect()
}

fn sent_to_ana(rig: &Rig) -> Vec<Vec<u8>> {
    rig.wire.borrow().sent.iter().filter(|it| it.to == 0).map(|it| it.bytes.clone()).collect()
}

#[test]
fn noise_and_damaged_datagrams_are_counted_and_get_no_answer() {
    let mut rig = Rig::of(2);
    rig.play(1000);
    let (mut luck, real) = (Stream::new(3, "noise"), sent_to_ana(&rig));
    let mut bad = Vec::from_iter(
        (0..1500).map(|length| Vec::from_iter((0..length).map(|_| luck.bits() as u8))),
    );
    for datagram in [&real[0], &real[real.len() - 1]] {
        for place in 0..datagram.len() {
            let mut flipped = datagram.clone();
            flipped[place] ^= 1 << (place % 8);
            bad.extend([flipped, datagram[..place].to_vec()]);
        }
    }

    assert_eq!(send_to_ana(&mut rig, &bad), [0; 0]);
    assert_eq!(rig.at(0).session.dropped().unreadable, bad.len() as u64);
    rig.finish();
}

#[test]
fn replays_are_counted_and_move_no_address() {
    let mut rig = Rig::of(2);
    rig.play(2000);
    let mut old = sent_to_ana(&rig);
    rig.play(100);
    // The very first greeting came before ana was linked, and is the only one that she did not count.
    old.remove(0);

    assert_eq!(send_to_ana(&mut rig, &old), [0; 0]);
    assert_eq!(rig.at(0).session.dropped().replayed, old.len() as u64);
    rig.finish();
}

#[test]
fn an_old_session_with_the_same_key_links_nobody_and_draws_no_larger_reply() {
    let mut earlier = Rig::of(2);
    earlier.play(2000);
    let old = sent_to_ana(&earlier);
    let greetings = Vec::from_iter(old.iter().filter(|it| it[0] == 255).map(Vec::len));

    for has_begun in [false, true] {
        let mut rig = Rig::new(2);
        (0..=u16::from(has_begun)).for_each(|address| rig.join(&rules(2), address));
        rig.play(1000);
        let replies = send_to_ana(&mut rig, &old);

        assert!(!replies.is_empty() && replies.len() <= greetings.len());
        assert!(replies.iter().all(|reply| reply <= greetings.iter().min().unwrap()));
        let dropped = rig.at(0).session.dropped();
        assert_eq!(dropped.unreadable + dropped.replayed, old.len() as u64);
        if !has_begun {
            rig.join(&rules(2), 1);
        }
        rig.finish();
        assert_eq!(rig.at(1).lives(), [0]);
    }
}

#[test]
fn the_datagrams_of_a_peers_earlier_life_do_not_bring_it_back() {
    let mut rig = Rig::of(3);
    rig.play(2000);
    let old = Vec::from_iter(
        rig.wire
            .borrow()
            .sent
            .iter()
            .filter(|it| (it.from, it.to) == (2, 0))
            .map(|it| it.bytes.clone()),
    );
    rig.join(&rules(3), 2);
    rig.play(2000);

    send_to_ana(&mut rig, &old);
    rig.finish();
    assert_eq!(rig.at(0).session.state().unwrap().joins, [1, 1, 2]);
}

#[test]
fn a_peer_with_another_key_gets_no_answer() {
    let mut rig = Rig::new(2);
    rig.addresses.truncate(1);
    rig.join(&rules(2), 0);
    rig.start_with_key(1, rules(2).session::<Tally>("ben").unwrap(), [1; 32].into());
    rig.run(2000);

    assert!(rig.wire.borrow().sent.iter().all(|it| it.from == 1));
    assert!(rig.at(0).session.dropped().unreadable > 0 && rig.at(0).events.is_empty());
}

#[test]
fn neither_the_state_nor_the_key_can_be_read_off_the_wire_and_no_log_has_the_key() {
    let (mut rig, rules) = (Rig::new(2), rules(2).late("ben").game(Setup { ballast: 5000 }));
    (0..2).for_each(|address| rig.join(&rules, address));
    rig.finish();
    let holds = |bytes: &[u8], byte: u8| bytes.windows(8).any(|it| it == [byte; 8]);

    assert!(
        rig.wire.borrow().sent.iter().all(|it| !holds(&it.bytes, 7) && !holds(&it.bytes, KEY[0]))
    );
    let log = rig.close(1);
    let mut records = Vec::new();
    waylay::log::Reader::new(&*log)
        .unwrap()
        .for_each(|it| waylay::kernel::wire::put(&mut records, &it.unwrap()));
    assert!(holds(&records, 7) && !holds(&records, KEY[0]));
}

#[test]
fn a_restarted_peer_repeats_no_ciphertext() {
    let first_datagrams = || {
        let mut rig = Rig::of(2);
        rig.run(500);
        sent_to_ana(&rig)
    };
    let (once, again) = (first_datagrams(), first_datagrams());

    // The two say the same things at the same times, under the same key.
    assert_eq!(once.len(), again.len());
    assert!(
        once.iter()
            .zip(&again)
            .filter(|(it, _)| it.len() > 40)
            .all(|(once, again)| once[15..23] != again[15..23])
    );
}

#[test]
fn a_transport_that_may_lead_anywhere_needs_a_key() {
    struct Anywhere;
    impl Transport for Anywhere {
        type Address = u8;

        fn send(&mut self, _: &u8, _: &[u8]) {}

        fn receive(&mut self, _: &mut [u8]) -> Option<(usize, u8)> {
            None
        }
    }

    let started = rules(2).session::<Tally>("ana").unwrap().start(Anywhere, [("ben", 1)]);
    assert!(matches!(started, Err(Error::NoKey)));
}
