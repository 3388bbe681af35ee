//! Files of exact inputs: everything happens on its own tick, whatever the network does.

use serde::{Deserialize, Serialize};
use waylay::log::Record;
use waylay::prelude::*;
use waylay::value::MemoryFiles;

/// Tells of everything that goes into it. `HELD` makes it a game of held buttons.
#[derive(Serialize, Deserialize)]
struct Echo<const HELD: bool>(u32);

#[derive(Serialize, Deserialize)]
enum Event {
    Heard { by: u8, number: u8 },
}

impl<const HELD: bool> Game for Echo<HELD> {
    const NAME: &'static str = "echo";

    type Setup = ();
    type Command = u8;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        section.read()
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Self {
        Echo(0)
    }

    fn idle_input(_: &()) -> Option<u8> {
        HELD.then_some(0)
    }

    fn step(&mut self, step: &mut Step<'_, Self>) {
        for &(PeerId(by), number) in step.commands.iter().filter(|(_, number)| *number > 0) {
            self.0 += u32::from(number);
            step.emit(Event::Heard { by, number });
        }
    }

    /// It would play by itself, if it were let.
    fn play(&self, _: &(), _: PeerId, _: Tick, _: &mut Stream) -> Vec<u8> {
        vec![99]
    }

    fn checksum(&self) -> u64 {
        self.0.into()
    }
}

fn load<const HELD: bool>(
    settings: &str,
    inputs: &str,
) -> Result<Scenario<GameModel<Echo<HELD>>>, Problem> {
    let text = format!(
        r#"(duration: "60s", peers: ["ana", "ben", "cy"], inputs: "inputs.ron", {settings})"#
    );
    Scenario::load(&Draft::parse(&text)?, &MemoryFiles::from_iter([("inputs.ron", inputs)]))
}

/// Each strict event, after its tick.
fn story<const HELD: bool>(settings: &str, inputs: &str, seed: u64) -> Vec<String> {
    let mut records = Vec::new();
    let outcome = load::<HELD>(settings, inputs).unwrap().run(seed, &mut records);
    assert!(
        outcome.passed() && outcome.ended < Time::from_secs(60),
        "{settings}, seed {seed}: {:?}",
        outcome.violations
    );
    let line = |record| match record {
        Record::Event(event) => Some(format!("{} {}", event.tick?, event.text)),
        _ => None,
    };
    records.into_iter().filter_map(line).collect()
}

#[test]
fn commands_joins_and_departures_keep_their_ticks_on_any_network() {
    let inputs = r#"Exact(
        commands: [(0, "ana", 1), (2, "ben", 2), (2, "ben", 3), (50, "cy", 4), (79, "ana", 5), (120, "ben", 6)],
        joined: [(50, "cy"), (90, "ana"), (120, "ben")],
        left: [(80, "ana"), (120, "ben")],
        checksums: [(2, "6"), (120, "15")],
        last_tick: 150,
    )"#;
    let expected = [
        "0 Heard(by: 0, number: 1)",
        "2 Heard(by: 1, number: 2)",
        "2 Heard(by: 1, number: 3)",
        r#"50 PeerJoined(peer: "cy")"#,
        "50 Heard(by: 2, number: 4)",
        "79 Heard(by: 0, number: 5)",
        r#"80 PeerLeft(peer: "ana")"#,
        r#"90 PeerJoined(peer: "ana")"#,
        r#"120 PeerLeft(peer: "ben")"#,
        r#"120 PeerJoined(peer: "ben")"#,
        "120 Heard(by: 1, number: 6)",
    ];
    for relay in ["None", r#""ana""#, r#""server""#] {
        for lockstep in
            ["input_delay: 0", "input_delay: 20", "input_delay: Adaptive(), rollback: 10"]
        {
            let settings = format!(
                r#"network: (latency: "90ms", jitter: "60ms", loss: 0.15, relay: {relay}), lockstep: ({lockstep})"#
            );
            (0..20).for_each(|seed| {
                assert_eq!(story::<false>(&settings, inputs, seed), expected, "{settings}")
            });
        }
    }
}

#[test]
fn a_held_input_lasts_until_the_next_or_its_players_departure() {
    let inputs = r#"Exact(commands: [(10, "ana", 1), (12, "ana", 0), (19, "ben", 2)], left: [(21, "ben")], last_tick: 30)"#;
    let ticks =
        Vec::from_iter(story::<true>("", inputs, 0).iter().map(|line| line[..8].to_owned()));

    assert_eq!(ticks, ["10 Heard", "11 Heard", "19 Heard", "20 Heard", "21 PeerL"]);
}

#[test]
fn a_wrong_checksum_or_a_tick_past_the_end_fails_the_run() {
    let why =
        |inputs| load::<false>("", inputs).unwrap().run(0, &mut ()).violations.remove(0).message;

    assert!(
        why(r#"Exact(commands: [(5, "ana", 3)], checksums: [(9, "4")])"#).starts_with("at tick 9")
    );
    assert!(why(r#"Exact(commands: [(5000, "ana", 3)])"#).contains("needs a longer `duration`"));
}

#[test]
fn what_could_not_take_effect_is_refused() {
    for (settings, inputs, message) in [
        ("", r#"Exact(commands: [(9, "ben", 1)], left: [(9, "ben")])"#, "not in the match then"),
        ("", r#"Exact(commands: [(9, "ben", 1)], last_tick: 8)"#, "the ticks from 0 to 8"),
        ("", r#"Exact(commands: [(9, "ben", 1), (9, "ben", 2)])"#, "one input on each tick"),
        ("", r#"Exact(left: [(4, "cy"), (9, "cy")])"#, "cy is not in the match"),
        ("", r#"Exact(joined: [(0, "cy")])"#, "on tick 0"),
        ("", r#"Exact(comands: [])"#, "comands"),
        (r#"script: [At("1s", Act("ana", 1))]"#, "Exact()", "`Act` has no effect"),
    ] {
        let problem = load::<true>(settings, inputs).err().unwrap();
        assert!(problem.message().contains(message), "{problem}");
    }
}

#[test]
fn a_plain_list_still_waits_for_the_input_delay() {
    let mut records = Vec::new();
    load::<false>("lockstep: (input_delay: 7)", r#"[(30, "ana", 1)]"#)
        .unwrap()
        .run(0, &mut records);

    let is_it = |record: &&Record| matches!(record, Record::Event(it) if it.text == "Heard(by: 0, number: 1)");
    assert!(
        matches!(records.iter().find(is_it), Some(Record::Event(event)) if event.tick == Some(Tick(37)))
    );
}
