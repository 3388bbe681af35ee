//! `test`, with its snapshots and its audit.

use crate::game::{Game, SCENARIO, flags, pings};

tests![
    a_snapshot_holds_what_is_the_same_on_any_system,
    a_snapshot_holds_the_digest_on_request,
    a_failed_test_leaves_junit_a_log_a_page_and_a_command,
    the_audit_passes_a_program_that_repeats,
    the_audit_shows_the_first_line_or_packet_that_differs,
];

const SNAPSHOT: &str = "snapshots/game.snap";

/// The game of [`pings`], with a server that says this as it starts.
fn with_banner(game: &mut Game, banner: &str, pings: u32) {
    game.flags = flags(&[
        &format!("server=say {banner} , bind 0.0.0.0:7000 , echo"),
        &format!("bind 0.0.0.0:0 , ping {{server}}:7000 20 {pings}"),
    ]);
}

fn a_snapshot_holds_what_is_the_same_on_any_system() {
    let mut game = pings("", r#"expect: [Above("echoes", 40)]"#);
    with_banner(&mut game, "libc 2.36", 50);
    game.play("test scenarios --update").expect(0, "updated");

    let snapshot = game.text(SNAPSHOT);
    assert!(snapshot.contains("echoes  50") && snapshot.contains(r#"held    Above("echoes", 40)"#));
    assert!(["digest", "libc", "net."].iter().all(|word| !snapshot.contains(word)), "{snapshot}");
    with_banner(&mut game, "libc 2.41", 50);
    game.play("test scenarios").expect(0, "1 passed");
    with_banner(&mut game, "libc 2.41", 49);
    game.play("test scenarios").expect(1, "echoes  49");
}

fn a_snapshot_holds_the_digest_on_request() {
    let mut game = pings("", "");
    with_banner(&mut game, "libc 2.36", 50);
    game.play("test scenarios --digest --update").expect(0, "updated");

    let digest = game.once("--json").json()["digest"].as_str().unwrap().to_owned();
    assert!(game.text(SNAPSHOT).contains(&digest));
    game.play("test scenarios --digest").expect(0, "1 passed");
    with_banner(&mut game, "libc 2.41", 50);
    game.play("test scenarios --digest").expect(1, "libc 2.41");
}

fn a_failed_test_leaves_junit_a_log_a_page_and_a_command() {
    let game = Game::new(r#"peers: ["ana"]"#, &["sleep 40 , say <oops> , exit 9"]);

    let tested = game.play("test scenarios --seeds 5..7 --junit junit.xml --json").expect(1, "");

    let failure = &tested.json()["scenarios"][0]["failures"][0];
    let [log, page, command] = ["log", "page", "reproduce"].map(|it| failure[it].as_str().unwrap());
    game.run(1, command).says("seed 5").says("exited with status 9");
    game.play(&format!("replay {log}")).expect(0, "verified");
    assert!(crate::common::page::contents(&game, page).1.contains("<oops>"));
    let junit = game.text("junit.xml");
    assert!(junit.contains("at 40ms: ana") && junit.contains("| &lt;oops&gt;"), "{junit}");
}

fn the_audit_passes_a_program_that_repeats() {
    let game = pings(r#"jitter: "5ms", loss: 0.1"#, "");

    game.play("test scenarios --update --audit").expect(0, "updated");
}

/// A file outside its home outlives the run, so the tally is higher each time.
fn the_audit_shows_the_first_line_or_packet_that_differs() {
    let audit = |step: &str| {
        let steps = format!("ana=bind 0.0.0.0:0 , say same , sleep 300 , {step}");
        let game = Game::new(r#"peers: ["ana", "ben"]"#, &[&steps, "wait"]);
        let ran = game.play(&format!("test {SCENARIO} --update --audit"));
        ran.expect(1, "differs from 300ms on")
    };

    audit("tally runs").says("tally 2").says("tally 3");
    audit("send-tally {ben}:7000 runs").says("ana").says("36 bytes");
}
