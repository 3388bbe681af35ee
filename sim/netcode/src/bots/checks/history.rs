//! The strict truth about bots, rebuilt from confirmed ticks and their events and not from any peer.

use waylay_core::kernel::{ConfirmedTick, Moment, PeerId, PeerSet, Tick, Time};
use waylay_core::value::{Problem, Spanned, Value};

use crate::bots::{Assignment, Life, Setup, Table, TableEvent};

/// One epoch of one bot.
#[derive(Clone, Copy)]
pub(super) struct Epoch {
    pub authority: Option<PeerId>,
    /// The tick that ended it, by a migration or a death.
    pub ended: Option<Tick>,
}

pub(super) struct History {
    /// By row: its assignment now, and each of its epochs.
    pub assignments: Vec<Assignment>,
    pub terms: Vec<Vec<Epoch>>,
    pub present: PeerSet,
    /// The latest tick that anyone has confirmed, and when.
    pub latest: (Tick, Time),
    /// By peer: the latest tick that it has confirmed in this life.
    pub confirmed: Vec<Option<Tick>>,
}

impl History {
    pub fn new(setup: &Setup) -> History {
        let table = Table::new(setup);
        let first = |assignment: &Assignment| match assignment.life {
            Life::Alive => vec![Epoch { authority: assignment.authority, ended: None }],
            _ => Vec::new(),
        };
        History {
            assignments: table.assignments().to_vec(),
            terms: table.assignments().iter().map(first).collect(),
            present: table.present(),
            latest: (Tick(0), Time::ZERO),
            confirmed: vec![None; setup.lobby.roster.count()],
        }
    }

    pub fn confirm(&mut self, at: Moment, tick: &ConfirmedTick, is_first: bool) {
        self.confirmed[at.peer.index()] = Some(tick.tick);
        if is_first {
            self.present = (self.present - tick.left) | tick.joined;
            self.latest = (tick.tick, at.time);
        }
    }

    /// Reads an event of the strict state, and finds the row of its bot. All that the checks know
    /// comes from these, so one that makes no sense cannot be passed over.
    pub fn read(setup: &Setup, event: &Value) -> Result<(usize, TableEvent), Problem> {
        let event = event.read()?;
        let (TableEvent::BotSpawned { bot, .. }
        | TableEvent::BotMigrated { bot, .. }
        | TableEvent::BotDied { bot }) = &event;
        Ok((setup.names.find(&Spanned::from(bot.clone()))?, event))
    }

    /// Takes in an event about the bot in `row`.
    pub fn record(&mut self, setup: &Setup, row: usize, event: &TableEvent) {
        let (assignment, terms) = (&mut self.assignments[row], &mut self.terms[row]);
        if let Some(last) = terms.last_mut() {
            last.ended.get_or_insert(self.latest.0);
        }
        match event {
            TableEvent::BotDied { .. } => assignment.life = Life::Dead,
            TableEvent::BotSpawned { authority: to, .. } | TableEvent::BotMigrated { to, .. } => {
                let authority = to.as_ref().and_then(|name| setup.lobby.roster.get(name));
                *assignment =
                    Assignment { life: Life::Alive, authority, epoch: terms.len() as u32 };
                terms.push(Epoch { authority, ended: None });
            }
        }
    }

    /// Whether `peer` has confirmed the end of `term`.
    pub fn knows_end(&self, peer: PeerId, term: &Epoch) -> bool {
        term.ended.is_some() && self.confirmed[peer.index()] >= term.ended
    }

    /// The rows of the living bots, with their assignments.
    pub fn living(&self) -> impl Iterator<Item = (usize, Assignment)> {
        self.assignments
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, assignment)| assignment.life == Life::Alive)
    }
}
