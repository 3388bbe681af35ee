//! What leaves a peer and what comes to it. None of these sockets is real.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use waylay_exec::{Report, Route};

use crate::host::{Run, SECOND, assert_same_lines, guest};

guests! { echo, call_everyone, look_up_names }

tests! {
    one_socket_answers_both_versions_at_the_time_of_arrival,
    an_arrival_is_the_same_however_early_it_was_known,
    broadcasts_and_multicasts_reach_the_network_and_the_sender,
    only_the_names_of_peers_are_known,
}

fn echo() {
    let (socket, mut bytes) = (UdpSocket::bind("[::]:7000").unwrap(), [0; 9]);
    socket.set_read_timeout(Some(std::time::Duration::from_millis(7))).unwrap();
    for _ in 0..8 {
        match socket.recv_from(&mut bytes) {
            Ok((length, from)) => drop(socket.send_to(&bytes[..length], from)),
            Err(_) => println!("nothing by {:?}", crate::raw::counters()),
        }
    }
}

fn route(from: &str, to: &str) -> Route {
    let [from, to] = [from, to].map(|it| it.parse().unwrap());
    Route { from, to, class: 0, hops: 64, may_fragment: true }
}

fn sent(run: &Run) -> Vec<(i64, Route, &[u8])> {
    let datagrams = run.reports.iter().filter_map(|(time, report)| match report {
        Report::Datagram(route, bytes) => Some((*time, *route, &bytes[..])),
        _ => None,
    });
    datagrams.collect()
}

fn one_socket_answers_both_versions_at_the_time_of_arrival() {
    let mut run = Run::start(&guest(&name_of!(echo)), 1);
    run.process.deliver(1500, &route("127.1.0.2:9", "127.1.0.1:7000"), b"old");
    run.process.deliver(1600, &route("127.1.0.2:9", "127.1.0.1:7001"), b"astray");
    run.process.deliver(9001, &route("[fd77::2]:9", "[fd77::1]:7000"), b"new");
    let run = run.finish();

    let answers = [
        (1500, route("127.1.0.1:7000", "127.1.0.2:9"), &b"old"[..]),
        (9001, route("[fd77::1]:7000", "[fd77::2]:9"), b"new"),
    ];
    assert_eq!(sent(&run), answers);
    assert!(run.history().contains("0: Bound(7000)\n"));
    assert!(run.history().contains("44001: Freed(7000)\n"));
}

fn an_arrival_is_the_same_however_early_it_was_known() {
    let (times, way) = ([7000, 7000, 9000, 30_000], route("127.1.0.2:9", "127.1.0.1:7000"));
    let direct = guest(&name_of!(echo));
    let in_a_shell = ["/bin/sh", "-c", "sleep 0.009 & \"$@\" | cat; wait", "sh"].map(String::from);
    for command in [[&in_a_shell[..], &direct].concat(), direct] {
        let mut early = Run::start(&command, 1);
        times.iter().for_each(|&time| early.process.deliver(time, &way, b"ping"));
        let early = early.finish();

        let mut late = Run::start(&command, 1);
        for now in (0..SECOND / 10).step_by(500) {
            let due = times.iter().filter(|&&time| time == now);
            due.for_each(|&time| late.process.deliver(time, &way, b"ping"));
            late.until(now + 500);
        }
        assert_eq!(sent(&early).len(), times.len());
        assert_same_lines([("early", &early.history()), ("late", &late.history())]);
    }
}

fn call_everyone() {
    let (socket, group) = (UdpSocket::bind("0.0.0.0:7000").unwrap(), Ipv4Addr::new(239, 1, 2, 3));
    socket.set_broadcast(true).unwrap();
    socket.set_nonblocking(true).unwrap();
    let is_heard = |to: Ipv4Addr| {
        socket.send_to(b"hello", (to, 7000)).unwrap();
        socket.recv(&mut [0; 9]).is_ok()
    };
    assert!(is_heard(Ipv4Addr::BROADCAST) && !is_heard(group));
    socket.join_multicast_v4(&group, &Ipv4Addr::UNSPECIFIED).unwrap();
    assert!(is_heard(group));
    socket.set_multicast_loop_v4(false).unwrap();
    assert!(!is_heard(group));
}

fn broadcasts_and_multicasts_reach_the_network_and_the_sender() {
    let run = Run::of(&guest(&name_of!(call_everyone)), 1);
    run.output();
    let ends = Vec::from_iter(sent(&run).iter().map(|(_, it, _)| (it.to.to_string(), it.hops)));
    assert_eq!(ends[0], ("255.255.255.255:7000".to_owned(), 64));
    assert_eq!(ends[1..], [(); 3].map(|()| ("239.1.2.3:7000".to_owned(), 1)));
}

fn look_up_names() {
    for name in ["ben", "localhost", "nobody.invalid"] {
        let first = (name, 9).to_socket_addrs().ok().and_then(|mut all| all.next());
        println!("{:?}", first.as_ref().map(SocketAddr::ip));
    }
}

fn only_the_names_of_peers_are_known() {
    let run = Run::of(&guest(&name_of!(look_up_names)), 1);
    assert_eq!(run.output(), "Some(127.1.0.2)\nSome(127.0.0.1)\nNone\n");
    assert_eq!(sent(&run), []);
}
