//! Files that Waylay 0.1.0 wrote, in format 1. Each is of this sweep, or of a shard of it.

use serde_json::json;

use crate::common::Project;
use crate::gate::changes;
use crate::rig::column;

tests![
    an_old_file_is_reported_whole_with_the_directions_of_its_built_in_metrics,
    old_shards_are_merged_into_the_file_that_their_release_wrote,
    an_old_file_is_not_resumed_and_is_left_as_it_is,
    an_old_baseline_gates_a_new_sweep_and_a_new_baseline_an_old_one,
    a_metric_of_a_games_own_in_an_old_file_has_the_direction_that_a_new_one_declares,
    a_scenario_that_an_old_tune_wrote_runs_and_can_be_replaced,
];

const SWEEP: &str = "waylay sweep duel.ron --seeds 0..4 --vary network.loss=0,0.02";

fn project() -> Project {
    let project = Project::new();
    for file in
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sweep/stored")).unwrap()
    {
        let file = file.unwrap();
        project.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    project
}

fn an_old_file_is_reported_whole_with_the_directions_of_its_built_in_metrics() {
    let project = project();
    let header = project.text("whole.csv").lines().next().unwrap().to_owned();
    let metrics = Vec::from_iter(header.split(',').skip(4).take_while(|&name| name != "cause"));
    let failed = column(&project, "whole.csv", "passed").iter().filter(|it| *it == "false").count();
    project.waylay(&format!("{} -o new.csv", &SWEEP[7..]));
    let declared = &project.waylay("report new.csv --json").json()["directions"];

    for name in ["whole.csv", "whole.jsonl"] {
        let report = project.run(1, &format!("waylay report {name} --json --html a.html")).json();

        assert_eq!([&report["runs"], &report["failed"]], [8, failed]);
        assert_eq!(report["metrics"], json!(metrics));
        for metric in &metrics {
            // Every other row is of the second setting.
            let cells = column(&project, "whole.csv", metric).into_iter().skip(1).step_by(2);
            let most = cells.filter_map(|cell| cell.parse().ok()).reduce(f64::max);
            assert_eq!(report["settings"][1]["metrics"][metric]["max"].as_f64(), most, "{metric}");
            assert_eq!(report["directions"][metric], declared[metric], "{metric}");
        }
        assert!(project.text("a.html").contains("<title>Waylay</title>"));
        project.run(0, &format!("waylay report {name} --baseline whole.csv --html a.html"));
    }
}

fn old_shards_are_merged_into_the_file_that_their_release_wrote() {
    let project = project();
    for extension in ["csv", "jsonl"] {
        project.run(0, &format!("waylay merge shard0.csv shard1.jsonl -o merged.{extension}"));

        assert_eq!(
            project.text(&format!("merged.{extension}")),
            project.text(&format!("whole.{extension}"))
        );
    }
    assert_eq!(project.waylay("report shard1.jsonl --json").json()["runs"], 4);
    project.waylay(&format!("{} --shard 1/2 -o new.csv", &SWEEP[7..]));
    project.run(2, "waylay merge shard0.csv new.csv -o mixed.csv").says("shard 1/2 is foreign");
}

fn an_old_file_is_not_resumed_and_is_left_as_it_is() {
    let project = project();
    for name in ["whole.csv", "whole.jsonl"] {
        let before = project.text(name);
        project
            .run(2, &format!("{SWEEP} -o {name}"))
            .says("results from another build, of Waylay 0.1");

        assert_eq!(project.text(name), before);
    }
}

fn an_old_baseline_gates_a_new_sweep_and_a_new_baseline_an_old_one() {
    let project = project();
    // Whether a run loses three packets is luck, which a later release may deal otherwise.
    let sweep = format!("{SWEEP} --set expect=[]");
    project.run(0, &format!("{sweep} -o same.csv"));
    project.run(0, &format!("{sweep} --set network.latency=60ms -o slow.csv"));
    project.run(0, &format!("{sweep} --set network.latency=10ms -o fast.jsonl"));
    project.run(0, &format!("{sweep} --set lockstep.input_delay=9 -o later.csv"));
    let gate = |now: &str, before: &str| {
        let line = format!("report {now} --baseline {before} --json --metrics net.delay_ms");
        let mut found = changes(&project.waylay(&line).json());
        found.retain(|change| !change.ends_with("failed runs"));
        found
    };

    for old in ["whole.csv", "whole.jsonl"] {
        assert!(gate("same.csv", old).is_empty());
        assert_eq!(gate("slow.csv", old), ["worse mean net.delay_ms"; 2]);
        assert_eq!(gate("fast.jsonl", old), ["better mean net.delay_ms"; 2]);
        assert_eq!(gate(old, "fast.jsonl"), ["worse mean net.delay_ms"; 2]);
        project.run(0, &format!("waylay report same.csv --baseline {old} --metrics net.delay_ms"));
        project.run(1, &format!("waylay report slow.csv --baseline {old} --metrics net.delay_ms"));
        let latency =
            format!("report later.csv --baseline {old} --metrics lockstep.input_latency_ms.max");
        project.waylay(&latency).expect(1, "Waylay 0.1 measured this otherwise");
        let all = project.waylay(&format!("report same.csv --baseline {old} --json")).json();
        assert!(!changes(&all).iter().any(|change| change.starts_with("missing")));
    }
}

fn a_metric_of_a_games_own_in_an_old_file_has_the_direction_that_a_new_one_declares() {
    let project = project();
    project.run(0, &format!("{SWEEP} --set expect=[] --set network.latency=60ms -o slow.csv"));
    let renamed = |name| project.text(name).replace("net.delay_ms", "my.error_ms");
    project.write("new.csv", renamed("slow.csv").replace("lower: ", "higher: my.* lower: "));
    project.write("old.csv", renamed("whole.csv"));
    let direction = |files: &str| {
        project.waylay(&format!("report {files} --json")).json()["directions"]["my.error_ms"]
            .clone()
    };

    assert_eq!(direction("old.csv --baseline old.csv"), json!(null));
    assert_eq!(direction("old.csv --baseline new.csv"), "higher");
    assert_eq!(direction("new.csv --baseline old.csv"), "higher");
}

fn a_scenario_that_an_old_tune_wrote_runs_and_can_be_replaced() {
    let project = project();

    project.run(0, "waylay run tuned.ron");
    project.run(0, "waylay tune duel.ron --seeds 0..1 --vary lockstep.input_delay=1,2 --minimize lockstep.stall_ms -o tuned.ron");
}
