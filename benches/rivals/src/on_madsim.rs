//! The workload on madsim. It sleeps in each send and receive, so every link has a task at each
//! end, and payloads go as they are, with no encoding.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use madsim::net::Endpoint;
use madsim::runtime::Runtime;
use madsim::time::{Instant, sleep, sleep_until};

use crate::{LOSS, RATE};

fn address(peer: usize) -> SocketAddr {
    ([10, 0, 0, peer as u8 + 1], 9000).into()
}

pub fn run(peers: usize, seconds: u32, seed: u64) -> u64 {
    let mut config = madsim::Config::default();
    config.net.packet_loss_rate = LOSS;
    config.net.send_latency = Duration::from_millis(20)..Duration::from_millis(80);
    let runtime = Runtime::with_seed_and_config(seed, config);
    let delivered = Arc::new(AtomicU64::new(0));
    for me in 0..peers {
        let delivered = delivered.clone();
        runtime.create_node().ip(address(me).ip()).build().spawn(async move {
            let endpoint =
                Arc::new(Endpoint::bind(address(me)).await.expect("the address is free"));
            for other in (0..peers).filter(|&other| other != me) {
                madsim::task::spawn(send(endpoint.clone(), me, other));
                madsim::task::spawn(receive(endpoint.clone(), other, delivered.clone()));
            }
        });
    }
    runtime.block_on(async { sleep(Duration::from_secs(seconds.into())).await });
    delivered.load(Ordering::Relaxed)
}

async fn send(endpoint: Arc<Endpoint>, me: usize, to: usize) {
    let start = Instant::now();
    for tick in 0u32.. {
        sleep_until(start + Duration::from_secs(tick.into()) / RATE).await;
        let mut payload = [0u8; 32];
        payload[..4].copy_from_slice(&tick.to_le_bytes());
        endpoint
            .send_to_raw(address(to), me as u64, Box::new(payload))
            .await
            .expect("the peer exists");
    }
}

async fn receive(endpoint: Arc<Endpoint>, from: usize, delivered: Arc<AtomicU64>) {
    while endpoint.recv_from_raw(from as u64).await.is_ok() {
        delivered.fetch_add(1, Ordering::Relaxed);
    }
}
