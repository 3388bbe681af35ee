fn main() -> std::process::ExitCode {
    waylay_cli::main::<game::Shooter>()
}
