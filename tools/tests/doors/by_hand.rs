//! The starter game, in a scenario that is built in Rust and stepped by hand.

use crate::game;

use game::{Command, Orchard};
use waylay::prelude::*;

#[test]
fn ben_sees_what_ana_picked() -> Result<(), Problem> {
    let draft = Draft::new(&["ana", "ben"])
        .with("network.latency", Time::from_millis(40))?
        .with("game.trees", vec![2, 5])?
        .act(Time::from_secs(1), "ana", Command::Pick)?
        .expect(r#"Happens(Picked(by: "ana"))"#)?;
    let scenario = Scenario::<GameModel<Orchard>>::build(&draft)?;

    let mut story = Story::default();
    let mut run = scenario.start(7, &mut story);
    run.advance_to(Time::from_secs(2));

    let ben = run.world().node(PeerId(1)).expect("ben is running");
    assert_eq!(ben.lockstep.state().expect("ben is in the game").trees, [1, 5]);
    assert!(run.finish().passed(), "{story}");
    Ok(())
}
