//! `waylay compare`, run as a user runs it.

use serde_json::Value;
use waylay::kernel::{Stream, Time};
use waylay::motion::{Motion, Vec3};
use waylay::value::rounded;
use waylay_netcode::motion::Platformer;

use crate::common::page::contents;
use crate::common::{Project, Ran};

const SECONDS: u32 = 12;

/// The clock of the motion file starts here.
const ORIGIN: f64 = 500.0;

fn runner(seed: u64) -> Motion {
    Platformer::default().track(Stream::new(seed, "test"), SECONDS.into()).into()
}

/// Runs `compare` with few trials in a folder whose `run.csv` has two runners, `scale` times their size.
fn compare(scale: f64, arguments: &str) -> (Ran, Project) {
    compare_with("", scale, arguments)
}

/// The same, with more `rows`.
fn compare_with(rows: &str, scale: f64, arguments: &str) -> (Ran, Project) {
    let (project, mut text) = (Project::new(), format!("t,entity,x,y\n{rows}"));
    let runners = [("ana", runner(1)), ("=ben", runner(2))];
    for time in (0..=60 * SECONDS).map(|frame| f64::from(frame) / 60.0) {
        for (name, motion) in &runners {
            let [x, y, _] = motion.at(time).0.to_array().map(|at| (at * 1e4).round() * scale / 1e4);
            text += &format!("{:.6},{name},{x},{y}\n", ORIGIN + time);
        }
    }
    project.write("run.csv", text);
    let pings = (0..300).map(|ping| format!("{},{}\n", ping * 50, 80 + ping * 7 % 13));
    project.write("ping.csv", "time_ms,rtt_ms\n".to_owned() + &pings.collect::<String>());
    (project.waylay(&format!("compare --effort 0.1 {arguments}")), project)
}

#[track_caller]
fn json(ran: &Ran) -> Value {
    assert_eq!(ran.status, Some(0), "{}", ran.err);
    ran.json()
}

fn strategies(report: &Value) -> impl Iterator<Item = (&str, &Value)> {
    report["strategies"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| (entry["name"].as_str().unwrap(), entry))
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

const CASE: &str = "--motion run.csv --trace ping.csv --budget 400 --delay 180ms --json";

#[test]
fn every_strategy_is_ranked_within_the_budget_and_each_engine_also_as_shipped() {
    let report = json(&compare(1.0, CASE).0);

    let (within, over): (Vec<_>, Vec<_>) =
        strategies(&report).partition(|(_, entry)| entry["within_budget"] == true);
    assert_eq!((within.len(), within[0].0), (15, "trail"));
    let both = |entry: &Value| number(&entry["error"]) + number(&entry["worse_link_error"]);
    assert!(within.is_sorted_by_key(|(_, entry)| both(entry) as f32));
    assert!(within.iter().all(|(_, entry)| number(&entry["bytes_per_s"]) <= 400.0));
    assert_eq!(
        std::collections::BTreeSet::from_iter(over.iter().map(|(name, _)| *name)),
        ["mirror", "source", "unity", "unity-tuned"].into()
    );
    assert!(number(&within[0].1["error"]) < 0.8 * number(&within[1].1["error"]));

    let settings =
        |wanted| &strategies(&report).find(|(name, _)| *name == wanted).unwrap().1["settings"];
    assert_eq!(
        (&settings("source")["cl_interp"], &settings("unity")["TickRate"]),
        (&0.1.into(), &30.into())
    );
    assert!(number(&settings("mirror-tuned")["syncInterval"]) > 0.08);
}

#[test]
fn a_tuned_engine_has_only_settings_that_a_game_can_set_and_would_want() {
    let only = "unity-tuned,mirror-tuned,lightyear-tuned,source-tuned";
    let arguments = format!("--motion run.csv --link dsl --budget 200 --delay 300ms --only {only}");
    let report = json(&compare(1.0, &format!("{arguments} --json")).0);
    let settings =
        |wanted| &strategies(&report).find(|(name, _)| *name == wanted).unwrap().1["settings"];

    for (_, entry) in strategies(&report) {
        let printed = entry["scenario"].as_str().unwrap();
        assert!(!printed.contains("send:") && !printed.contains("Maximum"), "{printed}");
        assert!(entry["engine"].as_str().unwrap().contains(|c: char| c.is_ascii_digit()));
    }
    // The budget pays for about 5 updates a second.
    assert_eq!(settings("unity-tuned")["TickRate"], 20);
    assert_eq!(settings("mirror-tuned")["sendRate"], 60);
    let source = settings("source-tuned");
    assert_eq!(
        ["cl_updaterate", "cl_interp_ratio", "cl_extrapolate_amount"].map(|it| number(&source[it])),
        [10.0, 1.0, 0.25]
    );
    compare(1.0, &arguments).0.says("Netcode for GameObjects 1.11").says("Mirror 96.11");
}

#[test]
fn on_a_short_recording_a_strategy_with_a_budget_gets_as_many_bytes_as_an_engine() {
    let report = json(&compare(1.0, &format!("{CASE} --only hermite,linear,source-tuned")).0);

    for (name, entry) in strategies(&report) {
        // An engine's rate is a whole number of packets a second, and one is a tenth of this budget.
        let least = if name == "source-tuned" { 360.0 } else { 385.0 };
        assert!((least..=400.0).contains(&number(&entry["bytes_per_s"])), "{entry}");
    }
}

/// A link that loses nothing, and the strategies that can be the best on it.
const CLEAN: &str = "--motion run.csv --link lan --budget 500 --delay 150ms \
    --only trail,threshold,hermite,hermite-batched,threshold-batched";

#[test]
fn settings_from_a_link_that_loses_nothing_hold_at_2_percent_loss() {
    let (ran, project) = compare(1.0, &format!("{CLEAN} --json"));
    let report = json(&ran);
    // The median error of 9 seeds in a scenario, which has nothing to do with the worse link.
    let shipped = |entry: &Value| {
        let avatar = entry["scenario"].as_str().unwrap();
        let scenario = format!(
            r#"(duration: "12s", peers: ["a", "b"], network: (preset: lan, loss: 0.02), game: (
                avatars: [(id: "ana", owner: "a", motion: Recorded("run.csv"), {avatar})]))"#
        );
        project.write("s.ron", scenario);
        let run = |seed| json(&project.waylay(&format!("run s.ron --seed {seed} --json")));
        let error = |seed| number(&run(seed)["metrics"]["motion.error_within_delay"]);
        let mut errors: Vec<f64> = (0..9).map(error).collect();
        errors.sort_by(f64::total_cmp);
        errors[4]
    };
    let (trail, rivals): (Vec<_>, Vec<_>) = strategies(&report).partition(|it| it.0 == "trail");
    let printed = |entry: &Value| number(&entry["worse_link_error"]);
    for figure in [&shipped as &dyn Fn(&Value) -> f64, &printed] {
        let best = rivals.iter().map(|(_, entry)| figure(entry)).fold(f64::INFINITY, f64::min);
        assert!(figure(trail[0].1) <= 1.1 * best, "{} against {best}", figure(trail[0].1));
    }
}

#[test]
fn the_error_on_the_worse_link_is_in_the_text_the_json_and_the_page() {
    let arguments = "--motion run.csv --link lan --budget 300 --delay 100ms --only linear";
    let report = json(&compare(1.0, &format!("{arguments} --json")).0);
    let [given, worse] =
        ["error", "worse_link_error"].map(|it| number(&report["strategies"][0][it]));
    assert!(worse > given, "{worse} against {given}");

    let (ran, project) = compare(1.0, &format!("{arguments} --html page.html"));
    for shown in [ran.out, contents(&project, "page.html").0.to_string()] {
        for wanted in ["a further 2% of packets lost", &rounded(worse)] {
            assert!(shown.contains(wanted), "no {wanted:?}");
        }
    }
}

#[test]
fn with_delay_to_spare_a_spline_is_far_better_in_batches() {
    let arguments = "--motion run.csv --link lan --budget 500 --delay 300ms --json";
    let report = json(&compare(1.0, &format!("{arguments} --only hermite,hermite-batched")).0);
    let [batched, plain] = [0, 1].map(|place| &report["strategies"][place]);

    assert_eq!(batched["name"], "hermite-batched");
    for error in ["error", "worse_link_error"] {
        assert!(number(&batched[error]) < 0.5 * number(&plain[error]), "{error}");
    }
}

#[test]
fn the_delay_that_is_recommended_adds_at_most_100_ms_to_the_links_own() {
    // The least delays of these links are about 2 ms and 250 to 300 ms.
    for (link, longest) in [("lan", 102.0), ("satellite", 400.0)] {
        let arguments = format!("--motion run.csv --link {link} --only trail --budget 250 --json");
        let report = json(&compare(1.0, &arguments).0);
        let (delay, cells) = (number(&report["delay_ms"]), report["trade_off"].as_array().unwrap());
        assert!(delay > 0.0 && delay <= longest, "{delay} on {link}");
        assert!(cells.iter().any(|cell| number(&cell["delay_ms"]) > longest));
    }
}

#[test]
fn an_outage_in_the_recording_does_not_change_the_recommendation() {
    let (_, project) = compare(1.0, "--help");
    let recommended = |outage: std::ops::Range<u32>| {
        let pings = (0..300).filter(|ping| !outage.contains(ping));
        let rows: String = pings.map(|ping| format!("{},{}\n", ping * 50, 20 + ping % 3)).collect();
        project.write("gap.csv", format!("time_ms,rtt_ms\n{rows}"));
        let arguments = "--motion run.csv --trace gap.csv --only hermite --effort 0.1 --json";
        // With the budget left open, two limits are within a few percent of each other.
        let report = json(&project.waylay(&format!("compare {arguments} --budget 500")));
        let cells = report["trade_off"].as_array().unwrap();
        (number(&report["delay_ms"]), Vec::from_iter(cells.iter().map(|it| number(&it["error"]))))
    };
    let ((steady, errors), (broken, other_errors)) = (recommended(0..0), recommended(80..100));

    assert_eq!([steady, broken], [100.0; 2]);
    // A second with no packets, if it counted, would leave an error of metres at any delay.
    let is_near = |(a, b): (&f64, &f64)| a.max(*b) < 2.0 * a.min(*b);
    assert!(errors.iter().zip(&other_errors).all(is_near), "{errors:?} {other_errors:?}");
}

#[test]
fn with_delay_to_spare_trail_sends_at_least_a_tick_ahead() {
    let arguments = "--motion run.csv --link lan --budget 1000 --delay 300ms --only trail --json";
    let report = json(&compare(1.0, &format!("{arguments} --tick-rate 20")).0);

    let margin = report["strategies"][0]["settings"]["margin"].as_str().unwrap();
    assert!(margin.parse::<Time>().unwrap() >= Time::from_millis(50), "{margin}");
}

#[test]
fn the_frames_give_the_error_that_is_reported_even_on_a_lossy_link() {
    let (ran, project) = compare(
        1.0,
        "--motion run.csv --link terrible --budget 600 --delay 0 --only snap,trail,blend,threshold --frames f.csv --json",
    );
    let text = project.text("f.csv");
    assert!(text.starts_with("t,entity,strategy,x,y\n506.0,ana,"), "{}", &text[..60]);

    let truth = [runner(1), runner(2)];
    for (name, entry) in strategies(&json(&ran)) {
        let rows = text
            .lines()
            .map(|line| line.split(',').collect::<Vec<_>>())
            .filter(|row| row[2] == name);
        let squared = |row: Vec<&str>| {
            let [time, x, y] = [0, 3, 4].map(|column| row[column].parse::<f64>().unwrap());
            // A name that a spreadsheet would run is quoted.
            let entity = ["ana", "'=ben"].iter().position(|entity| *entity == row[1]).unwrap();
            (Vec3::flat(x, y) - truth[entity].at(time - ORIGIN).0).squared()
        };
        let squares: Vec<f64> = rows.map(squared).collect();
        assert_eq!(squares.len(), 2 * 361);
        let error = (squares.iter().sum::<f64>() / 722.0).sqrt();
        assert!((error - number(&entry["error"])).abs() < 1e-3, "{name}: {error}");
    }
}

#[test]
fn scaling_a_recording_by_100_scales_the_errors_and_leaves_the_ranking() {
    let [small, large] = [1.0, 100.0].map(|scale| json(&compare(scale, CASE).0));
    for ((name, entry), (other, scaled)) in strategies(&small).zip(strategies(&large)) {
        assert_eq!(name, other);
        assert!(
            (number(&scaled["error"]) / number(&entry["error"]) - 100.0).abs() < 0.01,
            "{name}"
        );
    }
}

#[test]
fn the_settings_to_ship_give_the_same_figures_in_a_scenario() {
    let (ran, project) =
        compare(1.0, &format!("{CASE} --only trail,threshold,hermite,mirror-tuned"));
    for (name, entry) in strategies(&json(&ran)) {
        let scenario = format!(
            r#"(duration: "12s", peers: ["a", "b"], network: (trace: "ping.csv"), game: (view: (warm_up: "6s", within: "180ms"),
                avatars: [(id: "ana", owner: "a", motion: Recorded("run.csv"), {})]))"#,
            entry["scenario"].as_str().unwrap()
        );
        project.write("s.ron", scenario);
        let run = json(&project.waylay("run s.ron --json"));

        // The lockstep's packets share the link here, and can hold up the avatar's a little.
        let ratio = number(&run["metrics"]["motion.error_rms"])
            / number(&entry["entities"]["ana"]["error_rms"]);
        assert!((ratio - 1.0).abs() < 0.1, "{name}: {ratio}");
    }
}

#[test]
fn without_limits_it_says_what_it_understood_shows_the_trade_off_and_recommends_a_point() {
    let text = compare(1.0, "--motion run.csv --link lan --only hermite,trail").0.out;

    assert!(text.starts_with("motion     2 entities (ana, =ben) in 2-D for 12 s"), "{text}");
    for wanted in [
        "taking a teleport to be a step over",
        "bytes/s",
        "* Recommended: --budget",
        " 1 trail",
        "smoothing: Hermite(delay:",
    ] {
        assert!(text.contains(wanted), "no {wanted:?} in {text}");
    }
    let report =
        json(&compare(1.0, "--motion run.csv --link lan --only hermite --delay 150ms --json").0);
    let errors: Vec<f64> =
        report["trade_off"].as_array().unwrap().iter().map(|cell| number(&cell["error"])).collect();
    assert!(errors.len() == 4 && errors.is_sorted_by(|a, b| a > b), "{errors:?}");
}

#[test]
fn entities_that_share_a_header_get_more_for_their_bytes() {
    let error = |shared| {
        number(
            &json(&compare(1.0, &format!("{CASE} --only hermite{shared}")).0)["strategies"][0]["error"],
        )
    };
    assert!(error(" --shared") < 0.6 * error(""));
}

#[test]
fn an_entity_that_is_too_brief_to_measure_spoils_neither_tuning_nor_scoring() {
    let arguments = "--motion run.csv --link wifi --budget 400 --delay 180ms --only linear --json";
    let arrow = "503,arrow,0,0\n503.5,arrow,0.5,0\n";
    let report = json(&compare_with(arrow, 1.0, arguments).0);

    let entry = &report["strategies"][0];
    assert_eq!(entry["entities"]["arrow"]["frames"], 0.0);
    assert!(number(&entry["worst_error"]) >= number(&entry["error"]));
    let cells = json(&compare_with(arrow, 1.0, &arguments.replace(" --budget 400", "")).0);
    assert!(number(&cells["trade_off"][3]["error"]) < number(&cells["trade_off"][0]["error"]));
}

#[test]
fn a_crowds_packets_leave_room_for_a_long_header() {
    let row = |index: u32| format!("500,e{index},{index},0\n512,e{index},{index},9\n");
    let crowd: String = (0..400).map(row).collect();
    let arguments = "--motion run.csv --link lan --budget 99 --delay 0 --shared --header 500 --only source --json";
    let report = json(&compare_with(&crowd, 1.0, arguments).0);
    assert_eq!(report["strategies"][0]["measures"]["blank_frames"], 0.0);
}

#[test]
fn a_recording_is_refused_if_either_half_is_still() {
    for (rows, message) in [
        ("0,0,0\n9,9,0\n20,9.001,0", "scored, from 10 to 20 s, is still"),
        ("0,0,0\n11,0,0\n20,9,0", "tuned on, from 2 to 10 s, is still"),
    ] {
        let project = Project::new();
        project.write("idle.csv", format!("t,x,y\n{rows}"));
        project
            .waylay("compare --motion idle.csv --columns t=t:s --teleport 99")
            .expect(2, message);
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    for (arguments, message) in [
        ("--motion none.csv", "cannot read none.csv"),
        ("--motion run.csv --link lan --trace ping.csv", "cannot be used with"),
        ("--motion run.csv --link wify", "did you mean \"wifi\"?"),
        ("--motion run.csv --column t=t", "--trace <FILE>"),
        ("--motion run.csv --link lan --unit ms", "cannot be used with"),
        ("--motion run.csv --budget 0", "from 10 to"),
        ("--motion run.csv --delay 150", "has no unit"),
        ("--motion run.csv --loss 5", "0.05"),
        ("--motion run.csv --loss 1", "carries no packets"),
        ("--motion run.csv --only trial", "did you mean \"trail\"?"),
        ("--motion run.csv --columns x=z", "no column is called \"z\""),
        ("--motion run.csv --columns t=t:ms", "at least 4 s are needed"),
        ("--motion run.csv --up y", "`up` has no effect"),
        ("--motion run.csv --frames run.csv", "run.csv"),
    ] {
        compare(1.0, arguments).0.expect(2, message);
    }
}
