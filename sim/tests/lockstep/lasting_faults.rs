//! Random faults, most of which are never mended. The members whom they leave a quorum have to play
//! on, and the others have to be excused. `WAYLAY_SCHEDULES` sets how many schedules are run.

use std::fmt::Write;

use waylay::kernel::Stream;

use crate::common::{TallyModel, load};

/// Faults fall in the first 12 s, or follow events.
fn schedule(seed: u64) -> String {
    let luck = &mut Stream::new(seed, "schedule");
    let peers: Vec<String> = (0..2 + luck.below(7)).map(|peer| format!("\"p{peer}\"")).collect();
    let pick = |luck: &mut Stream, options: &[&str]| (*luck.pick(options).unwrap()).to_owned();
    let relay = pick(luck, &["None", "None", "None", "\"server\"", "\"p0\""]);
    let observers = if peers.len() > 2 && luck.chance(0.3) { &peers[1] } else { "" };
    let mut script = String::new();
    let has_joiner = peers.len() > 2 && luck.chance(0.2);
    if has_joiner {
        write!(script, "At(\"{}ms\", Join({})), ", luck.below(12_000), peers[peers.len() - 1])
            .unwrap();
    }
    for _ in 0..1 + luck.below(12) {
        let cue = match luck.below(8) {
            0 => format!(
                "On({}",
                pick(
                    luck,
                    &["PeerLeft", "PeerJoined", "Dropped", "StateTransferred", "QuorumLost"]
                )
            ),
            1 | 2 => "On(ChangeProposed".to_owned(),
            _ => format!("At(\"{}ms\"", luck.below(12_000) * u32::from(luck.chance(0.95))),
        };
        let (fault, mend) =
            fault(luck, &peers[..peers.len() - usize::from(has_joiner)], relay != "None");
        let mend = if luck.chance(0.6) { String::new() } else { mend };
        let (wait, lasts) = (luck.below(120) * u32::from(luck.chance(0.7)), luck.below(5000));
        let then = if mend.is_empty() { mend } else { format!("After(\"{lasts}ms\", {mend})") };
        write!(script, "{cue}, After(\"{wait}ms\", [{fault}, {then}])), ").unwrap();
    }
    let link = pick(
        luck,
        &[
            "preset: lan",
            "preset: wifi",
            "preset: terrible, bandwidth: \"5Mbit/s\"",
            "latency: \"60ms\", jitter: \"55ms\", loss: 0.1, duplicate: 0.1",
            "latency: \"0s\"",
            "loss: 0.3, mtu: 150",
        ],
    );
    let rollback = pick(luck, &["0", "0", "8"]);
    let delay = pick(luck, &["0", "1", "4", "12", "Adaptive"]);
    format!(
        "(seed: {seed}, duration: \"38s\", tick_rate: {}, peers: [{}], network: ({link}, relay: {relay}), \
         lockstep: (input_delay: {delay}, rollback: {rollback}, observers: [{observers}]), game: (busy: 0.3, ballast: {}), script: [{script}])",
        pick(luck, &["10", "30", "60"]),
        peers.join(", "),
        pick(luck, &["0", "9000"]),
    )
}

/// A fault, and what mends it.
fn fault(luck: &mut Stream, peers: &[String], has_relay: bool) -> (String, String) {
    let at = luck.below(peers.len() as u32) as usize;
    let (peer, other) =
        (&peers[at], &peers[(at + 1 + luck.below(peers.len() as u32 - 1) as usize) % peers.len()]);
    let side: Vec<&str> = peers
        .iter()
        .filter(|&name| name == peer || name != other && luck.chance(0.4))
        .map(String::as_str)
        .collect();
    let links = match luck.below(if has_relay { 3 } else { 5 }) {
        0 => format!("peer: {peer}"),
        1 => format!("from: {peer}"),
        2 => format!("to: {peer}"),
        3 => format!("from: {peer}, to: {other}"),
        _ => format!("between: [{peer}, {other}]"),
    };
    match luck.below(16) {
        0 | 1 => (format!("Crash({peer})"), format!("Rejoin({peer})")),
        2 => (format!("Leave({peer})"), format!("Rejoin({peer})")),
        3 | 4 => (format!("Partition([{}])", side.join(", ")), "Heal".to_owned()),
        5 => (format!("Cut({links})"), format!("Heal({links})")),
        6 => (format!("Hold({links})"), format!("Release({links})")),
        7 => (format!("Pause({peer})"), format!("Resume({peer})")),
        8 => (
            format!("Spike({links}, extra: \"{}ms\", lasts: \"3s\")", luck.below(4000)),
            String::new(),
        ),
        9 => (
            format!("Drop({links}, packets: {})", luck.below(100).max(1)),
            format!("Drop({links}, packets: 0)"),
        ),
        10 => (
            format!("Slow({peer}, \"{}ms\")", 1 + luck.below(1500)),
            format!("Slow({peer}, \"0s\")"),
        ),
        12 => (format!("SetLink({links}, loss: {})", luck.between(0.5, 1.0)), String::new()),
        13 => (format!("SetLink({links}, latency: \"{}ms\")", luck.below(2500)), String::new()),
        14 => (
            format!("SetLink({links}, bandwidth: \"{}kbit/s\")", 2 + luck.below(60)),
            String::new(),
        ),
        15 => (format!("Slow({peer}, \"{}ms\")", 400 + luck.below(4000)), String::new()),
        _ => (
            format!("ClockDrift({peer}, {})", luck.between(-3e4, 3e4)),
            format!("ClockJump({peer}, \"-5s\")"),
        ),
    }
}

#[test]
fn faults_that_are_never_mended_break_no_invariant() {
    let schedules: u64 =
        std::env::var("WAYLAY_SCHEDULES").map_or(200, |count| count.parse().unwrap());
    let mut playing = 0;
    for seed in 0..schedules {
        let text = schedule(seed);

        let mut outcome = load::<TallyModel>(&text).run(seed, &mut ());

        // One fault may leave another with nothing to do.
        outcome.violations.retain(|violation| violation.invariant != "script.done");
        assert!(outcome.passed(), "{:#?} in\n{text}", outcome.violations);
        playing += u64::from(outcome.metric("lockstep.quorum") == Some(1.0));
    }
    assert!(playing > schedules / 4, "the schedules seldom leave a quorum");
}
