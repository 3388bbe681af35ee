//! A client: it predicts its own player, reconciles, and interpolates the others.

use std::collections::VecDeque;

use waylay::motion::Vec3;
use waylay::prelude::*;

use super::rules::{self, Input, Inputs, Player, Shot, Snapshot, World};
use super::{Bug, SERVER, Shooter, send};

/// The most inputs that wait for the server. With more, the player stands still.
const MAX_UNACKNOWLEDGED: usize = 60;

/// How much a snapshot that is slower than the fastest moves the clock, so that it follows drift.
const EASING: Time = Time::from_micros(50);

pub struct Client {
    game: Shooter,
    /// Its own player, as predicted, once the server has placed it.
    me: Option<Player>,
    inputs_given: u32,
    unacknowledged: VecDeque<Input>,
    snapshots: VecDeque<World>,
    server_life: u16,
    /// The server's clock less this one, by the snapshot that came fastest.
    offset: Time,
    /// The others, as last drawn.
    drawn: World,
    /// The stand-in for a person at the controls.
    luck: Stream,
    run: i8,
}

impl Client {
    pub fn new(game: Shooter, identity: &Identity) -> Client {
        Client {
            game,
            me: None,
            inputs_given: 0,
            unacknowledged: VecDeque::new(),
            snapshots: VecDeque::new(),
            server_life: 0,
            offset: Time::ZERO,
            drawn: World { time: Time::ZERO, players: vec![None; identity.roster.count()] },
            luck: identity.stream("controls"),
            run: 1,
        }
    }

    pub fn receive(&mut self, snapshot: Snapshot, cx: &mut Context<'_>) {
        let Snapshot { lives: [server_life, life], applied, world } = snapshot;
        if server_life > self.server_life {
            (self.server_life, self.me) = (server_life, None);
            self.snapshots.clear();
        }
        let is_old = self.snapshots.back().is_some_and(|newest| world.time <= newest.time);
        if is_old || [server_life, life] != [self.server_life, cx.identity().life] {
            return;
        }
        let offset = world.time - cx.uptime();
        self.offset =
            if self.snapshots.is_empty() { offset } else { offset.max(self.offset - EASING) };
        self.unacknowledged.retain(|input| input.number > applied);
        self.reconcile(world.players[cx.me().index()], cx);
        self.snapshots.push_back(world);
    }

    /// Starts again from the server's word, and replays the inputs that it had not seen.
    fn reconcile(&mut self, mut me: Option<Player>, cx: &mut Context<'_>) {
        if let Some(me) = me.as_mut().filter(|_| self.game.bug != Some(Bug::NoReplay)) {
            let replay = |at, input| rules::run(at, input, self.game.tick_rate);
            me.at = self.unacknowledged.iter().fold(me.at, replay);
        }
        if let (Some(before), Some(after)) = (std::mem::replace(&mut self.me, me), me)
            && before.deaths == after.deaths
        {
            cx.correction(&cx.name(cx.me()), before.at, after.at);
        }
    }

    pub fn tick(&mut self, cx: &mut Context<'_>) -> Result<(), Failure> {
        self.draw_others(cx);
        if self.unacknowledged.len() < MAX_UNACKNOWLEDGED {
            self.give_input(cx);
        }
        if let Some(me) = self.me {
            cx.shown(&cx.name(cx.me()), me.at);
        }
        self.game.wake_at_next_tick(cx);
        send(&Inputs { life: cx.identity().life, inputs: self.unacknowledged.clone() }, SERVER, cx)
    }

    fn draw_others(&mut self, cx: &mut Context<'_>) {
        let mut time = cx.uptime() + self.offset - self.game.buffer;
        while self.snapshots.get(1).is_some_and(|next| next.time <= time) {
            self.snapshots.pop_front();
        }
        if self.game.bug == Some(Bug::NoInterpolation) {
            time = self.snapshots.front().map_or(time, |last| last.time);
        }
        let Some(mut world) = World::at(&self.snapshots, time) else { return };
        for id in cx.others() {
            let player = &mut world.players[id.index()];
            if self.game.bug == Some(Bug::Ghosts) {
                *player = player.or(self.drawn.players[id.index()]);
            }
            if let Some(player) = player {
                cx.shown(&cx.name(id), player.at);
            }
        }
        self.drawn = world;
    }

    /// Runs up and down at random, and now and then fires at a foe that it can see.
    fn give_input(&mut self, cx: &mut Context<'_>) {
        let Some(me) = &mut self.me else { return };
        let tick_rate = f64::from(self.game.tick_rate);
        if me.at.y * f64::from(self.run) >= rules::ARENA || self.luck.chance(0.8 / tick_rate) {
            self.run = -self.run;
        }
        self.inputs_given += 1;
        let mut input = Input { number: self.inputs_given, run: self.run, shot: None };
        me.at = rules::run(me.at, &input, self.game.tick_rate);

        let from = me.at;
        let foe = self.drawn.foes(from).find(|&(_, at)| !rules::is_behind_wall(from, at));
        if let Some((_, aim)) = foe.filter(|_| self.luck.chance(2.0 / tick_rate)) {
            input.shot = Some(self.fire(from, aim, cx));
        }
        self.unacknowledged.push_back(input);
    }

    fn fire(&self, from: Vec3, aim: Vec3, cx: &mut Context<'_>) -> Shot {
        cx.claim(HitClaim {
            shot: self.inputs_given.into(),
            target: self.drawn.hit(from, aim).map(|id| cx.name(id)).as_deref(),
            line: Some([from.into(), aim.into()]),
        });
        Shot { aim, seen: self.drawn.time }
    }
}
