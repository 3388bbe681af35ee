//! Players race along a row of trees for its apples. Make it your own game.

use serde::{Deserialize, Serialize};
use waylay::prelude::*;

/// A scenario's `game` section.
#[derive(Deserialize)]
pub struct Setup {
    /// The apples on each tree.
    trees: Vec<u16>,
    /// The chance, on each tick, that a player does something at random.
    #[serde(default)]
    restlessness: f64,
}

/// What a player can do. A script writes it as `Act("ana", Walk(to: 2))`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Command {
    /// Goes to a tree. They are numbered from 0.
    Walk { to: u32 },
    /// Takes an apple from the tree that the player is at.
    Pick,
}

/// What scripts can react to, and expectations can test.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Picked { by: String, tree: u32 },
    Missed { by: String, tree: u32 },
}

/// The state, which every peer holds and Waylay compares after every tick.
#[derive(Serialize, Deserialize)]
pub struct Orchard {
    /// The apples left on each tree.
    pub trees: Vec<u16>,
    /// By peer.
    pub pickers: Vec<Picker>,
}

/// One player's part of the state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Picker {
    /// The tree that they are at.
    pub at: u32,
    /// The apples that they hold.
    pub basket: u64,
}

impl Game for Orchard {
    const NAME: &'static str = "orchard";

    type Setup = Setup;
    type Command = Command;
    type Event = Event;

    fn setup(section: &Value, _: &Lobby, _: &mut Loader<'_>) -> Result<Setup, Problem> {
        section.read()
    }

    fn new(setup: &Setup, lobby: &Lobby, _seed: u64) -> Orchard {
        let pickers = vec![Picker::default(); lobby.roster.count()];
        Orchard { trees: setup.trees.clone(), pickers }
    }

    fn step(&mut self, step: &mut Step<'_, Orchard>) {
        for (player, command) in step.commands {
            match *command {
                Command::Walk { to } => self.pickers[player.index()].at = to,
                Command::Pick => self.pick(*player, step),
            }
        }

        let (found, grown) = (self.apples(), total(&step.setup.trees));
        step.require(found == grown, "orchard.apples", format_args!("{found} of {grown} remain"));
    }

    fn declare(_: &Setup, vocabulary: &mut Vocabulary) {
        vocabulary.metrics.higher_is_better().counter("orchard.picked");
        vocabulary.headlines(&["orchard.picked"]);
    }

    /// Seeded input, so that each seed of a sweep plays another match.
    fn play(&self, setup: &Setup, _: PeerId, _: Tick, luck: &mut Stream) -> Vec<Command> {
        if !luck.chance(setup.restlessness) {
            return Vec::new();
        }
        vec![Command::Walk { to: luck.below(self.trees.len() as u32) }, Command::Pick]
    }
}

impl Orchard {
    fn pick(&mut self, player: PeerId, step: &mut Step<'_, Orchard>) {
        let picker = &mut self.pickers[player.index()];
        let (by, tree) = (step.lobby.roster.name(player).to_string(), picker.at);
        match self.trees.get_mut(tree as usize) {
            Some(apples) if *apples > 0 => {
                *apples -= 1;
                picker.basket += 1;
                step.emit(Event::Picked { by, tree });
                step.count("orchard.picked", 1.0);
            }
            _ => step.emit(Event::Missed { by, tree }),
        }
    }

    fn apples(&self) -> u64 {
        total(&self.trees) + self.pickers.iter().map(|picker| picker.basket).sum::<u64>()
    }
}

fn total(trees: &[u16]) -> u64 {
    trees.iter().copied().map(u64::from).sum()
}
