//! No process and no file is left behind.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::common::Ran;
use crate::game::{Game, SCENARIO};

tests![nothing_is_left_after_a_command_ends, nothing_is_left_after_a_command_is_killed];

/// Whether it has come true, in ample time.
fn comes_true(is_true: impl Fn() -> bool) -> bool {
    (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        is_true()
    })
}

/// The temporary files, and the processes that work in the project's folder.
fn leftovers(game: &Game) -> Vec<String> {
    let folder = game.path("").canonicalize().unwrap();
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let processes =
        processes.filter(|it| it.path().join("cwd").read_link().ok() == Some(folder.clone()));
    let files = fs::read_dir(game.path("tmp")).unwrap().flatten();
    processes.chain(files).map(|entry| entry.path().display().to_string()).collect()
}

fn start(game: &Game, command: &str) -> std::process::Command {
    fs::create_dir(game.path("tmp")).unwrap();
    let mut waylay = game.command(&format!("waylay {command} {SCENARIO} {}", game.flags));
    waylay.env("TMPDIR", game.path("tmp"));
    waylay
}

fn nothing_is_left_after_a_command_ends() {
    for command in ["run", "sweep --seeds 0..2 -o rows.csv"] {
        let game = Game::new(r#"peers: ["ana", "ben"]"#, &["tally ~/starts , wait"]);

        Ran::of(&mut start(&game, command)).expect(0, "");

        assert_eq!(leftovers(&game), [""; 0]);
    }
}

fn nothing_is_left_after_a_command_is_killed() {
    for command in ["run", "sweep --seeds 0..2 -o rows.csv"] {
        let parts = ["ana=tally ~/starts , wait", "sleep 10 , tally spinning , spin"];
        let game = Game::new(r#"peers: ["ana", "ben"]"#, &parts);
        let mut waylay = start(&game, &format!("{command} --exec-timeout 1m"));
        let mut waylay = waylay.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let has_started = comes_true(|| game.path("spinning").exists());
        let before = leftovers(&game);

        waylay.kill().unwrap();
        waylay.wait().unwrap();

        // Waylay, two guests, and a folder at least.
        assert!(has_started && before.len() >= 4, "{before:?}");
        assert!(comes_true(|| leftovers(&game).is_empty()), "{command}: {:?}", leftovers(&game));
    }
}
