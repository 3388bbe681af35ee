//! The server: it moves the players by their inputs, judges shots, and sends snapshots.

use std::collections::VecDeque;

use waylay::motion::Vec3;
use waylay::prelude::*;

use super::rules::{self, Input, Inputs, Player, Shot, Snapshot, World};
use super::{Bug, Shooter, send};

const TIMEOUT: Time = Time::from_secs(1);
const HEALTH: u32 = 8;
const KNOCKBACK: f64 = 0.25;

/// With more inputs than this waiting, a player takes two steps in a tick.
const MAX_WAITING: usize = 3;

pub struct Server {
    game: Shooter,
    ticks: u32,
    world: World,
    /// The world after each tick that a shot can be rewound to.
    history: VecDeque<World>,
    /// By peer.
    clients: Vec<Connection>,
}

#[derive(Clone, Default)]
struct Connection {
    life: u16,
    heard: Time,
    waiting: VecDeque<Input>,
    /// The numbers of the last input that has arrived, and of the last that has been applied.
    received: u32,
    applied: u32,
    wounds: u32,
}

impl Server {
    pub fn new(game: Shooter, identity: &Identity) -> Server {
        let peers = identity.roster.count();
        let world = World { time: Time::ZERO, players: vec![None; peers] };
        let clients = vec![Connection::default(); peers];
        Server { game, ticks: 0, world, history: VecDeque::new(), clients }
    }

    pub fn receive(&mut self, from: PeerId, message: Inputs, cx: &mut Context<'_>) {
        let client = &mut self.clients[from.index()];
        if message.life < client.life {
            return;
        } else if message.life > client.life {
            *client = Connection { life: message.life, ..Connection::default() };
        }
        client.heard = cx.uptime();
        client.waiting.extend(message.inputs.iter().filter(|it| it.number > client.received));
        client.received = client.waiting.back().map_or(client.received, |input| input.number);
        let spawned = Player { at: rules::spawn_point(from), deaths: 0 };
        self.world.players[from.index()].get_or_insert(spawned);
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        let now = cx.uptime();
        self.world.time = now;
        for id in cx.others() {
            let steps = if self.clients[id.index()].waiting.len() > MAX_WAITING { 2 } else { 1 };
            (0..steps).for_each(|_| self.apply_next_input(id, cx));
            let is_silent = now - self.clients[id.index()].heard > TIMEOUT;
            if self.world.players[id.index()].take_if(|_| is_silent).is_some() {
                cx.despawn(&cx.name(id));
            }
        }
        self.history.push_back(self.world.clone());
        while self.history.get(1).is_some_and(|world| now - world.time > self.game.max_rewind) {
            self.history.pop_front();
        }

        for id in cx.others() {
            let Some(player) = self.world.players[id.index()] else { continue };
            cx.truth(&cx.name(id), player.at);
            if self.ticks % self.game.snapshot_every == 0 {
                let Connection { life, applied, .. } = self.clients[id.index()];
                let lives = [cx.identity().life, life];
                send(&Snapshot { lives, applied, world: self.world.clone() }, id, cx)?;
            }
        }
        self.ticks += 1;
        self.game.wake_at_next_tick(cx);
        Ok(())
    }

    fn apply_next_input(&mut self, id: PeerId, cx: &mut Context<'_>) {
        let client = &mut self.clients[id.index()];
        let Some(player) = &mut self.world.players[id.index()] else { return };
        let Some(input) = client.waiting.pop_front() else { return };
        client.applied = input.number;
        player.at = rules::run(player.at, &input, self.game.tick_rate);
        if let Some(shot) = input.shot {
            let from = player.at;
            self.judge(id, input.number, from, shot, cx);
        }
    }

    /// Judges a shot against the world as its shooter saw it, if that is recent enough.
    fn judge(&mut self, by: PeerId, number: u32, from: Vec3, shot: Shot, cx: &mut Context<'_>) {
        let mut rewind = self.world.time - shot.seen;
        if self.game.bug == Some(Bug::RewindIgnoresBuffer) {
            rewind -= self.game.buffer;
        }
        let rewind = rewind.clamp(Time::ZERO, self.game.max_rewind);
        let past = World::at(&self.history, self.world.time - rewind);
        let hit = past.and_then(|past| past.hit(from, shot.aim));
        let victim = hit.and_then(|id| Some((id, self.world.players[id.index()]?.at)));

        cx.verdict(HitVerdict {
            by,
            shot: number.into(),
            target: victim.map(|(id, _)| cx.name(id)).as_deref(),
            rewind: Some(rewind),
            is_covered: victim.map(|(_, at)| rules::is_behind_wall(from, at)),
        });
        victim.into_iter().for_each(|(id, _)| self.wound(id, cx));
    }

    /// The victim cannot predict this, and has to be corrected.
    fn wound(&mut self, id: PeerId, cx: &mut Context<'_>) {
        let Some(player) = &mut self.world.players[id.index()] else { return };
        let wounds = &mut self.clients[id.index()].wounds;
        *wounds = (*wounds + 1) % HEALTH;
        if *wounds == 0 {
            *player = Player { at: rules::spawn_point(id), deaths: player.deaths + 1 };
            cx.teleport(&cx.name(id));
        } else {
            player.at.x += KNOCKBACK * player.at.x.signum();
        }
    }
}
