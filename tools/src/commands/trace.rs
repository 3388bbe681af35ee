//! `waylay trace`

use std::path::PathBuf;

use waylay::net::Summary;
use waylay::value::{plain, rounded};

use super::{Held, Shell};
use crate::arguments::TraceOptions;
use crate::terminal::print_json;

/// How many outages are listed.
const OUTAGES: usize = 5;

/// Summarise a network recording, and fit a link to it
///
/// It reads the output of ping, Test-Connection or mtr --raw, irtt's JSON, a capture (pcap, pcapng
/// or Wireshark's CSV), a table of delays, or a Mahimahi trace. Any of them may be gzipped.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ping -c 600 -i 0.2 game.example > ping.txt\n  waylay trace ping.txt\n  waylay trace match.pcapng --flow 192.0.2.1:7777"
)]
pub struct Arguments {
    /// The recording
    file: PathBuf,
    #[command(flatten)]
    options: TraceOptions,
}

pub fn execute(Arguments { file, options }: Arguments, shell: Shell<'_>) -> Held {
    let summary = &Summary::open(shell.disk, &file, &options.into())?;
    if shell.json {
        print_json(shell.out, summary)?;
        return Ok(true);
    }
    for (label, text) in rows(summary) {
        writeln!(shell.out, "{label:11} {}", plain(&text))?;
    }
    writeln!(
        shell.out,
        "\nThe fitted link, one way and without outages, to paste into a scenario:\n\n    network: {},",
        summary.link
    )?;
    Ok(true)
}

fn rows(summary: &Summary) -> Vec<(&'static str, String)> {
    let spread = |figures: [Option<f64>; 4]| {
        let [median, p95, p99, max] = figures.map(|figure| figure.map(rounded));
        Some(format!("median {} ms, p95 {} ms, p99 {} ms, max {} ms", median?, p95?, p99?, max?))
    };
    let span = summary.span_s.map_or(String::new(), |span| format!(" over {} s", rounded(span)));
    let sizes = || {
        Some(format!(
            "median {} bytes, p95 {}, max {}; {} bytes a second, without headers",
            summary.packet_bytes_median?,
            summary.packet_bytes_p95?,
            summary.packet_bytes_max?,
            rounded(summary.bytes_per_s?)
        ))
    };
    let spacing = summary
        .spacing_ms
        .map_or(String::new(), |spacing| format!(", usually {} ms apart", rounded(spacing)));
    let loss = summary.loss.map_or("not recorded".to_owned(), |loss| {
        format!("{}% of round trips", rounded(loss * 100.0))
    });
    let outages = summary
        .outages_s
        .iter()
        .take(OUTAGES)
        .map(|(start, length)| format!("{} s from {} s", rounded(*length), rounded(*start)));
    let more = (summary.outages_s.len() > OUTAGES)
        .then(|| format!("and {} more", summary.outages_s.len() - OUTAGES));
    let rows = [
        ("read as", Some(summary.read_as.clone())),
        ("samples", Some(format!("{}{span}{spacing}", summary.samples))),
        (
            "round trip",
            spread([
                summary.rtt_median_ms,
                summary.rtt_p95_ms,
                summary.rtt_p99_ms,
                summary.rtt_max_ms,
            ]),
        ),
        (
            "capacity",
            summary.mean_mbit_per_s.map(|mbit| format!("{} Mbit/s on average", rounded(mbit))),
        ),
        (
            "wait",
            spread([
                summary.wait_median_ms,
                summary.wait_p95_ms,
                summary.wait_p99_ms,
                summary.wait_max_ms,
            ]),
        ),
        (
            "jitter",
            summary
                .jitter_ms
                .map(|it| format!("{} ms one way, as a standard deviation", rounded(it))),
        ),
        ("packets", sizes()),
        ("loss", Some(loss)),
        ("duplicates", (summary.duplicates > 0).then(|| summary.duplicates.to_string())),
        (
            "outages",
            Some(outages.chain(more).collect::<Vec<_>>().join(", "))
                .filter(|list| !list.is_empty()),
        ),
        ("as a trace", Some(summary.replayed_as.clone())),
    ];
    let unknown = summary.unknown.iter().map(|what| ("cannot tell", what.clone()));
    rows.into_iter().filter_map(|(label, text)| Some((label, text?))).chain(unknown).collect()
}
