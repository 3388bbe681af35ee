//! A peer of the built-in game: it routes packets by lane, and lets every part run.

use std::any::type_name;

use waylay_core::checks::{Check, Required};
use waylay_core::kernel::{Context, Failure, Node, Packet};
use waylay_netcode::bots::{self, Bots};
use waylay_netcode::lockstep::{self, Lockstep};
use waylay_netcode::motion::Greetings;

use crate::avatars::{self, Avatars};
use crate::plans::{self, Plans};
use crate::strict::Strict;
use crate::{Action, fight};

/// One player's machine. Its parts keep running while the lockstep stalls.
pub struct Peer {
    /// The strict state.
    pub lockstep: Lockstep<Strict>,
    /// The whiteboard.
    pub plans: Plans,
    /// The avatars: its own, and what it shows of the others'.
    pub avatars: Avatars,
    /// The real-time bots.
    pub bots: Bots,
    /// In a game that sends motion.
    pub(super) greetings: Option<Greetings>,
}

/// A check that does nothing, and shows by its presence that the model's others are there.
pub(super) struct Checked;

impl Check<Peer> for Checked {}

impl Peer {
    pub(super) fn act(&mut self, action: &Action, cx: &mut Context<'_>) -> Result<(), Failure> {
        match action {
            Action::Command(command) => self.plans.submit(command, &mut self.lockstep, cx)?,
            Action::Plans(action) => self.plans.act(action, &mut self.lockstep, cx)?,
            Action::Bots(action) => self.bots.act(*action),
        }
        self.wake(cx)
    }
}

impl Node for Peer {
    fn start(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        cx.witness(&Required { check: type_name::<Checked>(), make: None });
        self.wake(cx)
    }

    fn receive(&mut self, packet: Packet<'_>, cx: &mut Context<'_>) -> Result<(), Failure> {
        match packet.lane {
            lockstep::LANE => {
                self.greetings.iter_mut().for_each(|it| it.heard(packet.from, cx.uptime()));
                self.lockstep.receive(packet, cx)?;
            }
            avatars::GREETINGS_LANE => {
                if let Some(greetings) = &mut self.greetings
                    && greetings.receive(packet)?
                {
                    self.avatars.restarted(packet.from);
                    self.bots.restarted(packet.from);
                }
            }
            plans::LANE => self.plans.receive(packet, &self.lockstep, cx)?,
            avatars::LANE => self.avatars.receive(packet, cx)?,
            avatars::PINGS_LANE => self.avatars.receive_ping(packet, cx)?,
            bots::LANE | bots::POSITIONS_LANE => self.bots.receive(packet, cx)?,
            lane => {
                return Err(Failure::new(format_args!(
                    "a packet came on lane {}, which no part uses",
                    lane.index()
                )));
            }
        }
        self.wake(cx)
    }

    /// Each part does what is due, if anything is, and asks for its own next wake-up.
    fn wake(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        while let Some(update) = self.lockstep.poll(cx)? {
            self.plans.update(update, &mut self.lockstep, cx)?;
            fight::follow(&mut self.bots, &self.lockstep, cx);
        }
        self.plans.poll(&mut self.lockstep, cx)?;
        if self.greetings.as_mut().is_some_and(|greetings| greetings.poll(cx)) {
            self.avatars.greet();
            self.bots.greet();
        }
        self.avatars.poll(cx)?;
        fight::poll(&mut self.bots, &mut self.lockstep, &self.avatars, cx)
    }

    fn leave(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.lockstep.leave(cx);
        self.wake(cx)
    }
}
