//! Datagrams over IPv6, and over both versions on one socket.

use std::net::{IpAddr, Ipv4Addr};

use libc::*;

use super::sockets::*;
use super::udp;
use crate::guest::*;

guests! {
    datagrams_keep_their_bounds_and_sender,
    a_connected_socket_hears_one_sender,
    messages_are_scattered_peeked_and_cut,
    many_messages_go_in_one_call,
    a_closed_port_refuses_a_connected_socket,
    segments_and_corks_cut_and_join,
    bad_sends_and_binds_are_refused,
    control_messages_tell_of_the_headers,
    options_are_checked_and_read_back,
    a_mapped_address_speaks_ipv4,
    a_socket_for_ipv6_alone_refuses_ipv4,
}

const MAPPED: IpAddr = IpAddr::V6(Ipv4Addr::LOCALHOST.to_ipv6_mapped());

fn datagrams_keep_their_bounds_and_sender() {
    udp::bounds_and_sender(V6);
}

fn a_connected_socket_hears_one_sender() {
    udp::connection(V6);
    udp::connection(MAPPED);
}

fn messages_are_scattered_peeked_and_cut() {
    udp::messages(V6);
}

fn many_messages_go_in_one_call() {
    udp::batches(V6);
}

fn a_closed_port_refuses_a_connected_socket() {
    udp::refusal(V6);
}

fn segments_and_corks_cut_and_join() {
    udp::segments(V6);
}

fn bad_sends_and_binds_are_refused() {
    udp::mistakes(V6);
    see!(at(SYS_bind, unbound(V6), (V4, 0).into()));
}

fn control_messages_tell_of_the_headers() {
    let [sender, receiver] = pair(V6);
    for option in [IPV6_RECVPKTINFO, IPV6_RECVHOPLIMIT, IPV6_RECVTCLASS] {
        see!(set(receiver, SOL_IPV6, option, 1));
    }
    see!(set(sender, SOL_IPV6, IPV6_UNICAST_HOPS, 9), set(sender, SOL_IPV6, IPV6_TCLASS, 0x22));
    see!(put(sender, "x"), receive_message(receiver, 256, 0));
    let given = [(IPV6_HOPLIMIT, 3), (IPV6_TCLASS, 1), (IPV6_DONTFRAG, 1)];
    let mut controls = given.map(|(name, value)| int(SOL_IPV6, name, value)).to_vec();
    controls.extend([(SOL_IPV6, IPV6_PKTINFO, vec![0; 20]), int(SOL_IP, IP_TOS, 2)]);
    see!(send_message(sender, &["y"], &controls), receive_message(receiver, 256, 0));
}

fn options_are_checked_and_read_back() {
    let socket = unbound(V6);
    see!(get(socket, SOL_SOCKET, SO_DOMAIN), get(socket, SOL_IPV6, IPV6_MTU));
    for option in [IPV6_TCLASS, IPV6_MULTICAST_HOPS, IPV6_RECVPKTINFO, IPV6_DONTFRAG] {
        for value in [7, 256, -1, 0] {
            see!((
                option,
                value,
                set(socket, SOL_IPV6, option, value),
                get(socket, SOL_IPV6, option)
            ));
        }
    }
}

fn a_mapped_address_speaks_ipv4() {
    let ((old, here), (dual, there)) = (bound(V4), bound(MAPPED));
    set(old, SOL_IP, IP_TTL, 9);
    see!(there.ip(), send_to(old, "old", (V4, there.port()).into()));
    assert_eq!(recv_from(dual).1, (MAPPED, here.port()).into());
    for to in [here, (MAPPED, here.port()).into()] {
        see!(send_to(dual, "dual", to));
        assert_eq!(recv_from(old).1, (V4, there.port()).into());
    }
    set(dual, SOL_IPV6, IPV6_RECVPKTINFO, 1);
    set(dual, SOL_IP, IP_PKTINFO, 1);
    set(dual, SOL_IP, IP_RECVTTL, 1);
    see!(send_to(old, "old", (V4, there.port()).into()), receive_message(dual, 256, 0));
    see!(at(SYS_bind, unbound(V4), (V4, there.port()).into()));
}

fn a_socket_for_ipv6_alone_refuses_ipv4() {
    let (socket, (_, there)) = (unbound(V6), bound(V4));
    see!(set(socket, SOL_IPV6, IPV6_V6ONLY, 1), at(SYS_bind, socket, (MAPPED, 0).into()));
    see!(at(SYS_bind, socket, (V6, 0).into()), set(socket, SOL_IPV6, IPV6_V6ONLY, 0));
    see!(send_to(socket, "x", (MAPPED, there.port()).into()), send_to(socket, "x", there));
    see!(at(SYS_connect, socket, (MAPPED, there.port()).into()));
}
