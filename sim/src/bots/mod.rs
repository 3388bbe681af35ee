//! Co-op bots.
