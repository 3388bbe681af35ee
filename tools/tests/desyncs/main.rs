//! Desync reports and the audit, on a game with planted bugs.
//!
//! The audit starts a fresh process of the command, so this program is both: it is the flawed
//! game's command, and its tests.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
#[path = "../../examples/flawed.rs"]
mod flawed;
mod fragile;

use common::{Project, manual};

fn main() -> std::process::ExitCode {
    let command = || if fragile::is_wanted() { fragile::main() } else { flawed::main() };
    common::harness::main(command, &[TESTS, fragile::TESTS])
}

tests![
    a_desync_names_the_tick_the_peers_the_field_the_inputs_and_the_command,
    the_manual_shows_a_real_report,
    a_rerun_narrows_the_tick_when_checksums_are_far_apart,
    the_fields_are_those_of_the_failing_run_and_stay_in_its_log,
    hash_tables_raise_no_alarm,
    diff_names_the_fields_that_differ_between_two_machines,
    the_audit_names_the_cause_of_each_planted_bug,
];

/// A project with `s.ron`, in which the knight is healed on the very tick that `bug` strikes.
fn project(bug: &str) -> Project {
    let scenario = format!(
        r#"(peers: ["ana", "ben"], duration: "3s", game: (bug: {bug}),
            script: [At("1480ms", Act("ben", Heal(unit: "knight")))])"#
    );
    Project::planted(&[("s.ron", &scenario)])
}

/// Runs the command, holds it to an exit status and to saying all of `texts`, and returns its output.
#[track_caller]
fn says(project: &Project, arguments: &str, status: i32, texts: &[&str]) -> String {
    let ran = project.run(status, &format!("waylay {arguments}"));
    texts.iter().fold(&ran, |ran, text| ran.says(text)).out.clone()
}

fn a_desync_names_the_tick_the_peers_the_field_the_inputs_and_the_command() {
    // The first peer to strike takes 0 from the knight's 30, and the second 2. Both heal 1.
    let report = [
        "at tick 93, ana and ben disagree",
        r#"inputs of tick 93: Heal(unit: "knight") from ben"#,
        r#"units["knight"].hp: 31 on ana, 29 on ben"#,
        "a rerun diverges at the same tick",
        "run s.ron --seed 0",
    ];
    says(&project("Shared"), "run s.ron", 1, &report);
    says(&project("Shared"), "test s.ron --set seed=0", 1, &report);

    let project = project("Shared");
    says(&project, "run s.ron --log a", 1, &[]);
    says(&project, "show a --state 93", 0, &["// on ana", "hp: 31", "// on ben", "hp: 29"]);
    says(&project, "show a --state 93 --json", 0, &[r#""peer":"ana""#, r#""peer":"ben""#]);
}

fn the_manual_shows_a_real_report() {
    let project = project("Shared");
    project.write("flawed.ron", project.read("s.ron"));

    manual::assert_printed(&manual::page("desyncs.md"), &says(&project, "run flawed.ron", 1, &[]));
}

fn a_rerun_narrows_the_tick_when_checksums_are_far_apart() {
    let report = [
        "from some tick of 81 to 100",
        "differ after tick 100",
        "narrows it to tick 93; inputs of tick 93: Heal",
    ];
    says(&project("Shared"), "run s.ron --set lockstep.hash_every=20", 1, &report);
}

fn the_fields_are_those_of_the_failing_run_and_stay_in_its_log() {
    let project = project("Unseeded");
    let field = |said: String| {
        said.lines().find(|line| line.contains("units[\"knight\"].hp: ")).unwrap().to_owned()
    };

    let reported = field(says(&project, "run s.ron --log a.waylog", 1, &[]));

    assert_eq!(field(says(&project, "show a.waylog", 0, &[])), reported);
    let on_ana = reported.split_whitespace().nth(1).unwrap();
    says(&project, "show a.waylog --ticks --json", 0, &[&format!(r#""knight":{{"hp":{on_ana}}}"#)]);
}

fn hash_tables_raise_no_alarm() {
    says(&project("Nothing"), "test s.ron --audit --set seed=0", 0, &["1 passed"]);
}

fn diff_names_the_fields_that_differ_between_two_machines() {
    let project = project("Unseeded");
    for log in ["a", "b"] {
        says(
            &project,
            &format!("run s.ron --set peers=[ben] --set lockstep.log_states_every=60 --log {log}"),
            0,
            &[],
        );
    }

    says(
        &project,
        "diff a b",
        1,
        &["tick 93", "first differ after tick 120", "units[\"knight\"].hp: "],
    );
    says(&project, "show a --state 120", 0, &["\"knight\": (hp: "]);
}

fn the_audit_names_the_cause_of_each_planted_bug() {
    let causes = [
        ("HashOrder", "hash order"),
        ("HashSet", "hash order"),
        ("FineClock", "the wall clock"),
        ("CoarseClock", "the wall clock"),
        ("Unseeded", "an unseeded generator"),
        ("NotSaved", "a field left out of serde"),
        ("Shared", "state shared between peers"),
    ];
    // Most of their time is the audit's pauses, so they need no core each.
    std::thread::scope(|scope| {
        for (bug, cause) in causes {
            scope.spawn(move || {
                let finding = format!("likely cause: {cause}");
                says(&project(bug), "test s.ron --audit --set seed=0", 1, &[&finding]);
            });
        }
    });
}
