//! What users stored with one release opens whole in every later one. The files in `stored/` are
//! never rewritten: a new format version adds its own.

use waylay::coop::Coop;
use waylay::log::{LogError, Reader, Record, Sink, Writer};
use waylay::run::{Replay, Scenario, replay};
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;
use xxhash_rust::xxh3::xxh3_64;

use crate::beacon::Beacon;

const LOG: &[u8] = include_bytes!("stored/version1.waylog");

#[test]
fn a_log_of_version_1_opens_whole() {
    let log = Reader::new(LOG).unwrap();
    let header = log.header().clone();
    let records =
        std::iter::once(Record::Header(Box::new(header.clone()))).chain(log.map(Result::unwrap));

    let expected = include_str!("stored/version1.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let (found, mut expected): (Vec<_>, Vec<serde_json::Value>) = (
        records.map(|record| serde_json::json!(record.to_json(&header))).collect(),
        expected.collect(),
    );

    // All that version 2 adds.
    expected[0]["checksum_method"] = "serde-xxh3".into();
    assert_eq!(found, expected);
    for kind in ["header", "event", "tick", "packet", "state", "end"] {
        assert!(found.iter().any(|record| record["record"] == kind), "the fixture has no {kind}");
    }
}

/// Its script has a step after the end, a crash of a crashed peer, a repair of nothing, an empty
/// spike, and a drop that is called off.
const UNDONE: &[u8] = include_bytes!("stored/version1-undone.waylog");

#[test]
fn a_log_of_version_1_verifies_though_its_script_would_now_fail() {
    let log = Reader::new(UNDONE).unwrap();
    let scenario = Scenario::<Beacon>::of_log(log.header()).unwrap();
    assert_eq!(scenario.run(0, &mut ()).violations[0].invariant, "script.done");

    assert!(matches!(replay::<Beacon>(log).unwrap(), Replay::Verified { .. }));
}

#[test]
fn a_log_of_version_1_is_still_held_to_its_metrics() {
    let (log, mut copy) = (Reader::new(UNDONE).unwrap(), Writer::new(Vec::new()));
    copy.record(&Record::Header(Box::new(log.header().clone())));
    for mut record in log.map(Result::unwrap) {
        if let Record::End(outcome) = &mut record {
            outcome.metrics.insert("beacon.delay_ms.p95".into(), Some(1.0)).unwrap();
        }
        copy.record(&record);
    }

    let replayed = replay::<Beacon>(Reader::new(&*copy.finish().unwrap()).unwrap());
    assert!(matches!(replayed.unwrap(), Replay::OtherRules { .. }));
}

#[test]
fn a_scenario_of_version_1_loads_and_holds() {
    let scenario = include_str!("stored/version1.ron");
    let files = Reader::new(LOG).unwrap().header().files.clone();

    let files = MemoryFiles::from_iter(files.iter().map(|(name, text)| (name, text.as_bytes())));

    let scenario = Scenario::<Coop>::load(&Draft::parse(scenario).unwrap(), &files).unwrap();

    assert!(scenario.run(scenario.settings.seed, &mut ()).passed());
}

#[test]
fn format_1_keeps_its_default_rates_for_recordings() {
    let files =
        MemoryFiles::from_iter([("p.csv", "rtt\n30\n50"), ("m.csv", "frame,x,y\n0,0,0\n3,1,0")]);
    let notes = |format: u32, section: &str| {
        let draft = Draft::parse(&format!(r#"(format: {format}, peers: ["a", "b"], {section})"#));
        Scenario::<Coop>::load(&draft.unwrap(), &files).map(|it| it.header(0).notes.concat())
    };
    for (section, note) in [
        (r#"network: (trace: "p.csv")"#, "one every 1s"),
        (
            r#"game: (avatars: [(id: "h", owner: "a", motion: Recorded("m.csv"))])"#,
            "frames at 60 a second",
        ),
    ] {
        assert!(notes(1, section).unwrap().contains(note));
        assert!(notes(2, section).is_err());
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let mut log = LOG.to_vec();
    log[10] = 3;
    let check = xxh3_64(&log[..12]) as u32;
    log[12..16].copy_from_slice(&check.to_le_bytes());

    assert!(matches!(Reader::new(log.as_slice()), Err(LogError::Newer(3))));
    let error = Scenario::<Coop>::parse("(format: 3, from_the_future: true)").err().unwrap();
    assert!(error.message().contains("format version 3"), "{error}");
}
