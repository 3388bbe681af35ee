//! Reading a file of exact inputs: `Exact(commands: [(12, "ana", Jump)], left: [(300, "cy")])`.

use std::collections::BTreeMap;

use waylay_core::kernel::{CHECKSUM_METHOD, Lobby, PeerId, PeerSet, SavedState, Tick};
use waylay_core::value::{Fields, Problem, Span, Spanned, Value};

use super::{RecordedMatch, encode_commands};
use crate::lockstep::Game;
use crate::lockstep::events::Input;

/// The last tick that a file may name.
const MAX_TICK: u32 = 2_000_000_000;

/// Reads the parts of an entry, and holds them to the match.
struct Entries<'a> {
    lobby: &'a Lobby,
    /// The ticks on which something can happen.
    ticks: std::ops::RangeInclusive<u32>,
}

impl Entries<'_> {
    fn tick(&self, written: &Value) -> Result<u32, Problem> {
        let (tick, (first, last)) = (written.read()?, self.ticks.clone().into_inner());
        match self.ticks.contains(&tick) {
            true => Ok(tick),
            false => Err(Problem::at(
                written.span,
                format!("this match has the ticks from {first} to {last}"),
            )),
        }
    }

    fn player(&self, name: &Value) -> Result<PeerId, Problem> {
        let player = self.lobby.roster.find(&name.read::<Spanned<String>>()?)?;
        self.lobby.require_player(player).map_err(|problem| problem.or_at(name.span))?;
        Ok(player)
    }
}

fn bytes_of(written: &Value) -> Result<Vec<u8>, Problem> {
    hex::decode(written.read::<String>()?)
        .map_err(|_| Problem::at(written.span, "these are not pairs of hexadecimal digits"))
}

impl RecordedMatch {
    /// Reads the whole of such a file. The checksums of one that states other rules are left out.
    pub fn load<G: Game>(
        file: &Value,
        setup: &G::Setup,
        lobby: &Lobby,
    ) -> Result<RecordedMatch, Problem> {
        let mut fields = Fields::of(file)?;
        let rules = fields.optional("rules")?.unwrap_or(G::RULES);
        let method = fields.optional::<String>("checksum_method")?;
        let has_other_rules = rules != G::RULES || method.is_some_and(|it| it != CHECKSUM_METHOD);
        let state = fields.value("state").map(|it| it.arguments(r#"(600, "0a1b")"#)).transpose()?;
        let start =
            state.map(|[tick, saved]| Ok::<_, Problem>((tick.read::<Tick>()?, bytes_of(saved)?)));
        let (start, last_tick) = (start.transpose()?, fields.optional::<Tick>("last_tick")?);
        let first = start.as_ref().map_or(0, |(tick, _)| tick.0);
        let last = last_tick.map_or(MAX_TICK, |tick| tick.0);
        if first.max(last) > MAX_TICK || first > last {
            return Err(Problem::at(
                file.span,
                format!("a match cannot run from tick {first} to {last}"),
            ));
        }
        let entries = Entries { lobby, ticks: first..=last };
        let inputs = vec![BTreeMap::new(); lobby.roster.count()];
        let seed = fields.optional("seed")?;
        let mut recorded =
            RecordedMatch { seed, inputs, last_tick, has_other_rules, ..RecordedMatch::default() };

        let players = fields.value("players").map(Value::items).transpose()?;
        let players = players.map(|names| names.iter().map(|name| entries.player(name)).collect());
        recorded.load_changes(&mut fields, &entries, players.transpose()?)?;
        if recorded.players.is_empty() && lobby.relay.is_none() {
            return Err(Problem::at(file.span, "no player is there at the start"));
        }
        let players = recorded.players;
        recorded.start = start.map(|(next_tick, bytes)| SavedState { next_tick, players, bytes });
        recorded.load_commands::<G>(fields.list("commands")?, setup, &entries)?;
        for entry in fields.list("encoded")? {
            let [first, last, player, input] = entry.arguments(r#"(12, 40, "ana", "0103")"#)?;
            let ticks = (entries.tick(first)?, entries.tick(last)?);
            recorded.add_input(entries.player(player)?, ticks, &bytes_of(input)?, entry.span)?;
        }
        for entry in fields.list("checksums")? {
            let [tick, checksum] = entry.arguments(r#"(600, "9f2c0e11d3a4b5c6")"#)?;
            let value = u64::from_str_radix(&checksum.read::<String>()?, 16);
            let value = value.map_err(|_| {
                Problem::at(checksum.span, "a checksum is up to 16 hexadecimal digits")
            })?;
            let tick = entries.tick(tick)?;
            recorded.checksums.extend((!has_other_rules).then_some((tick, value)));
        }
        fields.finish().map(|()| recorded)
    }

    /// Unless the `players` at the start are given, they are those of the lobby who do not join first.
    fn load_changes(
        &mut self,
        fields: &mut Fields<'_>,
        entries: &Entries<'_>,
        players: Option<PeerSet>,
    ) -> Result<(), Problem> {
        let mut changes = Vec::new();
        for (list, is_join) in [("left", false), ("joined", true)] {
            for entry in fields.list(list)? {
                let [tick, player] = entry.arguments(r#"(300, "cy")"#)?;
                changes.push((entries.tick(tick)?, is_join, entries.player(player)?, entry.span));
            }
        }
        changes.sort_by_key(|&(tick, is_join, ..)| (tick, is_join));
        let joins_first = |player| changes.iter().find(|it| it.2 == player).is_some_and(|it| it.1);
        let present = entries.lobby.players - entries.lobby.late;
        self.players = players.unwrap_or(present.filter(|player| !joins_first(player)));
        let mut members = self.players;
        for (tick, is_join, player, span) in changes {
            if tick == 0 {
                return Err(Problem::at(span, "no one joins or leaves on tick 0")
                    .hint("list the `players` who start"));
            } else if members.contains(player) == is_join {
                let name = entries.lobby.roster.name(player);
                let why = if is_join { "in the match already" } else { "not in the match" };
                return Err(Problem::at(span, format!("at tick {tick}, {name} is {why}")));
            }
            let (left, joined) = self.changes.entry(tick).or_default();
            if is_join { joined } else { left }.insert(player);
            members =
                if is_join { members | PeerSet::only(player) } else { members.without(player) };
        }
        Ok(())
    }

    /// In a game of held buttons, a command is held until its player's next, or its departure.
    fn load_commands<G: Game>(
        &mut self,
        written: &[Value],
        setup: &G::Setup,
        entries: &Entries<'_>,
    ) -> Result<(), Problem> {
        let mut ticks = BTreeMap::<(PeerId, u32), (Span, Vec<G::Command>)>::new();
        for entry in written {
            let [tick, player, action] = entry.arguments(r#"(12, "ana", Jump)"#)?;
            let (tick, player) = (entries.tick(tick)?, entries.player(player)?);
            let command = G::command(setup, player, action).map_err(|it| it.or_at(entry.span))?;
            let (span, commands) = ticks.entry((player, tick)).or_insert((entry.span, Vec::new()));
            *span = entry.span;
            commands.push(command);
        }
        let is_held = G::idle_input(setup).is_some();
        for (&(player, tick), (span, commands)) in &ticks {
            if is_held && commands.len() > 1 {
                return Err(Problem::at(*span, "a player holds one input on each tick"));
            }
            let next =
                ticks.range((player, tick + 1)..=(player, u32::MAX)).next().map(|(at, _)| at.1);
            let until = next.into_iter().chain(self.next_departure(player, tick)).min();
            let last = if is_held { until.map_or(u32::MAX, |until| until - 1) } else { tick };
            let input =
                encode_commands(commands).map_err(|why| Problem::at(*span, why.to_string()))?;
            self.add_input(player, (tick, last), &input, *span)?;
        }
        Ok(())
    }

    /// The first tick after `tick` on which `player` leaves, and does not come straight back.
    fn next_departure(&self, player: PeerId, tick: u32) -> Option<u32> {
        let mut later = self.changes.range(tick + 1..);
        later.find(|(_, (left, joined))| (*left - *joined).contains(player)).map(|(tick, _)| *tick)
    }

    fn add_input(
        &mut self,
        player: PeerId,
        (first, last): (u32, u32),
        input: &[u8],
        span: Span,
    ) -> Result<(), Problem> {
        let mut earlier = self.changes.range(..=first).rev().map(|(_, change)| change);
        let latest = earlier.find(|(left, joined)| (*left | *joined).contains(player));
        let is_in = latest.map_or(self.players, |(_, joined)| *joined).contains(player);
        let leaves = self.next_departure(player, first).is_some_and(|tick| tick <= last);
        let inputs = &mut self.inputs[player.index()];
        let why = if !is_in || leaves {
            "its player is not in the match then"
        } else if last < first
            || inputs.range(..=last).next_back().is_some_and(|(_, it)| it.0 >= first)
        {
            "its ticks run backwards, or its player has another input on one of them"
        } else {
            inputs.insert(first, (last, Input::from_slice(input)));
            return Ok(());
        };
        Err(Problem::at(span, format!("this input cannot take effect: {why}")))
    }
}
