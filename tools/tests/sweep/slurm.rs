//! `--slurm`, against an `sbatch` of a few lines. `make test-slurm` has a real one.

use crate::common::{Project, Ran};
use crate::rig::project;

tests![
    slurm_is_given_an_array_and_a_merge_that_make_the_same_file,
    an_array_option_in_any_spelling_is_not_given_to_the_merge,
    more_shards_than_an_array_holds_go_in_several_under_one_limit,
    the_cluster_that_took_the_array_is_named_and_gets_the_merge,
    a_refusal_names_the_jobs_that_are_already_queued,
];

const SWEEP: &str = "waylay sweep rig.ron --vary 'game.label=a b,-c' --vary game.x=0.1,2 --set game.y=0.7 --seeds 0..5";

/// It numbers jobs from 41, and refuses job $REFUSED and any index over 1,000. With $TASKS it runs
/// those tasks of an array at once, and a merge too.
const SBATCH: &str = r#"#!/bin/sh
echo "$* $SBATCH_ARRAY_INX" >> calls
job=$((40 + $(wc -l < calls)))
for word; do case $word in --array=0-*) last=${word#*0-}; last=${last%\%*};; --wrap=*) line=${word#*=};; esac; done
if [ "$job" = "$REFUSED" ] || [ "${last:-0}" -gt 1000 ]; then exit 1; fi
if [ -n "$TASKS" ] && [ -z "$last" ]; then TASKS=0; fi
for task in $TASKS; do SLURM_ARRAY_TASK_ID=$task sh -c "$line" >&2; done
echo "$job$CLUSTER"
"#;

/// Submits the sweep, and returns what each call of `sbatch` was given. `None` where there is no shell.
fn submit(arguments: &str, environment: &[(&str, &str)]) -> Option<(Project, Ran, Vec<String>)> {
    if cfg!(not(unix)) {
        return None;
    }
    let project = project();
    project.write("script", SBATCH);
    project.write("calls", "");
    project.run(0, "install -m 755 script sbatch");
    let path = format!("{}:{}", project.path("").display(), std::env::var("PATH").unwrap());
    let mut command = project.command(&format!("{SWEEP} {arguments}"));
    let ran = Ran::of(command.env("PATH", path).envs(environment.iter().copied()));
    let calls = project.text("calls").lines().map(str::to_owned).collect();
    Some((project, ran, calls))
}

fn slurm_is_given_an_array_and_a_merge_that_make_the_same_file() {
    let arguments = "--slurm 3 --sbatch=--time=5 -o 'my $x.csv'";
    let Some((project, ran, calls)) = submit(arguments, &[("TASKS", "0 1 2")]) else { return };
    project.run(0, &format!("{SWEEP} -o whole.csv"));

    ran.says("job 41 runs 3 shards").says("job 42 then merges");
    assert_eq!(project.text("my $x.csv"), project.text("whole.csv"));
    assert!(calls.len() == 2 && calls.iter().all(|call| call.contains("--time=5")));
    assert!(calls[1].contains("--dependency=afterany:41 "));
}

fn an_array_option_in_any_spelling_is_not_given_to_the_merge() {
    for (option, indices) in [
        ("--array=0-29%20", "0-29%20"),
        ("--array=%20", "0-29%20"),
        ("--array --sbatch=0-29%20", "0-29%20"),
        ("--arr=0-29%20", "0-29%20"),
        ("-a0-29%20", "0-29%20"),
        ("-a --sbatch=3,7%20", "3,7%20"),
    ] {
        let arguments = format!("--slurm 30 --sbatch={option} --sbatch=-Agames -o x.csv");
        let Some((_, _, calls)) = submit(&arguments, &[("SBATCH_ARRAY_INX", "1-9%20")]) else {
            return;
        };

        assert!(calls[0].contains(&format!("--array={indices} ")), "{calls:?}");
        assert_eq!(calls[0].matches("%20").count(), 1, "{calls:?}");
        assert!(!calls[1].contains("%20") && calls[1].contains("-Agames"), "{calls:?}");
    }
    let Some((_, ran, calls)) = submit("--slurm 3 --sbatch=--quiet -o x.csv", &[]) else { return };
    ran.expect(2, "would hide the array's id");
    assert!(calls.is_empty());
}

fn more_shards_than_an_array_holds_go_in_several_under_one_limit() {
    let arguments = "--slurm 2003 --sbatch=--array=0-2002%20 -o x.csv";
    let Some((project, ran, calls)) = submit(arguments, &[("TASKS", "2")]) else { return };

    ran.expect(0, "jobs 41, 42, 43 run 2003 shards");
    for (call, wanted) in calls.iter().zip([
        ["--array=0-999%20 ", "/%a.log"],
        ["--array=0-999%20 ", "--dependency=afterany:41 "],
        ["--array=0-2%20 ", "--dependency=afterany:42 "],
        ["waylay-merge", "--dependency=afterany:41:42:43 "],
    ]) {
        assert!(wanted.iter().all(|wanted| call.contains(wanted)), "{call}");
    }
    for shard in [2, 1002, 2002] {
        project.run(0, &format!("{SWEEP} --shard {shard}/2003 -o {shard}.csv"));
        let made = project.text(&format!("x.csv.shards-2003/{shard}.csv"));
        assert_eq!(made, project.text(&format!("{shard}.csv")));
    }
    let Some((_, _, calls)) = submit("--slurm 2000 -o x.csv", &[]) else { return };
    assert!(calls.len() == 3 && !calls[1].contains("--dependency"), "{calls:?}");
}

fn the_cluster_that_took_the_array_is_named_and_gets_the_merge() {
    let (arguments, north) = ("--slurm 3 --sbatch=-Msouth,north -o x.csv", [("CLUSTER", ";north")]);
    let Some((_, ran, calls)) = submit(arguments, &north) else { return };

    ran.says("shards-3 on the cluster north");
    assert!(calls[1].contains("merge.log --clusters=north --wrap"), "{calls:?}");
    let Some((_, ran, _)) = submit(&format!("{arguments} --json"), &north) else { return };
    ran.says(r#""cluster": "north""#);
}

fn a_refusal_names_the_jobs_that_are_already_queued() {
    let second = [("REFUSED", "42"), ("CLUSTER", ";north")];
    let Some((_, ran, _)) = submit("--slurm 3 -o x.csv", &second) else { return };
    ran.expect(2, "refused the merge, with job 41 already queued on the cluster north")
        .says("`scancel --clusters=north 41`")
        .says("x.csv.shards-3/*.csv`");

    let Some((_, ran, _)) = submit("--slurm 1500 -o x.csv", &second[..1]) else { return };
    ran.expect(2, "refused an array, with job 41 already queued:").says("`scancel 41`");

    let Some((project, ran, _)) = submit("--slurm 3 -o x.csv", &[("REFUSED", "41")]) else {
        return;
    };
    ran.expect(2, "it gave no job's id");
    assert!(!project.path("x.csv.shards-3").exists());
}
