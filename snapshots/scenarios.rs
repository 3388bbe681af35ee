//! Every file in `scenarios/`, against its expectations and its snapshot.
//!
//! This test belongs to `tools`. It lives here because `cargo insta review` looks only in the
//! folders of a workspace's crates and of their targets.

waylay_cli::scenario_tests!(waylay::coop::Coop, "../scenarios");
