//! The packets of one flow of a capture.

use std::collections::{BTreeMap, BTreeSet};

use waylay_core::kernel::Time;

use crate::recording::flows::Flow;
use crate::recording::samples::{Sample, Section, Stamp};

/// A request that is seen again within this time was captured on two interfaces.
const SEEN_TWICE: Time = Time::from_millis(1);

#[derive(Clone, Copy)]
pub(crate) enum Content {
    /// A UDP packet with a payload of this many bytes.
    Datagram(u32),
    /// An ICMP echo request, or its reply.
    Echo { is_reply: bool, id: u16, number: u16 },
}

/// The packets that go one way between two ports, or the pings of one host by another.
#[derive(Default)]
pub(crate) struct Stream {
    /// The sender and the receiver, or for pings the one that asks and the one that answers.
    pub hosts: [String; 2],
    pub ports: Option<[u16; 2]>,
    /// What Wireshark calls its packets.
    pub protocol: String,
    pub packets: Vec<(Time, Content)>,
}

impl Stream {
    pub fn is_of_pings(&self) -> bool {
        matches!(self.packets[0].1, Content::Echo { .. })
    }

    /// Its full name, and then the shorter ones that may be enough to pick it.
    pub fn names(&self) -> Vec<String> {
        let [from, to] = &self.hosts;
        let Some([from_port, to_port]) = self.ports else {
            let (kind, short) =
                if self.is_of_pings() { ("ping", to) } else { (&*self.protocol, from) };
            return vec![format!("{kind} from {from} to {to}"), short.clone()];
        };
        let end = |host: &String, port| match host.contains(':') {
            true => format!("[{host}]:{port}"),
            false => format!("{host}:{port}"),
        };
        let (sender, receiver) = (end(from, from_port), end(to, to_port));
        vec![format!("{sender} to {receiver}"), sender, from.clone(), from_port.to_string()]
    }

    /// When each UDP packet came, and the bytes of its payload.
    pub fn datagrams(&self) -> Vec<(Time, u32)> {
        let size =
            |content| if let Content::Datagram(bytes) = content { Some(bytes) } else { None };
        self.packets.iter().filter_map(|&(time, content)| Some((time, size(content)?))).collect()
    }

    /// Each request with its reply. A new identifier starts a new run.
    pub fn pings(&self) -> Flow {
        let (mut flow, mut longest) = (Flow::default(), Time::ZERO);
        let mut requests = Vec::<(u16, Time, Option<Time>)>::new();
        let mut places = BTreeMap::new();
        for &(time, content) in &self.packets {
            let Content::Echo { is_reply, id, number } = content else { continue };
            match (is_reply, places.get(&(id, number)).map(|&place: &usize| &mut requests[place])) {
                (true, Some((_, sent, Some(took)))) => {
                    flow.duplicates += usize::from(time - *sent - *took > SEEN_TWICE);
                }
                (true, Some((_, sent, took))) => longest = longest.max(*took.insert(time - *sent)),
                (true, None) => {}
                (false, Some((_, sent, _))) if time - *sent <= SEEN_TWICE => {}
                (false, _) => {
                    places.insert((id, number), requests.len());
                    requests.push((id, time, None));
                }
            }
        }
        // The capture may have ended while the last replies were on their way.
        let end = self.packets[self.packets.len() - 1].0;
        while requests.pop_if(|(_, sent, took)| took.is_none() && end - *sent < longest).is_some() {
        }
        let mut ids = BTreeSet::new();
        for (id, sent, took) in requests {
            flow.sections.extend(ids.insert(id).then(Section::default));
            flow.push(Sample::new(None, Stamp::At(sent), took));
        }
        flow
    }
}
