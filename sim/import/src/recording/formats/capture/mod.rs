//! Captured packets: pcap, pcapng, and Wireshark's CSV.
//!
//! One flow is taken out of a capture first, and written as Wireshark's CSV. That extract is what
//! is read, and what a log holds: it has no payload, and nobody else's traffic.

mod pcap;
mod stream;
mod wireshark;

use waylay_core::value::{DataFile, Problem};

use self::stream::Stream;
use crate::recording::flows::{Offer, choose};
use crate::recording::samples::{Facts, Stamped};
use crate::recording::{Format, RecordingOptions};

/// A flow with fewer packets, such as a look-up of a name, is passed over unless it is asked for.
const FEWEST: usize = 16;

/// The first line of the extract of a capture that ends in the middle of a packet.
const CUT_SHORT: &str = "# The capture is cut short.\n";

/// The one of `streams` that is `wanted`, or else the only one of any size, in order of time.
fn take(mut streams: Vec<Stream>, wanted: Option<&str>, path: &str) -> Result<Stream, Problem> {
    if streams.is_empty() {
        return Err(Problem::new(format!("{path}: this capture has no UDP packets, and no pings"))
            .hint(
                "TCP hides losses and delays by sending again; record a ping beside such a game",
            ));
    }
    let is_large = |stream: &Stream| stream.packets.len() >= FEWEST;
    let is_wanted =
        |stream: &Stream| wanted.is_some_and(|it| stream.names().contains(&it.to_owned()));
    let has_rival = streams.iter().any(|it| is_large(it) && (wanted.is_none() || is_wanted(it)));
    if has_rival || streams.iter().any(is_large) && !streams.iter().any(is_wanted) {
        streams.retain(is_large);
    }
    let offers = streams.iter().map(|it| Offer { names: it.names(), samples: it.packets.len() });
    let chosen = choose(&Vec::from_iter(offers), wanted, [path, "packets", ""])?;
    let mut stream = streams.swap_remove(chosen);
    stream.packets.sort_by_key(|&(time, _)| time);
    Ok(stream)
}

/// The text of the file at `path`, or if it is a capture the extract of the flow that is asked for.
pub(crate) fn to_text(
    path: &str,
    bytes: Vec<u8>,
    options: &RecordingOptions,
) -> Result<DataFile, Problem> {
    let (streams, is_cut_short) = if pcap::is_capture(&bytes) {
        if options.format.is_some_and(|format| format != Format::Capture)
            || options.are_of_a_table()
        {
            return Err(Problem::new(format!("{path}: this is a capture of packets"))
                .hint("leave out `format`, `column`, `unit` and `one_way`"));
        }
        pcap::read(&bytes).map_err(|flaw| Problem::new(format!("{path}: {flaw}")))?
    } else {
        let file = DataFile::decode(path, bytes);
        if !options.format.map_or_else(|| is_export(&file, options), |it| it == Format::Capture) {
            return Ok(file);
        }
        (wireshark::read(&file)?, file.text.starts_with(CUT_SHORT))
    };
    let stream = take(streams, options.flow.as_deref(), path)?;
    let remark = if is_cut_short { CUT_SHORT } else { "" };
    Ok(DataFile::new(path, remark.to_owned() + &wireshark::write(&stream)))
}

/// Whether `file` is a list of packets, which the user has not asked to read as a table.
pub(super) fn is_export(file: &DataFile, options: &RecordingOptions) -> bool {
    !options.are_of_a_table() && wireshark::has_header(file)
}

/// Reads the flow that is `wanted` from Wireshark's CSV.
pub(super) fn read(file: &DataFile, wanted: Option<&str>) -> Result<(Stream, Facts), Problem> {
    let stream = take(wireshark::read(file)?, wanted, &file.path)?;
    let remark = if file.text.starts_with(CUT_SHORT) { ", which is cut short" } else { "" };
    let description = format!("the flow {} of a capture{remark}", stream.names()[0]);
    let lists_losses = stream.is_of_pings();
    Ok((stream, Facts { lists_losses, ..Facts::new(description, Stamped::Sending) }))
}
