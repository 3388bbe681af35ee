fn main() -> std::process::ExitCode {
    waylay_cli::main::<waylay::run::GameModel<game::Sumo>>()
}
