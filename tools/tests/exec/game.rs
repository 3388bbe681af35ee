//! A scenario, and the guest programs that play it.

use serde_json::Value;

use crate::common::{Project, Ran};

pub const SCENARIO: &str = "scenarios/game.ron";

/// A project with `./guest` and one scenario.
pub struct Game {
    project: Project,
    /// What is added to each command that plays it.
    pub flags: String,
}

impl std::ops::Deref for Game {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Game {
    /// `fields` are the scenario's, and each of `parts` is `[PEER=]STEPS` for a [guest](crate::guest).
    pub fn new(fields: &str, parts: &[&str]) -> Game {
        let project = Project::new();
        std::fs::remove_file(project.path("scenarios/duel.ron")).unwrap();
        project.write(SCENARIO, format!("({fields})"));
        #[cfg(unix)]
        std::os::unix::fs::symlink(std::env::current_exe().unwrap(), project.path("guest"))
            .unwrap();
        Game { project, flags: flags(parts) }
    }

    /// Runs `waylay` with the guests.
    pub fn play(&self, arguments: &str) -> Ran {
        self.waylay(&format!("{arguments} {}", self.flags))
    }

    /// Runs the scenario once, into `game.waylog`.
    pub fn once(&self, more: &str) -> Ran {
        self.play(&format!("run {SCENARIO} --log game.waylog {more}"))
    }

    /// The records of that log.
    pub fn records(&self) -> Vec<Value> {
        let shown = self.run(0, "waylay show game.waylog --all --packets --json").out;
        shown.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each line of a run that passes, after its true time in milliseconds and its peer.
    #[track_caller]
    pub fn printed(&self) -> Vec<String> {
        self.once("").expect(0, "passed");
        let lines = self.records().into_iter().filter(|record| record["name"] == "Printed");
        let text = |line: Value| {
            let [peer, text] = [&line["peer"], &line["fields"]["line"]].map(Value::as_str);
            let millis = line["time_s"].as_f64().unwrap() * 1000.0;
            format!("{millis:.0} {}: {}", peer.unwrap(), text.unwrap())
        };
        lines.map(text).collect()
    }

    /// The metrics of a run that passes.
    #[track_caller]
    pub fn metrics(&self, more: &str) -> impl Fn(&str) -> f64 + use<> {
        let outcome = self.once(&format!("--json {more}")).expect(0, "").json();
        move |name| outcome["metrics"][name].as_f64().unwrap()
    }
}

/// The `--exec` flags for these guests.
pub fn flags(parts: &[&str]) -> String {
    let flag = |part: &&str| {
        let command = match part.split_once('=').filter(|(peer, _)| !peer.contains(' ')) {
            Some((peer, steps)) => format!("{peer}=./guest {steps}"),
            None => format!("./guest {part}"),
        };
        format!("--exec {}", shlex::try_quote(&command).unwrap())
    };
    Vec::from_iter(parts.iter().map(flag)).join(" ")
}

/// Ana pings the server every 20 ms for a second, over `network`. `more` is other fields.
pub fn pings(network: &str, more: &str) -> Game {
    Game::new(
        &format!(r#"peers: ["server", "ana"], duration: "2s", network: ({network}), {more}"#),
        &["server=bind 0.0.0.0:7000 , echo", "bind 0.0.0.0:0 , ping {server}:7000 20 50"],
    )
}
