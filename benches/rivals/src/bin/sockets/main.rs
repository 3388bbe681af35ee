//! Waylay's session beside ggrs's, both on real sockets under `--exec`, over the same bad links.
//!
//! `sockets WAYLAY` prints the table, with that command as the simulator. It starts this program
//! again as each peer.

mod peer;

use std::error::Error;
use std::process::Command;

const SEEDS: u32 = 4;

/// What sealing adds to each of Waylay's datagrams: a count and a tag.
const AUTHENTICATION: f64 = 4.0 + 16.0;

const LINKS: [(&str, &str); 5] = [
    ("wifi", "(preset: wifi)"),
    ("lte", "(preset: lte)"),
    ("60 ms, 5% lost", r#"(latency: "60ms", jitter: "20ms", loss: 0.05)"#),
    ("100 ms, 10% lost in bursts", r#"(latency: "100ms", jitter: "30ms", loss: 0.1, burst: 4)"#),
    ("160 ms, 2% lost", r#"(latency: "160ms", jitter: "30ms", loss: 0.02)"#),
];

/// For each player: the frames lost and the frames that stood still in a minute, and bytes a second.
type Figures = [f64; 3];

fn measure(
    waylay: &str,
    netcode: &str,
    (players, input, link): (usize, &str, &str),
) -> Result<Figures, Box<dyn Error>> {
    let (me, mut sums) = (std::env::current_exe()?, [0.0; 3]);
    let scenario = me.with_extension("ron");
    let peers = Vec::from_iter((0..players).map(|peer| format!("p{peer}")));
    let seconds = peer::WARM_UP + peer::MEASURED + 1;
    std::fs::write(
        &scenario,
        format!(r#"(duration: "{seconds}s", peers: {peers:?}, network: {link})"#),
    )?;
    let addresses = String::from_iter(peers.iter().map(|peer| format!(" {{{peer}}}")));
    for seed in 0..SEEDS {
        let exec = format!("'{}' {netcode} {input} {{me}}{addresses}", me.display());
        let mut run = Command::new(waylay);
        let ran = run
            .arg("run")
            .arg(&scenario)
            .args(["--json", "--seed", &seed.to_string(), "--exec", &exec])
            .output()?;
        let report: serde_json::Value = serde_json::from_slice(&ran.stdout).unwrap_or_default();
        let metric = |name: &str| {
            let failed = || {
                format!(
                    "no {name} for {netcode}: {}{}",
                    report["violations"],
                    String::from_utf8_lossy(&ran.stderr)
                )
            };
            report["metrics"][name].as_f64().filter(|_| ran.status.success()).ok_or_else(failed)
        };
        let sealing =
            if netcode == "waylay" { AUTHENTICATION * metric("net.packets_sent")? } else { 0.0 };
        let figures = [
            metric("lost")?,
            metric("still")?,
            (metric("net.bytes_sent")? - sealing) / seconds as f64,
        ];
        sums.iter_mut()
            .zip(figures)
            .for_each(|(sum, it)| *sum += it / f64::from(SEEDS) / players as f64);
    }
    Ok(sums)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [waylay] = &arguments[..] else { return peer::run(&arguments) };
    println!(
        "| Players | Input | Link | Frames lost | ggrs | Still | ggrs | Bytes/s | ggrs |\n|{}",
        " --- |".repeat(9)
    );
    for (players, input) in [(2, "buttons"), (2, "stick"), (4, "buttons")] {
        for (name, link) in LINKS {
            let [own, waits, hurries] = ["waylay", "ggrs", "ggrs-hurried"]
                .map(|it| measure(waylay, it, (players, input, link)));
            let (own, waits, hurries) = (own?, waits?, hurries?);
            let columns = (0..3).map(|at| {
                format!(" {} | {:.0} |", own[at].round() as i64, waits[at].min(hurries[at]))
            });
            println!("| {players} | {input} | {name} |{}", String::from_iter(columns));
        }
    }
    Ok(())
}
