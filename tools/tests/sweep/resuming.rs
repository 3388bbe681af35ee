//! Going on with a file, and leaving alone one that is another sweep's.

use std::process::Stdio;
use std::time::Duration;

use crate::harness::Folder;
use crate::rig::{column, folder};

tests![
    a_file_cut_anywhere_is_finished_as_if_it_never_was,
    a_sweep_that_is_killed_ends_with_the_same_file,
    a_sweep_that_fills_the_disk_says_so_and_can_go_on,
    more_seeds_on_either_side_reuse_the_rows_that_are_there,
    the_results_of_another_scenario_data_file_or_build_are_left_alone,
];

const SWEEP: &str = "waylay sweep rig.ron --vary game.label=é,ü --metrics=rig.*";

fn a_file_cut_anywhere_is_finished_as_if_it_never_was() {
    let folder = folder();
    for name in ["a.csv", "a.jsonl"] {
        let sweep = format!("{SWEEP} --seeds 0..5 -o {name}");
        let summary = folder.run(0, &sweep).out;
        let whole = folder.read(name);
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
            folder.write(name, &whole.as_bytes()[..length]);

            assert_eq!(folder.run(0, &sweep).out, summary);
            assert_eq!(folder.read(name), whole, "cut at {length}");
        }
    }
}

fn a_sweep_that_is_killed_ends_with_the_same_file() {
    let folder = folder();
    let sweep = |name| format!("{SWEEP} --seeds 0..150 --set game.sleeps_ms=5 -o {name}");
    folder.run(0, &format!("{} -j 16", sweep("whole.csv")));
    let mut process =
        folder.command(&format!("{} -j 1", sweep("a.csv"))).stdout(Stdio::null()).spawn().unwrap();
    while folder.path("a.csv").metadata().map_or(0, |file| file.len()) < 1000 {
        assert_eq!(process.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    process.kill().and_then(|()| process.wait()).unwrap();
    let resumed = folder.run(0, &format!("{} -j 16", sweep("a.csv")));

    assert!(!resumed.says("of 300 runs are done already").errors.contains("300 of"));
    assert_eq!(folder.read("a.csv"), folder.read("whole.csv"));
}

/// A limit on the size of files stands in for the disk. It fails the write, or it kills the writer.
fn a_sweep_that_fills_the_disk_says_so_and_can_go_on() {
    if cfg!(not(unix)) {
        return;
    }
    let folder = folder();
    folder.run(0, &format!("{SWEEP} --seeds 0..200 -o whole.csv"));
    let limited = SWEEP.replace("waylay", &format!("\"{}\"", folder.program.display()));
    for (name, trap) in [("a.csv", "trap \"\" XFSZ;"), ("b.csv", "")] {
        let line = format!("sh -c '{trap} ulimit -f 9; exec {limited} --seeds 0..200 -o {name}'");
        folder.run(2, &line).says("the same command will go on");
        folder.run(0, &format!("{SWEEP} --seeds 0..200 -o {name}")).says("done already");

        assert_eq!(folder.read(name), folder.read("whole.csv"));
    }
}

fn more_seeds_on_either_side_reuse_the_rows_that_are_there() {
    let folder = folder();
    folder.run(0, &format!("{SWEEP} --seeds 0..9 -o whole.csv"));
    folder.run(0, &format!("{SWEEP} --seeds 3..5 -o a.csv"));
    // A row that is run again would lose this mark.
    let mark = |text: String| text.replace(",4,0,,,1,", ",4,77,,,1,");
    folder.write("a.csv", mark(folder.read("a.csv")));
    folder.run(0, &format!("{SWEEP} --seeds 3..7 -o a.csv")).says("4 of 8 runs are done already");
    folder.run(0, &format!("{SWEEP} --seeds 0..9 -o a.csv")).says("8 of 18 runs are done already");

    assert_eq!(column(&folder, "a.csv", "rig.score")[9], "77");
    assert_eq!(folder.read("a.csv"), mark(folder.read("whole.csv")));
}

fn the_results_of_another_scenario_data_file_or_build_are_left_alone() {
    let mut folder = folder();
    let sweep = format!("{SWEEP} --set game.data=bonus.txt -o a.csv");
    folder.write("bonus.txt", "1");
    folder.run(0, &format!("{sweep} --seeds 0..5"));
    let is_refused = |folder: &Folder, more: &str, reason| {
        let before = folder.read("a.csv");
        folder.run(2, &format!("{sweep} {more}")).says(reason);
        assert_eq!(folder.read("a.csv"), before);
    };

    is_refused(&folder, "--seeds 0..3", "seed 3, which is not in 0..3");
    is_refused(&folder, "--seeds 0..9 --shard 0/2", "a whole sweep");
    is_refused(&folder, "--seeds 0..9 --metrics net.*", "other columns");
    is_refused(&folder, "--seeds 0..9 --set game.x=1", "other settings");
    folder.write("bonus.txt", "2");
    is_refused(&folder, "--seeds 0..9", "other data files");
    folder.write("bonus.txt", "1");
    if cfg!(target_os = "linux") {
        // Another process writes the copy, since a file that is open for writing cannot be started.
        folder.run(
            0,
            &format!("sh -c 'cp \"{}\" rebuilt && echo >> rebuilt'", folder.program.display()),
        );
        folder.program = folder.path("rebuilt");
        is_refused(&folder, "--seeds 0..9", "another build");
    }
    folder.write("rig.ron", r#"(peers: ["ben"], duration: "100ms")"#);
    is_refused(&folder, "--seeds 0..9", "another scenario");
    folder.write("a.csv", "my,own\n1,2\n");
    is_refused(&folder, "--seeds 0..9", "something other than a sweep's results");
}
