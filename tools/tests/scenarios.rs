//! Every file in `scenarios/`, against its expectations and its snapshot.

waylay_cli::scenario_tests!(waylay::coop::Coop, "../scenarios");
