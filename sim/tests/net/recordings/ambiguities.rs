//! Files that could be read in two ways are read in the right one, or refused with the option that
//! settles it.

use waylay::coop::Coop;
use waylay::net::{RecordingOptions, Summary};
use waylay::run::Scenario;
use waylay::scenario::Draft;
use waylay::value::MemoryFiles;

use super::{every, figures, read, read_with};

/// A table with `header`, and a `row` for each number up to `count`.
fn rows(header: &str, count: u32, row: impl Fn(u32) -> String) -> String {
    format!("{header}\n{}", String::from_iter((0..count).map(|n| row(n) + "\n")))
}

#[track_caller]
fn assert_refused(text: &str, mentions: &[&str]) {
    let problem = read_with(text, &RecordingOptions::default()).expect_err(text);
    assert!(mentions.iter().all(|it| problem.contains(it)), "{problem}");
}

#[track_caller]
fn with_columns(text: &str, column: &str) -> Summary {
    let options = RecordingOptions { column: Some(column.into()), ..RecordingOptions::default() };
    read_with(text, &options).unwrap()
}

#[track_caller]
fn of_flow(text: &str, flow: &str) -> (usize, Option<f64>, Option<f64>) {
    let summary = read_with(text, &RecordingOptions { flow: Some(flow.into()), ..every(1000) });
    summary.map(|it| (it.samples, it.loss, it.rtt_median_ms)).unwrap()
}

#[test]
fn a_column_that_only_sounds_like_a_delay_is_passed_over() {
    let table =
        |other: &str, own: &str| rows(&format!("t,{other},{own}"), 9, |n| format!("{n},7,30"));
    for other in [
        "round",
        "rtt_var_ms",
        "input_delay",
        "LatencyJitter",
        "ping_count",
        "lag_frames",
        "queue_delay",
    ] {
        assert_eq!(read(&table(other, "ping")).rtt_median_ms, Some(30.0), "{other}");
    }
    for (other, own) in [("delay", "rtt"), ("rtt_max", "Round trip (ms)"), ("response", "latency")]
    {
        assert_eq!(read(&table(other, own)).rtt_median_ms, Some(30.0), "{other}");
    }
    assert_eq!(figures("Ping,Latency\n1,30\n2,20\n3,40"), (3, Some(0), 30.0));

    for other in ["delay", "latency", "server_rtt"] {
        assert_refused(&table(other, "ping"), &["which column", "--column"]);
        assert_eq!(with_columns(&table(other, "ping"), "ping").rtt_median_ms, Some(30.0));
    }
    for alone in ["rtt_var_ms", "input_delay", "frame_time_ms", "round"] {
        assert_refused(&format!("t,{alone}\n0,7\n1,8"), &["which column"]);
    }
}

#[test]
fn a_lost_probe_is_charged_to_the_host_that_its_row_names() {
    // a loses nothing, b its first two of ten, and c every one.
    let text = rows("t,host,rtt", 30, |n| match n % 3 {
        0 => format!("{},a,20", n / 3),
        1 => format!("{},b,{}", n / 3, if n < 6 { "" } else { "90" }),
        _ => format!("{},c,timeout", n / 3),
    });
    assert_refused(&text, &["holds 3 flows"]);
    assert_eq!(of_flow(&text, "a"), (10, None, Some(20.0)));
    assert_eq!(of_flow(&text, "b"), (10, Some(0.2), Some(90.0)));

    assert_refused(&text.replace(",c,", ",,"), &["names no flow"]);
    let routed = "Destination,Address,Latency,Status\nx,192.0.2.1,30,Success\n\
        x,10.0.0.1,0,DestinationHostUnreachable\nx,,0,TimedOut\nx,192.0.2.1,30,Success";
    assert_eq!(figures(routed), (4, Some(2), 30.0));
}

#[test]
fn a_lost_probe_in_a_log_is_not_charged_to_another_host() {
    let powershell = "Source Destination IPV4Address Bytes Time(ms)\nPC a 192.0.2.1 32 20\n\
        Test-Connection : Testing connection to computer 'b' failed\nPC b 192.0.2.2 32 90";
    assert_eq!(of_flow(powershell, "a"), (1, None, Some(20.0)));
    assert_eq!(of_flow(powershell, "b"), (2, Some(0.5), Some(90.0)));

    let [a, b] =
        [1, 2].map(|host| format!("Reply from 192.0.2.{host}: bytes=32 time=9ms TTL=57\n"));
    assert_refused(&format!("{a}{b}{a}Request timed out.\n{a}{b}"), &["names no flow"]);
}

#[test]
fn hosts_are_told_apart_whatever_their_column_is_called() {
    // In turn or one after the other, with a clock that they share or one that runs on.
    let table =
        |name: &str, hosts: [&str; 2], host: fn(u32) -> u32, time: fn(u32) -> u32, apart: u32| {
            rows(&format!("time_ms,{name},rtt"), 40, |n| {
                format!("{},{},{}", 50 * time(n), hosts[host(n) as usize], 20 + apart * host(n))
            })
        };
    for (text, second, median) in [
        (table("dst", ["a", "b"], |n| n % 2, |n| n, 0), "b", 20.0),
        (table("ip_addr", ["1", "2"], |n| n / 20, |n| n, 0), "2", 20.0),
        (table("Ziel", ["192.0.2.1", "192.0.2.2"], |n| n / 20, |n| n, 0), "192.0.2.2", 20.0),
        (table("to", ["eu.example", "us.example"], |n| n % 2, |n| n, 0), "us.example", 20.0),
        (table("sock", ["5", "6"], |n| n % 2, |n| n / 2, 0), "6", 20.0),
        (table("city", ["Paris", "Tokyo"], |n| n / 20, |n| n, 200), "Tokyo", 220.0),
    ] {
        assert_refused(&text, &["holds 2 flows", "--flow", "flow=none"]);
        assert_eq!(of_flow(&text, second), (20, None, Some(median)), "{text}");
        assert_eq!(with_columns(&text, "flow=none").samples, 40);
    }

    let weapons = table("weapon", ["axe", "bow"], |n| n % 2, |n| n, 1);
    assert_eq!(read(&weapons).samples, 40);
    assert_eq!(read(&table("server_fps", ["30", "60"], |n| n / 20, |n| n, 99)).samples, 40);
    let chosen = RecordingOptions {
        column: Some("flow=weapon".into()),
        flow: Some("bow".into()),
        ..every(100)
    };
    assert_eq!(read_with(&weapons, &chosen).unwrap().rtt_median_ms, Some(21.0));
}

/// Twenty probes, of which two are `lost` by the column `name`. Their delays look like any other.
fn marked(name: &str, fine: &str, lost: &str) -> String {
    rows(&format!("t,rtt,{name}"), 20, |n| {
        format!("{n},{},{}", 30 + n % 3, if n % 10 == 4 { lost } else { fine })
    })
}

#[test]
fn a_column_of_marks_is_heeded_under_any_of_its_names() {
    for (name, fine, lost) in [
        ("loss", "0", "1"),
        ("packet_loss_pct", "0", "100"),
        ("success", "true", "false"),
        ("ok", "1", "0"),
        ("is_received", "Y", "N"),
        ("timeout", "0", "1"),
        ("TimedOut", "FALSE", "TRUE"),
        ("error", "", "connection reset"),
        ("status", "ok", "error"),
        ("result", "200", "FAIL"),
        ("note", "", "Request timed out"),
    ] {
        assert_eq!(read(&marked(name, fine, lost)).loss, Some(0.1), "{name}");
    }
    for (name, usual, rare) in [
        ("timeout", "1000", "1000"),
        ("error", "0.25", "0.5"),
        ("frames_dropped", "0", "1"),
        ("status", "200", "200"),
    ] {
        assert_eq!(read(&marked(name, usual, rare)).loss, None, "{name}");
    }
}

#[test]
fn marks_that_are_not_clear_are_asked_about() {
    for (name, fine, lost) in [
        ("status", "0", "11010"),
        ("status", "gut", "Fehlschlag"),
        ("error", "0", "110"),
        ("success", "tak", "nie"),
        ("loss_pct", "0", "1"),
    ] {
        let text = marked(name, fine, lost);
        assert_refused(&text, &[&format!("status={name}:VALUE"), "status=none"]);
        assert_eq!(with_columns(&text, &format!("status={name}:{fine}")).loss, Some(0.1));
        assert_eq!(with_columns(&text, "rtt,status=none").loss, None);
    }
}

#[test]
fn a_log_still_follows_a_table_whose_marks_would_now_be_asked_about() {
    let draft = Draft::parse(r#"(peers: ["a", "b"], duration: "1s", network: (trace: "t.csv"))"#);
    let files = MemoryFiles::from_iter([("t.csv", marked("x", "0.5", "2.5"))]);
    let scenario = Scenario::<Coop>::load(&draft.unwrap(), &files).unwrap();
    let mut header = scenario.header(0);
    header.files[0].1 = marked("loss", "0.5", "2.5").into();

    let again = Scenario::<Coop>::of_log(&header).unwrap();

    assert_eq!(again.run(0, &mut ()).digest, scenario.run(0, &mut ()).digest);
}

#[test]
fn a_column_that_only_sounds_like_a_time_is_no_clock() {
    let table = |name: &str, cell: fn(u32) -> u32, clock: &str| {
        rows(&format!("{name},{clock},rtt"), 21, |n| format!("{},{},30", cell(n), 50 * n))
    };
    type Cell = fn(u32) -> u32;
    let others: [(&str, Cell); 5] = [
        ("bytes_sent", |n| 1200 * n),
        ("sent", |n| n),
        ("frame_time_ms", |n| 16 + n % 2),
        ("delta_time", |_| 16),
        ("time", |n| 16 + n % 2),
    ];
    for (name, cell) in others {
        assert_eq!(read(&table(name, cell, "elapsed_ms")).span_s, Some(1.0), "{name}");
    }
    for (name, cell) in &others[..4] {
        assert_eq!(read(&table(name, *cell, "x")).span_s, None, "{name}");
    }
    let durations = table("time", others[4].1, "x");
    assert_refused(&durations, &["goes up and down", "time=NAME"]);
    assert_eq!(with_columns(&durations, "time=x:s").span_s, Some(1000.0));
    assert_eq!(with_columns(&durations, "time=none").span_s, None);
}

#[test]
fn a_wrong_choice_of_columns_says_why() {
    for (column, cause) in [
        ("tmie=t", "did you mean \"time\""),
        ("time=clock", "no column is called \"clock\""),
        ("time=t:weeks", "not a unit of time"),
        ("status=t", "status=t:VALUE"),
        ("rtt,delay=t", "given twice"),
    ] {
        let options = RecordingOptions { column: Some(column.into()), ..every(1000) };
        let problem = read_with("t,rtt\n0,30\n1,31", &options).unwrap_err();
        assert!(problem.contains(cause), "{problem}");
    }
}

#[test]
fn bare_stamps_have_the_same_unit_before_lines_as_in_a_table() {
    let both = |step: u32| {
        let reply =
            |n: u32| format!("[{}] 64 bytes from 192.0.2.1: icmp_seq={n} time=30 ms", step * n);
        [rows("", 21, reply), rows("time,rtt", 21, |n| format!("{},30", step * n))]
    };
    for (step, span) in [(1, Some(20.0)), (50, Some(1.0)), (1000, Some(20.0)), (30, None)] {
        assert_eq!(both(step).map(|text| read(&text).span_s), [span; 2], "{step}");
    }
    assert_eq!(both(30).map(|text| read_with(&text, &every(30)).unwrap().span_s), [Some(0.6); 2]);
}

#[test]
fn a_narrow_sequence_number_hides_no_outage_when_it_wraps() {
    // 3,000 probes, 20 ms apart. Only replies have a row.
    let table = |modulus: u32,
                 lost: &std::ops::Range<u32>,
                 row: fn(u32, u32) -> String,
                 header: &str| {
        rows(header, 3000, |n| if lost.contains(&n) { String::new() } else { row(n, n % modulus) })
    };
    for modulus in [256, 1024] {
        for (lost, outage) in
            [(1000..1100, (20.0, 2.0)), (1000..1600, (20.0, 12.0)), (990..1024, (19.8, 0.68))]
        {
            let timed =
                table(modulus, &lost, |n, seq| format!("{},{seq},30", 20 * n), "time_ms,seq,rtt");
            assert_eq!((read(&timed).samples, read(&timed).outages_s), (3000, vec![outage]));
        }
    }
    let untimed = table(256, &(1000..1100), |_, seq| format!("{seq},30"), "seq,rtt");
    let signed = table(256, &(1100..1200), |_, seq| format!("{},30", seq as i8), "seq,rtt");
    assert_eq!(read_with(&untimed, &every(20)).unwrap().outages_s, [(20.0, 2.0)]);
    assert_eq!(read_with(&signed, &every(20)).unwrap().outages_s, [(22.0, 2.0)]);

    // Two runs of 200 with a pause between them are no wrap.
    let runs =
        rows("time_ms,seq,rtt", 400, |n| format!("{},{},30", 20 * n + n / 200 * 9000, n % 200));
    assert_eq!((read(&runs).samples, read(&runs).loss), (400, Some(0.0)));
}

#[test]
fn a_first_row_with_no_sequence_number_adds_no_loss() {
    // Ten probes, numbered from 100.
    for (first, loss) in [(",30", 0.0), ("-1,timeout", 0.1)] {
        let row = |n| if n == 0 { first.to_owned() } else { format!("{},30", 100 + n) };

        let summary = read_with(&rows("seq,rtt", 10, row), &every(20)).unwrap();

        assert_eq!((summary.samples, summary.loss), (10, Some(loss)), "{first}");
    }
}

#[test]
fn stray_text_in_a_windows_log_is_no_loss() {
    let english = |line: &str| {
        let reply = "Reply from 192.0.2.1: bytes=32 time=30ms TTL=57";
        format!(
            "Pinging 192.0.2.1 with 32 bytes of data:\n{reply}\n{line}\n{reply}\nGeneral failure.\n"
        )
    };
    for stray in
        ["moved to the kitchen", "Restarted the router.", "Second half:", "note: size=12ms"]
    {
        assert_eq!(figures(&english(stray)), (3, Some(1), 30.0), "{stray}");
    }

    let routed = english("Reply from 10.0.0.1: Source quench received.");
    assert_eq!(figures(&routed), (4, Some(2), 30.0));

    let german = |lines: &str, statistics: &str| {
        let reply = "Antwort von 192.0.2.1: Bytes=32 Zeit=30ms TTL=57";
        format!("Ping wird ausgeführt für 192.0.2.1:\n{reply}\n{lines}\n{reply}\n{statistics}")
    };
    let sent = |count| {
        format!(
            "Ping-Statistik für 192.0.2.1:\nPakete: Gesendet = {count}, Empfangen = 2, Verloren = 0"
        )
    };
    assert_eq!(figures(&german("Router neu gestartet.", &sent(2))), (2, Some(0), 30.0));
    assert_eq!(figures(&german("Allgemeiner Fehler.", &sent(3))), (3, Some(1), 30.0));
    assert_eq!(
        figures(&german("Allgemeiner Fehler.\nAllgemeiner Fehler.", "")),
        (4, Some(2), 30.0)
    );
    assert_refused(&german("Router neu gestartet.", ""), &["cannot tell whether", "--format"]);
}

#[test]
fn mtr_takes_no_router_for_a_destination_that_is_silent() {
    // The third hop is probed in the first `rounds` only, and never answers.
    let log = |rounds: u32| {
        rows("", 10, |n| {
            let [a, b, c] = [0, 1, 2].map(|hop| 33_000 + 3 * n + hop);
            let beyond = if n < rounds { format!("x 2 {c}") } else { String::new() };
            format!(
                "x 0 {a}\nh 0 10.0.0.1\np 0 1000 {a}\nx 1 {b}\nh 1 192.0.2.1\np 1 9000 {b}\n{beyond}"
            )
        })
    };
    assert_refused(&log(10), &["destination never answers", "--flow", "192.0.2.1"]);
    assert_eq!(of_flow(&log(10), "192.0.2.1"), (10, Some(0.0), Some(9.0)));
    assert_eq!(figures(&log(1)), (10, Some(0), 9.0));
}
