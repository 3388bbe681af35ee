waylay_cli::scenario_tests!(game::Shooter);
