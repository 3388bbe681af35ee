//! Recordings: replaying them, comparing them, and running their matches again.

use std::path::Path;

use waylay::coop::Coop;
use waylay::kernel::{ConfirmedTick, PeerId, Tick, Time};
use waylay::log::{Reader, Record, Writer, compare_players};
use waylay::net::{Recording, RecordingOptions};
use waylay::prelude::*;
use waylay::run::{Replay, replay, replay_inputs};
use waylay::value::MemoryFiles;

use crate::rig::{Log, Rig, rules};
use crate::tally::{SLIP, Tally};

type TallyModel = GameModel<Tally>;

fn open(log: &[u8]) -> Reader<&[u8]> {
    Reader::new(log).unwrap()
}

fn ticks(records: impl IntoIterator<Item = Record>) -> Vec<ConfirmedTick> {
    records
        .into_iter()
        .filter_map(|it| if let Record::Tick(_, tick) = it { Some(tick) } else { None })
        .collect()
}

/// The logs of ana, of ben, and of cy's two lives, in a match over a poor network.
fn eventful_match(relay: Option<&str>) -> [Vec<u8>; 4] {
    let (mut rig, rules) =
        (Rig::new(3), relay.into_iter().fold(rules(3), |it, relay| it.relay(relay)));
    rig.wire.borrow_mut().loss = 0.05;
    rig.wire.borrow_mut().jitter = 40;
    (0..3).for_each(|address| rig.join(&rules, address));
    rig.play(4000);
    let killed = rig.kill(2);
    rig.play(3000);
    rig.join(&rules, 2);
    rig.finish();
    [rig.close(0), rig.close(1), killed, rig.close(2)]
}

/// Runs the match of `log` again, with these changes.
fn run_again(log: &[u8], changes: &[&str], seed: u64) -> (Outcome, Vec<ConfirmedTick>) {
    let files = MemoryFiles::from_iter([("match.waylog", log)]);
    let mut draft = Draft::read(&files, Path::new("match.waylog")).unwrap();
    changes.iter().for_each(|change| draft.set(change).unwrap());
    let mut records = Vec::new();
    let outcome = Scenario::<TallyModel>::load(&draft, &files).unwrap().run(seed, &mut records);
    (outcome, ticks(records))
}

#[test]
fn every_life_replays_from_its_pumps_and_from_its_inputs() {
    for log in eventful_match(None) {
        let confirmed = ticks(open(&log).map(Result::unwrap)).len() as u64;

        assert!(
            matches!(replay::<TallyModel>(open(&log)).unwrap(), Replay::Verified { compared } if compared > 2 * confirmed)
        );
        assert_eq!(
            replay_inputs::<TallyModel>(open(&log)).unwrap(),
            Replay::Verified { compared: confirmed }
        );
    }
}

#[test]
fn a_killed_peers_log_lacks_under_a_second_and_verifies_wherever_it_is_cut() {
    let mut rig = Rig::of(2);
    rig.play(3330);
    let (killed_at, log) = (rig.at(0).session.time().unwrap(), rig.kill(0));

    let last = open(&log).last().unwrap().unwrap().time().unwrap();
    assert!(killed_at - last < Time::from_secs(1));
    for length in (log.len() / 2..log.len()).step_by(97) {
        assert!(matches!(
            replay::<TallyModel>(open(&log[..length])).unwrap(),
            Replay::Verified { .. }
        ));
    }
    let mut damaged = log.clone();
    damaged[log.len() - 20] ^= 1;
    assert!(replay::<TallyModel>(open(&damaged)).is_err());
}

#[test]
fn a_changed_rule_is_found_at_its_tick_and_followed_to_the_end() {
    let [log, ..] = eventful_match(None);
    SLIP.set(Some(100));

    for found in [replay::<TallyModel>(open(&log)), replay_inputs::<TallyModel>(open(&log))] {
        let Replay::Diverged(difference) = found.unwrap() else { panic!("it was not noticed") };
        assert!(difference.left[0].contains("tick 100"), "{difference:?}");
        assert_eq!(difference.all[0], "ticks 100 to 599");
    }
}

#[test]
fn two_players_logs_show_the_tick_and_the_field_where_they_parted() {
    let mut rig = Rig::of(2);
    rig.run_with(12_000, |address, _, _| SLIP.set((address == 1).then_some(250)));
    assert!(
        rig.at(0).session.outcome().unwrap().violations[0]
            .message
            .contains("ben has another state")
    );
    let logs = [rig.close(0), rig.close(1)];

    let (common, found) = compare_players(logs.each_ref().map(|log| open(log))).unwrap();
    assert_eq!((common, found.first.unwrap().all), (600, vec!["ticks 250 to 599".to_owned()]));
    let changes = found.first_state.unwrap().changes;
    assert_eq!(waylay::value::Change::describe_all(&changes, ["ana", "ben"]).len(), 1);
}

#[test]
fn a_match_is_the_same_under_any_network_and_any_delay() {
    let networks: [&[&str]; 4] = [
        &[],
        &["network.latency=150ms", "network.jitter=60ms", "network.loss=0.1"],
        &["lockstep.input_delay=12", "lockstep.rollback=0"],
        &[
            "lockstep.input_delay=Adaptive(min: 0)",
            r#"script=[At("2s", Spike(extra: "900ms", lasts: "1s"))]"#,
        ],
    ];
    for relay in [None, Some("ana")] {
        let logs = eventful_match(relay);
        for (log, (seed, changes)) in
            logs.iter().flat_map(|log| (0..).zip(networks).map(move |it| (log, it)))
        {
            let (outcome, again) = run_again(log, changes, seed);

            assert!(outcome.passed(), "{changes:?}: {:?}", outcome.violations);
            assert_eq!(again, ticks(open(log).map(Result::unwrap)), "{changes:?}");
        }
        let played = ticks(open(&logs[0]).map(Result::unwrap));
        assert_eq!(played.iter().filter(|tick| tick.left.contains(PeerId(2))).count(), 1);
    }
}

#[test]
fn a_run_that_is_another_match_says_why() {
    let [log, ..] = eventful_match(None);
    let why = |change: &str| {
        let (outcome, _) = run_again(&log, &[change], 0);
        outcome
            .violations
            .into_iter()
            .find(|it| it.invariant == "lockstep.same_match")
            .unwrap()
            .message
    };

    assert!(
        why(r#"script=[At("1s", Crash("ben"))]"#).contains("ben is dropped, which did not happen")
    );
    assert!(why("duration=2s").contains("the match goes on to 599"));
    SLIP.set(Some(30));
    assert!(why("network.loss=0.01").starts_with("at tick 30, the same inputs give another state"));
}

#[test]
fn the_link_that_a_match_met_is_a_trace() {
    let mut rig = Rig::of(3);
    rig.wire.borrow_mut().latency = 50;
    rig.play(4000);
    rig.wire.borrow_mut().cut.push([0, 1]);
    rig.play(1500);
    rig.wire.borrow_mut().cut.clear();
    rig.finish();
    let files = MemoryFiles::from_iter([("ana.waylog", rig.close(0))]);
    let open = |flow: Option<&str>| {
        let options = RecordingOptions { flow: flow.map(str::to_owned), ..Default::default() };
        Recording::open(&files, Path::new("ana.waylog"), &options)
    };

    let (ben, cy) = (open(Some("ben")).unwrap(), open(Some("cy")).unwrap());
    assert_eq!((ben.summary().rtt_median_ms, cy.summary().loss), (Some(100.0), Some(0.0)));
    let [(_, outage)] = ben.summary().outages_s[..] else {
        panic!("{:?}", ben.summary().outages_s)
    };
    assert!((1.4..1.8).contains(&outage), "{outage}");
    assert!(open(None).unwrap_err().to_line().contains("2 flows"));
}

#[test]
fn a_game_on_other_netcode_gets_a_log_that_replays_and_runs_again() {
    let file = Log::default();
    let mut log = rules(2).late("ben").recorder::<Tally>("ana", 5, file.clone()).unwrap();
    let mut state =
        Tally { seed: 5, ticks: 0, sums: vec![0; 2], joins: vec![1, 0], ballast: Vec::new() };
    for tick in 0..200 {
        if tick == 50 {
            log.join(PeerId(1));
            state.joins[1] = 1;
        }
        let held = [(tick / 9 % 3 + 1) as u8, u8::from(tick >= 50)];
        state.ticks += 1;
        state.sums.iter_mut().zip(held).for_each(|(sum, number)| *sum += u64::from(number));
        log.tick((0..).map(PeerId).zip(&held), state.checksum()).unwrap();
    }
    log.finish().unwrap();
    let log = file.bytes();

    assert_eq!(replay::<TallyModel>(open(&log)).unwrap(), Replay::Verified { compared: 200 });
    let (outcome, again) = run_again(&log, &["network.latency=90ms"], 1);
    assert!(outcome.passed(), "{:?}", outcome.violations);
    assert_eq!((again[199].tick, again[199].checksum), (Tick(199), Some(state.checksum())));
}

#[test]
fn the_log_of_every_shipped_scenario_runs_again_on_another_network() {
    let (disk, mut ran) = (waylay_cli::Disk::default(), 0);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios");
    for path in folder.read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_file()) {
        let first = Scenario::<Coop>::load(&Draft::read(&disk, &path).unwrap(), &disk).unwrap();
        let mut log = Writer::new(Vec::new());
        first.run(first.settings.seed, &mut log);
        let files = MemoryFiles::from_iter([("first.waylog", log.finish().unwrap())]);
        let mut draft = Draft::read(&files, Path::new("first.waylog")).unwrap();
        draft.set("network.latency=70ms").unwrap();

        let outcome = Scenario::<Coop>::load(&draft, &files).unwrap().run(1, &mut ());
        assert!(outcome.passed(), "{}: {:?}", path.display(), outcome.violations);
        ran += 1;
    }
    assert!(ran > 50);
}
