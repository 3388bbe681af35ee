//! The `waylay` command, run as a user runs it.

mod logs;
mod running;
mod testing;

use std::fs;

use assert_cmd::Command;
use tempfile::TempDir;

const DUEL: &str = r#"Scenario(
    duration: "3s",
    peers: ["ana", "ben"],
    network: (latency: "40ms", jitter: "15ms", loss: 0.02),
    game: (properties: [(id: "gold")]),
    script: [At("1s", Act("ana", Add("gold", 5)))],
    expect: [Happens(Changed(to: 5)), Below("lockstep.stall_ms", 200)],
)"#;

/// A folder to work in, with `scenarios/duel.ron`.
struct Project(TempDir);

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Project {
    fn new() -> Project {
        let project = Project(TempDir::new().unwrap());
        project.write("scenarios/duel.ron", DUEL);
        project
    }

    fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.0.path().join(path)).unwrap()
    }

    fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    /// Runs `waylay` with arguments that are split as a shell would split them.
    fn waylay(&self, arguments: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_waylay"));
        let output = command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.0.path())
            .output()
            .unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }
}

impl Ran {
    /// Holds it to an exit status, and to having said `text`: on standard error if that is 2.
    #[track_caller]
    fn expect(self, status: i32, text: &str) -> Ran {
        let said = if status == 2 { &self.err } else { &self.out };
        assert!(
            self.status == status && said.contains(text),
            "status {}\n{}\n{}",
            self.status,
            self.out,
            self.err
        );
        self
    }

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
