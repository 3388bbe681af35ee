//! An echo server on tokio with four workers, or with an address a client of one.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::net::UdpSocket;

const PORT: u16 = 7777;

#[tokio::main(worker_threads = 4)]
async fn main() -> io::Result<()> {
    let (server, start) = (std::env::args().nth(1), Instant::now());
    let socket =
        Arc::new(UdpSocket::bind(("0.0.0.0", if server.is_none() { PORT } else { 0 })).await?);
    if let Some(server) = &server {
        socket.connect((server.as_str(), PORT)).await?;
        tokio::spawn(ping(socket.clone(), start));
    }
    loop {
        let mut data = [0; 16];
        let ((_, from), socket) = (socket.recv_from(&mut data).await?, socket.clone());
        if server.is_none() {
            tokio::spawn(async move { socket.send_to(&data, from).await });
        } else {
            let rtt = start.elapsed().as_millis() - (u128::from_be_bytes(data) >> 64);
            println!(r#"@waylay {{"count": {{"echoes": 1}}, "sample": {{"rtt_ms": {rtt}}}}}"#);
        }
    }
}

async fn ping(socket: Arc<UdpSocket>, start: Instant) -> io::Result<()> {
    let mut ticks = tokio::time::interval(Duration::from_secs(1) / 60);
    loop {
        ticks.tick().await;
        let noise = u128::from(RandomState::new().hash_one(0));
        socket.send(&(start.elapsed().as_millis() << 64 | noise).to_be_bytes()).await?;
    }
}
