//! A folder in which to run the `waylay` command, and what it said.

#![allow(dead_code, reason = "each test program uses a part of this")]

#[macro_use]
pub mod harness;
pub mod manual;
pub mod page;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub const DUEL: &str = r#"Scenario(
    duration: "3s",
    peers: ["ana", "ben"],
    network: (latency: "40ms", jitter: "15ms", loss: 0.02),
    game: (properties: [(id: "gold")]),
    script: [At("1s", Act("ana", Add("gold", 5)))],
    expect: [Happens(Changed(to: 5)), Below("lockstep.stall_ms", 200)],
)"#;

/// A folder to run commands in.
pub struct Project {
    folder: TempDir,
    /// What `waylay` stands for.
    pub program: PathBuf,
}

/// What a command did.
pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Project {
    /// One of the built-in game, with `scenarios/duel.ron`.
    pub fn new() -> Project {
        let program = env!("CARGO_BIN_EXE_waylay").into();
        Project { program, ..Project::planted(&[("scenarios/duel.ron", DUEL)]) }
    }

    /// One with these files, of the model that this test program gave its [`harness`].
    pub fn planted(files: &[(&str, &str)]) -> Project {
        let program = std::env::current_exe().unwrap();
        let project = Project { folder: TempDir::new().unwrap(), program };
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// A whole command line, split as a shell would split it and ready to start.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let program = if words[0] == "waylay" { self.program.clone() } else { (&words[0]).into() };
        let mut command = Command::new(program);
        command.args(&words[1..]).current_dir(&self.folder).env(harness::AS_COMMAND, "1");
        command
    }

    /// Runs a whole command line, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, line: &str) -> Ran {
        let ran = Ran::of(&mut self.command(line));
        assert_eq!(ran.status, Some(status), "{line}\n{}\n{}", ran.out, ran.err);
        ran
    }

    /// Runs `waylay` with these arguments.
    pub fn waylay(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(&format!("waylay {arguments}")))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    /// Holds it to an exit status, and to having said `text`: on standard error if that is 2.
    #[track_caller]
    pub fn expect(self, status: i32, text: &str) -> Ran {
        let Ran { out, err, .. } = &self;
        let has_said = if status == 2 { err } else { out }.contains(text);
        assert!(self.status == Some(status) && has_said, "status {:?}\n{out}\n{err}", self.status);
        self
    }

    /// Checks that it printed `words`, on either stream.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Ran {
        let Ran { out, err, .. } = self;
        assert!(out.contains(words) || err.contains(words), "no {words:?} in\n{out}\n{err}");
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

/// The path of a file or folder in `scenarios`, quoted for a command line.
pub fn shipped(name: &str) -> String {
    let path = format!("{}/../scenarios/{name}", env!("CARGO_MANIFEST_DIR"));
    shlex::try_quote(&path).unwrap().into_owned()
}
