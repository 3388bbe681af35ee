//! A bot that plans for one of a peer's sides, and the commands on their way to the lockstep.

use waylay_core::kernel::{Stream, Time};
use waylay_netcode::plans::Tags;
use waylay_planning::moves::{SideId, Submission, TurnOrder};
use waylay_planning::tactics::planning::{Bot, HexRules, Request};
use waylay_planning::whiteboard::{Desk, World};

use super::BotSetup;
use crate::strict::{Command, Order};

pub(super) struct Planner {
    pub side: SideId,
    bot: Bot,
    think: Time,
    /// When it next thinks. It does so only after something has happened.
    pub due: Time,
    /// The tag of the request whose report it waits for.
    pub awaited: Option<u32>,
}

impl Planner {
    pub fn new(&BotSetup { side, style, think, horizon }: &BotSetup, luck: Stream) -> Planner {
        Planner { side, bot: Bot::new(style, horizon, luck), think, due: think, awaited: None }
    }

    /// Something has happened, which it is to think about.
    pub fn schedule(&mut self, now: Time) {
        self.due = self.due.min(now + self.think);
    }

    pub fn think(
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
            Request::Choose(choice) => Order::Choose { side: self.side, choice },
            Request::EndTurn => Order::Turn(TurnOrder::End(self.side)),
        });
        self.awaited = order.map(|order| outbox.submit(order, false));
        // A commit-all that sends nothing brings no report to wake it.
        if self.awaited.is_none() && world.turn.may_move {
            self.due = now + self.think.max(Time::from_micros(1));
        }
    }
}

/// The commands that are on their way to the lockstep.
pub(super) struct Outbox {
    pub commands: Vec<Command>,
    tags: Tags,
}

impl Outbox {
    pub fn new(life: u16) -> Outbox {
        Outbox { commands: Vec::new(), tags: Tags::new(life) }
    }

    /// Returns the order's tag.
    pub fn submit(&mut self, order: Order, chained: bool) -> u32 {
        let tag = self.tags.take();
        self.commands.push(Command::Commit(Submission { order, chained, tag }));
        tag
    }
}
