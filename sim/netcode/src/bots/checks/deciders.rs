//! A bot has at most one deciding authority in each epoch, and nobody else decides for it.

use waylay_core::checks::Report;
use waylay_core::kernel::{Moment, PeerId};

use super::history::History;
use crate::bots::Setup;
use crate::bots::events::Fact;

pub(super) struct Deciders {
    /// By row and then by epoch: the first peer to decide, and the life of its machine.
    first: Vec<Vec<Option<(PeerId, u16)>>>,
}

impl Deciders {
    pub fn new(setup: &Setup) -> Deciders {
        Deciders { first: vec![Vec::new(); setup.entries().len()] }
    }

    pub fn decided(
        &mut self,
        setup: &Setup,
        history: &History,
        at: Moment,
        &Fact { row, epoch, life, .. }: &Fact,
        report: &mut Report,
    ) {
        let (bot, name) = (setup.names.name(row), |peer| setup.lobby.roster.name(peer));
        let (epochs, who) = (&mut self.first[row], name(at.peer));
        epochs.resize(epochs.len().max(epoch as usize + 1), None);
        let first = *epochs[epoch as usize].get_or_insert((at.peer, life));
        if first != (at.peer, life) {
            let other = if first.0 == at.peer { "its earlier life" } else { name(first.0) };
            let message = format_args!("both {who} and {other} decided for {bot} in epoch {epoch}");
            report.violate("bots.one_authority", at.time, message);
        }

        // One that is cut off cannot know that it has been replaced, and may go on in its old epoch.
        let wrong = match history.terms[row].get(epoch as usize) {
            Some(term) if term.authority != Some(at.peer) => "which is not its own",
            Some(term) if history.knows_end(at.peer, term) => "whose end it had confirmed",
            Some(_) => return,
            None => "which has not begun",
        };
        let message = format_args!("{who} decided for {bot} in epoch {epoch}, {wrong}");
        report.violate("bots.no_decision_elsewhere", at.time, message);
    }
}
