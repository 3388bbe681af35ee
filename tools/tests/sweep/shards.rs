//! Shards, and merging them.

use crate::common::Project;
use crate::rig::project;

tests![
    merged_shards_are_the_file_of_one_machine,
    more_shards_than_are_kept_open_are_merged_all_the_same,
    a_missing_repeated_unfinished_or_foreign_shard_is_named,
];

const SWEEP: &str =
    "waylay sweep rig.ron --vary 'game.label=a b,-c' --vary game.x=0.1,2 --set game.y=0.7";

fn shards(project: &Project, seeds: &str, count: u32, extension: &str) {
    for index in 0..count {
        project.run(
            0,
            &format!("{SWEEP} --seeds {seeds} --shard {index}/{count} -o {index}.{extension}"),
        );
    }
}

fn merged_shards_are_the_file_of_one_machine() {
    // One sweep leaves a shard empty, and another is then widened.
    for (all_seeds, count, extension) in
        [(&["0..1"][..], 5, "jsonl"), (&["4..6", "2..9"], 3, "csv")]
    {
        let project = project();
        for seeds in all_seeds {
            shards(&project, seeds, count, extension);
            project.run(0, &format!("{SWEEP} --seeds {seeds} -o whole.{extension}"));
            let files =
                Vec::from_iter((0..count).rev().map(|index| format!("{index}.{extension}")));
            project.run(0, &format!("waylay merge {} -o merged.{extension}", files.join(" ")));

            assert_eq!(
                project.text(&format!("merged.{extension}")),
                project.text(&format!("whole.{extension}"))
            );
        }
    }
}

fn more_shards_than_are_kept_open_are_merged_all_the_same() {
    let project = project();
    project.run(0, "waylay sweep rig.ron --seeds 0..450 -o whole.csv");
    project.run(0, "waylay sweep rig.ron --seeds 0..450 --shard 0/1 -o one.csv");
    let one = project.text("one.csv");
    let (header, rows) = one.split_once('\n').unwrap();
    for (seed, row) in rows.lines().enumerate() {
        let row = row.replace("0/1 of", &format!("{seed}/450 of"));
        project.write(&format!("{seed}.csv"), format!("{header}\n{row}\n"));
    }
    let files = Vec::from_iter((0..450).map(|seed| format!("{seed}.csv")));
    project.run(0, &format!("waylay merge {} -o merged.csv", files.join(" ")));

    assert_eq!(project.text("merged.csv"), project.text("whole.csv"));
}

fn a_missing_repeated_unfinished_or_foreign_shard_is_named() {
    let project = project();
    shards(&project, "0..6", 3, "csv");
    project.write("copy.csv", project.text("1.csv"));
    project.write("cut.csv", &project.text("2.csv")[..project.text("2.csv").len() - 30]);
    project.run(0, &format!("{SWEEP} --seeds 0..6 --set game.y=2 --shard 2/3 -o other.csv"));
    project.run(0, &format!("{SWEEP} --seeds 0..6 --shard 2/4 -o four.csv"));
    project.run(0, &format!("{SWEEP} --seeds 0..3 --shard 2/3 -o fewer.csv"));
    for (files, complaint) in [
        ("0.csv 2.csv", "shard 1/3 is missing"),
        ("0.csv 1.csv lost.csv", "shard 2/3 is missing"),
        ("0.csv 1.csv 2.csv copy.csv", "shard 1/3 is repeated: 1.csv, copy.csv"),
        ("0.csv 1.csv cut.csv", "cut.csv: shard 2/3 is unfinished, with 7 of 8 runs"),
        ("other.csv 0.csv 1.csv", "other.csv: shard 2/3 is foreign"),
        ("0.csv 1.csv four.csv", "four.csv: shard 2/4 is foreign"),
        ("0.csv 1.csv fewer.csv", "fewer.csv: shard 2/3 is of seeds 0..3"),
    ] {
        project.run(2, &format!("waylay merge {files} -o merged.csv")).says(complaint);
        assert!(!project.path("merged.csv").exists());
    }
    project.run(2, "waylay merge 0.csv 1.csv 2.csv -o other.csv").says("left as it is");
}
