//! `waylay play`, as processes on loopback. Nothing here depends on how fast the machine is.

use std::io::{BufRead, BufReader, Read};
use std::net::UdpSocket;
use std::process::{Child, ChildStdout, Stdio};

use waylay::checks::Violation;
use waylay::kernel::Time;
use waylay::log::{Reader, Record, Sink, Writer};

use crate::common::{Project, Ran};

const RAID: &str = r#"Scenario(
    duration: "8s",
    peers: ["ana", "ben", "cy", "di"],
    network: (latency: "300ms"),
    lockstep: (input_delay: 2, rollback: 6, timeout: "30s"),
    game: (properties: [(id: "gold")]),
    script: [
        At("500ms", Act("ana", Add("gold", 5))),
        On(Changed(to: 5), Act("ben", Add("gold", 2))),
        At("1s", Crash("ana")),
    ],
)"#;

/// The flags that give these peers ports that are free.
fn addresses(peers: &[&str]) -> String {
    let sockets = Vec::from_iter(peers.iter().map(|_| UdpSocket::bind("127.0.0.1:0").unwrap()));
    let flag = |(peer, socket): (_, &UdpSocket)| {
        format!("--address {peer}={} ", socket.local_addr().unwrap())
    };
    peers.iter().zip(&sockets).map(flag).collect()
}

struct Playing(Child, BufReader<ChildStdout>, String);

impl Playing {
    fn start(project: &Project, arguments: &str) -> Playing {
        let mut command = project.command(&format!("waylay play {arguments}"));
        let mut child = command.env_remove("WAYLAY_KEY").stdout(Stdio::piped()).spawn().unwrap();
        let out = BufReader::new(child.stdout.take().unwrap());
        Playing(child, out, String::new())
    }

    #[track_caller]
    fn wait_for(&mut self, words: &str) {
        while !self.2.contains(words) {
            assert!(self.1.read_line(&mut self.2).unwrap() > 0, "no {words:?} in\n{}", self.2);
        }
    }

    /// All that it printed, once it has ended with `status`.
    #[track_caller]
    fn end(&mut self, status: i32) -> String {
        self.1.read_to_string(&mut self.2).unwrap();
        assert_eq!(self.0.wait().unwrap().code(), Some(status), "{}", self.2);
        self.2.clone()
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

fn checksum(printed: &str) -> &str {
    printed
        .lines()
        .find(|line| line.contains("has checksum"))
        .unwrap_or_else(|| panic!("{printed}"))
}

#[test]
fn four_processes_finish_with_one_checksum_while_one_is_killed_and_rejoins() {
    let (project, addresses) = (Project::new(), addresses(&["ana", "ben", "cy", "di"]));
    project.write("raid.ron", RAID);
    project.write("match.key", project.run(0, "waylay key").out);
    let start = |peer| {
        Playing::start(
            &project,
            &format!(
                "raid.ron --as {peer} {addresses} --key-file match.key --log matches/{peer}.waylog"
            ),
        )
    };
    let mut peers = ["ana", "ben", "cy", "di"].map(start);

    peers[2].wait_for("to: 7");
    drop((peers[2].0.kill(), peers[2].0.wait()));
    peers[2] = start("cy");

    let printed = peers.each_mut().map(|peer| peer.end(0));
    assert!(checksum(&printed[0]).contains("tick 479"));
    assert!(printed.iter().all(|it| checksum(it) == checksum(&printed[0])), "{printed:#?}");
    assert!(
        printed[0].contains("faults and expectations do not apply")
            && printed[2].contains("in life 1")
    );
    assert!(printed[0].contains(r#"PeerLeft(peer: "cy")"#));

    project.run(0, "waylay replay matches/cy.1.waylog").says("verified").says("with no end");
    project
        .run(0, "waylay diff matches/ana.waylog matches/ben.waylog")
        .says("agree on the 480 ticks");
    project.run(0, "waylay diff matches/cy.waylog matches/di.waylog").says("agree");
    project.run(0, "waylay show matches/cy.waylog --ticks --packets").says("takes over the state");
    project.run(0, "waylay show matches/cy.waylog --state 479").says("7");
    project.run(0, "waylay view matches/cy.waylog").says("what cy recorded");
    project.run(0, "waylay trace matches/ana.waylog --flow ben").says("round trip");
    project
        .run(0, "waylay run matches/ana.waylog --set network.loss=0.1 --log again.waylog")
        .says("to: 7");
    project.run(0, "waylay diff again.waylog matches/di.waylog").says("agree on the 480 ticks");
    project.run(0, "waylay test matches/ana.waylog --seeds 0..3");
    project
        .run(2, "waylay run raid.ron --log matches/ana.waylog")
        .says("recording of a real match");
    // The log of the life that was killed may have been cut before its first tick.
    std::fs::remove_file(project.path("matches/cy.1.waylog")).unwrap();
    project.run(0, "waylay test matches").says("4 passed");
}

#[test]
fn a_match_is_resumed_from_one_players_log() {
    let (project, addresses) = (Project::new(), addresses(&["ana", "ben"]));
    let play = |flags: [&str; 2]| {
        let start = |(peer, flags)| {
            Playing::start(
                &project,
                &format!(
                    "scenarios/duel.ron --as {peer} {addresses} --set lockstep.timeout=30s {flags}"
                ),
            )
        };
        [("ana", flags[0]), ("ben", flags[1])].map(start).each_mut().map(|peer| peer.end(0))
    };
    let [first, _] = play(["--set duration=2s", "--set duration=2s --log ben.waylog"]);
    assert!(first.contains("to: 5"));

    let [ana, ben] = play(["", "--resume ben.waylog --log ben.waylog"]);
    assert!(checksum(&ana).contains("tick 179") && checksum(&ana) == checksum(&ben));
    assert!(!ana.contains("Changed") && ana.contains("passes over 1 step"), "{ana}");
    project.run(0, "waylay show ben.waylog --state 179").says("5");
    project.run(0, "waylay run ben.waylog --set network.latency=100ms").says("passed");
}

#[test]
fn peers_with_other_settings_both_stop_and_leave_no_log() {
    let (project, addresses) = (Project::new(), addresses(&["ana", "ben"]));
    let start =
        |flags| Playing::start(&project, &format!("scenarios/duel.ron {addresses} {flags}"));
    let mut peers = ["--as ana --log ana.waylog", "--as ben --set tick_rate=30"].map(start);

    assert!(peers.iter_mut().all(|peer| peer.end(2).contains("has another tick rate")));
    assert!(!project.path("ana.waylog").exists());
}

#[test]
fn what_is_wrong_on_the_command_line_is_refused_before_any_socket_is_opened() {
    let project = Project::new();
    project.write("short.key", "hunter2");
    let play = |flags: &str| {
        Ran::of(
            project
                .command(&format!("waylay play scenarios/duel.ron {flags}"))
                .env_remove("WAYLAY_KEY"),
        )
    };

    play("--as ana --address ana=127.0.0.1:0 ben=192.0.2.1:7000")
        .expect(2, "the match needs a key");
    play("--as ana --address ben=127.0.0.1:7000 --bind 0.0.0.0:0")
        .expect(2, "the match needs a key");
    play("--as anna --address ben=127.0.0.1:7000").expect(2, "did you mean \"ana\"");
    play("--as ana --address 127.0.0.1:7000").expect(2, "is not PEER=HOST:PORT");
    play("--as ana --address ana=[::1]:7001 ben=127.0.0.1:7000").expect(2, "all be IPv4");
    let refused = play("--as ana --address ben=127.0.0.1:7000 --key-file short.key")
        .expect(2, "64 hexadecimal digits");
    assert!(!refused.err.contains("hunter2"));
}

#[test]
fn a_peer_that_nobody_joins_gives_up() {
    let line = format!(
        "waylay play scenarios/duel.ron --as ana {} --wait 200ms",
        addresses(&["ana", "ben"])
    );

    Project::new().run(1, &line).says("no match has begun in 200ms; nothing is heard from ben");
}

#[test]
fn a_recording_fails_as_a_test_if_it_plays_otherwise_or_its_failure_recurs() {
    let (project, addresses) = (Project::new(), addresses(&["ana", "ben"]));
    let start = |peer| {
        let flags = format!(
            "--set duration=1s --set script=[] --set expect=[] --set lockstep.timeout=30s --log {peer}.waylog"
        );
        Playing::start(&project, &format!("scenarios/duel.ron --as {peer} {addresses} {flags}"))
    };
    ["ana", "ben"].map(start).iter_mut().for_each(|peer| drop(peer.end(0)));
    let recorded = project.read("ana.waylog");
    let test = |status, change: &mut dyn FnMut(&mut Record)| {
        let (log, mut copy) = (Reader::new(&*recorded).unwrap(), Writer::new(Vec::new()));
        for mut record in
            [Record::Header(log.header().clone().into())].into_iter().chain(log.map(Result::unwrap))
        {
            change(&mut record);
            copy.record(&record);
        }
        project.write("matches/changed.waylog", copy.finish().unwrap());
        project.run(status, "waylay test matches")
    };
    let other_state = |record: &mut Record| match record {
        Record::Tick(_, tick) if [20, 21, 40].contains(&tick.tick.0) => tick.checksum = Some(1),
        _ => {}
    };
    let garbled = |record: &mut Record| {
        if let Record::Pump(_, pump) = record {
            pump.arrivals.iter_mut().for_each(|arrival| arrival.bytes.clear());
        }
    };

    test(1, &mut { other_state }).says("no longer plays as it did").says("tick 20").says("replay");
    project.run(1, "waylay replay matches/changed.waylog").says("  ticks 20 to 21\n  tick 40\n");
    test(1, &mut { garbled }).says("BROKEN  node.failed");
    // Another release's packets are not played back.
    test(0, &mut |record| match record {
        Record::Header(header) => header.engine = "0.1.9".to_owned(),
        record => garbled(record),
    });
    // What came after a failure that has been mended is not held against the game.
    test(0, &mut |record| match record {
        Record::End(outcome) => outcome.violations.push(Violation {
            invariant: "gold.conserved".to_owned(),
            time: Time::ZERO,
            message: String::new(),
            ticks: None,
            details: Vec::new(),
        }),
        record => other_state(record),
    });
}
