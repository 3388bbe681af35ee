//! A hero for each player, which the others see smoothed and the bots fight.

use waylay::bots::Cast;
use waylay::motion::{Hermite, Layout, Pose, Receiver, Sample, Sender, Strategy, Vec3};
use waylay::prelude::*;
use waylay::value::Names;

use super::HEROES;

/// Where a player's hero is: it walks east at 2 units a second, in a row of its own.
pub fn walk(player: PeerId, time: Time) -> Vec3 {
    Vec3::flat(2.0 * time.as_secs_f64(), player.0.into())
}

pub struct Heroes {
    sender: Sender,
    /// By owner.
    receivers: Vec<Receiver>,
    /// By owner, as drawn on the last frame.
    pub poses: Vec<Option<Pose>>,
    frame: Tick,
}

impl Heroes {
    pub fn new(players: usize) -> Heroes {
        let (strategy, layout) =
            (Strategy::new(Hermite::default()).at_rate(20.0), Layout::default());
        Heroes {
            sender: Sender::new(&strategy, &layout),
            receivers: (0..players).map(|_| Receiver::new(&strategy, &layout)).collect(),
            poses: vec![None; players],
            frame: Tick(0),
        }
    }

    pub fn receive(&mut self, packet: Packet<'_>, cx: &Context<'_>) -> Result<(), Failure> {
        Ok(self.receivers[packet.from.index()].receive(cx.uptime(), packet.bytes)?)
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) {
        let now = cx.uptime();
        if now < self.frame.time(60) {
            return;
        }
        self.frame = self.frame + 1;
        cx.wake_at(self.frame.time(60));

        let own = Sample::from(walk(cx.me(), now));
        self.poses[cx.me().index()] = Some(own.pose);
        self.sender.tick(now, [(0, own)], |packet| {
            cx.others().into_iter().for_each(|peer| cx.send_on(HEROES, peer, packet));
        });
        for owner in cx.others() {
            self.poses[owner.index()] = self.receivers[owner.index()].show(now, 0);
        }
    }
}

/// The heroes, as the bots know them. Each has its player's name.
pub struct Company<'a>(pub &'a Lobby);

impl Cast for Company<'_> {
    fn names(&self) -> Names {
        self.0.roster.names().clone()
    }

    fn owners(&self) -> Vec<PeerId> {
        self.0.roster.all().into_iter().collect()
    }

    fn starts(&self) -> Vec<Vec3> {
        self.owners().into_iter().map(|owner| walk(owner, Time::ZERO)).collect()
    }
}
