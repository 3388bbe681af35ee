//! One set of probes, written in every format, gives one result.

use waylay::net::{RecordingOptions, Summary};

use super::frames::{Packet, Style, echo};
use super::{every, open};

/// A probe's number in its run, from 0, the millisecond at which it went, and its round trip.
type Probe = (i64, i64, Option<i64>);

/// One run of a program.
struct Run {
    host: &'static str,
    probes: Vec<Probe>,
}

impl Run {
    /// 1,000 probes, 20 ms apart from `start`. Ten are lost by chance, and 35 in a blackout from
    /// 4 s. From 12 s they are held for 1.5 s. The others take from `least` to 10 ms more.
    fn new(host: &'static str, start: i64, least: i64) -> Run {
        let round_trip = |n: i64| match n {
            200..235 => None,
            600..675 => Some(least + 5 + 13_500 - 20 * n),
            _ => Some(least + n * n % 1009 % 11).filter(|_| n % 100 != 90),
        };
        Run { host, probes: (0..1000).map(|n| (n, start + 20 * n, round_trip(n))).collect() }
    }

    fn lines(&self, line: impl Fn(Probe) -> String) -> String {
        self.probes.iter().copied().map(line).collect()
    }

    /// A line for each reply, from its number, the time at which it came, and its round trip.
    fn replies(&self, line: impl Fn(i64, i64, i64) -> String) -> String {
        self.lines(|(n, sent, took)| {
            took.map(|took| line(n, sent + took, took)).unwrap_or_default()
        })
    }

    fn ping(&self, stamp: fn(i64) -> String, took: &str) -> String {
        let (host, start) = (self.host, stamp(self.probes[0].1));
        let replies = self.replies(|n, at, took| {
            format!("{}64 bytes from {host}: icmp_seq={} ttl=56 time={took} ms\n", stamp(at), n + 1)
        });
        format!(
            "{start}PING {host} ({host}) 56(84) bytes of data.\n{replies}\n--- {host} ping statistics ---\n\
             1000 packets transmitted, 955 received, 4.5% packet loss{took}\n"
        )
    }

    fn packets(&self) -> Vec<Packet> {
        let id = (self.probes[0].1 / 1000) as u16;
        let pair = |&(n, sent, took): &Probe| {
            let request = (sent * 1000, echo("10.0.0.2", self.host, false, [id, n as u16]));
            let reply =
                |took| ((sent + took) * 1000, echo(self.host, "10.0.0.2", true, [id, n as u16]));
            [Some(request), took.map(reply)]
        };
        self.probes.iter().flat_map(pair).flatten().collect()
    }
}

fn unix(millis: i64) -> String {
    format!("{}.{:03}", 1_700_000_000 + millis / 1000, millis % 1000)
}

fn clock(millis: i64) -> String {
    format!("2024-03-05 22:{:02}:{:02}.{:03} ", millis / 60_000, millis / 1000 % 60, millis % 1000)
}

fn or_blank(took: Option<i64>) -> String {
    took.map(|took| took.to_string()).unwrap_or_default()
}

/// `runs` in each format, under its name.
fn in_every_format(runs: &[Run]) -> Vec<(&'static str, Vec<u8>)> {
    let each =
        |write: &dyn Fn(&Run) -> String| String::from_iter(runs.iter().map(write)).into_bytes();
    let table = |header: &str, rows: &dyn Fn(&Run) -> String| {
        each(&|run| format!("{header}\n{}", rows(run)))
    };
    let mut packets = Vec::from_iter(runs.iter().flat_map(Run::packets));
    packets.sort();
    vec![
        ("ping -D", each(&|run| run.ping(|at| format!("[{}] ", unix(at)), ""))),
        ("ping | ts %.T", each(&|run| run.ping(clock, ""))),
        ("ping | ts", each(&|run| run.ping(|at| clock(at)[..19].to_owned() + " ", ""))),
        ("ping with its statistics", each(&|run| run.ping(|_| String::new(), ", time 19980ms"))),
        (
            "fping -D",
            each(&|run| {
                run.replies(|n, at, took| {
                    format!(
                        "[{}] {} : [{n}], 64 bytes, {took} ms (1 avg, 0% loss)\n",
                        unix(at),
                        run.host
                    )
                })
            }),
        ),
        (
            "Windows ping",
            each(&|run| {
                let lines = run.lines(|(_, sent, took)| match took {
                    Some(took) => format!(
                        "{}- Reply from {}: bytes=32 time={took}ms TTL=57\n",
                        clock(sent + took),
                        run.host
                    ),
                    None => format!("{}- Request timed out.\n", clock(sent)),
                });
                format!("Pinging {} with 32 bytes of data:\n{lines}", run.host)
            }),
        ),
        (
            "Test-Connection",
            each(&|run| {
                let lines = run.lines(|(n, sent, took)| match took {
                    Some(took) => format!(
                        "{}{} PC {} {took} 32 Success\n",
                        clock(sent + took),
                        n + 1,
                        run.host
                    ),
                    None => format!("{}{} PC * 0 32 TimedOut\n", clock(sent), n + 1),
                });
                format!(
                    "Destination: {}\nPing Source Address Latency BufferSize Status\n{lines}",
                    run.host
                )
            }),
        ),
        (
            "mtr --raw | ts",
            each(&|run| {
                run.lines(|(n, sent, took)| {
                    let (number, at) = (33_000 + n, clock(sent));
                    let reply =
                        |took| format!("{at}h 0 {}\n{at}p 0 {took}000 {number}\n", run.host);
                    format!("{at}x 0 {number}\n{}", took.map(reply).unwrap_or_default())
                })
            }),
        ),
        (
            "irtt",
            each(&|run| {
                let trips = run.lines(|(_, sent, took)| {
                let delay = took.map(|took| format!(r#""rtt": {took}000000"#)).unwrap_or_default();
                let sent = (sent - run.probes[0].1) * 1_000_000;
                format!(r#",{{"timestamps": {{"client": {{"send": {{"monotonic": {sent}}}}}}}, "delay": {{{delay}}}}}"#)
            });
                format!(
                    r#"{{"config": {{"remote_address": "{}:2112"}}, "round_trips": [{}]}}"#,
                    run.host,
                    &trips[1..]
                )
            }),
        ),
        (
            "a table with blanks",
            table("time,host,rtt", &|run| {
                run.lines(|(_, sent, took)| {
                    format!("{},{},{}\n", unix(sent), run.host, or_blank(took))
                })
            }),
        ),
        (
            "a table timed by its replies",
            table("seq,time,host,rtt", &|run| {
                run.replies(|n, at, took| format!("{n},{},{},{took}\n", unix(at), run.host))
            }),
        ),
        (
            "a table in whole seconds",
            table("time,host,rtt", &|run| {
                run.lines(|(_, sent, took)| {
                    format!("{},{},{}\n", &clock(sent)[..19], run.host, or_blank(took))
                })
            }),
        ),
        (
            "a table whose clock starts again",
            [
                b"elapsed_ms,host,rtt\n".to_vec(),
                each(&|run| {
                    run.lines(|(n, _, took)| {
                        format!("{},{},{}\n", 20 * n, run.host, or_blank(took))
                    })
                }),
            ]
            .concat(),
        ),
        (
            "a table of replies alone",
            table("time,host,rtt", &|run| {
                run.replies(|_, at, took| format!("{},{},{took}\n", unix(at), run.host))
            }),
        ),
        ("pcap", Style::USUAL.pcap(&packets)),
        ("pcapng", Style::USUAL.pcapng(&packets)),
        (
            "Wireshark",
            [
                b"No.,Time,Source,Destination,Protocol,Length,Info\n".to_vec(),
                each(&|run| {
                    run.lines(|(n, sent, took)| {
                        let (host, tail) =
                            (run.host, format!("id={:#06x}, seq={n}/0", run.probes[0].1 / 1000));
                        let reply = |took| {
                            format!(
                                "2,{},{host},10.0.0.2,ICMP,98,\"Echo (ping) reply    {tail}\"\n",
                                unix(sent + took)
                            )
                        };
                        let reply = took.map(reply).unwrap_or_default();
                        format!(
                            "1,{},10.0.0.2,{host},ICMP,98,\"Echo (ping) request  {tail}\"\n{reply}",
                            unix(sent)
                        )
                    })
                }),
            ]
            .concat(),
        ),
    ]
}

/// Holds `summary` to the figures of this many runs, end to end, whose least round trip is 40 ms.
#[track_caller]
fn assert_figures(format: &str, summary: &Summary, runs: usize) {
    let (samples, loss) = match format {
        "a table of replies alone" => (955, None),
        _ => (1000, Some(0.045)),
    };
    let found = (summary.samples, summary.loss, summary.rtt_max_ms, summary.duplicates);
    assert_eq!(found, (samples * runs, loss, Some(1545.0), 0), "{format}");
    let starts = (0..runs).map(|run| 20.0 * run as f64);
    let outages =
        Vec::from_iter(starts.flat_map(|start| [(start + 4.0, 0.7), (start + 12.0, 1.5)]));
    // Stamps in whole seconds give the interval to a few parts in a thousand.
    let share = if format == "ping | ts" { 0.005 } else { 0.0 };
    let is_near = |found: f64, right: f64| (found - right).abs() < 0.0025 + share * right;
    assert_eq!(summary.outages_s.len(), outages.len(), "{format}: {:?}", summary.outages_s);
    for (found, right) in summary.outages_s.iter().zip(outages) {
        assert!(is_near(found.0, right.0) && is_near(found.1, right.1), "{format}: {found:?}");
    }
}

#[test]
fn losses_and_outages_are_the_same_in_every_format() {
    let files = in_every_format(&[Run::new("192.0.2.1", 0, 40)]);
    let read = |bytes| open("f", bytes, &RecordingOptions::default());
    let first = read(&files[0].1).unwrap();
    for (format, bytes) in &files {
        let summary = read(bytes).unwrap_or_else(|problem| panic!("{format}: {problem}"));

        assert_figures(format, &summary, 1);
        assert_eq!(
            (summary.rtt_median_ms, summary.jitter_ms),
            (first.rtt_median_ms, first.jitter_ms),
            "{format}"
        );
        assert!(summary.link == first.link || summary.loss.is_none(), "{format}: {}", summary.link);
    }
}

#[test]
fn repeated_runs_go_end_to_end_in_every_format() {
    for (format, bytes) in
        in_every_format(&[0, 300_000].map(|start| Run::new("192.0.2.1", start, 40)))
    {
        let summary = open("f", &bytes, &RecordingOptions::default());

        assert_figures(format, &summary.unwrap_or_else(|problem| panic!("{format}: {problem}")), 2);
    }
}

#[test]
fn several_hosts_are_listed_in_every_format_and_one_can_be_chosen() {
    let runs = [Run::new("192.0.2.9", 0, 140), Run::new("192.0.2.1", 30_000, 40)];
    let choice =
        |host: &str| RecordingOptions { flow: Some(host.into()), ..RecordingOptions::default() };
    for (format, bytes) in in_every_format(&runs) {
        for options in [RecordingOptions::default(), choice("192.0.2.5")] {
            let problem = open("f", &bytes, &options).expect_err(format);
            let mentions = ["192.0.2.9 (", "192.0.2.1 (", "`flow` (--flow)"];
            assert!(mentions.iter().all(|it| problem.contains(it)), "{format}: {problem}");
        }
        assert_figures(format, &open("f", &bytes, &choice("192.0.2.1")).unwrap(), 1);
    }
}

#[test]
fn two_pings_that_write_to_one_file_at_once_are_told_apart() {
    let [near, far] = [("192.0.2.1", 40), ("192.0.2.9", 140)]
        .map(|(host, least)| Run::new(host, 0, least).ping(|_| String::new(), ", time 19980ms"));
    let text = String::from_iter(
        near.lines().zip(far.lines()).map(|(near, far)| format!("{near}\n{far}\n")),
    );
    let options = RecordingOptions { flow: Some("192.0.2.1".into()), ..every(20) };

    assert_figures("ping", &open("f", text.as_bytes(), &options).unwrap(), 1);
}

#[test]
fn runs_are_told_apart_without_their_first_lines_and_under_any_address() {
    let reply = |host, n| format!("64 bytes from 192.0.2.{host}: icmp_seq={n} ttl=56 time=30 ms\n");
    let bare = String::from_iter([1, 2, 4, 1, 2, 3, 4].map(|n| reply(1, n)));
    let moving =
        [1, 2].map(|host| format!("PING a.example (192.0.2.{host}) 56(84)\n{}", reply(host, 4)));
    let singles = (0..8).map(|n| format!("PING a (192.0.2.1) 56(84)\n12:00:0{n} {}", reply(1, 1)));

    assert_eq!(super::figures(&bare), (8, Some(1), 30.0));
    assert_eq!(super::figures(&moving.concat()), (8, Some(6), 30.0));
    assert_eq!(super::read(&String::from_iter(singles)).span_s, Some(7.0));
}

#[test]
fn a_table_that_was_sorted_is_put_back_in_order() {
    let mut run = Run::new("192.0.2.1", 0, 40);
    run.probes.sort_by_key(|&(_, _, took)| took);
    let timed = run.lines(|(_, sent, took)| format!("{sent},{}\n", or_blank(took)));
    let numbered = run.lines(|(n, _, took)| format!("{n},{}\n", or_blank(took)));

    for (text, options) in [
        ("ms,rtt\n".to_owned() + &timed, RecordingOptions::default()),
        ("seq,rtt\n".to_owned() + &numbered, every(20)),
    ] {
        assert_figures(&text[..3], &open("f", text.as_bytes(), &options).unwrap(), 1);
    }
}
