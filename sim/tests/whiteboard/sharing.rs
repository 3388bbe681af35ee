//! Sharing between two peers' whiteboards, with the post carried by hand.

use std::sync::Arc;

use waylay::kernel::PeerId;
use waylay::moves::SideId;
use waylay::whiteboard::{Alliances, EditError, Position, Post, Sharing, Whiteboards};
use waylay_planning::whiteboard::{MAX_SUGGESTIONS, ShareError};

use crate::orchard::Orchard;

const ANA: PeerId = PeerId(0);
const BEN: PeerId = PeerId(1);
const EVE: PeerId = PeerId(2);

#[derive(Default)]
struct Bag(Vec<(PeerId, Vec<u8>)>);

impl Post for Bag {
    fn send(&mut self, to: PeerId, message: &[u8]) {
        self.0.push((to, message.to_vec()));
    }

    fn backlog(&self, _: PeerId) -> usize {
        self.0.iter().map(|(_, message)| message.len()).sum()
    }
}

fn peer(me: PeerId, sharing: Sharing) -> Whiteboards<Orchard> {
    let alliances = Alliances::new(&[(Some(ANA), 0), (Some(BEN), 0), (Some(EVE), 1)]);
    Whiteboards::new(me, 0, Arc::new(alliances), sharing, false)
}

#[test]
fn an_ally_that_does_not_answer_costs_bounded_memory_and_then_catches_up() {
    for (sharing, most) in [(Sharing::Operations, 66_000), (Sharing::WholeQueue, 1_200)] {
        let (mut ana, mut ben, mut bag) = (peer(ANA, sharing), peer(BEN, sharing), Bag::default());
        for _ in 0..8_000 {
            ana.desks_mut()[0].plan(Position::EndOf(1), (0, 1, 1)).unwrap();
            ana.publish(&mut bag, |_, _| {});
        }
        assert!(bag.backlog(BEN) < most, "{} bytes", bag.backlog(BEN));

        for _ in 0..2 {
            assert_ne!(ben.queue(SideId(0)), ana.queue(SideId(0)));
            for (to, message) in bag.0.drain(..) {
                assert_eq!(to, BEN);
                ben.receive(ANA, &message).unwrap();
            }
            ana.publish(&mut bag, |_, _| {});
        }
        assert_eq!(ben.queue(SideId(0)), ana.queue(SideId(0)));
        assert_eq!(ben.version(SideId(0)), ana.version(SideId(0)));
    }
}

#[test]
fn only_a_sides_player_edits_it_and_only_an_ally_suggests() {
    let [mut ana, mut ben, mut eve] = [ANA, BEN, EVE].map(|me| peer(me, Sharing::Operations));
    let mut bag = Bag::default();
    ana.desks_mut()[0].plan(Position::EndOf(1), (0, 1, 1)).unwrap();
    ana.publish(&mut bag, |_, _| {});
    ben.suggest(SideId(0), vec![(0, 1, 2)], &mut bag).unwrap();
    let [(_, edits), (_, suggestion)] = &bag.0.clone()[..] else { panic!("two messages") };

    assert_eq!(ben.receive(EVE, edits), Err(ShareError::NotAllied));
    assert_eq!(eve.receive(ANA, edits), Err(ShareError::NotAllied));
    assert_eq!(ana.receive(EVE, suggestion), Err(ShareError::NotAllied));
    assert_eq!(eve.suggest(SideId(0), vec![(0, 1, 2)], &mut bag), Err(ShareError::NotAllied));
    assert!(eve.queue(SideId(0)).is_none());

    (0..MAX_SUGGESTIONS + 5).for_each(|_| drop(ana.receive(BEN, suggestion)));
    assert_eq!(ana.desks_mut()[0].suggestions().len(), MAX_SUGGESTIONS);
}

#[test]
fn a_suggestion_that_does_not_fit_the_queue_adds_nothing_and_still_waits() {
    let [mut ana, mut ben] = [ANA, BEN].map(|me| peer(me, Sharing::Operations));
    let (mut bag, side, end) = (Bag::default(), SideId(0), Position::EndOf(1));
    ana.desks_mut()[0].plan(end, (0, 1, 1)).unwrap();
    ben.suggest(side, vec![(0, 1, 2); 100_000], &mut bag).unwrap();
    ana.receive(BEN, &bag.0.remove(0).1).unwrap();

    assert_eq!(ana.answer(side, 0, Some(end), &mut bag), Err(EditError::Full.into()));
    assert_eq!(ana.queue(side).unwrap().len(), 1);
    assert_eq!(ana.answer(side, 0, None, &mut bag), Ok(()));
}

#[test]
fn a_damaged_message_never_panics() {
    for sharing in [Sharing::Operations, Sharing::WholeQueue] {
        let (mut ana, mut bag, mut refused) = (peer(ANA, sharing), Bag::default(), 0);
        for _ in 0..3 {
            ana.desks_mut()[0].plan(Position::EndOf(1), (0, 1, 1)).unwrap();
        }
        ana.publish(&mut bag, |_, _| {});
        let message = &bag.0[0].1;
        for (place, byte) in
            (0..message.len()).flat_map(|place| [0, 1, 2, 0x7f, 0xff].map(|byte| (place, byte)))
        {
            let mut damaged = message.clone();
            damaged[place] = byte;
            for bytes in [&damaged[..], &message[..place]] {
                refused += usize::from(peer(BEN, sharing).receive(ANA, bytes).is_err());
            }
        }
        assert!(refused > message.len());
    }
}
