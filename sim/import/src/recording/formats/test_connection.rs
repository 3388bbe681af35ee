//! The tables that PowerShell's `Test-Connection` prints.
//!
//! In 5.1 a row is `Source Destination [IPV4Address] [IPV6Address] Bytes Time(ms)`, and a lost probe
//! is an error, which is in the file only if errors were redirected too. In 7 a row is
//! `Ping Source Address Latency BufferSize Status`, under a line that names the destination.

use waylay_core::value::DataFile;

use super::lines::{leading_number, milliseconds, stamped};
use crate::recording::flows::Flows;
use crate::recording::samples::{Facts, Sample, Stamped};

/// How 5.1 starts an error, in any language.
const ERROR: &str = "Test-Connection : ";

pub(super) fn is_header(line: &str) -> bool {
    let has = |names: [&str; 3]| names.iter().all(|name| line.split(' ').any(|word| word == *name));
    has(["Source", "Bytes", "Time(ms)"]) || has(["Ping", "Latency", "BufferSize"])
}

pub(super) fn read(file: &DataFile, flows: &mut Flows) -> Facts {
    let (mut is_numbered, mut is_in_table) = (false, false);
    let is_count = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let time = |word: &str| leading_number(word).map(|(number, _)| milliseconds(number));
    for (stamp, line) in stamped(file) {
        let words = Vec::from_iter(line.split_whitespace());
        match words[..] {
            _ if is_header(line) => (is_in_table, is_numbered) = (true, line.contains("Latency")),
            _ if line.starts_with(ERROR) => {
                if let Some(host) = line.split(['\'', '"']).nth(1) {
                    // The table cuts a long name short.
                    let cut =
                        host.get(..12).filter(|_| host.len() > 15).map(|it| format!("{it}..."));
                    flows.turn_to(&[host, cut.as_deref().unwrap_or(host)]);
                }
                flows.current().push(Sample::default());
            }
            ["Destination:", host] => flows.turn_to(&[host]),
            // The lines under an error quote the command.
            ["+", ..] => {}
            [number, _, _, latency, _, status, ..] if is_numbered && is_count(number) => {
                let round_trip = time(latency).filter(|_| status == "Success");
                flows.current().push(Sample::new(number.parse().ok(), stamp, round_trip));
            }
            [_, host, .., bytes, last] if is_in_table && is_count(bytes) && is_count(last) => {
                flows.turn_to(&[host]);
                flows.current().push(Sample::new(None, stamp, time(last)));
            }
            // As a job, it prints a row with no time for a lost probe.
            [_, host, .., bytes] if is_in_table && is_count(bytes) && flows.return_to(host) => {
                flows.current().push(Sample::default());
            }
            _ => {}
        }
    }
    Facts {
        is_slow: true,
        ..Facts::new("the round trips of PowerShell's Test-Connection", Stamped::Reply)
    }
}
