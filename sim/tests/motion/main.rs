//! Smoothing: strategies, sources, measures and avatars.

mod avatars;
mod batch;
mod defaults;
mod engines;
mod exact;
mod greetings;
mod handover;
mod measures;
mod recordings;
mod rig;
mod situations;
mod sources;
mod trail;
mod trail_twin;
mod wire;
