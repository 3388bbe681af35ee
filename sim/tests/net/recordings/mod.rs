mod ambiguities;
mod captures;
mod cases;
mod frames;
mod same_evidence;

use std::fmt::Write;
use std::path::Path;

use waylay::kernel::{Fate, Time};
use waylay::net::{Format, Link, RecordingOptions, Summary, Unit};
use waylay::value::MemoryFiles;

use crate::network;

fn open(name: &str, bytes: &[u8], options: &RecordingOptions) -> Result<Summary, String> {
    Summary::open(&MemoryFiles::from_iter([(name, bytes)]), Path::new(name), options)
        .map_err(|problem| problem.to_string())
}

fn read_with(text: &str, options: &RecordingOptions) -> Result<Summary, String> {
    open("trace", text.as_bytes(), options)
}

#[track_caller]
fn read(text: &str) -> Summary {
    read_with(text, &RecordingOptions::default()).unwrap_or_else(|it| panic!("{it}\n{text}"))
}

/// Options that give only the interval.
fn every(millis: i64) -> RecordingOptions {
    RecordingOptions { interval: Some(Time::from_millis(millis)), ..RecordingOptions::default() }
}

/// The samples, those lost, and the median round trip.
fn figures(text: &str) -> (usize, Option<usize>, f64) {
    let summary = read_with(text, &every(1000)).unwrap_or_else(|it| panic!("{it}\n{text}"));
    (
        summary.samples,
        summary.loss.map(|loss| (loss * summary.samples as f64).round() as usize),
        summary.rtt_median_ms.unwrap(),
    )
}

#[test]
fn linux_ping_shows_lost_late_and_repeated_replies() {
    let text = "PING game.example (192.0.2.1) 56(84) bytes of data.
64 bytes from 192.0.2.1: icmp_seq=2 ttl=57 time=10.0 ms
no answer yet for icmp_seq=3
64 bytes from 192.0.2.1: icmp_seq=4 ttl=57 time=20.0 ms
64 bytes from 192.0.2.1: icmp_seq=4 ttl=57 time=99.0 ms (DUP!)
64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=300 ms
From 192.0.2.9 icmp_seq=5 Destination Host Unreachable

--- game.example ping statistics ---
7 packets transmitted, 3 received, +1 duplicates, +1 errors, 57.1429% packet loss, time 1200ms
rtt min/avg/max/mdev = 10.0/107.2/300.0/116.4 ms";

    assert_eq!(figures(text), (7, Some(4), 20.0));
    assert_eq!((read(text).duplicates, read(text).spacing_ms), (1, Some(200.0)));
    assert_eq!(figures(&format!("{text}\n{text}")), (14, Some(8), 20.0));
}

#[test]
fn macos_ping_counts_from_zero_and_a_timeout_may_yet_be_answered() {
    let text = "PING game.example (192.0.2.1): 56 data bytes
Request timeout for icmp_seq 0
64 bytes from 192.0.2.1: icmp_seq=1 ttl=57 time=12.5 ms
Request timeout for icmp_seq 2
64 bytes from 192.0.2.1: icmp_seq=2 ttl=57 time=1400.1 ms
64 bytes from 192.0.2.1: icmp_seq=3 ttl=57 time=13.5 ms
^C
--- game.example ping statistics ---
4 packets transmitted, 3 packets received, 25.0% packet loss
round-trip min/avg/max/stddev = 12.5/475.4/1400.1/653.9 ms";

    assert_eq!(figures(text), (4, Some(1), 13.5));
}

#[test]
fn sequence_numbers_wrap_and_a_translated_ping_has_decimal_commas() {
    let replies = [65534, 65535, 1, 0, 3]
        .map(|number| format!("64 Bytes von 192.0.2.1: icmp_seq={number} ttl=57 Zeit=7,25 ms\n"));

    assert_eq!(figures(&replies.concat()), (6, Some(1), 7.25));
}

#[test]
fn a_stamp_that_a_script_put_before_each_reply_gives_the_interval() {
    let log = |stamp: fn(u32, u32) -> String| {
        let line = |n: u32| {
            format!(
                "{} 64 bytes from 2600:1901:1a::: icmp_seq={n} time=9 ms\n",
                stamp(n / 5, n % 5)
            )
        };
        String::from_iter((0..=50).map(line))
    };

    assert_eq!(
        read(&log(|s, fifth| format!("Mar 04 12:00:{s:02}.{}", 2 * fifth))).spacing_ms,
        Some(200.0)
    );
    assert_eq!(read(&log(|s, _| format!("2026-03-04 12:00:{s:02}:"))).spacing_ms, Some(200.0));
    assert_eq!(read(&log(|s, _| format!("[17000000{s:02}]"))).spacing_ms, Some(200.0));
    assert_eq!(read(&log(|_, _| String::new())).spacing_ms, None);
}

#[test]
fn fping_psping_and_tcping_are_read_with_their_losses() {
    for text in [
        "a.example : [0], 64 bytes, 20.0 ms (20.0 avg, 0% loss)
a.example : [1], timed out (20.0 avg, 50% loss)
a.example : [2], 64 bytes, 40.0 ms (30.0 avg, 33% loss)

a.example : xmt/rcv/%loss = 3/2/33%, min/avg/max = 20.0/30.0/40.0",
        "3 iterations (warmup 0) ping test:
Reply from 192.0.2.1: 20.00ms
Request timed out.
Reply from 192.0.2.1: 40.00ms",
        "Probing 192.0.2.1:443/tcp - Port is open - time=20.000ms
Probing 192.0.2.1:443/tcp - No response - time=2001.311ms
Probing 192.0.2.1:443/tcp - Port is open - time=40.000ms",
    ] {
        assert_eq!(figures(text), (3, Some(1), 30.0), "{text}");
    }
}

#[test]
fn windows_ping_is_read_in_any_language() {
    // A heading, a reply with {} for its time, a loss, and the statistics' heading and first line.
    for [heading, reply, lost, statistics] in [
        [
            "Pinging 192.0.2.1 with 32 bytes of data:",
            "Reply from 192.0.2.1: bytes=32 time{}ms TTL=57",
            "Request timed out.",
            "Ping statistics for 192.0.2.1:\n    Packets: Sent = 5, Received = 3, Lost = 2 (40% loss),",
        ],
        [
            "Pinging 2001:db8::1 with 32 bytes of data:",
            "Reply from 2001:db8::1: time{}ms ",
            "Reply from 2001:db8::2: Destination host unreachable.",
            "Ping statistics for 2001:db8::1:",
        ],
        [
            "Ping wird ausgeführt für 192.0.2.1 mit 32 Bytes Daten:",
            "Antwort von 192.0.2.1: Bytes=32 Zeit{}ms TTL=57",
            "Zeitüberschreitung der Anforderung.",
            "Ping-Statistik für 192.0.2.1:\n    Pakete: Gesendet = 5, Empfangen = 3, Verloren = 2\n    (40% Verlust),",
        ],
        [
            "Envoi d’une requête 'Ping' 192.0.2.1 avec 32 octets de données :",
            "Réponse de 192.0.2.1\u{a0}: octets=32 temps{} ms TTL=57",
            "Délai d’attente de la demande dépassé.",
            "Statistiques Ping pour 192.0.2.1:",
        ],
        [
            "Обмен пакетами с 192.0.2.1 по с 32 байтами данных:",
            "Ответ от 192.0.2.1: число байт=32 время{}мс TTL=57",
            "Превышен интервал ожидания для запроса.",
            "Статистика Ping для 192.0.2.1:",
        ],
        [
            "192.0.2.1 に ping を送信しています 32 バイトのデータ:",
            "192.0.2.1 からの応答: バイト数 =32 時間 {}ms TTL=57",
            "要求がタイムアウトしました。",
            "192.0.2.1 の ping 統計:",
        ],
        [
            "\u{fffd}\u{fffd} 192.0.2.1:",
            "\u{fffd} 192.0.2.1: \u{fffd}=32 \u{fffd}{}\u{fffd}\u{fffd} TTL=57",
            "\u{fffd}\u{fffd} \u{fffd}.",
            "\u{fffd} 192.0.2.1:",
        ],
    ] {
        let [fast, usual, slow] = ["<1", "=14", "=30"].map(|time| reply.replace("{}", time));
        let text = format!(
            "C:\\>ping -t 192.0.2.1\n\n{heading}\n{lost}\n{fast}\n{usual}\n{lost}\n{slow}\n\n{statistics}\n\
             Approximate round trip times in milli-seconds:\n    Minimum = 0ms, Maximum = 30ms, Average = 14ms\nControl-C\n^C\nC:\\>"
        );
        assert_eq!(
            (read(&text).format, figures(&text)),
            (Format::WindowsPing, (5, Some(2), 14.0)),
            "{text}"
        );
    }
    assert_eq!(figures("Reply from 192.0.2.1: bytes=32 time<1ms TTL=128").2, 0.5);
}

#[test]
fn irtt_is_read_by_its_round_trips_alone() {
    let trip = |at: u64, delay: &str| {
        format!(
            r#"{{"timestamps": {{"client": {{"send": {{"monotonic": {at}}}}}}}, "delay": {{{delay}}}}}"#
        )
    };
    let trips = [
        trip(0, r#""rtt": 20000000, "send": -9000000000"#),
        trip(50_000_000, ""),
        trip(100_000_000, r#""rtt": 30000000"#),
    ];

    let text = format!(r#"{{"round_trips": [{}]}}"#, trips.join(","));

    assert_eq!((figures(&text), read(&text).spacing_ms), ((3, Some(1), 25.0), Some(50.0)));
}

#[test]
fn a_table_is_round_trip_milliseconds_unless_its_header_says_otherwise() {
    for (text, spacing, says) in [
        ("30\n20\n40", 0.0, "round-trip milliseconds in column 1"),
        ("0.00,30\n0.02,20\n0.04,40", 20.0, "timed in seconds"),
        ("1700000000000;30\n1700000000020;20\n1700000000040;40", 20.0, "timed in milliseconds"),
        ("host,rtt_s,time_ms\nx,0.03,0\nX,0.02,20\nx,0.04,40", 20.0, "round-trip seconds"),
        ("t\toneWayDelay (us)\n0\t15000\n1\t10000\n2\t20000", 1000.0, "one-way microseconds"),
        (
            "when,ping\n2026-05-03 23:59:59.9,30\n2026-05-04 00:00:00.0,20\n2026-05-04 00:00:00.1,40",
            100.0,
            "by the clock",
        ),
        ("time_ms,ping\n0 ms,30\n20 ms,20\n40 ms,40", 20.0, "timed in milliseconds"),
        ("t,ping\n0,30 ms\n1,0.02s\n2,40", 1000.0, "round-trip milliseconds"),
        ("Pings from the train on 3 May\n0,30.0,\n1,20.0,\n2,40.0,", 0.0, "in column 2"),
        ("fps,rtt,tick\n60,30,1\n60,20,7\n60,40,13", 0.0, "column \"rtt\""),
        (
            "Ticks,rtt\n640000000000000000,30\n640000000003200000,20\n640000000006400000,40",
            320.0,
            "ticks of 100 ns",
        ),
        (
            "ResponseTime,TimeStampRecord,TimestampRoute\n30,,0\n20,,0\n40,,0",
            0.0,
            "column \"ResponseTime\"",
        ),
        ("seq,time\n1,30\n2,20\n3,40", 0.0, "column \"time\""),
    ] {
        let summary = read(text);
        assert_eq!(
            (summary.samples, summary.rtt_median_ms, summary.spacing_ms.unwrap_or(0.0)),
            (3, Some(30.0), spacing),
            "{text}"
        );
        assert!(summary.read_as.contains(says), "{}", summary.read_as);
    }
    let options = RecordingOptions {
        column: Some("2".into()),
        unit: Some(Unit::S),
        one_way: Some(true),
        ..RecordingOptions::default()
    };
    assert_eq!(read_with("0,0.015,9\n1,0.015,9", &options).unwrap().rtt_median_ms, Some(30.0));
}

#[test]
fn a_table_records_loss_only_if_it_could_show_it() {
    assert_eq!(figures("t,rtt\n0,30\n1,30\n2,30").1, None);
    assert_eq!(figures("t,rtt\n0,30\n1,timeout\n2,-1\n3,30").1, Some(2));
    assert_eq!(figures("seq,rtt\n7,30\n,timeout\n9,30"), (3, Some(1), 30.0));
    assert_eq!(figures("seq,rtt\n65535,30\n0,30\n3,30"), (5, Some(2), 30.0));
}

#[test]
fn a_session_that_counts_from_the_start_again_hides_no_loss_of_the_last() {
    let session =
        |lost| String::from_iter((1..=20).filter(|&n| n != lost).map(|n| format!("{n},30\n")));

    assert_eq!(figures(&format!("seq,rtt\n{}{}", session(5), session(6))), (40, Some(2), 30.0));
}

#[test]
fn a_timeout_that_is_written_as_a_delay_is_a_loss() {
    let summary = read(&table(100, 200, |sent| Some(if sent % 4000 == 200 { 9999 } else { 30 })));
    assert_eq!((summary.loss, summary.outages_s.len()), (Some(0.05), 0));

    let spikes = read(&table(100, 200, |sent| {
        Some(if sent % 4000 == 200 { 1000 + sent / 200 } else { 30 })
    }));
    assert_eq!((spikes.loss, spikes.outages_s.len()), (None, 5));
}

#[test]
fn a_loss_is_known_however_it_is_marked() {
    for (name, good, lost) in [
        ("lost", "No", "Yes"),
        ("lost", "FALSCH", "WAHR"),
        ("Dropped", "0.0", "1.0"),
        ("Status", "Success", "TimedOut"),
    ] {
        let text = format!("t,rtt,{name}\n0,2,{good}\n1,0,{lost}\n2,2,{good}");
        assert_eq!(figures(&text), (3, Some(1), 2.0), "{text}");
    }
    assert_eq!(figures("rtt\n30\n0\n30"), (3, Some(1), 30.0));
    assert_eq!(figures("rtt\n1\n0\n0\n9\n1").1, None, "on a LAN, 0 ms is a reply");
    assert_eq!(figures("ResponseTime,ResponseTimeToLive\n30,57\n,57\n30,57"), (3, Some(1), 30.0));
}

#[test]
fn a_first_probe_that_was_lost_is_not_taken_for_the_header() {
    for text in [
        "time,rtt_s\n12:00:00,timeout\n12:00:01,0.03\n12:00:02,0.03",
        "Taken,2026-03-04 12:00:00\ntime,rtt_s\n12:00:00,\n12:00:01,0.03\n12:00:02,0.03",
        "2026-03-04 12:00:00,NA\n2026-03-04 12:00:01,30\n2026-03-04 12:00:02,30",
        "time,rtt,host\n12:00:00,-,a\n12:00:01,30 ms,a\n12:00:02,30 ms,a",
        "host,rtt_s,note\na,n/a,b\na,0.03,b\na,0.03,b",
        "rtt_s\ntimeout\n0.03\n0.03",
    ] {
        assert_eq!(figures(text), (3, Some(1), 30.0), "{text}");
    }
}

#[test]
fn a_clock_is_read_with_its_date_and_its_offset() {
    for (first, second, apart) in [
        ("2026-03-29T01:59:59+01:00", "2026-03-29T03:00:00+02:00", 1.0),
        ("2026-11-01 01:59:59 -0400", "2026-11-01 01:00:01 -0500", 2.0),
        ("2026-03-05T00:00:01.5Z", "2026-03-04T23:59:59Z", 2.5),
        ("2028-02-28 23:00:00", "2028-03-01 00:00:00", 25.0 * 3600.0),
        ("3/4/2026 11:00:00 PM", "3/5/2026 12:00:00 PM", 13.0 * 3600.0),
        ("4/3/2026 12:59:59 p. m.", "4/3/2026 01:00:01 p. m.", 2.0),
        ("2026-03-04 오후 11:59:59", "2026-03-05 오전 12:00:01", 2.0),
        ("03.04.2026 23:00:00", "04.04.2026 12:00:00", 13.0 * 3600.0),
        ("Wed Mar 4 23:59:58 CET 2026", "Thu Mar 5 00:00:01 CET 2026", 3.0),
        ("00:00:01", "23:59:59", 2.0),
        ("59:59.5", "00:00.5", 1.0),
        ("46085.5", "46085.500625", 54.0),
    ] {
        let summary = read(&format!("time,rtt\n{first},30\n{second},31"));
        assert_eq!(summary.span_s, Some(apart), "{first}");
    }
    assert_eq!(
        read("date,time,rtt\n2026-03-04,12:00:00,30\n2026-03-04,12:00:02,31").span_s,
        Some(2.0)
    );
}

#[test]
fn what_cannot_be_read_for_sure_says_why() {
    for (text, cause) in [
        ("a,b,c\n1,2,3\n4,5,6", "which column"),
        ("t,rtt_min,rtt_max\n1,2,3\n4,5,6", "which column"),
        ("t,rtt\n0,30\n1,-5", "cannot be negative"),
        ("30,5\n20,1\n40,2\n25,3\n33,1", "decimal comma"),
        ("{\"end\": {}}", "not irtt's JSON"),
        ("Request timeout for icmp_seq 0", "no probe in this recording got a reply"),
        ("t,host,rtt\n0,a,30\n1,b,2\n2,a,30", "a (2 probes), b (1 probes)"),
        ("t,ClientId,rtt\n0,1,30\n0,2,90\n1,1,30", "holds 2 flows"),
        ("a : [0], 64 bytes, 2 ms\nb : [0], 64 bytes, 9 ms", "holds 2 flows"),
        ("t,rtt\n0,0.05\n1,0.06", "such as s or ms"),
        ("t,rtt\n0,50000\n1,60000", "such as us or ms"),
        ("HOST: pc Loss% Snt Last Avg Best Wrst StDev\n1.|-- a 0.0% 9 5 5 4 7 1", "each hop"),
        ("", "no rows of numbers"),
        ("t,rtt,lost\n0,30,nie\n1,0,tak", "found \"nie\""),
        ("t,rtt,lost\n0,30,0\n1,31,1\n2,32,2", "found \"2\""),
        ("t,rtt,lost\n0,30,0\n1,31,1\n2,32,1\n3,33,1", "count those lost so far"),
        ("time,rtt\n3/4/2026 23:58,30\n3/4/2026 23:59,31", "--interval"),
        ("time,rtt\n23:59,30\n23:59,31\n23:59,32", "--interval"),
    ] {
        let error = read_with(text, &RecordingOptions::default()).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

/// A table of `count` probes, `gap` ms apart.
fn table(count: i64, gap: i64, round_trip: impl Fn(i64) -> Option<i64>) -> String {
    (0..count).map(|probe| probe * gap).fold("time_ms,rtt\n".to_owned(), |mut text, sent| {
        writeln!(
            text,
            "{sent},{}",
            round_trip(sent).map_or(String::new(), |millis| millis.to_string())
        )
        .unwrap();
        text
    })
}

/// The delays, in both directions, of a packet sent at each of `millis`.
fn follow(
    section: &str,
    trace: impl AsRef<[u8]>,
    millis: impl Iterator<Item = i64> + Clone,
) -> [Vec<Option<i64>>; 2] {
    [("a", "b"), ("b", "a")].map(|(from, to)| {
        let mut link = Link::new(&network(section, trace.as_ref()).link, 1, from, to);
        let delay = |now| match link.send(now, 1000) {
            Fate::Arrives(arrival) => Some((arrival - now).as_micros() / 1000),
            _ => None,
        };
        millis.clone().map(Time::from_millis).map(delay).collect()
    })
}

#[test]
fn each_direction_gets_half_the_delay_and_its_share_of_the_loss() {
    let trace =
        table(1000, 10, |sent| (sent % 100 != 50).then_some(if sent < 5000 { 40 } else { 100 }));

    let [there, back] =
        follow(r#"(trace: "trace", latency: "1s")"#, &trace, (0..20_000).step_by(10));

    assert_eq!(
        [there[0], there[600], there[1000], back[1600]],
        [Some(20), Some(50), Some(20), Some(50)]
    );
    let lost = |delays: &[Option<i64>]| delays.iter().filter(|delay| delay.is_none()).count();
    assert_eq!((lost(&there), lost(&back)), (100, 100));
    assert!(there.iter().zip(&back).all(|(there, back)| there.is_some() || back.is_some()));
}

#[test]
fn an_outage_keeps_its_full_length_in_both_directions() {
    let held = table(1000, 20, |sent| {
        Some(40 + if (5000..13_000).contains(&sent) { 13_000 - sent } else { 0 })
    });
    for delays in
        follow(r#"(trace: "trace")"#, &held, [4990, 5000, 9000, 12_900, 13_000].into_iter())
    {
        assert_eq!(delays, [20, 8020, 4020, 120, 20].map(Some));
    }
    for gap in [20, 1000] {
        let lost = table(1000, gap, |sent| (!(5000..13_000).contains(&sent)).then_some(40));
        for delays in follow(r#"(trace: "trace")"#, &lost, [4990, 5000, 12_990, 13_000].into_iter())
        {
            assert_eq!(delays, [Some(20), None, None, Some(20)]);
        }
    }
}

#[test]
fn a_sparse_recording_drives_a_fitted_link() {
    // One probe in ten is lost, and the rest are spread evenly from 40 to 120 ms.
    let trace =
        table(2000, 1000, |sent| (sent % 10_000 != 5000).then_some(40 + sent / 1000 * 37 % 81));
    assert!(
        read(&trace).link.contains("jitter_shape: Uniform, loss: 0.05132)"),
        "{}",
        read(&trace).link
    );

    let [delays, _] = follow(r#"(trace: "trace")"#, &trace, 5000..6000);

    // Replayed literally, this whole second would be lost.
    let arrived: Vec<i64> = delays.into_iter().flatten().collect();
    assert!((930..970).contains(&arrived.len()));
    assert!(
        arrived.iter().all(|delay| (19..=60).contains(delay))
            && arrived.contains(&21)
            && arrived.contains(&58)
    );
}

#[test]
fn a_mahimahi_trace_queues_packets_and_adds_to_the_latency() {
    let trace = String::from_iter((1..=10).map(|tenth| format!("{}\n", tenth * 100)));
    assert_eq!(read(&trace).mean_mbit_per_s, Some(0.12));
    assert_eq!((read(&trace).loss, read(&trace).rtt_median_ms), (None, None));

    // Packets of 1,000 bytes, and room for 1,500 every 100 ms. The trace goes round at 1 s.
    let sent = [0, 0, 0, 0, 950, 1000, 1001].into_iter();
    assert_eq!(
        follow(r#"(trace: "trace")"#, &trace, sent.clone())[0],
        [120, 220, 220, 320, 70, 120, 119].map(Some)
    );
    assert_eq!(follow(r#"(trace: "trace", latency: "5ms")"#, &trace, sent)[0][0], Some(105));
}
