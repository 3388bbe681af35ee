//! Which processes are started, and that none is left behind.

use std::process::Stdio;

use crate::{project, wait_until};

const RUN: &str = "run scenarios/call.ron";

#[test]
fn each_life_has_a_new_process_unless_the_program_is_reusable() {
    let restart =
        format!(r#"{RUN} --set 'script=[At("1s", Crash("ben")), At("2s", Rejoin("ben"))]'"#);
    for (declaration, processes) in [(r#""reusable":false"#, 3), (r#""reusable":true"#, 2)] {
        let project = project("reply");

        project.play_declaring(&restart, declaration).expect(0, "passed");

        assert_eq!(project.text("pids").lines().count(), processes);
        assert_eq!(project.requests().last().unwrap()["life"], 1);
        assert_eq!(project.survivors(), [""; 0]);
    }
}

#[test]
fn a_program_may_finish_its_work_when_its_input_closes_but_not_stay() {
    let project = project("reply");
    let ending = "echo done >> farewells; sleep 100 & echo $! >> pids; wait";
    project.write("peer.sh", project.text("peer.sh") + ending);

    project.play(RUN).expect(0, "passed");

    assert_eq!(project.text("farewells"), "done\ndone\n");
    assert_eq!(project.survivors(), [""; 0]);
}

#[test]
fn a_hung_program_does_not_outlive_a_command_that_is_killed() {
    let project = project("sleep 100 & echo $! >> pids; touch hung; wait");
    let mut waylay = project
        .command(&format!("waylay {RUN} --program 'sh peer.sh'"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| project.path("hung").exists());

    waylay.kill().unwrap();
    waylay.wait().unwrap();

    assert_eq!(project.text("pids").lines().count(), 3);
    assert_eq!(project.survivors(), [""; 0]);
}

#[test]
fn a_peer_can_have_a_program_of_its_own() {
    let project = project("exit 1");
    project.write(
        "other.sh",
        project.text("peer.sh").replace("exit 1", r#"reply '"count":{"calls":7}'"#),
    );

    let ran = project.play(&format!("{RUN} --json --program 'ben=sh other.sh'"));

    assert_eq!(ran.json()["metrics"]["calls"], 7);
}

#[test]
fn every_peer_needs_just_one_program() {
    let project = project("reply");
    for (flags, complaint) in [
        ("--program 'ana=sh peer.sh'", r#"no program plays "ben""#),
        ("--program 'anna=sh peer.sh'", r#"did you mean "ana"?"#),
        ("--program 'sh peer.sh' --program cat", "already a program for every peer"),
        ("--program ana=", "it names no program"),
        ("--program \"sh 'peer.sh\"", "a quote is not closed"),
    ] {
        project.waylay(&format!("{RUN} {flags}")).expect(2, complaint);
    }
}
