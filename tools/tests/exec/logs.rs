//! `replay`, `diff`, `show --pcap` and `view`, on the logs of programs.

use etherparse::{SlicedPacket, TransportSlice};
use pcap_file::pcap::PcapReader;

use crate::common::page;
use crate::game::{Game, SCENARIO, flags, pings};

tests![
    a_log_names_no_program_and_replays_only_with_one,
    the_log_of_another_binary_or_command_is_of_other_rules,
    the_same_binary_that_does_otherwise_has_diverged,
    diff_finds_the_first_line_that_differs,
    a_capture_has_each_datagram_as_it_was_sent_or_as_one_peer_saw_it,
    a_capture_replaces_no_other_file,
    a_page_has_each_peers_lines_and_needs_no_program,
];

fn a_log_names_no_program_and_replays_only_with_one() {
    let game = pings(r#"preset: lte"#, "");
    game.once("").expect(0, "passed");

    assert!(game.records().iter().all(|record| !record.to_string().contains("./guest")));
    game.waylay("replay game.waylog").expect(2, "name them again with --exec");
    game.play("replay game.waylog").expect(0, "verified");
    game.play("replay game.waylog --no-lookahead").expect(0, "verified");
}

fn the_log_of_another_binary_or_command_is_of_other_rules() {
    let mut game = Game::new(r#"peers: ["ana"]"#, &["say one"]);
    game.once("").expect(0, "passed");
    game.flags = flags(&["say two"]);
    game.play("replay game.waylog").expect(2, "other rules").says("command for ana");

    game.write("launch", "#!/bin/sh\nexec ./guest say one\n");
    game.run(0, "chmod +x launch");
    game.flags = "--exec ./launch".to_owned();
    game.once("").expect(0, "one");
    game.write("launch", game.text("launch").replace("one", "two"));
    let replayed = game.play("replay game.waylog --json").expect(2, "launch");
    assert_eq!(replayed.json()["result"], "other_rules");
}

fn the_same_binary_that_does_otherwise_has_diverged() {
    let game = Game::new(r#"peers: ["ana"]"#, &["say first , tally runs"]);
    game.once("").expect(0, "passed");

    game.play("replay game.waylog").expect(1, "diverged").says("tally 2");
}

fn diff_finds_the_first_line_that_differs() {
    let game = Game::new(r#"peers: ["ana"]"#, &["say same , sleep 250 , random"]);
    for (log, seed) in [("a", 0), ("b", 0), ("c", 1)] {
        game.play(&format!("run {SCENARIO} --seed {seed} --log {log}")).expect(0, "passed");
    }

    game.run(0, "waylay diff a b");
    assert_eq!(game.run(1, "waylay diff a c --json").json()["first"]["time_s"], 0.25);
}

/// The time in milliseconds, the ports and the payload of each packet.
fn captured(game: &Game, flags: &str) -> Vec<(u128, [u16; 2], Vec<u8>)> {
    game.run(0, &format!("waylay show game.waylog --pcap game.pcap {flags}"));
    let bytes = game.read("game.pcap");
    let (mut capture, mut packets) = (PcapReader::new(&bytes[..]).unwrap(), Vec::new());
    while let Some(packet) = capture.next_packet() {
        let packet = packet.unwrap();
        let Some(TransportSlice::Udp(udp)) =
            SlicedPacket::from_ip(packet.data()).unwrap().transport
        else {
            panic!("{packet:?} is not UDP")
        };
        let ports = [udp.source_port(), udp.destination_port()];
        packets.push((packet.timestamp().as_millis(), ports, udp.payload().to_vec()));
    }
    packets
}

fn a_capture_has_each_datagram_as_it_was_sent_or_as_one_peer_saw_it() {
    let game = Game::new(
        r#"peers: ["server", "ana"], duration: "290ms", network: (latency: "30ms"),
        script: [At("0s", Drop(from: "server", packets: 1))]"#,
        &["server=bind 0.0.0.0:7000 , echo", "bind 0.0.0.0:5000 , every 100 send {server}:7000 3"],
    );
    game.once("").expect(0, "passed");
    let up = |time| (time, [5000, 7000], vec![0, 1, 2]);
    let down = |time| (time, [7000, 5000], vec![0, 1, 2]);

    assert_eq!(captured(&game, ""), [up(100), down(130), up(200), down(230)]);
    assert_eq!(captured(&game, "--on ana"), [up(100), up(200), down(260)]);
}

fn a_capture_replaces_no_other_file() {
    let game = pings("", "");
    game.once("").expect(0, "passed");
    game.write("notes", "mine");

    game.run(2, "waylay show game.waylog --pcap notes");
    game.run(2, "waylay show game.waylog --pcap new --on anna").says(r#"did you mean "ana"?"#);
    assert_eq!(game.text("notes"), "mine");
    assert!(!game.path("new").exists());
}

fn a_page_has_each_peers_lines_and_needs_no_program() {
    let game = Game::new(
        r#"peers: ["ana", "ben", "cy"], duration: "1s""#,
        &["ana=every 300 say 'a \"quote\"'", "ben=wait", "say bye"],
    );
    game.once("").expect(0, "passed");

    assert_eq!(game.run(0, "waylay view game.waylog").err, "");

    let (data, texts) = page::contents(&game, "game.html");
    let counts = data["events"]["printed"].as_array().unwrap().iter().map(|column| &column[1]);
    assert_eq!(Vec::from_iter(counts), [3, 0, 1]);
    assert!(texts.contains(r#""Printed(a \"quote\")""#), "{texts}");
}
