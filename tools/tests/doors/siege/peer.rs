//! One peer: the four parts, each on a lane of its own.

use waylay::bots::{self, Bots};
use waylay::lockstep::{Lockstep, Update};
use waylay::moves::Submission;
use waylay::net::Channels;
use waylay::prelude::*;
use waylay::whiteboard::{FactId, Notice, Position, Turn, Whiteboards, World};

use super::heroes::Heroes;
use super::planning::Blueprints;
use super::strict::{Command, Keep, PLOTS};
use super::{Action, Event, HEROES, PLANS};

pub struct Peer {
    pub lockstep: Lockstep<Keep>,
    pub plans: Whiteboards<Blueprints>,
    pub post: Channels,
    /// How many plans have been sent as orders.
    pub tickets: u32,
    pub heroes: Heroes,
    pub bots: Bots,
}

impl Peer {
    pub fn act(&mut self, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        let desk = &mut self.plans.desks_mut()[0];
        match *action {
            Action::Plan(build) => drop(desk.plan(Position::EndOf(1), build)?),
            Action::CommitAll => desk.commit_all(),
            Action::Bots(action) => self.bots.act(action),
        }
        self.wake(cx)
    }

    /// Shows the other parts what the lockstep has confirmed.
    fn follow(&mut self, update: Update, cx: &mut Context<'_>) {
        let (Some(keep), desk) = (self.lockstep.state(), &mut self.plans.desks_mut()[0]) else {
            return;
        };
        self.bots.follow(&keep.table, self.lockstep.is_member(), cx);
        if update != Update::Tick {
            return desk.abandon();
        }
        for &(player, ticket, was_built) in &keep.results {
            (0..PLOTS).for_each(|plot| desk.touch(FactId(plot.into())));
            if player == cx.me() {
                desk.settle(ticket, was_built.then_some(&()), cx.uptime());
            }
        }
    }

    fn receive_plans(&mut self, packet: Packet<'_>, cx: &Context<'_>) -> Result<(), Failure> {
        if self.post.receive(packet, cx)? {
            self.plans.restarted(packet.from);
        }
        while let Some(message) = self.post.next_message(packet.from) {
            self.plans.receive(packet.from, message)?;
        }
        Ok(())
    }

    /// Judges the plans, and turns those that are to be committed into commands.
    fn plan(&mut self, cx: &mut Context<'_>) -> Vec<Command> {
        let (mut commands, desk) = (Vec::new(), &mut self.plans.desks_mut()[0]);
        let Some(keep) = self.lockstep.state() else { return commands };
        let world = World { setup: &(), state: &keep.plots, side: desk.side(), turn: Turn::FIRST };
        desk.advance(world, cx.uptime(), |order, chained| {
            self.tickets += 1;
            commands.push(Command::Build(Submission { order, chained, tag: self.tickets }));
            self.tickets
        });
        while let Some(notice) = desk.next_notice() {
            if let Notice::Judged(change) = notice
                && let Some(plan) = desk.queue().get(change.id)
            {
                let is_valid = change.status.turns().is_some();
                cx.emit(&Event::Judged { plot: plan.action.plot, is_valid });
            }
        }
        self.plans.publish(&mut self.post, |_, _| {});
        commands
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        match packet.lane {
            PLANS => self.receive_plans(packet, cx)?,
            HEROES => self.heroes.receive(packet, cx)?,
            lane if bots::LANES.contains(&lane) => self.bots.receive(packet, cx)?,
            _ => self.lockstep.receive(packet, cx)?,
        }
        self.wake(cx)
    }

    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        while let Some(update) = self.lockstep.poll(cx)? {
            self.follow(update, cx);
        }
        let mut commands = self.plan(cx);
        self.post.flush(cx);
        self.heroes.poll(cx);
        self.bots.poll(&self.heroes.poses, cx)?;
        commands.extend(self.bots.orders().map(Command::Bots));
        commands.iter().try_for_each(|command| self.lockstep.submit(command, cx))
    }
}
