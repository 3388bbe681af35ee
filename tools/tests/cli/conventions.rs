//! What holds for every command.

use std::collections::BTreeSet;

use crate::common::Ran;
use crate::{DUEL, Project};

/// A use of each command, in a project from [`stocked`]. `OUT` is a file that it writes, and
/// `{name}.*` are those that it reads.
const USES: [&str; 24] = [
    "run {name}.ron --log OUT",
    "test {name}.ron --junit OUT",
    "test {name}.ron --seeds 0..2",
    "play {name}.ron --as ana --address ana=127.0.0.1:0 --wait 1ms",
    "key",
    "sweep {name}.waylog --seeds 0..2 -o OUT",
    "show {name}.waylog --all --ticks --packets",
    "show {name}.waylog --state 100",
    "show {name}.waylog --scenario",
    "replay {name}.waylog",
    "diff {name}.waylog other.waylog",
    "view {name}.waylog -o OUT",
    "trace {name}.pings",
    "compare --motion {name}.motion --only snap --effort 0.05 --frames OUT",
    "compare --motion {name}.motion --only snap --effort 0.05 --html OUT",
    "sweep {name}.ron --seeds 0..2 --vary name={name},b -o OUT",
    "merge {name}.shard -o OUT",
    "report {name}.shard --baseline {name}.shard --html OUT",
    "tune {name}.ron --seeds 0..1 --vary name={name},b --set expect=[] --minimize net.delay_ms -o OUT",
    "tune {name}.ron --seeds 0..1 --vary name={name},b --minimize net.delay_ms --html OUT",
    "explore {name}.ron --shrink -o OUT",
    "explore {name}.ron --seeds 0..1 --set max_events=1 --no-shrink",
    "new {name}",
    "completions bash",
];

/// A project with a file of each kind called `name`, which is also in them wherever it can be. The
/// scenario fails an expectation.
fn stocked(name: &str) -> Project {
    let project = Project::new();
    let scenario =
        DUEL.replace("to: 5", "to: 6").replace("Scenario(", &format!("Scenario(name: {name:?},"));
    project.write(&format!("{name}.ron"), scenario);
    project.write(&format!("{name}.pings"), format!("rtt {name}\n40\n60"));
    let rows = (0..400).map(|frame| format!("{},{frame},0\n", f64::from(frame) / 60.0));
    project.write(&format!("{name}.motion"), format!("t,x,y\n{}", String::from_iter(rows)));
    project.run(1, &format!("waylay run {name}.ron --log {name}.waylog"));
    project.run(0, "waylay run scenarios/duel.ron --log other.waylog");
    project.run(1, &format!("waylay sweep {name}.ron --seeds 0..2 --shard 0/1 -o {name}.shard"));
    project
}

/// Each use, with an output of its own.
fn uses(name: &str) -> impl Iterator<Item = String> {
    let line = move |(at, line): (usize, &str)| {
        format!(
            "waylay {}",
            line.replace("OUT", &format!("{{name}}.out{at}")).replace("{name}", name)
        )
    };
    USES.into_iter().enumerate().map(line)
}

fn commands(project: &Project) -> BTreeSet<String> {
    let help = project.waylay("--help").out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_is_among_the_uses_here() {
    let used = USES.map(|line| line.split(' ').next().unwrap().to_owned());

    assert_eq!(commands(&Project::new()), BTreeSet::from(used));
}

#[test]
fn every_command_has_examples_whose_flags_it_takes() {
    let project = Project::new();
    for command in commands(&project) {
        let help = project.run(0, &format!("waylay {command} --help")).out;
        let (flags, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{help}"));

        assert!(examples.contains(&format!("waylay {command} ")), "{help}");
        for flag in examples.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(flags.contains(flag), "{command} has no {flag}");
        }
    }
}

#[test]
fn no_color_turns_off_the_only_colour_that_there_is() {
    let project = stocked("a");
    let has_colour = |line: &str, no_color| {
        let mut command = project.command(line);
        let Ran { out, err, .. } =
            Ran::of(command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color));
        (out + &err).contains('\u{1b}')
    };

    for line in ["waylay --help", "waylay run --wrong"] {
        assert!(has_colour(line, "") && !has_colour(line, "1"), "{line}");
    }
    for line in uses("a").chain(["waylay run a.ron --set wrong=1".to_owned()]) {
        assert!(!has_colour(&line, ""), "{line}");
    }
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_files() {
    let (read, unread) = (stocked("a"), stocked("a"));
    for line in uses("a").chain(["waylay --help", "waylay run nowhere.ron"].map(str::to_owned)) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status =
            unread.command(&line).stdout(writer.try_clone().unwrap()).stderr(writer).status();

        assert_eq!(status.unwrap().code(), Ran::of(&mut read.command(&line)).status, "{line}");
    }
    assert_eq!(listing(&unread), listing(&read));
}

#[test]
fn a_pattern_that_no_shell_expanded_stands_for_the_files_that_match() {
    let project = Project::new();
    for name in ["duet.ron", "other.ron", ".duel.ron"] {
        project.write(&format!("scenarios/{name}"), project.read("scenarios/duel.ron"));
    }
    for shard in 0..2 {
        let sweep = "waylay sweep scenarios/duel.ron --seeds 0..4";
        project.run(0, &format!("{sweep} --shard {shard}/2 -o shard-{shard}.csv"));
    }

    assert_eq!(
        project.run(0, "waylay test scenarios/*due?.ron --seeds 0..1").out,
        "ok       scenarios/duel.ron\nok       scenarios/duet.ron\n2 passed, 0 failed\n"
    );
    project.run(0, "waylay merge shard-*.csv -o all.csv").says("merged 4 runs");
    project.run(2, "waylay test scenarios/duel.ron scenarios/x*.ron").says("x*.ron");
}

fn listing(project: &Project) -> BTreeSet<std::ffi::OsString> {
    project.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect()
}

#[test]
fn no_output_goes_over_an_input() {
    let project = stocked("a");
    for line in
        USES.iter().filter(|line| line.contains("OUT")).map(|line| line.replace("{name}", "a"))
    {
        let input = line.split(' ').find(|word| word.starts_with("a.")).unwrap();
        let before = project.read(input);

        project
            .waylay(&line.replace("OUT", &format!("scenarios/../{input}")))
            .expect(2, "one of the command's inputs");
        assert!(project.read(input) == before, "{line}");
    }
}

#[test]
fn an_output_replaces_its_own_kind_of_file_and_no_other() {
    let project = stocked("a");
    project.write("index.html", "<!doctype html><title>Mine</title>");
    for line in uses("a").filter(|line| line.contains(".out")) {
        let (start, output) = line["waylay ".len()..].rsplit_once(' ').unwrap();
        project.write(output, "");
        for _ in 0..2 {
            assert_ne!(project.waylay(&format!("{start} {output}")).status, Some(2), "{line}");
        }

        let other = if start.ends_with("--log") { "a.shard" } else { "a.waylog" };
        for name in ["scenarios/duel.ron", "a.motion", "index.html", other] {
            project.write("precious", project.read(name));
            let ran = project.waylay(&format!("{start} precious")).expect(2, "is left as it is");
            assert!(ran.out.is_empty() && project.read("precious") == project.read(name), "{line}");
        }
    }
    project.waylay("test --artifacts a.ron scenarios").expect(2, "give the name of a folder");
}

/// A limit on the size of files stands in for a full disk. A sweep's own file grows, to be resumed.
#[cfg(unix)]
#[test]
fn an_output_that_cannot_be_written_whole_leaves_the_old_one_and_nothing_else() {
    let project = stocked("a");
    let program = project.program.display();
    for line in uses("a").filter(|line| line.contains(".out") && !line.contains("sweep")) {
        let output = line.rsplit(' ').next().unwrap();
        project.waylay(&line["waylay ".len()..]);
        let (before, files) = (project.read(output), listing(&project));
        let limited = line.replacen("waylay", &format!("exec \"{program}\""), 1);

        project
            .run(2, &format!("sh -c 'trap \"\" XFSZ; ulimit -f 0; {limited}'"))
            .says(&format!("{output}: "));
        assert!(project.read(output) == before && listing(&project) == files, "{line}");
    }
}

#[cfg(unix)]
#[test]
fn no_name_puts_a_control_code_on_the_terminal() {
    let name = "\u{1b}c\u{7}\u{9b}2J";
    let project = stocked(name);
    let missing = ["run", "test", "show", "trace", "report"]
        .map(|command| format!("waylay {command} {name}.gone"));
    for (line, is_wrong) in
        uses(name).map(|line| (line, false)).chain(missing.map(|line| (line, true)))
    {
        let Ran { status, out, err } = Ran::of(&mut project.command(&line));
        let said = out + &err;

        assert_eq!(status == Some(2), is_wrong, "{line:?}: {said}");
        assert!(
            !said.contains(|c: char| c.is_control() && !"\n\t".contains(c)),
            "{line:?}: {said:?}"
        );
    }
}
