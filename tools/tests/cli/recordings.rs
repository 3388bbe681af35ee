//! What a refusal of a recording asks for can be given through every door.

use crate::Project;

const CAPTURE: &[u8] = include_bytes!("../../../sim/tests/net/recordings/files/dumpcap.pcapng.gz");
const UNTIMED: &str =
    include_str!("../../../sim/tests/net/recordings/files/ping-without-times.txt");
const FRAMES: &str = include_str!("../../../sim/tests/motion/files/row-a-frame.csv");

const COMPARE: &str =
    "waylay compare --motion frames.csv --only snap --budget 500 --delay 200ms --effort 0.01";

fn project() -> Project {
    let project = Project::new();
    project.write("match.pcapng.gz", CAPTURE);
    project.write("ping.txt", UNTIMED);
    project.write("frames.csv", FRAMES);
    project.write("short.txt", "1\n");
    project
}

#[test]
fn the_option_that_a_refusal_names_settles_it_in_every_command() {
    let project = project();
    for (file, option, value) in [
        ("match.pcapng.gz", "flow", "7777"),
        ("ping.txt", "interval", "50ms"),
        ("short.txt", "format", "mahimahi"),
    ] {
        let asked = format!("`{option}` (--{option})");
        project.write(
            "s.ron",
            format!(r#"(peers: ["a", "b"], duration: "1s", network: (trace: (file: "{file}")))"#),
        );
        let set = format!(r#"--set 'network.trace.{option}="{value}"'"#);
        let flag = format!("--{option} {value}");
        let compare = format!("{COMPARE} --frame-rate 50 --trace {file}");
        let sweep = format!("waylay sweep s.ron --seeds 0..1 -o {option}.csv");

        for (command, mend) in [("waylay run s.ron", &set), (&sweep, &set), (&compare, &flag)] {
            project.run(2, command).says(&asked);
            project.run(0, &format!("{command} {mend}"));
        }
        project.waylay(&format!("trace {file}")).says(&asked);
        project.run(0, &format!("waylay trace {file} {flag}"));
    }
}

#[test]
fn compare_asks_for_a_frame_rate_and_takes_a_latency_only_where_it_has_effect() {
    let project = project();
    let compare = |more: &str| format!("{COMPARE} --frame-rate 50 --latency 60ms --trace {more}");

    project.run(2, COMPARE).says("--frame-rate");
    project
        .run(0, &compare("match.pcapng.gz --flow 7777"))
        .says("for 6 s, at a mean speed of 2")
        .says("the latency is 60ms");
    project.run(2, &compare("ping.txt --interval 50ms")).says("leave out --latency");
}

#[test]
fn a_log_of_a_run_on_a_capture_replays_without_the_capture() {
    let project = project();
    project.write("s.ron", r#"(peers: ["a", "b"], duration: "3s", network: (latency: "30ms", trace: (file: "match.pcapng.gz", flow: "7777")))"#);
    project.run(0, "waylay run s.ron --log s.waylog").says("cannot tell the latency");
    std::fs::remove_file(project.path("match.pcapng.gz")).unwrap();

    project.run(0, "waylay replay s.waylog").says("verified");
}
