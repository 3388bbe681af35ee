//! One peer's whiteboard, joined to the lockstep and the network.

use std::sync::Arc;

use waylay_core::kernel::{Context, Failure, Identity, Packet, Stream, Time};
use waylay_core::parts::Others;
use waylay_netcode::lockstep::{Lockstep, Update};
use waylay_netcode::plans::{Milestone, SharedPlans};
use waylay_planning::moves::{Move, SideId, TurnChange};
use waylay_planning::tactics::planning::{self, HexRules};
use waylay_planning::tactics::{self, Dialogue, Intent, Router};
use waylay_planning::whiteboard::{Desk, Received, Turn, Whiteboards, World};

use super::measures::Allowance;
use super::notices::{Counts, emit_notice};
use super::planner::{Outbox, Planner};
use super::recruits::Recruits;
use super::{Event, Setup};
use crate::strict::{Command, Order, Outcome, Property, Report, State, Strict};

/// One peer's whiteboards, and the bots that play its sides.
pub struct Plans {
    pub(super) setup: Arc<Setup>,
    pub(super) shared: SharedPlans<HexRules>,
    pub(super) router: Router,
    /// Its sides that were on turn when it last warned of clashes.
    pub(super) warned: Vec<SideId>,
    pub(super) recruits: Recruits,
    planners: Vec<Planner>,
    outbox: Outbox,
    /// How many judgements have been counted in the metrics.
    judgements: u64,
    /// Whether the desks, or else only the channels, may have work.
    pub(super) has_changed: bool,
    may_publish: bool,
}

impl Setup {
    #[inline]
    pub(super) fn world<'a>(&'a self, state: &'a State, side: SideId) -> World<'a, HexRules> {
        World { setup: self.field(), state: &state.board, side, turn: Turn::of(&state.turns, side) }
    }
}

impl Plans {
    pub(crate) fn new(setup: &Arc<Setup>, identity: &Identity) -> Plans {
        let Identity { me, life, seed, .. } = *identity;
        let own = setup.bots.iter().filter(|bot| setup.alliances.player(bot.side) == Some(me));
        let planners = own.map(|bot| {
            let key = [Stream::key(&setup.side_name(bot.side)), life.into()];
            Planner::new(bot, Stream::keyed(seed, "planner", key))
        });
        let whiteboards =
            Whiteboards::new(me, life, setup.alliances.clone(), setup.sharing, setup.batch);
        Plans {
            setup: setup.clone(),
            shared: SharedPlans::new(whiteboards, identity),
            router: Router::default(),
            warned: Vec::new(),
            recruits: Recruits::default(),
            planners: planners.collect(),
            outbox: Outbox::new(life),
            judgements: 0,
            has_changed: false,
            may_publish: setup.strict.has_board && life > 0,
        }
    }

    /// This peer's desks, and its copies of its allies' plans.
    pub fn whiteboards(&self) -> &Whiteboards<HexRules> {
        &self.shared.whiteboards
    }

    /// Submits a command that the player gives directly, with no plan. A recruit in it is kept
    /// from taking the name of one that is planned.
    pub(crate) fn submit(
        &mut self,
        command: &Command,
        lockstep: &mut Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let orders = match command {
            Command::Submit(order) => std::slice::from_ref(order),
            Command::Form(orders) => orders,
            Command::Commit(_) | Command::Answer { .. } => &[],
        };
        let recruits = |order: &Order| matches!(order, Order::Intent(Intent::Recruit { .. }));
        let Some(strict) = lockstep.state().filter(|_| orders.iter().any(recruits)) else {
            return lockstep.submit(command, cx);
        };
        for order in orders {
            if let Order::Intent(intent @ Intent::Recruit { side, .. }) = order
                && let Some(desk) = self.shared.whiteboards.desk(*side)
            {
                let world = self.setup.world(strict.state(), *side);
                self.recruits.order(world, desk.queue(), intent, &mut self.outbox);
            } else {
                self.outbox.commands.push(Command::Submit(order.clone()));
            }
        }
        self.outbox.commands.drain(..).try_for_each(|command| lockstep.submit(&command, cx))
    }

    pub(crate) fn receive(
        &mut self,
        packet: Packet<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        self.may_publish = true;
        self.shared.receive(packet, cx, |whiteboards, received, cx| match received {
            Received::Plans(..) => {}
            Received::Suggestion(side) => {
                self.setup.suggestions(whiteboards, side).last().inspect(|event| cx.emit(event));
            }
            Received::Answer(side, accepted) => {
                cx.emit(&Event::SuggestionAnswered { side: self.setup.side_name(side), accepted });
            }
        })
    }

    #[inline]
    pub(crate) fn update(
        &mut self,
        update: Update,
        lockstep: &Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) {
        match (update, lockstep.state()) {
            (Update::Tick, Some(strict)) if !strict.reports().is_empty() => self.follow(strict, cx),
            (Update::Tick, _) => return,
            (_, strict) => self.start_again(strict.filter(|_| update == Update::Restored), cx),
        }
        self.has_changed = true;
        self.planners.iter_mut().for_each(|planner| planner.schedule(cx.uptime()));
    }

    #[inline]
    pub(crate) fn poll(
        &mut self,
        others: &mut Others<'_>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        // The lockstep's ticks wake the peer often enough for a bot, so it asks for no wake-up.
        if self.has_changed || self.planners.iter().any(|planner| planner.due <= cx.uptime()) {
            self.work(others.get_mut()?, cx)?;
        }
        if std::mem::take(&mut self.may_publish) {
            self.shared.publish(cx);
            if self.setup.warn_of_clashes
                && let Some(strict) = others.get_mut::<Lockstep<Strict>>()?.state()
            {
                self.warn(strict.state(), cx);
            }
        }
        self.shared.channels.flush(cx);
        Ok(())
    }

    /// Takes in what a tick has done.
    fn follow(&mut self, strict: &Strict, cx: &mut Context<'_>) {
        for desk in
            self.shared.whiteboards.desks_mut().iter_mut().filter(|desk| !desk.queue().is_empty())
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
            if report.id.by == Some(cx.me()) {
                let was_planned = report.tag != 0 && self.settle(report, cx.uptime());
                if !was_planned || report.amended {
                    self.make_way(report, strict.state());
                }
            }
            self.watch(report, strict, cx);
        }
    }

    /// Returns whether the order was the commit of a plan.
    fn settle(&mut self, report: &Report, now: Time) -> bool {
        let settle = |desk: &mut Desk<HexRules>| match &report.result {
            Ok(_) if report.amended => desk.overrule(report.tag, now),
            Ok(Outcome::Board(_, outcome)) => desk.settle(report.tag, Some(outcome), now),
            _ => desk.settle(report.tag, None, now),
        };
        let was_planned = self.shared.whiteboards.desks_mut().iter_mut().any(settle);
        if !was_planned {
            self.recruits.settle(report.tag);
            for planner in &mut self.planners {
                planner.awaited.take_if(|tag| *tag == report.tag);
            }
        }
        was_planned
    }

    /// Renames a planned recruit whose name has gone to the recruit that `report` tells of.
    fn make_way(&mut self, report: &Report, state: &State) {
        if let Ok(Outcome::Board(tactics::Order::Recruit { unit, .. }, outcome)) = &report.result
            && !outcome.is_interrupted()
            && let Some(side) = self.setup.field().side_of(*unit)
            && let Some(desk) = self.shared.whiteboards.desk_mut(side)
        {
            self.recruits.make_way(self.setup.world(state, side), desk, *unit);
        }
    }

    /// Mirrors an ally's dialogue, and notes what a game with undo would have had to send.
    fn watch(&self, report: &Report, strict: &Strict, cx: &mut Context<'_>) {
        let field = self.setup.field();
        match &report.result {
            Ok(Outcome::Board(order, outcome)) => {
                let Some(side) = field.side_of(order.unit()) else { return };
                self.mirror(outcome.dialogue(field, side), cx);
                let lifts_fog = strict.moves()[report.moves.clone()].iter().any(|change| {
                    matches!(change.property, Property::Board(tactics::Property::Clear(..)))
                });
                let is_plain =
                    matches!(order, tactics::Order::Move { .. } | tactics::Order::Recall { .. });
                if !is_plain || lifts_fog || outcome.is_interrupted() {
                    cx.witness(&Milestone::Irreversible(side));
                }
            }
            Ok(Outcome::Chose(dialogue)) => {
                self.mirror(Some(*dialogue), cx);
                cx.witness(&Milestone::Irreversible(dialogue.side));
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

    /// Shows a dialogue if it is an ally's. It is strict state, so this sends nothing and cannot
    /// fall out of step, and the rules take an answer only from the side that was asked.
    fn mirror(&self, dialogue: Option<Dialogue>, cx: &mut Context<'_>) {
        if let Some(dialogue) = dialogue
            && self.setup.alliances.allies(dialogue.side).contains(cx.me())
        {
            cx.emit(&self.setup.mirrored(dialogue));
        }
    }

    /// The player has been removed from the game, or has been given another peer's state.
    fn start_again(&mut self, restored: Option<&Strict>, cx: &mut Context<'_>) {
        self.shared.whiteboards.desks_mut().iter_mut().for_each(Desk::abandon);
        self.planners.iter_mut().for_each(|planner| planner.awaited = None);
        self.recruits = Recruits::default();
        let Some(board) = restored.map(|strict| &strict.state().board) else { return };
        self.setup.alliances.sides().for_each(|side| self.mirror(board.dialogue(side), cx));
    }

    /// Lets the bots think, judges what has changed, and submits what is to be committed.
    fn work(
        &mut self,
        lockstep: &mut Lockstep<Strict>,
        cx: &mut Context<'_>,
    ) -> Result<(), Failure> {
        let Some(state) = lockstep.state().map(Strict::state) else { return Ok(()) };
        (self.has_changed, self.may_publish) = (false, true);
        let (setup, now, is_playing) = (&*self.setup, cx.uptime(), lockstep.is_playing());
        let (mut judgements, mut counts) = (0, Counts::default());
        for desk in self.shared.whiteboards.desks_mut() {
            let mut world = setup.world(state, desk.side());
            world.turn.may_move &= is_playing;
            let has_opponents = !setup.alliances.opponents(world.side).is_empty();
            let planner = self.planners.iter_mut().find(|planner| planner.side == world.side);
            let mut advance = |desk: &mut Desk<HexRules>, outbox: &mut Outbox| {
                desk.advance(world, now, |order, chained| {
                    let allowance = has_opponents.then(|| order.clone());
                    let tag = outbox.submit(Order::Board(order), chained);
                    allowance.inspect(|order| cx.witness(&Allowance::of(world, tag, order)));
                    tag
                });
            };
            advance(desk, &mut self.outbox);
            if let Some(planner) = planner.filter(|planner| planner.due <= now) {
                planner.think(world, desk, &mut self.outbox, now);
                advance(desk, &mut self.outbox);
            }
            while let Some(notice) = desk.next_notice() {
                emit_notice(setup, desk, notice, &mut counts, cx);
            }
            judgements += desk.whiteboard().judgements();
        }
        counts.judged = (judgements - std::mem::replace(&mut self.judgements, judgements)) as f64;
        counts.record(cx);
        self.outbox.commands.drain(..).try_for_each(|command| lockstep.submit(&command, cx))
    }
}
