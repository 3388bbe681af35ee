//! An echo server and two clients, over links of 47.5 ms that lose 2%, in each simulator.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use waylay_benches::report;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tools/slow-tests/programs");

/// How many turns each contender takes. The median turn is reported.
const TURNS: usize = 3;

/// Waylay's links. Shadow's is the first, less the jitter, which it does not have.
const LINKS: [(&str, &str); 2] =
    [("uniform", r#"(latency: "47.5ms", jitter: "7.5ms", loss: 0.02)"#), ("lte", "lte")];

/// The settings that bear on Shadow's speed. Each is changed in turn, and kept if that helps.
const SETTINGS: [[&str; 2]; 5] = [
    ["--use-worker-spinning=true", "--use-worker-spinning=false"],
    ["--use-cpu-pinning=true", "--use-cpu-pinning=false"],
    ["--scheduler=thread-per-core", "--scheduler=thread-per-host"],
    ["--use-memory-manager=false", "--use-memory-manager=true"],
    ["--use-syscall-counters=true", "--use-syscall-counters=false"],
];

struct Workload<'a> {
    folder: &'a Path,
    /// The server's command. A client's has the server's name after it.
    command: Vec<String>,
}

pub fn run(shadow: &str) {
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    let enet = folder.path().join("enet").display().to_string();
    succeed(Command::new("cc").args(["-O2", &format!("{PROGRAMS}/enet.c"), "-lenet", "-o", &enet]));
    let python = succeed(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
    let python = String::from_utf8_lossy(&python.stdout).trim().to_owned();

    for (name, seconds, command) in [
        ("enet", 300, vec![enet]),
        ("python", 120, vec![python, "-u".to_owned(), format!("{PROGRAMS}/echo.py")]),
    ] {
        let workload = Workload { folder: folder.path(), command };
        let settings = workload.best_settings(shadow, seconds / 10);
        eprintln!("{name}: Shadow is fastest with {}", settings.join(" "));
        let turns = [(); TURNS].map(|()| {
            let [uniform, lte] = LINKS.map(|(_, link)| workload.in_waylay(link, seconds));
            [workload.in_shadow(shadow, &settings, seconds), uniform, lte]
        });
        let [theirs, ours @ ..] = [0, 1, 2].map(|contender| {
            let mut rates = turns.map(|turn| turn[contender]);
            rates.sort_by(f64::total_cmp);
            rates[TURNS / 2]
        });
        report(&format!("exec.{name}.shadow"), theirs);
        for ((link, _), rate) in LINKS.into_iter().zip(ours) {
            report(&format!("exec.{name}.{link}"), rate);
            report(&format!("exec.{name}.{link}.vs_shadow"), rate / theirs);
        }
    }
}

impl Workload<'_> {
    fn best_settings(&self, shadow: &str, seconds: u32) -> [&'static str; SETTINGS.len()] {
        let mut settings = SETTINGS.map(|[usual, _]| usual);
        let mut best = self.in_shadow(shadow, &settings, seconds);
        for (place, [_, other]) in SETTINGS.into_iter().enumerate() {
            let mut changed = settings;
            changed[place] = other;
            let rate = self.in_shadow(shadow, &changed, seconds);
            if rate > best {
                (settings, best) = (changed, rate);
            }
        }
        settings
    }

    fn in_waylay(&self, link: &str, seconds: u32) -> f64 {
        let scenario = self.folder.join("echo.ron");
        let text = format!(
            r#"(peers: ["server", "ana", "ben"], duration: "{seconds}s", network: {link},
                expect: [Above("echoes", {})])"#,
            least_echoes(seconds)
        );
        fs::write(&scenario, text).expect("the folder can be written to");
        let program = self.command.iter().map(|word| format!("'{word}' ")).collect::<String>();
        let mut waylay = Command::new(std::env::current_exe().expect("this program has a path"));
        waylay.arg("run").arg(scenario);
        rate(
            waylay.args([format!("--exec=server={program}"), format!("--exec={program} server")]),
            seconds,
        )
    }

    fn in_shadow(&self, shadow: &str, settings: &[&str], seconds: u32) -> f64 {
        let host = |name: &str, more: &[String]| {
            let (path, arguments) = (&self.command[0], [&self.command[1..], more].concat());
            format!(
                "  {name}: {{network_node_id: 0, processes: [{{path: {path:?}, args: {arguments:?}, expected_final_state: running}}]}}\n"
            )
        };
        let server = ["server".to_owned()];
        let text = format!(
            "general: {{stop_time: {seconds}s, parallelism: 1, log_level: error, heartbeat_interval: null}}
network:
  graph:
    type: gml
    inline: |
      graph [
        node [
          id 0
          host_bandwidth_down \"1 Gbit\"
          host_bandwidth_up \"1 Gbit\"
        ]
        edge [
          source 0
          target 0
          latency \"47500 us\"
          packet_loss 0.02
        ]
      ]
hosts:\n{}{}{}",
            host("server", &[]),
            host("ana", &server),
            host("ben", &server),
        );
        let data = self.folder.join("shadow.data");
        let _ = fs::remove_dir_all(&data);
        fs::write(self.folder.join("shadow.yaml"), text).expect("the folder can be written to");
        let rate = rate(
            Command::new(shadow).args(settings).arg("shadow.yaml").current_dir(self.folder),
            seconds,
        );

        let files =
            ["ana", "ben"].into_iter().flat_map(|host| fs::read_dir(data.join("hosts").join(host)));
        let printed = files.flatten().flatten().flat_map(|file| fs::read_to_string(file.path()));
        let lines: usize = printed.map(|text| text.matches("@waylay").count()).sum();
        assert!(
            lines as u32 * 60 > least_echoes(seconds),
            "in Shadow, only {lines} lines were printed"
        );
        rate
    }
}

/// Two clients ping about 60 times a second, and most pings come back.
fn least_echoes(seconds: u32) -> u32 {
    100 * (seconds - 2)
}

/// Simulated seconds in a CPU-second, of `command` and of all that it starts.
fn rate(command: &mut Command, seconds: u32) -> f64 {
    let spent = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).expect("a process may ask that");
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6
    };
    let before = spent();
    succeed(command);
    f64::from(seconds) / (spent() - before)
}

fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let said =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    assert!(output.status.success(), "{command:?} failed:\n{said}");
    output
}
