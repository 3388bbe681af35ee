//! The strict state: towers, which are built through the move pipeline, and the bots' table.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use waylay::avatars::{self, Avatar, View};
use waylay::bots::{self, Table};
use waylay::motion::{Curve, Hermite, Strategy, Vec3};
use waylay::moves::{self, Notice, Pipeline, PropertyId, Proposal, Rules, Store, Submission};
use waylay::prelude::*;
use waylay::value::Fields;

pub const PLOTS: u8 = 4;

pub struct Setup {
    pub heroes: Arc<avatars::Setup>,
    pub bots: Arc<bots::Setup>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub plot: u8,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Command {
    Build(Submission<Build>),
    Bots(bots::Order),
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Built { by: String, plot: u8 },
    Refused { by: String, plot: u8 },
    Judged { plot: u8, is_valid: bool },
}

/// By plot: 0 if it is free, or else 1 more than its owner's number.
#[derive(Default, Serialize, Deserialize)]
pub struct Plots(pub [i64; PLOTS as usize]);

impl Store for Plots {
    type Property = PropertyId;

    fn get(&self, plot: PropertyId) -> i64 {
        self.0[plot.0 as usize]
    }

    fn put(&mut self, plot: PropertyId, owner: i64) {
        self.0[plot.0 as usize] = owner;
    }

    fn properties(&self, visit: &mut dyn FnMut(PropertyId)) {
        (0..PLOTS).for_each(|plot| visit(PropertyId(plot.into())));
    }
}

pub struct Masonry;

impl Rules for Masonry {
    type State = Plots;
    type Order = Build;
    type Outcome = ();
    type Refusal = &'static str;

    fn evaluate(
        &self,
        plots: &mut Plots,
        proposal: &Proposal<Build>,
        draft: &mut moves::MoveDraft<PropertyId>,
    ) -> Result<(), &'static str> {
        let (plot, builder) = (proposal.order.plot, proposal.id.by.ok_or("only players build")?);
        if plots.0.get(usize::from(plot)) != Some(&0) {
            return Err("the plot is not free");
        }
        draft.claim(plots, PropertyId(plot.into()), i64::from(builder.0) + 1);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Keep {
    pub plots: Plots,
    pipeline: Pipeline<Build, PropertyId>,
    pub table: Table,
    /// Of the last tick: each order's player and tag, and whether it was carried out.
    pub results: Vec<(PeerId, u32, bool)>,
}

impl Game for Keep {
    const NAME: &'static str = "siege";

    type Setup = Setup;
    type Command = Command;
    type Event = Event;

    fn setup(section: &Value, lobby: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        let mut fields = Fields::of(section)?;
        let heroes = Arc::new(heroes(lobby)?);
        let bots = Arc::new(bots::Setup::load(&mut fields, lobby, &*heroes)?);
        fields.finish().map(|()| Setup { heroes, bots })
    }

    fn new(setup: &Setup, _: &Lobby, _: u64) -> Keep {
        let (plots, table) = (Plots::default(), Table::new(&setup.bots));
        Keep { pipeline: Pipeline::new(&plots), plots, table, results: Vec::new() }
    }

    fn step(&mut self, step: &mut Step<'_, Keep>) {
        let now = step.tick.time(step.lobby.tick_rate);
        for chore in self.table.chores(&step.setup.bots, now, step.left, step.joined) {
            self.order_bots(None, chore, step);
        }
        for (player, command) in step.commands {
            match command.clone() {
                Command::Build(order) => drop(self.pipeline.submit(&Masonry, *player, now, order)),
                Command::Bots(order) => self.order_bots(Some(*player), order, step),
            }
        }
        self.build(now, step);
    }
}

/// Each player's hero has its name, and walks east at 2 units a second in a row of its own.
fn heroes(lobby: &Lobby) -> Result<avatars::Setup, Problem> {
    let mut heroes = avatars::Setup::new(lobby, View::default())?;
    for player in lobby.players {
        let (from, velocity) = (Vec3::flat(0.0, player.0.into()), Vec3::flat(2.0, 0.0));
        let walk = Curve::Parabola { from, velocity, acceleration: Vec3::ZERO };
        let strategy = Strategy::new(Hermite::default()).at_rate(20.0);
        heroes = heroes.with(Avatar::new(lobby.roster.name(player), player, strategy, walk))?;
    }
    Ok(heroes)
}

impl Keep {
    fn build(&mut self, now: Time, step: &mut Step<'_, Keep>) {
        self.results.clear();
        let occasion =
            moves::Occasion { now, players: step.lobby.players, luck: step.luck().bits() };
        self.pipeline.advance(&Masonry, &mut self.plots, occasion, |notice, _| {
            let Notice::Report(report) = notice else { return };
            let Proposal { id, order: Build { plot }, tag, .. } = *report.proposal;
            let player = id.by.expect("the game gives no orders of its own");
            let by = step.lobby.roster.name(player).to_string();
            self.results.push((player, tag, report.result.is_ok()));
            step.emit(match report.result {
                Ok(_) => Event::Built { by, plot },
                Err(_) => Event::Refused { by, plot },
            });
        });
    }

    /// An order that is refused, such as a second kill of one bot, does nothing.
    fn order_bots(&mut self, by: Option<PeerId>, order: bots::Order, step: &mut Step<'_, Keep>) {
        let draft = &mut moves::MoveDraft::<bots::Property>::default();
        let events = self.table.evaluate(&step.setup.bots, by, order, draft);
        events.into_iter().flatten().for_each(|event| step.emit_other(&event));
    }
}
