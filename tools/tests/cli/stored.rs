//! Every command opens the logs of an earlier release, even those whose scenarios are now refused.
//! The files in `stored/` were written by 0.1.0, and are never rewritten.

use crate::Project;

const LOGS: [(&str, &[u8]); 5] = [
    ("misspelt-name", include_bytes!("stored/misspelt-name.waylog")),
    ("crash-then-join", include_bytes!("stored/crash-then-join.waylog")),
    ("background-loss", include_bytes!("stored/background-loss.waylog")),
    // Its links follow a gzip file that was read as text, a column of 0 and 1, a ping log with no
    // times and a one-line Mahimahi trace. Its avatars follow frames with no rate, and a short header.
    ("guessed-files", include_bytes!("stored/guessed-files.waylog")),
    ("coop_raid", include_bytes!("stored/coop_raid.waylog")),
];

#[test]
fn each_command_opens_a_log_of_version_1() {
    let project = Project::new();
    project.run(0, "waylay run scenarios/duel.ron --log new.waylog");
    for (name, log) in LOGS {
        project.write("old.waylog", log);

        project.waylay("show old.waylog --packets").says("digest");
        project.run(0, "waylay diff old.waylog old.waylog");
        project.run(1, "waylay diff old.waylog new.waylog").says("0.1.0");
        project.run(0, &format!("waylay view old.waylog -o {name}.html"));
        project.run(2, "waylay replay old.waylog").says("other rules");
        // The match itself still plays as it did, tick for tick.
        project.run(0, "waylay replay old.waylog --inputs-only").says("verified");
        project.run(0, "waylay show old.waylog --state 5");
    }
}
