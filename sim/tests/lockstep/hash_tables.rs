//! A game may keep hash tables, as long as nothing that it does follows their order.
#![expect(clippy::disallowed_types, reason = "users' games have them")]

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize, Serializer};
use waylay::prelude::*;

use crate::common::load;

#[derive(Serialize, Deserialize)]
struct Ledger {
    accounts: Vec<Option<HashMap<u32, HashMap<String, u32>>>>,
    seen: HashSet<u32>,
    #[serde(serialize_with = "as_pairs")]
    owners: HashMap<(u8, u8), u8>,
    /// A list, which must not be sorted.
    countdown: Vec<u32>,
}

/// As a game does whose keys JSON would refuse.
fn as_pairs<S: Serializer>(table: &HashMap<(u8, u8), u8>, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(table.iter())
}

#[derive(Serialize, Deserialize)]
enum Event {
    Saw { ids: HashSet<u32> },
}

impl Game for Ledger {
    const NAME: &'static str = "ledger";

    type Setup = ();
    type Command = HashSet<u32>;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<(), Problem> {
        section.read()
    }

    fn new(_: &(), _: &Lobby, _: u64) -> Ledger {
        let account = |id| (id, (0..9).map(|coin| (coin.to_string(), id * coin)).collect());
        Ledger {
            accounts: vec![Some((0..30).map(account).collect())],
            seen: (20..40).collect(),
            owners: (0..20).map(|x| ((x, 1), x)).collect(),
            countdown: vec![3, 2, 1],
        }
    }

    fn step(&mut self, step: &mut Step<'_, Ledger>) {
        self.countdown.extend(step.commands.iter().map(|(_, ids)| ids.len() as u32));
        for (_, ids) in step.commands {
            self.seen.extend(ids);
            step.emit(Event::Saw { ids: ids.clone() });
        }
    }
}

#[test]
fn runs_repeat_though_hash_tables_travel_in_commands_events_and_states() {
    let run = || {
        load::<GameModel<Ledger>>(
            r#"(peers: ["a", "b"], duration: "2.5s", lockstep: (input_delay: 0, rollback: 8),
                expect: [Happens(StateTransferred), Happens(PeerJoined), Count(Saw(ids: [1, 2, 3, 4, 5, 6, 7, 8, 9]), 2)],
                script: [Every("900ms", Act("a", [1, 2, 3, 4, 5, 6, 7, 8, 9])), At("1s", Join("b"))])"#,
        )
        .run(0, &mut ())
    };

    let first = run();

    assert!(first.passed(), "{:?}", first.verdict_lines(false));
    assert!((0..5).all(|_| run().digest == first.digest));
}
