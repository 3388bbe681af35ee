//! Files that were once misread, and others of their kinds.

use std::io::Write;

use waylay::kernel::Time;
use waylay::net::{Format, Recording, RecordingOptions, Unit};
use waylay::value::{DataFile, MAX_FILE_BYTES};

use super::{every, figures, follow, open, read, read_with, table};

const PLAIN: &str = "64 bytes from 192.0.2.1: icmp_seq=1 ttl=56 time=30 ms\n";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    open("trace", bytes, &RecordingOptions::default()).unwrap_err()
}

/// Why no link can follow `text`, if none can.
fn doubt(text: &str, options: &RecordingOptions) -> Option<String> {
    Recording::read(&DataFile::new("trace", text), options).err().map(|it| it.to_string())
}

#[test]
fn a_gzipped_log_is_unpacked() {
    let bytes = include_bytes!("files/ping.txt.gz");
    let summary = open("ping.txt.gz", bytes, &RecordingOptions::default()).unwrap();

    assert_eq!((summary.format, summary.samples, summary.loss), (Format::Ping, 1500, Some(0.0)));
    assert!(refusal(&bytes[..5000]).contains("damaged or cut short"));
}

#[test]
fn a_gzip_file_cannot_unpack_to_more_than_the_limit() {
    let members = gzip(&[b'\n'; 1 << 20]).repeat((MAX_FILE_BYTES >> 20) as usize + 1);

    assert!(refusal(&members).contains("unpacks to more than the limit of 256 MiB"));
}

#[test]
fn binary_input_is_never_read_as_text() {
    let noise = Vec::from_iter((0..999u32).map(|n| (n * n % 251 + 1) as u8));
    let wide = Vec::from_iter(PLAIN.bytes().flat_map(|byte| [byte, 0]));
    let holed = format!("{}\0\0{PLAIN}", PLAIN.repeat(30));
    for bytes in [&noise, &wide, &gzip(&gzip(&noise)), holed.as_bytes(), b"PK\x03\x04\x14\x001,2"] {
        assert!(refusal(bytes).contains("not a text file"), "{}", refusal(bytes));
    }
    let marked = [&[0xff, 0xfe], &wide[..]].concat();
    assert_eq!(open("f", &marked, &RecordingOptions::default()).unwrap().samples, 1);
}

#[test]
fn a_stamp_before_the_statistics_is_no_count_of_probes() {
    let summary = read(include_str!("files/stamped-ping.txt"));

    assert_eq!(
        (summary.samples, summary.loss, summary.span_s.unwrap().round()),
        (100, Some(0.0), 99.0)
    );
}

#[test]
fn a_note_after_the_statistics_is_not_their_duration() {
    let log = include_str!("files/stamped-ping.txt").replace("99148ms", "99148ms (floor 2)");
    assert_eq!(read(&log).span_s.unwrap().round(), 99.0);
}

#[test]
fn any_stamp_may_lead_each_line() {
    for stamp in [
        "[17096762{}]",
        "17096762{}",
        "17096762{}.250000",
        "17096762{}250:",
        "[   {}.250]",
        "{}.000310",
        "22:04:{}",
        "[22:04:{}]",
        "Mar 05 22:04:{}",
        "Mar 05 22:04:{} desk ping[4242]:",
        "Tue Mar  5 22:04:{} CET 2024:",
        "Tue Mar  5 22:04:{} 2024",
        "Tue, 05 Mar 2024 22:04:{} +0100",
        "2024-03-05T22:04:{}.5+01:00",
        "2024-03-05T22:04:{}Z |",
        "05.03.2024 22:04:{},25",
        "3/5/2024 10:04:{} PM -",
        "2024:03:05 22:04:{}",
        "2024-03-05_22-04-{}",
        "2024-03-05 22.04.{}",
        "202403052204{}",
    ] {
        let stamped = |lines: Vec<(u32, String)>| {
            let line =
                |(at, line): (u32, _)| format!("{} {line}\n", stamp.replace("{}", &at.to_string()));
            String::from_iter(lines.into_iter().map(line))
        };
        // Twenty probes, two seconds apart, of which the tenth is lost.
        let replies = |reply: &'static str, lost: &'static str| {
            (1..=20).map(move |n| {
                (10 + 2 * n, if n == 10 { lost } else { reply }.replace("{}", &n.to_string()))
            })
        };
        let log = |first: &str, replies, last: &str| {
            let last = last.split('\n').map(|line| (50, line.to_owned()));
            stamped([(12, first.to_owned())].into_iter().chain(replies).chain(last).collect())
        };
        for text in [
            log(
                "PING 192.0.2.1 (192.0.2.1) 56(84) bytes of data.",
                replies("64 bytes from 192.0.2.1: icmp_seq={} ttl=56 time=30 ms", ""),
                "\n--- 192.0.2.1 ping statistics ---\n20 packets transmitted, 19 received, 5% packet loss",
            ),
            log(
                "Pinging 192.0.2.1 with 32 bytes of data:",
                replies("Reply from 192.0.2.1: bytes=32 time=30ms TTL=57", "Request timed out."),
                "\nPing statistics for 192.0.2.1:\n  Packets: Sent = 20, Received = 19, Lost = 1 (5% loss),",
            ),
        ] {
            assert_eq!(
                (figures(&text), read(&text).span_s),
                ((20, Some(1), 30.0), Some(38.0)),
                "{text}"
            );
        }
    }
}

#[test]
fn the_statistics_of_iputils_are_read_in_any_language() {
    for [first, reply, statistics] in [
        [
            "PING",
            "64 字节，来自 192.0.2.1: icmp_seq={} ttl=56 时间=30 毫秒",
            "已发送 7 个包， 已接收 3 个包, +1 错误, 57.1429% 包丢失, 耗时 1200 毫秒",
        ],
        [
            "PING",
            "64 バイト応答 送信元 192.0.2.1: icmp_seq={} ttl=56 時間=30ミリ秒",
            "送信パケット数 7, 受信パケット数 3, パケット損失 57.1429%, 時間 1200ミリ秒",
        ],
        [
            "ПІНГ",
            "64 байтів від 192.0.2.1: icmp_seq={} ttl=56 час=30 мс",
            "Надіслано 7 пакетів, отримано 3, втрачено 57,1429% пакетів, час 1200 мс",
        ],
        [
            "PING",
            "64 bajtů z 192.0.2.1: pořadí={} TTL=56 čas=30 ms",
            "7 paketů odesláno, 3 přijato, 57,1429% ztráta paketů, čas 1200 ms",
        ],
        [
            "PING",
            "192.0.2.1'den 64 bayt: icmp_seq={} ttl=56 zaman=30 ms",
            "7 paket iletildi, 3 alındı, %57,1429 paket kaybı, zaman 1200ms",
        ],
        [
            "PING",
            "64 ბაიტი 192.0.2.1-დან: icmp_seq ={} ttl =56 დრო=30 მწმ",
            "გადაცემულია 7 პაკეტი, მიღებულია 3, 57% პაკეტი დაიკარგა, დრო 1200მწმ",
        ],
        [
            "PING",
            "64 Bytes von 192.0.2.1: icmp_seq={} ttl=56 Zeit=30 ms",
            "7 Pakete übertragen, 3 empfangen,+1 beschädigt, 57% Paketverlust, Zeit 1200ms",
        ],
    ] {
        let replies = ["2", "4", "5"].map(|number| reply.replace("{}", number)).join("\n");
        let text = format!("{first} a.example (192.0.2.1) 56(84)\n{replies}\n\n{statistics}");

        assert_eq!(
            (figures(&text), read(&text).spacing_ms),
            ((7, Some(4), 30.0), Some(200.0)),
            "{text}"
        );
    }
}

#[test]
fn the_interval_is_asked_for_wherever_it_changes_the_result() {
    let text = include_str!("files/ping-without-times.txt");
    let asks = |text: &str| {
        doubt(text, &RecordingOptions::default()).unwrap().contains("`interval` (--interval)")
    };

    // It decides how a link follows the file, and not what the round trips were.
    assert!(asks(text));
    let summary = read(text);
    assert_eq!((summary.samples, summary.span_s, summary.spacing_ms), (200, None, None));
    assert!(summary.unknown[0].contains("--interval"));
    assert_eq!(read_with(text, &every(50)).unwrap().span_s, Some(9.95));
    let fitted = RecordingOptions { literal: Some(false), ..RecordingOptions::default() };
    assert_eq!(doubt(text, &fitted), None);

    // Ten lost probes are an outage of 10 s, or of half a second.
    let holed =
        Vec::from_iter(text.lines().filter(|line| !line.contains("icmp_seq=15"))).join("\n");
    assert!(refusal(holed.as_bytes()).contains("--interval"));
    assert_eq!(read_with(&holed, &every(50)).unwrap().outages_s, [(7.5, 0.5)]);

    for text in [
        "rtt\n30\n20\n40",
        "1,30\n2,20\n3,40",
        "frame,rtt\n0,30\n3,20\n6,40",
        "elapsed,rtt\n0,30\n10,20\n20,40",
        "time,rtt\n23:59:00,30\n23:59:00,20\n23:59:00,40",
        "Reply from 192.0.2.1: 20.00ms\nReply from 192.0.2.1: 40.00ms",
        include_str!("files/mtr.txt"),
    ] {
        assert!(asks(text), "{text}");
    }
}

#[test]
fn an_interval_gives_a_clock_its_unit_and_keeps_its_gaps() {
    let rows =
        (0..300).filter(|row| !(100..150).contains(row)).map(|row| format!("{},30\n", 3 * row));
    let text = "frame,rtt\n".to_owned() + &String::from_iter(rows);

    assert_eq!(read_with(&text, &every(60)).unwrap().outages_s, [(6.0, 3.0)]);
}

#[test]
fn short_gaps_in_a_table_of_replies_are_outages() {
    assert_eq!(read(include_str!("files/short-outages.csv")).outages_s, [(3.0, 0.7), (7.45, 0.7)]);
}

#[test]
fn a_logger_that_waits_for_a_slow_reply_shows_no_outage() {
    let rows = (0..200)
        .map(|n| format!("{},{}\n", n * 50 + 400 * (n / 101), if n == 100 { 440 } else { 30 }));

    assert_eq!(read(&("time_ms,rtt\n".to_owned() + &String::from_iter(rows))).outages_s, []);
}

#[test]
fn a_hold_that_was_measured_one_way_keeps_its_length() {
    let text = table(500, 20, |sent| {
        Some(20 + if (5000..7000).contains(&sent) { 7000 - sent } else { 0 })
    });

    assert_eq!(read(&text.replace("rtt", "one_way_ms")).outages_s, [(5.0, 2.0)]);
}

#[test]
fn the_names_of_a_short_header_go_with_the_first_columns() {
    let summary = read(include_str!("files/short-header.txt"));

    assert_eq!((summary.samples, summary.spacing_ms, summary.span_s), (161, Some(55.0), Some(8.8)));
    assert!(summary.read_as.contains("\"delay(ms)\""), "{}", summary.read_as);
    assert!(refusal(b"time,rtt\n0,5,30,2\n1,31,5").contains("and to mark fractions"));
}

#[test]
fn numbers_that_are_no_delays_are_refused() {
    let flags = include_str!("files/zeros-and-ones.txt");
    let problem = refusal(flags.as_bytes());
    assert!(problem.contains("`loss` (--loss) of 0.01") && problem.contains("--unit"), "{problem}");
    assert!(refusal(b"t,ping\n0,1\n1,0\n2,1\n3,1").contains("`loss` (--loss) of 0.25"));
    let in_millis = RecordingOptions { unit: Some(Unit::Ms), ..every(1000) };
    assert_eq!(read_with(flags, &in_millis).unwrap().rtt_max_ms, Some(1.0));

    let times = String::from_iter((0..20).map(|n| format!("{n}.5\n")));
    for text in ["t,lost\n0,0\n1,1\n2,0", "t,fps\n0,60\n1,58\n2,61", "bytes\n64\n32\n64", &times] {
        assert!(refusal(text.as_bytes()).contains("--column"), "{text}");
    }
    for text in ["note: size=12ab\nnote: size=13ab", "seq=0 rtt=1.2ms rd=0.6ms"] {
        assert!(refusal(text.as_bytes()).contains("--format"), "{text}");
    }
}

#[test]
fn a_short_mahimahi_trace_is_known_by_its_name_or_asked_about() {
    let bytes = include_bytes!("files/fixed-rate.mahimahi");
    let rate = |name, format| {
        let options = RecordingOptions { format, ..RecordingOptions::default() };
        open(name, bytes, &options).map(|summary| summary.mean_mbit_per_s)
    };

    assert_eq!(rate("fixed-rate.mahimahi", None), Ok(Some(12.0)));
    assert_eq!(rate("12mbps", Some(Format::Mahimahi)), Ok(Some(12.0)));
    assert!(rate("12mbps", None).unwrap_err().contains("`format` (--format) as mahimahi or table"));
}

#[test]
fn a_gap_in_a_mahimahi_trace_is_an_outage() {
    let moments = (1..=300).filter(|n| !(100..170).contains(n)).map(|n| format!("{n}0\n"));

    assert_eq!(read(&String::from_iter(moments)).outages_s, [(1.0, 0.7)]);
}

#[test]
fn the_tables_of_test_connection_are_read_with_their_losses() {
    let old = "PS C:\\> Test-Connection game.example -Count 4 2>&1

Source        Destination     IPV4Address      IPV6Address       Bytes    Time(ms)
------        -----------     -----------      -----------       -----    --------
DESKTOP-8K... game.example    192.0.2.1                          32       20
Test-Connection : Testing connection to computer 'game.example' failed: Error due to lack of resources
At line:1 char:1
+ Test-Connection game.example -Count 4 2>&1
    + CategoryInfo          : ResourceUnavailable: (game.example:String) [Test-Connection], PingException

DESKTOP-8K... game.example    192.0.2.1        2001:db8::1       32       30
DESKTOP-8K... game.example                                       32       40";
    let new = "   Destination: game.example

Ping Source           Address                   Latency BufferSize Status
                                                   (ms)        (B)
---- ------           -------                   ------- ---------- ------
   1 DESK             192.0.2.1                      20         32 Success
   2 DESK             *                               0         32 TimedOut
   3 DESK             192.0.2.1                      30         32 Success
   4 DESK             192.0.2.1                      40         32 Success";

    for text in [old, new] {
        assert_eq!(
            (read(text).format, figures(text)),
            (Format::TestConnection, (4, Some(1), 30.0))
        );
        // It sends one probe a second at most, so the link is the fitted one at any interval.
        assert!(follow(r#"(trace: "trace")"#, text, 0..20)[0].iter().any(Option::is_some));
    }
    let coloured = new.replace("Latency", "\x1b[32;1mLatency\x1b[0m").replace("  ", "\u{a0} ");
    assert_eq!(figures(&coloured), (4, Some(1), 30.0));
    let without_errors = Vec::from_iter(old.lines().filter(|it| !it.contains("Test-"))).join("\n");
    assert_eq!(figures(&without_errors), (3, None, 30.0));
}

#[test]
fn a_negative_round_trip_of_irtt_gives_way_to_the_clients_own_stamps() {
    let trip = |sent: i64, took: i64, rtt: i64| {
        let [send, receive] = [sent, sent + took].map(|at| format!(r#"{{"monotonic": {at}000}}"#));
        format!(
            r#"{{"timestamps": {{"client": {{"send": {send}, "receive": {receive}}}}}, "delay": {{"rtt": {rtt}000}}}}"#
        )
    };
    let trips = [trip(1000, 250, 200), trip(11_000, 300, -700), trip(21_000, 450, 400)];

    assert_eq!(figures(&format!(r#"{{"round_trips": [{}]}}"#, trips.join(","))), (3, Some(0), 0.3));
}

#[test]
fn mtr_gives_the_last_hop_unless_another_is_asked_for() {
    let round = |n: u32| {
        let [near, silent, far, beyond] = [0, 1, 2, 3].map(|hop| 33_000 + 4 * n + hop);
        let last = if n == 1 { String::new() } else { format!("h 2 192.0.2.1\np 2 30000 {far}\n") };
        format!(
            "x 0 {near}\nh 0 10.0.0.1\nd 0 router\np 0 1000 {near}\nx 1 {silent}\nx 2 {far}\n\
             x 3 {beyond}\n{last}h 3 192.0.2.1\np 3 99000 {beyond}\n"
        )
    };
    let text = String::from_iter((0..4).map(round));
    let of_router = RecordingOptions { flow: Some("router".into()), ..every(1000) };

    assert_eq!(figures(&text), (4, Some(1), 30.0));
    assert_eq!(read_with(&text, &of_router).unwrap().rtt_median_ms, Some(1.0));
    assert_eq!(
        figures("h 0 10.0.0.1\np 0 1000\nh 1 192.0.2.1\np 1 30000\np 1 30000"),
        (2, None, 30.0)
    );
    // What mtr 0.95 printed for 12 rounds on a loopback address.
    assert_eq!(figures(include_str!("files/mtr.txt")).0, 12);
}

#[test]
fn an_option_that_would_have_no_effect_is_refused() {
    let mahimahi = String::from_iter((1..=20).map(|n| format!("{n}\n")));
    let flow = RecordingOptions { flow: Some("a".into()), ..RecordingOptions::default() };
    let interval =
        RecordingOptions { interval: Some(Time::from_secs(1)), ..RecordingOptions::default() };

    assert!(read_with(&mahimahi, &interval).unwrap_err().contains("no flow or interval"));
    assert!(read_with("t,rtt\n0,30\n1,30", &flow).unwrap_err().contains("no flow to choose"));
}
