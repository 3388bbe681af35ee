use std::path::Path;

use waylay::kernel::Tick;
use waylay::log::{LogError, Reader, Record, Sink, Writer, compare};
use waylay::run::{
    GameModel, Model, Replay, ReplayError, Scenario, replay, replay_inputs, state_at,
};
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;

use crate::common::{TallyModel, load};
use crate::rts::Battle;

const BUSY: &str = r#"(peers: ["a", "b", "c"], duration: "40s", network: (jitter: "15ms", loss: 0.05), game: (busy: 0.1),
    script: [At("1s", Crash("c")), At("4s", Rejoin("c"))])"#;

fn log_of<M: Model>(scenario: &Scenario<M>, seed: u64) -> Vec<u8> {
    let mut log = Writer::new(Vec::new());
    scenario.run(seed, &mut log);
    log.finish().unwrap()
}

fn open(log: &[u8]) -> Reader<&[u8]> {
    Reader::new(log).unwrap()
}

/// A well-formed log of the same run, with `change` made to its records.
fn forged(scenario: &Scenario<TallyModel>, change: impl FnOnce(&mut Vec<Record>)) -> Vec<u8> {
    let mut records = Vec::new();
    scenario.run(1, &mut records);
    change(&mut records);
    let mut log = Writer::new(Vec::new());
    records.iter().for_each(|record| log.record(record));
    log.finish().unwrap()
}

#[test]
fn one_seed_gives_the_same_bytes_and_another_seed_another_digest() {
    let scenario = load::<TallyModel>(BUSY);

    assert!(log_of(&scenario, 1) == log_of(&load::<TallyModel>(BUSY), 1));
    assert_ne!(scenario.run(1, &mut ()).digest, scenario.run(2, &mut ()).digest);
    assert_eq!(
        scenario.run(1, &mut ()),
        scenario.run(1, &mut Vec::new()),
        "keeping a log changes nothing"
    );
}

#[test]
fn a_log_stands_alone_with_the_data_that_it_read() {
    let files = MemoryFiles::from_iter([
        (
            "/home/s.ron",
            r#"(peers: ["a", "b"], network: (trace: "x/rtt.csv"), script: [At("1s", SetLink(trace: "/y/rtt.csv"))])"#,
        ),
        ("/home/x/rtt.csv", "rtt\n30"),
        ("/y/rtt.csv", "rtt\n90"),
    ]);
    let scenario = Scenario::<TallyModel>::load(
        &Draft::read(&files, Path::new("/home/s.ron")).unwrap(),
        &files,
    )
    .unwrap();

    let log = log_of(&scenario, 1);

    assert!(matches!(replay::<TallyModel>(open(&log)), Ok(Replay::Verified { .. })));
    assert!(!format!("{:?}", open(&log).header()).contains('/'), "it names no folder");
}

#[test]
fn a_log_that_is_cut_or_altered_anywhere_never_verifies() {
    let short = log_of(&load::<TallyModel>(&BUSY.replace("40s", "100ms")), 1);
    let long = log_of(&load::<TallyModel>(BUSY), 1);
    let is_refused = |log: &[u8]| {
        let open = || Reader::new(log).map_err(ReplayError::from);
        open().and_then(replay::<TallyModel>).is_err()
            && open().and_then(replay_inputs::<TallyModel>).is_err()
    };

    for (log, step) in [(&short, 1), (&long, long.len() / 20)] {
        assert!(!is_refused(log));
        assert!(is_refused(&[log.as_slice(), &[0]].concat()), "a byte added");
        for at in (0..log.len()).step_by(step).chain([log.len() - 1]) {
            assert!(is_refused(&log[..at]), "cut at {at}");
            for flip in [0x01, 0x80] {
                let mut altered = log.clone();
                altered[at] ^= flip;
                assert!(is_refused(&altered), "altered at {at}");
            }
        }
    }
}

#[test]
fn a_log_that_is_cut_short_gives_what_it_has_and_says_where_it_ends() {
    let log = log_of(&load::<TallyModel>(BUSY), 1);

    let mut records: Vec<_> = open(&log[..log.len() * 2 / 3]).collect();

    let Some(Err(LogError::CutShort { reached, .. })) = records.pop() else {
        panic!("it is not reported")
    };
    assert_eq!(Some(reached), records.pop().unwrap().unwrap().time());
    assert!((10.0..30.0).contains(&reached.as_secs_f64()), "{reached}");
}

#[test]
fn replay_finds_one_changed_record_of_any_kind() {
    let scenario = load::<TallyModel>(BUSY);
    let change = |kind, record: &mut Record| {
        match (kind, record) {
            (0, Record::Packet(_, hash)) => hash[0] ^= 1,
            (1, Record::Tick(_, tick)) => tick.checksum = Some(0),
            (2, Record::Event(event)) => event.text.push(' '),
            (3, Record::End(outcome)) => outcome.metrics.clear(),
            _ => return false,
        }
        true
    };
    for kind in 0..4 {
        let log = forged(&scenario, |records| {
            assert!(records.iter_mut().rev().any(|record| change(kind, record)))
        });

        let Ok(Replay::Diverged(difference)) = replay::<TallyModel>(open(&log)) else {
            panic!("it verifies")
        };

        assert_ne!(difference.left, difference.right);
    }
}

#[test]
fn other_rules_are_not_a_divergence() {
    let scenario = load::<TallyModel>(BUSY);
    let under = |rules, seed| {
        forged(&scenario, |records| {
            let Record::Header(header) = &mut records[0] else { unreachable!() };
            (header.rules, header.seed) = (rules, seed);
        })
    };

    assert!(matches!(replay::<TallyModel>(open(&under(0, 1))), Ok(Replay::OtherRules { .. })));
    // An old match that still plays the same is good news, whatever its version.
    assert!(matches!(replay_inputs::<TallyModel>(open(&under(0, 1))), Ok(Replay::Verified { .. })));
    assert!(matches!(
        replay_inputs::<TallyModel>(open(&under(0, 2))),
        Ok(Replay::OtherRules { .. })
    ));
    assert!(matches!(replay_inputs::<TallyModel>(open(&under(1, 2))), Ok(Replay::Diverged(_))));
}

#[test]
fn inputs_alone_rebuild_the_state_at_any_tick() {
    let script = r#"At("1s", Act("a", Add(5))), At("2s", Act("b", Add(7)))"#;
    let log = forged(&load(&format!(r#"(peers: ["a", "b"], script: [{script}])"#)), |records| {
        records.retain(|record| !matches!(record, Record::Packet(..)))
    });
    let total = |tick| {
        state_at::<TallyModel>(open(&log), Tick(tick))
            .map(|state| state.field("total").unwrap().to_string())
    };

    assert_eq!([63, 64, 124].map(|tick| total(tick).unwrap()), ["0", "5", "12"]);
    assert!(matches!(total(600), Err(ReplayError::NoSuchTick(..))));
}

#[test]
fn diff_finds_the_first_packet_and_then_the_first_tick_that_differ() {
    let log = |amount| {
        log_of(
            &load::<TallyModel>(&format!(
                r#"(peers: ["a", "b"], network: (jitter: "5ms"), script: [At("1s", Act("a", Add({amount})))])"#
            )),
            1,
        )
    };
    let seeded = |seed| log_of(&load::<TallyModel>(BUSY), seed);
    assert_eq!(compare([open(&log(1)), open(&log(1))]).unwrap(), Default::default());

    let by_input = compare([open(&log(1)), open(&log(2))]).unwrap();
    let by_seed = compare([open(&seeded(1)), open(&seeded(2))]).unwrap();

    let first = by_input.first.unwrap();
    assert!(
        first.left[0].ends_with("Act(\"a\", Add(1))")
            && first.right[0].ends_with("Add(2))")
            && first.context.len() == 6
    );
    assert!(by_seed.first.unwrap().left[0].contains("to b: lockstep"));
    assert!(by_seed.first_in_play.unwrap().left[0].contains("tick 0"));
}

#[test]
fn a_game_of_five_thousand_float_units_plays_rejoins_and_replays() {
    let log = log_of(&load::<GameModel<Battle>>(include_str!("../../examples/rts/battle.ron")), 0);

    let Some(Ok(Record::End(outcome))) = open(&log).last() else { panic!("the log has no end") };
    assert!(outcome.passed(), "{:?}", outcome.verdict_lines(false));
    let ticks = outcome.metric("lockstep.ticks").unwrap() as u64;
    assert_eq!(
        replay_inputs::<GameModel<Battle>>(open(&log)).unwrap(),
        Replay::Verified { compared: ticks }
    );
}

#[test]
fn a_story_of_the_whole_run_gives_a_distribution_one_line() {
    let scenario = load::<TallyModel>(
        r#"(peers: ["a"], tick_rate: 10, script: [At("1s", Act("a", Add(1)))])"#,
    );
    let mut story = waylay::log::Story::new(waylay::log::Detail::Overall);

    scenario.run(0, &mut story);

    // Four ticks of 100 ms.
    let story = story.to_string();
    let lines = Vec::from_iter(story.lines().filter(|line| line.contains("input_latency_ms")));
    assert_eq!(lines.len(), 1);
    assert!(lines[0].ends_with("  mean 400, p50 400, p95 400, p99 400, max 400"), "{story}");
}
