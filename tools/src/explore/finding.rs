//! What exploring finds.

use serde::{Deserialize, Serialize};

use crate::failure::Failure;

/// The seeds that failed in one way, and the first of them.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    pub seed: u64,
    pub failure: Failure,
    pub count: u64,
}
