//! Peers as child processes. The programs here are shell scripts, so no other language is needed.

#![cfg(unix)]

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod exploring;
mod misbehaviour;
mod processes;
mod protocol;

use common::{Project, Ran};

/// Ana's packet of 1 s reaches ben at 1.04 s.
const CALL: &str = r#"Scenario(
    duration: "3s",
    peers: ["ana", "ben"],
    network: (latency: "40ms"),
    script: [At("1s", Act("ana", Call(word: "hi")))],
)"#;

const DECLARATIONS: &str = r#""name":"test","settings":{"volume":3,"voice":"low"},
    "actions":{"Call":["word"]},"events":{"Rang":["times","tone"]},
    "counters":["calls"],"distributions":["loudness"],"lanes":["main","voice"]"#;

/// A folder with `scenarios/call.ron`, and a `peer.sh` that runs `on_packet` for each packet.
///
/// The program notes its process's id in `pids`, and each request in `requests`. `reply FIELDS`
/// answers, and `$MORE` is added to its declarations.
fn project(on_packet: &str) -> Project {
    let declarations = DECLARATIONS.replace('\n', "");
    let program = format!(
        r#"echo $$ >> pids
MORE=$1
reply() {{ printf '{{"id":%s%s}}\n' "$id" "${{1:+,$1}}"; }}
while read -r request; do
    printf '%s\n' "$request" >> requests
    id=${{request#*:}} id=${{id%%,*}}
    case $request in
        *'"hello"'*) reply '{declarations}'"${{MORE:+,$MORE}}" ;;
        *'"act"'*) reply '"send":[{{"to":"ben","lane":1,"data":"AP9oaQ=="}}]' ;;
        *'"receive"'*) {on_packet} ;;
        *'"leave"'*) reply '"exit":true' ;;
        *) reply ;;
    esac
done
"#
    );
    let project = Project::new();
    project.write("scenarios/call.ron", CALL);
    project.write("peer.sh", program);
    project
}

impl Project {
    /// Runs a command with `peer.sh` as every peer.
    fn play(&self, command: &str) -> Ran {
        self.waylay(&format!("{command} --program 'sh peer.sh'"))
    }

    /// The same, with one more declaration.
    fn play_declaring(&self, command: &str, more: &str) -> Ran {
        let program = shlex::try_join(["sh", "peer.sh", more]).unwrap();
        self.waylay(&format!("{command} --program {}", shlex::try_quote(&program).unwrap()))
    }

    fn requests(&self) -> Vec<serde_json::Value> {
        self.text("requests").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Those of the noted processes that still run, once signals have had a moment to land.
    fn survivors(&self) -> Vec<String> {
        let running = || {
            let pids = self.text("pids").split_whitespace().collect::<Vec<_>>().join(",");
            let ps =
                std::process::Command::new("ps").args(["-o", "stat=,pid=", "-p", &pids]).output();
            let listed = String::from_utf8(ps.unwrap().stdout).unwrap();
            Vec::from_iter(listed.lines().filter(|line| !line.starts_with('Z')).map(str::to_owned))
        };
        wait_until(|| running().is_empty());
        running()
    }
}

/// Gives up after some seconds.
fn wait_until(is_done: impl Fn() -> bool) {
    for _ in (0..500).take_while(|_| !is_done()) {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
