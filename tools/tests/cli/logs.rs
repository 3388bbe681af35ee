use crate::Project;

fn with_log() -> Project {
    let project = Project::new();
    project.waylay("run scenarios/duel.ron --log a.waylog").expect(0, "passed");
    project
}

#[test]
fn two_processes_write_the_same_log_from_any_folder() {
    let (project, elsewhere) = (with_log(), Project::new());

    elsewhere.waylay("run ./scenarios/duel.ron --seed 0 --log logs/b.waylog").expect(0, "passed");

    assert!(project.read("a.waylog") == elsewhere.read("logs/b.waylog"));
}

#[test]
fn a_log_replays_and_shows_without_its_scenario() {
    let project = with_log();
    project.write("scenarios/duel.ron", "gone");

    project.waylay("replay a.waylog").expect(0, "verified");
    project.waylay("replay a.waylog --inputs-only").expect(0, "verified");
    project.waylay("show a.waylog").expect(0, "Changed(property: \"gold\", from: 0, to: 5)");
    project.waylay("show a.waylog --packets").expect(0, "to ben: lockstep");
    project.waylay("show a.waylog --scenario").expect(0, "latency: \"40ms\"");
    assert_ne!(
        project.waylay("show a.waylog --state 10").out,
        project.waylay("show a.waylog --state 100").out
    );
    project.waylay("show a.waylog --state 9999").expect(2, "no tick 9999");
}

#[test]
fn json_lines_have_every_packet_that_was_counted() {
    let lines = with_log().waylay("show a.waylog --json --packets").out;

    let records: Vec<serde_json::Value> =
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let metrics = &records.last().unwrap()["metrics"];
    assert_eq!(
        metrics["net.packets_sent"],
        records.iter().filter(|record| record["record"] == "packet").count()
    );
    assert_eq!(
        metrics["net.packets_lost"],
        records.iter().filter(|record| record["fate"] == "lost").count()
    );
    assert!(
        records.iter().any(|record| record["name"] == "Changed" && record["fields"]["to"] == 5)
    );
}

#[test]
fn a_log_that_is_cut_short_shows_what_it_has_and_never_verifies() {
    let project = Project::new();
    project.waylay("run scenarios/duel.ron --set duration=2m --log a.waylog");
    let log = project.read("a.waylog");
    project.write("cut.waylog", &log[..log.len() / 2]);

    assert!(project.waylay("show cut.waylog").expect(2, "cut short").out.contains("Changed"));
    assert_eq!(
        project.waylay("replay cut.waylog --json").expect(2, "cut short").json()["verified"],
        false
    );
    project.waylay("diff a.waylog cut.waylog").expect(2, "cut.waylog: the log is cut short");
    project.waylay("replay scenarios/duel.ron").expect(2, "not a Waylay log");
}

#[test]
fn diff_says_what_was_run_otherwise_and_where_it_first_shows() {
    let project = with_log();
    project.waylay("run scenarios/duel.ron --set script.0.0=2s --log b.waylog").expect(0, "passed");

    project.waylay("diff a.waylog a.waylog").expect(0, "the same");
    let report =
        project.waylay("diff a.waylog b.waylog").expect(1, "the runs first differ at 1s").out;
    assert!(
        report.lines().any(|line| line.starts_with('+') && line.contains("At(\"2s\"")),
        "{report}"
    );
}

#[test]
fn replay_goes_on_past_the_first_difference_and_lists_the_rest() {
    use waylay::log::{Reader, Record, Sink, Writer};

    let project = Project::new();
    project.run(0, "waylay run scenarios/duel.ron --log a.waylog");
    let bytes = project.read("a.waylog");
    let (log, mut copy) = (Reader::new(&*bytes).unwrap(), Writer::new(Vec::new()));
    copy.record(&Record::Header(log.header().clone().into()));
    for mut record in log.map(Result::unwrap) {
        match &mut record {
            Record::Tick(_, tick) if matches!(tick.tick.0, 7 | 50..60) => tick.checksum = Some(1),
            Record::Packet(transit, hash) if transit.sent.as_secs_f64() > 2.0 => *hash = [0; 4],
            _ => {}
        }
        copy.record(&record);
    }
    project.write("b.waylog", copy.finish().unwrap());

    let all = |flags| {
        project.run(1, &format!("waylay replay b.waylog --json {flags}")).json()["difference"]["all"].clone()
    };
    assert_eq!(
        all(""),
        serde_json::json!(["tick 7", "ticks 50 to 59", "packets or events from 2s to 3s"])
    );
    assert_eq!(all("--inputs-only"), serde_json::json!(["tick 7", "ticks 50 to 59"]));
}
