//! What a program's sockets find.

use std::net::UdpSocket;

use crate::game::{Game, pings};

tests![
    a_round_trip_takes_twice_the_latency,
    an_echo_survives_the_loss_of_both_ways,
    a_peer_is_reached_by_either_address_or_by_its_name,
    a_broadcast_reaches_every_peer_that_listens,
    a_large_datagram_goes_in_fragments_and_is_lost_if_any_is,
    localhost_is_the_peer_that_has_bound_the_port,
    localhost_is_the_senders_own_socket_first,
    localhost_is_an_error_when_two_peers_have_bound_the_port,
    no_datagram_reaches_a_real_socket,
    a_relay_needs_no_program_and_adds_a_hop,
];

const TWO: &str = r#"peers: ["server", "ana"], duration: "1s", network: (latency: "30ms")"#;
const THREE: &str = r#"peers: ["ana", "ben", "cy"], duration: "1s", network: (latency: "30ms")"#;
const LISTEN: &str = "bind 0.0.0.0:7000 , listen";

fn a_round_trip_takes_twice_the_latency() {
    let metric = pings(r#"latency: "35ms""#, "").metrics("");

    assert_eq!(metric("echoes"), 50.0);
    assert!((metric("rtt_ms.mean") - 70.0).abs() < 0.01, "{}", metric("rtt_ms.mean"));
    // Each way: the IP header, the UDP header and a clock's reading.
    assert_eq!(metric("net.bytes_sent"), f64::from(2 * 50 * (20 + 8 + 8)));
}

fn an_echo_survives_the_loss_of_both_ways() {
    let game = Game::new(
        r#"peers: ["server", "ana"], duration: "3s", network: (loss: 0.2)"#,
        &["server=bind 0.0.0.0:7000 , echo", "bind 0.0.0.0:0 , ping {server}:7000 1 2000"],
    );

    let metric = game.metrics("");

    // 2000 × 0.8 × 0.8, with a standard deviation of 21.5.
    assert!((metric("echoes") - 1280.0).abs() < 4.0 * 21.5, "{}", metric("echoes"));
    assert_eq!(metric("echoes") + metric("net.packets_lost"), 2000.0);
}

fn a_peer_is_reached_by_either_address_or_by_its_name() {
    for (any, to, from) in [
        ("0.0.0.0", "{server}", "127.1.0.2"),
        ("0.0.0.0", "server", "127.1.0.2"),
        ("[::]", "[{server.ipv6}]", "[fd77::2]"),
    ] {
        let server = format!("server=bind {any}:7000 , listen");
        let game = Game::new(TWO, &[&server, &format!("bind {any}:5000 , send {to}:7000 9")]);

        assert_eq!(game.printed(), [format!("30 server: 9 bytes from {from}:5000")]);
    }
}

fn a_broadcast_reaches_every_peer_that_listens() {
    let game = Game::new(THREE, &["ana=bind 0.0.0.0:5000 , send 127.255.255.255:7000 4", LISTEN]);

    assert_eq!(
        game.printed(),
        ["30 ben: 4 bytes from 127.1.0.1:5000", "30 cy: 4 bytes from 127.1.0.1:5000"]
    );
}

fn a_large_datagram_goes_in_fragments_and_is_lost_if_any_is() {
    // With its UDP header it has 4008 bytes. A fragment holds a multiple of 8, after 20 bytes of
    // IPv4 header or 48 of IPv6.
    for (any, to, sizes) in [
        ("0.0.0.0", "{server}", [1500, 1500, 20 + 4008 - 2 * 1480]),
        ("[::]", "[{server.ipv6}]", [1496, 1496, 48 + 4008 - 2 * 1448]),
    ] {
        let game = Game::new(
            &format!(r#"{TWO}, script: [At("500ms", Drop(from: "ana", packets: 1))]"#),
            &[
                &format!("server=bind {any}:7000 , listen"),
                &format!("bind {any}:5000 , every 300 send {to}:7000 4000"),
            ],
        );

        let heard = game.printed();

        let heard = Vec::from_iter(heard.iter().map(|line| line.split(" from").next().unwrap()));
        assert_eq!(heard, ["330 server: 4000 bytes", "930 server: 4000 bytes"]);
        let sent = Vec::from_iter(game.records().iter().filter_map(|it| it["bytes"].as_u64()));
        assert_eq!(sent, sizes.repeat(3));
    }
}

fn localhost_is_the_peer_that_has_bound_the_port() {
    // The client is first, so it sends before the server has had its turn.
    let game = Game::new(
        r#"peers: ["ana", "server"], duration: "1s", network: (latency: "30ms")"#,
        &["server=bind 127.0.0.1:7000 , echo", "bind 0.0.0.0:0 , send 127.0.0.1:7000 5 , listen"],
    );

    assert_eq!(game.printed(), ["60 ana: 5 bytes from 127.0.0.1:7000"]);
}

fn localhost_is_the_senders_own_socket_first() {
    let game = Game::new(TWO, &["ana=bind 0.0.0.0:7000 , send 127.0.0.1:7000 5 , listen", LISTEN]);

    assert_eq!(game.printed(), ["0 ana: 5 bytes from 127.0.0.1:7000"]);
}

fn localhost_is_an_error_when_two_peers_have_bound_the_port() {
    let sender = "ana=bind 0.0.0.0:0 , sleep 100 , send 127.0.0.1:7000 5 , wait";
    let game = Game::new(THREE, &[sender, LISTEN]);

    game.once("").expect(1, "at 100ms: ana:").says("both ben and cy have bound that port");
    // A peer that has crashed has no port.
    game.once(r#"--set 'script=[At("50ms", Crash("ben"))]'"#).expect(0, "5 bytes from");
}

fn no_datagram_reaches_a_real_socket() {
    let real = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = real.local_addr().unwrap();
    let sender = format!("bind 0.0.0.0:0 , send {address} 5 , wait");
    // That a guest can bind the same port shows that its socket is not real either.
    let listener = format!("server=sleep 100 , bind {address} , listen");

    let ran = Game::new(TWO, &[&listener, &sender]).once("");

    ran.expect(0, &format!("ana sent to {address}, where no peer was"));
    real.send_to(b"first", address).unwrap();
    let mut buffer = [0; 8];
    let length = real.recv(&mut buffer).unwrap();
    assert_eq!(&buffer[..length], b"first");
}

fn a_relay_needs_no_program_and_adds_a_hop() {
    let metric = pings(r#"latency: "10ms", relay: "hub""#, "").metrics("");

    assert_eq!(metric("echoes"), 50.0);
    assert!((metric("rtt_ms.mean") - 4.0 * 10.0).abs() < 0.01, "{}", metric("rtt_ms.mean"));
}
