//! A log's match as a file of exact inputs, from which it can be run again.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::Read;

use waylay_core::kernel::{ConfirmedTick, Failure, PeerId, PeerSet, SavedState, Tick};
use waylay_core::value::{Kind, Value};

use crate::{Header, Reader, Record};

/// The lists of the file, as far as they have got.
#[derive(Default)]
struct Lists {
    start: Option<SavedState>,
    players: PeerSet,
    next_tick: Tick,
    /// By player: the first tick of the input that it is still giving, and that input.
    held: BTreeMap<PeerId, (Tick, Vec<u8>)>,
    encoded: String,
    left: String,
    joined: String,
    checksums: String,
}

fn quoted(text: &str) -> Value {
    Kind::Text(text.to_owned()).into()
}

impl Lists {
    fn add(&mut self, tick: &ConfirmedTick, header: &Header) -> std::fmt::Result {
        let number = tick.tick;
        self.end_inputs(header, |player, input| tick.inputs.of(player) != input)?;
        for (player, input) in tick.inputs.iter() {
            self.held.entry(player).or_insert_with(|| (number, input.to_vec()));
        }
        let joined = if number == Tick(0) { PeerSet::EMPTY } else { tick.joined };
        self.players = self.players | (tick.joined - joined);
        for (list, peers) in [(&mut self.left, tick.left), (&mut self.joined, joined)] {
            for peer in peers {
                writeln!(list, "({number}, {}),", quoted(header.peer(peer)))?;
            }
        }
        self.next_tick = number + 1;
        tick.checksum.map_or(Ok(()), |it| writeln!(self.checksums, "({number}, \"{it:016x}\"),"))
    }

    /// Writes each input that `has_ended` with the last tick.
    fn end_inputs(
        &mut self,
        header: &Header,
        has_ended: impl Fn(PeerId, &[u8]) -> bool,
    ) -> std::fmt::Result {
        let last = self.next_tick.0.saturating_sub(1);
        for (player, (first, input)) in
            self.held.extract_if(.., |&player, (_, input)| has_ended(player, input))
        {
            let name = quoted(header.peer(player));
            writeln!(self.encoded, "({first}, {last}, {name}, \"{}\"),", hex::encode(input))?;
        }
        Ok(())
    }
}

/// The text of the file that has every input, join, departure and checksum of `log` on its tick.
pub fn exact_inputs(log: Reader<impl Read>) -> Result<String, Failure> {
    let (header, mut lists, mut has_ticks) = (log.header().clone(), Lists::default(), false);
    for record in log {
        match record? {
            Record::Restored(_, saved) if !has_ticks && saved.next_tick > Tick(0) => {
                (lists.players, lists.next_tick) = (saved.players, saved.next_tick);
                lists.start = Some(saved);
            }
            Record::Tick(_, tick) if tick.tick != lists.next_tick => {
                return Err(Failure::new(format!(
                    "it goes from tick {} straight to tick {}, as its peer took over another's \
                     state; use the log of a peer that was there throughout",
                    lists.next_tick, tick.tick
                )));
            }
            Record::Tick(_, tick) => {
                lists.add(&tick, &header)?;
                has_ticks = true;
            }
            _ => {}
        }
    }
    if !has_ticks {
        return Err(Failure::new(
            "it holds no tick of a lockstep game, so its inputs alone play nothing",
        ));
    }
    lists.end_inputs(&header, |_, _| true)?;
    let Lists { start, players, next_tick, encoded, left, joined, checksums, .. } = lists;
    let players = Value::from(Kind::List(header.names(players).into_iter().map(quoted).collect()));
    let state =
        start.map(|it| format!("state: ({}, \"{}\"),\n", it.next_tick, hex::encode(it.bytes)));
    Ok(format!(
        "Exact(\nseed: {},\nrules: {},\nchecksum_method: {},\nplayers: {players},\n{}last_tick: {},\nleft: [\n{left}],\n\
         joined: [\n{joined}],\nencoded: [\n{encoded}],\nchecksums: [\n{checksums}],\n)\n",
        header.seed,
        header.rules,
        quoted(&header.checksum_method),
        state.unwrap_or_default(),
        next_tick.0 - 1,
    ))
}
