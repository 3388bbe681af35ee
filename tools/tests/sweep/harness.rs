//! A test program that is also the `waylay` command of a model with planted faults.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Trial};
use tempfile::TempDir;
use waylay::run::Model;

const AS_COMMAND: &str = "WAYLAY_TEST_AS_COMMAND";

/// A test, and its name.
pub type Test = (&'static str, fn());

/// Makes a list, `TESTS`, of the functions named.
macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: &[crate::harness::Test] = &[$((stringify!($test), $test)),*];
    };
}

/// Runs the tests or, if a test has started this program, the command for `M`.
pub fn main<M: Model>(tests: &[&[Test]]) -> ExitCode {
    if std::env::var_os(AS_COMMAND).is_some() {
        return waylay_cli::main::<M>();
    }
    let trial = |(name, test): Test| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), tests.concat().into_iter().map(trial).collect())
        .exit_code()
}

/// A folder to run commands in.
pub struct Folder {
    folder: TempDir,
    pub program: PathBuf,
}

/// What a command did.
pub struct Ran {
    pub status: Option<i32>,
    pub out: String,
    pub errors: String,
}

impl Folder {
    /// One with these files, in which the command is this program's.
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder =
            Folder { folder: TempDir::new().unwrap(), program: std::env::current_exe().unwrap() };
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    /// The same folder, in which the command is that of the built-in game.
    pub fn built_in(self) -> Folder {
        Folder { program: env!("CARGO_BIN_EXE_waylay").into(), ..self }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A whole command line, ready to start.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "waylay" {
            self.program.clone()
        } else {
            words[0].clone().into()
        });
        command.args(&words[1..]).current_dir(&self.folder).env(AS_COMMAND, "1");
        command
    }

    /// Runs a whole command line, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, line: &str) -> Ran {
        let ran = Ran::of(&mut self.command(line));
        assert_eq!(ran.status, Some(status), "{line}\n{}\n{}", ran.out, ran.errors);
        ran
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code(), out: text(output.stdout), errors: text(output.stderr) }
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// Checks that it printed `words`, on either stream.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Ran {
        let Ran { out, errors, .. } = self;
        assert!(out.contains(words) || errors.contains(words), "no {words:?} in\n{out}\n{errors}");
        self
    }
}

/// The path of a file or folder in `scenarios`, quoted for a command line.
pub fn shipped(name: &str) -> String {
    let path = format!("{}/../scenarios/{name}", env!("CARGO_MANIFEST_DIR"));
    shlex::try_quote(&path).unwrap().into_owned()
}
