//! The arrivals of one UDP flow, from pcap, pcapng and Wireshark's CSV.

use std::path::Path;

use waylay::coop::Coop;
use waylay::kernel::Stream;
use waylay::net::{Format, RecordingOptions, Summary};
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;

use super::frames::{ETHERNET, Packet, Style, ip, udp};
use super::{every, follow, open};

const SERVER: &str = "192.0.2.1:7777";
const CLIENT: &str = "10.0.0.2:50000";

fn flow(name: &str) -> RecordingOptions {
    RecordingOptions { flow: Some(name.into()), ..RecordingOptions::default() }
}

/// When the packets of 3,000 ticks of 20 ms arrive, in microseconds. `fate` gives the milliseconds
/// that each packet of a tick takes, and has a stream of random numbers.
fn arrivals(mut fate: impl FnMut(i64, &mut Stream) -> Vec<f64>) -> Vec<i64> {
    let mut luck = Stream::named(1, "capture", "");
    let tick =
        |n: i64| fate(n, &mut luck).into_iter().map(move |ms| 20_000 * n + (ms * 1e3) as i64);
    let mut times = Vec::from_iter((0..3000).flat_map(tick));
    times.sort_unstable();
    times
}

/// From 30 to 40 ms, so with a standard deviation of 2.89.
fn delay(luck: &mut Stream) -> f64 {
    30.0 + 10.0 * luck.unit()
}

/// A match with a blackout of 0.7 s from 10 s, and a hold of 2 s from 30 s.
fn troubled() -> Vec<i64> {
    arrivals(|n, luck| match n {
        500..535 => vec![],
        1500..1600 => vec![35.0 + 20.0 * (1600 - n) as f64 + 0.01 * (n - 1600) as f64],
        _ => vec![delay(luck)],
    })
}

/// Packets of 100, 200 and 300 bytes in turn.
fn packets(times: &[i64], from: &str, to: &str) -> Vec<Packet> {
    let payload = |n: usize| b"secret!!!!".repeat(10 * (1 + n % 3));
    times.iter().enumerate().map(|(n, &time)| (time, udp(from, to, &payload(n)))).collect()
}

fn summary(times: &[i64], options: &RecordingOptions) -> Result<Summary, String> {
    open("f", &Style::USUAL.pcap(&packets(times, SERVER, CLIENT)), options)
}

#[track_caller]
fn assert_near(found: Option<f64>, right: f64, within: f64) {
    assert!((found.unwrap() - right).abs() <= within, "{found:?} is not {right}");
}

#[test]
fn arrivals_give_jitter_outages_and_sizes_and_say_what_they_cannot() {
    let summary = summary(&troubled(), &RecordingOptions::default()).unwrap();

    assert_eq!((summary.format, summary.samples), (Format::Capture, 2965));
    assert_near(summary.spacing_ms, 20.0, 0.02);
    assert_near(summary.jitter_ms, 2.89, 0.2);
    assert_eq!(summary.outages_s.len(), 2);
    for (found, right) in summary.outages_s.iter().zip([(10.0, 0.7), (30.0, 2.0)]) {
        assert_near(Some(found.0), right.0, 0.02);
        assert_near(Some(found.1), right.1, 0.02);
    }
    assert_eq!((summary.packet_bytes_median, summary.packet_bytes_max), (Some(200), Some(300)));
    assert_near(summary.bytes_per_s, 2965.0 * 200.0 / 60.0, 10.0);
    assert_eq!((summary.loss, summary.rtt_median_ms), (None, None));
    assert!(
        !summary.link.contains("latency") && summary.unknown[0].contains("`latency` (--latency)")
    );
}

#[test]
fn the_habits_of_a_sender_are_not_taken_for_jitter() {
    type Fate = fn(i64, &mut Stream) -> Vec<f64>;
    let habits: [(&str, Fate); 7] = [
        ("one in ten is missing", |_, luck| {
            Vec::from_iter(Some(delay(luck)).filter(|_| luck.chance(0.9)))
        }),
        ("its clock is slow", |n, luck| vec![delay(luck) + 0.5 * n as f64]),
        ("three packets a tick", |_, luck| {
            let first = delay(luck);
            vec![first, first + 0.3, first + 0.6]
        }),
        ("one packet or two", |n, luck| vec![delay(luck); 1 + (n % 3 / 2) as usize]),
        ("a few out of turn, and a few missing", |n, luck| match n % 200 {
            50 => vec![],
            150 => vec![35.0, 44.0],
            149 | 151 | 152 => vec![35.0],
            _ => vec![delay(luck)],
        }),
        ("one in ten out of turn, and a few missing", |n, luck| {
            let extra = Some(30.0 + 20.0 * luck.unit()).filter(|_| luck.chance(0.1));
            Some(delay(luck)).filter(|_| n % 100 != 50).into_iter().chain(extra).collect()
        }),
        ("it idles in a lobby first", |n, luck| {
            Vec::from_iter((n >= 500 || n % 25 == 0).then(|| delay(luck)))
        }),
    ];
    for (habit, fate) in habits {
        let summary = summary(&arrivals(fate), &RecordingOptions::default()).expect(habit);

        assert!((2.5..3.5).contains(&summary.jitter_ms.unwrap()), "{habit}: {summary:?}");
        assert_eq!(summary.outages_s, [], "{habit}");
    }
    let lossy = arrivals(|n, luck| Vec::from_iter((n % 50 != 25).then(|| delay(luck))));
    let unknown = summary(&lossy, &RecordingOptions::default()).unwrap().unknown;
    assert!(unknown[1].contains(" 2% of ticks"), "{unknown:?}");
}

#[test]
fn jitter_that_is_longer_than_a_tick_is_still_found() {
    // Uniform over 40 ms, so with a standard deviation of 11.5 if no packet overtook another.
    let mut last = 0.0;
    let mut delays = Vec::new();
    let times = arrivals(|_, luck| {
        last = f64::max(40.0 * luck.unit(), last - 19.9);
        delays.push(last);
        vec![last]
    });
    let mean = delays.iter().sum::<f64>() / 3000.0;
    let deviation =
        (delays.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>() / 3000.0).sqrt();

    assert_near(summary(&times, &RecordingOptions::default()).unwrap().jitter_ms, deviation, 1.0);
}

#[test]
fn heavy_loss_does_not_lengthen_a_tick_that_jitter_hides() {
    let times =
        arrivals(|_, luck| Vec::from_iter(luck.chance(0.9).then(|| 40.0 + 6.0 * luck.normal())));

    assert_near(summary(&times, &RecordingOptions::default()).unwrap().spacing_ms, 20.0, 0.1);
}

#[test]
fn a_flow_that_is_sent_on_some_of_a_servers_frames_has_its_own_tick() {
    for (rate, frames) in [(20, 64), (30, 64), (25, 64), (20, 50), (20, 128), (24, 60)] {
        for loss in [0.0, 0.03] {
            // Each packet goes on the first frame at or after its time.
            let mut luck = Stream::named(1, "capture", "");
            let sent = (0..2000).map(|n: i64| (n * frames + rate - 1) / rate * 1_000_000 / frames);
            let arrival = |sent| (!luck.chance(loss)).then(|| sent + (2000.0 * luck.unit()) as i64);
            let times = Vec::from_iter(sent.filter_map(arrival));

            let summary = summary(&times, &RecordingOptions::default()).unwrap();
            assert_near(summary.spacing_ms, 1000.0 / rate as f64, 0.1);
        }
    }
}

#[test]
fn a_sender_with_no_tick_is_refused_unless_it_is_given_one() {
    let times = arrivals(|_, luck| Vec::from_iter(luck.chance(0.3).then(|| 20.0 * luck.unit())));

    assert!(summary(&times, &RecordingOptions::default()).unwrap_err().contains("--interval"));
    assert_near(summary(&times, &every(20)).unwrap().spacing_ms, 20.0, 0.5);
}

#[test]
fn every_kind_of_capture_gives_the_same_figures() {
    let times = &troubled()[400..700];
    let figures = |bytes: &[u8]| {
        let summary = open("f", bytes, &RecordingOptions::default()).unwrap();
        format!("{:?}", Summary { read_as: String::new(), ..summary })
    };
    let right = figures(&Style::USUAL.pcap(&packets(times, SERVER, CLIENT)));

    let links = [0, 101, 108, 113, 276].map(|link| Style { link, ..Style::USUAL });
    let others = [
        Style { link: ETHERNET, tags: 1, has_nanos: true, ..Style::USUAL },
        Style { tags: 2, is_big_endian: true, ..Style::USUAL },
        Style { snap: 62, ..Style::USUAL },
    ];
    for (from, to) in [(SERVER, CLIENT), ("[2001:db8::1]:7777", "[2001:db8::2]:50000")] {
        let packets = packets(times, from, to);
        for style in links.iter().chain(&others) {
            assert_eq!(figures(&style.pcap(&packets)), right, "{style:?}");
            assert_eq!(figures(&style.pcapng(&packets)), right, "{style:?}");
        }
    }

    type Row = fn(usize, f64, usize) -> String;
    let exports: [(&str, Row); 4] = [
        (r#""No.","Time","Source","Destination","Protocol","Length","Info""#, |n, time, bytes| {
            // Wireshark takes some packets for those of another protocol.
            let (protocol, info) = if n % 7 == 0 {
                ("DCERPC", "Ping: seq: 1".into())
            } else {
                ("UDP", format!("7777  >  50000 Len={bytes}"))
            };
            format!(
                r#""{n}","{time:.6}","192.0.2.1","10.0.0.2","{protocol}","{}","{info}""#,
                bytes + 42
            )
        }),
        ("No.;Time;Source;Destination;Protocol;Length;Info", |n, time, bytes| {
            let time = format!("2026-03-04 12:00:{time:09.6}").replace('.', ",");
            format!("{n};{time};game.example;desk;UDP;{};cbt(7777) → 50000 Len={bytes}", bytes + 42)
        }),
        ("No.,Time,Source,Destination,Protocol,Length,Info", |n, time, bytes| {
            format!(
                "{n},{time:.6},2001:db8::1,2001:db8::2,QUIC,{},Protected Payload (KP0)",
                bytes + 62
            )
        }),
        (
            "frame.time_epoch\tip.src\tip.dst\tudp.srcport\tudp.dstport\tudp.length",
            |_, time, bytes| {
                format!("17000000{time:09.6}\t192.0.2.1\t10.0.0.2\t7777\t50000\t{}", bytes + 8)
            },
        ),
    ];
    for (header, row) in exports {
        let rows = times
            .iter()
            .enumerate()
            .map(|(n, &at)| row(n, at as f64 / 1e6, 100 * (1 + n % 3)) + "\n");
        assert_eq!(
            figures(format!("{header}\n{}", String::from_iter(rows)).as_bytes()),
            right,
            "{header}"
        );
    }
}

#[test]
fn the_first_fragment_of_a_packet_stands_for_all_of_it() {
    let fragments = |time: i64| {
        let whole = udp(SERVER, CLIENT, &[7; 2000]);
        let part = |bytes: &[u8], flags: u16| {
            let mut packet = ip([192, 0, 2, 1].into(), [10, 0, 0, 2].into(), 17, bytes);
            packet[6..8].copy_from_slice(&flags.to_be_bytes());
            (time, packet)
        };
        [part(&whole[20..1500], 0x2000), part(&whole[1500..], 1480 / 8)]
    };
    let bytes = Style::USUAL.pcap(&Vec::from_iter((0..50).flat_map(|n| fragments(20_000 * n))));

    let summary = open("f", &bytes, &RecordingOptions::default()).unwrap();

    assert_eq!((summary.samples, summary.packet_bytes_max), (50, Some(2000)));
}

#[test]
fn a_capture_that_is_cut_short_is_read_as_far_as_it_goes() {
    let packets = packets(&troubled()[..100], SERVER, CLIENT);
    for bytes in [Style::USUAL.pcap(&packets), Style::USUAL.pcapng(&packets)] {
        let summary = open("f", &bytes[..bytes.len() - 30], &RecordingOptions::default()).unwrap();

        assert!(summary.samples == 99 && summary.read_as.contains("cut short"), "{summary:?}");
    }
}

#[test]
fn a_capture_with_nothing_to_read_says_why() {
    let packets = packets(&troubled()[..100], SERVER, CLIENT);
    let tcp = [(0, ip([192, 0, 2, 1].into(), [10, 0, 0, 2].into(), 6, &[0; 20]))];
    let mut damaged = Style::USUAL.pcap(&packets);
    damaged[24 + 158 + 11] = 0x7f;
    for (bytes, cause) in [
        (Style::USUAL.pcap(&tcp), "no UDP packets"),
        (Style { link: 127, ..Style::USUAL }.pcap(&packets), "RADIOTAP"),
        (damaged, "damaged after 1 packets"),
        (Style::USUAL.pcap(&packets[..5]), "over its 5 packets"),
    ] {
        let problem = open("f", &bytes, &RecordingOptions::default()).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}

/// Both directions of a match, and a look-up of a name.
fn with_others() -> Vec<u8> {
    let times = troubled();
    let (down, up) = (packets(&times, SERVER, CLIENT), packets(&times[..40], CLIENT, SERVER));
    let mut all = [down, up, packets(&[5], "10.0.0.2:40000", "198.51.100.53:53")].concat();
    all.sort();
    Style::USUAL.pcapng(&all)
}

#[test]
fn several_flows_are_listed_and_one_is_chosen_by_its_sender() {
    let bytes = with_others();

    let problem = open("f", &bytes, &RecordingOptions::default()).unwrap_err();

    let list = "192.0.2.1:7777 to 10.0.0.2:50000 (2965 packets), 10.0.0.2:50000 to 192.0.2.1:7777 (40 packets)";
    assert!(problem.contains(list) && problem.contains("such as \"192.0.2.1:7777\""), "{problem}");
    for name in [SERVER, "192.0.2.1", "7777", "192.0.2.1:7777 to 10.0.0.2:50000"] {
        assert_eq!(open("f", &bytes, &flow(name)).unwrap().samples, 2965);
    }
    assert_eq!(open("f", &bytes, &flow("10.0.0.2")).unwrap().samples, 40);
}

#[test]
fn what_dumpcap_and_tshark_wrote_of_one_capture_agrees() {
    // 200 ticks of 20 ms on a loopback address, of which 35 in a row sent nothing; and 20 pings.
    let files: [&[u8]; 2] =
        [include_bytes!("files/dumpcap.pcapng.gz"), include_bytes!("files/tshark.csv.gz")];
    let [captured, exported] = files.map(|bytes| open("f", bytes, &flow("7777")).unwrap());

    assert_eq!(
        (captured.samples, captured.packet_bytes_median, captured.outages_s.len()),
        (165, Some(150), 1)
    );
    assert_near(Some(captured.outages_s[0].1), 0.7, 0.01);
    assert_near(exported.jitter_ms, captured.jitter_ms.unwrap(), 0.01);
    for bytes in files {
        assert_eq!(open("f", bytes, &flow("[::1]:7778")).unwrap().samples, 200);
        let pings = open("f", bytes, &flow("127.0.0.4")).unwrap();
        assert_eq!((pings.samples, pings.loss), (20, Some(0.0)));
    }
}

#[test]
fn a_link_adds_a_captures_jitter_and_outages_to_its_own_latency() {
    let times = arrivals(|n, _| match n {
        500..535 => vec![],
        100 => vec![38.5],
        _ => vec![30.0],
    });
    let bytes = Style::USUAL.pcap(&packets(&times, SERVER, CLIENT));

    let delays = follow(
        r#"(trace: "trace", latency: "70ms")"#,
        &bytes,
        [1000, 2010, 10_300, 10_800].into_iter(),
    );

    assert_eq!(delays, [[Some(70), Some(78), None, Some(70)]; 2]);
}

#[test]
fn a_log_holds_only_the_flows_that_were_followed() {
    let text = r#"(peers: ["a", "b"], duration: "1s", network: (links: [
        (from: "a", trace: (file: "match.pcapng", flow: "7777", format: capture)),
        (from: "b", trace: (file: "match.pcapng", flow: "50000")),
    ]))"#;
    let files = MemoryFiles::from_iter([("s.ron", text.into()), ("match.pcapng", with_others())]);
    let draft = Draft::read(&files, Path::new("s.ron")).unwrap();
    let scenario = Scenario::<Coop>::load(&draft, &files).unwrap();

    let header = scenario.header(0);
    let again = Scenario::<Coop>::of_log(&header).unwrap();

    let rows = Vec::from_iter(header.files.iter().map(|(_, text)| text.lines().count() - 1));
    assert_eq!(rows, [2965, 40]);
    assert!(
        header.files.iter().all(|(_, text)| !text.contains("secret") && !text.contains("198.51"))
    );
    assert_eq!(again.header(0), header);
    assert_eq!(again.run(0, &mut ()).digest, scenario.run(0, &mut ()).digest);
}
