//! The tables that PowerShell's `Test-Connection` prints.
//!
//! In 5.1 a row is `Source Destination [IPV4Address] [IPV6Address] Bytes Time(ms)`, and a lost probe
//! is an error, which is in the file only if errors were redirected too. In 7 a row is
//! `Ping Source Address Latency BufferSize Status`, under a line that names the destination.

use waylay_core::value::DataFile;

use super::figures::{leading_number, milliseconds};
use super::lines::stamped;
use crate::recording::reading::{Facts, Flows, Line, Reading, Stamped};

/// How 5.1 starts an error, in any language.
const ERROR: &str = "Test-Connection : ";

pub(super) fn is_header(line: &str) -> bool {
    let has = |names: [&str; 3]| names.iter().all(|name| line.split(' ').any(|word| word == *name));
    has(["Source", "Bytes", "Time(ms)"]) || has(["Ping", "Latency", "BufferSize"])
}

pub(in crate::recording) fn read(file: &DataFile) -> Reading {
    let (mut flows, mut is_numbered, mut is_in_table) = (Flows::default(), false, false);
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let time = |word: &str| leading_number(word).map(|(number, _)| milliseconds(number));
    for (stamp, line) in stamped(file) {
        let words = Vec::from_iter(line.split_whitespace());
        match words[..] {
            _ if is_header(line) => (is_in_table, is_numbered) = (true, line.contains("Latency")),
            _ if line.starts_with(ERROR) => {
                // A long name is cut short in the table, and so is not found.
                let _ = line.split(['\'', '"']).nth(1).map(|host| flows.return_to(host));
                flows.push(Line::probe(None, None, None));
            }
            ["Destination:", host] => flows.turn_to(&[host]),
            // The lines under an error quote the command.
            ["+", ..] => {}
            [number, _, _, latency, _, status, ..] if is_numbered && is_count(number) => {
                let round_trip = time(latency).filter(|_| status == "Success");
                flows.push(Line::probe(number.parse().ok(), stamp, round_trip));
            }
            [_, host, .., bytes, last] if is_in_table && is_count(bytes) && is_count(last) => {
                flows.turn_to(&[host]);
                flows.push(Line::probe(None, stamp, time(last)));
            }
            // As a job, it prints a row with no time for a lost probe.
            [_, host, .., bytes] if is_in_table && is_count(bytes) && flows.return_to(host) => {
                flows.push(Line::probe(None, None, None));
            }
            _ => {}
        }
    }
    let facts = Facts {
        description: "the round trips of PowerShell's Test-Connection".to_owned(),
        stamped: Stamped::Reply,
        is_slow: true,
        ..Facts::default()
    };
    Reading { flows, facts }
}
