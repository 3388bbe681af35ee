//! The dialogues that triggers open, and their answers.

use super::{Battlefield, Board, Outcome, Property, Refusal, TriggerId};
use crate::moves::{MoveDraft, SideId};

/// A question that a trigger has put to a side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialogue {
    /// The side that is asked.
    pub side: SideId,
    /// The trigger that asks.
    pub trigger: TriggerId,
    /// The number of the answer, once it has been given.
    pub choice: Option<u8>,
}

impl Board {
    /// The dialogue that `side` must answer before it does anything else.
    #[inline]
    pub fn dialogue(&self, side: SideId) -> Option<Dialogue> {
        let trigger = (*self.ledger.dialogues.get(side.index())?)?;
        Some(Dialogue { side, trigger, choice: None })
    }

    /// Answers the dialogue of `side`, and returns it with its answer.
    pub fn choose<P: From<Property>>(
        &mut self,
        field: &Battlefield,
        side: SideId,
        choice: &str,
        draft: &mut MoveDraft<P>,
    ) -> Result<Dialogue, Refusal> {
        let dialogue = self.dialogue(side).ok_or(Refusal::NoSuchChoice)?;
        let choices = &field.trigger(dialogue.trigger).choices;
        let choice = choices.get(choice).ok_or(Refusal::NoSuchChoice)?;
        draft.set(self, Property::Dialogue(side), -1);
        Ok(Dialogue { choice: Some(choice as u8), ..dialogue })
    }
}

impl Outcome {
    /// The dialogue that an order of `side` opened.
    pub fn dialogue(&self, field: &Battlefield, side: SideId) -> Option<Dialogue> {
        let trigger = self.walk.as_ref()?.trigger?;
        let asks = !field.trigger(trigger).choices.is_empty();
        asks.then_some(Dialogue { side, trigger, choice: None })
    }
}
