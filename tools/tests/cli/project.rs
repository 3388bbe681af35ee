//! A folder in which to run the `waylay` command, and what it said.

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use tempfile::TempDir;

pub const DUEL: &str = r#"Scenario(
    duration: "3s",
    peers: ["ana", "ben"],
    network: (latency: "40ms", jitter: "15ms", loss: 0.02),
    game: (properties: [(id: "gold")]),
    script: [At("1s", Act("ana", Add("gold", 5)))],
    expect: [Happens(Changed(to: 5)), Below("lockstep.stall_ms", 200)],
)"#;

/// A folder to work in, with `scenarios/duel.ron`.
pub struct Project(TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Project {
    pub fn new() -> Project {
        let project = Project(TempDir::new().unwrap());
        project.write("scenarios/duel.ron", DUEL);
        project
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path().join(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    /// Runs `waylay` with arguments that are split as a shell would split them.
    pub fn waylay(&self, arguments: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_waylay"));
        let output = command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.path())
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
    pub fn expect(self, status: i32, text: &str) -> Ran {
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

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
