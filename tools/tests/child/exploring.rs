//! `explore` and the baseline gate, on a program that has no invariant.

use crate::project;

const RINGS: &str = r#"reply '"emit":[{"event":"Rang"}],"count":{"calls":1}'"#;
const EXPLORE: &str = "waylay explore scenarios/call.ron --program 'sh peer.sh'";

#[test]
fn exploring_is_not_green_with_nothing_checked() {
    let project = project(RINGS);

    project.run(2, &format!("{EXPLORE} --seeds 0..3")).says("the model has no invariant");
    project.run(0, &format!("{EXPLORE} --seeds 0..3 --self-checked"));
    crate::project("exit 3").run(1, &format!("{EXPLORE} --seeds 0..3 --no-shrink"));
}

#[test]
fn a_call_that_is_never_sent_again_misses_its_expectation_under_one_cut() {
    let project = project(RINGS);
    let explore = format!("{EXPLORE} --expect --set 'expect=[Happens(Rang)]' --seeds 0..12");

    // A call that is late still arrives, and so does one that is made once all is well again.
    project.run(0, &format!("{explore} --faults spike,hold,crash"));
    let ran = project.run(1, &format!("{explore} --faults partition -o found.ron --json"));
    let failure = &ran.json()["failures"][0];
    assert_eq!(failure["cause"], "Happens(Rang)");
    // The call, the partition and its repair.
    assert_eq!(failure["shrunk"]["steps"], 3);
    assert!(project.text("found.ron").contains("Heal"));
    project.run(1, failure["reproduce"].as_str().unwrap()).says("FAILED  Happens(Rang)");
}

#[test]
fn the_direction_that_a_program_declares_reaches_the_gate() {
    for (declared, verdict, status) in
        [("lower_is_better", "WORSE", 1), ("higher_is_better", "better", 0), ("", "CHANGED", 1)]
    {
        let project = project(RINGS);
        let more = if declared.is_empty() {
            String::new()
        } else {
            format!(r#"'"{declared}":["calls"]'"#)
        };
        let program = shlex::try_quote(&format!("sh peer.sh {more}")).unwrap().into_owned();
        let sweep = format!(
            "waylay sweep scenarios/call.ron --program {program} --seeds 0..2 --metrics calls"
        );
        project.run(0, &format!("{sweep} --set script=[] -o before.csv"));
        project.run(0, &format!("{sweep} -o now.csv"));

        project
            .run(status, "waylay report now.csv --baseline before.csv")
            .says(&format!("{verdict}  calls"));
    }
}

#[test]
fn the_gate_tells_a_programs_failures_apart_by_what_it_printed() {
    let project = project(". ./dies.sh");
    let sweep = |name: &str, printed: &str| {
        project.write("dies.sh", format!("echo '{printed}' >&2; exit 1"));
        let ran = project.play(&format!("sweep scenarios/call.ron --seeds 0..2 -o {name}.csv"));
        assert!(ran.expect(1, &format!("(exit status: 1): {printed}")).err.contains(printed));
    };
    let gate = |name: &str| project.waylay(&format!("report {name}.csv --baseline before.csv"));
    sweep("before", "KeyError: slot 4");
    sweep("same", "KeyError: slot 4");
    sweep("exception", "TypeError: slot 4");
    sweep("number", "KeyError: slot 5");

    gate("same").expect(0, "nothing is worse");
    gate("exception").expect(1, "WORSE").says("TypeError: slot 4) in 2 of 2 runs, against 0 of 2");
    gate("number").expect(1, "WORSE");
}
