//! What a script's steps do to a process.

use crate::game::Game;

tests![
    drift_speeds_up_both_clocks,
    a_jump_moves_only_the_wall_clock,
    an_offset_sets_one_wall_clock_against_the_others,
    a_peer_starts_when_it_joins_and_afresh_when_it_rejoins,
    a_paused_peer_finds_its_packets_waiting,
    a_slow_peer_runs_only_at_the_end_of_each_frame,
    a_peer_that_leaves_is_terminated_and_fails_nothing,
    a_line_is_typed_at_its_time_or_when_another_is_printed,
    a_line_that_is_never_read_fails_the_run,
    a_program_takes_no_other_action,
];

fn alone(script: &str, steps: &str) -> Game {
    Game::new(&format!(r#"peers: ["ana"], duration: "2.5s", script: [{script}]"#), &[steps])
}

/// Ana sends to Ben every 300 ms, and it takes 10 ms. Returns when he hears each.
fn times_heard(script: &str) -> Vec<u32> {
    let game = Game::new(
        &format!(
            r#"peers: ["ana", "ben"], duration: "1.4s", network: (latency: "10ms"), script: [{script}]"#
        ),
        &["ana=bind 0.0.0.0:0 , every 300 send {ben}:7000 1", "bind 0.0.0.0:7000 , listen"],
    );
    game.printed().iter().map(|line| line.split(' ').next().unwrap().parse().unwrap()).collect()
}

fn drift_speeds_up_both_clocks() {
    let game = alone(r#"At("0s", ClockDrift("ana", 25000))"#, "sleep 2050 , clocks");

    assert_eq!(game.printed(), ["2000 ana: steady 2.050, wall 2.050"]);
}

fn a_jump_moves_only_the_wall_clock() {
    let game = alone(r#"At("1.5s", ClockJump("ana", "-5s"))"#, "every 1000 clocks");

    assert_eq!(
        game.printed(),
        ["1000 ana: steady 1.000, wall 1.000", "2000 ana: steady 2.000, wall -3.000"]
    );
}

fn an_offset_sets_one_wall_clock_against_the_others() {
    let script = r#"[At("0s", ClockOffset("ben", "-2s")), At("1s", Join("cy"))]"#;
    let game = Game::new(&format!(r#"peers: ["ana", "ben", "cy"], script: {script}"#), &["date"]);

    let printed = game.printed();

    let date = |at: usize| printed[at].rsplit(' ').next().unwrap().parse::<i64>().unwrap();
    assert_eq!([date(1) - date(0), date(2) - date(0)], [-2000, 1000]);
}

fn a_peer_starts_when_it_joins_and_afresh_when_it_rejoins() {
    let game = Game::new(
        r#"peers: ["ana", "ben"], duration: "2.5s",
        script: [At("200ms", Join("ana")), At("1.1s", Crash("ana")), At("1.9s", Rejoin("ana"))]"#,
        &["ana=every 400 clocks", "wait"],
    );

    assert_eq!(
        game.printed(),
        [
            "600 ana: steady 0.400, wall 0.400",
            "1000 ana: steady 0.800, wall 0.800",
            "2300 ana: steady 0.400, wall 0.400"
        ]
    );
}

fn a_paused_peer_finds_its_packets_waiting() {
    let heard = times_heard(r#"At("500ms", Pause("ben")), At("1s", Resume("ben"))"#);

    assert_eq!(heard, [310, 1000, 1000, 1210]);
}

fn a_slow_peer_runs_only_at_the_end_of_each_frame() {
    let heard = times_heard(r#"At("0s", Slow("ben", "250ms")), At("1.1s", Slow("ben", "0s"))"#);

    assert_eq!(heard, [500, 750, 1000, 1210]);
}

fn a_peer_that_leaves_is_terminated_and_fails_nothing() {
    let game = alone(r#"At("1s", Leave("ana"))"#, "every 400 say here");

    assert_eq!(game.printed(), ["400 ana: here", "800 ana: here"]);
    let exit = game.records().into_iter().find(|record| record["name"] == "Exited").unwrap();
    assert_eq!(exit["time_s"], 1.0);
    alone(r#"At("0s", Leave("ana"))"#, "wait").once("").expect(0, "Exited");
}

fn a_line_is_typed_at_its_time_or_when_another_is_printed() {
    let game = Game::new(
        r#"peers: ["ana", "ben"], script: [
            At("1s", Act("ana", Type("say ana has joined"))),
            On(Printed(on: "ana", line: Contains("joined")), After("5ms", Act("ben", Type("say hi")))),
        ]"#,
        &["obey"],
    );

    assert_eq!(game.printed(), ["1000 ana: ana has joined", "1005 ben: hi"]);
}

fn a_line_that_is_never_read_fails_the_run() {
    for steps in ["wait", "sleep 2000"] {
        let ran = alone(r#"At("1s", Act("ana", Type("quit")))"#, steps).once("");

        ran.expect(1, "script.done").says("never read what the script typed");
    }
}

fn a_program_takes_no_other_action() {
    alone(r#"At("1s", Act("ana", Jump))"#, "wait").once("").expect(2, r#"write Type("a line")"#);
}
