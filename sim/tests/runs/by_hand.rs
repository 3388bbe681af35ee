//! Scenarios that are built in Rust, stepped by hand, or fed recorded inputs.

use std::path::Path;

use waylay::kernel::{PeerId, Tick, Time};
use waylay::net::PeerFault;
use waylay::run::Scenario;
use waylay::scenario::{Action, Draft};
use waylay::value::{MemoryFiles, Problem};

use crate::common::{Events, TallyCommand, TallyModel, load};

#[test]
fn a_scenario_built_in_rust_is_the_one_that_a_file_would_give() -> Result<(), Problem> {
    let draft = Draft::new(&["a", "b"])
        .with("network.latency", Time::from_millis(40))?
        .with("network.loss", 0.1)?
        .act(Time::from_secs(1), "a", TallyCommand::Add(2))?
        .step(r#"On(Added, Leave("b"))"#)?
        .expect("Happens(PeerLeft)")?;
    let written = r#"(peers: ["a", "b"], network: (latency: "40ms", loss: 0.1),
        script: [At("1s", Act("a", Add(2))), On(Added, Leave("b"))], expect: [Happens(PeerLeft)])"#;

    let built = Scenario::<TallyModel>::build(&draft)?;

    assert!(built.run(3, &mut ()).passed());
    assert_eq!(built.header(3), load::<TallyModel>(written).header(3));
    Ok(())
}

#[test]
fn a_run_can_be_stepped_and_steered_by_hand() {
    let scenario = load::<TallyModel>(r#"(peers: ["a", "b", "c"])"#);
    let sink = &mut ();
    let mut run = scenario.start(0, sink);

    run.apply(&Action::Act(PeerId(1), TallyCommand::Add(4)));
    run.advance_to(Time::from_secs(1));
    run.apply(&Action::Peer(PeerId(1), PeerFault::Crash));
    run.advance_to(Time::from_secs(4));

    let lockstep = &run.world().node(PeerId(0)).unwrap().lockstep;
    assert_eq!((lockstep.state().unwrap().total, lockstep.members().len()), (4, 2));
}

#[test]
fn recorded_inputs_are_given_at_their_ticks_or_times_and_kept_in_the_log() {
    let with = |inputs: &str| {
        let files = MemoryFiles::from_iter([
            ("s.ron", r#"(peers: ["a", "b"], inputs: "match.ron")"#),
            ("match.ron", inputs),
        ]);
        Scenario::<TallyModel>::load(&Draft::read(&files, Path::new("s.ron")).unwrap(), &files)
    };
    let scenario = with(r#"[(10, "a", Add(1)), ("1s", "b", Add(2))]"#).unwrap();
    let mut events = Events::default();

    let outcome = Scenario::<TallyModel>::of_log(&scenario.header(0)).unwrap().run(0, &mut events);

    assert_eq!(outcome, scenario.run(0, &mut ()));
    assert_eq!(
        Vec::from_iter(events.like("Added").iter().map(|event| event.tick)),
        [Some(Tick(14)), Some(Tick(64))]
    );
    let error = with("[\n(10, \"a\", Ad(1))]").err().unwrap().to_string();
    assert!(error.contains("match.ron:2:11") && error.contains("did you mean \"Add\"?"), "{error}");
}

#[test]
fn a_game_states_its_own_invariants() {
    let outcome =
        load::<TallyModel>(r#"(peers: ["a", "b"], script: [At("1s", Act("a", Add(-3)))])"#)
            .run(0, &mut ());

    assert_eq!(
        outcome.verdict_lines(false),
        ["BROKEN  tally.solvent at 1.066666s: on a, at tick 64, the total is -3"]
    );
}
