//! Datagrams over IPv4. What takes an address is run over IPv6 too.

use std::net::{IpAddr, SocketAddr};

use libc::*;

use super::sockets::*;
use crate::guest::*;
use crate::raw::Word;

guests! {
    datagrams_keep_their_bounds_and_sender,
    a_connected_socket_hears_one_sender,
    messages_are_scattered_peeked_and_cut,
    many_messages_go_in_one_call,
    a_closed_port_refuses_a_connected_socket,
    segments_and_corks_cut_and_join,
    bad_sends_and_binds_are_refused,
    shutdown_ends_reading_and_writing,
    control_messages_tell_of_the_headers,
    a_broadcast_needs_permission,
    a_receive_waits_for_its_timeout_or_a_sender,
    a_full_buffer_drops_the_newest,
    a_port_is_shared_only_by_consent,
    calls_on_sockets_refuse_other_descriptors,
    a_tcp_socket_can_be_made_and_bound,
    the_loopback_interface_is_listed,
}

fn datagrams_keep_their_bounds_and_sender() {
    bounds_and_sender(V4);
}

pub fn bounds_and_sender(ip: IpAddr) {
    let ((sender, here), (receiver, there)) = (bound(ip), bound(ip));
    see!(here.ip(), events(receiver), receive(receiver, 9, MSG_DONTWAIT));
    for text in ["one", "", "three", "four", "five"] {
        see!(send_to(sender, text, there));
    }
    await_input(receiver);
    let mut waiting = 0;
    show!(SYS_ioctl, receiver, FIONREAD, &mut waiting);
    see!(waiting, events(receiver), take(receiver, 0));
    assert_eq!(recv_from(receiver), ("one".to_owned(), here));
    see!(receive(receiver, 9, 0), receive(receiver, 2, 0), take(receiver, 9));
    let (mut from, mut room) = ([0u8; 4], 2);
    show!(SYS_recvfrom, receiver, &mut [0u8; 9], 9, 0, &mut from, &mut room);
    see!(from, room, events(receiver));
}

fn a_connected_socket_hears_one_sender() {
    connection(V4);
}

pub fn connection(ip: IpAddr) {
    let (socket, (friend, there), (stranger, _)) = (unbound(ip), bound(ip), bound(ip));
    see!(name(SYS_getsockname, socket), name(SYS_getpeername, socket));
    see!(at(SYS_connect, socket, there));
    let here = name(SYS_getsockname, socket).unwrap();
    assert_eq!((here.ip(), name(SYS_getpeername, socket)), (ip, Ok(there)));
    see!(send_to(stranger, "stranger", here), send_to(friend, "friend", here), take(socket, 9));
    see!(put(socket, "written"), take(friend, 9));
    show!(SYS_writev, socket, &[["ab".word(), 2], ["c".word(), 1]], 2);
    see!(filled(9, |bytes| sys!(SYS_readv, friend, &[bytes.word(), 9], 1)));

    let [first, _] = pair(ip);
    show!(SYS_connect, first, &[AF_UNSPEC as u16; 8], 16);
    see!(name(SYS_getpeername, first), send_text(first, "lost", 0));
}

fn messages_are_scattered_peeked_and_cut() {
    messages(V4);
}

pub fn messages(ip: IpAddr) {
    let [sender, receiver] = pair(ip);
    see!(send_message(sender, &["abc", "", "def"], &[]), receive_message(receiver, 0, 0));
    see!(send_message(sender, &[], &[]), receive_message(receiver, 64, 0));
    see!(send_text(sender, "0123456789", 0));
    for flags in [MSG_PEEK, MSG_PEEK | MSG_TRUNC] {
        see!(receive_message(receiver, 0, flags));
        show!(SYS_recvfrom, receiver, &mut [0u8; 1], 1, flags, 0, 0);
    }
    see!(receive_message(receiver, 0, MSG_TRUNC), receive_message(receiver, 0, MSG_DONTWAIT));
    see!(receive_message(receiver, 64, MSG_ERRQUEUE));
}

fn many_messages_go_in_one_call() {
    batches(V4);
}

pub fn batches(ip: IpAddr) {
    let [sender, receiver] = pair(ip);
    let entry = |buffer: &[usize; 2]| [0, 0, buffer.word(), 1, 0, 0, 0, 0];
    let texts = ["a", "bb", "ccccc"].map(|text| [text.word(), text.len()]);
    let mut sent = texts.each_ref().map(entry);
    show!(SYS_sendmmsg, sender, &mut sent, 3, 0);
    see!(sent.map(|entry| entry[7]));

    let mut parts = [[0u8; 4]; 3];
    let buffers = parts.each_mut().map(|part| [part.word(), 4]);
    let mut received = buffers.each_ref().map(entry);
    show!(SYS_recvmmsg, receiver, &mut received, 3, 0, 0);
    see!(parts, received.map(|entry| (entry[6], entry[7])));
    show!(SYS_recvmmsg, receiver, &mut received, 3, MSG_DONTWAIT, 0);

    sent[1][2] = NOWHERE;
    show!(SYS_sendmmsg, sender, &mut sent, 3, 0);
    show!(SYS_sendmmsg, sender, &mut sent[1..], 2, 0);
    show!(SYS_recvmmsg, receiver, &mut received, 3, MSG_WAITFORONE, 0);
    send_text(sender, "late", 0);
    show!(SYS_recvmmsg, receiver, &mut received, 3, 0, &mut [0i64; 2]);

    let slow = std::thread::spawn(move || ["x", "y"].map(|it| (nap(), send_text(sender, it, 0))));
    show!(SYS_recvmmsg, receiver, &mut received, 2, 0, 0);
    see!(parts, slow.join().unwrap());
}

fn a_closed_port_refuses_a_connected_socket() {
    refusal(V4);
}

pub fn refusal(ip: IpAddr) {
    // A socket that is connected elsewhere keeps the port from others, and takes nothing.
    let closed = name(SYS_getsockname, pair(ip)[0]).unwrap();
    let (socket, _) = bound(ip);
    see!(send_to(socket, "unheard", closed), events(socket));
    let (socket, _) = bound(ip);
    at(SYS_connect, socket, closed);
    let provoke = || {
        see!(send_text(socket, "anyone?", 0));
        await_input(socket);
    };
    provoke();
    see!(events(socket), receive(socket, 9, 0), receive(socket, 9, MSG_DONTWAIT));
    provoke();
    see!(get(socket, SOL_SOCKET, SO_ERROR), get(socket, SOL_SOCKET, SO_ERROR));
    provoke();
    see!(send_text(socket, "again", 0), events(socket));
}

fn segments_and_corks_cut_and_join() {
    segments(V4);
}

pub fn segments(ip: IpAddr) {
    let [sender, receiver] = pair(ip);
    let next = || receive(receiver, 99, 0);
    let size = |bytes: u16| [(SOL_UDP, UDP_SEGMENT, bytes.to_le_bytes().into())];
    see!(send_message(sender, &["abcde", "fgh"], &size(3)), next(), next(), next());
    see!(send_message(sender, &[&"x".repeat(1000)], &size(1)));
    see!(set(sender, SOL_UDP, UDP_SEGMENT, 4), get(sender, SOL_UDP, UDP_SEGMENT));
    see!(send_text(sender, "abcdef", 0), next(), next());
    see!(set(sender, SOL_UDP, UDP_SEGMENT, -1), set(sender, SOL_UDP, UDP_SEGMENT, 0));

    see!(
        send_text(sender, "more ", MSG_MORE),
        events(receiver),
        send_text(sender, "done", 0),
        next()
    );
    see!(set(sender, SOL_UDP, UDP_CORK, 1), put(sender, "a"), put(sender, "b"), events(receiver));
    see!(set(sender, SOL_UDP, UDP_CORK, 0), next());
}

fn bad_sends_and_binds_are_refused() {
    mistakes(V4);
    let socket = unbound(V4);
    see!(at(SYS_bind, socket, (V6, 0).into()), at(SYS_connect, socket, (V6, 9).into()));
}

pub fn mistakes(ip: IpAddr) {
    let ((socket, here), (_, there)) = (bound(ip), bound(ip));
    let (to, largest) = (encode(there), if ip.is_ipv4() { 65_507 } else { 65_527 });
    see!(send_text(socket, "to nobody", 0), send_to(socket, "no port", (ip, 0).into()));
    see!(send_to(socket, &"x".repeat(largest), there));
    see!(send_to(socket, &"x".repeat(largest + 1), there));
    show!(SYS_sendto, socket, "x", 1, 0, &*to, 8);
    show!(SYS_sendto, socket, "x", 1, 0, &*to, 4096);
    show!(SYS_sendto, socket, "x", 1, 0, NOWHERE, to.len());
    show!(SYS_sendto, socket, NOWHERE, 1, 0, &*to, to.len());
    show!(SYS_sendmsg, socket, NOWHERE, 0);
    show!(SYS_recvmsg, socket, NOWHERE, MSG_DONTWAIT);
    show!(SYS_sendmsg, socket, &[(&*to).word(), to.len(), NOWHERE, 1025, 0, 0, 0], 0);
    show!(SYS_readv, socket, NOWHERE, 1025);
    show!(SYS_pread64, socket, &mut [0u8; 1], 1, 0);
    show!(SYS_lseek, socket, 0, SEEK_SET);
    show!(SYS_listen, socket, 1);
    show!(SYS_accept, socket, 0, 0);
    show!(SYS_getsockname, socket, &mut [0u8; 28], &mut -1);
    show!(SYS_getsockname, socket, NOWHERE, &mut 28);
    see!(at(SYS_bind, socket, (ip, 0).into()), at(SYS_bind, unbound(ip), here));
    show!(SYS_bind, unbound(ip), &*to, 4);

    send_to(socket, "lost", here);
    show!(SYS_recvfrom, socket, NOWHERE, 9, 0, 0, 0);
    see!(events(socket));
}

fn shutdown_ends_reading_and_writing() {
    let [socket, _] = pair(V4);
    show!(SYS_shutdown, socket, 3);
    show!(SYS_shutdown, socket, SHUT_RD);
    see!(
        events(socket),
        receive(socket, 9, 0),
        receive(socket, 9, MSG_DONTWAIT),
        send_text(socket, "a", 0)
    );
    show!(SYS_shutdown, socket, SHUT_WR);
    see!(events(socket), send_text(socket, "b", 0));

    let (socket, _) = bound(V4);
    let reader = std::thread::spawn(move || receive(socket, 9, 0));
    nap();
    show!(SYS_shutdown, socket, SHUT_RDWR);
    see!(reader.join().unwrap());
}

fn control_messages_tell_of_the_headers() {
    let [sender, receiver] = pair(V4);
    for option in [IP_PKTINFO, IP_RECVTTL, IP_RECVTOS] {
        see!(set(receiver, SOL_IP, option, 1));
    }
    see!(set(sender, SOL_IP, IP_TTL, 9), set(sender, SOL_IP, IP_TOS, 0x22));
    for room in [256, 56, 40, 20, 8] {
        see!(put(sender, "x"), receive_message(receiver, room, 0));
    }
    let source = (SOL_IP, IP_PKTINFO, vec![0, 0, 0, 0, 127, 0, 0, 1, 0, 0, 0, 0]);
    let foreign = int(SOL_IPV6, IPV6_TCLASS, 3);
    let controls = [int(SOL_IP, IP_TTL, 3), int(SOL_IP, IP_TOS, 1), source, foreign];
    see!(send_message(sender, &["y"], &controls), receive_message(receiver, 256, 0));
    see!(send_message(sender, &["z"], &[int(SOL_IP, 999, 0)]));
    see!(send_message(sender, &["z"], &[int(SOL_IP, IP_TTL, 256)]));

    for (option, unit) in [(SO_TIMESTAMP, 1000), (SO_TIMESTAMPNS, 1)] {
        let ([sender, receiver], before) = (pair(V4), now(CLOCK_REALTIME));
        set(receiver, SOL_SOCKET, option, 1);
        put(sender, "x");
        let (level, name, data) = receive_message(receiver, 64, 0).controls.remove(0);
        let part = |at: usize| i64::from_le_bytes(*data[at..].first_chunk().unwrap());
        let stamp = part(0) * 1000 * MILLISECOND + part(8) * unit;
        assert!((before - unit..=now(CLOCK_REALTIME)).contains(&stamp));
        see!(level, name, data.len());
    }

    let [sender, receiver] = pair(V4);
    set(receiver, SOL_IP, IP_RECVORIGDSTADDR, 1);
    put(sender, "x");
    let (_, _, address) = receive_message(receiver, 64, 0).controls.remove(0);
    assert_eq!(Ok(decode(&address)), name(SYS_getsockname, receiver));
}

fn a_broadcast_needs_permission() {
    let ((sender, _), (receiver, everyone)) = (bound(V4), bound([127, 255, 255, 255].into()));
    see!(send_to(sender, "no", everyone), at(SYS_connect, sender, everyone));
    see!(set(sender, SOL_SOCKET, SO_BROADCAST, 1), send_to(sender, "yes", everyone));
    see!(take(receiver, 9), at(SYS_connect, sender, everyone));
}

fn a_receive_waits_for_its_timeout_or_a_sender() {
    let [sender, receiver] = pair(V4);
    let slow = std::thread::spawn(move || (nap(), put(sender, "at last")));
    see!(take(receiver, 9), slow.join().unwrap());
    // Linux counts this one in ticks of up to 10 ms, and the first may be nearly over.
    show!(SYS_setsockopt, receiver, SOL_SOCKET, SO_RCVTIMEO, &[0i64, 20_000], 16);
    waits(|| show!(SYS_read, receiver, &mut [0u8; 1], 1));
    show!(SYS_ioctl, sender, FIONBIO, &1);
    see!(take(sender, 9));
}

fn a_full_buffer_drops_the_newest() {
    let [sender, receiver] = pair(V4);
    set(receiver, SOL_SOCKET, SO_RCVBUF, 8192);
    for number in 0..200 {
        assert!(put(sender, &number.to_string()) > 0);
    }
    see!(take(receiver, 9), take(receiver, 9));
    let kept = std::iter::from_fn(|| receive(receiver, 9, MSG_DONTWAIT).ok()).count();
    assert!(kept < 100, "{kept} were kept");
}

fn a_port_is_shared_only_by_consent() {
    for option in [SO_REUSEADDR, SO_REUSEPORT] {
        let ((first, address), second) = (bound(V4), unbound(V4));
        see!(set(second, SOL_SOCKET, option, 1), at(SYS_bind, second, address));
        see!(set(first, SOL_SOCKET, option, 1), at(SYS_bind, second, address));

        let (sender, from) = bound(V4);
        see!(at(SYS_connect, first, from), send_to(sender, "connected", address), take(first, 9));
    }
    // A copy keeps the port, and another address has ports of its own.
    let (socket, address) = bound([127, 7, 7, 1].into());
    let copy = must!(SYS_dup, socket);
    must!(SYS_close, socket);
    see!(at(SYS_bind, unbound(V4), address));
    see!(at(SYS_bind, unbound(V4), SocketAddr::from(([127, 7, 7, 2], address.port()))));
    must!(SYS_close, copy);
    see!(at(SYS_bind, unbound(V4), address));
}

fn calls_on_sockets_refuse_other_descriptors() {
    let (to, file) = (encode((V4, 9).into()), must!(SYS_memfd_create, c"file", 0));
    for descriptor in [CLOSED.into(), file, new_pipe(0)[0], must!(SYS_eventfd2, 0, 0)] {
        show!(SYS_bind, descriptor, &*to, 16);
        show!(SYS_connect, descriptor, &*to, 16);
        show!(SYS_listen, descriptor, 1);
        show!(SYS_accept4, descriptor, 0, 0, 0);
        show!(SYS_shutdown, descriptor, SHUT_RD);
        show!(SYS_sendmmsg, descriptor, &mut [0usize; 8], 1, 0);
        show!(SYS_recvmmsg, descriptor, &mut [0usize; 8], 1, 0, 0);
        see!(
            send_text(descriptor, "x", 0),
            receive(descriptor, 1, 0),
            name(SYS_getsockname, descriptor)
        );
        see!(get(descriptor, SOL_SOCKET, SO_TYPE), send_message(descriptor, &["x"], &[]));
    }
}

fn a_tcp_socket_can_be_made_and_bound() {
    let socket = must!(SYS_socket, AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    see!(get(socket, SOL_SOCKET, SO_TYPE), get(socket, SOL_SOCKET, SO_PROTOCOL));
    see!(
        at(SYS_bind, socket, (V4, 0).into()),
        receive(socket, 1, 0),
        send_text(socket, "x", MSG_NOSIGNAL)
    );
    show!(SYS_listen, socket, 1);
    show!(SYS_accept4, socket, 0, 0, 0);
    see!(events(socket));
}

fn the_loopback_interface_is_listed() {
    let socket = unbound(V4);
    for request in [SIOCGIFINDEX, SIOCGIFADDR, SIOCGIFNETMASK, SIOCGIFFLAGS, SIOCGIFHWADDR] {
        let mut entry = [0u8; 40];
        entry[..2].copy_from_slice(b"lo");
        show!(SYS_ioctl, socket, request, &mut entry);
        see!(&entry[16..24]);
    }
    let mut unknown = [0u8; 40];
    unknown[..7].copy_from_slice(b"unknown");
    show!(SYS_ioctl, socket, SIOCGIFINDEX, &mut unknown);

    let netlink = must!(SYS_socket, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    let kind = i32::from(RTM_GETADDR) | (NLM_F_REQUEST | NLM_F_DUMP) << 16;
    show!(SYS_sendto, netlink, &[24, kind, 77, 0, AF_INET, 0], 24, 0, 0, 0);
    let mut answer = [0u32; 2048];
    must!(SYS_recvfrom, netlink, &mut answer, 8192, 0, 0, 0);
    let [_, kind, sequence, _, family_and_prefix, index, _, address, ..] = answer;
    see!(kind, sequence, family_and_prefix, index, address.to_le_bytes());
}
