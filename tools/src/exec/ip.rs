//! Datagrams as IP packets: their headers, their fragments, and putting those together again.

use std::net::{IpAddr, SocketAddr};

use etherparse::defrag::IpDefragPool;
use etherparse::{
    IpFragOffset, IpNumber, Ipv4Header, Ipv6FragmentHeader, Ipv6Header, NetSlice, SlicedPacket,
    UdpHeader,
};
use waylay::kernel::Time;
use waylay_exec::Route;

/// How long a fragment waits for the rest, as in Linux.
const REASSEMBLY: Time = Time::from_secs(30);

/// A piece of a datagram: where it starts, and whether more follows.
type Fragment = Option<(IpFragOffset, bool)>;

/// Gives `send` each packet of a datagram, on a link with this MTU. One that is too large and may not
/// be fragmented goes whole, for the link to drop.
pub fn each_packet(
    route: &Route,
    payload: &[u8],
    (mtu, id): (usize, u32),
    packet: &mut Vec<u8>,
    mut send: impl FnMut(&[u8]),
) {
    let udp = udp_header(route, payload).to_bytes();
    let (whole, when_cut) = match route.to {
        SocketAddr::V4(_) => (Ipv4Header::MIN_LEN, Ipv4Header::MIN_LEN),
        SocketAddr::V6(_) => (Ipv6Header::LEN, Ipv6Header::LEN + Ipv6FragmentHeader::LEN),
    };
    let length = udp.len() + payload.len();
    if whole + length <= mtu || !route.may_fragment {
        write_ip_header(route, length, id, None, packet);
        packet.extend_from_slice(&udp);
        packet.extend_from_slice(payload);
        return send(packet);
    }
    let (datagram, size) = ([&udp, payload].concat(), (mtu - when_cut) / 8 * 8);
    for (start, piece) in (0..).step_by(size).zip(datagram.chunks(size)) {
        let offset = IpFragOffset::try_new((start / 8) as u16).expect("a datagram is under 64 KiB");
        write_ip_header(route, piece.len(), id, Some((offset, start + size < length)), packet);
        packet.extend_from_slice(piece);
        send(packet);
    }
}

/// The IP and UDP headers of a datagram of this `length`, whose payload is not known.
pub fn headers_of(from: SocketAddr, to: SocketAddr, length: u16) -> Vec<u8> {
    let (route, mut packet) =
        (Route { from, to, class: 0, hops: 64, may_fragment: true }, Vec::new());
    let length = length.min(65_507) + UdpHeader::LEN_U16;
    write_ip_header(&route, length.into(), 0, None, &mut packet);
    packet.extend(
        UdpHeader { source_port: from.port(), destination_port: to.port(), length, checksum: 0 }
            .to_bytes(),
    );
    packet
}

fn udp_header(Route { from, to, .. }: &Route, payload: &[u8]) -> UdpHeader {
    let length = (UdpHeader::LEN + payload.len()) as u16;
    let header =
        UdpHeader { source_port: from.port(), destination_port: to.port(), length, checksum: 0 };
    let checksum = match (from.ip(), to.ip()) {
        (IpAddr::V6(from), IpAddr::V6(to)) => {
            header.calc_checksum_ipv6_raw(from.octets(), to.octets(), payload).ok()
        }
        // IPv4 allows none.
        _ => None,
    };
    UdpHeader { checksum: checksum.unwrap_or(0), ..header }
}

/// Starts `packet` afresh, for `length` bytes of a datagram.
fn write_ip_header(
    route: &Route,
    length: usize,
    id: u32,
    fragment: Fragment,
    packet: &mut Vec<u8>,
) {
    packet.clear();
    let (fragment_offset, more_fragments) = fragment.unwrap_or_default();
    match (route.from.ip(), route.to.ip()) {
        (IpAddr::V4(from), IpAddr::V4(to)) => {
            let mut header = Ipv4Header {
                dscp: (route.class >> 2).try_into().unwrap_or_default(),
                ecn: (route.class & 3).try_into().unwrap_or_default(),
                total_len: (Ipv4Header::MIN_LEN + length) as u16,
                identification: id as u16,
                dont_fragment: !route.may_fragment,
                more_fragments,
                fragment_offset,
                time_to_live: route.hops,
                protocol: IpNumber::UDP,
                source: from.octets(),
                destination: to.octets(),
                ..Ipv4Header::default()
            };
            header.header_checksum = header.calc_header_checksum();
            packet.extend_from_slice(&header.to_bytes());
        }
        (IpAddr::V6(from), IpAddr::V6(to)) => {
            let extension = fragment.map(|_| {
                Ipv6FragmentHeader::new(IpNumber::UDP, fragment_offset, more_fragments, id)
            });
            let header = Ipv6Header {
                traffic_class: route.class,
                payload_length: (length + extension.as_ref().map_or(0, |it| it.header_len()))
                    as u16,
                next_header: fragment
                    .map_or(IpNumber::UDP, |_| IpNumber::IPV6_FRAGMENTATION_HEADER),
                hop_limit: route.hops,
                source: from.octets(),
                destination: to.octets(),
                ..Ipv6Header::default()
            };
            packet.extend(
                header
                    .to_bytes()
                    .into_iter()
                    .chain(extension.into_iter().flat_map(|it| it.to_bytes())),
            );
        }
        _ => unreachable!("a sender's address is of the same version as the receiver's"),
    }
}

/// The fragments that have reached one peer.
#[derive(Default)]
pub struct Reassembler(IpDefragPool<Time>);

impl Reassembler {
    /// Takes a packet, and gives `deliver` the datagram that it completes, if it does.
    pub fn add(
        &mut self,
        now: Time,
        packet: &[u8],
        deliver: impl FnOnce(Route, &[u8]),
    ) -> Option<()> {
        let sliced = SlicedPacket::from_ip(packet).ok()?;
        let (from, to, class, hops, payload): (IpAddr, IpAddr, _, _, _) =
            match sliced.net.as_ref()? {
                NetSlice::Ipv4(ip) => {
                    let it = ip.header();
                    let class = it.dcp().value() << 2 | it.ecn().value();
                    (
                        it.source_addr().into(),
                        it.destination_addr().into(),
                        class,
                        it.ttl(),
                        ip.payload(),
                    )
                }
                NetSlice::Ipv6(ip) => {
                    let it = ip.header();
                    (
                        it.source_addr().into(),
                        it.destination_addr().into(),
                        it.traffic_class(),
                        it.hop_limit(),
                        ip.payload(),
                    )
                }
                NetSlice::Arp(_) => return None,
            };
        let joined;
        let datagram = if payload.fragmented {
            self.0.retain(|since| now - *since < REASSEMBLY);
            joined = self.0.process_sliced_packet(&sliced, now, ()).ok()??;
            &joined.payload
        } else {
            payload.payload
        };
        let (udp, payload) = UdpHeader::from_slice(datagram).ok()?;
        let (from, to) = ((from, udp.source_port).into(), (to, udp.destination_port).into());
        deliver(Route { from, to, class, hops, may_fragment: true }, payload);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_datagram_that_may_be_fragmented_is_cut_to_the_mtu() {
        let [from, to] = ["127.1.0.1:1", "127.1.0.2:2"].map(|end| end.parse().unwrap());
        // With 20 bytes of IP header and 8 of UDP, 1472 is the most that fits.
        for (length, may_fragment, expected) in
            [(1472, true, &[1500][..]), (1473, true, &[1500, 21]), (1473, false, &[1501])]
        {
            let (route, mut sizes) = (Route { from, to, class: 0, hops: 64, may_fragment }, vec![]);
            each_packet(&route, &vec![0; length], (1500, 1), &mut Vec::new(), |packet| {
                let (header, _) = Ipv4Header::from_slice(packet).unwrap();
                assert_eq!(header.dont_fragment, !may_fragment);
                sizes.push(packet.len());
            });
            assert_eq!(sizes, expected);
        }
    }
}
