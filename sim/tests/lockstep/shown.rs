//! What a player is shown, and the figures about it, held against a game that watches itself.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use waylay::coop::Coop;
use waylay::coop::strict::Strict;
use waylay::kernel::{Failure, Lobby, PeerId, Tick, Time};
use waylay::lockstep::{Game, Lockstep, Step, checksum};
use waylay::log::Outcome;
use waylay::picture::{Picture, Viewpoint};
use waylay::run::{GameModel, Run, Scenario};
use waylay::value::{Loader, Problem, Value};

use crate::common::{Events, load};

/// A game that writes down each step and load of each of its copies.
#[derive(Serialize, Deserialize)]
struct Diarist {
    /// Even for a peer's confirmed copy, and one more for the copy that it shows.
    copy: u32,
    ticks: u32,
    gold: u32,
    /// A hash of every input and change of players so far.
    history: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diary {
    is_unsavable: bool,
    #[serde(skip)]
    copies: AtomicU32,
    /// A copy, and what it has done.
    #[serde(skip)]
    entries: Mutex<Vec<(u32, Entry)>>,
}

enum Entry {
    Stepped { tick: u32 },
    Loaded { next_tick: u32 },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Paid,
}

impl Game for Diarist {
    const NAME: &'static str = "diarist";

    type Setup = Diary;
    type Command = ();
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Diary, Problem> {
        section.read()
    }

    fn new(diary: &Diary, _: &Lobby, _: u64) -> Diarist {
        Diarist {
            copy: diary.copies.fetch_add(1, Ordering::Relaxed),
            ticks: 0,
            gold: 0,
            history: 0,
        }
    }

    fn step(&mut self, step: &mut Step<'_, Diarist>) {
        step.setup.entries.lock().unwrap().push((self.copy, Entry::Stepped { tick: step.tick.0 }));
        self.ticks += 1;
        self.gold += step.commands.len() as u32;
        self.history = checksum(&(self.history, step.commands, step.left, step.joined));
        step.commands.iter().for_each(|_| step.emit(Event::Paid));
    }

    fn load(diary: &Diary, saved: &[u8]) -> Result<Diarist, Failure> {
        if diary.is_unsavable {
            return Err(Failure::new("it cannot be loaded"));
        }
        let loaded: Diarist = postcard::from_bytes(saved)?;
        diary
            .entries
            .lock()
            .unwrap()
            .push((loaded.copy | 1, Entry::Loaded { next_tick: loaded.ticks }));
        Ok(Diarist { copy: loaded.copy | 1, ..loaded })
    }

    fn checksum(&self) -> u64 {
        self.history
    }
}

type Model = GameModel<Diarist>;

fn scenario(rest: &str) -> Scenario<Model> {
    load(&format!(r#"(peers: ["a", "b", "c"], {rest})"#))
}

fn take_entries(scenario: &Scenario<Model>) -> Vec<(u32, Entry)> {
    std::mem::take(&mut scenario.model.setup.entries.lock().unwrap())
}

/// Runs `scenario`, which has to pass, and calls `look` after each `interval` from `start` on.
fn watch(
    scenario: &Scenario<Model>,
    (start, interval): (Time, Time),
    mut look: impl FnMut(&Run<'_, Model>),
) -> Outcome {
    let sink = &mut ();
    let (mut run, mut time) = (scenario.start(0, sink), start);
    while run.advance_to(time) {
        look(&run);
        time += interval;
    }
    let outcome = run.finish();
    assert!(outcome.passed(), "{:#?}", outcome.verdict_lines(false));
    outcome
}

const EACH_MILLISECOND: (Time, Time) = (Time::ZERO, Time::from_millis(1));

/// How long each of a's commands, one a second, is seen to take to show; and the outcome.
fn latencies(network: &str, lockstep: &str) -> (Vec<f64>, Outcome) {
    let scenario = scenario(&format!(
        r#"duration: "5.9s", network: ({network}), lockstep: ({lockstep}), script: [Every("1s", Act("a", ()))]"#
    ));
    let mut seen = Vec::new();
    let outcome = watch(&scenario, EACH_MILLISECOND, |run| {
        let shown = run.world().node(PeerId(0)).and_then(|peer| peer.lockstep.shown());
        if shown.is_some_and(|shown| shown.gold as usize > seen.len()) {
            seen.push(run.world().now().as_millis_f64() - 1000.0 * (seen.len() + 1) as f64);
        }
    });
    assert_eq!(seen.len(), 5);
    let mean = seen.iter().sum::<f64>() / 5.0;
    let reported = outcome.metric("lockstep.input_latency_ms.mean").unwrap();
    assert!((0.0..=1.0).contains(&(mean - reported)), "{seen:?}, {reported} with {network}");
    (seen, outcome)
}

#[test]
fn a_command_is_shown_after_the_input_delay_wherever_that_covers_the_way() {
    // Four ticks are 66.7 ms, and twelve are 200 ms, which the look at 201 ms is the first to see.
    for (network, lockstep, expected) in [
        (r#"latency: "60ms""#, "input_delay: 4", 67.0),
        (r#"latency: "1ms""#, "input_delay: 4", 67.0),
        (r#"latency: "195ms""#, "input_delay: 12", 201.0),
        (r#"latency: "33ms", relay: "server""#, "input_delay: 4", 67.0),
        (r#"latency: "33ms", relay: "a""#, "input_delay: 4", 67.0),
        (r#"latency: "33ms", relay: "b""#, "input_delay: 4", 67.0),
        (r#"latency: "100ms""#, "input_delay: 4, rollback: 8", 67.0),
    ] {
        assert_eq!(latencies(network, lockstep).0, [expected; 5], "{network}");
    }
}

#[test]
fn the_figure_is_what_is_seen_when_play_stalls_too() {
    for network in [r#"latency: "100ms""#, r#"latency: "50ms", loss: 0.2, relay: "server""#] {
        let (seen, outcome) = latencies(network, "input_delay: 2");

        assert!(seen.iter().all(|&ms| ms > 50.0), "{seen:?}");
        assert!(outcome.metric("lockstep.stall_ms") > Some(1000.0));
    }
}

#[test]
fn the_built_in_game_shows_its_gold_after_67_ms_and_reports_it_once_it_is_confirmed() {
    let scenario = load::<Coop>(include_str!("cases/input-latency.ron"));
    let mut events = Events::default();
    let mut run = scenario.start(0, &mut events);
    let mut gold_at = |millis| {
        run.advance_to(Time::from_millis(millis));
        let lockstep: &Lockstep<Strict> = run.world().node(PeerId(0)).unwrap().part();
        [lockstep.shown(), lockstep.state()].map(|state| state.unwrap().checksum())
    };

    let [none, _] = gold_at(1066);
    let [one, confirmed] = gold_at(1067);
    assert!(one != none && confirmed == none);
    assert_eq!([gold_at(1126), gold_at(1127)], [[one, none], [one, one]]);
    let outcome = run.finish();
    assert_eq!(outcome.metric("lockstep.input_latency_ms.max"), Some(66.666));
    assert_eq!(events.like("Changed")[0].time, Time::from_micros(1_126_666));
}

#[test]
fn the_built_in_board_has_a_move_once_it_is_shown_and_before_it_is_confirmed() {
    // The move is stepped after the input delay, at 1067 ms, and confirmed one way later.
    let scenario = load::<Coop>(
        r#"(peers: ["ana", "ben", "cy"], network: (latency: "60ms"),
            game: (board: (map: ["..."], units: [(id: "knight", side: "ana", at: (1, 1))])),
            script: [At("1s", Act("ana", Move(unit: "knight", to: (3, 1))))])"#,
    );
    let (mut events, mut picture) = (Events::default(), Picture::default());
    let mut run = scenario.start(0, &mut events);
    let mut units_at = |millis| {
        let (peer, time) = (PeerId(0), Time::from_millis(millis));
        run.advance_to(time);
        picture.begin(false);
        let viewpoint = Viewpoint { peer, time, next_tick: Tick(0), recent: &[] };
        run.world().node(peer).unwrap().picture(viewpoint, &mut picture);
        let units = picture.scene("Board").groups().find(|group| group.name == "units");
        format!("{:?}", units.unwrap().shapes())
    };

    assert!(units_at(1060).contains("on (1, 1)"));
    assert!(units_at(1100).contains("on (3, 1)"));
    run.finish();
    assert!(events.like("Moved")[0].time > Time::from_millis(1100));
}

const STORMY: &str = r#"duration: "50s", network: (latency: "50ms", jitter: "10ms", loss: 0.05), script: [
    Every("170ms", Act("a", ())), Every("230ms", Act("c", ())),
    At("2s", Disconnect("c")), At("6s", Reconnect("c")), At("9s", Crash("b")), At("13s", Rejoin("b")),
    At("20s", Hold(to: "a")), At("21s", Release(to: "a")), At("46s", Leave("c"))]"#;

#[test]
fn a_run_is_the_same_whether_or_not_anything_is_drawn() {
    let headless = scenario(STORMY).run(0, &mut ());
    // Frame by frame, now and then, and only once the first ticks are long forgotten.
    for (start, interval) in [(0, 7), (0, 3001), (48_000, 20)] {
        let (mut confirmed, mut shown) = (BTreeMap::new(), Vec::new());
        let looks = (Time::from_millis(start), Time::from_millis(interval));

        let drawn = watch(&scenario(STORMY), looks, |run| {
            for node in (0..3).filter_map(|peer| run.world().node(PeerId(peer))) {
                let Some((state, ahead)) = node.lockstep.state().zip(node.lockstep.shown()) else {
                    continue;
                };
                confirmed.insert(state.ticks, state.history);
                shown.extend((ahead.ticks > state.ticks).then_some((ahead.ticks, ahead.history)));
            }
        });

        assert_eq!((drawn.digest, &drawn.metrics), (headless.digest, &headless.metrics));
        assert!(shown.len() > 10, "{}", shown.len());
        let known = shown.iter().filter_map(|(ticks, it)| Some((confirmed.get(ticks)?, it)));
        assert!(known.into_iter().all(|(truth, shown)| truth == shown));
    }
}

#[test]
fn ticks_that_are_discarded_leave_what_is_shown() {
    // Cut off, c steps its own command with the inputs that it has. The others never get it.
    let scenario = scenario(
        r#"network: (latency: "10ms"), script: [At("1s", [Cut(from: "c"), Act("c", ())]), At("5s", Heal)],
           expect: [Never(Paid), Happens(PeerJoined)]"#,
    );
    let mut golds = vec![0];

    watch(&scenario, EACH_MILLISECOND, |run| {
        let shown = run.world().node(PeerId(2)).and_then(|peer| peer.lockstep.shown());
        golds.extend(shown.map(|shown| shown.gold));
    });

    golds.dedup();
    assert!(golds.starts_with(&[0, 1, 0]) && golds.ends_with(&[0]), "{golds:?}");
}

#[test]
fn only_a_peer_that_is_drawn_steps_a_second_copy_and_it_steps_each_tick_once() {
    let scenario = scenario(r#"network: (latency: "60ms"), game: (is_unsavable: true)"#);
    let steps_with = |look: fn(&Run<'_, Model>)| {
        let ticks = watch(&scenario, EACH_MILLISECOND, look).metric("lockstep.ticks").unwrap();
        take_entries(&scenario).len() as f64 - 3.0 * ticks
    };

    assert_eq!(steps_with(|_| {}), 0.0);
    let with_one_drawn = steps_with(|run| {
        run.world().node(PeerId(0)).map(|peer| peer.lockstep.shown());
    });
    assert_eq!(with_one_drawn, 600.0);
}

#[test]
fn a_game_that_cannot_be_loaded_is_shown_as_confirmed_and_breaks_nothing() {
    let scenario =
        scenario(r#"duration: "46s", network: (latency: "60ms"), game: (is_unsavable: true)"#);

    watch(&scenario, (Time::from_secs(45), Time::from_millis(100)), |run| {
        let lockstep = &run.world().node(PeerId(0)).unwrap().lockstep;
        assert_eq!(lockstep.shown().unwrap().ticks, lockstep.state().unwrap().ticks);
    });
}

#[test]
fn the_depth_of_a_rollback_is_the_ticks_that_the_game_steps_again_in_that_frame() {
    for (network, fault) in [
        (r#"latency: "80ms", jitter: "15ms", loss: 0.02"#, ""),
        (r#"latency: "40ms", relay: "server""#, ""),
        (r#"latency: "80ms""#, r#"At("1s", Slow("b", "250ms"))"#),
        (r#"latency: "80ms""#, r#"At("3s", Crash("c"))"#),
    ] {
        let scenario = scenario(&format!(
            r#"network: ({network}), lockstep: (input_delay: 2, rollback: 12),
               script: [Every("70ms", Act("a", ())), Every("530ms", Act("b", ())), {fault}]"#
        ));
        let (mut next, mut frames, mut loads) = ([0; 8], Vec::new(), 0.0);

        let mut count = || {
            // By copy that is loaded in this frame: how far it had got, and its steps up to there.
            let mut again = BTreeMap::new();
            for (copy, entry) in take_entries(&scenario) {
                let next = &mut next[copy as usize];
                match entry {
                    Entry::Loaded { next_tick } => {
                        again.entry(copy).or_insert((0, 0.0)).0 =
                            std::mem::replace(next, next_tick);
                        loads += 1.0;
                    }
                    Entry::Stepped { tick } => {
                        let repeated = again.get_mut(&copy).filter(|(reached, _)| tick < *reached);
                        repeated.into_iter().for_each(|(_, steps)| *steps += 1.0);
                        *next = tick + 1;
                    }
                }
            }
            frames.extend(again.into_values().map(|(_, steps)| steps));
        };
        let outcome = watch(&scenario, EACH_MILLISECOND, |_| count());
        count();

        let figure = |name| outcome.metric(&format!("lockstep.{name}")).unwrap();
        let mean = frames.iter().sum::<f64>() / frames.len() as f64;
        let found =
            [figure("rollback_depth.mean"), figure("rollback_depth.max"), figure("rollbacks")];
        let expected = [mean, frames.iter().copied().fold(0.0, f64::max), loads];
        assert!(
            loads > 50.0 && (0..3).all(|at| (found[at] - expected[at]).abs() < 1e-9),
            "{found:?} for {expected:?} with {network} {fault}"
        );
    }
}
