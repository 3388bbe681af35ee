//! What the fuzzer does with some bytes. None of these may panic, whatever the bytes are.

#[path = "datagrams.rs"]
mod datagrams;
#[path = "packets.rs"]
mod packets;

use std::path::Path;

use waylay::coop::Coop;
use waylay::kernel::{Tick, Time, wire};
use waylay::log::{
    Detail, Reader, Record, Sink, Story, Writer, compare, compare_players, exact_inputs,
};
use waylay::net::{Link, Recording, RecordingOptions};
use waylay::run::{Scenario, replay_inputs, state_at};
use waylay::scenario::Draft;
use waylay::value::{DataFile, MemoryFiles};

type Read = fn(&[u8]);

pub const READERS: [(&str, Read); 9] = [
    ("scenario", scenario),
    ("log", log),
    ("trace", trace),
    ("motion", motion),
    ("child", child),
    ("output", output),
    ("commands", commands),
    ("packet", packets::read),
    ("datagram", datagrams::read),
];

/// Loads a scenario, and runs the start of it.
fn scenario(bytes: &[u8]) {
    // What follows a line of dashes is the file `inputs.ron`.
    let dashes = bytes.windows(5).position(|it| it == b"\n---\n");
    let (bytes, inputs) = dashes.map_or((bytes, &[][..]), |at| (&bytes[..at], &bytes[at + 5..]));
    let files = MemoryFiles::from_iter([("s.ron", bytes), ("inputs.ron", inputs)]);
    let loaded = Draft::read(&files, Path::new("s.ron")).and_then(|mut draft| {
        draft.set("max_events=3000")?;
        Scenario::<Coop>::load(&draft, &files)
    });
    match loaded {
        Ok(scenario) => {
            let mut story = Story::new(Detail::Everything);
            scenario.run(0, &mut story);
            // What a log holds of a scenario must load again.
            assert!(Scenario::<Coop>::of_log(story.header()).is_ok(), "{story}");
        }
        Err(problem) => drop(problem.to_string()),
    }
}

/// Reads a log. Since chance never gets past a checksum, the bytes are also taken as records, and
/// given checksums that are right.
fn log(bytes: &[u8]) {
    let mut writer = Writer::new(Vec::new());
    let mut rest = bytes;
    while let Ok(record) = wire::take::<Record>(&mut rest) {
        writer.record(&record);
    }
    for log in [bytes, &writer.finish().expect("memory can be written")] {
        let open = || Reader::new(log);
        let Ok(reader) = open() else { continue };
        let header = reader.header().clone();
        let mut story = Story::new(Detail::Everything);
        for record in std::iter::once(Record::Header(header.clone().into())).chain(reader.flatten())
        {
            story.record(&record);
            drop((record.to_line(&header), serde_json::to_string(&record.to_json(&header))));
        }
        drop(story.to_string());
        drop(open().map(replay_inputs::<Coop>));
        drop(open().map(|log| state_at::<Coop>(log, Tick(1))));
        drop(open().and_then(|left| Ok(compare([left, open()?]))));
        drop(open().and_then(|left| Ok(compare_players([left, open()?]))));
        drop(open().map(exact_inputs));
        let files = MemoryFiles::from_iter([("f", log)]);
        drop(Recording::open(&files, Path::new("f"), &RecordingOptions::default()));
        drop(
            Draft::read(&files, Path::new("f")).and_then(|it| Scenario::<Coop>::load(&it, &files)),
        );
    }
}

/// Reads a network recording, and sends some packets over it.
fn trace(bytes: &[u8]) {
    let files = MemoryFiles::from_iter([("f", bytes)]);
    let (flow, interval) = (Some("192.0.2.1".to_owned()), Some(Time::from_millis(20)));
    let plain = RecordingOptions::default;
    for options in
        [plain(), RecordingOptions { flow, ..plain() }, RecordingOptions { interval, ..plain() }]
    {
        match Recording::open(&files, Path::new("f"), &options) {
            Ok(recording) => {
                let mut link = Link::new(&(&recording).into(), 0, "a", "b");
                for now in [0, 1, 999, 86_400_000].map(Time::from_millis) {
                    link.send(now, 1000);
                }
            }
            Err(problem) => drop(problem.to_string()),
        }
    }
}

/// Reads a recording of motion.
fn motion(bytes: &[u8]) {
    let file = DataFile::read(&MemoryFiles::from_iter([("f", bytes)]), Path::new("f"));
    for frame_rate in [None, Some(50.0)] {
        let options = waylay::motion::ReadOptions { frame_rate, ..Default::default() };
        match file.clone().and_then(|file| waylay::motion::Recording::read(&file, &options)) {
            Ok(recording) => drop((recording.understood(), recording.looped(0))),
            Err(problem) => drop(problem.to_string()),
        }
    }
}

/// Reads what a child process prints.
fn child(bytes: &[u8]) {
    drop(waylay_cli::child::play_transcript(bytes));
}

/// Reads what an unmodified program prints.
fn output(bytes: &[u8]) {
    drop(waylay_cli::read_output(bytes));
}

/// Reads an `--exec-file`.
fn commands(bytes: &[u8]) {
    drop(waylay_cli::read_commands(bytes).map_err(|problem| problem.to_string()));
}
