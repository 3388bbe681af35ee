waylay_cli::scenario_tests!(waylay::run::GameModel<game::Sumo>);
