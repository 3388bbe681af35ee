//! A socket's options.

use libc::*;

use super::sockets::*;
use crate::guest::*;

guests! { options_are_checked_and_read_back, options_have_their_own_sizes }

fn options_are_checked_and_read_back() {
    let socket = unbound(V4);
    for option in [SO_TYPE, SO_DOMAIN, SO_PROTOCOL, SO_ERROR, SO_ACCEPTCONN] {
        see!((option, get(socket, SOL_SOCKET, option), set(socket, SOL_SOCKET, option, 1)));
    }
    let of_sockets = [SO_REUSEADDR, SO_REUSEPORT, SO_BROADCAST, SO_KEEPALIVE, SO_TIMESTAMP];
    let of_ip = [IP_TOS, IP_PKTINFO, IP_RECVTOS, IP_RECVERR, IP_MULTICAST_TTL, IP_MULTICAST_LOOP];
    for (level, options) in [(SOL_SOCKET, &of_sockets[..]), (SOL_IP, &of_ip)] {
        for &option in options {
            see!((option, get(socket, level, option)));
            for value in [4, 256, -1, 0] {
                see!((
                    option,
                    value,
                    set(socket, level, option, value),
                    get(socket, level, option)
                ));
            }
        }
    }
    for (option, value) in
        [(IP_TTL, 7), (IP_TTL, 0), (IP_TTL, 256), (IP_MTU_DISCOVER, 2), (IP_MTU_DISCOVER, 9)]
    {
        see!((option, value, set(socket, SOL_IP, option, value), get(socket, SOL_IP, option)));
    }
    for (option, value) in [(SO_RCVBUF, 1), (SO_RCVBUF, 9000), (SO_SNDBUF, 1), (SO_SNDBUF, 9000)] {
        see!((option, set(socket, SOL_SOCKET, option, value), get(socket, SOL_SOCKET, option)));
    }
    see!(get(socket, SOL_IP, IP_MTU), set(socket, SOL_TCP, TCP_NODELAY, 1));
    see!(set(socket, SOL_IPV6, IPV6_V6ONLY, 1), get(socket, SOL_IPV6, IPV6_V6ONLY));
}

fn options_have_their_own_sizes() {
    let socket = unbound(V4);
    show!(SYS_setsockopt, socket, SOL_IP, IP_MULTICAST_TTL, &5u8, 1);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_BROADCAST, &1u8, 1);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_BROADCAST, NOWHERE, 4);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &[3i64, 500_000], 16);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &[3i64, 1_000_000], 16);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &[3i64, 0], 8);
    show!(SYS_setsockopt, socket, SOL_SOCKET, SO_LINGER, &[1, 7], 8);
    let asked = [
        (SOL_IP, IP_MULTICAST_TTL, 1),
        (SOL_IP, IP_MULTICAST_TTL, 16),
        (SOL_SOCKET, SO_RCVTIMEO, 16),
        (SOL_SOCKET, SO_LINGER, 16),
        (SOL_SOCKET, SO_TYPE, -1),
    ];
    for (level, option, mut room) in asked {
        let mut value = [0u32; 4];
        show!(SYS_getsockopt, socket, level, option, &mut value, &mut room);
        see!((value, room));
    }
}
