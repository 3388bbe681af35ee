//! The workload on turmoil at its fastest: one step of the simulator for each tick, which rounds
//! every delay to a whole tick, and no task woken by a packet.
//!
//! turmoil's own `fail_rate` clears a whole link, so the sender draws the loss.

use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use turmoil::net::UdpSocket;

use crate::{LOSS, RATE};

const PORT: u16 = 9000;

pub fn run(peers: usize, seconds: u32, seed: u64) -> u64 {
    // tokio's timers count whole milliseconds, so a tick is 16 ms and the run is that much shorter.
    let tick = Duration::from_millis(16);
    let mut simulation = turmoil::Builder::new()
        .rng_seed(seed)
        .tick_duration(tick)
        .simulation_duration(Duration::MAX)
        .min_message_latency(Duration::from_millis(20))
        .max_message_latency(Duration::from_millis(80))
        .udp_capacity(16 * peers)
        .build();
    let addresses: Vec<SocketAddr> =
        (0..peers).map(|peer| (simulation.lookup(format!("peer{peer}")), PORT).into()).collect();
    let delivered = Rc::new(Cell::new(0));
    for (me, address) in addresses.iter().enumerate() {
        let others: Vec<SocketAddr> =
            addresses.iter().copied().filter(|other| other != address).collect();
        let delivered = delivered.clone();
        simulation.client(address.ip(), async move {
            let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, PORT)).await?;
            let mut luck = SmallRng::seed_from_u64(seed * 64 + me as u64);
            let mut payload = [0; 32];
            for number in 0..seconds * RATE {
                while socket.try_recv_from(&mut payload).is_ok() {
                    delivered.set(delivered.get() + 1);
                }
                payload[..4].copy_from_slice(&number.to_le_bytes());
                for &other in others.iter().filter(|_| !luck.gen_bool(LOSS)) {
                    socket.try_send_to(&payload, other)?;
                }
                tokio::time::sleep(tick).await;
            }
            Ok(())
        });
    }
    simulation.run().expect("the workload runs");
    delivered.get()
}
