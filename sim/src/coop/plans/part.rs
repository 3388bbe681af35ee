//! The whiteboard as one part of a peer: it joins the desks to the lockstep and the network.

use std::sync::Arc;

use super::events::Line;
use super::measures::Allowance;
use super::queries::Clash;
use super::{Event, LANE, Setup, Stop, Verb};
use crate::coop::strict::{Command, Order, Outcome, Property, Report, State, Strict};
use crate::kernel::{Context, Failure, Identity, Packet, Stream, Time};
use crate::lockstep::{Lockstep, Update};
use crate::moves::{Move, SideId, Submission, TurnChange, TurnOrder};
use crate::net::Channels;
use crate::tactics::planning::{self, Bot, HexRules, Mirrored, Request};
use crate::tactics::{self, Router};
use crate::whiteboard::{
    Desk, Fate, Milestone, Notice, Received, Status, Turn, Whiteboards, World,
};

/// One peer's whiteboards, and the bots that play its sides.
pub struct Plans {
    pub(super) setup: Arc<Setup>,
    pub(super) whiteboards: Whiteboards<HexRules>,
    pub(super) channels: Channels,
    pub(super) router: Router,
    /// The clashes that the player has been warned of, and that still stand.
    pub(super) clashes: Vec<Clash>,
    seats: Vec<Seat>,
    outbox: Outbox,
    /// How many judgements have been counted in the metrics.
    judgements: u64,
    /// Whether the desks, or else only the channels, may have work.
    pub(super) has_changed: bool,
    has_mail: bool,
}

/// A bot at one of this peer's desks.
struct Seat {
    side: SideId,
    bot: Bot,
    think: Time,
    /// When it next thinks. It does so only after something has happened.
    due: Time,
    /// The tag of the request whose report it waits for.
    awaited: Option<u32>,
}

/// The commands that are on their way to the lockstep.
struct Outbox {
    commands: Vec<Command>,
    last_tag: u32,
}

impl Outbox {
    fn submit(&mut self, order: Order, chained: bool) -> u32 {
        self.last_tag = self.last_tag.wrapping_add(1).max(1);
        self.commands.push(Command::Commit(Submission { order, chained, tag: self.last_tag }));
        self.last_tag
    }
}

impl Setup {
    #[inline]
    pub(super) fn world<'a>(&'a self, state: &'a State, side: SideId) -> World<'a, HexRules> {
        World { setup: self.field(), state: &state.board, side, turn: Turn::of(&state.turns, side) }
    }
}

impl Plans {
    pub(in crate::coop) fn new(setup: &Arc<Setup>, identity: &Identity) -> Plans {
        let Identity { me, life, seed, .. } = *identity;
        let own = setup.bots.iter().filter(|bot| setup.alliances.player(bot.side) == Some(me));
        let seats = own.map(|bot| {
            let luck = Stream::keyed(
                seed,
                "planner",
                [Stream::key(&setup.side_name(bot.side)), life.into()],
            );
            let player = Bot::new(bot.style, bot.horizon, luck);
            Seat { side: bot.side, bot: player, think: bot.think, due: bot.think, awaited: None }
        });
        Plans {
            setup: setup.clone(),
            whiteboards: Whiteboards::new(
                me,
                life,
                setup.alliances.clone(),
                setup.sharing,
                setup.batch,
            ),
            channels: Channels::new(identity, LANE),
            router: Router::default(),
            clashes: Vec::new(),
            seats: seats.collect(),
            // A report on a commit from before a crash must not pass for one on a new commit.
            outbox: Outbox { commands: Vec::new(), last_tag: u32::from(life) << 24 },
            judgements: 0,
            has_changed: false,
            has_mail: setup.strict.has_board && life > 0,
        }
    }

    /// This peer's desks, and its copies of its allies' plans.
    pub fn whiteboards(&self) -> &Whiteboards<HexRules> {
        &self.whiteboards
    }

    pub(in crate::coop) fn receive(
        &mut self,
        packet: Packet<'_>,
        _: &Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        self.has_mail = true;
        if self.channels.receive(packet, cx)? {
            self.whiteboards.restarted(packet.from);
        }
        while let Some(message) = self.channels.next_message(packet.from) {
            match self.whiteboards.receive(packet.from, message)? {
                Received::Plans(side, version) => {
                    cx.witness(&Milestone::Seen(side, version));
                    self.has_changed |= self.setup.warn_of_clashes;
                }
                Received::Suggestion(side) => {
                    self.suggestions(side).last().inspect(|event| cx.emit(event));
                }
                Received::Answer(side, accepted) => {
                    cx.emit(&Event::SuggestionAnswered {
                        side: self.setup.side_name(side),
                        accepted,
                    });
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(in crate::coop) fn update(
        &mut self,
        update: Update,
        lockstep: &mut Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        if !self.setup.strict.has_board {
            return Ok(());
        }
        match (update, lockstep.state()) {
            (Update::Tick, Some(strict)) if !strict.reports().is_empty() => self.follow(strict, cx),
            (Update::Tick, _) => return Ok(()),
            (_, strict) => self.start_again(strict.filter(|_| update == Update::Restored), cx),
        }
        self.has_changed = true;
        for seat in &mut self.seats {
            seat.due = seat.due.min(cx.uptime() + seat.think);
        }
        Ok(())
    }

    #[inline]
    pub(in crate::coop) fn poll(
        &mut self,
        lockstep: &mut Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        // The lockstep's ticks wake the peer often enough for a bot, so it asks for no wake-up.
        if self.has_changed || self.seats.iter().any(|seat| seat.due <= cx.uptime()) {
            self.work(lockstep, cx)?;
        }
        if std::mem::take(&mut self.has_mail) {
            self.whiteboards.publish(&mut self.channels, |side, version| {
                cx.witness(&Milestone::Planned(side, version));
            });
        }
        self.channels.flush(cx);
        Ok(())
    }

    /// Takes in what a tick has done.
    fn follow(&mut self, strict: &Strict, cx: &mut Context<'_>) {
        for desk in self.whiteboards.desks_mut().iter_mut().filter(|desk| !desk.queue().is_empty())
        {
            let world = self.setup.world(strict.state(), desk.side());
            for change in strict.moves() {
                if let Property::Board(property) = change.property {
                    let (before, value) = (change.before, change.value);
                    let change = Move { property, before, value };
                    planning::touched(world, change, |fact| desk.touch(fact));
                }
            }
        }
        for report in strict.reports() {
            if report.id.by == Some(cx.me()) && report.tag != 0 {
                self.settle(report, cx.uptime());
            }
            self.watch(report, strict, cx);
        }
    }

    fn settle(&mut self, report: &Report, now: Time) {
        let outcome = match &report.result {
            Ok(Outcome::Board(_, outcome)) => Some(outcome),
            _ => None,
        };
        if !self
            .whiteboards
            .desks_mut()
            .iter_mut()
            .any(|desk| desk.settle(report.tag, outcome, now))
        {
            self.seats
                .iter_mut()
                .for_each(|seat| seat.awaited = seat.awaited.filter(|&tag| tag != report.tag));
        }
    }

    /// Mirrors an ally's dialogue, and notes what a game with undo would have had to send.
    fn watch(&self, report: &Report, strict: &Strict, cx: &mut Context<'_>) {
        let Setup { alliances, .. } = &*self.setup;
        match &report.result {
            Ok(Outcome::Board(order, outcome)) => {
                if let Some(dialogue) =
                    Mirrored::of(self.setup.field(), alliances, cx.me(), (order, outcome))
                {
                    cx.emit(&self.setup.mirrored(dialogue));
                }
                let lifts_fog = strict.moves()[report.moves.clone()].iter().any(|change| {
                    matches!(change.property, Property::Board(tactics::Property::Clear(..)))
                });
                let is_plain =
                    matches!(order, tactics::Order::Move { .. } | tactics::Order::Recall { .. });
                if let Some(side) = order.side(self.setup.field())
                    && (!is_plain || lifts_fog || outcome.is_interrupted())
                {
                    cx.witness(&Milestone::Irreversible(side));
                }
            }
            Ok(Outcome::Turn(changes)) => {
                for change in changes {
                    if let TurnChange::Ended(side, _) = *change {
                        cx.witness(&Milestone::Irreversible(side));
                    }
                }
            }
            _ => {}
        }
    }

    /// The player has lost its seat, or has been given another peer's state.
    fn start_again(&mut self, restored: Option<&Strict>, cx: &mut Context<'_>) {
        self.whiteboards.desks_mut().iter_mut().for_each(Desk::abandon);
        self.seats.iter_mut().for_each(|seat| seat.awaited = None);
        let boards = restored.map(|strict| &strict.state().board).into_iter();
        let me = cx.me();
        for dialogue in boards.flat_map(|board| Mirrored::open(board, &self.setup.alliances, me)) {
            cx.emit(&self.setup.mirrored(dialogue));
        }
    }

    /// Lets the bots think, judges what has changed, and submits what is to be committed.
    fn work(
        &mut self,
        lockstep: &mut Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let Some(state) = lockstep.state().map(Strict::state) else { return Ok(()) };
        (self.has_changed, self.has_mail) = (false, true);
        let (setup, now, is_playing) = (&*self.setup, cx.uptime(), lockstep.is_playing());
        let (mut judgements, mut counts) = (0, Counts::default());
        for desk in self.whiteboards.desks_mut() {
            let mut world = setup.world(state, desk.side());
            world.turn.may_move &= is_playing;
            let has_opponents = !setup.alliances.opponents(world.side).is_empty();
            let seat = self.seats.iter_mut().find(|seat| seat.side == world.side);
            let mut advance = |desk: &mut Desk<HexRules>, outbox: &mut Outbox| {
                desk.advance(world, now, |order, chained| {
                    let allowance = has_opponents.then(|| order.clone());
                    let tag = outbox.submit(Order::Board(order), chained);
                    allowance.inspect(|order| cx.witness(&Allowance::of(world, tag, order)));
                    tag
                });
            };
            advance(desk, &mut self.outbox);
            if let Some(seat) = seat.filter(|seat| seat.due <= now) {
                seat.think(world, desk, &mut self.outbox, now);
                advance(desk, &mut self.outbox);
            }
            while let Some(notice) = desk.next_notice() {
                tell(setup, desk, notice, &mut counts, cx);
            }
            judgements += desk.whiteboard().judgements();
        }
        let judged = judgements - std::mem::replace(&mut self.judgements, judgements);
        let counts = [
            ("plans.judged", judged as f64),
            ("plans.made", counts.made),
            ("commit.count", counts.committed),
            ("commit.saved_ms", counts.saved_ms),
        ];
        counts.iter().filter(|(_, sum)| *sum > 0.0).for_each(|&(name, sum)| cx.count(name, sum));
        if self.setup.warn_of_clashes {
            self.warn(state, cx);
        }
        self.outbox.commands.drain(..).try_for_each(|command| lockstep.submit(&command, cx))
    }
}

impl Seat {
    fn think(
        &mut self,
        world: World<'_, HexRules>,
        desk: &mut Desk<HexRules>,
        outbox: &mut Outbox,
        now: Time,
    ) {
        self.due = Time::NEVER;
        if desk.is_committing() || self.awaited.is_some() {
            return;
        }
        let order = self.bot.think(world, desk).map(|request| match request {
            Request::Choose(order) => Order::Board(order),
            Request::EndTurn => Order::Turn(TurnOrder::End(self.side)),
        });
        self.awaited = order.map(|order| outbox.submit(order, false));
        // A commit-all that sends nothing brings no report to wake it.
        if self.awaited.is_none() && world.turn.may_move {
            self.due = now + self.think.max(Time::from_micros(1));
        }
    }
}

/// Sums for the counters, since finding a metric by its name costs more than adding to it.
#[derive(Default)]
struct Counts {
    made: f64,
    committed: f64,
    saved_ms: f64,
}

/// Turns a notice into its event and its metrics.
fn tell(
    setup: &Setup,
    desk: &Desk<HexRules>,
    notice: Notice<HexRules>,
    counts: &mut Counts,
    cx: &mut Context<'_>,
) {
    let side = || setup.side_name(desk.side());
    let event = match notice {
        Notice::Judged(change) => {
            let Some(plan) = desk.queue().get(change.id) else { return };
            let line = setup.line(plan, change.status);
            let is_new = change.was == Status::Unjudged;
            if !is_new && line == setup.line(plan, change.was) {
                return;
            }
            let Line { action, unit, to, turn, status } = line;
            if is_new {
                counts.made += 1.0;
                Event::Planned { action, unit, to, turn, status }
            } else {
                Event::Rejudged { action, unit, to, turn, status }
            }
        }
        Notice::Committed { action, fate, latency, chained } => {
            if !matches!(fate, Fate::Refused | Fate::Void) {
                counts.committed += 1.0;
                cx.sample("commit.latency_ms", latency.as_millis_f64());
                if chained {
                    counts.saved_ms += latency.as_millis_f64();
                }
            }
            Event::Committed {
                action: Verb::from(&action),
                unit: setup.unit_name(action.unit()),
                fate,
            }
        }
        Notice::Withheld(halt) => Event::Withheld { side: side(), why: halt.into() },
        Notice::Ended { committed, halt, took } => {
            if committed > 0 {
                cx.sample("commit.all_ms", took.as_millis_f64());
            }
            Event::CommitEnded {
                side: side(),
                committed,
                why: halt.map_or(Stop::Finished, Stop::from),
            }
        }
    };
    cx.emit(&event);
}
