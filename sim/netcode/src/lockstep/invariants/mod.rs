//! What must hold of every lockstep, whatever the network does. These are on in every run.

mod agreement;
mod contact;
mod exactly_once;
mod liveness;
mod past_states;
mod same_match;

pub(super) use agreement::Agreement;
pub(super) use exactly_once::ExactlyOnce;
pub(super) use liveness::Liveness;
pub(super) use same_match::SameMatch;
