//! Prints how fast unmodified programs run in Waylay and in Shadow: `shadow PATH_OF_SHADOW`.
//!
//! Each run is a whole process, started as a user would start it: this program is also `waylay`.

#[cfg(target_os = "linux")]
mod contest;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    if let [path] = &Vec::from_iter(std::env::args().skip(1))[..] {
        contest::run(path);
        return std::process::ExitCode::SUCCESS;
    }
    waylay_cli::main::<waylay::coop::Coop>()
}
