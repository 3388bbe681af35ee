//! No reader panics on the fuzzer's seeds, or on damaged copies of them. An input that does panic
//! one is kept among the seeds once it has been mended.

mod readers;

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{RngSeed, TestRunner};

/// Numbers at the edges of their types.
const EXTREMES: [&str; 8] =
    ["0", "-1", "1e-300", "1e308", "nan", "65536", "4294967296", "18446744073709551615"];

#[derive(Clone, Debug)]
enum Damage {
    Overwrite(u8),
    Cut(usize),
    Repeat(usize),
    /// Replaces the next run of digits.
    Number(&'static str),
}

impl Damage {
    fn any() -> impl Strategy<Value = Self> {
        prop_oneof![
            1 => any::<u8>().prop_map(Self::Overwrite),
            1 => (1..40usize).prop_map(Self::Cut),
            1 => (1..40usize).prop_map(Self::Repeat),
            4 => select(&EXTREMES[..]).prop_map(Self::Number),
        ]
    }

    fn apply(&self, bytes: &mut Vec<u8>, at: usize) {
        let span = |length: usize| at..bytes.len().min(at + length);
        let (replaced, with) = match *self {
            Self::Overwrite(byte) => (span(1), vec![byte]),
            Self::Cut(length) => (span(length), Vec::new()),
            Self::Repeat(length) => (span(0), bytes[span(length)].to_vec()),
            Self::Number(number) => {
                let start = at + bytes[at..].iter().take_while(|b| !b.is_ascii_digit()).count();
                let digits = bytes[start..].iter().take_while(|b| b.is_ascii_digit()).count();
                (start..start + digits, number.into())
            }
        };
        bytes.splice(replaced, with);
    }
}

fn seeds(reader: &str) -> Vec<Vec<u8>> {
    let tools = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut folders = vec![tools.join("fuzz/seeds").join(reader)];
    if reader == "scenario" {
        folders.push(tools.join("../scenarios"));
    }
    let files = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten());
    let mut paths: Vec<_> =
        files.map(|file| file.unwrap().path()).filter(|p| p.is_file()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

#[test]
fn no_seed_panics_its_reader() {
    for (name, read) in readers::READERS {
        let seeds = seeds(name);
        assert!(!seeds.is_empty(), "{name} has no seeds");
        seeds.iter().for_each(|seed| read(seed));
    }
}

/// `PROPTEST_CASES` says how many copies each reader gets.
#[test]
fn no_damaged_seed_panics_its_reader() {
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let failures = readers::READERS.into_iter().filter_map(|(name, read)| {
        let seeds = seeds(name);
        let damage = prop::collection::vec((any::<Index>(), Damage::any()), 1..4);
        let copies = (any::<Index>(), damage).prop_map(|(seed, damage)| {
            let mut bytes = seed.get(&seeds).clone();
            for (at, damage) in damage {
                let at = at.index(bytes.len() + 1);
                damage.apply(&mut bytes, at);
            }
            bytes
        });
        let outcome = TestRunner::new(config.clone()).run(&copies, |bytes| {
            read(&bytes);
            Ok(())
        });
        match outcome.err()? {
            proptest::test_runner::TestError::Fail(why, bytes) => {
                Some(format!("{name}: {why}\n{}", String::from_utf8_lossy(&bytes)))
            }
            aborted => Some(format!("{name}: {aborted}")),
        }
    });
    let failures = Vec::from_iter(failures);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
