//! Going on with a file, and leaving alone one that is another sweep's.

use std::process::Stdio;
use std::time::Duration;

use crate::common::Project;
use crate::rig::{column, project};

tests![
    a_file_cut_anywhere_is_finished_as_if_it_never_was,
    a_sweep_that_is_killed_ends_with_the_same_file,
    a_sweep_that_fills_the_disk_says_so_and_can_go_on,
    more_seeds_on_either_side_reuse_the_rows_that_are_there,
    the_results_of_another_scenario_data_file_or_build_are_left_alone,
];

const SWEEP: &str = "waylay sweep rig.ron --vary game.label=é,ü --metrics=rig.*";

fn a_file_cut_anywhere_is_finished_as_if_it_never_was() {
    let project = project();
    for name in ["a.csv", "a.jsonl"] {
        let sweep = format!("{SWEEP} --seeds 0..5 -o {name}");
        let summary = project.run(0, &sweep).out;
        let whole = project.text(name);
        let accent = whole.rfind('ü').unwrap() + 1;
        for length in [
            0,
            3,
            whole.find('\n').unwrap() + 1,
            accent,
            whole.len() - 4,
            whole.len() - 1,
            whole.len(),
        ] {
            project.write(name, &whole.as_bytes()[..length]);

            assert_eq!(project.run(0, &sweep).out, summary);
            assert_eq!(project.text(name), whole, "cut at {length}");
        }
    }
}

fn a_sweep_that_is_killed_ends_with_the_same_file() {
    let project = project();
    let sweep = |name| format!("{SWEEP} --seeds 0..150 --set game.waits=[100] -o {name}");
    project.run(0, &format!("{} -j 16", sweep("whole.csv")));
    project.write("gate", "");
    let mut process = project
        .command(&format!("{} -j 1", sweep("a.csv")))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    while project.path("a.csv").metadata().map_or(0, |file| file.len()) < 1000 {
        assert_eq!(process.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    process.kill().unwrap();
    // The pipe closes once the worker has ended too.
    process.wait_with_output().unwrap();
    std::fs::remove_file(project.path("gate")).unwrap();
    let resumed = project.run(0, &format!("{} -j 16", sweep("a.csv")));

    assert!(!resumed.says("of 300 runs are done already").err.contains("300 of"));
    assert_eq!(project.text("a.csv"), project.text("whole.csv"));
}

/// A limit on the size of files stands in for the disk. It fails the write, or it kills the writer.
fn a_sweep_that_fills_the_disk_says_so_and_can_go_on() {
    if cfg!(not(unix)) {
        return;
    }
    let project = project();
    project.run(0, &format!("{SWEEP} --seeds 0..200 -o whole.csv"));
    let limited = SWEEP.replace("waylay", &format!("\"{}\"", project.program.display()));
    for (name, trap) in [("a.csv", "trap \"\" XFSZ;"), ("b.csv", "")] {
        let line = format!("sh -c '{trap} ulimit -f 9; exec {limited} --seeds 0..200 -o {name}'");
        project.run(2, &line).says("the same command will go on");
        project.run(0, &format!("{SWEEP} --seeds 0..200 -o {name}")).says("done already");

        assert_eq!(project.text(name), project.text("whole.csv"));
    }
}

fn more_seeds_on_either_side_reuse_the_rows_that_are_there() {
    let project = project();
    project.run(0, &format!("{SWEEP} --seeds 0..9 -o whole.csv"));
    project.run(0, &format!("{SWEEP} --seeds 3..5 -o a.csv"));
    // A row that is run again would lose this mark.
    let mark = |text: String| text.replace(",4,0,,,1,", ",4,77,,,1,");
    project.write("a.csv", mark(project.text("a.csv")));
    project.run(0, &format!("{SWEEP} --seeds 3..7 -o a.csv")).says("4 of 8 runs are done already");
    project.run(0, &format!("{SWEEP} --seeds 0..9 -o a.csv")).says("8 of 18 runs are done already");

    assert_eq!(column(&project, "a.csv", "rig.score")[9], "77");
    assert_eq!(project.text("a.csv"), mark(project.text("whole.csv")));
}

fn the_results_of_another_scenario_data_file_or_build_are_left_alone() {
    let mut project = project();
    let sweep = format!("{SWEEP} --set game.data=bonus.txt -o a.csv");
    project.write("bonus.txt", "1");
    project.run(0, &format!("{sweep} --seeds 0..5"));
    let is_refused = |project: &Project, more: &str, reason| {
        let before = project.text("a.csv");
        project.run(2, &format!("{sweep} {more}")).says(reason);
        assert_eq!(project.text("a.csv"), before);
    };

    is_refused(&project, "--seeds 0..3", "seed 3, which is not in 0..3");
    is_refused(&project, "--seeds 0..9 --shard 0/2", "a whole sweep");
    is_refused(&project, "--seeds 0..9 --metrics net.*", "other columns");
    is_refused(&project, "--seeds 0..9 --set game.x=1", "other settings");
    project.write("bonus.txt", "2");
    is_refused(&project, "--seeds 0..9", "other data files");
    project.write("bonus.txt", "1");
    if cfg!(target_os = "linux") {
        // Another process writes the copy, since a file that is open for writing cannot be started.
        project.run(
            0,
            &format!("sh -c 'cp \"{}\" rebuilt && echo >> rebuilt'", project.program.display()),
        );
        project.program = project.path("rebuilt");
        is_refused(&project, "--seeds 0..9", "another build");
    }
    project.write("rig.ron", r#"(peers: ["ben"], duration: "100ms")"#);
    is_refused(&project, "--seeds 0..9", "another scenario");
    project.write("a.csv", "my,own\n1,2\n");
    is_refused(&project, "--seeds 0..9", "something other than a sweep's results");
}
