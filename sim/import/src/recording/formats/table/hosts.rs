//! Which columns of a table tell its flows apart, and the flow of each row.

use waylay_core::kernel::Time;
use waylay_core::value::{OrderedMap, Problem};

use super::columns::{Column, Columns};
use crate::recording::flows::Flows;
use crate::recording::formats::lines::addresses;
use crate::recording::samples::{Sample, Section, Stamp};
use crate::table::{Row, Table, is_blank};

/// Words for where a probe was sent. Other columns of a lost probe may name a router, or nothing.
const TARGET: &str = "target destination dest dst";

const HOST: &str = "target destination dest dst host hostname address addr ip ipaddr ipv hop server \
    region client peer player connection conn remote endpoint url site link flow gateway datacenter";

/// The most flows that a column is found to have by its values alone.
const MOST: usize = 64;

fn is_nameless(cell: &str) -> bool {
    is_blank(cell) || cell == "0.0.0.0"
}

fn is_address(cell: &str) -> bool {
    let host = cell.split(':').next().unwrap_or(cell);
    let is_domain = host
        .rsplit_once('.')
        .is_some_and(|(_, top)| top.len() > 1 && top.bytes().all(|it| it.is_ascii_alphabetic()));
    !cell.contains(' ') && (is_domain || addresses(cell).next().is_some())
}

/// The number of neighbours in `samples` that have the same stamp, and the same sequence number.
fn repeats<'a>(samples: impl Iterator<Item = &'a Sample> + Clone) -> [usize; 2] {
    let pairs = samples.clone().zip(samples.skip(1));
    let stamps = pairs.clone().filter(|(a, b)| a.stamp != Stamp::None && a.stamp == b.stamp);
    [stamps.count(), pairs.filter(|(a, b)| a.number.is_some() && a.number == b.number).count()]
}

/// Whether the rows fall into flows by `column`, whatever it is called: it holds addresses; or the
/// stamps or numbers that `repeat` in the table do not within a value; or its words go with
/// clearly different delays.
fn shows_flows(column: &Column<'_>, samples: &[Sample], repeat: [bool; 2]) -> bool {
    let is_text = column.is_text();
    let named =
        column.cells().map(|(_, cell)| cell).zip(samples).filter(|(cell, _)| !is_nameless(cell));
    if is_text && named.clone().take(100).all(|(cell, _)| is_address(cell)) {
        return true;
    } else if !is_text && repeat == [false; 2] || column.is_constant() {
        return false;
    }
    let mut groups = OrderedMap::<&str, Vec<&Sample>>::default();
    for (cell, sample) in named {
        groups.entry(cell).or_default().push(sample);
        if groups.len() > MOST {
            return false;
        }
    }
    // Hosts that are probed together have about as many rows each.
    let largest = groups.values().map(Vec::len).max().unwrap_or(0);
    groups.retain(|_, group| group.len() * 2 >= largest);
    let within = Vec::from_iter(groups.values().map(|group| repeats(group.iter().copied())));
    let parts_repeats =
        |kind: usize| repeat[kind] && within.iter().all(|it| it[kind] * 50 <= largest);

    let quartiles = groups.values().filter(|_| is_text).filter_map(|group| {
        let mut delays = Vec::from_iter(group.iter().filter_map(|sample| sample.round_trip));
        delays.sort_unstable();
        (delays.len() >= 5).then(|| (delays[delays.len() / 4], delays[delays.len() * 3 / 4]))
    });
    let (slow, fast) =
        quartiles.fold((Time::ZERO, Time::NEVER), |all, it| (all.0.max(it.0), all.1.min(it.1)));
    groups.len() > 1 && (parts_repeats(0) || parts_repeats(1) || slow > fast + fast / 4)
}

/// The columns whose cells, together, name the flow of a row.
pub(super) fn pick<'a>(columns: &Columns<'a>, samples: &[Sample]) -> Vec<Column<'a>> {
    if let Some(given) = columns.given("flow") {
        return Vec::from_iter(given);
    }
    let is_named =
        |it: &Column<'_>| it.has(HOST) && it.has_only(HOST, "id name v") && it.unit().is_none();
    let repeat = repeats(samples.iter()).map(|count| count * 4 >= samples.len());
    let mut found = Vec::from_iter(
        columns.free.iter().filter(|it| is_named(it) || shows_flows(it, samples, repeat)),
    );
    found.sort_by_key(|column| (!column.has(TARGET), !is_named(column)));

    // A column is left out if those before it tell as much, as a host's name does of its address.
    let mut kept = Vec::<Column<'a>>::new();
    for column in found.iter().copied().filter(|it| it.has(TARGET) || !it.is_constant()) {
        let has_target = kept.iter().any(|it| it.has(TARGET));
        let mut seen = OrderedMap::default();
        let mut cells = column.cells().zip(samples).filter(|((_, cell), sample)| {
            !is_nameless(cell) && (sample.round_trip.is_some() || !has_target)
        });
        let adds = |((row, cell), _)| *seen.entry(name(row, &kept)).or_insert(cell) != cell;
        if kept.is_empty() && column.has(TARGET) || cells.any(adds) {
            kept.push(column.clone());
        }
    }
    kept.extend(found.first().filter(|_| kept.is_empty()).copied().cloned());
    kept
}

fn name(row: Row<'_>, hosts: &[Column<'_>]) -> String {
    Vec::from_iter(hosts.iter().map(|host| row.text(host.index))).join(" ")
}

/// Adds each row's sample to the flow that `hosts` name on it. A row that names none is of the same
/// flow as the row above.
pub(super) fn distribute(
    table: &Table,
    hosts: &[Column<'_>],
    samples: Vec<Sample>,
    flows: &mut Flows,
) -> Result<(), Problem> {
    if hosts.is_empty() && !table.rows().any(Row::follows_header) {
        flows.current().sections.push(Section { samples, ..Section::default() });
        return Ok(());
    }
    // How often the header has been repeated so far, and at the last row of each flow.
    let (mut section, mut sections) = (0, Vec::new());
    let (mut named, mut turns) = (None::<Row<'_>>, 0);
    // Lost rows that name no flow: the first, one since the last named row, and one between two flows.
    let (mut nameless, mut recent, mut between) = (None, None, None);
    for (row, sample) in table.rows().zip(samples) {
        let is_same =
            |last: Row<'_>| hosts.iter().all(|it| last.text(it.index) == row.text(it.index));
        section += usize::from(row.follows_header());
        if hosts.is_empty() || named.is_some_and(is_same) {
            recent = None;
        } else if hosts.iter().all(|host| !is_nameless(row.text(host.index))) {
            let before = flows.place();
            flows.turn_to(&[&name(row, hosts)]);
            turns += usize::from(flows.place() != before);
            between = between.or(recent.take().filter(|_| flows.place() != before));
            named = Some(row);
        } else if sample.round_trip.is_none() {
            recent = Some(row);
            nameless = nameless.or(recent);
        }
        if sections.len() <= flows.place() {
            sections.push(section);
        } else if std::mem::replace(&mut sections[flows.place()], section) != section {
            flows.start(&[], None);
        }
        flows.current().push(sample);
    }
    let take_turns = turns >= flows.all.len();
    match between.or(nameless.filter(|_| take_turns)) {
        None => Ok(()),
        Some(row) => Err(row
            .problem("this lost probe names no flow, and the table has several")
            .hint(format!(
                "fill in {} on such rows, or delete them if the table has sequence numbers",
                hosts[0]
            ))),
    }
}
