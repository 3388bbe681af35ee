//! The flags of `play` that say where the peers are, and the key that guards them.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use waylay::kernel::{Lobby, PeerId};
use waylay::value::{DataFile, Problem, Spanned};
use waylay_play::{Key, Udp};

use crate::{Disk, Error};

const KEY_VARIABLE: &str = "WAYLAY_KEY";

#[derive(clap::Args)]
pub struct Network {
    /// Where a peer is. This peer listens on its own, if that is given. Of any two peers, one must
    /// have the other's; with a relay, only the relay's is needed
    #[arg(long, value_name = "PEER=HOST:PORT", required = true, num_args = 1..)]
    address: Vec<String>,
    /// Listen here instead, as behind a forwarded port: 0.0.0.0:7000
    #[arg(long, value_name = "HOST:PORT")]
    bind: Option<SocketAddr>,
    /// The file with the match's key, as `key` prints it. Off loopback there must be one
    /// [default: the variable WAYLAY_KEY]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
}

type Addresses = Vec<(String, SocketAddr)>;

impl Network {
    /// The socket of `me`, the peers' addresses, and the key.
    pub fn open(
        &self,
        lobby: &Lobby,
        me: &str,
        disk: &Disk,
    ) -> Result<(Udp, Addresses, Option<Key>), Error> {
        let key = self.key(disk)?;
        let mut given = Vec::new();
        for text in &self.address {
            let malformed = || {
                Problem::new(format!("--address {text} is not PEER=HOST:PORT"))
                    .hint("as in ana=127.0.0.1:7001")
            };
            let (name, place) = text.rsplit_once('=').ok_or_else(malformed)?;
            let peer = lobby.roster.find(&Spanned::<&str>::from(name.trim()))?;
            let found = place.trim().to_socket_addrs().map_err(|error| {
                malformed().hint(format!("{error}; write it as in ana=127.0.0.1:7001"))
            })?;
            given.push((peer, Vec::from_iter(found)));
        }
        // A name such as localhost may have an address of each family, and a socket has one.
        let all_have = |is_v4: bool| {
            given.iter().all(|(_, found)| found.iter().any(|it| it.is_ipv4() == is_v4))
        };
        let is_v4 = self.bind.map_or(all_have(true), |bind| bind.is_ipv4());
        let choose = |(peer, found): &(PeerId, Vec<SocketAddr>)| {
            let address = found.iter().find(|it| it.is_ipv4() == is_v4);
            let mixed = || Problem::new("the addresses must all be IPv4, or all IPv6");
            Ok((lobby.roster.name(*peer).to_string(), *address.ok_or_else(mixed)?))
        };
        let addresses: Addresses = given.iter().map(choose).collect::<Result<_, Problem>>()?;

        let is_local = addresses.iter().all(|(_, address)| address.ip().is_loopback());
        let any: IpAddr = match (is_v4, is_local) {
            (true, true) => Ipv4Addr::LOCALHOST.into(),
            (true, false) => Ipv4Addr::UNSPECIFIED.into(),
            (false, true) => Ipv6Addr::LOCALHOST.into(),
            (false, false) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let own = addresses.iter().find(|(name, _)| name == me).map(|(_, address)| *address);
        let bind = self.bind.or(own).unwrap_or(SocketAddr::new(any, 0));
        let mut outside =
            addresses.iter().map(|it| it.1).chain([bind]).filter(|it| !it.ip().is_loopback());
        match outside.next() {
            Some(address) if key.is_none() => {
                let hint = format!(
                    "make one with `waylay key`, and give it to every peer with --key-file or {KEY_VARIABLE}"
                );
                Err(Problem::new(format!(
                    "{address} is not a loopback address, so the match needs a key"
                ))
                .hint(hint)
                .into())
            }
            Some(address) if bind.ip().is_loopback() => {
                let hint = format!(
                    "listen on every interface, with --bind {}",
                    SocketAddr::new(any, bind.port())
                );
                Err(Problem::new(format!("{address} cannot be reached from {bind}"))
                    .hint(hint)
                    .into())
            }
            _ => {
                let socket = Udp::bind(bind)
                    .map_err(|error| Problem::new(format!("cannot listen on {bind}: {error}")))?;
                Ok((socket, addresses, key))
            }
        }
    }

    /// No message holds any of the key's text.
    fn key(&self, disk: &Disk) -> Result<Option<Key>, Error> {
        if let Some(path) = &self.key_file {
            let key = DataFile::read(disk, path)?.text.parse();
            return key.map(Some).map_err(|error| Error::file(path, error));
        }
        let key = std::env::var_os(KEY_VARIABLE).map(|text| text.to_string_lossy().parse());
        key.transpose().map_err(|error| Problem::new(format!("{KEY_VARIABLE}: {error}")).into())
    }
}
