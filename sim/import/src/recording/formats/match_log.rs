//! The recording of a real match, whose round trips are written out as a table.
//!
//! That table is what is read, and what the log of a scenario holds.

use std::collections::BTreeMap;

use waylay_core::value::{DataFile, Problem};
use waylay_log::{Probe, Reader, Record};

use crate::recording::RecordingOptions;
use crate::recording::flows::{Offer, choose};

/// The round trips to the peer that is asked for, or to the only one.
pub(super) fn to_text(
    path: &str,
    bytes: &[u8],
    options: &RecordingOptions,
) -> Result<DataFile, Problem> {
    let flawed = |flaw: &dyn std::fmt::Display| Problem::new(format!("{path}: {flaw}"));
    if options.format.is_some() || options.are_of_a_table() {
        return Err(
            flawed(&"this is a log").hint("leave out `format`, `column`, `unit` and `one_way`")
        );
    }
    let log = Reader::new(bytes).map_err(|error| flawed(&error))?;
    let (header, mut links) = (log.header().clone(), BTreeMap::<_, Vec<Probe>>::new());
    for record in log {
        if let Record::Probe(_, probe) = record.map_err(|error| flawed(&error))? {
            links.entry(probe.to).or_default().push(probe);
        }
    }
    for probes in links.values_mut() {
        probes.sort_by_key(|probe| probe.sent);
        // Those at the end went to a peer that was gone, which is no fault of the link's.
        while probes.pop_if(|probe| probe.round_trip.is_none()).is_some() {}
    }
    let mut links = Vec::from_iter(links.into_iter().filter(|(_, probes)| !probes.is_empty()));
    if links.is_empty() {
        return Err(flawed(&"this log has no round trips")
            .hint("only the recording of a real session has them"));
    }
    let offers = links.iter().map(|(peer, probes)| Offer {
        names: vec![header.peer(*peer).to_owned()],
        samples: probes.len(),
    });
    let chosen =
        choose(&Vec::from_iter(offers), options.flow.as_deref(), [path, "round trips", ""])?;
    let (peer, probes) = links.swap_remove(chosen);
    let name = format!("\"{}\"", header.peer(peer).replace('"', "\"\""));
    let rows = probes.iter().map(|Probe { sent, round_trip, .. }| {
        let round_trip =
            round_trip.map_or(",1".to_owned(), |time| format!("{},0", time.as_millis_f64()));
        format!("{},{name},{round_trip}\n", sent.as_millis_f64())
    });
    Ok(DataFile::new(path, "time_ms,peer,rtt_ms,lost\n".to_owned() + &String::from_iter(rows)))
}
